"""What kg met and could not read, and which answers that may change.

A linking stage calls `add_unseen`. An answer asks `query.unseen.touching`, with a scope of its own.
"""

from collections.abc import Collection, Iterable
from typing import Any, Literal

import msgspec

from graph_model.content import digest_of
from graph_model.graph import Graph, Node, located
from graph_model.ids import file_id, make_id
from graph_model.place import Place
from graph_model.secrets import redact_text

UNSEEN_NOTE = "unseen"  # The list of a workspace's Unseen, which its Summary has a digest of.
ANY = "*"

Kind = Literal[
    "deployment",  # What deploys or configures something, and was not rendered.
    "text",  # A template, a script or another file that kg has no parser for.
    "code",  # The parts of a source file that its facts leave out.
    "file",  # A file that was not read at all.
    "request",  # A request that was joined to no route.
    "stage",  # A stage of the ingest that failed.
]


class Scope(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    """What a record bears on, or what an answer is about. ANY, in any field, stands for all.

    The first three fields go together: no `environments` means nothing deployed, and `services` and
    `settings` narrow them if they are given. Each of the others stands alone.
    """

    environments: tuple[str, ...] = ()
    services: tuple[str, ...] = ()  # By name.
    settings: tuple[str, ...] = ()  # By name.
    routes: tuple[str, ...] = ()  # By id.
    names: tuple[str, ...] = ()  # Identifiers.
    symbols: tuple[str, ...] = ()  # By id, or in a record by a glob of ids. Ask for their names too.

    def shares_deployment(self, other: "Scope") -> bool:
        narrowing = ((self.services, other.services), (self.settings, other.settings))
        return overlap(self.environments, other.environments) and all(
            overlap(ours, theirs) for ours, theirs in narrowing if ours and theirs
        )


EVERYTHING = Scope(environments=(ANY,), routes=(ANY,), names=(ANY,))


class Unseen(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    place: Place
    kind: Kind
    reason: str  # A sentence, which makes sense after the place.
    remedy: str  # A sentence that says what the user can do.
    scope: Scope
    name_lines: tuple[int, ...] = ()  # The first line of each of the scope's names.
    symbol_lines: tuple[int, ...] = ()


def overlap(ours: Collection[str], theirs: Collection[str]) -> bool:
    return bool(ours and theirs) and (ANY in ours or ANY in theirs or not set(ours).isdisjoint(theirs))


def add_unseen(graph: Graph, record: Unseen) -> None:
    """Of records that differ only in their line, names or symbols, the first is kept."""
    place, scope = record.place, record.scope
    reason = redact_text(record.reason)
    subject = ascii((reason, msgspec.structs.replace(scope, names=(), symbols=())))
    id = make_id("unseen", place.repo, place.path, record.kind, digest_of(subject.encode())[:8])
    lists: dict[str, Any] = {
        **msgspec.structs.asdict(scope),
        "name_lines": record.name_lines,
        "symbol_lines": record.symbol_lines,
    }
    graph.add_node(
        "Unseen",
        id,
        file_id(place.file) if file_id(place.file) in graph.nodes else id,
        f"unseen {record.kind}",
        kind=record.kind,
        reason=reason,
        remedy=redact_text(record.remedy),
        **located(place),
        **{field: list(values) for field, values in lists.items() if values},
    )


def unseen_in(graph: Graph) -> list[Unseen]:
    return unseen_among(graph.labelled("Unseen"))


def unseen_among(nodes: Iterable[Node]) -> list[Unseen]:
    return sorted(_record(node) for node in nodes if node.label == "Unseen")


def _record(node: Node) -> Unseen:
    stored: dict[str, Any] = node.properties
    return Unseen(
        Place("/".join(filter(None, (stored["repo"], stored["path"]))), stored.get("line", 0)),
        stored["kind"],
        stored["reason"],
        stored["remedy"],
        Scope(*(tuple(stored.get(field, ())) for field in Scope.__struct_fields__)),
        tuple(stored.get("name_lines", ())),
        tuple(stored.get("symbol_lines", ())),
    )
