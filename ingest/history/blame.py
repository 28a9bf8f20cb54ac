"""Which commits since a revision wrote some lines, or took them out."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from graph_model.change import Authorship, Commit, Edited
from graph_model.place import split_key
from graph_model.secrets import redact_text
from ingest.history.revision import Revision
from ingest.scan.git import GitError, git, top_of, without_filters

_BLAMED_LINE = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+)", re.MULTILINE)
_MOST_REMOVALS = 3
_LONGEST_TEXT = 200


class Blame:
    def __init__(self, revisions: Mapping[str, Revision]) -> None:
        self._revisions = revisions
        self._writers = cache(self._read_writers)
        self._described = cache(self._describe)

    def of(self, edits: Sequence[Edited]) -> Authorship:
        """The newest commit comes first. What git cannot tell is left out."""
        commits: dict[str, tuple[int, Commit]] = {}
        is_uncommitted = False
        for file, lines, removed in (edit for edit in edits if split_key(edit.file)[0] in self._revisions):
            with suppress(GitError):
                ids = {self._writers(file).get(line, "") for line in lines}
                ids.update(self._remover(file, text) for text in removed[:_MOST_REMOVALS])
                is_uncommitted |= "" in ids
                for id in ids - {"", *self._base(file)}:
                    commits[id] = self._described(file, id)
        newest_first = sorted(commits.values(), key=lambda pair: (-pair[0], pair[1].commit))
        return Authorship([commit for _, commit in newest_first], is_uncommitted)

    def _read_writers(self, file: str) -> dict[int, str]:
        """By line. One that no commit has yet is absent, and one from before the revision has that."""
        top, path = self._located(file)
        if not git(top, "ls-files", "-z", "--", f":(literal){path}").stdout:
            return {}
        base = self._base(file)
        options = "--porcelain", "--no-textconv", "--ignore-revs-file=", *(f"^{id}" for id in base)
        blamed = git(top, "blame", *options, "--", path, variables=without_filters(top)).stdout
        since = set(git(top, "rev-list", "HEAD", *(f"^{id}" for id in base), "--").stdout.split())
        return {
            int(line): id.decode() if id in since else base[0]
            for id, line in _BLAMED_LINE.findall(blamed)
            if id.strip(b"0")
        }

    def _remover(self, file: str, text: str) -> str:
        """Empty if no commit has."""
        top, path = self._located(file)
        options = "--no-textconv", "--no-ext-diff", "--no-show-signature", "--max-count=1", "--format=%H"
        span = "HEAD", *(f"^{id}" for id in self._base(file))
        log = git(top, "log", *options, f"-S{text[:_LONGEST_TEXT]}", *span, "--", f":(literal){path}")
        return log.stdout.decode().strip()

    def _describe(self, file: str, id: str) -> tuple[int, Commit]:
        form = "--format=%ct%x00%h%x00%cs%x00%an%x00%s"
        log = git(self._located(file)[0], "log", "--max-count=1", "--no-show-signature", form, id, "--")
        time, short, date, author, subject = log.stdout.decode(errors="replace").rstrip("\n").split("\0", 4)
        repo, path = split_key(file)
        return int(time), Commit(repo, short, date, redact_text(subject), [path], author)

    def _located(self, file: str) -> tuple[Path, str]:
        """The repository that has it, which may be a submodule, and its path there."""
        repo, path = split_key(file)
        whole = self._revisions[repo].root / path
        top = top_of(whole.parent) or whole.parent
        return top, whole.relative_to(top).as_posix()

    def _base(self, file: str) -> list[str]:
        """That repository's earlier commit. A new submodule has none."""
        revision, top = self._revisions[split_key(file)[0]], self._located(file)[0]
        commit = revision.commits.get(top if top.is_relative_to(revision.root) else revision.root)
        return [commit] if commit else []
