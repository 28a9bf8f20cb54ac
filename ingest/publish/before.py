"""The join of a context as it is stored. Another process makes it beside the new one, where that pays."""

import pickle
from collections.abc import Callable, Set
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, cast

from cypher.progress import silent
from graph_model.place import Problem
from graph_model.published import Names
from ingest.link.team import MemberLostError, beside, team_size
from ingest.publish.census import Planner
from ingest.publish.company import Company
from ingest.publish.joining import JOINING, EntryPoint, join
from ingest.publish.names import names_of
from ingest.publish.neighbours import Scope
from ingest.write.plan import Share


@dataclass
class Before:
    """What is compared with the `Joined` after the change."""

    shares: dict[str, Share] = field(default_factory=dict)
    homes: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    names: dict[str, Names] = field(default_factory=dict)
    outlined_entries: Set[EntryPoint] = frozenset()


class Context(NamedTuple):
    stored: Company
    scope: Scope  # With the changed repository whole.
    changing: Set[str]


class JoinBefore:
    def __init__(self) -> None:
        self._process = ExitStack()
        self._started: tuple[Context, Callable[[], bytes]] | None = None  # With what waits for its result.

    def start(self, context: Context) -> None:
        """In place of the last start."""
        self.close()
        stored, depths = context.stored, context.scope.depths
        # Loaded here, since the other process has no connection.
        links = [stored.link(repo, depths[repo]) for repo in depths.keys() & stored.listings.keys()]
        if team_size(sum(len(link.judgements) for link in links), stored.work.workers) < 2:
            return
        work, heartbeat = _planned(context), partial(stored.work.progress, JOINING, 0, 0)

        def pickled() -> bytes:
            stored.work.progress = silent
            return pickle.dumps(work(), pickle.HIGHEST_PROTOCOL)

        with suppress(MemberLostError):
            self._started = context, self._process.enter_context(beside(pickled, heartbeat))

    def result(self, context: Context) -> Before:
        """This process does the work if the other was given another context, or failed."""
        with closing(self), suppress(MemberLostError):
            if self._started and self._started[0] == context:
                return cast(Before, pickle.loads(self._started[1]()))
        return _planned(context)()

    def close(self) -> None:
        self._started = None
        self._process.close()


def _planned(context: Context) -> Callable[[], Before]:
    stored, scope, changing = context
    planner = Planner(stored, scope.depths.keys() & stored.listings.keys(), scope.explored)
    planned = planner.plan(stored, as_stored=True)

    def work() -> Before:
        joined = join(stored, planner, planned, scope.depths, scope.backdrop(changing))
        names = names_of(joined, stored)
        return Before(joined.shares, joined.homes, joined.problems, names, joined.outlined_entries())

    return work
