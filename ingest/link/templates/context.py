"""Following the values that a view gives a template to the members that the template names."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache

import msgspec

from graph_model import expressions as ex
from graph_model.code import Binding, FileFacts
from graph_model.expressions import Expr
from graph_model.graph import Confidence
from graph_model.ids import symbol_ids
from ingest.languages.templates import read_template
from ingest.languages.templates.loader import find_template
from ingest.link.program import Program
from ingest.resolve.fields import field_of_slot
from ingest.resolve.units import Unit
from ingest.resolve.values import Class, Function, Instance, Member, Record, Value, Values, union

Context = Callable[[str], Values]  # What each name holds.
_MOST_TEMPLATES = 50  # That one rendering is followed into.
_DEEPEST = 40


class TemplateEdge(msgspec.Struct, frozen=True, array_like=True):
    source: str
    type: str
    target: str
    confidence: Confidence
    line: int


def members_used(program: Program, view: Unit, file: str, context: Context) -> Iterator[TemplateEdge]:
    """Also by the templates that it includes or extends. Another view may give them other values."""
    waiting, seen = [(file, context)], {file}
    while waiting:
        file, context = waiting.pop()
        if (facts := _facts_of(file, program.tree.text(file))) is None:
            continue
        template = _Template(program, view, file, facts, context)
        yield from template.edges()
        for name, scope in template.included():
            for other in find_template(program.tree, file, name):
                if other not in seen and len(seen) < _MOST_TEMPLATES:
                    seen.add(other)
                    waiting.append((other, template.context_in(scope)))


def blade_file(name: str) -> str:
    return name.replace(".", "/") + ".blade.php"


@lru_cache(maxsize=256)
def _facts_of(file: str, text: str) -> FileFacts | None:
    try:
        return read_template(file, text)
    except RecursionError:  # Its extraction has reported that.
        return None


class _Template:
    def __init__(self, program: Program, view: Unit, file: str, facts: FileFacts, context: Context) -> None:
        self._program = program
        self._resolver = program.resolver
        self._view = view
        self._facts = facts
        self._context = cache(context)
        self._ids = symbol_ids(file, facts.definitions)
        self._held: dict[tuple[int, str], Values] = {}
        self._bindings: dict[tuple[int, str], list[Binding]] = {}
        for binding in facts.bindings:
            self._bindings.setdefault((binding.scope, binding.name), []).append(binding)

    def edges(self) -> Iterator[TemplateEdge]:
        written = [(use.expression, use.scope, use.line) for use in self._facts.uses]
        written += [(use.expression, use.scope, line) for use in self._facts.uses for line in use.later_lines]
        written += [(call.callee, call.scope, call.line) for call in self._facts.calls]
        for path, scope, line in written:
            while isinstance(path, ex.Attr | ex.Element):
                for member in self._members(path, scope, 0) if isinstance(path, ex.Attr) else ():
                    if not (source := self._actor(scope)):
                        continue
                    if target := self._program.id_of(member.slot):
                        type = "CALLS" if member.slot.is_function else "REFERENCES"
                        yield TemplateEdge(source, type, target, "inferred", line)
                    elif field := field_of_slot(self._resolver, member.slot):
                        type = "REFERENCES" if field.kind == "enum_member" else "READS_FIELD"
                        yield TemplateEdge(source, type, field.id, "inferred", line)
                path = path.base if isinstance(path, ex.Attr) else path.of

    def included(self) -> Iterator[tuple[str, int]]:
        yield from (
            (lookup.name, lookup.scope) for lookup in self._facts.lookups if lookup.registry == "template"
        )
        for call in self._facts.calls if self._facts.language == "php" else ():
            if call.callee == ex.Name("view") and call.arguments and isinstance(call.arguments[0], ex.Text):
                yield blade_file(call.arguments[0].value), call.scope

    def context_in(self, scope: int) -> Context:
        prefix = "$" if self._facts.language == "php" else ""
        return lambda name: self._named(prefix + name, scope, 0)

    def _actor(self, scope: int) -> str:
        while scope >= 0 and self._facts.scopes[scope].definition < 0:
            scope = self._facts.scopes[scope].parent
        return self._ids[self._facts.scopes[scope].definition] if scope >= 0 else ""

    def _evaluate(self, expression: Expr, scope: int, depth: int) -> Values:
        """A template may name a method without calling it, and gets its result all the same."""
        values: Values = ()
        if depth > _DEEPEST:
            return ()
        if isinstance(expression, ex.Name):
            values = self._named(expression.id, scope, depth)
        elif isinstance(expression, ex.Attr):
            values = self._resolver.values_of([*self._members(expression, scope, depth)])
        elif isinstance(expression, ex.Result):
            values = self._evaluate(self._facts.calls[expression.call].callee, scope, depth + 1)
        elif isinstance(expression, ex.Element):
            values = self._resolver.elements(self._evaluate(expression.of, scope, depth + 1), self._view)
        results = union(self._resolver.returned(v) if isinstance(v, Function) else (v,) for v in values)
        return self._resolver.concrete(results)

    def _named(self, name: str, scope: int, depth: int) -> Values:
        while scope >= 0 and (scope, name) not in self._bindings:
            if any(parameter.name == name for parameter in self._facts.scopes[scope].parameters):
                return ()
            scope = self._facts.scopes[scope].parent
        if scope < 0:
            return self._context(name.lstrip("$"))
        if (scope, name) not in self._held:
            self._held[scope, name] = ()
            self._held[scope, name] = union(
                self._evaluate(binding.value, binding.origin, depth + 1)
                for binding in self._bindings[scope, name]
                if binding.value
            )
        return self._held[scope, name]

    def _members(self, path: ex.Attr, scope: int, depth: int) -> list[Member]:
        owners = self._evaluate(path.base, scope, depth + 1)
        return [member for owner in owners for member in self._member_of(owner, path.name)]

    def _member_of(self, owner: Value, name: str) -> list[Member]:
        """Thymeleaf and Twig read `order.total` through `getTotal`."""
        if not isinstance(owner, Instance | Class | Record):
            return []
        has_getters = self._facts.language == "template" and self._view.facts.language != "python"
        getters = [prefix + name[:1].upper() + name[1:] for prefix in ("get", "is", "has") if has_getters]
        for spelling in (*getters, name):
            meanings = self._resolver.member(owner, spelling, self._view, "call")
            if members := [meaning for meaning in meanings if isinstance(meaning, Member)]:
                return members
        return []
