"""Which workspace a command means."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cypher.schema import workspace_name_from
from cypher.store import Origin, WorkspaceRecord
from graph_model.errors import NotIngestedError


class Target(NamedTuple):
    """The workspace that an ingest updates."""

    name: str
    roots: list[Path]  # To add.
    origin: Origin | None = None  # Of a new workspace of a worktree.


class UningestedWorktreeError(NotIngestedError):
    """The current folder is in a worktree of an ingested repository, and has no workspace yet."""


def select(records: list[WorkspaceRecord], name: str | None) -> WorkspaceRecord:
    if not records:
        raise NotIngestedError("Nothing has been ingested yet. Run `kg ingest PATH` first.")
    if name is None:
        return holding(records, Path.cwd()) or _default(records)
    for record in records:
        if record.name == name:
            return record
    known = ", ".join(record.name for record in records[:20])
    raise NotIngestedError(
        f"There is no workspace named {name!r}. The latest are: {known}. `kg ingest PATH -w NAME` makes one."
    )


def holding(records: list[WorkspaceRecord], folder: Path) -> WorkspaceRecord | None:
    """The workspace with the nearest root above a folder; of several, the last ingested.

    A worktree is no part of the root that it lies in.
    """
    for above in (folder, *folder.parents):
        if having := [record for record in records if str(above) in record.roots.values()]:
            return min(having, key=lambda record: str(above) not in record.own_roots.values())
        if _is_worktree(above):
            break
    return None


def of_repository(records: list[WorkspaceRecord], folder: Path) -> str | None:
    """The workspace that holds a folder, has a root in its git repository, or was ingested from below it."""
    from ingest.scan.git import top_of
    from ingest.scan.worktrees import origin_of

    if record := holding(records, folder):
        return record.name
    if origin := origin_of(records, [folder], or_above=True):
        return origin.workspace
    top = top_of(folder)
    for record in records:
        roots = [Path(root) for root in record.own_roots.values()]
        if any(top_of(root) == top if top else root.is_relative_to(folder) for root in roots):
            return record.name
    return None


def target(records: list[WorkspaceRecord], name: str | None, roots: Sequence[Path]) -> Target:
    from ingest.scan.roots import unique_name
    from ingest.scan.worktrees import counterparts, origin_of

    if not roots and name is not None:
        return Target(select(records, name).name, [])
    if not roots and (record := holding(records, Path.cwd())):
        return Target(record.name, [])
    folders, taken = list(roots or [Path.cwd()]), {record.name for record in records}
    if name in taken:
        return Target(str(name), folders)
    asked = set(map(str, folders))
    sharing = [record for record in records if asked & set(record.roots.values())]
    origin = origin_of(records, folders, or_above=not roots)
    if origin:
        own = counterparts({repo: Path(place) for repo, place in origin.places.items()}, folders)
        folders = list(roots or (own[repo] for repo in origin.places if repo in own))
        sharing = [record for record in sharing if set(map(str, own.values())) & set(record.roots.values())]
    if name is None and sharing:
        return Target(min(sharing, key=lambda record: _distance(record, asked)).name, folders)
    if origin:
        return Target(name or _name_of_worktree(origin, next(iter(own.values())), taken), folders, origin)
    return Target(name or unique_name(folders[0], taken, workspace_name_from), folders)


def _distance(record: WorkspaceRecord, asked: set[str]) -> tuple[bool, int]:
    return asked.isdisjoint(record.own_roots.values()), len(asked ^ set(record.roots.values()))


def _default(records: list[WorkspaceRecord]) -> WorkspaceRecord:
    """The last ingested that is not a worktree's. In a worktree, another checkout would mislead."""
    here = Path.cwd()
    if any(map(_is_worktree, (here, *here.parents))):
        from ingest.scan.worktrees import origin_of

        if origin := origin_of(records, [here], or_above=True):
            raise UningestedWorktreeError(
                f"This git worktree has no workspace yet. Run `kg ingest` here, which starts from "
                f"{origin.workspace}, or add `--workspace {origin.workspace}` to ask about that checkout."
            )
    return min(records, key=lambda record: record.origin is not None)


def _is_worktree(folder: Path) -> bool:
    if not os.path.isfile(folder / ".git"):  # noqa: PTH113 - pathlib raises without permission.
        return False
    from ingest.scan.git import is_linked_worktree  # It is slow to load, and seldom needed.

    return is_linked_worktree(folder)


def _name_of_worktree(origin: Origin, root: Path, taken: set[str]) -> str:
    """`shop-fix`, whether its folder is named `fix` or `shop-fix`."""
    from ingest.scan.git import top_of
    from ingest.scan.roots import unique_name

    def spell(folder: str) -> str:
        has_origin = folder.startswith(origin.workspace)
        return workspace_name_from(folder if has_origin else f"{origin.workspace}-{folder}")

    return unique_name(top_of(root) or root, taken, spell)
