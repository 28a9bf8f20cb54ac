"""From names or a diff to the nodes that change."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cypher.store import Store
from graph_model.adjacency import Numbers, numbers_of
from graph_model.change import FileChange
from graph_model.ids import file_id
from graph_model.place import split_key
from query import completeness, names, walk
from query.impact.network import Network

_IN_EACH_ENVIRONMENT = {"Service", "Resource", "Setting"}
_HOLDERS = {"class", "interface", "enum", "module"}


def named(store: Store, network: Network, wanted: Sequence[str]) -> tuple[list[int], list[walk.Node]]:
    """A folder, a file or a class stands for all that it holds, and a name for all its overloads.

    Apart from them, it gives what an unfinished update has stored and the network lacks.
    """
    ids = []
    for name in wanted:
        found = completeness.find_all(store, name)
        is_one = len({(node.repo, node.path, node.qualified_name or node.id) for node in found}) == 1
        if not is_one and not {node.label for node in found} <= _IN_EACH_ENVIRONMENT:
            raise names.ambiguous(name, found)
        ids += [node.id for node in found]
    known, nodes = network.numbers(ids), network.nodes
    levels = [numbers_of(known.values())]
    while len(level := levels[-1]):
        is_holder = nodes.label.among(level, "Repo", "Directory", "File") | nodes.kind.among(level, *_HOLDERS)
        levels.append(network.steps(np.sort(level[is_holder]), network.ways(outward=["CONTAINS"])).node)
    files = [node for node in known.values() if nodes.label.of(node) == "File"]
    declared = [
        id for file in files for id in _declared(store, f"{nodes.repo.of(file)}/{nodes.path.of(file)}", None)
    ]
    levels.append(numbers_of(network.numbers(declared).values()))
    levels.append(_own_topics(network, np.concatenate(levels), set(map(nodes.name.of, known.values()))))
    absent = [id for id in ids if id not in known]
    return np.concatenate(levels).tolist(), list(walk.nodes(store, absent).values()) if absent else []


def _own_topics(network: Network, code: Numbers, names: set[str]) -> Numbers:
    """A task stands for its topic too, since code may send to it by its name alone."""
    topics = network.steps(code, network.ways(outward=["CONSUMES"])).node
    return topics.compress(
        network.nodes.name.map(topics, lambda name: re.split(r"[.:\\]", name)[-1] in names)
    )


def changed(store: Store, changes: Iterable[FileChange]) -> list[str]:
    """Ids, some of which the stored graph may lack."""
    changes = list(changes)
    digests = walk.properties(store, (file_id(change.file) for change in changes), "digest")
    ids = []
    for change in changes:
        file = file_id(change.file)
        ids += [*change.symbols, *change.removed, *[file] * (change.is_top_level or not change.is_source)]
        if not change.is_source:
            # Lines count only in the version that was ingested.
            ids += _declared(store, change.file, change.hunks.get(digests.get(file, {}).get("digest", "")))
    words = {word.lower().replace("_", "-") for change in changes for word in change.packages}
    ids += [row["id"] for row in store.rows("impact/packages", names=sorted(words))] if words else []
    return list(dict.fromkeys(ids))


def _declared(store: Store, file: str, hunks: list[tuple[int, int]] | None) -> Iterator[str]:
    """What has no last line runs to the next such thing. A setting's own line speaks before its resource."""
    repo, path = split_key(file)
    rows = store.rows("impact/in_file", repo=repo, path=path)
    for row in rows:
        later = (other["line"] - 1 for other in rows if other["last"] is None and other["line"] > row["line"])
        row["end"] = row["last"] or next(later, 1 << 30)
    for first, last in hunks if hunks is not None else [(0, 1 << 30)]:
        # A value is often on the line after its name.
        hit = [
            row for row in rows if row["line"] <= last and first <= row["end"] + row["id"].startswith("set:")
        ]
        on_line = [row for row in hit if row["id"].startswith("set:") and first <= row["line"] <= last]
        hit = [row for row in hit if row in on_line or not (on_line and row["id"].startswith("set:"))]
        yield from (row["id"] for row in hit)
