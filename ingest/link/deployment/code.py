"""What the code linker has put into the graph, indexed by file."""

import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import cast

from graph_model.graph import Edge, Graph, Node
from graph_model.ids import file_id
from graph_model.place import Place
from graph_model.tree import Tree
from ingest.languages import language_of
from ingest.link.deployment.names import relax
from ingest.link.parsed_files import ParsedFiles


class Code:
    def __init__(self, graph: Graph, tree: Tree) -> None:
        self.graph = graph
        self.tree = tree
        self.role, self.is_source = cache(self._role), cache(self._is_source)
        self.is_program = cache(self._is_program)

    def node(self, file: str) -> Node:
        return self.graph.nodes[file_id(file)]

    def symbols(self, file: str) -> list[Node]:
        return [node for node in self.graph.owned_by(file_id(file)) if node.label == "Symbol"]

    # These go through all imports, which a workspace with no service must not pay for.
    @cached_property
    def packages(self) -> dict[str, list[tuple[Node, Place]]]:
        """Those that each file imports."""
        packages: dict[str, list[tuple[Node, Place]]] = {}
        for edge in self._import_edges:
            if edge.target not in self._keys and edge.target in self.graph.nodes:
                place = Place(self._keys[edge.source], cast(int, edge.properties.get("line", 0)))
                packages.setdefault(place.file, []).append((self.graph.nodes[edge.target], place))
        return packages

    @cached_property
    def _imports(self) -> dict[str, list[str]]:
        imports: dict[str, list[str]] = {}
        for edge in self._import_edges:
            if (imported := self._keys.get(edge.target)) and not self._is_other_binary(imported):
                imports.setdefault(self._keys[edge.source], []).append(imported)
        # No code names an aspect. It runs wherever the annotation that it advises is used.
        for aspect in [file for file in imports if file.endswith(("Aspect.java", "Aspect.kt"))]:
            for annotation in filter(self._is_annotation, list(imports[aspect])):
                if "@annotation(" in self.tree.text(aspect):
                    imports.setdefault(annotation, []).append(aspect)
        return imports

    def _is_annotation(self, file: str) -> bool:
        return re.search(r"@interface\s|\bannotation class\s", self.tree.text(file)) is not None

    @cached_property
    def _import_edges(self) -> list[Edge]:
        return [edge for edge in self.graph.edges_of_type("IMPORTS") if edge.source in self._keys]

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {file_id(file): file for file in self.tree.files}

    def _role(self, file: str) -> str:
        return self.graph.role_of(file_id(file))

    def _is_source(self, file: str) -> bool:
        return file in self.tree and (language := language_of(file)) is not None and not language.is_auxiliary

    def _is_program(self, file: str) -> bool:
        """Whether it can be started: a script, or a file with a main function."""
        nodes = self.graph.owned_by(file_id(file)) if file in self.tree else []
        return any(node.properties.get("entry") in ("main", "script") for node in nodes)

    def reach(self, starts: Iterable[str], follows: Callable[[str, str], bool] | None = None) -> set[str]:
        """These files and all that they import, at any depth. `follows` may rule out one file's import."""
        reached = set(starts)
        waiting = list(reached)
        while waiting:
            file = waiting.pop()
            for imported in self._imports.get(file, ()):
                is_new = imported not in reached and self.role(imported) != "test"
                if is_new and (follows is None or follows(file, imported)):
                    reached.add(imported)
                    waiting.append(imported)
        return reached

    def _is_other_binary(self, file: str) -> bool:
        """No C program is linked with another's `main`, whatever global names the two have in common."""
        return file.endswith((".c", ".cc", ".cpp", ".cxx")) and self.is_program(file)

    def words(self, file: str) -> frozenset[str]:
        """Its identifiers and dotted keys, in upper case and without separators."""
        return _WORDS.of(self.tree, file, [])


def _words_in(file: str, text: str, problems: object) -> frozenset[str]:
    keys = set(re.findall(r"\w+(?:[.:-]\w+)*", " ".join(set(text.split()))))
    return frozenset(map(relax, {*keys, *re.findall(r"\w+", " ".join(keys))}))


_WORDS = ParsedFiles(_words_in)
