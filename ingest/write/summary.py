"""The counts that `kg ingest` and `kg status` report."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby

import msgspec

from cypher.storable import index_key
from graph_model.graph import Node
from graph_model.summary import LanguageCoverage, Summary
from ingest.build import Built
from ingest.extract.mentions import dialect_of
from ingest.languages import UNCOVERED
from ingest.languages.language import extension_of
from ingest.scan.survey import Survey
from ingest.write.plan import Share

# For each label, the edge that makes one of its nodes worth asking about.
_TELLING_EDGES = {"Symbol": "CALLS", "EnvVar": "READS_ENV", "Service": "DEPENDS_ON"}
_WELL_CONNECTED = 20  # Edges.
_COVERAGE = LanguageCoverage.__struct_fields__[1:]


class Tally:
    """Counts over the whole graph, kept up to date one owner at a time."""

    def __init__(self) -> None:
        self.totals: dict[str, Counter[str]] = defaultdict(Counter)  # By what is counted.
        self.well_connected: dict[str, set[str]] = {type: set() for type in _TELLING_EDGES.values()}
        self._by_owner: dict[str, bytes] = {}  # Packed, since there are as many counts as nodes.

    def replace(self, owner: str, share: Share | None) -> None:
        if packed := self._by_owner.pop(owner, None):
            self._add(msgspec.msgpack.decode(packed), -1)
        if share:
            counts = _counts_of(share)
            self._by_owner[owner] = msgspec.msgpack.encode(counts)
            self._add(counts, 1)

    def _add(self, counts: Mapping[str, Mapping[str, int]], sign: int) -> None:
        for subject, amounts in counts.items():
            total = self.totals[subject]
            for key, amount in amounts.items():
                total[key] = total.get(key, 0) + sign * amount
                if not total[key]:
                    del total[key]
            if (ids := self.well_connected.get(subject)) is not None:
                ids.difference_update(amounts)
                ids.update(id for id in amounts if total[id] >= _WELL_CONNECTED)


def _counts_of(share: Share) -> dict[str, dict[str, int]]:
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for subject, key, amount in _countable(share):
        amounts, key = counts[subject], key if key.isascii() else index_key(key)
        amounts[key] = amounts.get(key, 0) + amount
    return counts


def _countable(share: Share) -> Iterator[tuple[str, str, int]]:
    for node in share.nodes:
        yield "nodes", node.label, 1
        for name in {str(node.properties["name"]), _spoken(node)}:
            yield "names", name, 1
        if node.label == "File":
            yield from _countable_in_file(node)
    for edge in share.edges:
        yield "edges", edge.type, 1
        if edge.type in _TELLING_EDGES.values():
            yield edge.type, edge.source if edge.type == "DEPENDS_ON" else edge.target, 1


def _countable_in_file(node: Node) -> Iterator[tuple[str, str, int]]:
    file = f"{node.properties['repo']}/{node.properties['path']}"
    extension = extension_of(file)
    if extension in UNCOVERED:
        yield "uncovered", UNCOVERED[extension], 1
    elif (dialect := dialect_of(file)) and dialect.form == "template" and "calls" not in node.properties:
        yield "templates", extension, 1
    if language := str(node.properties.get("language", "")):
        imports = _amount(node, "imports")
        yield "files", language, 1
        yield "calls", language, _amount(node, "calls")
        yield "calls_resolved", language, _amount(node, "calls_resolved")
        yield "imports", language, imports
        yield "imports_resolved", language, imports - _amount(node, "unresolved_imports")


def summarise(survey: Survey, built: Built, tally: Tally, fingerprint: str, unseen_digest: str) -> Summary:
    totals, nodes = tally.totals, built.linked.graph.nodes
    return Summary(
        fingerprint=fingerprint,
        settings=msgspec.structs.replace(survey.settings, environments={}),
        settings_digest=survey.settings_digest,
        commits=survey.scan.commits,
        nodes=_ranked(totals["nodes"]),
        edges=_ranked(totals["edges"]),
        environments=[environment.name for environment in built.environments],
        languages=coverage_of(tally),
        uncovered=_ranked(totals["uncovered"]),
        templates=_ranked(totals["templates"]),
        examples={label: name for label in _TELLING_EDGES if (name := _example(nodes, tally, label))},
        unseen_digest=unseen_digest,
    )


def coverage_of(tally: Tally) -> list[LanguageCoverage]:
    return [
        LanguageCoverage(language, *(tally.totals[subject][language] for subject in _COVERAGE))
        for language in _ranked(tally.totals["files"])
    ]


def _ranked(counts: Mapping[str, int]) -> dict[str, int]:
    """The commonest first. The order of the graph does not count."""
    return dict(sorted(counts.items(), key=lambda counted: (-counted[1], counted[0])))


def _amount(node: Node, property: str) -> int:
    value = node.properties.get(property, 0)
    return len(value) if isinstance(value, list) else int(value)


def _example(nodes: Mapping[str, Node], tally: Tally, label: str) -> str | None:
    """A name that `kg show` takes, of the best-connected production node with this label."""
    degrees, best = tally.totals[_TELLING_EDGES[label]], tally.well_connected[_TELLING_EDGES[label]]
    # All are sorted only if none of the best will do.
    by_degree = (id for ids in (best, degrees) for id in sorted(ids, key=degrees.__getitem__, reverse=True))
    for _, ids in groupby(by_degree, degrees.__getitem__):
        for node in filter(None, map(nodes.get, sorted(ids))):
            if node.label == label and node.properties.get("role", "production") == "production":
                name = _spoken(node)
                return node.id if label == "Symbol" and tally.totals["names"][name] > 1 else name
    return None


def _spoken(node: Node) -> str:
    return str(node.properties.get("qualified_name", node.properties["name"]))
