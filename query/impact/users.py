"""The code that uses what changes, with the source of each use."""

from collections import defaultdict

import numpy as np

from graph_model.adjacency import CONFIDENCES, NONE, Mask, Numbers, numbers_of
from graph_model.code import FIELD_KINDS
from graph_model.ids import file_id
from graph_model.secrets import redact_file
from query.impact.answer import User
from query.impact.arrays import looked_up
from query.impact.network import Steps
from query.impact.spread import USES, Spread
from query.impact.subject import EdgeEnds, Subject
from query.source_lines import use_at

# Code that reads what the changed code writes depends on it, and does not use it.
_DATA_FLOWS = ("PUBLISHES", "WRITES_TABLE", "WRITES_COLUMN")


class Users:
    """The first code on each way from the change, which may lead through a route or a setting."""

    def __init__(self, spread: Spread, reached: Numbers) -> None:
        self._spread = spread
        self._changed = reached[spread.before[reached] == NONE]
        self._holders = self._holders_of_changed_fields()
        steps = self._first_code(reached)
        # The way by which code was reached need not be its only use of what changed.
        is_mention = self._is_mention(steps)
        others = self._steps_to(steps.node[is_mention], self._changed, set())
        other = looked_up(steps.node, others.node, np.arange(len(others.node)))
        for column, replacement in zip(steps, others, strict=True):
            column[other != NONE] = replacement[other[other != NONE]]
        steps = steps.only(~is_mention | (other != NONE))
        # What uses something that is gone will fail, so it comes first.
        self._steps = steps.only(
            np.argsort(~spread.network.nodes.kind.among(steps.origin, "removed"), kind="stable")
        )
        self.nodes = self._steps.node

    def described(self, subject: Subject, limit: int) -> list[User]:
        network, nodes = self._spread.network, self._spread.network.nodes
        steps = self._steps.only(np.arange(len(self.nodes))[: limit or None])
        lines = self._lines(subject, steps)
        files = {user: f"{nodes.repo.of(user)}/{nodes.path.of(user)}" for user in steps.node.tolist()}
        sources = _sources(subject, set(files.values()))
        return [
            User(
                nodes.id(user),
                nodes.title[user],
                nodes.kind.of(user) or "file",
                nodes.repo.of(user),
                nodes.path.of(user),
                min(lines[user], default=None),
                CONFIDENCES[confidence],
                nodes.role.of(user),
                nodes.title[used],
                network.type_of(way),
                [use_at(sources.get(files[user]), line) for line in sorted(lines[user])],
            )
            for used, user, way, confidence in zip(*(column.tolist() for column in steps[:4]), strict=True)
        ]

    def _first_code(self, reached: Numbers) -> Steps:
        spread, network = self._spread, self._spread.network
        is_code, before = network.is_code(reached), spread.before[reached]
        is_barred = (before == NONE) | network.ways(["CONTAINS"], ["CONTAINS", *_DATA_FLOWS])[
            spread.way[reached]
        ]
        is_passed, is_next, passing = np.zeros(network.size, bool), np.zeros_like(is_code), self._changed
        while len(passing):
            is_passed[passing] = True
            is_next = ~is_barred & is_passed[before]
            passing = reached[is_next & ~is_code & ~is_passed[reached]]
        users = reached[is_next & is_code]
        return Steps(
            spread.before[users], users, spread.way[users], spread.confidence[users], spread.line[users]
        )

    def _holders_of_changed_fields(self) -> Numbers:
        """The changed types of which only some fields change."""
        network, nodes, changed = self._spread.network, self._spread.network.nodes, self._changed
        fields = changed[nodes.kind.among(changed, "removed", *FIELD_KINDS)]
        holders = {nodes.id(field).rpartition(".")[0] for field in fields.tolist()}
        types = np.intersect1d(numbers_of(network.numbers(holders).values()), changed)
        parts = network.steps(types, network.ways(outward=["CONTAINS"]))
        return parts.origin[~np.isin(parts.node, changed)]

    def _is_mention(self, steps: Steps) -> Mask:
        """Code that only names a type is no user of one of its fields."""
        is_mention: Mask = self._spread.network.ways(["REFERENCES"])[steps.way] & np.isin(
            steps.origin, self._holders
        )
        return is_mention

    def _steps_to(self, users: Numbers, used: Numbers, more_types: set[str]) -> Steps:
        network = self._spread.network
        steps = network.steps(used if len(users) else users, network.ways({*USES, *more_types}))
        return steps.only(np.isin(steps.node, users) & ~self._is_mention(steps))

    def _lines(self, subject: Subject, first: Steps) -> dict[int, set[int]]:
        """Of each edge from a user to what it uses here. The network has only the first line of an edge."""
        network, nodes = self._spread.network, self._spread.network.nodes
        lines: dict[int, set[int]] = defaultdict(set)
        # The line of an edge that points at the user is in another file.
        own_lines = np.where(first.way % 2, first.line, nodes.line[first.node])
        for user, line in zip(first.node.tolist(), own_lines.tolist(), strict=True):
            lines[user].update([line] * (line > 0))
        types = {network.type_of(way) or "" for way in first.way.tolist() if way % 2}
        steps = self._steps_to(first.node, np.union1d(self._changed, first.origin), types)
        edges: dict[EdgeEnds, int] = {
            (nodes.id(user), network.type_of(way) or "", nodes.id(used)): user
            for used, user, way in zip(*(column.tolist() for column in steps[:3]), strict=True)
        }
        for ends, properties in subject.edge_properties(edges).items():
            user = edges[ends]
            if properties.get("path", nodes.path.of(user)) == nodes.path.of(user):
                lines[user].update(filter(None, properties.get("lines") or [properties.get("line")]))
            else:
                lines[user].discard(properties.get("line", 0))
        return lines


def _sources(subject: Subject, files: set[str]) -> dict[str, list[str]]:
    """The lines of those that are as they were ingested. Each is redacted whole: a secret may span lines."""
    stored = subject.node_properties(map(file_id, files), "digest") if files else {}
    digests = {file: stored[file_id(file)].get("digest") for file in files if file_id(file) in stored}
    texts = {file: subject.text(file, digest) for file, digest in digests.items()}
    return {file: redact_file(file, text).split("\n") for file, text in texts.items() if text is not None}
