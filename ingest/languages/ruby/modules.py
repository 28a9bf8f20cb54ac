"""What `require` finds, and the gems of a project."""

import posixpath
import re
from collections.abc import Sequence

from graph_model.place import Problem
from graph_model.tree import Tree
from graph_model.versions import came_or_went
from ingest.languages.manifests import by_folder, owner
from ingest.resolve.modules import GlobalSystem, ModuleSystem, Outside, Package
from ingest.resolve.units import Unit

_GEM = re.compile(
    r"""^\s*(?:gem|\w+\.add_\w*dependency)[ (]+["']([\w.-]+)["'](?:,\s*["']([^"']+)["'])?""", re.MULTILINE
)


class RubyModules(GlobalSystem):
    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        super().__init__(tree, units, problems)
        self._gems = by_folder(tree, "*.gemspec", _gems, problems)
        self._projects = dict(self._gems)
        for folder, listed in by_folder(tree, "gemfile", _gems, problems).items():
            self._projects[folder] = self._gems.get(folder, {}) | listed

    def names_changed_since(self, earlier: ModuleSystem) -> set[str] | None:
        """A file is looked for only by its own name."""
        if (names := self.namespaces_changed_since(earlier)) is None:
            return None
        files = came_or_went(earlier.tree.digests, self.tree.digests)
        return names.union(posixpath.basename(file).removesuffix(".rb") for file in files)

    def project_of(self, unit: Unit) -> str:
        return owner(unit.file, self._projects)

    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        project, path = self.project_of(unit), spec.removesuffix(".rb") + ".rb"
        if spec.startswith("."):
            found = self.tree.join(posixpath.dirname(unit.file), path)
            return found if found in self.tree else None
        folders = [f"{project}/{name}" for name in ("lib", "spec", "test")] + [
            f"{gem}/lib" for gem in self._gems
        ]
        if found := next((file for folder in folders if (file := f"{folder}/{path}") in self.tree), None):
            return found
        declared, words = self._projects.get(project, {}), spec.split("/")
        names = ("-".join(words[:count]) for count in range(len(words), 0, -1))
        name = next((name for name in names if name in declared), None)
        return Outside(spec, Package("gem", name, declared[name]) if name else None)

    def library_files(self) -> set[str]:
        return {
            unit.file for unit in self.units if any(unit.file.startswith(f"{gem}/lib/") for gem in self._gems)
        }


def _gems(text: str) -> dict[str, str]:
    return dict(_GEM.findall(text))
