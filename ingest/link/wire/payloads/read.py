"""Following what arrives, from a call's result or a handler's parameter, to its decoding and its reads."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.payloads import ITEM, ROOT, Need, Part, Shape, below, parent_of
from graph_model.place import Place
from ingest.link.libraries import Matcher, name_of, plain, receiver_of
from ingest.link.libraries.roles.payloads import Decodes, Encodes
from ingest.link.wire.payloads.scopes import contents_of
from ingest.link.wire.payloads.types import KEY, Outline, has_fields
from ingest.resolve.origins import leaves_as_is
from ingest.resolve.overloads import argument_for
from ingest.resolve.units import END, At, Body, Site, Slot
from ingest.resolve.values import Class, Member, Values

_MAX_DEPTH = 3  # Of calls into the workspace.
_MAX_FUNCTIONS = 24
_SCRIPTS = ("javascript", "typescript")
# The members of a request or a response that do not lead to its body.
_BESIDE_BODY = re.compile(
    r"context|header|quer|param|cookie|url|path|user|session|key|attr|form|env|app|state"
)
# Outside functions that give back the body which they are handed.
_PASSING = re.compile(
    r"\w*read\w*|\w*decoder|\w*str(ing)?|bytes|from|do|send|execute|getrecords|\w*valuefrom"
)
_BUILT_IN = ("length", "size")


class Value(NamedTuple):
    """What an expression holds of the payload."""

    path: str | None = None  # None until it is decoded. Past a type, it has the names of fields.
    is_typed: bool = False
    members: tuple[str, ...] = ()  # Those that give it decoded, as `data` of an Axios response does.


Seeds = dict[Site | Slot | str, Value]  # A text is a global's name.


class Read:
    def __init__(self, code: Matcher) -> None:
        self.code = code
        self.outline = Outline(code.program)
        self.entered: set[tuple[Body, tuple[Value, ...]]] = set()
        self._reads: dict[str, dict[Place, Need]] = {}

    def follow(self, function: Body, seeds: Seeds, depth: int = 0) -> Value | None:
        """Gives what the function returns of it."""
        return _Function(self, function, seeds, depth).run()

    def typed(self, value: Value | None, type: Values) -> Value | None:
        if value is None or value.path is None or value.is_typed or not has_fields(type):
            return value
        self.outline.add_type(type, Part(value.path))
        return Value(value.path, True)

    def note(self, path: str, place: Place, need: Need) -> None:
        self._reads.setdefault(path, {}).setdefault(place, need)

    def shape(self) -> Shape | None:
        parts, keyed = self.outline.parts, self.outline.keyed
        for named in sorted(self._reads, key=len):
            needs, parent = self._reads[named], parent_of(named)
            if named not in keyed and (parent in keyed or parent not in (*parts, ROOT)):
                continue  # Its type has no such field.
            need: Need = "optional" if "optional" in needs.values() else "declared"
            path = keyed.get(named, named)
            parts.setdefault(ROOT, Part(ROOT))
            parts[path] = replace(parts.get(path, Part(path, need=need)), reads=tuple(sorted(needs)))
        return self.outline.shape()


class _Function:
    def __init__(self, read: Read, body: Body, seeds: Seeds, depth: int) -> None:
        self._read, self._code, self._resolver = read, read.code, read.code.resolver
        self._body, self._unit, self._depth = body, body.unit, depth
        self._seeds = seeds
        self._known: dict[Site | Slot, Value | None] = {}
        self._contents = contents_of(body)
        self._slots = set(self._contents.slots)
        self._names = {slot.binding.name for slot in self._slots}

    def run(self) -> Value | None:
        for site in self._contents.sites:
            self._of_call(site)
        for slot in self._contents.slots:
            self._of_slot(slot)
        for use in self._contents.uses:
            for line in (use.line, *use.later_lines):
                self._of(use.expression, At(self._unit, use.scope, line))
        return self._returned(self._body)

    def _returned(self, function: Body) -> Value | None:
        results = (self._of(result, At(self._unit, at, END)) for at, result in function.facts.results)
        return self._as(next(filter(None, results), None), function.facts.returns, function.header)

    def _as(self, value: Value | None, type: Expr | None, at: At) -> Value | None:
        return self._read.typed(value, self._code.values(type, at)) if value and value.path else value

    def _of(self, expression: Expr | None, at: At) -> Value | None:
        match expression:
            case ex.Name(name) if name in self._names:
                return next(filter(None, map(self._of_slot, self._slots_of(expression, at))), None)
            case ex.Name(name):
                return self._seeds.get(name)
            case ex.Result(number):
                return self._of_call(Site(self._unit, number))
            case ex.Attr(base, name) if value := self._of(base, at):
                is_key = value.is_typed or (self._unit.language in _SCRIPTS and name not in _BUILT_IN)
                return self._entry(value, name, at) if is_key or value.path is None else None
            case ex.Index(base, key) if value := self._of(base, at):
                if isinstance(key, ex.Text):
                    return self._entry(value, key.value, at)
                is_result = self._unit.semantics.multiple_results and isinstance(base, ex.Result)
                return value if is_result else _item(value) if isinstance(key, ex.Scalar) else None
            case ex.Element(of) if value := self._of(of, at):
                return _item(value)
            case ex.Operation("as", (operand, type)):
                return self._as(self._of(operand, at), type, at)
            case ex.Operation(_, (operand,)) if leaves_as_is(expression):
                return self._of(operand, at)
            case ex.Choice(options, _):
                return next(filter(None, (self._of(option, at) for option in options)), None)
        return None

    def _entry(self, value: Value, key: str, at: At, need: Need = "declared") -> Value | None:
        if value.path is None:
            if plain(key).removeprefix("get") in value.members:
                return Value(ROOT, value.is_typed)
            return None if _BESIDE_BODY.search(key.lower()) else value
        if not KEY.fullmatch(key):
            return None
        if at.line != END:
            place = Place(self._unit.file, self._unit.facts.line_of(key, at.line))
            self._read.note(below(value.path, key), place, "optional" if self._is_tested(key) else need)
        return Value(below(value.path, key), value.is_typed)

    def _is_tested(self, key: str) -> bool:
        """Whether the file provides for the key's absence."""
        name = re.escape(key)
        tests = (
            rf"""["']{name}["'] (not )?in |\.{name}\s*(\?|\|\||&&)|if \(!?[\w.]+\.{name}\)|[{{,] ?{name} = """
        )
        return re.search(tests, self._code.program.tree.text(self._unit.file)) is not None

    def _slots_of(self, name: ex.Name, at: At) -> Iterator[Slot]:
        meanings = self._resolver.lookup(name.id, at)
        return (one.slot for one in meanings if isinstance(one, Member) and one.slot in self._slots)

    def _of_slot(self, slot: Slot) -> Value | None:
        if slot not in self._known:
            self._known[slot] = None
            value = self._seeds.get(slot) or self._of(slot.binding.value, slot.at) or self._handed_to(slot)
            self._known[slot] = self._as(value, slot.binding.type, slot.at)
        return self._known[slot]

    def _handed_to(self, parameter: Slot) -> Value | None:
        """What `then`, `subscribe` or `forEach` hands a lambda."""
        passed_to = self._unit.scope(parameter.binding.scope).passed_to if parameter.position == 0 else None
        site = passed_to and Site(self._unit, passed_to[0])
        if not site or not (value := self._of(receiver_of(site), site.at)):
            return None
        if name_of(site) in ("then", "subscribe"):
            return value
        is_loop = ex.last_name(site.call.callee) in self._unit.semantics.element_callbacks
        return _item(value) if is_loop else None

    def _of_call(self, site: Site) -> Value | None:
        if site not in self._known:
            self._known[site] = None
            self._known[site] = self._called(site)
        return self._known[site]

    def _called(self, site: Site) -> Value | None:
        call, at, name = site.call, site.at, name_of(site)
        seed, receiver = self._seeds.get(site), self._of(receiver_of(site), at)
        given = [self._of(one, at) for one in (*call.arguments, *(value for _, value in call.keywords))]
        if seed and seed.path:
            return self._read.typed(seed, self._resolver.result(site))
        if not (seed or receiver or any(given)):
            return self._unpacked_into(site) if self._unit.language == "python" else None
        if value := self._decoded(site, seed) or seed:
            return value
        first = next(iter(call.arguments), None)
        if receiver and name == "then" and isinstance(first, ex.Defined):
            return self._returned(Body(self._unit, first.scope))
        if receiver and name == "get" and isinstance(first, ex.Text):
            return self._entry(receiver, first.value, at, "optional")
        if receiver and (receiver.path is None or name in ("unwrap", "expect", "block", "catch")):
            return self._entry(receiver, name, at) if receiver.path is None else receiver
        if any(given) and self._resolver.callees(site).functions:
            return self._entered(site)
        return next(filter(None, given), None) if _PASSING.fullmatch(name) else None

    def _decoded(self, site: Site, seed: Value | None) -> Value | None:
        if not seed and site.call.arguments and self._code.call(site, Encodes):
            return None  # Reqwest's `json` is both.
        for match in self._code.call(site, Decodes):
            row, argument = match.row, self._code.argument
            if source := seed or self._of(argument(match, row.source), site.at):
                into = argument(match, row.into)
                value = self._as(Value(source.path or ROOT), into or argument(match, row.type), site.at)
                while isinstance(into, ex.Operation):
                    into = into.operands[0]
                if value and isinstance(into, ex.Name):
                    self._known.update(dict.fromkeys(self._slots_of(into, site.at), value))
                return Value(None, value.is_typed, (row.member,)) if value and row.member else value
        return None

    def _unpacked_into(self, site: Site) -> Value | None:
        """Python's `Charge(**decoded)`, whose argument the facts leave out."""
        call, name = site.call, ex.last_name(site.call.callee)
        if call.arguments or call.keywords or not name[:1].isupper():
            return None
        text = "".join(
            self._code.program.tree.text(self._unit.file).split("\n")[call.line - 1 : call.line + 1]
        )
        if not (spread := re.search(rf"\b{name}\(\s*\*\*(\w+\s*\))?", text)):
            return None
        given = ex.Name(spread[1].rstrip(" )")) if spread[1] else ex.Result(max(site.number - 1, 0))
        classes = self._resolver.callees(site).values
        value = self._read.typed(self._of(given, site.at), classes)
        marks = (mark for cls in classes if isinstance(cls, Class) for mark in cls.body.facts.decorators)
        if value and value.path == ROOT and "dataclass" in map(ex.last_name, marks):
            self._read.outline.traits.add("rejects_unknown")
        return value

    def _entered(self, site: Site) -> Value | None:
        """The reads of a field that has a symbol are in the graph, so typed values are not followed."""
        read, function = self._read, self._resolver.callees(site).functions[0]
        body, seeds = function.body, Seeds()
        filled: dict[Slot, Expr] = {}
        for position, parameter in enumerate(body.facts.parameters):
            given = argument_for(site.call, function, position)
            slot = body.unit.slots(body.scope, parameter.name)[0]
            if (value := self._of(given, site.at)) and not value.is_typed:
                seeds[slot] = value
            elif isinstance(given, ex.Operation) and given.operator == "&":
                filled[slot] = given.operands[0]
        key = (body, tuple(seeds.values()))
        if (
            not seeds
            or self._depth >= _MAX_DEPTH
            or key in read.entered
            or len(read.entered) > _MAX_FUNCTIONS
        ):
            return None
        read.entered.add(key)
        inner = _Function(read, body, seeds, self._depth + 1)
        result = inner.run()
        for slot, variable in filled.items():  # Go's `decode(r, &order)`.
            if (value := self._as(inner._known.get(slot), variable, site.at)) and isinstance(
                variable, ex.Name
            ):
                self._known.update(dict.fromkeys(self._slots_of(variable, site.at), value))
        return read.typed(result, self._resolver.result(site))


def _item(value: Value) -> Value:
    return value if value.path is None else Value(below(value.path, ITEM), value.is_typed)
