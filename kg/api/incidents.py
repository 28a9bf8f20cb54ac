"""What decides how code behaves, and which of it has changed lately."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

from cypher.progress import Progress
from ingest.state import State
from kg.api.comparing import Comparing, Inputs, comparison_of, uncompared

if TYPE_CHECKING:
    from query.explain.failure import Failure
    from query.explain.report import Explanation
    from query.explain.since.answer import Since
    from query.unseen import UnseenItem


class Incidents(Comparing):
    def explain(
        self, target: str, *, environment: str | None = None, since: str | None = None, limit: int = 0
    ) -> Explanation:
        """All that decides how code behaves in one environment, by default the most production-like.

        The target is a stack trace, a logged message, a name or a question. With `since`, a revision or a
        date, the answer also ranks the changes from then to the working tree by how they reach that code.
        """
        from ingest.history import recent_commits
        from ingest.scan.git import GitError, is_shallow
        from query.explain import report

        def changes(failure: Failure) -> tuple[Since, list[UnseenItem]]:
            inputs, state = self._comparable()
            answer, unseen = what_changed(inputs, since or "", failure, state, self.progress, limit)
            absent = sorted(self.published.keys() - inputs.roots.keys())
            return answer, unseen + _not_compared(dict.fromkeys(absent, "is not checked out here"))

        answer = report.explain(self.store, target, environment, limit, None if since is None else changes)
        files = report.files_of(answer)
        answer.commits = recent_commits(roots := self.roots, files)
        for repo, root in roots.items():
            with suppress(GitError):
                if any(owner == repo for owner, _ in files) and is_shallow(root):
                    answer.shallow_repos.append(repo)
        return answer


def what_changed(
    inputs: Inputs, since: str, failure: Failure, state: State, progress: Progress, limit: int
) -> tuple[Since, list[UnseenItem]]:
    """With what could not be compared. It needs no database."""
    from ingest.history.blame import Blame
    from ingest.history.moments import baselines
    from ingest.history.revision import Revision
    from query.explain.since.report import changes_since, unseen_changes

    compared = baselines(inputs.roots, since, datetime.now().astimezone())
    bases = {one.repo: Revision(inputs.roots[one.repo], one.commit) for one in compared}
    with comparison_of(inputs, bases, {}, state, progress) as comparison:
        answer = changes_since(comparison, failure, since, compared, Blame(bases).of, limit)
        unseen = [*uncompared(bases), *unseen_changes(comparison, failure)]
    reasons = {repo: "has no git history" for repo in inputs.roots if repo not in bases}
    reasons |= {one.repo: "has no commit so old" for one in compared if one.is_first}
    return answer, unseen + _not_compared(reasons)


def _not_compared(reasons: dict[str, str]) -> list[UnseenItem]:
    from query.unseen import UnseenItem

    sentence = "The root {} {}, so some of its changes may be missing."
    remedy = "Check by hand what has changed there."
    return [
        UnseenItem(repo, None, None, sentence.format(repo, why), remedy, "file")
        for repo, why in reasons.items()
    ]
