"""Finding the file that a template's name stands for, as the frameworks' loaders do."""

import glob
import posixpath
from collections.abc import Iterable, Sequence

from graph_model.place import Problem, split_key
from graph_model.tree import Tree, folders_above
from graph_model.versions import came_or_went
from ingest.resolve.modules import ModuleSystem, Outside
from ingest.resolve.units import Unit

_FOLDERS = ("templates", "template", "jinja2", "views")
_USUAL_FOLDERS = (*_FOLDERS, "resources/templates", "resources/views")


class TemplateModules(ModuleSystem):
    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        super().__init__(tree, units, problems)
        self._files = {unit.file for unit in units}

    def names_changed_since(self, earlier: ModuleSystem) -> set[str] | None:
        """A template is looked for only by its own name."""
        if not isinstance(earlier, TemplateModules):
            return None
        files = came_or_went(earlier.tree.digests, self.tree.digests) | (self._files ^ earlier._files)
        return set(map(posixpath.basename, files))

    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        files = find_template(self.tree, unit.file, spec) if spec else [unit.file]
        return files[0] if len(files) == 1 and files[0] in self._files else Outside(spec)


def find_template(tree: Tree, user: str, name: str) -> list[str]:
    """The files with this path in a folder of templates. More than one when none is nearer to the user."""
    if name.startswith("."):
        file = tree.join(posixpath.dirname(user), name)
        return [file] if file and file in tree else []
    paths = (f"{above}/{folder}/{name}" for above in folders_above(user) for folder in _USUAL_FOLDERS)
    if file := next(filter(tree.__contains__, paths), None):
        return [file]
    endings = tuple(f"/{folder}/{name.lstrip('/')}" for folder in _FOLDERS)
    files = tree.named(glob.escape(posixpath.basename(name).lower()))
    return nearest(user, (file for file in files if file.endswith(endings)))


def nearest(user: str, files: Iterable[str]) -> list[str]:
    """Those of the user's root that share most folders with it."""
    root = split_key(user)[0]
    shared = {
        file: posixpath.commonpath([user, file]).count("/") for file in files if split_key(file)[0] == root
    }
    most = max(shared.values(), default=0)
    return [file for file, count in shared.items() if count == most]
