"""From a join over some repositories to the change in the company's stored graph.

The join is right for a repository whose neighbours were all in it, and so replaces that one's part. For the
others, and for shared nodes, only its difference from the join before the change counts: what is wrong in
both, for want of a repository, cancels out.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Set
from typing import Any, NamedTuple, cast

from cypher.repositories import Repositories, StoredShare
from graph_model.deployment import Part
from graph_model.graph import Edge, Graph, Node, Property
from graph_model.ids import environment_id, make_id
from ingest.cache import fingerprints
from ingest.link.deployment.nodes import add_environment
from ingest.publish.joining import SHARED, Joined
from ingest.write.plan import Share, plan

_MERGED = "merged"  # The digest of an owner that no one join gave.
_Ends = tuple[str, str, str]


class Patch(NamedTuple):
    graph: Graph  # All that its owners are to have.
    stored: dict[str, StoredShare]  # What they have, by owner.
    homes: dict[str, str]
    digests: dict[str, str]  # Of those that stay.


class Merger:
    def __init__(
        self, repositories: Repositories, after: Joined, before: Joined | None, complete: Set[str]
    ) -> None:
        """`complete` are the repositories whose part `after` has. With no `before`, it is all of them."""
        self._repositories, self._after, self._before, self._complete = repositories, after, before, complete
        self._patch = Patch(Graph(), {}, {}, {})
        self._own: set[str] = set()  # The owners that are or were at home in a complete repository.

    def patch(self, environments: Mapping[str, list[Part]], is_healing: bool) -> Patch:
        after, before, patch = self._after, self._before or Joined(), self._patch
        known = self._repositories.owners([*self._complete, *[SHARED] * is_healing])
        replaced = self._replace({owner: (home, digest) for owner, home, digest in known if home})
        others = (after.shares.keys() | before.shares.keys()) - self._own if self._before else set()
        self._merge({owner for owner in others if _differ(before.shares.get(owner), after.shares.get(owner))})
        self._merge({*(owner for owner, home, _ in known if not home), *map(_unresolved_of, replaced)} - {""})
        self._settle_environments(environments)
        self._merge_ends()
        self._settle_packages()
        self._drop_unused()
        return patch

    def _replace(self, known: Mapping[str, tuple[str, str]]) -> set[str]:
        after, patch = self._after, self._patch
        homes = {
            owner: home for owner, home in after.homes.items() if home in self._complete or owner in known
        }
        shares = {owner: after.shares[owner] for owner in homes}
        for owner, home, share in self._unresolved_calls():
            homes[owner], shares[owner] = home, share
        self._own = shares.keys() | known.keys()
        # Search terms are added later, by code that may have changed.
        version = fingerprints.of_extraction()[:8]
        digests = {owner: version + digest for owner, digest in plan(shares, {}).digests.items()}
        changed = {owner for owner in self._own if known.get(owner) != (homes.get(owner), digests.get(owner))}
        patch.stored.update(self._repositories.shares(changed & known.keys()))
        # A node that is new to a repository may be one that another had.
        patch.stored.update(
            self._repositories.shares({one for one in changed - known.keys() if not _is_code(one)})
        )
        for owner in changed:
            patch.stored.setdefault(owner, StoredShare())
            patch.homes[owner] = homes[owner] if owner in homes else known[owner][0]
            if owner in shares:
                patch.digests[owner] = digests[owner]
            if owner in shares and owner in after.shares:
                self._add(shares[owner].nodes, shares[owner].edges)
        return changed

    def _unresolved_calls(self) -> Iterable[tuple[str, str, Share]]:
        """A shared node lists the calls of a name. Each repository's share has an owner, for its digest."""
        prefixes = {make_id("sym", repo)[4:]: repo for repo in self._complete}
        for node in self._after.graph.nodes.values():
            if node.label == "Unresolved":
                by_repo: dict[str, list[str]] = defaultdict(list)
                for call in cast(list[str], node.properties["calls"]):
                    by_repo[prefixes.get(_repo_of(call), "")].append(call)
                for repo in by_repo.keys() - {""}:
                    calls = Node(node.id, node.label, node.owner, {"calls": by_repo[repo]})
                    yield f"{node.id} {repo}", repo, Share([calls])

    def _merge(self, owners: Collection[str], forced: Set[str] = frozenset()) -> None:
        """The nodes with `forced` ids are to exist, whatever the earlier join had."""
        after, before, patch = self._after, self._before or Joined(), self._patch
        stored = self._repositories.shares([owner for owner in owners if owner not in patch.stored])
        for owner, share in stored.items():
            home = after.homes.get(owner, share.home if share.nodes else before.homes.get(owner, SHARED))
            patch.stored[owner], patch.homes[owner], patch.digests[owner] = share, home, _MERGED
            was, now = before.shares.get(owner, Share()), after.shares.get(owner, Share())
            versions = [{node.id: node for node in nodes} for nodes in (share.nodes, was.nodes, now.nodes)]
            merged = (
                self._node(*(nodes.get(id) for nodes in versions), home) for id in set().union(*versions)
            )
            self._add(filter(None, merged), self._edges(share, was.edges, now.edges, home))
        self._add((after.graph.nodes[id] for id in forced if id not in patch.graph.nodes), ())

    def _node(self, stored: Node | None, was: Node | None, now: Node | None, home: str) -> Node | None:
        if (known := stored or now) and known.label == "Unresolved":
            return self._unresolved(known, stored, now)
        if home == SHARED and (stored is None or now is None):
            return stored or now  # It goes when nothing uses it.
        if stored is None or now is None:
            return stored if was == now else now
        if stored.properties.get("repo", SHARED) in self._complete:
            return now
        if was is None:
            return stored if home == SHARED and "repo" in stored.properties else now
        return Node(now.id, now.label, now.owner, _merged(stored.properties, was.properties, now.properties))

    def _unresolved(self, node: Node, stored: Node | None, now: Node | None) -> Node | None:
        own = {make_id("sym", repo)[4:] for repo in self._complete}
        old, new = (cast(list[str], one.properties["calls"]) if one else [] for one in (stored, now))
        calls = [call for call in old if _repo_of(call) not in own] + [
            one for one in new if _repo_of(one) in own
        ]
        return (
            Node(node.id, node.label, node.owner, node.properties | {"calls": sorted(calls)})
            if calls
            else None
        )

    def _edges(self, stored: StoredShare, was: list[Edge], now: list[Edge], home: str) -> Iterable[Edge]:
        old, earlier, later = map(_by_ends, ([one.edge for one in stored.edges], was, now))
        owners = {one.edge.target: one.target_owner for one in stored.edges}
        for ends in old.keys() | later.keys():
            edge, target = (later.get(ends) or old[ends])[0], self._after.graph.nodes.get(ends[2])
            # An edge from a shared node is with the repository that has its place, or else its other end.
            is_own = home == SHARED and (
                edge.properties["repo"] in self._complete
                if "repo" in edge.properties
                else (target.owner if target else owners[ends[2]]) in self._own
            )
            is_to_shared = target is not None and self._after.homes[target.owner] == SHARED
            if is_own:
                yield from later.get(ends, ())
            elif home == SHARED and (is_to_shared or ends not in later) and "repo" not in edge.properties:
                yield from later.get(ends) or (old[ends] if ends not in earlier or target is None else ())
            else:
                yield from (old if earlier.get(ends) == later.get(ends) else later).get(ends, ())

    def _settle_environments(self, environments: Mapping[str, list[Part]]) -> None:
        """A join knows only the parts that it has read."""
        whole = Graph()
        for name, parts in environments.items():
            add_environment(whole, name, parts)
        stored = {node.id: node for node in self._repositories.labelled("Environment")}
        joined = {environment_id(environment.name) for environment in self._after.environments}
        touched = joined | {
            id for id in stored.keys() | whole.nodes.keys() if stored.get(id) != whole.nodes.get(id)
        }
        self._merge(touched)
        for id in (stored.keys() | whole.nodes.keys()) & self._patch.stored.keys():
            self._patch.graph.nodes.pop(id, None)
            self._add([whole.nodes[id]] if id in whole.nodes else (), ())

    def _merge_ends(self) -> None:
        """Takes in the shared nodes that gain or lose an edge, and any node that an edge lacks."""
        after, patch = self._after, self._patch
        count = -1
        while count != len(patch.stored):
            count = len(patch.stored)
            old = {
                (one.edge.source, one.edge.type, one.edge.target): one
                for share in patch.stored.values()
                for one in share.edges
            }
            new = {key[:3]: edge for key, edge in patch.graph.edges.items()}
            lost = {one.target_owner for ends, one in old.items() if ends not in new or new[ends] != one.edge}
            gained = {edge.target for ends, edge in new.items() if ends not in old or old[ends].edge != edge}
            gained = (gained & after.graph.nodes.keys()) - patch.graph.nodes.keys()
            owners = {id: after.graph.nodes[id].owner for id in gained}
            self._merge({owner for owner in owners.values() if after.homes[owner] == SHARED})
            self._merge(
                {
                    owner
                    for owner in lost - self._own
                    if not _is_code(owner) and after.homes.get(owner, SHARED) == SHARED
                }
            )
            doubtful = {id for id in gained - patch.graph.nodes.keys() if owners[id] not in self._own}
            absent = doubtful - self._repositories.present(doubtful)
            self._merge({owners[id] for id in absent}, absent)

    def _settle_packages(self) -> None:
        nodes = self._patch.graph.nodes
        packages = {id for id, node in nodes.items() if node.label == "Package"}
        versions = defaultdict(list, self._repositories.versions(packages, self._complete))
        for edge in self._after.graph.edges.values():
            if edge.target in packages and "version" in edge.properties:
                versions[edge.target].append(str(edge.properties["version"]))
        for id in packages:
            properties = {name: value for name, value in nodes[id].properties.items() if name != "versions"}
            properties |= {"versions": sorted(set(versions[id]))} if versions[id] else {}
            nodes[id] = Node(id, "Package", id, properties)

    def _drop_unused(self) -> None:
        patch, graph = self._patch, self._patch.graph
        gone = {node.id for share in patch.stored.values() for node in share.nodes} - graph.nodes.keys()
        edges = [
            edge for edge in graph.edges.values() if edge.source in graph.nodes and edge.target not in gone
        ]
        shared = {
            id
            for id, node in graph.nodes.items()
            if patch.homes[node.owner] == SHARED and node.label not in ("Environment", "Unresolved")
        }
        unused = shared - _used(edges, graph.nodes)
        # The join may have such a node for its own sake, as a table has a column that no code uses.
        if joined := unused & self._after.graph.nodes.keys():
            unused -= joined - _used(self._after.graph.edges.values(), self._after.graph.nodes)
        unused -= self._repositories.in_use(unused, patch.stored.keys())
        for id in unused:
            del graph.nodes[id]
        for key in [
            key for key in graph.edges if key[0] not in graph.nodes or key[2] in gone or key[2] in unused
        ]:
            del graph.edges[key]
        remaining = {node.owner for node in graph.nodes.values()}
        for owner in [
            one for one, digest in patch.digests.items() if digest == _MERGED and one not in remaining
        ]:
            del patch.digests[owner]

    def _add(self, nodes: Iterable[Node], edges: Iterable[Edge]) -> None:
        graph = self._patch.graph
        graph.nodes.update((node.id, node) for node in nodes)
        for edge in edges:
            graph.edges[edge.source, edge.type, edge.target, str(len(graph.edges))] = edge


def _merged(
    stored: dict[str, Property], was: dict[str, Property], now: dict[str, Property]
) -> dict[str, Property]:
    properties = dict(stored)
    for name in (name for name in was.keys() | now.keys() if was.get(name) != now.get(name)):
        value: Any = now.get(name)
        if isinstance(kept := stored.get(name), list) and kept != was.get(name):
            old, new = cast(list[Any], was.get(name, [])), value or []
            value = [item for item in kept if item in new or item not in old]
            value = value + [item for item in new if item not in old and item not in kept] or None
        properties.pop(name, None)
        properties |= {} if value is None else {name: value}
    return properties


def _differ(was: Share | None, now: Share | None) -> bool:
    if was is None or now is None or was == now:
        return was != now
    nodes = ({node.id: node for node in share.nodes} for share in (was, now))
    return next(nodes) != next(nodes) or _by_ends(was.edges) != _by_ends(now.edges)


def _by_ends(edges: Iterable[Edge]) -> dict[_Ends, list[Edge]]:
    grouped: dict[_Ends, list[Edge]] = {}
    for edge in edges:
        grouped.setdefault((edge.source, edge.type, edge.target), []).append(edge)
    return grouped


def _used(edges: Iterable[Edge], nodes: Mapping[str, Node]) -> set[str]:
    """Only what is written somewhere in a repository keeps a shared node. Another shared node does not."""
    used = set()
    for edge in edges:
        if "repo" in edge.properties:
            used.add(edge.source)
        if "repo" in edge.properties or "repo" in nodes[edge.source].properties:
            used.add(edge.target)
    return used


def _is_code(owner: str) -> bool:
    """Whether its id has the name of its repository, or it stands for one's unresolved calls."""
    return owner.startswith(("file:", "dir:", "repo:")) or " " in owner


def _repo_of(call: str) -> str:
    return call.split(":", 2)[1]


def _unresolved_of(owner: str) -> str:
    return owner.partition(" ")[0] if " " in owner else ""
