"""Following a change through the graph, one step at a time, by the surest way."""

import re
from functools import lru_cache

import numpy as np

from graph_model.adjacency import CONFIDENCES, NO_LINE, NONE, Mask, Numbers, numbers_of
from query.impact.arrays import distinct, firsts, looked_up
from query.impact.network import Network, Steps

OBSERVED, EXACT, INFERRED, AMBIGUOUS = range(len(CONFIDENCES))
HUB = 40  # Direct dependents.
MAX_NODES = 20_000
CODE_ROLES = (None, "production")
USES = ("CALLS", "REFERENCES", "EXTENDS", "IMPLEMENTS", "READS_FIELD", "WRITES_FIELD")
# For each label, the edges into it and out of it along which any effect goes on.
_ALWAYS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "Symbol": ((*USES, "EXERCISES"), ("OVERRIDES", "HANDLES", "SPECIFIES")),
    "File": ((), ("HANDLES",)),
    "Route": (("REQUESTS",), ()),
    "Topic": (("CONSUMES",), ()),
    "Table": (("READS_TABLE",), ()),
    "Column": (("READS_COLUMN",), ()),
    "Setting": (("READS_SETTING",), ()),
    "Service": (("DEPENDS_ON",), ()),
    "Resource": (("REFERS_TO", "DECLARED_BY"), ()),
}
# And those that only matter to what was itself changed.
_AT_START: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "Symbol": (("OVERRIDES",), ("PUBLISHES", "WRITES_TABLE", "WRITES_COLUMN", "MAPS")),
    "File": (("IMPORTS",), ("PUBLISHES", "WRITES_TABLE", "WRITES_COLUMN", "MAPS", "SPECIFIES")),
    "Route": (("HANDLES",), ()),
    "Topic": (("PUBLISHES",), ()),
    "Table": (("WRITES_TABLE", "MAPS"), ()),
    "Column": (("WRITES_COLUMN", "MAPS"), ()),
    "Setting": (("HAS_SETTING",), ()),
    "Service": (("POINTS_TO", "HOSTED_BY"), ()),
    "EnvVar": (("READS_ENV", "USES_ENV"), ()),
    "Flag": (("CHECKS_FLAG", "GATED_BY"), ()),
    "Package": (("IMPORTS",), ()),
}
_CALLED_IMPLICITLY = re.compile(r"__\w+__|operator.*|to_?[sS](tring)?|equals|hashCode")
# They lead to the very thing that a changed declaration makes.
_MAKES = ("DECLARED_BY", "SPECIFIES", "MAPS", "HOSTED_BY")


def starts(nodes: Numbers) -> Steps:
    """Steps from nowhere."""
    nowhere = np.full(len(nodes), NONE)
    return Steps(nowhere, nodes, nowhere, np.full(len(nodes), EXACT), np.full(len(nodes), NO_LINE))


class Spread:
    """Each array has a place for every node of the network, which has a meaning once the node is reached."""

    def __init__(self, network: Network, depth: int) -> None:
        self.network = network
        self.reached = numbers_of(())  # In the order in which they were.
        self.is_cut = False
        size = network.size
        self.depth, self.before, self.line, self.dependents = (np.zeros(size, np.int32) for _ in range(4))
        self.way = np.zeros(size, np.int16)  # Of the edge that led here.
        self.confidence = np.zeros(size, np.int8)
        self.past_hub, self._is_reached, self._is_changed = (np.zeros(size, bool) for _ in range(3))
        self._is_inside_importer = np.zeros(size, bool)  # A file that imports a changed package, or a part.
        self._deepest = depth
        self._makes = network.ways(_MAKES, _MAKES)
        self._to_holder = network.ways(["CONTAINS"])
        self._to_part = network.ways(outward=["CONTAINS"])
        self._to_overridden = network.ways(outward=["OVERRIDES"])
        self._is_whole = ~network.partial_ways()
        # By twice the code of a label, and 1 more for what was itself changed.
        self._ways = [
            (network.ways(*_ALWAYS.get(label, ())) | network.ways(*more.get(label, ())))
            & (self._is_whole | (label == "Table"))
            for label in network.nodes.label.values
            for more in ({}, _AT_START)
        ]

    def follow(self, *entries: Steps, most: int = MAX_NODES) -> None:
        """Take these steps as they are, but for those to what is reached already, and go on from there."""
        frontier = numbers_of(())
        for steps in entries:
            new = steps.only(np.sort(firsts(steps.node)))
            new = new.only(~self._is_reached[new.node])
            self._enter(new, np.zeros(len(new.node), bool))
            frontier = np.append(frontier, new.node)
        while len(frontier):
            if len(self.reached) > most:
                self.is_cut = True
                return
            frontier = self._advance(frontier)

    def ranked(self, nodes: Numbers) -> Numbers:
        """Production code first, then what is not past a hub, then the near and sure, then by id."""
        doubt = np.maximum(self.confidence[nodes] - EXACT, 0)
        group = 2 * ~self.network.nodes.role.among(nodes, *CODE_ROLES) + self.past_hub[nodes]
        distance = (group.astype(np.int64) << 24) + self.depth[nodes] + doubt
        keys: Numbers = (((distance << 2) + doubt) << 32) + nodes
        return np.sort(keys) & 0xFFFFFFFF

    def _advance(self, frontier: Numbers) -> Numbers:
        found = self._to_dependents(frontier)
        found += self._to_holders(frontier) + self._to_users(frontier) + self._into_importers(frontier)
        found += self._to_users_of_rows(frontier)
        steps = Steps(*map(np.concatenate, zip(*found, strict=True)))
        steps = steps.only(~self._is_reached[steps.node])
        origin = steps.origin
        # A call of the overridden method may or may not run this one.
        own = np.where(self._to_overridden[steps.way], INFERRED, steps.confidence)
        confidence = np.where(self.confidence[origin] > EXACT, np.maximum(self.confidence[origin], own), own)
        past_hub = self.past_hub[origin] | ((self.dependents[origin] > HUB) & (self.depth[origin] > 0))
        # For each node the first of its surest steps, and the nodes in the order in which they were met.
        by_doubt = np.argsort((2 * confidence + past_hub).astype(np.int8), kind="stable")
        best = by_doubt[firsts(steps.node[by_doubt])][np.argsort(firsts(steps.node))]
        if self._deepest:
            is_near = self.depth[origin[best]] < self._deepest
            self.is_cut |= not is_near.all()
            best = best[is_near]
        taken = steps._replace(confidence=confidence).only(best)
        self._enter(taken, past_hub[best])
        return taken.node

    def _enter(self, steps: Steps, past_hub: Mask) -> None:
        origin, node = steps.origin, steps.node
        is_start = origin == NONE
        self.depth[node] = np.where(is_start, 0, self.depth[origin] + 1)
        # A model does not change with one of its columns.
        is_made = self._makes[steps.way] & ~self.network.nodes.label.among(origin, "Column")
        self._is_changed[node] = is_start | (is_made & self._is_changed[origin])
        self._is_inside_importer[node] = ~is_start & np.where(
            self._to_part[steps.way],
            self._is_inside_importer[origin],
            self.network.nodes.label.among(origin, "Package"),
        )
        self.before[node], self.way[node], self.line[node] = origin, steps.way, steps.line
        self.confidence[node], self.past_hub[node], self._is_reached[node] = steps.confidence, past_hub, True
        self.reached = np.append(self.reached, node)

    def _to_dependents(self, frontier: Numbers) -> list[Steps]:
        nodes = self.network.nodes
        groups = 2 * nodes.label.codes[frontier] + self._is_changed[frontier]
        found = [
            self.network.steps(np.sort(frontier[groups == group]), self._ways[group])
            for group in distinct(groups).tolist()
        ]
        for steps in found:
            np.add.at(self.dependents, steps.origin[~nodes.role.among(steps.node, "test")], np.int32(1))
        return found

    def _to_holders(self, frontier: Numbers) -> list[Steps]:
        """Whatever holds an object may run a method that the language or a library calls by itself."""
        nodes = self.network.nodes
        methods = frontier[nodes.kind.among(frontier, "method") & ~nodes.entry.among(frontier, "test")]
        if not len(methods):
            return []
        is_unused = nodes.role.among(methods, "test") & (self.dependents[methods] == 0)
        methods = methods[is_unused | nodes.name.map(methods, _is_called_implicitly)]
        return [
            self._inferred(methods[nodes.name.map(methods, lambda name: name != "__init__")], self._to_holder)
        ]

    def _to_users(self, frontier: Numbers) -> list[Steps]:
        """A setting is often read once, into a constant. This finds the users of that in its own service."""
        network, found = self.network, []
        for setting in np.sort(frontier[network.nodes.label.among(frontier, "Setting")]).reshape(-1, 1):
            variables = network.steps(setting, network.ways(outward=["SETS"])).node
            uses = network.steps(variables, network.ways(["USES_ENV"]))
            if len(uses.node):
                services = network.steps(setting, network.ways(["HAS_SETTING"])).node
                files = network.steps(services, network.ways(["RUNS_IN"])).node
                uses = uses.only(np.isin(network.files(uses.node), files))
                uses = uses.only(np.argsort(uses.node, kind="stable"))
                origin, confidence = setting.repeat(len(uses.node)), np.full(len(uses.node), INFERRED)
                found.append(uses._replace(origin=origin, confidence=confidence))
        return found

    def _to_users_of_rows(self, frontier: Numbers) -> list[Steps]:
        """Code that uses a whole table may use any of its columns."""
        network = self.network
        columns = np.sort(frontier[network.nodes.label.among(frontier, "Column")])
        if not len(columns):
            return []
        found = []
        for type, origins in (("READS_TABLE", columns), ("WRITES_TABLE", columns[self._is_changed[columns]])):
            tables = network.steps(origins, network.ways(["HAS_COLUMN"]))
            tables = tables.only(firsts(tables.node))
            uses = self._inferred(tables.node, network.ways([type]) & self._is_whole)
            found.append(uses._replace(origin=looked_up(uses.origin, tables.node, tables.origin)))
        return found

    def _into_importers(self, frontier: Numbers) -> list[Steps]:
        """The graph does not say which symbols of a file use a package, so any may."""
        inside = frontier[self._is_inside_importer[frontier]]
        return [self._inferred(inside, self._to_part)] if len(inside) else []

    def _inferred(self, origins: Numbers, ways: Mask) -> Steps:
        steps = self.network.steps(np.sort(origins), ways)
        return steps._replace(confidence=np.full(len(steps.node), INFERRED))


@lru_cache(MAX_NODES)
def _is_called_implicitly(name: str) -> bool:
    return _CALLED_IMPLICITLY.fullmatch(name) is not None
