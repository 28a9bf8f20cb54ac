"""The graph of the folders and the linked files, before any join. An update touches only what changed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple, cast

from graph_model.draft import Draft
from graph_model.graph import Graph, Node
from graph_model.ids import file_id, package_id, unresolved_access_id, unresolved_id
from graph_model.snapshot import Snapshot
from graph_model.tree import Tree
from graph_model.versions import changed_keys
from ingest.link.calls import UNRESOLVED_CALLS
from ingest.link.imports import PACKAGES, add_packages
from ingest.link.linked_file import NO_OUTPUT, LinkedFile, Output
from ingest.link.references import REFERENCES
from ingest.link.roles import Judgement
from ingest.link.stages import Stages
from ingest.link.structure import add_file, add_folders, remove_from_folders
from ingest.resolve.modules import Package


class _File(NamedTuple):
    """All that a file's share is made from."""

    digest: str
    judgement: Judgement
    graph: Graph | None
    output: Output  # Of its last phase.


class CodeGraph:
    def __init__(self) -> None:
        self._snapshot = Snapshot()
        self._files: dict[str, _File] = {}
        self._digests: Mapping[str, str] = {}
        self._judgements: Mapping[str, Judgement] = {}
        self._packages: Counter[Package] = Counter()  # How often each is imported.

    def update(
        self,
        tree: Tree,
        judgements: Mapping[str, Judgement],
        linked: Mapping[str, LinkedFile],
        relinked: Collection[str],
        stages: Stages,
    ) -> Snapshot:
        """After a stage has failed, this object must not be used again."""
        known, changed = self._files, {}
        files = {
            *relinked,
            *changed_keys(self._digests, tree.digests),
            *changed_keys(self._judgements, judgements),
        }
        self._digests, self._judgements = tree.digests, judgements
        for file in filter(tree.__contains__, files):
            was, source, digest = known.get(file), linked.get(file), tree.digests[file]
            graph = source.graph if source else None
            if not was or was.digest != digest or was.graph is not graph or was.judgement != judgements[file]:
                changed[file] = _File(
                    digest, judgements[file], graph, source.outputs[-1] if source else NO_OUTPUT
                )
        came = sorted(file for file in changed if file not in known)
        went = {file for file in files if file in known and file not in tree}
        replaced = [known.pop(file) for file in (*changed, *went) if file in known]
        known.update(changed)

        shares = {file_id(file): Graph() for file in went}
        with stages.stage("files"):
            shares.update((file_id(file), _share_of(file, changed[file])) for file in sorted(changed))
        draft = Draft(self._snapshot.replaced(shares))
        with stages.stage("folders"):
            add_folders(draft, tree, came)
            remove_from_folders(draft, tree, went)
        with stages.stage("packages"):
            self._replace_packages(draft, replaced, changed.values())
        with stages.stage("unresolved calls"):
            _replace_unresolved(draft, replaced, changed.values())
        self._snapshot = draft.snapshot()
        return self._snapshot

    def _replace_packages(self, graph: Graph, old: Collection[_File], new: Collection[_File]) -> None:
        before = self._packages
        self._packages = before + _packages_in(new) - _packages_in(old)
        names = {(package.ecosystem, package.name) for package in before.keys() ^ self._packages.keys()}
        for ecosystem, name in names:
            graph.nodes.pop(package_id(ecosystem, name), None)
        add_packages(
            graph, (package for package in self._packages if (package.ecosystem, package.name) in names)
        )


def _packages_in(files: Collection[_File]) -> Counter[Package]:
    return Counter(package for file in files for package in file.output.contributed.get(PACKAGES.name, ()))


def _share_of(file: str, parts: _File) -> Graph:
    share = Graph()
    if parts.graph:
        share.nodes, share.edges = dict(parts.graph.nodes), parts.graph.edges
    node = share.nodes.get(file_id(file)) or add_file(share, file, parts.judgement)
    share.nodes[node.id] = Node(node.id, node.label, node.owner, node.properties | {"digest": parts.digest})
    return share


def _replace_unresolved(graph: Graph, old: Collection[_File], new: Collection[_File]) -> None:
    """One node for each name lists its unresolved calls in all files, and another its accesses as a field."""
    dropped, added = _unresolved_in(old), _unresolved_in(new)
    for key in dropped.keys() | added.keys():
        if dropped[key] != added[key]:
            name, kind = key
            id = unresolved_access_id(name) if kind else unresolved_id(name)
            properties = graph.add_node("Unresolved", id, id, f"{name}(?)", kind=kind, calls=[]).properties
            kept = [call for call in cast(list[str], properties["calls"]) if call not in dropped[key]]
            properties["calls"] = sorted([*kept, *added[key]])
            if not properties["calls"]:
                del graph.nodes[id]


def _unresolved_in(files: Collection[_File]) -> dict[tuple[str, str | None], set[str]]:
    """By the name and the kind of their node."""
    calls: dict[tuple[str, str | None], set[str]] = defaultdict(set)
    for contributed in (file.output.contributed for file in files):
        for name, call in contributed.get(UNRESOLVED_CALLS.name, ()):
            calls[name, None].add(call)
        for references in contributed.get(REFERENCES.name, ()):
            for name, access in references.unresolved_accesses:
                calls[name, "access"].add(access)
    return calls
