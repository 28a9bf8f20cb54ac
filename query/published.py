"""The state of a published workspace: its repositories, and what they need that none of them accounts for."""

from collections.abc import Iterable
from datetime import UTC, datetime

import msgspec

from cypher.repositories import Repositories
from cypher.store import Store
from graph_model.holes import has_hole
from graph_model.published import Listing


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


class Company(msgspec.Struct):
    repositories: list[Repository]
    pending: list[str]  # Those whose parts are being written, or were when a job was cut short.
    images: Unaccounted  # That run with no source, but for well-known products.
    hosts: Unaccounted
    packages: Unaccounted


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
    return Company(
        list(map(repository_of, repositories.listings().values())),
        sorted(repositories.pending()),
        *(_unaccounted(needs, limit) for needs in (sourceless, hosts, packages)),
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


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
