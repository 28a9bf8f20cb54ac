"""Measuring search on the workspace's own code."""

from __future__ import annotations

import os
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from graph_model.errors import KgError
from graph_model.whereabouts import NOWHERE
from kg.api.base import Session

if TYPE_CHECKING:
    from query.search import evaluation
    from query.search.evaluation import Case


class Evaluation(Session):
    def evaluate(
        self,
        questions: str | os.PathLike[str] | None = None,
        *,
        commits: int = 100,
        reranker: str | None = None,
        limit: int = 5,
    ) -> evaluation.Evaluation:
        """Score each stage of search, and list up to `limit` misses.

        `questions` is a file with a JSON object on each line. Without it, the messages of each root's latest
        `commits` are asked, and the functions that they changed are the answers.
        """
        from query.search import evaluation
        from query.search.run import Options

        cases = self._from_history(commits) if questions is None else evaluation.read_cases(Path(questions))
        return evaluation.evaluate(self.store, cases, Options(reranker=reranker), limit, self.progress)

    def _from_history(self, commits: int) -> list[Case]:
        from ingest.history.questions import changes
        from ingest.scan.git import GitError
        from query.search.evaluation import Case

        cases, refusals, roots = [], [], self.roots
        for row in self.store.rows("search/functions"):
            repo, functions = row["repo"], {(path, name) for path, name in row["functions"]}
            if roots[repo].parent == NOWHERE:
                refusals.append(" A published repository's commits are read only in a checkout of it.")
                continue
            try:
                for done, change in enumerate(islice(changes(roots[repo], repo, functions), commits), 1):
                    self.progress("Reading history", done, commits)
                    changed = [f"{path}::{name}" for path, name in change.functions]
                    cases.append(Case(change.message, functions=changed, id=change.commit[:10]))
            except GitError as error:
                refusals.append(f" In {repo}, git says: {error}.")
        if not cases:
            raise KgError(
                "No commit was found that changes a few of today's production functions and says why."
                f"{''.join(dict.fromkeys(refusals))} Give a file of questions: `kg eval FILE`."
            )
        return cases
