"""The services that a join of some published repositories has only so that others can lead to them."""

from typing import NamedTuple

from graph_model.place import split_key
from ingest.link.deployment.model import Deployed


class Backdrop(NamedTuple):
    """What such a service needs, and what is wrong with it, is not worked out. An ingest has none."""

    repos: frozenset[str] = frozenset()  # Those that need nothing of the changing ones.
    changing: frozenset[str] = frozenset()

    def holds(self, deployed: Deployed) -> bool:
        sources = {split_key(source.home)[0] for source in deployed.sources}
        return bool(sources) and sources <= self.repos and self.changing.isdisjoint(deployed.service.repos())
