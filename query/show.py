"""One node and its neighbours."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any
from urllib.parse import unquote

import msgspec

from cypher.store import Store
from graph_model.code import FIELD_KINDS
from graph_model.unseen import ANY, Scope
from graph_model.unseen_terms import FLAGS, NEEDS, OTHERS
from query import completeness, environments, names
from query.names import Found
from query.teams import Team, stored_teams, subjects
from query.unseen import UnseenItem, touching
from query.walk import UnresolvedCall, unresolved_calls

Value = str | int | float | bool | None


class Section(msgspec.Struct):
    """A table that a topic adds for the nodes that it knows best."""

    title: str
    rows: list[dict[str, Value]]  # Their keys are the columns. `path` and `line` are printed as one.
    replaces: tuple[str, ...] = ()  # The edge types that it shows better than the plain list does.
    total: int = 0  # Set by `show`, which cuts the rows.


# For a label, the `module:function` that gives its sections: (store, nodes) -> list[Section].
# There are several nodes only for a service, which has one in each environment.
SECTIONS: dict[str, str] = {
    "EnvVar": "query.deployment_sections:variable_sections",
    "Flag": "query.flags:flag_sections",
    "Resource": "query.deployment_sections:resource_sections",
    "Service": "query.deployment_sections:service_sections",
}


class Neighbour(msgspec.Struct):
    node: Found
    confidence: str | None
    repo: str | None  # With path and line: where the edge is written, else where the neighbour is.
    path: str | None
    line: int | None
    properties: dict[str, Any]


class Group(msgspec.Struct):
    type: str
    outgoing: bool
    total: int
    neighbours: list[Neighbour]


class Shown(msgspec.Struct):
    node: Found
    properties: dict[str, Any]
    namesakes: list[Found]  # The same service in other environments. The sections cover them too.
    sections: list[Section]
    groups: list[Group]
    possible_callers: list[UnresolvedCall]  # Unresolved calls of this name.
    possible_callers_total: int
    complete: bool
    unseen: list[UnseenItem]  # What kg could not read, and may use it or bear on it.
    unseen_total: int
    teams: list[Team] = []


# They are in `node`, or only of use to kg.
_HIDDEN = {*Found.__struct_fields__, "workspace", "owner", "digest", "start_line", "messages"}
_ORDER = ("CALLS", "REFERENCES", "READS_FIELD", "WRITES_FIELD", "EXTENDS", "IMPLEMENTS", "OVERRIDES")


def show(store: Store, name: str, limit: int) -> Shown:
    node, *namesakes = _meant(store, name)
    (row,) = store.rows("show/properties", id=node.id)
    properties = {key: value for key, value in sorted(row["properties"]) if key not in _HIDDEN}
    sections = _sections(store, [node, *namesakes])
    for section in sections:
        section.total, section.rows = len(section.rows), section.rows[: limit or None]
    replaced = {type for section in sections for type in section.replaces}
    teams = stored_teams(store, _maintained(store, [node, *namesakes]))
    if teams:
        replaced.add("MAINTAINED_BY")
    groups = [group for group in _groups(store, node, limit) if group.type not in replaced]
    calls = unresolved_calls(store, [node.name], node.kind in FIELD_KINDS) if node.label == "Symbol" else []
    unseen = touching(store, _scope([node, *namesakes], properties))
    if node.label == "Service":
        unseen += _unseen_of_service(store, [node, *namesakes], is_by_id=name == node.id)
    unseen = completeness.distinct(unseen)
    listed = slice(limit or None)
    return Shown(
        node, properties, namesakes, sections, groups, calls[listed], len(calls),
        not (calls or unseen), completeness.within_limit(unseen, limit), len(unseen), teams,
    )  # fmt: skip


def _maintained(store: Store, nodes: Sequence[Found]) -> dict[str, str]:
    """A folder has the teams of all its files, and anything else but a service those of its file."""
    node = nodes[0]
    if node.label == "Service":
        return {service.id: service.name for service in nodes}
    if node.label in ("Directory", "Repo"):
        repo, prefix = node.repo or node.name, f"{node.path}/" if node.path else ""
        rows = store.rows("show/files_under", repo=repo, prefix=prefix)
        return subjects(f"{repo}/{row['path']}" for row in rows)
    return subjects([f"{node.repo}/{node.path}"] if node.path else [])


def _unseen_of_service(store: Store, nodes: Sequence[Found], is_by_id: bool) -> list[UnseenItem]:
    """Any other service may depend on it, and an unread part of another environment may deploy it."""
    deployed = [unquote(node.id.split(":")[1]) for node in nodes]
    asked = () if is_by_id else completeness.with_others(environments.chosen(store, None), None)
    elsewhere = [name for name in asked if name not in deployed]
    return [
        *completeness.of_environments(store, deployed, NEEDS),
        *completeness.of_services(store, elsewhere, [nodes[0].name, OTHERS], NEEDS),
    ]


def _scope(nodes: Sequence[Found], properties: dict[str, Any]) -> Scope:
    node = nodes[0]
    deployed = (properties.get("environment", ANY),) if len(nodes) == 1 else (ANY,)
    scopes = {
        "Symbol": Scope(names=(node.name,), symbols=(node.id,)),
        "Route": Scope(routes=(node.id,)),
        "EnvVar": Scope(deployed, settings=(node.name,), names=(node.name,)),
        "Setting": Scope(deployed, settings=(node.name,)),
        "Service": Scope(deployed, services=(node.name,)),
        "Environment": Scope((node.name,)),
        "Flag": Scope((ANY,), settings=(FLAGS,)),
    }
    return scopes.get(node.label, Scope())


def _meant(store: Store, name: str) -> list[Found]:
    found = completeness.find_all(store, name)
    if len(found) > 1 and not all(node.label == "Service" for node in found):
        raise names.ambiguous(name, found)
    return found


def _sections(store: Store, nodes: Sequence[Found]) -> list[Section]:
    if nodes[0].label not in SECTIONS:
        return []
    module, _, function = SECTIONS[nodes[0].label].partition(":")
    sections: Callable[[Store, Sequence[Found]], list[Section]] = getattr(import_module(module), function)
    return sections(store, nodes)


def _groups(store: Store, node: Found, limit: int) -> Iterator[Group]:
    grouped: dict[tuple[str, bool], list[Neighbour]] = defaultdict(list)
    for row in store.rows("show/neighbours", id=node.id):
        # It is stored in both directions.
        if row["outgoing"] or row["type"] != "CHANGES_WITH":
            grouped[row["type"], row["outgoing"]].append(_neighbour(row))
    for type, outgoing in sorted(grouped, key=lambda key: ((*_ORDER, key[0]).index(key[0]), key)):
        neighbours = sorted(grouped[type, outgoing], key=_rank)
        yield Group(type, outgoing, len(neighbours), neighbours[: limit or None])


def _neighbour(row: dict[str, Any]) -> Neighbour:
    other, edge = msgspec.convert(row["node"], Found), dict(row["properties"])
    confidence, line = edge.pop("confidence", None), edge.pop("line", None)
    repo, path = edge.pop("repo", row["repo"]), edge.pop("path", row["path"])
    if line is None or row["type"] == "MAINTAINED_BY":  # Many files share one rule.
        repo, path, line = other.repo, other.path, other.line
    return Neighbour(other, confidence, repo, path, line, edge)


def _rank(neighbour: Neighbour) -> tuple[object, ...]:
    """A cut list keeps production code and sure edges."""
    return (
        neighbour.node.role not in (None, "production"),
        neighbour.confidence == "ambiguous",
        neighbour.path or "",
        neighbour.line or 0,
        neighbour.node.id,
    )
