"""The shape that a declared type has in JSON."""

import re

from msgspec.structs import replace

from graph_model.payloads import ITEM, ROOT, JsonType, Part, Shape, Trait, below
from ingest.link.program import Program
from ingest.link.wire.payloads.members import ClassMembers
from ingest.resolve.units import Body
from ingest.resolve.values import Class, External, Instance, Value, Values

KEY = re.compile(r"[\w$@-]{1,64}")
MAX_DEPTH = 4
MAX_PARTS = 200
_SCALARS: dict[JsonType, re.Pattern[str]] = {
    "string": re.compile(r"(?i)str|string|uuid|guid|EmailStr"),
    "number": re.compile(r"(?i)u?(int|long|short)\d*|integer|float\d*|double|number|[iuf](8|16|32|64|size)"),
    "boolean": re.compile(r"(?i)bool|boolean"),
}
_LISTS = re.compile(
    r"(?i)\[\]|(i?(readonly|mutable|array)?(list|array|collection|set))|hashset|i(async)?enumerable|iterable"
    r"|sequence|vec|flux"
)
# What a handler's or a client's declared type has around the body.
_WRAPPERS = re.compile(
    r"Task|ValueTask|Promise|Observable|Mono|CompletableFuture|Optional|Option|Nullable|Box|Result|Json|Class"
    r"|ActionResult|Results|Ok|Created\w*|(Response|Http)Entity|Response|Call|Readonly"
)
_SUCCESSES = re.compile(r"Ok|Created\w*")
_TRAITS: dict[str, tuple[Trait, ...]] = {
    "go": ("ignores_case", "checks_types"),
    "csharp": ("ignores_case",),
    "rust": ("checks_types",),
}


class Outline:
    """A shape that is being put together."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.parts: dict[str, Part] = {}
        self.traits: set[Trait] = set()
        self.keyed: dict[str, str] = {}  # The path in JSON, for one that has the names of fields.
        self.is_web = True

    def shape(self) -> Shape | None:
        parts = tuple(self.parts[path] for path in sorted(self.parts))
        return Shape(parts, tuple(sorted(self.traits))) if len(parts) > 1 else None

    def add(self, part: Part) -> None:
        """Of several values in one place, any may be sent."""
        known = self.parts.setdefault(part.path, part)
        if known.type != part.type:
            is_keyed = not {known.type, part.type}.isdisjoint(("object", "map"))
            known = replace(known, type="map" if is_keyed else "")
        self.parts[part.path] = replace(known, symbol=known.symbol or part.symbol)

    def add_type(self, values: Values, part: Part, named: str = "", around: tuple[Body, ...] = ()) -> None:
        """`named` is the part's path by the names of fields."""
        value, named = unwrapped(values), named or part.path
        self.keyed[named] = part.path
        if isinstance(value, External) and _LISTS.fullmatch(value.name) and value.arguments:
            if _name_of(value.arguments[0]) == "byte":  # It goes as a text.
                self.add(part)
                return
            self.add(replace(part, type="array"))
            self.add_type(value.arguments[0], Part(below(part.path, ITEM)), below(named, ITEM), around)
        elif isinstance(value, External):
            types = (type for type, names in _SCALARS.items() if names.fullmatch(value.name))
            self.add(replace(part, type=next(types, "")))
        elif isinstance(value, Instance) and _is_data(value.body) and value.body not in around:
            self._add_class(value, part, named, (*around, value.body))
        else:
            self.add(part)

    def _add_class(self, instance: Instance, part: Part, named: str, around: tuple[Body, ...]) -> None:
        if len(around) > MAX_DEPTH or len(self.parts) > MAX_PARTS:
            self.add(part)
            return
        cls = ClassMembers(self._program, instance, self.is_web)
        members = [] if cls.is_custom else [member for member in cls.all() if KEY.fullmatch(member.key)]
        if cls.is_custom or not members or any("Enum" in base for base in cls.outside_bases):
            self.add(part)
            return
        self.add(replace(part, type="object" if cls.is_whole else "map"))
        self.traits.update(_TRAITS.get(instance.body.unit.language, ()))
        if cls.is_strict and part.path == ROOT:
            self.traits.add("rejects_unknown")
        for member in members:
            inner = Part(below(part.path, member.key), "", member.symbol, member.need)
            self.add_type(member.type, inner, below(named, member.name), around)


def unwrapped(values: Values) -> Value | None:
    """None unless it is one type."""
    values = tuple(value for value in values if _name_of((value,)) not in ("None", "null", "undefined"))
    value = values[0] if len(values) == 1 else None
    if isinstance(value, External) and value.arguments and _WRAPPERS.fullmatch(value.name):
        successes = (one for one in value.arguments if _SUCCESSES.fullmatch(_name_of(one)))
        return unwrapped(next(successes, ()) if value.name == "Results" else value.arguments[0])
    return Instance(value.body) if isinstance(value, Class) else value


def has_fields(values: Values) -> bool:
    """Whether it is a class of the workspace, or a list of one."""
    value = unwrapped(values)
    if isinstance(value, External) and value.arguments and _LISTS.fullmatch(value.name):
        return has_fields(value.arguments[0])
    return isinstance(value, Instance) and _is_data(value.body)


def _is_data(cls: Body) -> bool:
    """A value of an abstract type has the fields of some subclass. Generated classes have their own rules."""
    kind = cls.definition.kind if cls.definition else ""
    is_abstract = cls.has("abstract") or cls.has("interface") or kind == "interface"
    is_generated = cls.unit.role == "generated" and cls.unit.language != "typescript"
    return kind != "enum" and not is_generated and (cls.unit.language == "typescript" or not is_abstract)


def _name_of(values: Values) -> str:
    return next((value.name for value in values if isinstance(value, External)), "")
