"""A project that is edited and linked again, with no database."""

from copy import deepcopy

from cypher.dump import differences, dump_of
from cypher.progress import silent
from ingest.cache import Cache
from ingest.link.stages import STAGE_FAILED
from ingest.pipeline import build
from ingest.scan.survey import Survey
from ingest.state import State
from ingest.write.plan import plan, shares_of


def digests_of(graph):
    return plan(shares_of(graph), {}).digests


class Snapshot:
    def __init__(self, built):
        self.dump, self.digests = dump_of(built.graph), digests_of(built.graph)
        self.problems, self.environments = built.problems, built.environments
        self.documents = built.documents(None)


class Project:
    def __init__(self, folder, files, workers=0):
        self.root = folder / "repo"
        self.cache, self.state = Cache(folder / "cache.sqlite"), State()
        for path, text in files.items():
            self.write(path, text)
        built = self._build(self.cache, self.state, workers)
        self.original = Snapshot(built)
        self.original.environments = deepcopy(built.environments)  # Later updates share them.
        self.graph, self.digests = built.linked.graph, self.original.digests

    def write(self, path, text):
        """None deletes it."""
        if text is None:
            (self.root / path).unlink(missing_ok=True)
            return
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")

    def update(self, restart=False, is_undone=False):
        """Checks the result against a clean build, and that the last graph and the other owners stand.

        With every edit undone, the first build was that clean one.
        """
        if restart:
            self.state.clear()
        last = dump_of(self.graph)
        updated = self._build(self.cache, self.state)
        clean = self.original if is_undone else Snapshot(self._build(Cache(None), State()))
        assert differences(dump_of(updated.graph), clean.dump) == []
        assert updated.linked.before in (None, self.graph) and dump_of(self.graph) == last
        self.graph = updated.linked.graph
        assert (updated.problems, updated.environments) == (clean.problems, clean.environments)
        assert all(problem.kind != STAGE_FAILED for problem in clean.problems)
        assert updated.documents(None) == clean.documents
        part = updated.part(updated.linked.before and updated.changed_since(updated.linked.before))
        kept = {} if part.owners is None else {o: d for o, d in self.digests.items() if o not in part.owners}
        self.digests = kept | digests_of(part.graph)
        assert self.digests == clean.digests
        return updated

    def _build(self, cache, state, workers=0):
        return build(Survey({"repo": self.root}, None, cache, state=state), silent, workers, state)
