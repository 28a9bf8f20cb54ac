"""Whether an entry point leads to each file and symbol.

Calling live code dead is the worse mistake, so there are three answers: surely reached, not reached
even by every doubtful path, and no answer.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from itertools import chain, count, islice
from typing import Generic, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from graph_model.code import FIELD_KINDS
from graph_model.graph import Graph, Node
from graph_model.ids import file_id
from graph_model.patches import Patch
from graph_model.snapshot import Snapshot
from graph_model.versions import changed_keys, revised
from ingest.link.doubts import Doubts
from ingest.link.spreading import Flags, Numbers, Pool, Spread

_FOLLOWED = {"CALLS", "REFERENCES", "IMPORTS", "EXTENDS", "IMPLEMENTS"}
_CODE = ("file:", "sym:")
_NOT_STARTED = ("test", "example", "legacy")
_UNKNOWN, _REACHED, _DEAD = range(3)


_T = TypeVar("_T")


class _Links(NamedTuple, Generic[_T]):
    """Of one owner, or of all. A link is a pair of numbers."""

    code: _T  # From its file and its symbols, if they are judged, to their project.
    files: _T  # Likewise, from the file alone.
    spared: _T  # Those of them that are never called dead.
    entries: _T
    sure: _T
    doubtful: _T
    overrides: _T
    loaded: _T  # What may be used with no link to it.


_WIDTHS = _Links(code=2, files=2, spared=1, entries=1, sure=2, doubtful=2, overrides=2, loaded=1)
_NO_PAIRS = np.zeros((0, 2), np.int32)
_NO_LINKS = _Links(*(np.zeros(0, np.int32) for _ in _WIDTHS))
_Change = tuple[Numbers, Numbers]  # Some links before and after.


class Judged(NamedTuple):
    ids: list[str]  # By number: those of code, and the steps between, such as `call:run`.
    code: Numbers  # Of some files.
    links: Numbers  # Of the same files, sure or not. Each is a row.
    is_possible: Flags  # Whether some path leads to it.
    is_dead: Flags


class Reachability:
    """It keeps the links as arrays, so that an update reads only the shares that are new."""

    def __init__(self) -> None:
        self._graph = Snapshot()
        self._doubts: Mapping[str, Doubts] = {}
        self._files: dict[str, str] = {}  # Those that are judged, by id.
        self._numbers: dict[str, int] = defaultdict(count(1).__next__)
        self._ids = [""]  # By number.
        self._leading: set[str] = set()  # The owners that have rows in the pools.
        self._pools = _Links(*map(Pool, _WIDTHS))
        self._reached, self._possible, self._declared = Spread(), Spread(), Spread()
        self._mentioned: Set[str] = set()
        self._mentioned_numbers = self._numbered(())
        self._answers = np.zeros(0, np.int8)  # By number.
        self._marks: Mapping[str, Patch] = {}

    def update(
        self, graph: Snapshot, doubts: Mapping[str, Doubts], mentioned: Set[str]
    ) -> Mapping[str, Patch]:
        """Gives the patches that set `reachable`. `mentioned` has what files other than source may use."""
        files = {file_id(file): file for file in changed_keys(self._doubts, doubts)}
        owners = graph.replaced_since(self._graph).union(files)
        self._files.update(files)
        is_stale = mentioned is not self._mentioned and mentioned != self._mentioned
        if is_stale:
            self._mentioned_numbers = self._numbered(mentioned)
        self._graph, self._doubts, self._mentioned = graph, doubts, mentioned
        changes = _Links[list[_Change]](*([] for _ in _WIDTHS))
        for owner in owners:
            file = self._files.get(owner, "")
            links = self._read(graph.share(owner), file, doubts.get(file))
            if links or owner in self._leading:
                (self._leading.add if links else self._leading.discard)(owner)
                for pool, rows, own in zip(self._pools, links or _NO_LINKS, changes, strict=True):
                    own += filter(None, [pool.replace(owner, rows)])
        if is_stale or any(changes):
            self._ids += reversed([*islice(reversed(self._numbers), len(self._numbers) + 1 - len(self._ids))])
            answers = self._judge(changes.sure, changes.doubtful)
            differing = np.flatnonzero(
                answers != np.pad(self._answers, (0, len(answers) - len(self._answers)))
            )
            nodes = (graph.nodes.get(self._ids[number]) for number in differing.tolist())
            owners.update(node.owner for node in nodes if node)
            self._answers = answers
        judged = (owner for owner in owners if self._files.get(owner, "") in doubts)
        self._marks = revised(
            self._marks, {owner: self._marked(graph.share(owner)) for owner in judged}, owners
        )
        return self._marks

    def judged(self, files: Collection[str]) -> Judged:
        """What the last answers rest on, for the files with these ids."""
        pools = self._pools
        links = np.concatenate(
            [pool.rows_of(files) for pool in (pools.sure, pools.doubtful, pools.overrides)]
        )
        code = pools.code.rows_of(files)[:, 0]
        return Judged(self._ids, code, links, self._declared.reached, self._answers == _DEAD)

    def _judge(self, of_sure: list[_Change], of_doubtful: list[_Change]) -> NDArray[np.int8]:
        pools = self._pools
        links = _Links(*(pool.columns for pool in pools))
        every_link, of_every = [pools.sure, pools.doubtful], _removed_and_added(of_sure + of_doubtful)
        reached = self._reached.update(self._flags(links.entries), [pools.sure], *_removed_and_added(of_sure))
        possible = self._possible.update(
            reached | self._flags(self._mentioned_numbers, links.loaded), every_link, *of_every
        )
        # A declaration is not dead while an implementation of it is in use.
        used = reached | self._flags(links.sure[1].compress(possible.take(links.sure[0])))
        overridden = self._flags(links.overrides[1][used[links.overrides[0]]])
        possible = self._declared.update(possible | overridden, every_link, *of_every) | self._flags(
            links.spared
        )
        started = self._flags(links.files[1][reached[links.files[0]]])
        code, projects = links.code
        is_dead = ~possible[code] & started[projects]
        answers = np.zeros(len(self._ids), np.int8)
        answers[code] = np.where(reached[code], _REACHED, np.where(is_dead, _DEAD, _UNKNOWN))
        return answers

    def _flags(self, *numbers: Numbers) -> Flags:
        flags = np.zeros(len(self._ids), np.bool_)
        for some in numbers:
            flags[some.ravel()] = True
        return flags

    def _marked(self, share: Graph) -> Patch:
        patch, code = Patch(), _code_of(share)
        answers = self._answers[self._numbered(node.id for node in code)].tolist()
        for node, answer in zip(code, answers, strict=True):
            if answer != _UNKNOWN:
                properties = node.properties | {"reachable": answer == _REACHED}
                patch.nodes[node.id] = Node(node.id, node.label, node.owner, properties)
        return patch

    def _read(self, share: Graph, file: str, doubts: Doubts | None) -> _Links[Numbers] | None:
        """None for an owner that leads to no code."""
        entries = [
            node.id for node in share.nodes.values() if "entry" in node.properties and _is_started(node)
        ]
        sure = list(_sure(share))
        if not doubts:
            links = entries or sure
            return (
                _NO_LINKS._replace(entries=self._numbered(entries), sure=self._pairs(sure)) if links else None
            )
        code, project = _code_of(share), f"project:{doubts.project}"
        ids = [node.id for node in code]
        overrides = [(source, target) for source, type, target, _ in share.edges if type == "OVERRIDES"]
        return _Links(
            self._pairs((id, project) for id in ids),
            self._pairs([(file_id(file), project)]),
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


def _removed_and_added(changes: list[_Change]) -> _Change:
    """Each as a row of sources and a row of targets."""
    old, new = (
        np.concatenate([_NO_PAIRS, *(change[side].T for change in changes)]).copy("C").view(np.int64)
        for side in (0, 1)
    )
    removed = np.setdiff1d(old, new) if old.size else old
    return removed.view(np.int32).reshape(-1, 2).T, new.view(np.int32).T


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
