"""The reports of `kg publish`, and the part of `kg status` that only a published workspace has."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from kg.render.plain import count, listed
from kg.render.terminal import Styled, cut, heading, line, table, warn

if TYPE_CHECKING:
    from kg.api.publishing import Published
    from kg.api.publishing_many import Attempted
    from query.published import Company, Repository

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


def render_published(published: Published) -> None:
    line(_told(published))
    if published.joined:
        line(f"It was joined with {listed(published.joined)}.")
    if published.result == "published" and published.repository.modified:
        warn("Some files differ from the commit, so links to their lines may be off.")


def render_attempted(outcome: Attempted, number: int, total: int, err: bool) -> None:
    told = (
        _told(outcome.published)
        if outcome.published
        else Styled(f"{outcome.url} failed. {outcome.error}", "red")
    )
    line(Styled(f"[{number}/{total}] ", "dim"), told, err=err)


def render_repositories(company: Company, writer: str | None) -> None:
    rows = (
        (
            one.repo,
            one.identity,
            _commit(one),
            one.committed_at and _age(one.committed_at),
            _age(one.published_at),
        )
        for one in company.repositories
    )
    table(rows, ("repository", "from", "commit", "committed", "published"), indent=2)
    if company.pending:
        state = (
            f"A job ({writer}) is writing"
            if writer
            else "The next `kg publish` finishes a job that was writing"
        )
        line(Styled(f"{state} {listed(company.pending)}. Until then, answers may be incomplete.", "yellow"))


def render_unaccounted(company: Company) -> None:
    for title, noun, unaccounted in (
        ("Images with no published source", ("service", ""), company.images),
        ("Hosts that nothing published deploys", ("service", ""), company.hosts),
        ("Packages that no repository publishes", ("repository", "repositories"), company.packages),
    ):
        if unaccounted.total:
            heading(title)
            rows = (
                (one.name, count(len(one.needed_by), *noun), listed(one.needed_by))
                for one in unaccounted.listed
            )
            table(rows, indent=2)
            cut(len(unaccounted.listed), unaccounted.total, indent=2)
    if company.unfollowed.total:
        heading("Paths and tables too plain to join repositories by, so answers lack any link through them")
        names = company.unfollowed.listed
        table(
            ((one.name, listed(one.needed_by), listed(one.offered_by)) for one in names),
            ("name", "used by", "found in"),
            indent=2,
        )
        cut(len(names), company.unfollowed.total, indent=2)


def _told(published: Published) -> str:
    repository, workspace = published.repository, published.workspace
    at = f" at {repository.commit[:12]}" if repository.commit else ""
    return {
        "published": f"Published {repository.repo}{at} to {workspace} in {published.seconds:.1f} s.",
        "unchanged": f"{workspace} already has {repository.repo}{at}.",
        "superseded": f"{workspace} has {repository.repo}{at}, which is newer. --force would replace it.",
    }[published.result]


def _commit(repository: Repository) -> str:
    return (repository.commit or "")[:12] + " with edits" * repository.modified


def _age(when: str) -> str:
    seconds = int((datetime.now(UTC) - datetime.fromisoformat(when)).total_seconds())
    return next(
        (f"{count(seconds // size, unit)} ago" for unit, size in _UNITS if seconds >= size), "just now"
    )
