"""The addresses of lines on GitHub and GitLab."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from graph_model.remotes import line_url, link_to
from graph_model.whereabouts import Whereabouts
from ingest.history.revision import Revision
from ingest.scan import git


class Links:
    """At the given revision of a root, or else at its HEAD, for the files that are not edited."""

    def __init__(
        self,
        roots: Mapping[str, Path],
        revisions: Mapping[str, Revision],
        published: Mapping[str, Whereabouts],
    ) -> None:
        """A repository that is no root links to its published commit."""
        self._published = {repo: one.links for repo, one in published.items() if repo not in roots}
        self._roots = roots
        self._given = revisions
        self._checkout = cache(git.checkout)
        self._revision = cache(self._revision_of)

    def to(self, repo: str, path: str, line: int | None) -> str | None:
        if (links := self._published.get(repo)) is not None:
            return link_to(links, path, line) if links else None
        revision = self._revision(repo)
        blob = revision.blobs.get(path) if revision else None
        if not revision or not blob or (repo not in self._given and path in revision.candidates):
            return None
        checkout = self._checkout(blob.repository)  # A submodule has a remote of its own.
        inside = Path(checkout.prefix, (revision.root / path).relative_to(blob.repository)).as_posix()
        return next(
            filter(None, (line_url(remote, blob.commit, inside, line) for remote in checkout.remotes)), None
        )

    def _revision_of(self, repo: str) -> Revision | None:
        root = self._roots[repo]
        if repo in self._given or not (git.in_repository(root) and self._checkout(root).remotes):
            return self._given.get(repo)
        return Revision(root, head) if (head := git.head(root)) else None
