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
from ingest.publish.index import NameIndex, StoredNames
from ingest.publish.linking import Link, Parsed
from ingest.publish.outlines import Depth, outline_of
from ingest.publish.packages import LIBRARY, PROTO
from ingest.publish.renderings import Renderings
from ingest.publish.sources import source_names
from ingest.publish.summaries import tree_of
from ingest.state import State

_PROPERTIES = {Depth.WHOLE: "link", Depth.OUTLINE: "outline", Depth.SURFACE: "surface"}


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
    sources: dict[str, Names] = field(default_factory=dict)  # By digest.
    links: dict[tuple[str, Depth], Link] = field(default_factory=dict)  # By stamp.
    # By stamp, those that were made here, and once they are encoded the properties that will hold them.
    unstored_links: dict[str, dict[str, object]] = field(default_factory=dict)
    is_stale: dict[str, bool] = field(default_factory=dict)  # By stamp: whether another was stored.
    assembled: State = field(default_factory=State)
    names: StoredNames = field(init=False)
    _version: float | None = None  # Of the workspace, when the listings were last read.

    def __post_init__(self) -> None:
        self.names = StoredNames(self.repositories)

    def listings(self) -> dict[str, Listing]:
        """As they are now. If anything has been written since the last time, names are read again too."""
        record = self.repositories.store.record()
        version = record.ingested_at if record and record.finished else None
        if version is None or version != self._version:
            self.names, self._version = StoredNames(self.repositories), version
        return self.repositories.listings()

    @cached_property
    def renderings(self) -> Renderings:
        return Renderings(self.repositories)


class Company:
    def __init__(
        self, work: Work, listings: dict[str, Listing], pinned: dict[str, Names] | None = None
    ) -> None:
        self.work = work
        self.listings = listings
        self.index = NameIndex(work.names, len(listings), pinned or {})

    def summary(self, repo: str) -> RepositorySummary:
        digest, summaries = self.listings[repo].digest, self.work.summaries
        if digest not in summaries:
            if (summary := self.work.repositories.summary(repo, digest)) is None:
                raise OvertakenError
            summaries[digest] = summary
        self.work.renderings.read_those_of(repo)
        return summaries[digest]

    def link(self, repo: str, depth: Depth) -> Link:
        """One that another release stored, or that was made with other libraries, is made anew."""
        stamp, work = self.stamp(repo), self.work
        if (stamp, depth) not in work.links:
            if stamp not in work.unstored_links and (
                stored := work.repositories.link(repo, _PROPERTIES[depth], stamp)
            ):
                link = Link.decode(stored)
            elif depth < Depth.WHOLE:
                link = outline_of(self.link(repo, Depth(depth + 1)), depth)
            else:
                whole, protos = self.libraries(repo)
                libraries = [*map(self.parsed, whole), *map(self._protos, protos)]
                link, work.unstored_links[stamp] = self.parsed(repo).link(libraries), {}
            work.links[stamp, depth] = link
        return work.links[stamp, depth]

    def encode_new_link(self, repo: str) -> None:
        stamp, unstored = self.stamp(repo), self.work.unstored_links
        if unstored.get(stamp) == {}:
            encoded = {name: self.link(repo, depth).encode() for depth, name in _PROPERTIES.items()}
            unstored[stamp] = {"stamp": stamp, **encoded}

    def parsed(self, repo: str) -> Parsed:
        digest, work = self.listings[repo].digest, self.work
        if digest not in work.parsed:
            work.parsed[digest] = Parsed(self.summary(repo), work.scratch, work.progress, work.workers)
        return work.parsed[digest]

    def sources(self, repo: str) -> Names:
        digest, known = self.listings[repo].digest, self.work.sources
        if digest not in known:
            known[digest] = source_names(tree_of([self.summary(repo)]), repo)
        return known[digest]

    def stamp(self, repo: str) -> str:
        whole, protos = self.libraries(repo)
        return fingerprints.fingerprint(
            fingerprints.of_ingest(),
            [(name, self.listings[name].content) for name in (repo, *whole)],
            [(name, self.listings[name].protos) for name in protos],
        )

    def is_stale(self, repo: str) -> bool:
        stamp, known = self.stamp(repo), self.work.is_stale
        if stamp not in known:
            known[stamp] = self.work.repositories.stamp(repo) != stamp
        return known[stamp]

    def libraries(self, repo: str) -> tuple[list[str], list[str]]:
        """Those that it is linked with, at any depth, and those of which it needs only the .proto files."""
        whole = [repo]
        for member in whole:
            whole += sorted(self.providers([member], [LIBRARY]) - {*whole})
        return sorted(whole[1:]), sorted(self.providers([repo], [PROTO]) - {*whole})

    def providers(self, repos: Iterable[str], kinds: Collection[str]) -> set[str]:
        needs = {name for repo in repos for name in self.index.names(repo).needs}
        return self.index.offering(needs, kinds).keys() & self.listings.keys()

    def users(self, repos: Iterable[str], kinds: Collection[str]) -> set[str]:
        offers = {name for repo in repos for name in self.index.names(repo).offers}
        return self.index.needing(offers, kinds).keys() & self.listings.keys()

    def _protos(self, repo: str) -> Parsed:
        summary, work = self.summary(repo), self.work
        files = {path: file for path, file in summary.files.items() if path.endswith(".proto")}
        return Parsed(
            msgspec.structs.replace(summary, files=files), work.scratch, work.progress, work.workers
        )
