"""A shared node lists the unresolved calls of one name, from all repositories.

Each repository's calls in it get an owner with no node, whose digest tells when they have changed.
"""

from collections import defaultdict
from collections.abc import Iterator, Set
from typing import cast

from graph_model.graph import Graph, Node
from graph_model.ids import repo_id
from ingest.write.plan import Share

LABEL = "Unresolved"


def shares_of_calls(graph: Graph, repos: Set[str]) -> Iterator[tuple[str, str, Share]]:
    """Each such owner of these repositories, with its home and what its digest is made from."""
    names = {repo_id(repo): repo for repo in repos}
    for node in graph.labelled(LABEL):
        by_repo: dict[str, list[str]] = defaultdict(list)
        for call in _calls(node):
            by_repo[_repo_id_of(call)].append(call)
        for id in by_repo.keys() & names.keys():
            yield (
                f"{node.id} {names[id]}",
                names[id],
                Share([Node(node.id, LABEL, node.id, {"calls": by_repo[id]})]),
            )


def node_of(owner: str) -> str | None:
    """The id of the node that an owner stands for calls in, if it does. No other has a space."""
    return owner.partition(" ")[0] if " " in owner else None


def with_calls_of(repos: Set[str], stored: Node | None, joined: Node | None) -> Node | None:
    """The stored node, with the calls that the joined one has from these repositories."""
    ids = set(map(repo_id, repos))
    calls = [call for call in _calls(stored) if _repo_id_of(call) not in ids]
    calls += (call for call in _calls(joined) if _repo_id_of(call) in ids)
    node = stored or joined
    return (
        Node(node.id, LABEL, node.owner, node.properties | {"calls": sorted(calls)})
        if node and calls
        else None
    )


def _calls(node: Node | None) -> list[str]:
    return cast(list[str], node.properties["calls"]) if node else []


def _repo_id_of(call: str) -> str:
    return f"repo:{call.split(':', 2)[1]}"
