"""The lines that use a .proto message's field through generated code, which need not be committed."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import Expr
from graph_model.place import Place
from query.diff.version import Version, text, title

_ACCESSOR = re.compile(r"(?:[gG]et|set|[hH]as|add(?:All)?|clear)([A-Z]\w*?)(?:List|Count|Builder)?")
_GIVING_ITSELF = re.compile(
    r"(set|add|clear)[A-Z]\w*|newBuilder|toBuilder|build|get|into_inner|ResponseAsync"
)
_MAX_HOPS = 12


class Schema(NamedTuple):
    """The .proto files, by the last names of their messages."""

    fields: Mapping[str, Mapping[str, str]]  # The type of each field, by its folded name.
    rpcs: Mapping[str, tuple[str, str]]  # The request and the response, by the RPC's folded name.


def schema_of(version: Version) -> Schema:
    fields: dict[str, dict[str, str]] = {}
    rpcs: dict[str, tuple[str, str]] = {}
    for facts in (facts for facts in version.facts.values() if facts.language == "proto"):
        for field in (field for field in facts.fields if field.kind == "field"):
            type = re.findall(r"\w+", field.signature.rpartition("=")[0])[-1]
            fields.setdefault(facts.definitions[field.parent].name, {})[folded(field.name)] = type
        for scope in (scope for scope in facts.scopes if scope.parameters and scope.returns):
            request, response = (
                ex.last_name(t or ex.OPAQUE) for t in (scope.parameters[0].type, scope.returns)
            )
            rpcs[folded(facts.definitions[scope.definition].name)] = request, response
    return Schema(fields, rpcs)


def folded(name: str) -> str:
    """One spelling for what each language's generator makes of a name."""
    return name.replace("_", "").lower()


def spellings(field: str) -> set[str]:
    pascal = "".join(word[:1].upper() + word[1:] for word in field.split("_"))
    accessors = {verb + pascal for verb in ("get", "Get", "set", "has", "Has", "add", "addAll", "clear")}
    return {
        field,
        pascal,
        pascal[:1].lower() + pascal[1:],
        *accessors,
        f"get{pascal}List",
        f"get{pascal}Count",
    }


def uses_in(version: Version, schema: Schema, file: str, field: str) -> Iterator[tuple[Place, str]]:
    """Each line that names such a field, with the message that it is of. That is empty when not known."""
    names, types = spellings(field), _Types(version.facts[file], schema)
    for name, owner, scope, line in _members(version.facts[file]):
        if name in names:
            place = Place(file, version.facts[file].line_of(name, line))
            declared = _declarations(version, place, name)
            if not declared:
                yield place, types.of(owner, scope)
            for holder in filter(None, declared):
                yield place, holder


def _declarations(version: Version, place: Place, name: str) -> list[str]:
    """The generated classes that a name on a line resolves to. One that is not generated is empty."""
    code, holders = version.code_at(place), []
    for edge in version.outgoing(code.id, "READS_FIELD", "WRITES_FIELD", "CALLS") if code else ():
        target = version.nodes[edge.target]
        is_exact = edge.properties["confidence"] == "exact"
        if text(target, "name") == name and is_exact and place in version.places(edge):
            owners = [one for one in title(target).split(".")[:-1] if one != "Builder"]
            holders.append("".join(owners[-1:]) if text(target, "role") == "generated" else "")
    return holders


def _members(facts: FileFacts) -> Iterator[tuple[str, Expr, int, int]]:
    """Each member's name, with what it is a member of, its scope and its line."""
    written: list[tuple[Expr, int, int]] = [
        *((use.expression, use.scope, line) for use in facts.uses for line in (use.line, *use.later_lines)),
        *((call.callee, call.scope, call.line) for call in facts.calls),
        *((store.target, store.scope, store.line) for store in facts.stores),
    ]
    for expression, scope, line in written:
        while isinstance(expression, ex.Attr | ex.Index):
            if isinstance(expression, ex.Attr):
                yield expression.name, expression.base, scope, line
            expression = expression.base
    for initializer in facts.initializers:
        yield from ((name, initializer.made, initializer.scope, line) for name, line in initializer.names)


class _Types:
    """Which message an expression is, by the names in one file alone."""

    def __init__(self, facts: FileFacts, schema: Schema) -> None:
        self._facts, self._schema = facts, schema

    def of(self, expression: Expr | None, scope: int, hops: int = _MAX_HOPS) -> str:
        hops -= 1
        match expression if hops > 0 else None:
            case ex.Typed(type, arguments):
                return self._message(type) or next(
                    filter(None, (self.of(a, scope, hops) for a in arguments)), ""
                )
            case ex.Name(name):
                return self._variable(name, scope, hops)
            case ex.Module(spec):  # C#'s alias of a type.
                return self._message(ex.Name(spec.rpartition(".")[2]))
            case ex.Attr(base, name):
                return self._member(self.of(base, scope, hops), name) or self._message(ex.Name(name))
            case ex.Operation("parameter", (ex.Result(call), _)):  # A literal that is passed to a stub.
                return self._rpc(ex.last_name(self._facts.calls[call].callee))[0]
            case ex.Index(inner, _) | ex.Element(inner) | ex.Operation(_, (inner,)):
                return self.of(inner, scope, hops)
            case ex.Result(number):
                callee = self._facts.calls[number].callee
                return self._rpc(ex.last_name(callee))[1] or self.of(callee, scope, hops)
        return ""

    def _message(self, named: Expr) -> str:
        return name if (name := ex.last_name(named)) in self._schema.fields else ""

    def _rpc(self, name: str) -> tuple[str, str]:
        return self._schema.rpcs.get(folded(name).removesuffix("async"), ("", ""))

    def _member(self, message: str, name: str) -> str:
        fields, accessor = self._schema.fields.get(message, {}), _ACCESSOR.fullmatch(name)
        # Node's handlers get a call, with the message in `request`.
        if _GIVING_ITSELF.fullmatch(name) or (name == "request" and name not in fields):
            return message
        return fields.get(folded(name)) or (fields.get(folded(accessor[1]), "") if accessor else "")

    def _variable(self, name: str, scope: int, hops: int) -> str:
        while scope >= 0:
            holder = self._facts.scopes[scope]
            for position, parameter in enumerate(holder.parameters):
                if parameter.name == name:
                    return self.of(parameter.type, scope, hops) or self._untyped(scope, position)
            bound = (one for one in self._facts.bindings if one.scope == scope and one.name == name)
            if types := [self.of(one.type or one.value, one.origin, hops) for one in bound]:
                return types[0] if len(set(types)) == 1 and types[0] else self._message(ex.Name(name))
            scope = holder.parent
        return self._message(ex.Name(name))

    def _untyped(self, scope: int, position: int) -> str:
        """A handler's first parameter, or the second of a stub's callback."""
        function = self._facts.scopes[scope]
        if function.definition >= 0 and position == 0 and function.parameters[0].type is None:
            is_handler = len(function.parameters) == 2
            return self._rpc(self._facts.definitions[function.definition].name)[0] if is_handler else ""
        if function.passed_to and position == 1:
            return self._rpc(ex.last_name(self._facts.calls[function.passed_to[0]].callee))[1]
        return ""
