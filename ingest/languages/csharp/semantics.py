"""C#'s rules of resolution."""

import re
from collections.abc import Iterable, Iterator

from graph_model import expressions as ex
from ingest.languages.csharp.expressions import ARRAY
from ingest.languages.csharp.lowering import INDEXER
from ingest.resolve.flow import Flow
from ingest.resolve.resolver import Resolver
from ingest.resolve.semantics import EnvBinding, Semantics
from ingest.resolve.units import Site, Unit
from ingest.resolve.values import Callback, External, Instance, Meaning, Value, Values

_GIVES_TYPE_ARGUMENT = re.compile(r"Get|Deserialize(Object)?|Of|For")
_BINDERS = ("Configure", "Get", "Bind", "BindConfiguration")


class CSharpSemantics(Semantics):
    implicit_members = True
    open_classes = True
    inherited_constructors = False
    extension_methods = True
    overloads = True
    index_member = INDEXER
    implicit_methods = re.compile(
        r"Dispose(Async)?|GetEnumerator|Deconstruct|Invoke(Async)?|Configure\w*|this\[\]"
    )
    literal_types = {"text": "string", "integer": "int", "number": "double", "boolean": "bool", "list": ARRAY}
    any_types = frozenset({"object", "dynamic", "var"})
    simple_types = (
        frozenset(["int", "long", "short", "byte", "uint", "ulong", "double", "float", "decimal"]),
        frozenset({"bool"}),
        frozenset({"char"}),
        frozenset({"string", "String"}),
    )
    function_types = {"Func": True, "Action": False, "Predicate": False}
    awaitable_types = frozenset({"Task", "ValueTask"})
    container_methods = {
        **dict.fromkeys(
            [
                "First",
                "FirstOrDefault",
                "Last",
                "LastOrDefault",
                "Single",
                "SingleOrDefault",
                "Find",
                "Dequeue",
                "Peek",
                "Pop",
                "GetValueOrDefault",
                "GetOrAdd",
                "FirstAsync",
                "FirstOrDefaultAsync",
                "SingleOrDefaultAsync",
                "FindAsync",
            ],
            "element",
        ),
        **dict.fromkeys(
            [
                "Where",
                "OrderBy",
                "OrderByDescending",
                "ThenBy",
                "Skip",
                "Take",
                "Distinct",
                "ToList",
                "ToArray",
                "ToListAsync",
                "Include",
                "AsNoTracking",
                "AsQueryable",
                "ConfigureAwait",
            ],
            "same",
        ),
        "Select": "mapped",
    }
    element_callbacks = frozenset(
        [
            "Where",
            "Select",
            "SelectMany",
            "Any",
            "All",
            "First",
            "FirstOrDefault",
            "Single",
            "SingleOrDefault",
            "OrderBy",
            "Sum",
            "Count",
            "ForEach",
        ]
    )

    def env_bindings(self, flow: Flow, unit: Unit) -> Iterable[EnvBinding]:
        sites = (
            Site(unit, n) for n, call in enumerate(unit.facts.calls) if ex.last_name(call.callee) in _BINDERS
        )
        return (binding for site in sites for binding in _options(flow, site))

    def special_member(self, resolver: Resolver, value: Value, name: str, unit: Unit) -> list[Meaning] | None:
        if isinstance(value, Callback) and name == "Invoke":
            return [value]
        if not isinstance(value, External):
            return None
        if name == "Configuration" or (name == "Build" and "ConfigurationBuilder()" in value.path):
            return [External("IConfiguration" + "()" * (name != "Build"))]
        if value.arguments and name in ("Value", "CurrentValue", "Result", "Object"):
            return list(value.arguments[-1])
        return [External("List()", value.arguments[-1:])] if value.arguments and name == "Values" else None

    def special_result(self, resolver: Resolver, site: Site, callee: Value) -> Values | None:
        types = site.call.type_arguments
        if isinstance(callee, External) and len(types) == 1 and _GIVES_TYPE_ARGUMENT.fullmatch(callee.name):
            return resolver.evaluate(types[0], site.at)
        return None


def _options(flow: Flow, site: Site) -> Iterator[EnvBinding]:
    """`Configure<Options>(configuration.GetSection("Name"))` fills each property from `Name:Property`."""
    call, unit = site.call, site.unit
    around = [*call.arguments, *ex.inner_expressions(call.callee)]
    calls = [call, *(unit.facts.calls[one.call] for one in around if isinstance(one, ex.Result))]
    sections = [
        one for one in calls if re.fullmatch(r"Get\w*Section|BindConfiguration", ex.last_name(one.callee))
    ]
    section = flow.constant(sections[0].arguments[0], site.at) if sections and sections[0].arguments else None
    types = [type for one in calls for type in one.type_arguments] or call.arguments[-1:]
    for options in flow.resolver.evaluate(types[0], site.at) if section and types else ():
        if isinstance(options, Instance):
            for name, (slot, *_) in options.body.unit.tables.get(options.body.scope, {}).items():
                if slot.binding.definition < 0 and name[:1].isupper():
                    default = flow.constant(slot.binding.value, slot.at) if slot.binding.value else None
                    yield EnvBinding(
                        f"{section}:{name}", call.scope, call.line, name, slot, default, relaxed=True
                    )
