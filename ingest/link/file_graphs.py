"""The graphs of the source files, with an index of their symbols that follows each change."""

from collections.abc import Iterator, Mapping

from graph_model.graph import Graph, Node
from ingest.extract.mentions import digest


class FileGraphs:
    def __init__(self) -> None:
        self.graphs: Mapping[str, Graph] = {}
        self.imports: dict[str, list[str]] = {}  # The ids of the files that each imports.
        self.symbols: dict[int, set[str]] = {}  # Their ids, by the digest of their name.

    def update(self, graphs: Mapping[str, Graph]) -> None:
        for file, graph in self.graphs.items():
            if graphs.get(file) is not graph:
                del self.imports[file]
                for name, symbol in _symbols(graph):
                    self.symbols[name].discard(symbol.id)
        for file, graph in graphs.items():
            if file not in self.imports:
                imported = (target for _, type, target, _ in graph.edges if type == "IMPORTS")
                self.imports[file] = [id for id in imported if id.startswith("file:")]
                for name, symbol in _symbols(graph):
                    self.symbols.setdefault(name, set()).add(symbol.id)
        self.graphs = graphs


def _symbols(graph: Graph) -> Iterator[tuple[int, Node]]:
    return (
        (digest(str(node.properties["name"])), node)
        for node in graph.nodes.values()
        if node.label == "Symbol"
    )
