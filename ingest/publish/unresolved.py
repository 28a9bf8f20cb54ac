"""A shared node stands for the unresolved calls of one name, from all repositories.

Each repository's calls are kept by an owner with no node. The shared node lists them all only while they are
few, or every publisher would rewrite each call of `get` in the company.
"""

from collections import defaultdict
from collections.abc import Iterator, Set
from typing import cast

from cypher.repositories import UNRESOLVED, StoredCalls
from graph_model.graph import Graph, Node
from graph_model.ids import repo_id
from ingest.write.plan import Share

MOST_LISTED = 500


def shares_of_calls(graph: Graph, repos: Set[str]) -> Iterator[tuple[str, str, Share]]:
    """Each such owner of these repositories, with its home and what it keeps."""
    names = {repo_id(repo): repo for repo in repos}
    for node in graph.labelled(UNRESOLVED):
        by_repo: dict[str, list[str]] = defaultdict(list)
        for call in _calls(node):
            by_repo[_repo_id_of(call)].append(call)
        for id in by_repo.keys() & names.keys():
            owner = f"{node.id} {names[id]}"
            yield (
                owner,
                names[id],
                Share([Node(node.id, UNRESOLVED, owner, {"name": "", "calls": by_repo[id]})]),
            )


def node_of(owner: str) -> str | None:
    """The id of the node that an owner keeps calls of, if it does. No other has a space."""
    return owner.partition(" ")[0] if " " in owner else None


def with_calls_of(
    repos: Set[str], stored: Node | None, joined: Node | None, others: StoredCalls
) -> Node | None:
    """With the calls that the joined one has from these repositories, and those of all the others."""
    ids = set(map(repo_id, repos))
    own = [call for call in _calls(joined) if _repo_id_of(call) in ids]
    node, total = stored or joined, len(own) + others.total
    if not (node and total):
        return None
    properties = {name: value for name, value in node.properties.items() if name != "omitted"}
    properties["calls"] = sorted([*own, *others.listed])
    if total > MOST_LISTED:
        properties |= {"calls": list[str](), "omitted": total}
    return Node(node.id, UNRESOLVED, node.owner, properties)


def _calls(node: Node | None) -> list[str]:
    return cast(list[str], node.properties["calls"]) if node else []


def _repo_id_of(call: str) -> str:
    return f"repo:{call.split(':', 2)[1]}"
