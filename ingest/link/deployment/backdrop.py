"""What a join of some published repositories has only for the sake of those that change."""

from typing import NamedTuple

from graph_model.place import split_key
from ingest.link.deployment.model import Deployed


class Backdrop(NamedTuple):
    """An ingest has none. What is not worked out stays as it is stored."""

    changing: frozenset[str] = frozenset()
    outlined: frozenset[str] = frozenset()  # Too little of their code is there to say which of it is used.
    unconcerned: frozenset[str] = frozenset()  # They need nothing of the changing ones.

    def mark(self, deployed: Deployed) -> None:
        if not self.changing:
            return
        own = {split_key(source.home)[0] for source in deployed.sources} or deployed.service.repos()
        # Compose projects that are started together have a say in each other.
        beside = (path for part in deployed.site.parts if part.format == "compose" for path in part.paths)
        if self.changing.isdisjoint({*deployed.service.repos(), *(split_key(path)[0] for path in beside)}):
            # Each repository that has a part in a service needs all its names, so one of them can tell.
            # Another may be a shared chart, which has a part in the callers of everything.
            deployed.is_backdrop = own <= self.unconcerned or (
                not deployed.sources and not own.isdisjoint(self.unconcerned)
            )
