"""The teams that look after the files and services of an answer."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import msgspec

from cypher.store import Store
from graph_model.graph import Graph
from graph_model.ids import file_id
from query import walk

MOST_FILES = 20


class Team(msgspec.Struct):
    name: str
    repo: str | None  # With path and line: the first rule that makes it one of this answer's.
    path: str | None
    line: int | None
    optional: bool = True  # Only optional sections of GitLab's CODEOWNERS name it.
    services: list[str] = []
    files: list[str] = []  # The first few, each as `repo/path`.
    files_total: int = 0


class Maintainer(NamedTuple):
    team: str
    properties: Mapping[str, Any]  # Of the edge.


Maintainers = dict[str, list[Maintainer]]  # By the id of a file or a service.


def stored_maintainers(store: Store, ids: Collection[str]) -> Maintainers:
    maintainers: Maintainers = {}
    for step in walk.steps(store, ids, outward=["MAINTAINED_BY"]):
        maintainers.setdefault(step.origin, []).append(Maintainer(step.node.name, step.properties))
    return maintainers


def maintainers_in(graph: Graph, ids: Collection[str]) -> Maintainers:
    maintainers: Maintainers = {}
    edges = (edge for edge in graph.edges_from(*ids) if edge.type == "MAINTAINED_BY")
    for edge in sorted(edges, key=lambda edge: edge.target):
        name = str(graph.nodes[edge.target].properties["name"])
        maintainers.setdefault(edge.source, []).append(Maintainer(name, edge.properties))
    return maintainers


def names_of(maintainers: Maintainers, ids: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(maintainer.team for id in ids for maintainer in maintainers.get(id, ())))


def subjects(files: Iterable[str], services: Iterable[tuple[str, str]] = ()) -> dict[str, str]:
    """By id, the keys of some files and then the names of some services, which are given with their ids."""
    return {file_id(file): file for file in files} | dict(services)


def teams_of(maintainers: Maintainers, named: Mapping[str, str]) -> list[Team]:
    """In the order of the `subjects` that they look after, with the optional ones last."""
    teams: dict[str, Team] = {}
    for id, subject in named.items():
        for name, edge in maintainers.get(id, ()):
            team = teams.setdefault(name, Team(name, edge.get("repo"), edge.get("path"), edge.get("line")))
            team.optional &= bool(edge.get("optional"))
            if id.startswith("file:"):
                team.files_total += 1
                team.files += [subject] * (team.files_total <= MOST_FILES)
            elif subject not in team.services:
                team.services.append(subject)
    return sorted(teams.values(), key=lambda team: team.optional)


def stored_teams(store: Store, named: Mapping[str, str]) -> list[Team]:
    return teams_of(stored_maintainers(store, named), named)
