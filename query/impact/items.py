"""Reached nodes as an answer lists them, each with the chain that leads to it."""

import numpy as np

from graph_model.adjacency import CONFIDENCES, NO_LINE, NONE, Numbers
from query.impact.answer import Affected, Link
from query.impact.spread import HUB, Spread


class Items:
    def __init__(self, spread: Spread) -> None:
        self._spread = spread
        self._links: dict[int, tuple[Link, int]] = {}  # With the node before. Chains share most of them.

    def of(self, reached: Numbers) -> list[Affected]:
        return list(map(self._item, reached.tolist()))

    def _item(self, node: int) -> Affected:
        spread, nodes = self._spread, self._spread.network.nodes
        chain, before = [], node
        while before != NONE:
            link, before = self._links.get(before) or self._link(before)
            chain.append(link)
        own, label = chain[0], nodes.label.of(node)
        is_code = label in ("Symbol", "File")
        return Affected(
            own.id,
            own.name,
            (is_code and nodes.kind.of(node)) or label.lower(),
            nodes.repo.of(node),
            nodes.path.of(node),
            own.line if own.line and is_code and spread.way[node] % 2 else _shown(nodes.line[node]),
            int(spread.depth[node]),
            CONFIDENCES[spread.confidence[node]],
            nodes.role.of(node),
            nodes.environment.of(node),
            int(spread.dependents[node]) if spread.dependents[node] > HUB else None,
            chain[::-1],
        )

    def _link(self, node: int) -> tuple[Link, int]:
        spread, network = self._spread, self._spread.network
        edge = network.type_of(int(spread.way[node]))
        link = Link(network.nodes.id(node), network.nodes.title[node], edge, _shown(spread.line[node]))
        self._links[node] = link, int(spread.before[node])
        return self._links[node]


def _shown(line: np.integer) -> int | None:
    return None if line == NO_LINE else int(line)
