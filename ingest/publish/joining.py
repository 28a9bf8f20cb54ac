"""Runs the linker's join over the repositories of a context, and gives each owner of the result its home."""

import gc
from collections import ChainMap, defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property

from cypher.storable import index_key, index_keys
from embedding.document import Document
from graph_model.deployment import Environment
from graph_model.graph import Edge, Graph, Node
from graph_model.ids import file_id, service_id
from graph_model.place import Problem
from graph_model.settings import Settings
from graph_model.snapshot import Snapshot
from graph_model.tree import Tree
from ingest.assemble import Plan, assemble
from ingest.build import deep_stack, tidy
from ingest.link.deployment import Backdrop
from ingest.link.join import Joiner, Workspace
from ingest.link.linked_file import LinkedFile
from ingest.link.mentions import Unread
from ingest.link.reachability import Reachability
from ingest.link.state import LinkState
from ingest.publish.census import Planned, Planner
from ingest.publish.company import Company
from ingest.publish.linking import Link, with_uses
from ingest.publish.outlines import Depth
from ingest.publish.summaries import PublishedScan
from ingest.search.documents import Part, searchable_part
from ingest.write.plan import Share

JOINING = "Joining"
SHARED = ""  # The home of what belongs to no one repository, such as a variable, a topic or an environment.
EntryPoint = tuple[str, str, str]  # Its repository, its id and its kind.
_OF_SETTINGS = ("invalid setting", "unused setting")


@dataclass
class Joined:
    """With no arguments, the join of no repository."""

    linked: Snapshot = field(default_factory=Snapshot)
    tree: Tree = field(default_factory=lambda: Tree({}, {}, str))
    settings: Settings = field(default_factory=Settings)
    links: Mapping[str, Link] = field(default_factory=dict)
    environments: list[Environment] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    whole: Set[str] = frozenset()  # The repositories of which it has more than an outline.
    reachability: Reachability = field(default_factory=Reachability)

    @cached_property
    def graph(self) -> Snapshot:
        return _with_small_owners(self.linked)

    @cached_property
    def shares(self) -> dict[str, Share]:
        return {
            owner: Share([*one.nodes.values()], [*one.edges.values()])
            for owner, one in self.graph.shares.items()
        }

    @cached_property
    def homes(self) -> dict[str, str]:
        """By owner. A service that no file declares is there for whichever repositories need it."""
        declared = {
            service_id(one.name, s.address) for one in self.environments for s in one.deployment.services
        }
        homes = dict.fromkeys(self.shares, SHARED)
        for node in self.graph.nodes.values():
            if node.label != "Setting" and (node.label != "Service" or node.id in declared):
                homes[node.owner] = homes[node.owner] or str(node.properties.get("repo", SHARED))
        return homes

    def outlined_entries(self) -> set[EntryPoint]:
        return {
            (repo, id, str(node.properties["entry"]))
            for repo in self.links.keys() - self.whole
            for file in self.links[repo].files
            for id, node in self.linked.share(file_id(file)).nodes.items()
            if "entry" in node.properties
        }

    def searchable(self, graph: Graph) -> Part:
        """For a graph that has nodes of this one."""
        symbol_ids = ChainMap(*(link.symbol_ids for link in self.links.values()))
        return searchable_part(
            graph, None, symbol_ids, ChainMap(*(link.texts for link in self.links.values()))
        )

    def documents(self, repo: str) -> list[Document]:
        own = Graph()
        own.nodes = {id: node for id, node in self.graph.nodes.items() if node.properties.get("repo") == repo}
        return self.searchable(own).documents


def join(
    company: Company, planner: Planner, planned: Planned, depths: Mapping[str, Depth], backdrop: Backdrop
) -> Joined:
    work = company.work
    # The collector is paused, and the last join left its work in cycles. Only new objects are looked at.
    gc.collect(0)
    links = {repo: company.link(repo, depths[repo]) for repo in planner.tree.roots}
    judgements = {file: judgement for link in links.values() for file, judgement in link.judgements.items()}
    tree = planner.tree.listing_only(judgements)
    summaries = list(map(company.summary, tree.roots))
    whole = {repo for repo in links if depths[repo] == Depth.WHOLE}
    scan, plan = PublishedScan(planner.tree, work.scratch), Plan(planned.parts, planned.problems)
    # Settings go into the key of what is kept, and each part has its holes already.
    assembly = assemble(
        scan, Settings(), work.renderings, work.assembled, work.progress, plan, work.renderings.parts
    )
    workspace = Workspace(
        tree,
        planner.settings,
        assembly.environments,
        assembly.problems,
        {
            one.repo: [[f"{one.repo}/{path}" for path in commit] for commit in one.history]
            for one in summaries
            if one.repo in whole
        },
        (),
        Unread(
            {file: mentions for link in links.values() for file, mentions in link.mentions.items()},
            [problem for one in summaries if one.repo in whole for problem in one.skipped],
        ),
        backdrop,
    )
    work.progress(JOINING, 0, 0)
    with deep_stack():
        graph, problems = (joiner := Joiner()).join(workspace, _state_of(links), judgements)
    # Where several repositories have a kg.toml, the join cannot tell in which one an idle setting is.
    is_placed = [summary.repo for summary in summaries if summary.config] == list(tree.roots)[:1]
    problems = [
        *(problem for problem in problems if is_placed or problem.kind not in _OF_SETTINGS),
        *assembly.problems,
        *(problem for environment in assembly.environments for problem in environment.deployment.problems),
        *(problem for link in links.values() for problem in link.problems),
        *(problem for summary in summaries for problem in summary.problems),
    ]
    return Joined(
        graph,
        tree,
        planner.settings,
        links,
        assembly.environments,
        tidy(problems),
        whole,
        joiner.reachability,
    )


def _state_of(links: Mapping[str, Link]) -> LinkState:
    state, uses = LinkState(""), defaultdict[str, list[LinkedFile]](list)
    for link in links.values():
        state.linked |= link.files
        state.sources.failures += link.failures
        for file, use in link.in_libraries.items():
            uses[file].append(use)
    state.linked |= {
        file: with_uses(state.linked[file], uses[file]) for file in uses.keys() & state.linked.keys()
    }
    return state


def _with_small_owners(whole: Snapshot) -> Snapshot:
    """An environment's services and resources come from many repositories, so each is an owner.

    Ids are as they are stored, since this graph is compared with the stored one.
    """
    ids = list(whole.nodes)
    keys = {id: key for id, key in zip(ids, index_keys(ids), strict=True) if id != key}
    environments = {node.id for node in whole.labelled("Environment")}
    renamed = {*keys, *(edge.source for edge in whole.edges_to(*keys))} if keys else set()
    shares: dict[str, Graph] = defaultdict(Graph)
    for owner in environments | {whole.nodes[id].owner for id in renamed}:
        share, owners, shares[owner] = whole.share(owner), {}, Graph()
        service_of = {edge.target: edge.source for edge in share.edges_of_type("HAS_SETTING")}
        for id, node in share.nodes.items():
            key, is_apart = keys.get(id, id), owner in environments and id != owner
            owners[id] = index_key(f"{owner}:{service_of.get(id, id)}" if is_apart else owner)
            shares[owners[id]].nodes[key] = Node(key, node.label, owners[id], node.properties)
        for (source, type, target, distinct), edge in share.edges.items():
            if source in keys or target in keys:
                edge = Edge(keys.get(source, source), type, keys.get(target, target), edge.properties)
            shares[owners[source]].edges[edge.source, type, edge.target, distinct] = edge
    return whole.replaced(shares)
