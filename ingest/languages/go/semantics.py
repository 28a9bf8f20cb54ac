"""Go's rules of resolution."""

import re
from collections.abc import Iterable

from graph_model import expressions as ex
from graph_model.code import Binding
from ingest.languages.go.environment import given_prefixes, tagged_fields
from ingest.languages.go.expressions import BUILTINS
from ingest.languages.go.modules import is_standard, names_of
from ingest.languages.go.types import CHANNEL, MAP, SLICE, UNDERLYING
from ingest.resolve import containers
from ingest.resolve.calls import MAX_PATH
from ingest.resolve.flow import Flow
from ingest.resolve.resolver import Resolver
from ingest.resolve.semantics import EnvBinding, Semantics
from ingest.resolve.units import At, Body, Site, Slot, Unit
from ingest.resolve.values import (
    Callback,
    Class,
    External,
    Function,
    Instance,
    Meaning,
    Member,
    Record,
    TypeVariable,
    Value,
    Values,
    union,
)

_SAME_AS_FIRST = re.compile(
    r"append|min|max|(?:golang.org/x/exp/)?(?:maps\.Clone|slices\.(?:Cl|Comp|Concat|Delete|Grow|Insert|Max|Min)\w*)"
)
_SAME_ELEMENTS = re.compile(
    r"(?:golang.org/x/exp/)?(?:maps\.Values|slices\.(?:Collect|Sorted|Values|All|Backward)\w*)"
)
_GENERIC = ("slices.", "maps.", "cmp.", "iter.", "sync.Once", "unique.", "weak.", "errors.AsType")


class GoSemantics(Semantics):
    builtins = BUILTINS | {SLICE, MAP, CHANNEL}
    structural_interfaces = True
    virtual_methods = False
    inherited_constructors = False
    explicit_receiver = True
    subscripts_give_types = True
    multiple_results = True
    literal_types = {
        "text": "string",
        "integer": "int",
        "number": "float64",
        "boolean": "bool",
        "list": SLICE,
    }
    container_methods = {"Load": "element", "Swap": "element"}  # Of `atomic.Pointer[T]`.
    looping_over_map = "values"

    def env_bindings(self, flow: Flow, unit: Unit) -> Iterable[EnvBinding]:
        return tagged_fields(flow, unit)

    def env_prefixes(self, flow: Flow, unit: Unit) -> Iterable[tuple[Body, str, Body | None]]:
        return given_prefixes(flow, unit)

    def special_member(self, resolver: Resolver, value: Value, name: str, unit: Unit) -> list[Meaning] | None:
        """`type A B` has the fields of B, and its methods if B is an interface."""
        if not isinstance(value, Instance) or not value.body.unit.slots(value.body.scope, UNDERLYING):
            return None
        if resolver.own_slots(value.body, name):
            return None
        key = (UNDERLYING, value.body, name)
        inner = _underlying(resolver, value)
        return resolver.memory.recall(
            key,
            lambda: [found for held in inner for found in resolver.member(held, name, value.body.unit)],
            [],
        )

    def special_result(self, resolver: Resolver, site: Site, callee: Value) -> Values | None:
        if site.call.form != "call":
            return None
        if isinstance(callee, Instance):
            if _names_alias(resolver, site):
                return (callee,)
            return union(held.returns for held in _underlying(resolver, callee) if isinstance(held, Callback))
        if not isinstance(callee, External) or callee.arguments or len(callee.path) > MAX_PATH:
            return None
        arguments = site.call.arguments
        if arguments and _SAME_AS_FIRST.fullmatch(callee.path):
            return resolver.evaluate(arguments[0], site.at)
        if arguments and _SAME_ELEMENTS.fullmatch(callee.path):
            elements = resolver.elements(resolver.evaluate(arguments[0], site.at), site.unit)
            return (containers.holding(elements, self),)
        if site.call.type_arguments or _may_be_generic(resolver, site, callee):
            return None
        return (External(callee.path + "()", known=callee.known),)

    def special_operation(self, resolver: Resolver, operation: ex.Operation, at: At) -> Values:
        if operation.operator == "package names":
            return _package_names(operation, at)
        first = resolver.evaluate(operation.operands[0], at) if operation.operands else ()
        if operation.operator == "range":
            return union(_first_in_range(resolver, value) for value in resolver.concrete(first))
        if operation.operator == "type parameter":  # A method's, whose bound is written on its type.
            position = operation.operands[-1]
            assert isinstance(position, ex.Scalar)
            owners = (value for value in first if isinstance(value, Instance))
            return union(union(owner.arguments[int(position.value) :][:1]) for owner in owners)
        return first  # Arithmetic and slicing keep the type.


def _underlying(resolver: Resolver, value: Instance) -> Values:
    bound = resolver.type_arguments(value)
    return resolver.values_of(
        [Member(slot, bound) for slot in value.body.unit.slots(value.body.scope, UNDERLYING)]
    )


def _names_alias(resolver: Resolver, site: Site) -> bool:
    callee = site.call.callee
    meanings = resolver.meanings(callee, site.at) if isinstance(callee, ex.Name | ex.Attr) else []
    definitions = (meaning.slot.definition for meaning in meanings if isinstance(meaning, Member))
    return any(definition is not None and definition.kind == "type" for definition in definitions)


def _may_be_generic(resolver: Resolver, site: Site, callee: External) -> bool:
    """Only a generic function can give back a type of the workspace, and only one that it is given."""
    if "()" in callee.path or (is_standard(callee.path) and not callee.path.startswith(_GENERIC)):
        return False
    given = (resolver.evaluate(argument, site.at) for argument in site.call.arguments)
    return any(_is_ours(value) for values in given for value in values)


def _is_ours(value: Value) -> bool:
    if isinstance(value, External):
        return not value.known or any(_is_ours(inner) for group in value.arguments for inner in group)
    return isinstance(value, Instance | Class | Function | TypeVariable)


def _first_in_range(resolver: Resolver, value: Value) -> Values:
    """The key of a map, or what a channel or an iterator gives."""
    if isinstance(value, Instance):
        inner = (*_underlying(resolver, value), *resolver.lineage(value))
        return union(_first_in_range(resolver, held) for held in inner if not isinstance(held, Instance))
    if isinstance(value, Callback):
        yields = (found for found in union(value.parameters[:1]) if isinstance(found, Callback))
        return union(group for found in yields for group in found.parameters[:1])
    return union(value.arguments[:1]) if isinstance(value, External) and value.name != SLICE else ()


def _package_names(operation: ex.Operation, at: At) -> Values:
    """A package's name need not be the end of its path."""
    unit, table = at.unit, {}
    for module in operation.operands:
        assert isinstance(module, ex.Module)
        for name in names_of(unit, module.spec):
            if not unit.slots(0, name):
                table[name] = [Slot(unit, Binding(name, -1, 0, 0, module))]
    return (Record(at, table, []),) if table else ()
