"""What mentions are looked up in: symbols and files by name, the imports, and the projects."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cache, lru_cache

from graph_model.graph import Graph, Node
from graph_model.snapshot import Snapshot
from graph_model.tree import Tree, folders_above
from ingest.extract.mentions import digest
from ingest.languages import language_of

_MANIFESTS = (
    "*.csproj", "*.fsproj", "*.vbproj", "package.json", "pyproject.toml", "setup.py", "manage.py", "gemfile",
    "pom.xml", "build.gradle*", "build.sbt", "go.mod", "composer.json", "mix.exs", "cargo.toml",
)  # fmt: skip
_Trait = tuple[str, str | None]  # A project, and another whose files it uses. With None, it has source.


class SymbolIndex:
    def __init__(self) -> None:
        self.graph = Snapshot()
        self.symbols: dict[int, set[str]] = defaultdict(set)  # Their ids, by the digest of their name.
        self.imports: dict[str, frozenset[str]] = {}  # Between the ids of files.
        self.importers: Counter[str] = Counter()  # How many each has.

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
            earlier = self.imports.pop(owner, frozenset())
            imported |= targets ^ earlier
            self.importers.update(targets - earlier)
            self.importers.subtract(earlier - targets)
            if targets:
                self.imports[owner] = targets
        self.graph = graph
        return names, imported


class Projects:
    """The roots and the folders that have a manifest."""

    def __init__(self) -> None:
        self._folders: set[str] = set()
        self._of_files: dict[str, list[_Trait]] = {}  # By id.
        self._traits: Counter[_Trait] = Counter()  # How many files give each.
        self.of = cache(self._around)

    def has_source(self, project: str) -> bool:
        return (project, None) in self._traits

    def imports(self, project: str, other: str) -> bool:
        return (project, other) in self._traits

    def update(self, tree: Tree, code: SymbolIndex, owners: Collection[str]) -> bool:
        """`owners` has the ids of the files that came, went or changed. Gives whether an answer differs."""
        folders, self._folders = (
            self._folders,
            {*tree.roots, *map(posixpath.dirname, tree.named(*_MANIFESTS))},
        )
        if folders != self._folders:
            self.of.cache_clear()
            owners = {*owners, *self._of_files}
        before = set(self._traits)
        for id in owners:
            self._traits.subtract(self._of_files.pop(id, ()))
            if traits := self._traits_of(id, code):
                self._of_files[id] = traits
                self._traits.update(traits)
        self._traits = +self._traits
        return folders != self._folders or before != self._traits.keys()

    def _traits_of(self, id: str, code: SymbolIndex) -> list[_Trait]:
        nodes = code.graph.nodes
        if id not in nodes:
            return []
        own, imported = self.of(file_of(nodes[id])), filter(None, map(nodes.get, code.imports.get(id, ())))
        traits: list[_Trait] = [
            (own, other) for other in {self.of(file_of(node)) for node in imported} - {own}
        ]
        return [*traits, (own, None)] if language_of(file_of(nodes[id])) else traits

    def _around(self, file: str) -> str:
        return next(filter(self._folders.__contains__, folders_above(file)))


class SourceFiles:
    """By what a text may call them."""

    def __init__(self) -> None:
        self.by_module: dict[int, set[str]] = defaultdict(set)
        self.by_last_words: dict[tuple[int, ...], set[str]] = defaultdict(set)
        self.shell_scripts: set[str] = set()

    def toggle(self, file: str) -> None:
        """It came or went."""
        if language_of(file):
            self.by_module[digest(module_of(file))] ^= {file}
            self.by_last_words[last_words(posixpath.basename(file))] ^= {file}
            if is_shell(file):
                self.shell_scripts ^= {file}


def is_shell(file: str) -> bool:
    return (language := language_of(file)) is not None and language.name == "shell"


@lru_cache(maxsize=1 << 17)
def last_words(name: str) -> tuple[int, ...]:
    """The last two of a file's name, as qualified mentions have them."""
    return tuple(map(digest, re.findall(r"\w+", name)[-2:]))


def file_of(node: Node) -> str:
    return f"{node.properties['repo']}/{node.properties['path']}"


def module_of(file: str) -> str:
    folder, name = posixpath.split(file)
    stem = posixpath.splitext(name)[0]
    return posixpath.basename(folder) if stem in ("index", "__init__", "mod") else stem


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
