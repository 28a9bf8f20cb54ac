"""Keeps each file's mentions linked from one update to the next, until something that it names changes."""

import posixpath
from collections.abc import Hashable, Mapping, Set
from functools import cache
from itertools import compress, repeat
from operator import not_
from typing import Literal, NamedTuple

from graph_model.draft import Draft
from graph_model.ids import file_id
from graph_model.patches import Patch
from graph_model.place import Problem
from graph_model.snapshot import Snapshot
from graph_model.tree import Tree
from graph_model.unseen import add_unseen
from graph_model.versions import changed_keys
from ingest.extract.mentions import Mentions, digest
from ingest.link.doubts import Doubts
from ingest.link.mentions import NO_USES, MentionLinker, Unread, Uses
from ingest.link.symbol_index import (
    Projects,
    SourceFiles,
    SymbolIndex,
    file_of,
    is_shell,
    last_words,
    module_of,
)

_SYMBOLS = "symbols"  # The key of which symbols there are.
_Subject = tuple[Literal["text", "source", "skipped"], str | Problem]


class _Linked(NamedTuple):
    used: Set[str]
    patches: dict[str, Patch]


_NOTHING = _Linked(frozenset(), {})


class MentionRecords:
    def __init__(self) -> None:
        self._code, self._projects, self._sources = SymbolIndex(), Projects(), SourceFiles()
        self._variables: Set[int] = set()
        self._unread = Unread()
        self._doubts: Mapping[str, Doubts] = {}
        self._keys: dict[
            _Subject, Set[Hashable]
        ] = {}  # The digests of names, pairs of them, and a file's id.
        self._linked: dict[_Subject, _Linked] = {}  # Those that may use something.
        self._patches: dict[str, Patch] = {}
        self._used: Set[str] = frozenset()

    def update(
        self, graph: Snapshot, tree: Tree, unread: Unread, doubts: Mapping[str, Doubts]
    ) -> tuple[Mapping[str, Patch], Set[str]]:
        """Gives the patches that add the records, and the ids of what files other than source may use."""
        linker, changed = self._follow(graph, tree)
        is_unread = map(changed.isdisjoint, self._keys.values()) if changed is not None else repeat(False)
        stale = set(compress(self._keys, map(not_, is_unread)))
        stale.update(("text", file) for file in changed_keys(self._unread.texts, unread.texts))
        stale.update(("source", file) for file in changed_keys(self._doubts, doubts))
        if unread.skipped != self._unread.skipped:
            stale.update(("skipped", problem) for problem in {*self._unread.skipped} ^ {*unread.skipped})
        self._unread, self._doubts = unread, doubts
        skipped = cache(lambda: set(unread.skipped))

        is_different = False
        for subject in stale:
            keys: Set[Hashable] = frozenset()
            uses = NO_USES
            match subject:
                case "text", str(file) if mentions := unread.texts.get(file):
                    keys, uses = _keys_of_text(file, mentions), linker.link_text(file, mentions)
                case "source", str(file) if (source := doubts.get(file)) and (source.unread or source.keys):
                    keys, uses = (
                        _keys_of_source(file, source),
                        linker.link_source(file, source.unread, source.keys),
                    )
                case "skipped", Problem() as problem if problem in skipped():
                    uses = linker.link_skipped(problem)
                    keys = {_SYMBOLS} if uses.records else keys
            is_different |= self._replace(subject, keys, _linked(graph, uses))
        if is_different:
            self._gather()
        return self._patches, self._used

    def _replace(self, subject: _Subject, keys: Set[Hashable], linked: _Linked) -> bool:
        """Whether it differs from before."""
        self._keys.pop(subject, None)
        earlier = self._linked.pop(subject, _NOTHING)
        if keys:
            self._keys[subject] = keys
        if linked != _NOTHING:
            self._linked[subject] = linked
        return linked != earlier

    def _gather(self) -> None:
        patches: dict[str, Patch] = {}
        for subject in sorted(self._linked):
            for owner, patch in self._linked[subject].patches.items():
                patches[owner] = Patch(patches[owner].nodes | patch.nodes) if owner in patches else patch
        self._patches, self._used = patches, set[str]().union(*(one.used for one in self._linked.values()))

    def _follow(self, graph: Snapshot, tree: Tree) -> tuple[MentionLinker, set[Hashable] | None]:
        """With the keys that changed. None if any may have."""
        before = self._code.graph
        owners = {owner for owner in graph.replaced_since(before) if owner.startswith("file:")}
        names, imported = self._code.update(graph, owners)
        nodes = (graph.nodes.get(id) or before.nodes.get(id) for id in owners | imported)
        files = {node.id: file_of(node) for node in nodes if node}
        came_or_went = [files[id] for id in owners if (id in graph.nodes) != (id in before.nodes)]
        for file in came_or_went:
            self._sources.toggle(file)
        is_rearranged = self._projects.update(tree, self._code, owners)
        linker = MentionLinker(tree, self._code, self._projects, self._sources)
        variables, self._variables = self._variables, linker.variables.keys()
        if is_rearranged or any(map(is_shell, files.values())):
            return linker, None
        return linker, {
            *owners,
            *names,
            *([_SYMBOLS] if names else ()),
            *(variables ^ self._variables),
            *(digest(module_of(file)) for file in came_or_went),
            *(last_words(posixpath.basename(file)) for file in files.values()),
        }


def _linked(graph: Snapshot, uses: Uses) -> _Linked:
    if not uses.records:
        return _Linked(uses.ids, {})
    draft = Draft(graph)
    for record in uses.records:
        add_unseen(draft, record)
    return _Linked(uses.ids, draft.patches())


def _keys_of_text(file: str, mentions: Mentions) -> set[Hashable]:
    qualified = (key for stem, name, _ in mentions.qualified for key in (name, (stem, name)))
    return {file_id(file), *mentions.names, *mentions.modules, *qualified}


def _keys_of_source(file: str, source: Doubts) -> set[Hashable]:
    return {file_id(file), *map(digest, (*source.unread, *source.keys))}
