"""The working trees as they were last scanned. The next scan reads only what has changed since."""

import os
import re
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from graph_model.content import digest_of
from graph_model.place import Place, Problem, split_key
from graph_model.settings import ScanSettings
from graph_model.tree import FileNames
from graph_model.versions import revised
from ingest.cache import Cache
from ingest.scan.boundary import Boundary
from ingest.scan.contents import Content, Contents, content_of
from ingest.scan.ignores import IgnoreFiles
from ingest.scan.listing import Listing
from ingest.scan.roots import require_readable

if TYPE_CHECKING:
    from ingest.scan.notifications import Notifications

FEWEST_WATCHED = 15_000  # Asking about fewer files takes too little time to be worth the user's watches.
# Binary files that deployments are rendered from.
_ARCHIVES = re.compile(r"(^|/)charts/[^/]+\.tgz$")

_Outcome = Content | Problem | None  # A file is read, is left out, or is not there.


class Found(NamedTuple):
    """By file."""

    digests: Mapping[str, str] = {}
    skipped: Mapping[str, Problem] = {}
    problems: Mapping[str, Problem] = {}
    checksum: int = 0  # Of all the files and their digests.

    def after(self, outcomes: Mapping[str, _Outcome]) -> "Found":
        read = {file: one for file, one in outcomes.items() if isinstance(one, Content)}
        digests = {file: one.digest for file, one in read.items() if self.digests.get(file) != one.digest}
        replaced = [
            file for file in outcomes if file in self.digests and (file in digests or file not in read)
        ]
        skipped = {file: one for file, one in outcomes.items() if isinstance(one, Problem)}
        problems = {file: problem for file, one in read.items() if (problem := _encoding_problem(file, one))}
        return Found(
            revised(self.digests, digests, replaced),
            revised(self.skipped, skipped, outcomes),
            revised(self.problems, problems, outcomes),
            self.checksum + _checksum(digests, digests) - _checksum(replaced, self.digests),
        )


class Scanner:
    def __init__(
        self, roots: Mapping[str, Path], settings: ScanSettings, untrusted: bool, cache: Cache
    ) -> None:
        self.basis = dict(roots), settings, untrusted
        self.names: FileNames | None = None  # Of the last tree.
        self._roots, self._settings = dict(roots), settings
        self._boundary = Boundary(roots.values(), is_closed=untrusted)
        self._contents, self._ignore_files = Contents(roots, cache), IgnoreFiles(cache)
        self._listings: dict[str, Listing] = {}
        self._found = Found()
        self._notifications: Notifications | None = None

    def update(self, cache: Cache) -> None:
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            for listing in self._listings.values():
                listing.start_asking_git(threads)
            self._listen()
            self._read_changes(cache)

    def _read_changes(self, cache: Cache) -> None:
        outcomes: dict[str, _Outcome] = {}
        unreadable = [one.place for one in self._found.skipped.values() if one.kind == "unreadable"]
        started, is_relisted = time.time_ns(), False
        for repo, root in self._roots.items():
            require_readable(root, "Check the path and its permissions.")
            listing = self._listings.get(repo)
            earlier = listing.files.copy() if listing else {}
            if listing is None or (paths := listing.refresh(self._notifications)) is None:
                listing = Listing(repo, root, self._settings, self._ignore_files, self._boundary)
                self._listings[repo], paths, is_relisted = (
                    listing,
                    earlier.keys() | listing.files.keys(),
                    True,
                )
            # What kept a file from being read may pass with no change to its status.
            paths.update(place.path for place in unreadable if place.repo == repo)
            for path in sorted(paths):
                file, status = f"{repo}/{path}", listing.files.get(path)
                if status is None:
                    self._contents.forget(file)
                    outcomes[file] = None
                else:
                    read = partial(self._contents.of, file, status, partial(root.joinpath, path), started)
                    outcomes[file] = self._outcome(file, status, read)
        self._found = self._found.after(outcomes)
        if is_relisted:  # Saving takes longer than it would take another process to read a few files again.
            self._contents.save(cache)
            self._ignore_files.save(cache)

    def _listen(self) -> None:
        files = sum(len(listing.files) for listing in self._listings.values())
        if self._notifications:
            self._notifications.listen()
        elif sys.platform == "linux" and files >= FEWEST_WATCHED:
            from ingest.scan.notifications import Notifications

            self._notifications = Notifications(self._roots.values())

    def found_with(self, substitutes: Mapping[str, Path | None]) -> Found:
        """Each is read in a file's place. With None, the file is not there."""
        outcomes: dict[str, _Outcome] = dict.fromkeys(substitutes)
        for file, other in substitutes.items():
            repo, path = split_key(file)
            if other and repo in self._listings:
                read = partial(content_of, file, status := other.stat(), other)
                outcomes[file] = self._listings[repo].exclusion_of(path) or self._outcome(file, status, read)
        return self._found.after(outcomes)

    def unlisted(self, but: Collection[str]) -> Iterator[Problem]:
        """What was left out before any file was opened."""
        for listing in self._listings.values():
            yield from (problem for problem in listing.skipped if problem.place.file not in but)

    @property
    def outside(self) -> dict[str, Path]:
        listings = self._listings.items()
        return {f"{repo}/{path}": target for repo, one in listings for path, target in one.outside.items()}

    def _outcome(self, file: str, status: os.stat_result, read: Callable[[], Content]) -> _Outcome:
        if status.st_size > (largest := self._settings.max_file_bytes):
            message = f"It is over `max_file_bytes` under [scan], {largest:,} bytes."
            return Problem(Place(file), "too large", message)
        try:
            content = read()
        except OSError as error:
            return Problem(Place(file), "unreadable", f"{error.strerror}.")
        if content.nature == "text":
            return content
        repo, path = split_key(file)
        if content.nature == "binary" and not _ARCHIVES.search(path):
            return Problem(Place(file), "binary", "It is not text.")
        if content.nature == "minified" and path not in self._listings[repo].include:
            return Problem(Place(file), "minified", "A tool wrote it. `include` under [scan] reads it.")
        return content


def _checksum(files: Collection[str], digests: Mapping[str, str]) -> int:
    """A sum, so that an edit need not read the others."""
    return sum(int(digest_of(f"{file}\0{digests[file]}".encode()), 16) for file in files)


def _encoding_problem(file: str, content: Content) -> Problem | None:
    if content.is_lossy:
        message = "No encoding fits it, so some of its characters are lost. Save it as UTF-8."
        return Problem(Place(file), "undecodable", message)
    if encoding := content.guessed_encoding:
        message = f"It is not UTF-8, and was read as {encoding}. If that is wrong, save it as UTF-8."
        return Problem(Place(file), "guessed encoding", message)
    return None
