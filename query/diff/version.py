"""One side of a comparison: its graph, its files, and ways to look things up in them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, cast

from graph_model.code import FileFacts
from graph_model.graph import Edge, Graph, Node
from graph_model.ids import file_id, symbol_ids
from graph_model.place import Place, Problem
from graph_model.snapshot import Snapshot
from graph_model.tree import Tree
from graph_model.unseen import unseen_in
from query.unseen import Records


class Version:
    def __init__(
        self, graph: Graph, tree: Tree, facts: Mapping[str, FileFacts], problems: Sequence[Problem]
    ) -> None:
        """The problems are those of the files that were skipped or only partly read."""
        self.graph = Snapshot.of(graph)
        self.nodes = graph.nodes
        self.tree = tree
        self.facts = facts
        self.problems = problems
        self.unread = {problem.place.file for problem in problems}
        self._edges_to, self._edges_from = cache(self.graph.edges_to), cache(self.graph.edges_from)
        self._symbols: dict[str, list[Node]] = {}

    def labelled(self, label: str) -> list[Node]:
        return self.graph.labelled(label)

    def incoming(self, id: str, *types: str) -> list[Edge]:
        return [edge for type in types for edge in self._edges_to(id) if edge.type == type]

    def outgoing(self, id: str, *types: str) -> list[Edge]:
        return [edge for type in types for edge in self._edges_from(id) if edge.type == type]

    def places(self, edge: Edge) -> Iterator[Place]:
        """Each line at which it is written."""
        written: dict[str, Any] = edge.properties
        file = file_of(written if "path" in written else self.nodes[edge.source].properties)
        return (Place(file, line) for line in written.get("lines") or [written.get("line", 0)])

    def symbols(self, file: str) -> list[Node]:
        if file not in self._symbols:
            ids = symbol_ids(file, self.facts[file].definitions) if file in self.facts else ()
            self._symbols[file] = [self.nodes[id] for id in ids if id in self.nodes]
        return self._symbols[file]

    def code_at(self, place: Place) -> Node | None:
        """The innermost symbol around a line, or else its file."""
        around = [symbol for symbol in self.symbols(place.file) if place.line in span_of(symbol)]
        return min(
            around, key=lambda symbol: len(span_of(symbol)), default=self.nodes.get(file_id(place.file))
        )

    def services(self, file: str) -> list[Node]:
        """Those that run a file, in every environment."""
        return [self.nodes[edge.target] for edge in self.outgoing(file_id(file), "RUNS_IN")]

    @cached_property
    def unseen(self) -> Records:
        return Records(unseen_in(self.graph))


def text(thing: Node | Edge, name: str) -> str:
    """A property, or nothing."""
    return str(thing.properties.get(name, ""))


def texts(thing: Node | Edge, name: str) -> list[str]:
    return cast(list[str], thing.properties.get(name, []))


def title(node: Node) -> str:
    return text(node, "qualified_name") or text(node, "path" if node.label == "File" else "name")


def file_of(properties: Mapping[str, Any]) -> str:
    return "/".join(filter(None, (properties.get("repo"), properties.get("path"))))


def place_of(node: Node) -> Place:
    return Place(file_of(node.properties), cast(int, node.properties.get("line", 0)))


def value_places(setting: Node) -> list[Place]:
    """From where a service is given the name to where the value is written."""
    steps = (step.rpartition(":") for step in texts(setting, "via"))
    via = zip(texts(setting, "via_repos"), steps, strict=False)
    return [
        place_of(setting),
        *(Place(f"{repo}/{path}", int(line)) for repo, (path, _, line) in via if line.isdigit()),
    ]


def span_of(symbol: Node) -> range:
    lines = cast(dict[str, int], symbol.properties)
    return range(lines["start_line"], lines["end_line"] + 1)


def is_exact(edge: Edge) -> bool:
    return edge.properties["confidence"] == "exact"
