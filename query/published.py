"""The state of a published workspace: its repositories, and what they need that none of them accounts for."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

import msgspec

from cypher.repositories import Repositories
from cypher.store import Store
from graph_model.holes import has_hole
from graph_model.published import Listing, PassedOver


class Repository(msgspec.Struct):
    repo: str
    identity: str  # Its remote, or with none the name of its folder.
    commit: str | None
    committed_at: str | None
    published_at: str
    modified: bool  # Whether files differed from the commit.
    url: str | None  # Of its files at that commit.


class Missing(msgspec.Struct):
    name: str
    needed_by: list[str]  # Services, or for a package repositories.


class Unaccounted(msgspec.Struct):
    """The most needed first."""

    total: int
    listed: list[Missing]


class Unfollowed(msgspec.Struct):
    """A path or a table that may link repositories which were not joined."""

    name: str
    needed_by: list[str]
    offered_by: list[str]


class UnfollowedNames(msgspec.Struct):
    """Those that fewest repositories have come first, since they are least likely to be chance."""

    total: int
    listed: list[Unfollowed]


class Company(msgspec.Struct):
    repositories: list[Repository]
    pending: list[str]  # Those whose parts are being written, or were when a job was cut short.
    images: Unaccounted  # That run with no source, but for well-known products.
    hosts: Unaccounted
    packages: Unaccounted
    unfollowed: UnfollowedNames


def company(store: Store, limit: int) -> Company:
    from infra_parsers import images

    repositories = Repositories(store)
    sourceless = (
        (images.repository(row["name"]), row["users"])
        for row in store.rows("published/sourceless")
        if not images.is_stock(row["name"]) and not has_hole(images.bare_name(row["name"]))
    )
    hosts, packages = (
        ((row["name"], row["users"]) for row in store.rows(f"published/outside_{kind}"))
        for kind in ("hosts", "packages")
    )
    listings = repositories.listings()
    return Company(
        list(map(repository_of, listings.values())),
        sorted(repositories.pending()),
        _unaccounted(sourceless, limit),
        _unaccounted(hosts, limit),
        _unaccounted(packages, limit),
        _unfollowed(repositories.passed_over(), listings, limit),
    )


def repository_of(listing: Listing) -> Repository:
    provenance = listing.provenance
    return Repository(
        listing.repo,
        provenance.identity,
        provenance.commit or None,
        _time(provenance.committed_at) if provenance.commit else None,
        _time(listing.published_at),
        provenance.is_modified,
        provenance.links or None,
    )


def counts(store: Store) -> tuple[dict[str, int], dict[str, int]]:
    """Of nodes by label, and of edges by type. No publisher has them all to count."""
    from graph_model.schema.manual import NODES

    (row,) = store.rows("published/counts", labels=[node.label for node in NODES])
    return dict(row["nodes"]), dict(row["edges"])


def _unaccounted(needs: Iterable[tuple[str, list[str]]], limit: int) -> Unaccounted:
    users: dict[str, set[str]] = {}
    for name, more in needs:
        users.setdefault(name, set()).update(more)
    ranked = sorted(users, key=lambda name: (-len(users[name]), name))
    return Unaccounted(len(ranked), [Missing(name, sorted(users[name])) for name in ranked[: limit or None]])


def _unfollowed(
    by_publisher: Mapping[str, list[PassedOver]], listings: Mapping[str, Listing], limit: int
) -> UnfollowedNames:
    """Of two repositories, the one that was published later knows what they have in common."""
    holders: dict[str, tuple[set[str], set[str]]] = {}
    for repo in by_publisher.keys() & listings.keys():
        for one in by_publisher[repo]:
            other = listings.get(one.offered_by if one.needed_by == repo else one.needed_by)
            if other and other.published_at <= listings[repo].published_at:
                needing, offering = holders.setdefault(_title(one.name), (set(), set()))
                needing.add(one.needed_by)
                offering.add(one.offered_by)
    ranked = sorted(holders, key=lambda name: (sum(map(len, holders[name])), name))
    listed = [
        Unfollowed(name, sorted(holders[name][0]), sorted(holders[name][1]))
        for name in ranked[: limit or None]
    ]
    return UnfollowedNames(len(ranked), listed)


def _title(name: str) -> str:
    kind, _, rest = name.partition(":")
    method, _, path = rest.partition(" ")
    return f"table {rest}" if kind == "table" else f"{method.upper()} /{path.removeprefix('*/')}"


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
