"""The published repositories as one publisher sees them. Only what it asks for is loaded."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from cypher.progress import Progress
from cypher.repositories import Repositories
from graph_model.published import Listing, Names, RepositorySummary
from ingest.cache import fingerprints
from ingest.publish.index import NameIndex
from ingest.publish.linking import Link, Parsed
from ingest.publish.packages import LIBRARY, PROTO
from ingest.publish.renderings import Renderings
from ingest.state import State


class OvertakenError(Exception):
    """Another publisher has changed something that this one's work rests on."""


@dataclass
class Work:
    """What one publisher keeps from join to join, and from one try to the next."""

    repositories: Repositories
    scratch: Path
    progress: Progress
    workers: int | None
    summaries: dict[str, RepositorySummary] = field(default_factory=dict)  # By digest.
    parsed: dict[str, Parsed] = field(default_factory=dict)  # By digest.
    links: dict[str, Link] = field(default_factory=dict)  # By stamp.
    unstored_links: dict[str, bytes] = field(default_factory=dict)  # Encoded, by stamp.
    assembled: State = field(default_factory=State)

    @cached_property
    def renderings(self) -> Renderings:
        return Renderings(self.repositories)


class Company:
    def __init__(
        self, work: Work, listings: dict[str, Listing], pinned: dict[str, Names] | None = None
    ) -> None:
        self.work = work
        self.listings = listings
        self.index = NameIndex(work.repositories, pinned or {})

    def summary(self, repo: str) -> RepositorySummary:
        digest, summaries = self.listings[repo].digest, self.work.summaries
        if digest not in summaries:
            if (summary := self.work.repositories.summary(repo, digest)) is None:
                raise OvertakenError
            summaries[digest] = summary
        self.work.renderings.read_those_of(repo)
        return summaries[digest]

    def link(self, repo: str) -> Link:
        """One that another release stored, or that was made with other libraries, is made anew."""
        stamp, work = self.stamp(repo), self.work
        if stamp not in work.links:
            if stored := work.repositories.link(repo, stamp):
                work.links[stamp] = Link.decode(stored)
            else:
                whole, protos = self.libraries(repo)
                libraries = [*map(self.parsed, whole), *map(self._protos, protos)]
                work.links[stamp] = self.parsed(repo).link(libraries)
                work.unstored_links[stamp] = work.links[stamp].encode()
        return work.links[stamp]

    def parsed(self, repo: str) -> Parsed:
        digest, work = self.listings[repo].digest, self.work
        if digest not in work.parsed:
            work.parsed[digest] = Parsed(self.summary(repo), work.scratch, work.progress, work.workers)
        return work.parsed[digest]

    def stamp(self, repo: str) -> str:
        whole, protos = self.libraries(repo)
        return fingerprints.fingerprint(
            fingerprints.of_ingest(),
            [(name, self.listings[name].content) for name in (repo, *whole)],
            [(name, self.listings[name].protos) for name in protos],
        )

    def libraries(self, repo: str) -> tuple[list[str], list[str]]:
        """Those that it is linked with, at any depth, and those of which it needs only the .proto files."""
        whole = [repo]
        for member in whole:
            whole += sorted(self.providers([member], [LIBRARY]) - {*whole})
        return sorted(whole[1:]), sorted(self.providers([repo], [PROTO]) - {*whole})

    def providers(self, repos: Iterable[str], kinds: Collection[str]) -> set[str]:
        needs = {name for repo in repos for name in self.index.names(repo).needs}
        return self.index.offering(needs, kinds) & self.listings.keys()

    def users(self, repos: Iterable[str], kinds: Collection[str]) -> set[str]:
        offers = {name for repo in repos for name in self.index.names(repo).offers}
        return self.index.needing(offers, kinds) & self.listings.keys()

    def _protos(self, repo: str) -> Parsed:
        summary, work = self.summary(repo), self.work
        files = {path: file for path, file in summary.files.items() if path.endswith(".proto")}
        return Parsed(
            msgspec.structs.replace(summary, files=files), work.scratch, work.progress, work.workers
        )
