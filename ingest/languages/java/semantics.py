"""The rules of resolution on the JVM."""

import re
from collections.abc import Iterable

from graph_model.code import Mode
from ingest.languages.java.packages import ARRAY
from ingest.languages.java.spring import bound_properties
from ingest.resolve import containers
from ingest.resolve.flow import Flow
from ingest.resolve.resolver import Resolver
from ingest.resolve.semantics import EnvBinding, Semantics
from ingest.resolve.units import Site, Unit
from ingest.resolve.values import (
    Callback,
    Class,
    External,
    Instance,
    Listed,
    Meaning,
    Member,
    Value,
    Values,
    union,
)

_GETTER = re.compile(r"(?:get|is)([A-Z])(\w*)")
_ACCESSOR = re.compile(r"(get|is|set|with)([A-Z])(\w*)")
_COLLECTS = re.compile(
    r"(?:.*\.)?(?:(?:List|Set|Stream|Optional)\.of(?:Nullable)?|Arrays\.asList|\w*(?:[lL]ist|[sS]et)Of)"
)
_SAME_AS_FIRST = ("requireNonNull", "checkNotNull", "requireNotNull", "unmodifiableList", "copyOf", "spy")
_TEXT_METHODS = frozenset(
    [
        "toString",
        "substring",
        "trim",
        "format",
        "formatted",
        "toLowerCase",
        "toUpperCase",
        "replace",
        "getMessage",
    ]
)


class JavaSemantics(Semantics):
    implicit_members = True
    separate_methods = True
    calls_skip_variables = True
    inherited_constructors = False
    overloads = True
    element_members = ("iterator",)
    implicit_methods = re.compile(
        r"toString|equals|hashCode|close|finalize|(read|write)(Object|Resolve|Replace)"
        r"|(get|set|is)[A-Z]\w*"  # Serializers, ORMs and templates call a bean's accessors.
        r"|fromString|valueOf"  # JAX-RS and Spring convert a parameter's text with these.
    )
    literal_types = {
        "text": "String",
        "integer": "int",
        "number": "double",
        "boolean": "boolean",
        "list": ARRAY,
    }
    any_types = frozenset({"Object", "Any"})
    simple_types = (
        frozenset(
            [
                "int",
                "long",
                "short",
                "byte",
                "double",
                "float",
                "Int",
                "Integer",
                "Long",
                "Short",
                "Byte",
                "Double",
                "Float",
                "Number",
            ]
        ),
        frozenset({"boolean", "Boolean"}),
        frozenset({"char", "Character", "Char"}),
        frozenset({"String", "CharSequence"}),
    )
    function_types = {
        **dict.fromkeys(("Function", "BiFunction", "Supplier", "Callable"), True),
        **dict.fromkeys(("Consumer", "BiConsumer", "Predicate", "BiPredicate"), False),
    }
    container_methods = {
        **dict.fromkeys(
            [
                "get",
                "getOrDefault",
                "computeIfAbsent",
                "remove",
                "next",
                "peek",
                "poll",
                "pop",
                "take",
                "getFirst",
                "getLast",
                "orElse",
                "orElseGet",
                "orElseThrow",
                "join",
                "block",
                "getValue",
                "first",
                "last",
                "firstOrNull",
                "lastOrNull",
                "find",
                "single",
            ],
            "element",
        ),
        **dict.fromkeys(
            [
                "stream",
                "iterator",
                "filter",
                "sorted",
                "distinct",
                "limit",
                "skip",
                "toList",
                "findFirst",
                "findAny",
                "subList",
            ],
            "same",
        ),
        "map": "mapped",
        "thenApply": "mapped",
        "keySet": "keys",
        "values": "values",
        "entrySet": "pairs",
    }
    element_callbacks = frozenset(
        [
            "forEach",
            "map",
            "flatMap",
            "filter",
            "anyMatch",
            "allMatch",
            "noneMatch",
            "ifPresent",
            "removeIf",
            "thenApply",
            "thenAccept",
            "mapToInt",
            "doOnNext",
            "any",
            "all",
            "find",
            "firstOrNull",
            "mapNotNull",
            "sortedBy",
            "sumOf",
            "onEach",
        ]
    )

    def env_bindings(self, flow: Flow, unit: Unit) -> Iterable[EnvBinding]:
        return bound_properties(flow, unit)

    def accessed_field(self, method: str) -> tuple[str, Mode] | None:
        """Lombok writes accessors, and so does Kotlin."""
        accessor = _ACCESSOR.fullmatch(method)
        if accessor is None:
            return None
        return accessor[2].lower() + accessor[3], "read" if accessor[1] in ("get", "is") else "write"

    def special_member(self, resolver: Resolver, value: Value, name: str, unit: Unit) -> list[Meaning] | None:
        if isinstance(value, Callback):
            return [External("Function()." + name, (value.returns,) if value.returns else ())]
        if isinstance(value, Listed) and len(value.items) == 2 and name in ("getKey", "getValue"):
            return [External("Entry().get", (value.items[name == "getValue"],))]
        if (
            isinstance(value, Class)
            and name in ("values", "valueOf")
            and not resolver.own_slots(value.body, name)
        ):
            made: Values = (Instance(value.body),)
            return [
                External("Enum().get", ((containers.holding(made, self),) if name == "values" else made,))
            ]
        getter = _GETTER.fullmatch(name) if isinstance(value, Instance) else None
        if getter and isinstance(value, Instance) and not resolver.inherited_members(value, name, "call"):
            # Lombok writes it, or it is a Kotlin property.
            fields = resolver.inherited_members(value, getter[1].lower() + getter[2], "value")
            if held := resolver.values_of([found for found in fields if isinstance(found, Member)]):
                return [External("Lombok().get", (held,))]
        return None

    def special_result(self, resolver: Resolver, site: Site, callee: Value) -> Values | None:
        if not isinstance(callee, External) or site.call.form != "call":
            return None
        name, arguments = callee.name, site.call.arguments
        if callee.path.startswith("Function().") and callee.arguments:
            return callee.arguments[0]
        if "Repository()." in callee.path and callee.arguments:
            entity = callee.arguments[0]
            return (containers.holding(entity, self),) if name.startswith(("find", "saveAll")) else entity
        if arguments and name in _SAME_AS_FIRST:
            return resolver.evaluate(arguments[0], site.at)
        if arguments and _COLLECTS.fullmatch(callee.path):
            return (
                containers.holding(union(resolver.evaluate(one, site.at) for one in arguments[:4]), self),
            )
        return (External("String()"),) if name in _TEXT_METHODS else None
