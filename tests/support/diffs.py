"""`kg diff` of an edit to a small repository, with no database."""

import kg
from ingest.state import State
from tests.support.repositories import commit, git
from tests.support.trees import write


class Repository:
    """One state serves all its comparisons, so each links only what it edits."""

    def __init__(self, folder, fixture="", *others):
        self.folder, self.others, self.state = write(folder, fixture), others, State()
        commit(folder)

    def edit(self, path, old, new=""):
        text = (self.folder / path).read_text(encoding="utf-8")
        assert old in text, f"{path} lacks {old!r}"
        (self.folder / path).write_text(text.replace(old, new), encoding="utf-8")

    def diff(self, *edits, revisions="HEAD"):
        """An edit is (path, old, new), (path, old) to cut, (path,) to delete, or a fixture to write."""
        for edit in edits:
            if isinstance(edit, str):
                write(self.folder, edit)
            elif len(edit) == 1:
                (self.folder / edit[0]).unlink()
            else:
                self.edit(*edit)
        try:
            return kg.diff(
                self.folder, *self.others, revisions=revisions, repos=[self.folder.name], state=self.state
            )
        finally:
            git(self.folder, "checkout", ".")
            git(self.folder, "clean", "--force", "-d")

    def close(self):
        for worker in self.state.idle_workers:
            worker.end()


def shared_repository(tmp_path_factory, fixture):
    """The body of a module's fixture."""
    repository = Repository(tmp_path_factory.mktemp("diff") / "repo", fixture)
    yield repository
    repository.close()


def told(diff):
    """Each break as `level kind change name`, with its users as `path:line`. A possible one ends in `?`."""
    return {
        f"{one.level} {one.kind} {one.change} {one.name}": [
            f"{user.path.rpartition('/')[2]}:{user.line}{'?' * (user.level == 'warning')}"
            for user in one.users
        ]
        for one in diff.breaks
    }
