"""The code that uses what changes, with the source of each use."""

from collections import defaultdict

import numpy as np

from graph_model.adjacency import CONFIDENCES, NONE, Numbers
from graph_model.ids import file_id
from graph_model.secrets import redact_file
from query.impact.answer import Use, User
from query.impact.spread import Spread
from query.impact.subject import EdgeEnds, Subject

_LONGEST_LINE = 200
# Code that reads what the changed code writes depends on it, and does not use it.
_DATA_FLOWS = ("PUBLISHES", "WRITES_TABLE", "WRITES_COLUMN")
_IMPLIED = ("CONTAINS",)


def direct_users(spread: Spread, reached: Numbers) -> Numbers:
    """The first code on each way from the change, which may lead through a route or a setting."""
    network = spread.network
    is_code = network.is_code(reached)
    is_barred = network.ways(_IMPLIED, (*_IMPLIED, *_DATA_FLOWS))[spread.way[reached]]
    is_start, is_open = spread.before[reached] == NONE, np.zeros(network.size, bool)
    opened = is_start
    while opened.any():
        is_open[reached[opened]] = True
        is_next = ~is_start & ~is_barred & is_open[spread.before[reached]]
        opened = is_next & ~is_code & ~is_open[reached]
    users = reached[is_next & is_code] if len(reached) else reached
    # What uses something that is gone will fail, so it comes first.
    return users[np.argsort(~network.nodes.kind.among(spread.before[users], "removed"), kind="stable")]


def described(subject: Subject, spread: Spread, users: Numbers) -> list[User]:
    nodes = spread.network.nodes
    lines = _lines(subject, spread, users)
    sources = _sources(subject, {f"{nodes.repo.of(user)}/{nodes.path.of(user)}" for user in users.tolist()})
    described = []
    for user in users.tolist():
        repo, path = nodes.repo.of(user), nodes.path.of(user)
        source = sources.get(f"{repo}/{path}", [])
        uses = [Use(line, _shown(source, line)) for line in sorted(lines[user])]
        described.append(
            User(
                nodes.id(user),
                nodes.title[user],
                nodes.kind.of(user) or "file",
                repo,
                path,
                uses[0].line if uses else None,
                CONFIDENCES[spread.confidence[user]],
                nodes.role.of(user),
                nodes.title[spread.before[user]],
                spread.network.type_of(int(spread.way[user])),
                uses,
            )
        )
    return described


def _lines(subject: Subject, spread: Spread, users: Numbers) -> dict[int, set[int]]:
    """Of each edge from a user to what it uses here. The network has only the first line of an edge."""
    network, nodes = spread.network, spread.network.nodes
    lines: dict[int, set[int]] = defaultdict(set)
    for user in users.tolist():
        line = spread.line[user] if spread.way[user] % 2 else nodes.line[user]
        lines[user].update([int(line)] if line > 0 else ())
    used = np.union1d(spread.reached[spread.before[spread.reached] == NONE], spread.before[users])
    types = {network.type_of(way) or "" for way in spread.way[users].tolist() if way % 2}
    steps = network.steps(used, network.ways(types | {"CALLS", "REFERENCES", "READS_FIELD", "WRITES_FIELD"}))
    steps = steps.only(np.isin(steps.node, users))
    edges: dict[EdgeEnds, int] = {
        (nodes.id(user), network.type_of(way) or "", nodes.id(target)): user
        for target, user, way in zip(*(column.tolist() for column in steps[:3]), strict=True)
    }
    for ends, properties in subject.edge_properties(edges).items():
        user = edges[ends]
        # An edge with a path of its own may have its line in another file.
        if properties.get("path", nodes.path.of(user)) == nodes.path.of(user):
            lines[user].update(filter(None, properties.get("lines") or [properties.get("line")]))
        else:
            lines[user].discard(properties.get("line", 0))
    return lines


def _sources(subject: Subject, files: set[str]) -> dict[str, list[str]]:
    """The lines of those that are as they were ingested. Each is redacted whole: a secret may span lines."""
    stored = subject.node_properties(map(file_id, files), "digest") if files else {}
    texts = {
        file: subject.text(file, stored.get(file_id(file), {}).get("digest"))
        for file in files
        if file_id(file) in stored
    }
    return {file: redact_file(file, text).split("\n") for file, text in texts.items() if text is not None}


def _shown(source: list[str], line: int) -> str | None:
    if line > len(source):
        return None
    text = source[line - 1].strip()
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"
