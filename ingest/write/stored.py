"""What is known of the stored graph, so that an update need not read it back."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from cypher.store import Store
from graph_model.snapshot import Snapshot
from graph_model.unseen import Unseen, unseen_among
from ingest.search.documents import Part
from ingest.state import Kept
from ingest.write.plan import Plan, Share, plan
from ingest.write.summary import Tally


@dataclass
class Stored:
    digests: dict[str, str]  # By owner.
    tally: Tally = field(default_factory=Tally)
    unseen: dict[str, list[Unseen]] = field(default_factory=dict)  # By owner.
    notes: dict[str, bytes] = field(default_factory=dict)  # Those that an update ends with, by name.
    graph: Snapshot | None = None  # Written or restored last. `kg diff` may have linked others since.
    unwritten: set[str] = field(default_factory=set)  # The owners in which a restored one is not as stored.
    # Gives what some owners have in it.
    part_of: Callable[[Collection[str]], Part] | None = None
    version: object = None  # Of the workspace, as the update that filled this in left it.

    def compare(self, shares: Mapping[str, Share], owners: Collection[str] | None) -> Plan:
        """Counts these owners, or all, as the shares have them, and gives what is to be written of them."""
        compared = {*shares, *(self.digests if owners is None else owners)}
        for owner in compared:
            self.tally.replace(owner, shares.get(owner))
            self.unseen.pop(owner, None)
        for owner, share in shares.items():
            if records := unseen_among(share.nodes):
                self.unseen[owner] = records
        return plan(shares, {owner: self.digests[owner] for owner in compared & self.digests.keys()})


STORED = Kept[Stored]()


def version_of(store: Store) -> object:
    """It changes when any process begins or finishes an update."""
    record = store.record()
    return record and (store.channel.address, record.name, record.ingested_at, record.finished)
