"""What mentions are looked up in: the symbols by name, the imports between files, and the projects."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from graph_model.graph import Graph
from graph_model.ids import file_id
from graph_model.snapshot import Snapshot
from graph_model.tree import Tree, folders_above
from ingest.extract.mentions import digest
from ingest.languages import language_of

_MANIFESTS = (
    "*.csproj", "*.fsproj", "*.vbproj", "package.json", "pyproject.toml", "setup.py", "manage.py", "gemfile",
    "pom.xml", "build.gradle*", "build.sbt", "go.mod", "composer.json", "mix.exs", "cargo.toml",
)  # fmt: skip


class SymbolIndex:
    def __init__(self) -> None:
        self.graph = Snapshot()
        self.symbols: dict[int, set[str]] = defaultdict(set)  # Their ids, by the digest of their name.
        self.imports: dict[str, frozenset[str]] = {}  # Between the ids of files.

    def update(self, graph: Snapshot, owners: set[str]) -> tuple[set[int], set[str]]:
        """Gives the names whose symbols changed, and the files that gained or lost an importer."""
        names: set[int] = set()
        imported: set[str] = set()
        for owner in owners:
            old, new = set(_outline(self.graph.share(owner))), set(_outline(graph.share(owner)))
            for name, id, *_ in old - new:
                self.symbols[name].discard(id)
                names.add(name)
            for name, id, *_ in new - old:
                self.symbols[name].add(id)
                names.add(name)
            edges = graph.share(owner).edges
            targets = frozenset(
                id for _, type, id, _ in edges if type == "IMPORTS" and id.startswith("file:")
            )
            imported |= targets ^ self.imports.pop(owner, frozenset())
            if targets:
                self.imports[owner] = targets
        self.graph = graph
        return names, imported


class Projects:
    """The roots and the folders that have a manifest."""

    def __init__(self) -> None:
        self.with_source: set[str] = set()
        self.imported: dict[str, set[str]] = defaultdict(set)  # For each, the others whose files it uses.
        self._folders: set[str] = set()
        self.of = cache(self._around)

    def update(self, tree: Tree, code: SymbolIndex) -> bool:
        """Whether anything has changed."""
        before = self._folders, self.with_source, {own: used for own, used in self.imported.items() if used}
        self._folders = {*tree.roots, *map(posixpath.dirname, tree.named(*_MANIFESTS))}
        if self._folders != before[0]:
            self.of.cache_clear()
        self.with_source, self.imported = set(map(self.of, filter(language_of, tree.files))), defaultdict(set)
        if len(self._folders) > 1:
            project = {file_id(file): self.of(file) for file in tree.files}
            for id, targets in code.imports.items():
                if used := set(filter(None, map(project.get, targets))) - {project[id]}:
                    self.imported[project[id]] |= used
        return before != (self._folders, self.with_source, self.imported)

    def _around(self, file: str) -> str:
        return next(filter(self._folders.__contains__, folders_above(file)))


def _outline(share: Graph) -> Iterator[tuple[int, str, object]]:
    """For each symbol, all that a mention in another file goes by."""
    for node in share.labelled("Symbol"):
        given, holder = node.properties, share.nodes.get(node.id.rpartition(".")[0])
        traits = (
            given["kind"],
            given.get("role"),
            given.get("entry"),
            holder and holder.properties.get("kind"),
        )
        yield digest(str(given["name"])), node.id, traits
