"""Crates and their trees of modules. A module's space is its file.

An import is `crate`, `self`, `super`, `./a/b` for `mod b;` inside an inline module a, or a crate's name.
"""

import posixpath
import tomllib
from collections.abc import Sequence

from graph_model.place import Problem
from graph_model.tree import Tree, folders_above
from ingest.languages.manifests import by_folder, owner, table, texts
from ingest.resolve.modules import ModuleSystem, Outside, Package
from ingest.resolve.units import Unit

_CRATES = "crates:"  # Starts the key of the space that holds a project's dependencies.
_ROOT_FOLDERS = ("bin", "tests", "examples", "benches")
_SECTIONS = ("dependencies", "dev-dependencies", "build-dependencies")


class CargoModules(ModuleSystem):
    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        super().__init__(tree, units, problems)
        self._projects = by_folder(tree, "cargo.toml", tomllib.loads, problems)
        self._libraries = {
            _name(table(manifest, "lib").get("name") or table(manifest, "package").get("name")): file
            for folder, manifest in self._projects.items()
            if (file := tree.join(folder, str(table(manifest, "lib").get("path", "src/lib.rs"))))
            and file in tree
        }
        self._parents: dict[str, str] = {}
        for unit in units:
            for written in unit.facts.imports:
                if written.spec.startswith("./") and (file := self._declared(unit.file, written.spec[2:])):
                    self._parents.setdefault(file, unit.file)

    def project_of(self, unit: Unit) -> str:
        return owner(unit.file, self._projects)

    def shares_names(self, unit: Unit) -> bool:
        return True

    def enclosing(self, unit: Unit, space: str) -> Sequence[str]:
        return [_CRATES + self.project_of(unit)]

    def child(self, space: str, name: str) -> str | Outside | None:
        return self._library(space.removeprefix(_CRATES), name) if space.startswith(_CRATES) else None

    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        if spec.startswith("./"):
            return self._declared(unit.file, spec[2:])
        if spec in ("crate", "self") or spec.startswith("super"):
            line = [unit.file]
            while (parent := self._parents.get(line[-1])) and parent not in line:
                line.append(parent)
            return line[-1] if spec == "crate" else next(iter(line[spec.count("super") :]), None)
        project = self.project_of(unit)
        return self._library(project, spec) or Outside(spec, self._dependency(project, spec))

    def library_files(self) -> set[str]:
        libraries = set(self._libraries.values())
        return {unit.file for unit in self.units if self.resolve(unit, "crate") in libraries}

    def _library(self, project: str, name: str) -> str | None:
        dependency = self._dependency(project, name)
        file = self._libraries.get(_name(dependency.name) if dependency else name)
        return file if file and (dependency or file.startswith(project + "/")) else None

    def _dependency(self, project: str, name: str) -> Package | None:
        for section in _SECTIONS:
            for key, entry in table(self._projects, project, section).items():
                if _name(key) == name:
                    above = (project, *folders_above(project))
                    shared = [
                        table(self._projects, folder, "workspace", "dependencies").get(key)
                        for folder in above
                    ]
                    versions = texts(
                        [
                            table(one).get("version", one if isinstance(one, str) else None)
                            for one in (entry, *shared)
                        ]
                    )
                    return Package("cargo", str(table(entry).get("package", key)), next(iter(versions), ""))
        return None

    def _declared(self, file: str, path: str) -> str | None:
        """A crate's root and a mod.rs have their modules beside them, and other files in a folder."""
        folder, stem = posixpath.dirname(file), file.removesuffix(".rs")
        if path.endswith(".rs"):
            candidates = [self.tree.join(folder, path) or ""]
        else:
            is_root = posixpath.basename(stem) in ("mod", "lib", "main", "build") or folder.endswith(
                _ROOT_FOLDERS
            )
            bases = (folder, stem) if is_root else (stem, folder)
            candidates = [f"{base}/{path}{end}" for base in bases for end in (".rs", "/mod.rs")]
        return next((found for found in candidates if found in self.tree), None)


def _name(written: object) -> str:
    return str(written).replace("-", "_")
