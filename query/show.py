"""One node and its neighbours."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any

import msgspec

from cypher.store import Store
from graph_model.code import FIELD_KINDS
from graph_model.unseen import ANY, Scope
from graph_model.unseen_terms import FLAGS, NEEDS, OTHERS
from query import completeness, environments, names
from query.names import Found
from query.neighbours import USES, Neighbour, PossibleCaller, add_source, neighbour_of, possible_callers, rank
from query.teams import Team, stored_teams, subjects
from query.unseen import UnseenItem, touching
from query.walk import unresolved_calls

Value = str | int | float | bool | None


class Section(msgspec.Struct):
    """A table that a topic adds for the nodes that it knows best."""

    title: str
    rows: list[dict[str, Value]]  # Their keys are the columns. `path` and `line` are printed as one.
    replaces: tuple[str, ...] = ()  # The edge types that it shows better than the plain list does.
    total: int = 0  # Set by `show`, which cuts the rows.


# For a label, the `module:function` that gives its sections: (store, nodes, environment) -> list[Section].
# There are several nodes only for a service, which has one in each environment.
SECTIONS: dict[str, str] = {
    "EnvVar": "query.deployment_sections:variable_sections",
    "Flag": "query.flags:flag_sections",
    "Resource": "query.deployment_sections:resource_sections",
    "Service": "query.deployment_sections:service_sections",
}


class Group(msgspec.Struct):
    type: str
    outgoing: bool
    total: int
    neighbours: list[Neighbour]

    @property
    def is_of_users(self) -> bool:
        return not self.outgoing and self.type in USES


class Shown(msgspec.Struct):
    node: Found
    properties: dict[str, Any]
    namesakes: list[Found]  # The same service in other environments. The sections cover them too.
    sections: list[Section]
    groups: list[Group]
    possible_callers: list[PossibleCaller]  # Unresolved calls of this name.
    possible_callers_total: int
    complete: bool
    unseen: list[UnseenItem]  # What kg could not read, and may use it or bear on it.
    unseen_total: int
    teams: list[Team] = []


# They are in `node`, or only of use to kg.
_HIDDEN = {*Found.__struct_fields__, "workspace", "owner", "digest", "start_line", "messages"}
_ORDER = ("CALLS", "REFERENCES", "READS_FIELD", "WRITES_FIELD", "EXTENDS", "IMPLEMENTS", "OVERRIDES")


def show(store: Store, name: str, limit: int, environment: str | None = None) -> Shown:
    """With an `environment`, what only the others have is left out."""
    chosen = environments.chosen(store, environment) if environment else []
    node, *namesakes = _meant(store, name, environment)
    (row,) = store.rows("show/properties", id=node.id)
    properties = {key: value for key, value in sorted(row["properties"]) if key not in _HIDDEN}
    sections = _sections(store, [node, *namesakes], environment)
    for section in sections:
        section.total, section.rows = len(section.rows), section.rows[: limit or None]
    replaced = {type for section in sections for type in section.replaces}
    teams = stored_teams(store, _maintained(store, [node, *namesakes]))
    if teams:
        replaced.add("MAINTAINED_BY")
    groups = [group for group in _groups(store, node, limit) if group.type not in replaced]
    calls = unresolved_calls(store, [node.name], node.kind in FIELD_KINDS) if node.label == "Symbol" else []
    unseen = touching(store, scope_of([node, *namesakes], properties, chosen))
    if node.label == "Service":
        unseen += _unseen_of_service(store, [node, *namesakes], is_by_id=name == node.id or bool(environment))
    unseen = completeness.distinct(unseen)
    possible = possible_callers(calls[: limit or None])
    add_source(store, [user for group in groups if group.is_of_users for user in group.neighbours], possible)
    return Shown(
        node, properties, namesakes, sections, groups, possible, len(calls),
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
    deployed = [node.environment or "" for node in nodes]
    asked = () if is_by_id else completeness.with_others(environments.chosen(store, None), None)
    elsewhere = [name for name in asked if name not in deployed]
    return [
        *completeness.of_environments(store, deployed, NEEDS),
        *completeness.of_services(store, elsewhere, [nodes[0].name, OTHERS], NEEDS),
    ]


def scope_of(nodes: Sequence[Found], properties: dict[str, Any], chosen: Sequence[str] = ()) -> Scope:
    """What an answer about these nodes is about, in the chosen environments or else in all."""
    node, asked = nodes[0], tuple(chosen) or (ANY,)
    deployed = (properties["environment"],) if len(nodes) == 1 and "environment" in properties else asked
    scopes = {
        "Symbol": Scope(names=(node.name,), symbols=(node.id,)),
        "Route": Scope(routes=(node.id,)),
        "EnvVar": Scope(deployed, settings=(node.name,), names=(node.name,)),
        "Setting": Scope(deployed, settings=(node.name,)),
        "Service": Scope(deployed, services=(node.name,)),
        "Environment": Scope((node.name,)),
        "Flag": Scope(asked, settings=(FLAGS,)),
    }
    return scopes.get(node.label, Scope())


def _meant(store: Store, name: str, environment: str | None) -> list[Found]:
    found = completeness.find_all(store, name)
    if environment:
        found = names.in_environment(name, found, environment)
    if len(found) > 1 and not all(node.label == "Service" for node in found):
        raise names.ambiguous(name, found)
    return found


def _sections(store: Store, nodes: Sequence[Found], environment: str | None) -> list[Section]:
    if nodes[0].label not in SECTIONS:
        return []
    module, _, function = SECTIONS[nodes[0].label].partition(":")
    sections: Callable[..., list[Section]] = getattr(import_module(module), function)
    return sections(store, nodes, environment)


def _groups(store: Store, node: Found, limit: int) -> Iterator[Group]:
    grouped: dict[tuple[str, bool], list[Neighbour]] = defaultdict(list)
    for row in store.rows("show/neighbours", id=node.id):
        # It is stored in both directions.
        if row["outgoing"] or row["type"] != "CHANGES_WITH":
            grouped[row["type"], row["outgoing"]].append(neighbour_of(row))
    for type, outgoing in sorted(grouped, key=lambda key: ((*_ORDER, key[0]).index(key[0]), key)):
        neighbours = sorted(grouped[type, outgoing], key=rank)
        yield Group(type, outgoing, len(neighbours), neighbours[: limit or None])
