"""What a Razor file takes from where it stands: its namespace, and the usings of the folders above it."""

import posixpath
import re
from collections.abc import Sequence

from graph_model import expressions as ex
from graph_model.tree import folders_above
from ingest.resolve.units import Unit

RAZOR_NAMESPACE = "(razor namespace)"
RAZOR_USING = "(razor using)"
_IMPORTS = {".razor": "_imports.razor", ".cshtml": "_viewimports.cshtml"}


def is_razor(file: str) -> bool:
    return file.lower().endswith(tuple(_IMPORTS))


class RazorFiles:
    def __init__(self, units: Sequence[Unit]) -> None:
        razor = [unit for unit in units if is_razor(unit.file)]
        self.files = [unit.file for unit in razor]
        self._namespaces = {unit.file.lower(): _texts(unit, RAZOR_NAMESPACE) for unit in razor}
        self._usings = {unit.file.lower(): _texts(unit, RAZOR_USING) for unit in razor}

    def namespace(self, file: str, project: str, root_namespace: str) -> str:
        if declared := self._namespaces.get(file.lower()):
            return declared[0]
        for imports in _imports_above(file):
            if declared := self._namespaces.get(imports):
                project, root_namespace = posixpath.dirname(imports), declared[0]
                break
        folders = posixpath.dirname(file)[len(project) :].split("/")
        return ".".join(re.sub(r"[^\w.]", "_", part) for part in (root_namespace, *folders) if part)

    def usings(self, file: str) -> list[str]:
        return [using for imports in _imports_above(file) for using in self._usings.get(imports, ())]


def _imports_above(file: str) -> list[str]:
    name = _IMPORTS[posixpath.splitext(file)[1].lower()]
    return [f"{folder}/{name}" for folder in folders_above(file.lower())]


def _texts(unit: Unit, name: str) -> list[str]:
    values = (slot.binding.value for slot in unit.slots(0, name))
    return [value.value for value in values if isinstance(value, ex.Text)]
