"""What is known of the stored graph, so that an update need not read it back."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from cypher.store import Store
from graph_model.snapshot import Snapshot
from graph_model.unseen import Unseen
from ingest.search.documents import Part
from ingest.write.summary import Tally


@dataclass
class Stored:
    digests: dict[str, str]  # By owner.
    tally: Tally = field(default_factory=Tally)
    unseen: dict[str, list[Unseen]] = field(default_factory=dict)  # By owner.
    notes: dict[str, bytes] = field(default_factory=dict)  # Those that an update ends with, by name.
    graph: Snapshot | None = None  # The one that was written last. `kg diff` may have linked others since.
    # Gives what some owners have in it.
    part_of: Callable[[Collection[str]], Part] | None = None
    version: object = None  # Of the workspace, as the update that filled this in left it.


def version_of(store: Store) -> object:
    """It changes when any process begins or finishes an update."""
    record = store.record()
    return record and (store.channel.address, record.name, record.ingested_at, record.finished)
