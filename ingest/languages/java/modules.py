"""Packages on the JVM, and the Maven and Gradle projects that hold them."""

import re
import tomllib
from collections.abc import Sequence
from xml.etree import ElementTree

from graph_model.place import Problem
from graph_model.tree import Tree, folders_above
from ingest.languages.manifests import by_folder, owner, table
from ingest.resolve.modules import ModuleSystem, NamespaceSystem, Package
from ingest.resolve.units import Unit

_STANDARD = ("java.", "javax.", "kotlin.", "jdk.", "sun.")
_COORDINATES = re.compile(r"""["']([\w.-]+\.[\w.-]+|junit):([\w.-]+)(?::([^"':@]+))?["']""")
_MAVEN_COORDINATES = ("groupId", "artifactId", "version")
_VARIABLE = re.compile(r"""\b(\w+)\s*=\s*["']([\w.+-]+)["']""")
_PLACEHOLDER = re.compile(r"\$\{?([\w.-]+)\}?")


class JvmModules(NamespaceSystem):
    sees_parents = False

    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        super().__init__(tree, units, problems)
        self._projects = by_folder(tree, "build.gradle*", _gradle, problems) | by_folder(
            tree, "pom.xml", _maven, problems
        )
        catalogs = by_folder(tree, "libs.versions.toml", _catalog, problems)
        self._catalogs = {folder.removesuffix("/gradle"): listed for folder, listed in catalogs.items()}
        started = (unit for unit in units if unit.placement.has_entry and unit.role == "production")
        self._libraries = self._projects.keys() - map(self.project_of, started)

    def names_changed_since(self, earlier: ModuleSystem) -> set[str] | None:
        is_alike = isinstance(earlier, JvmModules) and self._libraries == earlier._libraries
        return self.namespaces_changed_since(earlier) if is_alike else None

    def project_of(self, unit: Unit) -> str:
        return owner(unit.file, self._projects)

    def dependencies(self) -> list[tuple[str, Package]]:
        listed = (*self._projects.items(), *self._catalogs.items())
        return [(folder, package) for folder, packages in listed for package in packages]

    def can_see(self, unit: Unit, other: Unit) -> bool:
        return other.role != "test" or unit.role != "production"

    def package_for(self, unit: Unit, spec: str) -> Package | None:
        """The dependency whose group starts the package, and whose name has most of its other words."""
        words = spec.split(".")
        declared = [
            package
            for folder in folders_above(unit.file)
            for package in (*self._projects.get(folder, ()), *self._catalogs.get(folder, ()))
        ]
        best: Package | None = max(declared, key=lambda package: _likeness(package, words), default=None)
        if best is not None and _likeness(best, words)[0]:
            return best
        return None if spec.startswith(_STANDARD) or len(words) < 2 else Package("maven", ".".join(words[:3]))

    def library_files(self) -> set[str]:
        return {unit.file for unit in self.units if self.project_of(unit) in self._libraries}


def _likeness(package: Package, words: list[str]) -> tuple[int, int]:
    group, _, artifact = package.name.partition(":")
    own, named = group.split("."), artifact.split("-")
    shared = sum(word in words[len(own) :] for word in named)
    if words[: len(own)] != own:
        is_renamed = named[0] in words[:3] and set(named[1:]) <= {*words, "api", "core", "java"}
        return int(is_renamed), -len(named)
    return len(own) + shared, -len(named)


def maven_artifact(text: str) -> Package:
    """What a POM builds. It inherits its group and its version."""
    project = ElementTree.fromstring(text.lstrip())
    coordinates = (
        project.findtext(f"{{*}}{name}") or project.findtext(f"{{*}}parent/{{*}}{name}", "")
        for name in _MAVEN_COORDINATES
    )
    return _package(*coordinates, values=_properties(project))


def _properties(project: ElementTree.Element) -> dict[str, str]:
    return {part.tag.rpartition("}")[2]: part.text or "" for part in project.iterfind("{*}properties/*")}


def _maven(text: str) -> list[Package]:
    project = ElementTree.fromstring(text.lstrip())
    values = _properties(project)
    return [
        _package(
            *(found.findtext(f"{{*}}{name}", "") for name in _MAVEN_COORDINATES),
            values=values,
        )
        for found in project.iterfind("{*}dependencies/{*}dependency")
    ]


def _gradle(text: str) -> list[Package]:
    values = dict(_VARIABLE.findall(text))
    return [_package(*found, values=values) for found in _COORDINATES.findall(text)]


def _catalog(text: str) -> list[Package]:
    content, found = tomllib.loads(text), []
    for entry in table(content, "libraries").values():
        written = table(entry)
        name = written.get("module") or f"{written.get('group')}:{written.get('name')}"
        version = table(content, "versions").get(
            table(entry, "version").get("ref", ""), written.get("version")
        )
        if written:
            found.append(Package("maven", str(name), version if isinstance(version, str) else ""))
    return found


def _package(*coordinates: str, values: dict[str, str]) -> Package:
    group, artifact, version = (part.strip() for part in coordinates)
    version = _PLACEHOLDER.sub(lambda found: values.get(found[1], "$"), version)
    return Package("maven", f"{group}:{artifact}", "" if "$" in version else version)
