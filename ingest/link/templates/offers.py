"""What code registers for templates to use by name: filters, tags, helpers, components and selectors."""

import posixpath
import re
from collections.abc import Iterator

import msgspec

from graph_model import expressions as ex
from graph_model.code import Call
from graph_model.expressions import Expr
from graph_model.ids import symbol_id
from graph_model.place import split_key
from ingest.languages.markup import pascal_case
from ingest.link.finders import Finder
from ingest.link.program import Program
from ingest.resolve.units import END, At, Body, Site, Unit
from ingest.resolve.values import Class, Function, Member, Record

_FILTER, _TEST, _GLOBAL, _TAG = (f"template {kind}" for kind in ("filter", "test", "global", "tag"))
_JINJA_TABLES = {"filters": _FILTER, "tests": _TEST, "globals": _GLOBAL}
_FLASK = re.compile(r"(?:add_)?(?:app_)?template_(filter|test|global)")
_DJANGO = {
    "filter": _FILTER,
    **dict.fromkeys(("tag", "simple_tag", "simple_block_tag", "inclusion_tag"), _TAG),
}
# Calls that take a name and then what it stands for.
_REGISTERING = {
    "javascript": {"component": "vue component", "directive": "vue directive", "filter": "vue filter"},
    "php": {
        "TwigFilter": _FILTER, "TwigFunction": _GLOBAL, "TwigTest": _TEST,
        "directive": "blade directive", "component": "blade component",
    },
}  # fmt: skip
_TWIG_ATTRIBUTES = {"AsTwigFilter": _FILTER, "AsTwigFunction": _GLOBAL, "AsTwigTest": _TEST}
_SELECTOR = re.compile(r"\s*([\w-]*)(?:\[([\w-]+)[^\]]*\])?(?:\[[^\]]*\]|:not\(.*\))*\s*")
_BEANS = ("Component", "Service", "Repository", "Named")
_LARAVEL_COMPONENT = re.compile(r"(.*)/app/(?:View/Components|(?:Http/)?(Livewire))/(.+)\.php")
_ANONYMOUS_COMPONENT = re.compile(r"(.*)/resources/views/components/(.+?)(?:/index)?\.blade\.php")


class Offer(msgspec.Struct, frozen=True, array_like=True):
    registry: str
    name: str
    target: str
    file: str
    visible_in: str  # A folder, or one file.
    edge: str = "CALLS"
    is_fallback: bool = False  # It follows from a file's place, and gives way to one that is stated.


class _Registrations:
    def __init__(self, program: Program, unit: Unit) -> None:
        self._program = program
        self._unit = unit
        self._root = split_key(unit.file)[0]

    def of_python(self) -> Iterator[Offer]:
        for body, callee, call in self._decorated():
            if registry := self._python_registry(callee):
                yield from self._offer(registry, self._given_name(callee, call) or body.name, body)
            elif ex.last_name(callee) in ("context_processor", "app_context_processor"):
                for scope, result in body.facts.results:
                    yield from self._entries(_GLOBAL, result, At(self._unit, scope, END))
        for site in self._unit.sites():
            call = site.call
            if registry := self._python_registry(call.callee):
                for argument in call.arguments:
                    yield from self._values(registry, self._given_name(call.callee, call), argument, site.at)
            elif isinstance(call.callee, ex.Attr) and call.callee.name == "update":
                for table in (*call.arguments, ex.Entries(call.keywords)):
                    yield from self._entries(
                        _JINJA_TABLES.get(ex.last_name(call.callee.base), ""), table, site.at
                    )
        for store in self._unit.facts.stores:
            if isinstance(store.target, ex.Index) and isinstance(store.target.key, ex.Text):
                registry, at = (
                    _JINJA_TABLES.get(ex.last_name(store.target.base), ""),
                    At(self._unit, store.scope, store.line),
                )
                yield from self._values(registry, store.target.key.value, store.value, at) if registry else ()

    def _python_registry(self, callee: Expr) -> str:
        if not isinstance(callee, ex.Attr):
            return ""
        if callee.name in _DJANGO and isinstance(callee.base, ex.Name):
            made = (slot.binding.value for slot in self._unit.slots(0, callee.base.id))
            calls = (self._unit.facts.calls[value.call] for value in made if isinstance(value, ex.Result))
            return _DJANGO[callee.name] * any(ex.last_name(call.callee) == "Library" for call in calls)
        return f"template {flask[1]}" if (flask := _FLASK.fullmatch(callee.name)) else ""

    @staticmethod
    def _given_name(callee: Expr, call: Call | None) -> str:
        if call is None:
            return ""
        positional = () if ex.last_name(callee) == "inclusion_tag" else call.arguments
        given = (dict(call.keywords).get("name"), *positional)
        return next((text.value for text in given if isinstance(text, ex.Text)), "")

    def of_javascript(self) -> Iterator[Offer]:
        yield from self._by_calls("javascript")
        for body, callee, call in self._decorated():
            options = call.arguments[0] if call and call.arguments else None
            written = dict(options.entries) if isinstance(options, ex.Entries) else {}
            name, selector = written.get("name"), written.get("selector")
            if ex.last_name(callee) == "Pipe" and isinstance(name, ex.Text):
                transform = (slot.binding.value for slot in self._unit.slots(body.scope, "transform"))
                methods = [
                    Body(self._unit, value.scope) for value in transform if isinstance(value, ex.Defined)
                ]
                yield from self._offer("angular pipe", name.value, next(iter(methods), body), self._root)
            elif ex.last_name(callee) in ("Component", "Directive") and isinstance(selector, ex.Text):
                for parts in filter(None, map(_SELECTOR.fullmatch, selector.value.split(","))):
                    key = f"{parts[1]}[{parts[2]}]" if parts[2] else parts[1]
                    yield from self._offer("angular selector", key, body, self._root)
        if self._unit.file.endswith(".vue") and "/components/" in self._unit.file:
            yield from self._imported_by_itself()

    def _imported_by_itself(self) -> Iterator[Offer]:
        """Nuxt names `components/base/Button.vue` BaseButton, and other tools that import for you Button."""
        path = self._unit.file.partition("/components/")[2].partition(".")[0].removesuffix("/index")
        *folders, own = map(pascal_case, path.split("/"))
        repeated = next(
            count for count in range(len(folders) + 1) if own.startswith("".join(folders[count:]))
        )
        in_nuxt = "".join(folders[:repeated]) + own
        for id in filter(
            None, map(self._program.id_of, self._unit.slots(self._unit.facts.exports, "default"))
        ):
            for name in dict.fromkeys((in_nuxt, f"Lazy{in_nuxt}", own)):
                yield Offer("vue component", name, id, self._unit.file, self._project, "CALLS", name == own)

    def of_ruby(self) -> Iterator[Offer]:
        application, helpers, _ = self._unit.file.partition("/app/helpers/")
        for index, scope in enumerate(self._unit.scopes if helpers else ()):
            body = Body(self._unit, index)
            if scope.kind == "function" and not body.has("static"):
                holder = Body(self._unit, scope.parent).definition
                if holder and holder.kind == "module":
                    yield from self._offer("rails helper", body.name, body, application)
        for site in self._unit.sites():
            if ex.last_name(site.call.callee) == "helper_method":
                for name in (text.value for text in site.call.arguments if isinstance(text, ex.Text)):
                    yield from self._values("rails helper", name, ex.Attr(ex.SELF, name), site.at)

    def of_php(self) -> Iterator[Offer]:
        file = self._unit.file
        yield from self._by_calls("php")
        for body, callee, call in self._decorated():
            if registry := _TWIG_ATTRIBUTES.get(ex.last_name(callee)):
                yield from self._offer(registry, self._given_name(callee, call), body)
        if anonymous := _ANONYMOUS_COMPONENT.fullmatch(file):
            target = symbol_id(file, posixpath.basename(file))
            yield Offer(
                "blade component", anonymous[2].replace("/", "."), target, file, anonymous[1], "CALLS", True
            )
        elif placed := _LARAVEL_COMPONENT.fullmatch(file):
            name = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "-", placed[3]).lower().replace("/", ".")
            target = symbol_id(file, posixpath.basename(placed[3]))
            yield Offer(
                "livewire component" if placed[2] else "blade component", name, target, file, placed[1]
            )

    def of_java(self) -> Iterator[Offer]:
        for cls, callee, call in self._decorated():
            if cls.facts.kind == "class" and ex.last_name(callee) in _BEANS:
                bean = self._given_name(callee, call) or cls.name[:1].lower() + cls.name[1:]
                for method in self._methods(cls):
                    yield from self._offer("spring bean", f"{bean}.{method.name}", method)

    def of_csharp(self) -> Iterator[Offer]:
        for index, scope in enumerate(self._unit.scopes):
            cls = Body(self._unit, index)
            if scope.kind == "class" and "ViewComponent" in (ex.last_name(base.type) for base in scope.bases):
                for method in self._methods(cls):
                    if method.name in ("Invoke", "InvokeAsync"):
                        yield from self._offer(
                            "view component", cls.name.removesuffix("ViewComponent"), method
                        )

    def _by_calls(self, family: str) -> Iterator[Offer]:
        for number, call in enumerate(self._unit.facts.calls):
            registry = _REGISTERING[family].get(ex.last_name(call.callee))
            if registry and len(call.arguments) > 1 and isinstance(written := call.arguments[0], ex.Text):
                name = pascal_case(written.value) if family == "javascript" else written.value
                yield from self._values(registry, name, call.arguments[1], Site(self._unit, number).at)

    def _decorated(self) -> Iterator[tuple[Body, Expr, Call | None]]:
        for index, scope in enumerate(self._unit.scopes):
            for decorator in scope.decorators:
                call = self._unit.facts.calls[decorator.call] if isinstance(decorator, ex.Result) else None
                yield Body(self._unit, index), call.callee if call else decorator, call

    def _methods(self, cls: Body) -> Iterator[Body]:
        for index, scope in enumerate(self._unit.scopes):
            if (
                scope.parent == cls.scope
                and scope.kind == "function"
                and Body(self._unit, index).has("public")
            ):
                yield Body(self._unit, index)

    def _entries(self, registry: str, table: Expr, at: At) -> Iterator[Offer]:
        entries = table.entries if isinstance(table, ex.Entries) else ()
        if isinstance(table, ex.Result) and (call := self._unit.facts.calls[table.call]).callee == ex.Name(
            "dict"
        ):
            entries = call.keywords
        elif registry and isinstance(table, ex.Name | ex.Attr):
            for record in self._program.resolver.evaluate(table, at):
                for name in record.table if isinstance(record, Record) else ():
                    yield from self._values(registry, name, ex.Index(table, ex.Text(name)), at)
        for name, value in entries if registry else ():
            yield from self._values(registry, name, value, at)

    def _values(self, registry: str, name: str, value: Expr, at: At) -> Iterator[Offer]:
        """With no name, each function goes by its own."""
        resolver = self._program.resolver
        given = [found for found in resolver.evaluate(value, at) if isinstance(found, Function | Class)]
        for function in given:
            yield from self._offer(registry, name or function.body.name, function.body)
        if name and not given and isinstance(value, ex.Name | ex.Attr):  # Such as an object of hooks.
            for member in resolver.meanings(value, at):
                for slot in (
                    resolver.behind_aliases(member.slot, "value") if isinstance(member, Member) else ()
                ):
                    if id := self._program.id_of(slot):
                        yield Offer(registry, name, id, self._unit.file, self._project, "REFERENCES")

    def _offer(self, registry: str, name: str, body: Body, visible_in: str = "") -> Iterator[Offer]:
        if name and (id := self._program.id_of(body)):
            is_stub = self._unit.role == "test" and registry.startswith(("angular", "vue"))
            yield Offer(
                registry,
                name,
                id,
                self._unit.file,
                self._unit.file if is_stub else visible_in or self._project,
            )

    @property
    def _project(self) -> str:
        """In Python, Java and C#, an application is often several projects."""
        is_whole = self._unit.facts.language in ("javascript", "typescript", "ruby", "php")
        return (is_whole and self._unit.modules.project_of(self._unit)) or self._root


_BY_LANGUAGE = {
    "python": _Registrations.of_python, "ruby": _Registrations.of_ruby, "php": _Registrations.of_php,
    "javascript": _Registrations.of_javascript, "typescript": _Registrations.of_javascript,
    "java": _Registrations.of_java, "kotlin": _Registrations.of_java, "csharp": _Registrations.of_csharp,
}  # fmt: skip


def _find_offers(program: Program, unit: Unit) -> Iterator[Offer]:
    if find := _BY_LANGUAGE.get(unit.facts.language):
        yield from find(_Registrations(program, unit))


OFFERS = Finder("what templates can use", Offer, _find_offers)
