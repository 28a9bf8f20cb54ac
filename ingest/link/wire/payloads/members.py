"""The members of a class that its language's serializers write and read, with their keys."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.code import NOT_SERIALIZED, Field
from graph_model.payloads import Need
from ingest.link.program import Program
from ingest.link.wire.database.naming import snake
from ingest.resolve.units import Body, Slot
from ingest.resolve.values import External, Instance, Values

# With one of these, a class's fields do not tell its keys.
_CUSTOM = re.compile(
    r"\b(Json(AnyGetter|Unwrapped|Value|Serialize|Deserialize|ExtensionData|SubTypes|DerivedType|Alias"
    r"|Creator)|computed_field|model_serializer|RootModel|AliasChoices|toJSON)\b"
    r"|serde\([^)]*\b(flatten|tag|transparent|from|into|alias)\b|model_validator\(mode=.before"
)
_CUSTOM_METHODS = ("MarshalJSON", "UnmarshalJSON")
_CAMEL = re.compile(r"alias_generator\s*=\s*\S*camel|rename\s*=\s*.camel")
_SNAKE = re.compile(r"JsonNaming\(.*Snake")
_STRICT = re.compile(r"deny_unknown_fields|extra\s*=\s*\S*forbid")
_HIDDEN = re.compile(r"\b(static|const|transient|ClassVar)\b")
_GETTER = re.compile(r"(?:get|is)([A-Z]\w*)")
_PLAIN_BASES = re.compile(
    r"BaseModel|SQLModel|Schema|Struct|TypedDict|Generic|[Oo]bject|Serializable|Comparable|I[A-Z]\w+"
    r"|(De)?[Ss]erialize|Debug|Clone|Default|From|Display"
)


class WireMember(NamedTuple):
    name: str
    key: str
    type: Values
    symbol: str = ""
    need: Need = ""


class ClassMembers:
    """`is_web` says that C#'s properties go in camelCase."""

    def __init__(self, program: Program, instance: Instance, is_web: bool) -> None:
        self._program, self._resolver = program, program.resolver
        self._instance, self._is_web = instance, is_web
        self._language = instance.body.unit.language
        lineage = list(self._resolver.lineage(instance))
        owners = (one.body for one in lineage if isinstance(one, Instance))
        self._parts = [part for owner in owners for part in self._resolver.parts(owner)]
        self.outside_bases = [one.name for one in lineage if isinstance(one, External)]
        sources = list(map(self._source, self._parts))
        self._text = "\n".join(sources)
        self._is_snake, self._is_camel = (bool(naming.search(self._text)) for naming in (_SNAKE, _CAMEL))
        self.is_strict = bool(_STRICT.search(self._text))
        self.is_custom = any(map(_is_custom, sources)) or any(
            part.unit.slots(part.scope, name) for part in self._parts for name in _CUSTOM_METHODS
        )
        self.is_whole = all(map(_PLAIN_BASES.fullmatch, self.outside_bases))

    def all(self) -> list[WireMember]:
        by_key: dict[str, WireMember] = {}
        for part in self._parts:
            for member in (*self._fields(part), *self._accessors(part)):
                by_key.setdefault(member.key, member)
        return list(by_key.values())

    def _lines(self, part: Body, first: int, last: int) -> str:
        part.unit.note(part.unit.whole)
        return "\n".join(_split(self._program.tree.text(part.unit.file))[max(first - 1, 0) : last])

    def _source(self, part: Body) -> str:
        definition = part.definition if part.facts.kind == "class" else None
        return self._lines(part, definition.start_line, definition.end_line) if definition else ""

    def _fields(self, part: Body) -> Iterator[WireMember]:
        unit = part.unit
        embedded = {ex.last_name(base.type) for base in part.facts.bases} if self._language == "go" else ()
        for name, slots in unit.tables.get(part.scope, {}).items():
            position = unit.field_position(part.scope, name)
            field = None if position is None else unit.facts.fields[position]
            if self._language == "go":  # The fields of a struct in a function have no symbols.
                tag = _go_tag(slots[0])
                if name[:1].isupper() and tag != NOT_SERIALIZED and not slots[0].is_function:
                    self.is_custom |= name in embedded and bool(tag)
                    if name not in embedded:
                        yield self._member(name, tag or name, slots[0], field, position)
            elif field and field.is_declared and self._is_serialized(part, field):
                yield self._member(name, field.wire_name or self._key(name), slots[0], field, position)

    def _member(
        self, name: str, key: str, slot: Slot, field: Field | None, position: int | None
    ) -> WireMember:
        if field is None or position is None:
            return WireMember(name, key, self._type(slot))
        return WireMember(name, key, self._type(slot), slot.unit.field_ids[position], self._need(slot, field))

    def _type(self, slot: Slot) -> Values:
        if slot.binding.type is None and not slot.definition:
            return ()
        meanings = self._resolver.inherited_members(self._instance, slot.binding.name, "value")
        return self._resolver.values_of(meanings[:1])

    def _is_serialized(self, part: Body, field: Field) -> bool:
        written = self._lines(part, field.line, field.line).partition(field.name)[0]
        modifiers = re.split(r"[;{}(,]", written)[-1]
        if field.wire_name == NOT_SERIALIZED or _HIDDEN.search(f"{modifiers} {field.signature}"):
            return False
        if field.wire_name:
            return True
        if self._language == "csharp":
            return field.kind == "property" and "private" not in modifiers
        if self._language == "java" and self._getters(part):  # Jackson goes by the getters, if there are any.
            return field.name in self._getters(part) or "private" not in modifiers or "@Data" in self._text
        return not (self._language == "python" and field.name.startswith(("_", "model_config")))

    def _getters(self, part: Body) -> dict[str, Body]:
        methods = (method for method in part.unit.methods(part.scope) if not method.facts.parameters)
        named = ((_GETTER.fullmatch(method.name), method) for method in methods if not method.has("static"))
        return {_lower_camel(match[1]): method for match, method in named if match}

    def _accessors(self, part: Body) -> Iterator[WireMember]:
        """Java's getters, and C#'s properties that have a body."""
        named = self._getters(part) if self._language == "java" else {}
        if self._language == "csharp":
            methods = part.unit.methods(part.scope)
            named = {one.name: one for one in methods if one.has("property") and one.has("public")}
        for name, method in named.items():
            marks = self._source_of_marks(method)
            if part.unit.field_position(part.scope, name) is None and "JsonIgnore" not in marks:
                renamed = re.search(r'JsonProperty\w*\(\D*?"(.*?)"', marks)
                type = self._resolver.evaluate(method.facts.returns or ex.OPAQUE, method.header)
                key = renamed[1] if renamed else self._key(name)
                yield WireMember(name, key, type, self._program.id_of(method) or "")

    def _source_of_marks(self, method: Body) -> str:
        definition = method.definition
        return self._lines(method, definition.start_line, definition.line) if definition else ""

    def _key(self, name: str) -> str:
        if self._is_snake:
            return snake(name)
        if self._is_camel:
            return re.sub(r"(?<=.)_(.)", lambda letter: letter[1].upper(), name)
        return _lower_camel(name) if self._language == "csharp" and self._is_web else name

    def _need(self, slot: Slot, field: Field) -> Need:
        if field.required is False and self._language == "go":
            return ""  # `omitempty` says how it is written, and not how it is read.
        if not field.required:
            return "" if field.required is None else "optional"
        if self._language == "csharp":  # A record's parameter gets its default.
            written = self._lines(Body(slot.unit, field.scope), field.start_line, field.line)
            is_checked = re.search(r"\brequired\b|Required", written) is not None
        elif self._language == "python":  # Pydantic's versions differ on an `Optional` with no default.
            is_nullable = re.search(r"Optional\[|\bNone\b", field.signature)
            is_checked = "TypedDict" not in self.outside_bases and not is_nullable
        else:
            is_checked = self._language not in ("typescript", "javascript")
        return "required" if is_checked else "declared"


@lru_cache(maxsize=64)
def _split(text: str) -> list[str]:
    return text.split("\n")


@lru_cache(maxsize=1024)
def _is_custom(source: str) -> bool:
    return _CUSTOM.search(source) is not None


def _go_tag(slot: Slot) -> str:
    tags = (dict(tag.entries).get("json") for tag in slot.binding.decorators if isinstance(tag, ex.Entries))
    return next((tag.value.partition(",")[0] for tag in tags if isinstance(tag, ex.Text)), "")


def _lower_camel(name: str) -> str:
    """`ID` gives `id`, and `URLPath` gives `urlPath`."""
    return re.sub(r"^[A-Z]+(?![a-z])|^[A-Z]", lambda start: start[0].lower(), name)
