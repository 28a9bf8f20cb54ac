"""Namespaces, and the Composer projects that hold them."""

import json
import re
from collections.abc import Sequence

from graph_model.place import Problem
from graph_model.tree import Tree
from ingest.languages.manifests import by_folder, owner, table, texts
from ingest.resolve.modules import ModuleSystem, NamespaceSystem, Package
from ingest.resolve.units import Slot, Unit


class ComposerModules(NamespaceSystem):
    sees_parents = False

    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        super().__init__(tree, units, problems)
        self._projects = by_folder(tree, "composer.json", lambda text: table(json.loads(text)), problems)

    def names_changed_since(self, earlier: ModuleSystem) -> set[str] | None:
        return self.namespaces_changed_since(earlier)

    def project_of(self, unit: Unit) -> str:
        return owner(unit.file, self._projects)

    def dependencies(self) -> list[tuple[str, Package]]:
        return [
            (folder, Package("composer", name, str(version)))
            for folder, manifest in self._projects.items()
            for name, version in _required(manifest).items()
        ]

    def choose(self, unit: Unit, slots: list[Slot]) -> list[Slot]:
        """Of several classes with one name, the one that PSR-4 would load."""
        slots = super().choose(unit, slots)
        return [slot for slot in slots if self._is_autoloaded(slot)] or slots if len(slots) > 1 else slots

    def view_of(self, unit: Unit) -> list[str]:
        return [
            f"{folder} {table(manifest, 'autoload', 'psr-4')}" for folder, manifest in self._projects.items()
        ]

    def _is_autoloaded(self, slot: Slot) -> bool:
        project = self.project_of(slot.unit)
        name = f"{slot.unit.scope(slot.binding.scope).name}.{slot.binding.name}".replace(".", "\\")
        return any(
            self.tree.join(project, f"{folder or '.'}/{name[len(prefix) :]}.php".replace("\\", "/"))
            == slot.unit.file
            for prefix, folders in table(self._projects, project, "autoload", "psr-4").items()
            for folder in texts(folders)
            if name.startswith(prefix)
        )

    def package_for(self, unit: Unit, spec: str) -> Package | None:
        """The dependency whose vendor starts the namespace, and whose name has most of its words."""
        manifest, words = table(self._projects, self.project_of(unit)), spec.lower().split(".")
        declared = _required(manifest)
        vendor = "laravel" if words[0] == "illuminate" else words[0]
        named = [name for name in declared if vendor in re.sub(r"[-_]", "", name).split("/")]
        best = max(
            named,
            key=lambda name: sum(w in "".join(words[1:]) for w in re.split(r"[/-]", name)),
            default=None,
        )
        return Package("composer", best, str(declared[best])) if best else None

    def library_files(self) -> set[str]:
        libraries = {
            folder
            for folder, found in self._projects.items()
            if "name" in found and found.get("type") != "project"
        }
        return {unit.file for unit in self.units if self.project_of(unit) in libraries}


def _required(manifest: object) -> dict[str, object]:
    return table(manifest, "require-dev") | table(manifest, "require")
