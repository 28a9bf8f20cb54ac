"""The scan stage: the files of every root with their digests, and each skipped one with its reason."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path

from graph_model.content import digest_of, text_of
from graph_model.errors import KgError
from graph_model.place import Place, Problem, split_key
from graph_model.settings import ScanSettings
from graph_model.tree import Checkout, Tree
from ingest.cache import Cache
from ingest.scan import git
from ingest.scan.contents import Content, Contents
from ingest.scan.enclosing import enclosing_of
from ingest.scan.ignores import IgnoreFiles
from ingest.scan.listing import Boundary, Listing
from ingest.scan.roots import require_readable

# Binary files that deployments are rendered from.
_ARCHIVES = re.compile(r"(^|/)charts/[^/]+\.tgz$")


class Scan:
    def __init__(
        self,
        roots: Mapping[str, Path],
        settings: ScanSettings,
        cache: Cache,
        untrusted: bool = False,
        substitutes: Mapping[str, Path | None] = {},
        places: Mapping[str, str] = {},
    ) -> None:
        """`substitutes` make it a scan of another revision: for a file, the path to read instead, or None.

        A worktree's root has the place of the checkout that it stands for, where `../infra` leads from.
        """
        self.roots = roots
        self._substitutes = substitutes
        self.outside: dict[str, Path] = {}  # Each link that was followed out of the roots, and where to.
        self._boundary = Boundary(roots.values(), is_closed=untrusted)
        self.digests: dict[str, str] = {}
        self.skipped: list[Problem] = []
        self.problems: list[Problem] = []  # Of files that are read, perhaps wrongly.
        self.commits: dict[str, str] = {}
        self.unsettled: set[str] = set()  # Files that changed after they were scanned.
        contents, ignore_files = Contents(roots, cache), IgnoreFiles(cache)
        for repo in roots:
            self._scan_root(repo, settings, contents, ignore_files)
        contents.save()
        ignore_files.save()
        self.skipped.sort()
        placed = {repo: Path(places.get(repo, root)) for repo, root in roots.items()}
        tops = {repo: enclosing_of(root, roots.values(), untrusted) for repo, root in roots.items()}
        enclosing = {repo: top for repo, top in tops.items() if top}
        self.tree = Tree(
            placed, self.digests, self._text, functools.cache(self._checkout), self._data, enclosing
        )

    def path_of(self, file: str) -> Path:
        repo, path = split_key(file)
        return self._substitutes.get(file) or self.roots[repo] / path

    def _scan_root(
        self, repo: str, settings: ScanSettings, contents: Contents, ignore_files: IgnoreFiles
    ) -> None:
        root = self.roots[repo]
        require_readable(root, "Check the path and its permissions.")
        listing = Listing(repo, root, settings, ignore_files, self._boundary)
        substituted = [file for file in self._substitutes if split_key(file)[0] == repo]
        for file in substituted:
            listing.substitute(split_key(file)[1], self._substitutes[file])
        before = len(self.digests)
        for path in listing.files:
            try:
                self._take(repo, path, listing, settings.max_file_bytes, contents)
            except OSError as error:
                listing.skip(path, "unreadable", f"{error.strerror}.")
        if len(self.digests) == before and not substituted:  # An earlier revision may have no file here.
            reasons = ", ".join(sorted({problem.kind for problem in listing.skipped})) or "none is there"
            raise KgError(
                f"{root} holds no file that kg can read ({reasons}). Check the path; nothing was changed."
            )
        self.skipped += listing.skipped
        self.outside |= {f"{repo}/{path}": target for path, target in listing.outside.items()}
        if git.in_repository(root) and (commit := git.head(root)):
            self.commits[repo] = commit

    def _take(self, repo: str, path: str, listing: Listing, largest: int, contents: Contents) -> None:
        file, status = f"{repo}/{path}", listing.files[path]
        if status.st_size > largest:
            listing.skip(path, "too large", f"It is over `max_file_bytes` under [scan], {largest:,} bytes.")
            return
        content = contents.of(file, status, self.path_of)
        if content.nature == "binary" and not _ARCHIVES.search(path):
            listing.skip(path, "binary", "It is not text.")
        elif content.nature == "minified" and path not in listing.include:
            listing.skip(path, "minified", "A tool wrote it. `include` under [scan] reads it.")
        else:
            self.digests[file] = content.digest
            self._report_encoding(file, content)

    def _report_encoding(self, file: str, content: Content) -> None:
        if content.is_lossy:
            message = "No encoding fits it, so some of its characters are lost. Save it as UTF-8."
            self.problems.append(Problem(Place(file), "undecodable", message))
        elif encoding := content.guessed_encoding:
            message = f"It is not UTF-8, and was read as {encoding}. If that is wrong, save it as UTF-8."
            self.problems.append(Problem(Place(file), "guessed encoding", message))

    def _checkout(self, repo: str) -> Checkout:
        return git.checkout(self.roots[repo]) if git.in_repository(self.roots[repo]) else Checkout()

    def _text(self, file: str) -> str:
        return text_of(self._data(file))

    def _data(self, file: str) -> bytes:
        expected = self.digests[file]
        try:
            data = self.path_of(file).read_bytes()
        except OSError:
            data = b""
        if digest_of(data) != expected:
            self.unsettled.add(file)
        return data
