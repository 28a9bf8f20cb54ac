"""Whether an entry point leads to each file and symbol.

Calling live code dead is the worse mistake, so there are three answers: surely reached, not reached
even by every doubtful path, and no answer.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import chain, compress, count
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from graph_model.code import FIELD_KINDS
from graph_model.graph import Graph, Node
from graph_model.ids import file_id
from graph_model.patches import Patch
from graph_model.snapshot import Snapshot
from ingest.link.doubts import Doubts

_FOLLOWED = {"CALLS", "REFERENCES", "IMPORTS", "EXTENDS", "IMPLEMENTS"}
_CODE = ("file:", "sym:")
_NOT_STARTED = ("test", "example", "legacy")
_UNKNOWN, _REACHED, _DEAD = range(3)

Numbers = NDArray[np.int32]


class _Links(NamedTuple):
    """Of one owner. Each link is a pair of numbers."""

    code: Numbers  # The file and its symbols, if they are judged.
    spared: Numbers  # Those of them that are never called dead.
    entries: Numbers
    sure: Numbers
    doubtful: Numbers
    overrides: Numbers
    loaded: Numbers  # What may be used with no link to it.


class Reachability:
    """It keeps each owner's links as arrays, so that an update reads only the shares that are new."""

    def __init__(self) -> None:
        self._graph = Snapshot()
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._links: dict[str, _Links] = {}
        self._projects: dict[str, str] = {}  # By file id.
        self._mentioned: Set[str] = set()
        self._answers = np.zeros(0, np.int8)  # By number.
        self._marks: dict[str, Patch] = {}

    def update(self, graph: Snapshot, doubts: Mapping[str, Doubts], mentioned: Set[str]) -> dict[str, Patch]:
        """Gives the patches that set `reachable`. `mentioned` has what files other than source may use."""
        owners, files = graph.replaced_since(self._graph), {file_id(file): file for file in doubts}
        projects = {id: doubts[file].project for id, file in files.items()}
        is_stale = mentioned != self._mentioned or projects != self._projects
        self._graph, self._mentioned, self._projects = graph, mentioned, projects
        for owner in owners:
            file = files.get(owner)
            is_stale |= self._replace_links(
                owner, self._read(graph.share(owner), file, doubts.get(file or ""))
            )
        if is_stale:
            answers = self._judge()
            differs = answers != np.pad(self._answers, (0, len(answers) - len(self._answers)))
            ids = compress(self._numbers, differs.tolist()) if differs.any() else ()
            owners.update(graph.nodes[id].owner for id in ids if id in graph.nodes)
            self._answers = answers
        self._marks = {owner: patch for owner, patch in self._marks.items() if owner not in owners}
        self._marks.update((owner, self._marked(graph.share(owner))) for owner in owners & files.keys())
        return self._marks

    def _replace_links(self, owner: str, links: _Links | None) -> bool:
        """Whether they differ from before."""
        earlier = self._links.pop(owner, None)
        if links:
            self._links[owner] = links
        return not all(map(np.array_equal, earlier, links)) if earlier and links else earlier is not links

    def _judge(self) -> NDArray[np.int8]:
        mentioned = self._numbered(self._mentioned)
        if not self._links:
            return np.zeros(len(self._numbers), np.int8)
        links = _Links(*map(np.concatenate, zip(*self._links.values(), strict=True)))
        reached = np.zeros(len(self._numbers), np.bool_)
        reached[links.entries] = True
        _spread(reached, links.sure)
        possible = reached.copy()
        possible[mentioned] = possible[links.loaded] = True
        every_link = np.concatenate([links.sure, links.doubtful])
        _spread(possible, every_link)
        # A declaration is not dead while an implementation of it is in use.
        used = reached.copy()
        used[links.sure[possible[links.sure[:, 0]], 1]] = True
        possible[links.overrides[used[links.overrides[:, 0]], 1]] = True
        _spread(possible, every_link)
        possible[links.spared] = True
        started = {project for id, project in self._projects.items() if reached[self._numbers[id]]}
        for id, project in self._projects.items():
            if project not in started:
                possible[self._links[id].code] = True
        answers = np.zeros(len(self._numbers), np.int8)
        answers[links.code] = np.where(reached, _REACHED, np.where(possible, _UNKNOWN, _DEAD))[links.code]
        return answers

    def _marked(self, share: Graph) -> Patch:
        patch, code = Patch(), _code_of(share)
        answers = self._answers[self._numbered(node.id for node in code)].tolist()
        for node, answer in zip(code, answers, strict=True):
            if answer != _UNKNOWN:
                properties = node.properties | {"reachable": answer == _REACHED}
                patch.nodes[node.id] = Node(node.id, node.label, node.owner, properties)
        return patch

    def _read(self, share: Graph, file: str | None, doubts: Doubts | None) -> _Links | None:
        """None for an owner that leads to no code."""
        entries = [
            node.id for node in share.nodes.values() if "entry" in node.properties and _is_started(node)
        ]
        sure = list(_sure(share))
        if not (file and doubts):
            nothing, no_links = self._numbered(()), self._pairs(())
            links = _Links(
                nothing, nothing, self._numbered(entries), self._pairs(sure), no_links, no_links, nothing
            )
            return links if entries or sure else None
        code = _code_of(share)
        ids = [node.id for node in code]
        overrides = [(source, target) for source, type, target, _ in share.edges if type == "OVERRIDES"]
        return _Links(
            self._numbered(ids),
            self._numbered(n.id for n in code if "ran" in n.properties or n.properties["role"] == "test"),
            self._numbered(entries),
            self._pairs(sure),
            self._pairs(_doubtful(file, code, doubts)),
            self._pairs(overrides),
            self._numbered([*doubts.scanned, *(ids if doubts.is_loaded else ())]),
        )

    def _numbered(self, ids: Iterable[str]) -> Numbers:
        return np.fromiter(map(self._numbers.__getitem__, ids), np.int32)

    def _pairs(self, links: Iterable[tuple[str, str]]) -> Numbers:
        return self._numbered(chain.from_iterable(links)).reshape(-1, 2)


def _code_of(share: Graph) -> list[Node]:
    """The file's own node comes first. Fields get no answer, since serializers and ORMs use them unseen."""
    return [
        node
        for id, node in share.nodes.items()
        if id.startswith(_CODE) and node.properties.get("kind") not in FIELD_KINDS
    ]


def _is_started(node: Node) -> bool:
    entry = node.properties["entry"]
    return entry != "test" and (node.properties.get("role") not in _NOT_STARTED or entry == "command")


def _spread(reached: NDArray[np.bool_], links: Numbers) -> None:
    """Each round keeps only the links whose target is still to be reached."""
    sources, targets = links[:, 0], links[:, 1]
    while True:
        waiting = ~reached.take(targets)
        sources, targets = sources.compress(waiting), targets.compress(waiting)
        found = targets.compress(reached.take(sources))
        if not found.size:
            return
        reached[found] = True


def _sure(share: Graph) -> Iterator[tuple[str, str]]:
    for source, type, target, _ in share.edges:
        if type in _FOLLOWED and target.startswith(_CODE):
            yield source, target
        elif (type == "OVERRIDES" and share.nodes[source].properties["role"] != "test") or (
            type == "CONTAINS" and target.startswith("sym:")
        ):
            yield target, source


def _doubtful(file: str, code: list[Node], doubts: Doubts) -> Iterator[tuple[str, str]]:
    """What may lead where. A name is a step."""
    whole, folder = f"all:{file}", posixpath.dirname(file).lower()
    yield f"name:{posixpath.splitext(posixpath.basename(file))[0]}", whole
    yield from ((f"folder:{name}", whole) for name in (folder, *folder.split("/")[1:]))
    steps = [*doubts.steps, *(f"call:{name}" for name in (*doubts.unread, *doubts.keys))]
    yield from ((code[0].id, step) for step in steps)
    yield from doubts.held
    for node in code:
        yield whole, node.id
        if node.label == "Symbol":
            yield f"name:{node.properties['name']}", node.id
            yield f"call:{node.properties['name']}", node.id
        for entry in cast(list[str], node.properties.get("unresolved", ())):
            yield node.id, f"call:{entry.partition(':')[0]}"
