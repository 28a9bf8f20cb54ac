"""Keeps each file's mentions linked from one update to the next, until something that it names changes."""

import posixpath
from collections.abc import Callable, Hashable, Mapping, Set
from functools import partial
from typing import NamedTuple

from graph_model.draft import Draft
from graph_model.ids import file_id
from graph_model.patches import Patch
from graph_model.snapshot import Snapshot
from graph_model.tree import Tree
from graph_model.unseen import add_unseen
from ingest.extract.mentions import Mentions, digest
from ingest.link.doubts import Doubts
from ingest.link.mentions import MentionLinker, Unread, Uses, is_shell, last_words, module_of
from ingest.link.symbol_index import Projects, SymbolIndex

_SYMBOLS = "symbols"  # The key of which symbols there are.


class _Linked(NamedTuple):
    keys: Set[Hashable]  # What it rests on: the digests of names, pairs of them, and its file's id.
    used: Set[str]
    patches: dict[str, Patch]


class MentionRecords:
    def __init__(self) -> None:
        self._code = SymbolIndex()
        self._projects = Projects()
        self._variables: Set[int] = set()
        self._linked: dict[Hashable, _Linked] = {}

    def update(
        self, graph: Snapshot, tree: Tree, unread: Unread, doubts: Mapping[str, Doubts]
    ) -> tuple[dict[str, Patch], set[str]]:
        """Gives the patches that add the records, and the ids of what files other than source may use."""
        linker, changed = self._follow(graph, tree)
        earlier, self._linked = self._linked, {}

        def link(subject: Hashable, keys: Callable[[], Set[Hashable]], uses: Callable[[], Uses]) -> None:
            known = earlier.get(subject)
            if known is None or not known.keys.isdisjoint(changed):
                known = _linked(graph, keys(), uses())
            self._linked[subject] = known

        for file, mentions in unread.texts.items():
            link(
                ("text", file),
                partial(_keys_of_text, file, mentions),
                partial(linker.link_text, file, mentions),
            )
        for file, source in doubts.items():
            if source.unread or source.keys:
                uses = partial(linker.link_source, file, source.unread, source.keys)
                link(("source", file), partial(_keys_of_source, file, source), uses)
        for problem in unread.skipped:
            link(problem, lambda: {_SYMBOLS}, partial(linker.link_skipped, problem))

        patches: dict[str, Patch] = {}
        for linked in self._linked.values():
            for owner, patch in linked.patches.items():
                patches[owner] = Patch(patch.nodes | patches[owner].nodes) if owner in patches else patch
        return patches, set[str]().union(*(linked.used for linked in self._linked.values()))

    def _follow(self, graph: Snapshot, tree: Tree) -> tuple[MentionLinker, set[Hashable]]:
        """With the keys that changed."""
        before = self._code.graph
        owners = {owner for owner in graph.replaced_since(before) if owner.startswith("file:")}
        names, imported = self._code.update(graph, owners)
        nodes = (graph.nodes.get(id) or before.nodes.get(id) for id in owners | imported)
        files = {node.id: "{repo}/{path}".format_map(node.properties) for node in nodes if node}
        came_or_went = [files[id] for id in owners if (id in graph.nodes) != (id in before.nodes)]
        is_rearranged = bool(came_or_went or imported) and self._projects.update(tree, self._code)
        if is_rearranged or any(map(is_shell, files.values())):
            self._linked.clear()
        linker = MentionLinker(tree, self._code, self._projects)
        variables, self._variables = self._variables, linker.variables.keys()
        return linker, {
            *owners,
            *names,
            *([_SYMBOLS] if names else ()),
            *(variables ^ self._variables),
            *(digest(module_of(file)) for file in came_or_went),
            *(last_words(posixpath.basename(file)) for file in files.values()),
        }


def _linked(graph: Snapshot, keys: Set[Hashable], uses: Uses) -> _Linked:
    if not uses.records:
        return _Linked(keys, uses.ids, {})
    draft = Draft(graph)
    for record in uses.records:
        add_unseen(draft, record)
    return _Linked(keys, uses.ids, draft.patches())


def _keys_of_text(file: str, mentions: Mentions) -> set[Hashable]:
    qualified = (key for stem, name, _ in mentions.qualified for key in (name, (stem, name)))
    return {file_id(file), *mentions.names, *mentions.modules, *qualified}


def _keys_of_source(file: str, source: Doubts) -> set[Hashable]:
    return {file_id(file), *map(digest, (*source.unread, *source.keys))}
