"""Which repository a checkout is, and whether its commit comes after the published one."""

import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cypher.repositories import Repositories
from cypher.store import Store
from graph_model.errors import KgError
from graph_model.published import Listing, Provenance
from graph_model.remotes import Forge, link_to, links_of, remote_name
from graph_model.whereabouts import Whereabouts
from ingest.scan import git
from ingest.scan.roots import repo_name, unique_name

_MOST_ANCESTORS = 1000


class Identity(NamedTuple):
    key: str  # As `Provenance.identity`.
    path: str  # Its last two parts name the repository.
    remote: str = ""
    prefix: str = ""


def identity_of(root: Path) -> Identity:
    """By the remote `origin`, or else the first. A folder inside a repository is one of its own."""
    urls = dict(
        line.partition(" ")[::2] for line in _lines(root, "config", "--get-regexp", r"^remote\..*\.url$")
    )
    if not urls:
        return Identity(root.name, root.name)
    url = urls.get("remote.origin.url") or next(iter(urls.values()))
    remote, prefix = remote_name(url), "".join(_lines(root, "rev-parse", "--show-prefix")).rstrip("/")
    start = url.lower().rfind(name := posixpath.basename(remote))
    spelt = posixpath.join(posixpath.dirname(remote), url[start : start + len(name)])
    return Identity(posixpath.join(remote, prefix).rstrip("/"), posixpath.join(spelt, prefix), remote, prefix)


def require_git(root: Path) -> None:
    """A checkout that git refuses would pass for another repository, which has no remote."""
    try:
        if git.in_repository(root):
            git.git(root, "rev-parse", "--git-dir")
    except git.GitError as error:
        raise KgError(f"git cannot read {root}, so kg cannot tell which repository it is: {error}") from None


def published_as(identity: Identity, listings: Mapping[str, Listing]) -> str | None:
    return next((repo for repo, one in listings.items() if one.provenance.identity == identity.key), None)


def name_for(identity: Identity, listings: Mapping[str, Listing]) -> str:
    """The name that it has, or else its remote's, with the owner's name in front if that is taken."""
    return published_as(identity, listings) or unique_name(Path(identity.path), listings, repo_name)


def checkout_at(folder: Path, identities: Mapping[str, str]) -> dict[str, Path]:
    """The published repository that a folder is in, with its root. `identities` leads to their names."""
    top = git.top_of(folder)
    remote = identity_of(top).remote if top else ""
    for root in (folder, *folder.parents):
        is_inside = top is not None and root.is_relative_to(top)
        key = (
            posixpath.normpath(f"{remote}/{root.relative_to(top).as_posix()}")
            if top and remote and is_inside
            else root.name
        )
        if key in identities and (is_inside or not top):
            return {identities[key]: root}
    return {}


def published_repo(store: Store, given: str, published: Mapping[str, Whereabouts]) -> str:
    """By its remote or a checkout of it, or by its name if its removal was cut short."""
    keys = {remote_name(given), *([identity_of(Path(given).resolve()).key] if Path(given).is_dir() else ())}
    if named := [repo for repo, one in published.items() if one.identity in keys]:
        return named[0]
    if given in Repositories(store).pending():
        return given
    raise KgError(
        f"{given} is not published to the workspace {store.workspace}. `kg status` lists those that are."
    )


def provenance_of(root: Path, identity: Identity, forge: Forge | None) -> Provenance:
    """With no `forge`, the remote's host may tell it."""
    if not (commit := "".join(_lines(root, "rev-parse", "--verify", "HEAD"))):
        return Provenance(identity.key)
    links = links_of(identity.remote, commit, forge)
    committer = next(line for line in _commit(root) if line.startswith("committer "))
    return Provenance(
        identity.key,
        commit,
        int(committer.split()[-2]),
        links and link_to(links, identity.prefix).rstrip("/"),
        bool(git.list_files(root).untracked or _edited(root, commit)),
    )


def ancestors_of(root: Path) -> list[str]:
    """The latest. A shallow clone knows at least the parents of its commit."""
    parents = [line.split()[1] for line in _commit(root) if line.startswith("parent ")]
    return list(
        dict.fromkeys(parents + _lines(root, "rev-list", f"--max-count={_MOST_ANCESTORS}", "HEAD", "--")[1:])
    )


def is_late(
    own: Provenance, ancestors: Sequence[str], stored: Provenance, its_ancestors: Sequence[str]
) -> bool:
    """By their history where either side has enough of it, and else by the time of the commits."""
    if not (own.commit and stored.commit) or stored.commit in (own.commit, *ancestors):
        return False
    return own.commit in its_ancestors or own.committed_at < stored.committed_at


def _edited(root: Path, commit: str) -> bool:
    """git also lists the files that were only touched."""
    from ingest.history.revision import Revision

    touched = git.changed_since(root, commit)
    revision = Revision(root, commit) if touched else None
    return any(
        not (root / path).is_file() or revision.content(path) != (root / path).read_bytes()
        for path in touched
        if revision and not (root / path).is_symlink()
    )


def _commit(root: Path) -> list[str]:
    """Its header."""
    lines = _lines(root, "cat-file", "commit", "HEAD")
    return lines[: lines.index("")] if "" in lines else lines


def _lines(root: Path, *arguments: str) -> list[str]:
    try:
        return (
            git.git(root, *arguments).stdout.decode(errors="replace").splitlines()
            if git.in_repository(root)
            else []
        )
    except git.GitError:
        return []
