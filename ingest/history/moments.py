"""From a revision or a date to the commit that each root was at then."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from graph_model.change import Baseline
from graph_model.errors import KgError
from ingest.history.ranges import commit_named
from ingest.scan.git import GitError, git, head, in_repository, is_shallow

_FORMS = "A date is written as 2026-12-01, 2026-12-01T14:30, 2026-12-01T14:30+01:00, 2h or `3 days ago`."
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?")
_SPAN = re.compile(r"(\d{1,6})[ .]?(s|m|h|d|w|(?:sec|second|min|minute|hour|day|week)s?)(?:[ .]ago)?")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
# git reads any text in `@{...}` as a date, and what it does not understand as now.
_NO_SINGLE_REVISION = re.compile(r"\.\.|@\{(?!(?:-?\d{1,4}|u|upstream|push)\})|[\x00-\x1f]")


def parse_time(written: str, now: datetime) -> datetime | None:
    """None if it has no form of a date. A time with no zone is in that of this machine."""
    try:
        if span := _SPAN.fullmatch(written):
            return now - timedelta(**{_UNITS[span[2][0]]: int(span[1])})
        if _DATE.fullmatch(written.upper()):
            iso = re.sub(r" (?=Z|[+-])", "", written.upper().replace("UTC", "Z"))
            return datetime.fromisoformat(iso).astimezone()
    except (ValueError, OverflowError) as error:
        raise KgError(f"{written!r} is no date: {error}.") from None
    return None


def baselines(roots: Mapping[str, Path], written: str, now: datetime) -> list[Baseline]:
    """For each root that has commits. A revision gives its date to the roots that lack it."""
    written = written.strip()
    versioned = {repo: root for repo, root in roots.items() if in_repository(root) and head(root)}
    if not versioned:
        raise KgError("No root of the workspace is in a git repository with commits, so it has no history.")
    if not written or _NO_SINGLE_REVISION.search(written):
        raise KgError(f"{written!r} is not one revision or a date. {_FORMS}")
    named = {}
    for repo, root in versioned.items():
        with suppress(GitError):
            named[repo] = _baseline(repo, root, commit_named(root, written))
    moment = parse_time(written, now)
    if moment and named:
        repo, baseline = next(iter(named.items()))
        raise KgError(
            f"{written!r} is both a date and a revision of {repo}. Write {baseline.commit[:12]} for the "
            f"revision, or {moment.isoformat(timespec='seconds')} for the date."
        )
    if not (moment or named):
        shallow = [repo for repo, root in versioned.items() if is_shallow(root)]
        advice = f" {shallow[0]} is a shallow clone: run `git fetch --unshallow` there." if shallow else ""
        raise KgError(f"{written!r} is no revision of any root, and no date. {_FORMS}{advice}")
    if moment and moment > now:
        raise KgError(f"{written!r} is in the future: it is now {now.isoformat(timespec='minutes')}.")
    moment = moment or min(datetime.fromisoformat(baseline.date) for baseline in named.values())
    chosen = [named.get(repo) or _as_of(repo, root, moment) for repo, root in versioned.items()]
    if all(baseline.is_first for baseline in chosen):
        first = min(chosen, key=lambda baseline: datetime.fromisoformat(baseline.date))
        raise KgError(
            f"No commit is as old as {written!r}. The first is {first.commit[:12]}, of {first.date}."
        )
    return chosen


def _as_of(repo: str, root: Path, moment: datetime) -> Baseline:
    """By first parents, since a branch's commits count from when they were merged."""
    try:
        log = git(root, "rev-list", "--first-parent", "--timestamp", "HEAD", "--").stdout.decode()
    except GitError as error:
        raise KgError(f"git cannot read the history of {repo}: {error}") from None
    commits = [line.split() for line in log.splitlines()]
    if commit := next((id for time, id in commits if int(time) <= moment.timestamp()), None):
        return _baseline(repo, root, commit)
    oldest = _baseline(repo, root, commits[-1][1])
    if is_shallow(root):
        raise KgError(
            f"{repo} is a shallow clone whose history starts at {oldest.date}, after "
            f"{moment.isoformat(timespec='seconds')}. Run `git fetch --unshallow` there."
        )
    oldest.is_first = True
    return oldest


def _baseline(repo: str, root: Path, commit: str) -> Baseline:
    time = git(root, "rev-list", "--max-count=1", "--timestamp", commit, "--").stdout.split()[0]
    return Baseline(repo, commit, datetime.fromtimestamp(int(time)).astimezone().isoformat())
