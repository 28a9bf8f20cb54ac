"""Elixir's modules have one space of names. An import is the name of a module."""

import re
from collections.abc import Sequence

from graph_model.place import Problem
from graph_model.tree import Tree
from ingest.languages.manifests import by_folder, owner
from ingest.resolve.modules import GLOBAL, GlobalSystem, Outside, Package
from ingest.resolve.units import Unit

_DEPENDENCY = re.compile(r'\{\s*:(\w+),\s*(?:"([^"]+)"|(?:git|github|path):)')


class MixModules(GlobalSystem):
    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        super().__init__(tree, units, problems)
        self._projects = by_folder(tree, "mix.exs", lambda text: dict(_DEPENDENCY.findall(text)), problems)
        self._files: dict[str, list[Unit]] = {}
        for unit in units:
            for index, scope in enumerate(unit.scopes):
                for name in unit.tables.get(index, {}) if scope.name == GLOBAL else ():
                    self._files.setdefault(name, []).append(unit)

    def project_of(self, unit: Unit) -> str:
        return owner(unit.file, self._projects)

    def dependencies(self) -> list[tuple[str, Package]]:
        return [
            (folder, Package("hex", *one))
            for folder, listed in self._projects.items()
            for one in listed.items()
        ]

    def can_see(self, unit: Unit, other: Unit) -> bool:
        """Mix compiles the `.ex` files, before it runs any script or test."""
        return unit.file.endswith(".exs") or not other.file.endswith(".exs")

    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        project = self.project_of(unit)
        if found := [other for other in self._files.get(spec, ()) if self.can_see(unit, other)]:
            return next((other for other in found if self.project_of(other) == project), found[0]).file
        declared = self._projects.get(project, {})
        words = [re.sub(r"(?<=[a-z])(?=[A-Z])", "_", word).lower() for word in spec.split(".")]
        name = next((name for name in ("_".join(words[:2]), words[0]) if name in declared), None)
        return Outside(spec, Package("hex", name, declared[name]) if name else None)
