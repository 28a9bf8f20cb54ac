"""The scan stage: the files of every root with their digests, and each skipped one with its reason."""

import functools
from collections.abc import Mapping
from pathlib import Path

from graph_model.content import digest_of, text_of
from graph_model.errors import KgError
from graph_model.place import split_key
from graph_model.settings import ScanSettings
from graph_model.tree import Checkout, Tree
from ingest.cache import Cache
from ingest.scan import git
from ingest.scan.enclosing import enclosing_of
from ingest.scan.scanner import Scanner
from ingest.state import Kept, State

_SCANNER = Kept[Scanner]()


class Scan:
    def __init__(
        self,
        roots: Mapping[str, Path],
        settings: ScanSettings,
        cache: Cache,
        untrusted: bool = False,
        substitutes: Mapping[str, Path | None] = {},
        places: Mapping[str, str] = {},
        state: State | None = None,
    ) -> None:
        """`substitutes` make it a scan of another revision: for a file, the path to read instead, or None.

        A worktree's root has the place of the checkout that it stands for, where `../infra` leads from.
        """
        self.roots = roots
        self._substitutes = substitutes
        state = state or State()
        scanner = _SCANNER.take(state)  # One that is cut short is not to be used again.
        if scanner is None or scanner.basis != (roots, settings, untrusted):
            scanner = Scanner(roots, settings, untrusted, cache)
        scanner.update(cache)
        _SCANNER.set(state, scanner)
        found = scanner.found_with(substitutes)
        self.digests, self.contents_digest = found.digests, f"{found.checksum:x}"
        self.skipped = sorted(dict.fromkeys((*found.skipped.values(), *scanner.unlisted(substitutes))))
        self.problems = sorted(found.problems.values())  # Of files that are read, perhaps wrongly.
        self.outside = scanner.outside  # Each link that was followed out of the roots, and where to.
        self.unsettled: set[str] = set()  # Files that changed after they were scanned.
        heads = {repo: git.head(root) for repo, root in roots.items() if git.in_repository(root)}
        self.commits = {repo: commit for repo, commit in heads.items() if commit}
        placed = {repo: Path(places.get(repo, root)) for repo, root in roots.items()}
        tops = {repo: enclosing_of(root, roots.values(), untrusted) for repo, root in roots.items()}
        enclosing = {repo: top for repo, top in tops.items() if top}
        checkout = functools.cache(self._checkout)
        self.tree = Tree(placed, self.digests, self._text, checkout, self._data, enclosing, scanner.names)
        scanner.names = self.tree.names
        # An earlier revision may have no file in a root.
        for repo in sorted(roots.keys() - {split_key(file)[0] for file in substitutes}):
            self._require_files(repo)

    def path_of(self, file: str) -> Path:
        repo, path = split_key(file)
        return self._substitutes.get(file) or self.roots[repo] / path

    def _require_files(self, repo: str) -> None:
        if not self.tree.is_folder(repo):
            kinds = {problem.kind for problem in self.skipped if problem.place.repo == repo}
            reasons = ", ".join(sorted(kinds)) or "none is there"
            raise KgError(
                f"{self.roots[repo]} holds no file that kg can read ({reasons}). "
                "Check the path; nothing was changed."
            )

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
