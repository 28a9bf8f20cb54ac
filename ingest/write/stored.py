"""What is known of the stored graph, so that an update need not read it back."""

from dataclasses import dataclass, field

from cypher.store import Store, WorkspaceRecord
from graph_model.unseen import Unseen
from ingest.write.summary import Tally


@dataclass
class Stored:
    digests: dict[str, str]  # By owner.
    tally: Tally = field(default_factory=Tally)
    unseen: dict[str, list[Unseen]] = field(default_factory=dict)  # By owner.
    version: object = None  # Of the workspace, as the update that filled this in left it.


def version_of(store: Store, record: WorkspaceRecord | None) -> object:
    """It changes when any process begins or finishes an update."""
    return record and (store.channel.address, record.name, record.ingested_at, record.finished)
