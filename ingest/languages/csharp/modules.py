"""Namespaces, and the .NET projects that hold them."""

import posixpath
from collections.abc import Sequence
from functools import cache
from xml.etree import ElementTree

from graph_model import expressions as ex
from graph_model.place import Problem
from graph_model.tree import Tree, folders_above
from ingest.languages.csharp.razor_projects import RazorFiles, is_razor
from ingest.languages.manifests import by_folder, owner
from ingest.resolve.modules import IMPLIED, ModuleSystem, NamespaceSystem, Package
from ingest.resolve.units import Unit

GLOBAL_USING = "(global using)"  # The name that such a directive is bound to.


class DotnetModules(NamespaceSystem):
    knows_dependencies = True

    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        super().__init__(tree, units, problems)
        self._projects = by_folder(tree, "*.csproj", _parse, problems)
        self._shared = by_folder(tree, "directory.packages.props", _parse, problems)
        self._project_of = cache(lambda file: owner(file, self._projects))
        self._named = self._by_name()
        self._referenced = cache(self._find_referenced)
        self._usings = {folder: list(self._items(folder, "Using")) for folder in self._projects}
        self._razor = RazorFiles(units)
        self._razor_namespaces = {file: self._razor_namespace(file) for file in self._razor.files}
        for name in self._razor_namespaces.values():
            self.namespaces.update((name, *super().enclosing(units[0], name)))
        for unit in units:
            for slot in unit.slots(0, GLOBAL_USING):
                if isinstance(slot.binding.value, ex.Module):
                    self._usings.setdefault(self.project_of(unit), []).append(slot.binding.value.spec)
        started = (unit for unit in units if unit.placement.is_script or unit.placement.has_entry)
        self._libraries = self._projects.keys() - map(self.project_of, started)

    def names_changed_since(self, earlier: ModuleSystem) -> set[str] | None:
        is_alike = isinstance(earlier, DotnetModules) and self._libraries == earlier._libraries
        return self.namespaces_changed_since(earlier) if is_alike else None

    def project_of(self, unit: Unit) -> str:
        return self._project_of(unit.file)

    def enclosing(self, unit: Unit, space: str) -> Sequence[str]:
        imported = self._razor.usings(unit.file) if is_razor(unit.file) else ()
        return [*super().enclosing(unit, space), *imported, *self._usings.get(self.project_of(unit), ())]

    def space_of(self, unit: Unit, namespace: str) -> str:
        return self._razor_namespaces[unit.file] if namespace == IMPLIED else namespace

    def _razor_namespace(self, file: str) -> str:
        project = self._project_of(file)
        named = [
            posixpath.basename(path)[:-7] for path in self.tree.inside(project) if path.endswith(".csproj")
        ]
        declared = (
            self._projects[project].findtext(".//{*}RootNamespace", "") if project in self._projects else ""
        )
        return self._razor.namespace(
            file, project, declared.strip() if declared and "$" not in declared else next(iter(named), "")
        )

    def dependencies(self) -> list[tuple[str, Package]]:
        return [
            (folder, Package("nuget", *package))
            for folder in self._projects
            for package in self._items(folder, "PackageReference").items()
        ]

    def can_see(self, unit: Unit, other: Unit) -> bool:
        own, theirs = self.project_of(unit), self.project_of(other)
        return own not in self._projects or theirs not in self._projects or theirs in self._referenced(own)

    def view_of(self, unit: Unit) -> list[str]:
        """A file in no project belongs to its root, which may become one."""
        roots = (f"project {root}" for root in self.tree.roots if root in self._projects)
        return [*self._referenced(self.project_of(unit)), *roots]

    def package_for(self, unit: Unit, spec: str) -> Package | None:
        declared = self._items(self.project_of(unit), "PackageReference")
        related = [
            name for name in declared if f"{spec}.".startswith(f"{name}.") or name.startswith(f"{spec}.")
        ]
        if not related or spec in ("System", "Microsoft"):
            return None
        name = min(related, key=lambda found: abs(len(found) - len(spec)))
        shared = (self._shared[folder] for folder in folders_above(unit.file) if folder in self._shared)
        central = (
            one.get("Version", "") for props in shared for one in props.iter() if one.get("Include") == name
        )
        return Package("nuget", name, declared[name] or next(central, ""))

    def library_files(self) -> set[str]:
        return {unit.file for unit in self.units if self.project_of(unit) in self._libraries}

    def _items(self, folder: str, tag: str) -> dict[str, str]:
        """What a project includes, each with its version."""
        found = self._projects[folder].iterfind(f".//{{*}}{tag}") if folder in self._projects else ()
        return {
            item.get("Include", ""): item.get("Version") or item.findtext("{*}Version", "") for item in found
        }

    def _by_name(self) -> dict[str, set[str]]:
        """The projects that a package's name may mean. NuGet ignores letter case."""
        named: dict[str, set[str]] = {}
        for file in self.tree.named("*.csproj"):
            folder, own = posixpath.split(file[: -len(".csproj")])
            if (project := self._projects.get(folder)) is not None:
                declared = (project.findtext(f".//{{*}}{tag}") for tag in ("PackageId", "AssemblyName"))
                for name in (own, *filter(None, declared)):
                    whole = name.strip().replace("$(MSBuildProjectName)", own)
                    named.setdefault(whole.lower(), set()).add(folder)
        return named

    def _find_referenced(self, start: str) -> set[str]:
        """A package that is built in the workspace counts as a reference to its project."""
        found, waiting = set(), [start]
        while waiting:
            if (folder := waiting.pop()) not in found:
                found.add(folder)
                paths = [path.replace("\\", "/") for path in self._items(folder, "ProjectReference")]
                waiting += (posixpath.dirname(self.tree.join(folder, path) or "") for path in paths)
                names = [
                    *self._items(folder, "PackageReference"),
                    *(posixpath.basename(p)[:-7] for p in paths if "$" in p),
                ]
                waiting += (built for name in names for built in self._named.get(name.lower(), ()))
        return found


def _parse(text: str) -> ElementTree.Element:
    return ElementTree.fromstring(text.lstrip())
