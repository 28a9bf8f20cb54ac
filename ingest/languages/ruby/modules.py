"""What `require` finds, and whose constants a file can load."""

import posixpath
from collections.abc import Sequence
from functools import cache

from graph_model.place import Problem
from graph_model.tree import Tree
from graph_model.versions import came_or_went
from ingest.languages.manifests import owner
from ingest.languages.ruby.bundles import Bundles
from ingest.resolve.modules import GlobalSystem, ModuleSystem, Outside, Package
from ingest.resolve.units import Unit


class RubyModules(GlobalSystem):
    knows_dependencies = True

    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        super().__init__(tree, units, problems)
        self._bundles = bundles = Bundles(tree, problems)
        self._project_of = cache(lambda file: owner(file, bundles.projects))

    def names_changed_since(self, earlier: ModuleSystem) -> set[str] | None:
        """A file is looked for only by its own name."""
        if (names := self.namespaces_changed_since(earlier)) is None:
            return None
        files = came_or_went(earlier.tree.digests, self.tree.digests)
        return names.union(posixpath.basename(file).removesuffix(".rb") for file in files)

    def project_of(self, unit: Unit) -> str:
        return self._project_of(unit.file)

    def dependencies(self) -> list[tuple[str, Package]]:
        return [
            (folder, Package("gem", *gem))
            for folder in self._bundles.projects
            for gem in self._bundles.required(folder).items()
        ]

    def can_see(self, unit: Unit, other: Unit) -> bool:
        """An application's constants are its own. It has them in common only with the projects around it."""
        own, theirs = self.project_of(unit), self.project_of(other)
        if f"{own}/".startswith(f"{theirs}/") or theirs.startswith(f"{own}/"):
            return True
        is_shipped = not other.file.startswith((f"{theirs}/spec/", f"{theirs}/test/"))
        return is_shipped and theirs in self._bundles.gems_of(own)

    def view_of(self, unit: Unit) -> list[str]:
        return self._bundles.gems_of(self.project_of(unit))

    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        project, path = self.project_of(unit), spec.removesuffix(".rb") + ".rb"
        if spec.startswith("."):
            found = self.tree.join(posixpath.dirname(unit.file), path)
            return found if found in self.tree else None
        folders = [f"{project}/{name}" for name in ("lib", "spec", "test")]
        folders += (f"{gem}/lib" for gem in self._bundles.gems_of(project))
        if found := next((file for folder in folders if (file := f"{folder}/{path}") in self.tree), None):
            return found
        declared, words = self._bundles.projects.get(project, {}), spec.split("/")
        names = ("-".join(words[:count]) for count in range(len(words), 0, -1))
        name = next((name for name in names if name in declared), None)
        return Outside(spec, Package("gem", name, declared[name]) if name else None)

    def library_files(self) -> set[str]:
        folders = tuple(f"{gem}/lib/" for gem in self._bundles.gems)
        return {unit.file for unit in self.units if unit.file.startswith(folders)}
