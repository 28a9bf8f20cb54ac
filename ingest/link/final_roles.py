"""A folder that production code imports is production code, whatever its name."""

from collections.abc import Iterable, Mapping

from graph_model.graph import Graph
from graph_model.ids import file_id
from graph_model.versions import changed_keys, revised
from ingest.link.linked_file import LinkedFile
from ingest.link.roles import Judgement

_PRODUCTION = Judgement("production")


class FinalRoles:
    def __init__(self) -> None:
        self.judgements: Mapping[str, Judgement] = {}  # Of all files.
        self._judged: Mapping[str, Judgement] = {}
        self._doubtful: dict[str, str] = {}  # By a file's id, the folder whose name alone gave it its role.
        self._imported: dict[str, set[str]] = {}  # By file, those of these folders that it imports from.
        self._withdrawn: set[str] = set()

    def update(
        self, judged: Mapping[str, Judgement], linked: Mapping[str, LinkedFile], relinked: Iterable[str]
    ) -> set[str]:
        """`judged` is from before imports have their say. Gives the files whose role may have changed."""
        changed = changed_keys(self._judged, judged)
        for file in changed:
            self._doubtful.pop(file_id(file), None)
            if (judgement := judged.get(file)) and judgement.folder and judgement.role != "generated":
                self._doubtful[file_id(file)] = judgement.folder
        # Whoever imports a file that came or went has been linked again.
        is_recast = not self._judged or any(file in judged and file in self._judged for file in changed)
        for file in {*changed, *relinked, *(linked if is_recast else ())}:
            self._imported.pop(file, None)
            if (
                self._doubtful
                and file in linked
                and (folders := self._folders_imported_by(linked[file].graph))
            ):
                self._imported[file] = folders
        withdrawn = self._used_folders(judged)
        if turned := withdrawn ^ self._withdrawn:
            changed.update(file for file, judgement in judged.items() if judgement.folder in turned)
        final = {file: _final(judged[file], withdrawn) for file in sorted(changed) if file in judged}
        self.judgements, self._judged, self._withdrawn = (
            revised(self.judgements, final, changed),
            judged,
            withdrawn,
        )
        return changed

    def _folders_imported_by(self, graph: Graph) -> set[str]:
        targets = (target for _, type, target, _ in graph.edges if type == "IMPORTS")
        return set(filter(None, map(self._doubtful.get, targets)))

    def _used_folders(self, judged: Mapping[str, Judgement]) -> set[str]:
        used: set[str] = set()
        while True:
            importers = (file for file in self._imported if _final(judged[file], used).role == "production")
            if not (more := set[str]().union(*map(self._imported.__getitem__, importers)) - used):
                return used
            used |= more


def _final(judgement: Judgement, withdrawn: set[str]) -> Judgement:
    return _PRODUCTION if judgement.folder in withdrawn else judgement
