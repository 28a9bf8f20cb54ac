"""Whether an entry point leads to each file and symbol.

Calling live code dead is the worse mistake, so there are three answers: surely reached, not reached
even by every doubtful path, and no answer.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import cast

import msgspec

from graph_model import expressions as ex
from graph_model.graph import Graph, Node
from graph_model.ids import file_id
from ingest.languages import languages
from ingest.link.program import Program
from ingest.link.settings_keys import settings_keys
from ingest.resolve.values import Body, External, Unit

_FOLLOWED = {"CALLS", "REFERENCES", "IMPORTS", "EXTENDS", "IMPLEMENTS"}
_CODE = ("File", "Symbol")
_NAMING_TEXT = re.compile(r"[\w./:@#\\-]{3,200}")
_NOT_STARTED = ("test", "example", "legacy")

Links = dict[str, list[str]]


class Doubts(msgspec.Struct, array_like=True, gc=False):
    """What may be used through one file, though no edge says so."""

    project: str
    is_loaded: bool  # With no import.
    steps: list[str]  # The names that it may reach code by: `name:run` in a text, `call:run` as a member.
    held: list[tuple[str, str]]  # A library or the runtime may use the second once the first is in use.
    unread: dict[str, int]  # The identifiers that its facts leave out, with their lines.
    keys: dict[str, int]  # The constants that it may read through an object of settings, likewise.
    scanned: list[str]  # The ids of its classes that a framework may find by their bases.


def find_doubts(program: Program) -> dict[str, Doubts]:
    return {unit.file: _doubts(program, unit) for unit in program.units}


def mark_reachable(graph: Graph, doubts: Mapping[str, Doubts], mentioned: Iterable[str]) -> None:
    """`doubts` has each source file, and `mentioned` the ids of what other files may use."""
    by_id = {file_id(file): found for file, found in doubts.items()}
    code = [node for node in graph.nodes.values() if node.label in _CODE and node.owner in by_id]
    sure = _sure_links(graph)
    entries = [
        id
        for id, node in graph.nodes.items()
        if node.properties.get("entry", "test") != "test"
        and (node.properties.get("role") not in _NOT_STARTED or node.properties["entry"] == "command")
    ]
    reached = _closure(entries, sure)
    loaded = [node.id for node in code if by_id[node.owner].is_loaded]
    loaded += (id for found in doubts.values() for id in found.scanned)
    possible = _closure([*reached, *loaded, *mentioned], sure, _doubtful_links(code, doubts))
    started = {found.project for id, found in by_id.items() if id in reached}
    for node in code:
        properties = node.properties
        if node.id in reached:
            properties["reachable"] = True
        elif (
            node.id not in possible
            and "ran" not in properties
            and by_id[node.owner].project in started
            and properties["role"] != "test"
        ):
            properties["reachable"] = False
        else:
            properties.pop("reachable", None)


def _closure(starts: Iterable[str], *links: Links) -> set[str]:
    reached = set(starts)
    waiting = list(reached)
    while waiting:
        current = waiting.pop()
        for table in links:
            for target in table.get(current, ()):
                if target not in reached:
                    reached.add(target)
                    waiting.append(target)
    return reached


def _sure_links(graph: Graph) -> Links:
    nodes = graph.nodes
    links: Links = {}
    for source, type, target, _ in graph.edges:
        if type in _FOLLOWED and nodes[target].label in _CODE:
            links.setdefault(source, []).append(target)
        elif (type == "OVERRIDES" and nodes[source].properties["role"] != "test") or (
            type == "CONTAINS" and nodes[target].label == "Symbol"
        ):
            links.setdefault(target, []).append(source)
    return links


def _doubtful_links(code: list[Node], doubts: Mapping[str, Doubts]) -> Links:
    """What may lead where. A name is a step."""
    links: Links = defaultdict(list)
    stems = {}
    for file, found in doubts.items():
        id = file_id(file)
        stems[id] = f"name:{posixpath.splitext(posixpath.basename(file))[0]}"
        links[id] += [*found.steps, *(f"call:{name}" for name in (*found.unread, *found.keys))]
        for holder, held in found.held:
            links[holder].append(held)
    for node in code:
        links[stems[node.owner]].append(node.id)
        if node.label == "Symbol":
            links[f"name:{node.properties['name']}"].append(node.id)
            links[f"call:{node.properties['name']}"].append(node.id)
        if unresolved := cast(list[str], node.properties.get("unresolved")):
            links[node.id] += [f"call:{entry.partition(':')[0]}" for entry in unresolved]
    return links


def _doubts(program: Program, unit: Unit) -> Doubts:
    # A member that is read from a value of unknown type may be a property, or a method handed on.
    members = {use.expression.name for use in unit.facts.uses if isinstance(use.expression, ex.Attr)}
    members.update(lookup.name for lookup in unit.facts.lookups)
    return Doubts(
        f"{type(unit.modules).__name__} {unit.modules.project_of(unit)}",
        unit.role != "test" and _is_loaded_by_convention(unit),
        [*(f"name:{word}" for word in _named_in_texts(unit)), *(f"call:{name}" for name in members)],
        list(_called_from_outside(program, unit)),
        unit.facts.unread,
        settings_keys(unit.facts),
        list(_found_by_scanning(program, unit)),
    )


def _is_loaded_by_convention(unit: Unit) -> bool:
    patterns = languages()[unit.facts.language].loaded_files
    if "template" in unit.facts.traits or any(fnmatchcase(unit.file, pattern) for pattern in patterns):
        return True
    # Component scanning finds an annotated class that nothing imports.
    return any(
        isinstance(decorator, ex.Result) and unit.facts.calls[decorator.call].form == "annotation"
        for scope in unit.scopes
        if scope.kind == "class"
        for decorator in scope.decorators
    )


def _found_by_scanning(program: Program, unit: Unit) -> Iterator[str]:
    if not languages()[unit.facts.language].scans_classes or unit.role == "test":
        return
    for index, scope in enumerate(unit.scopes):
        if scope.kind == "class" and scope.bases and (id := program.id_of(cls := Body(unit, index))):
            ancestors = program.resolver.ancestors(program.resolver.whole(cls))
            if any(isinstance(ancestor, External) for ancestor in ancestors):
                yield id


def _called_from_outside(program: Program, unit: Unit) -> Iterator[tuple[str, str]]:
    """Symbols that a library or the runtime may use once what holds them is in use."""
    resolver, implicit = program.resolver, unit.semantics.implicit_methods
    for index, scope in enumerate(unit.scopes):
        body = Body(unit, index)
        if (id := program.id_of(body)) is None or scope.parent < 0:
            continue
        around = resolver.whole(Body(unit, scope.parent))
        holder = program.id_of(around) or program.file_ids[unit]
        if (
            scope.decorators
            or scope.passed_to
            or any(map(body.has, ("override", "constructor", "property")))
            or (implicit and implicit.fullmatch(body.name))
            or (around.facts.kind == "class" and body.name == around.name)  # As a static constructor is.
            or around.facts.kind in ("function", "block", "extension")
            or (around.facts.kind == "class" and _is_open_to_libraries(program, around, body))
        ):
            yield holder, id
    for definition, id in zip(unit.facts.definitions, program.symbol_ids[unit], strict=True):
        if definition.parent >= 0 and definition.kind not in ("function", "method"):
            yield program.symbol_ids[unit][definition.parent], id


def _is_open_to_libraries(program: Program, cls: Body, member: Body) -> bool:
    if cls.unit.semantics.structural_interfaces or cls.facts.decorators:
        return member.has("public")
    return any(isinstance(ancestor, External) for ancestor in program.resolver.ancestors(cls))


def _named_in_texts(unit: Unit) -> set[str]:
    """Words of texts such as `"shop.tasks.refund"`, by which frameworks find code."""
    waiting = [binding.value for binding in unit.facts.bindings if binding.value is not None]
    for call in unit.facts.calls:
        waiting += call.arguments
        waiting += (value for _, value in call.keywords)
    words: set[str] = set()
    while waiting:
        expression = waiting.pop()
        if isinstance(expression, ex.Text):
            if _NAMING_TEXT.fullmatch(expression.value) and not expression.value.startswith("/"):
                words.update(re.findall(r"\w+", expression.value)[-2:])
        elif isinstance(expression, ex.Items | ex.Entries):
            waiting += ex.inner_expressions(expression)
    return words
