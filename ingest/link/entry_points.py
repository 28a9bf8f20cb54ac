"""Where running code starts."""

import re
from collections.abc import Iterable

from graph_model import expressions as ex
from graph_model.code import Definition
from graph_model.graph import Graph
from graph_model.ids import file_id, symbol_id
from ingest.link.conventions import FILE, called_by_frameworks
from ingest.link.program import Program
from ingest.resolve.units import At, Body, Unit
from ingest.resolve.values import External

# Decorators and annotations by which a framework is given a function to call.
_REGISTERING = re.compile(
    r"(http)?(get|post|put|patch|delete|options|head)|(api_?)?route|websocket|command|group|(shared_|periodic_)?task"
    r"|\w*(mapping|listener|handler|subscriber?|consumer|trigger)|scheduled|cron|receiver|on_\w+|middleware"
    r"|api_view|action|tool|actor|function_?name|(before|after|teardown)_\w+",
    re.IGNORECASE,
)


def mark_entry_points(program: Program, unit: Unit) -> None:
    nodes = program.graph.nodes
    file = nodes[unit.id].properties
    is_library = file["role"] == "production" and unit.modules.is_library(unit)
    if "entry" in unit.facts.traits:
        file["entry"] = "test" if file["role"] == "test" else "script"
    elif is_library:
        file["entry"] = "public"
    registered = _registered(program, unit)
    for index, definition in enumerate(unit.facts.definitions):
        symbol = nodes[unit.symbol_ids[index]].properties
        if "test" in definition.traits or ("entry" in definition.traits and symbol["role"] == "test"):
            symbol["entry"] = "test"
        elif "entry" in definition.traits and definition.name.lower() == "main":
            symbol["entry"] = "main"
        elif ("entry" in definition.traits or index in registered) and symbol["role"] != "test":
            symbol["entry"] = "handler"
        elif is_library and _is_public(unit, definition):
            symbol["entry"] = "public"
    for index, entry in called_by_frameworks(program, unit).items():
        marked = file if index == FILE else nodes[unit.symbol_ids[index]].properties
        if marked["role"] != "test":
            marked.setdefault("entry", entry)


def mark_scripts(graph: Graph, scripts: Iterable[tuple[str, str]]) -> None:
    """What manifests name: each a file, and a qualified name in it or ""."""
    for path, name in scripts:
        if node := graph.nodes.get(symbol_id(path, name)) or graph.nodes.get(file_id(path)):
            node.properties["entry"] = "script"


def _registered(program: Program, unit: Unit) -> set[int]:
    return {
        scope.definition
        for index, scope in enumerate(unit.scopes)
        if scope.kind == "function"
        and any(_registers(program, Body(unit, index), decorator) for decorator in scope.decorators)
    }


def _registers(program: Program, body: Body, decorator: ex.Expr) -> bool:
    named = body.unit.facts.calls[decorator.call].callee if isinstance(decorator, ex.Result) else decorator
    if not _REGISTERING.fullmatch(ex.last_name(named)):
        return False
    values = program.resolver.evaluate(named, At(body.unit, body.facts.parent, body.facts.line))
    return all(isinstance(value, External) for value in values)


def _is_public(unit: Unit, definition: Definition) -> bool:
    while "public" in definition.traits and definition.parent >= 0:
        definition = unit.facts.definitions[definition.parent]
        if definition.kind in ("function", "method"):
            return False
    return "public" in definition.traits
