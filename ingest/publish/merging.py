"""From a join over some repositories to the change in the company's stored graph.

The join is right for a repository whose neighbours were all in it, and so replaces that one's part. For the
others, and for shared nodes, only its difference from the join before the change counts: what is wrong in
both, for want of a repository, cancels out.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from typing import NamedTuple, cast

from cypher.repositories import UNRESOLVED, Repositories, StoredCalls, StoredShare
from graph_model.deployment import Part
from graph_model.graph import Edge, Graph, Node
from graph_model.ids import environment_id
from ingest.cache import fingerprints
from ingest.link.deployment.nodes import add_environment
from ingest.publish import unresolved
from ingest.publish.before import Before
from ingest.publish.joining import SHARED, Joined
from ingest.publish.three_way import by_ends, differ, merged_properties
from ingest.write.plan import Share, plan

_MERGED = "merged"  # The digest of an owner that no one join gave.


class Patch(NamedTuple):
    graph: Graph  # All that its owners are to have.
    stored: dict[str, StoredShare]  # What they have, by owner.
    homes: dict[str, str]
    digests: dict[str, str]  # Of those that stay.
    calls: list[Node]  # What those have that keep unresolved calls.
    extended: dict[str, list[Edge]]  # Other owners, which only gain these edges.


class Merger:
    def __init__(
        self, repositories: Repositories, after: Joined, before: Before | None, complete: Set[str]
    ) -> None:
        """`complete` are the repositories whose part `after` has. With no `before`, it is all of them."""
        self._repositories, self._after, self._before, self._complete = repositories, after, before, complete
        self._patch = Patch(Graph(), {}, {}, {}, [], {})
        self._own: set[str] = set()  # The owners that are or were at home in a complete repository.
        self._calls: dict[str, StoredCalls] = {}  # Those of the other repositories.

    def patch(self, environments: Mapping[str, list[Part]], is_healing: bool) -> Patch:
        after, before, patch = self._after, self._before or Before(), self._patch
        known = self._repositories.owners([*self._complete, *[SHARED] * is_healing])
        replaced = self._replace({owner: (home, digest) for owner, home, digest in known if home})
        others = (after.shares.keys() | before.shares.keys()) - self._own if self._before else set()
        others = {owner for owner in others if differ(before.shares.get(owner), after.shares.get(owner))}
        patch.extended.update(self._extensions(others))
        self._merge(others - patch.extended.keys())
        left_dirty = [owner for owner, home, _ in known if home == SHARED]
        self._merge({*left_dirty, *filter(None, map(unresolved.node_of, replaced))})
        self._merge(self._bound_topics())
        self._settle_environments(environments)
        self._merge_ends()
        self._settle_packages(is_healing)
        self._drop_unused()
        for owner in patch.extended.keys() & patch.stored.keys():
            del patch.extended[owner]
        patch.digests.update(dict.fromkeys(patch.extended, _MERGED))
        return patch

    def _extensions(self, owners: Iterable[str]) -> Iterator[tuple[str, list[Edge]]]:
        """A file that yet another service runs gains an edge, and need not be read with all its others."""
        after, before, patch = self._after, self._before or Before(), self._patch
        new = patch.graph.nodes.keys() - {node.id for share in patch.stored.values() for node in share.nodes}
        for owner in filter(_is_code, owners):
            was, now = before.shares.get(owner), after.shares.get(owner)
            if was and now:
                added = [edge for edge in now.edges if edge.target in new]
                if not differ(was, Share(now.nodes, [edge for edge in now.edges if edge.target not in new])):
                    yield owner, added

    def _replace(self, known: Mapping[str, tuple[str, str]]) -> set[str]:
        """Gives the owners of the complete repositories that change. `known` has their homes and digests."""
        after, patch = self._after, self._patch
        homes = {
            owner: home for owner, home in after.homes.items() if home in self._complete or owner in known
        }
        shares = {owner: after.shares[owner] for owner in homes}
        for owner, home, share in unresolved.shares_of_calls(after.graph, self._complete):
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
            elif owner in shares:
                patch.calls.extend(shares[owner].nodes)
        return changed

    def _merge(self, owners: Collection[str], forced: Set[str] = frozenset()) -> None:
        """The nodes with `forced` ids are to exist, whatever the earlier join had."""
        after, before, patch = self._after, self._before or Before(), self._patch
        stored = self._repositories.shares([owner for owner in owners if owner not in patch.stored])
        listing = [owner for owner in stored if owner.startswith("unresolved:")]
        self._calls |= self._repositories.calls(listing, self._complete, unresolved.MOST_LISTED)
        for owner, share in stored.items():
            home = after.homes.get(owner, share.home if share.nodes else before.homes.get(owner, SHARED))
            patch.stored[owner], patch.homes[owner], patch.digests[owner] = share, home, _MERGED
            was, now = before.shares.get(owner, Share()), after.shares.get(owner, Share())
            old, earlier, later = ({node.id: node for node in one.nodes} for one in (share, was, now))
            # What only another repository gave a service goes with the service.
            if earlier and not later and home != SHARED:
                continue
            merged = (
                self._node(old.get(id), earlier.get(id), later.get(id), home) for id in old | earlier | later
            )
            self._add(filter(None, merged), self._edges(share, was.edges, now.edges, home))
        self._add((after.graph.nodes[id] for id in forced if id not in patch.graph.nodes), ())

    def _node(self, stored: Node | None, was: Node | None, now: Node | None, home: str) -> Node | None:
        if (known := stored or now) and known.label == UNRESOLVED:
            return unresolved.with_calls_of(self._complete, stored, now, self._calls[known.id])
        if home == SHARED and (stored is None or now is None):
            return stored or now  # It goes when nothing uses it.
        if stored is None or now is None:
            return stored if was == now else now
        if stored.properties.get("repo", SHARED) in self._complete:
            return now
        if was is None:
            return stored if home == SHARED and "repo" in stored.properties else now
        properties = merged_properties(stored.properties, was.properties, now.properties)
        # A finding or a record that holds in none of its stored environments any more has gone.
        if "environments" in now.properties and "environments" not in properties:
            return None
        return Node(now.id, now.label, now.owner, properties)

    def _edges(self, stored: StoredShare, was: list[Edge], now: list[Edge], home: str) -> Iterable[Edge]:
        old, earlier, later = map(by_ends, ([one.edge for one in stored.edges], was, now))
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

    def _bound_topics(self) -> set[str]:
        """A queue that only a subscription names has edges of its own, and none that would lead to it."""
        after = self._after
        joined = (node.owner for node in after.graph.labelled("Topic") if after.shares[node.owner].edges)
        return {*joined, *self._repositories.bound_topics(self._complete)} - self._own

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
            unjoined = {owner for owner in lost - self._own if not _is_code(owner)}
            self._merge({owner for owner in unjoined if after.homes.get(owner, SHARED) == SHARED})
            doubtful = {id for id in gained - patch.graph.nodes.keys() if owners[id] not in self._own}
            absent = doubtful - self._repositories.present(doubtful)
            self._merge({owners[id] for id in absent}, absent)

    def _settle_packages(self, is_healing: bool) -> None:
        """Asking what all repositories import is dear, and is needed only where a version may have gone."""
        nodes, stored = self._patch.graph.nodes, self._patch.stored
        packages = {id for id, node in nodes.items() if node.label == "Package"}
        asked = _versions(one.edge for share in stored.values() for one in share.edges)
        lapsed = {id for id, _ in asked - _versions(self._patch.graph.edges.values())}
        doubted = packages if is_healing else packages & lapsed
        versions = defaultdict(list, self._repositories.versions(doubted, self._complete))
        for node in (node for id in packages - doubted for node in stored[id].nodes):
            versions[node.id] += cast(list[str], node.properties.get("versions", []))
        for id, version in _versions(self._after.graph.edges_of_type("IMPORTS")):
            versions[id].append(version)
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
            if patch.homes[node.owner] == SHARED and node.label not in ("Environment", UNRESOLVED)
        }
        unused = shared - _used(edges, graph.nodes)
        # The join may have such a node for its own sake, as a table has a column that no code uses.
        if joined := unused & self._after.graph.nodes.keys():
            unused -= joined - _used(self._after.graph.edges.values(), self._after.graph.nodes)
        unused -= self._repositories.in_use(unused, patch.stored.keys())
        for id in unused:
            del graph.nodes[id]
        gone |= unused
        graph.edges = {
            key: edge for key, edge in graph.edges.items() if key[0] in graph.nodes and key[2] not in gone
        }
        merged = {owner for owner, digest in patch.digests.items() if digest == _MERGED}
        for emptied in merged - {node.owner for node in graph.nodes.values()}:
            del patch.digests[emptied]

    def _add(self, nodes: Iterable[Node], edges: Iterable[Edge]) -> None:
        graph = self._patch.graph
        graph.nodes.update((node.id, node) for node in nodes)
        for edge in edges:
            graph.edges[edge.source, edge.type, edge.target, str(len(graph.edges))] = edge


def _versions(edges: Iterable[Edge]) -> set[tuple[str, str]]:
    return {(edge.target, str(edge.properties["version"])) for edge in edges if "version" in edge.properties}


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
    return owner.startswith(("file:", "dir:", "repo:")) or unresolved.node_of(owner) is not None
