"""The libraries that a repository is and those that it uses, by the names that both sides can tell alone."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from graph_model.place import Place, Problem, split_key
from graph_model.tree import Tree
from infra_parsers.naming import is_scaffolding
from infra_parsers.repositories import OTHER_VERSION
from ingest.languages.java.modules import JvmModules, maven_artifact
from ingest.languages.manifests import by_folder
from ingest.languages.python.manifests import Project, read_projects
from ingest.languages.ruby.bundles import GEM_NAME
from ingest.link.sources import Sources
from ingest.resolve.modules import Outside

LIBRARY, PROTO = "library", "proto"
_JVM = "jvm"

_ASSIGNED_VERSION = r"""(?m)^\s*version\s*=\s*["']?(\d[\w.+-]*)"""
_JSON_NAME, _JSON_VERSION = r'"name"\s*:\s*"([^"]+)"', r'"version"\s*:\s*"([^"]+)"'


class _Manifest(NamedTuple):
    files: str
    ecosystem: str
    name: str  # Patterns, as the next is.
    version: str = ""


_MANIFESTS = (
    _Manifest("package.json", "npm", _JSON_NAME, _JSON_VERSION),
    _Manifest("composer.json", "composer", _JSON_NAME, _JSON_VERSION),
    _Manifest("go.mod", "go", r'(?m)^module\s+"?([^\s"]+)'),
    _Manifest("cargo.toml", "cargo", r'(?ms)^\[package\].*?^name\s*=\s*"([^"]+)', _ASSIGNED_VERSION),
    _Manifest("*.gemspec", "gem", GEM_NAME, r"""\.version\s*=\s*["']([^"']+)"""),
    _Manifest("mix.exs", "hex", r"\bapp:\s*:(\w+)", r'(?:version:|@version)\s*"([^"]+)'),
    _Manifest("*.csproj", "nuget", r"<PackageId>([\w.-]+)", r"<Version>([\w.-]+)"),
    _Manifest("build.gradle*", "maven", r"""artifactId\s*=?\s*["']([\w.-]+)""", _ASSIGNED_VERSION),
)
_GROUP = re.compile(r"""^\s*group\s*=?\s*["']([\w.-]+)""", re.MULTILINE)
_SPEAKS_RPC = re.compile(r"(?i)grpc|connectrpc|twirp")
_STUB = re.compile(
    r"\b(?:New|Unimplemented|Register)?([A-Z]\w+?)(?:Stub|Client|Servicer|Server|Grpc|Base|Handler)\b"
)
_SERVICE = re.compile(r"\bservice\s+(\w+)\s*\{")
_RANGE = re.compile(r"(\^|~>|~|=)?\s*v?(\d+(?:\.\d+){0,2})")


class Requirement(NamedTuple):
    version: str  # As the manifest asks for it.
    place: Place  # Of the first import, or else of the manifest.


def offered_packages(tree: Tree) -> dict[str, str]:
    """By their names in the index, each with its version if it states one."""
    offered = {f"{PROTO}:{service}": "" for service in _rpc_services(tree)}
    for folder, project in read_projects(tree, []).items():
        if project.name and not is_scaffolding(folder):
            manifests = (f"{folder}/{name}" for name in ("pyproject.toml", "setup.cfg", "setup.py"))
            version = _first(
                _ASSIGNED_VERSION, "\n".join(tree.text(file) for file in manifests if file in tree)
            )
            names = [project.name, *_imported_as(tree, folder, project)]
            offered |= {_name("pypi", canonicalize_name(name)): version for name in names}
    for folder, artifact in by_folder(tree, "pom.xml", maven_artifact, []).items():
        if not is_scaffolding(folder):
            offered[_name("maven", artifact.name)] = artifact.version
    for manifest in _MANIFESTS:
        for file in tree.named(manifest.files):
            if not is_scaffolding(file) and not re.search(r'"private"\s*:\s*true', text := tree.text(file)):
                name = _package_name(tree, file, manifest)
                offered |= {_name(manifest.ecosystem, name): _first(manifest.version, text)} if name else {}
    return offered


def offered_namespaces(sources: Sources) -> set[str]:
    """Gradle's coordinates are often computed, so a library of the JVM is also known by its packages."""
    return {
        _name(_JVM, namespace)
        for unit in sources.units.values()
        if unit.modules.name == JvmModules.__name__
        and unit.role == "production"
        and unit.modules.is_library(unit)
        for namespace in unit.placement.namespaces
    }


def requirements(tree: Tree, sources: Sources) -> dict[str, Requirement]:
    """Of a repository whose modules were loaded alone, by their names in the index."""
    required: dict[str, Requirement] = {}
    for file, unit in sorted(sources.units.items()):
        for written in unit.facts.imports:
            module = unit.modules.resolve(unit, written.spec)
            if isinstance(module, Outside) and (package := module.package):
                requirement = Requirement(package.version, Place(file, written.line))
                required.setdefault(_name(package.ecosystem, package.name), requirement)
                if package.ecosystem == "maven":
                    required.setdefault(_name(_JVM, module.path), requirement)
        if unit.role == "production" and _SPEAKS_RPC.search(text := tree.text(file)):
            for service in _STUB.findall(text):
                required.setdefault(f"{PROTO}:{service}", Requirement("", Place(file)))
    # Python's imports do not say which distribution they are of.
    for folder, project in read_projects(tree, []).items():
        manifests = [
            file for file in tree.inside(folder) if file.endswith((".toml", ".txt", ".cfg", "setup.py"))
        ]
        for name, version in project.dependencies.items():
            file = next((file for file in manifests if name in tree.text(file).lower()), folder)
            required.setdefault(_name("pypi", name), Requirement(version, Place(file)))
    patterns = [*(manifest.files for manifest in _MANIFESTS), "pom.xml", "gemfile"]
    manifest_in = {posixpath.dirname(file): file for pattern in patterns for file in tree.named(pattern)}
    for folder, package in (one for modules in sources.modules.values() for one in modules.dependencies()):
        requirement = Requirement(package.version, Place(manifest_in.get(folder, folder)))
        required.setdefault(_name(package.ecosystem, package.name), requirement)
    return required


def other_versions(required: Mapping[str, Requirement], library: Tree) -> Iterator[Problem]:
    """A note for each package of a repository that was published at a version which is not asked for."""
    (repo,) = library.roots
    tags = [name for name in library.checkout(repo).revisions[1:] if _RANGE.match(name)]
    for name, stated in offered_packages(library).items():
        version = stated or "".join(tags[:1])
        if name in required and version and not admits(required[name].version, version):
            asked, place = required[name]
            message = f"It asks for {name.split(':', 2)[2]} {asked}, and {repo} is published at {version}."
            yield Problem(place, OTHER_VERSION, message)


def admits(asked: str, version: str) -> bool:
    """True also when either cannot be understood."""
    if short := _RANGE.fullmatch(asked.strip()):
        operator, parts = short[1], short[2].split(".")
        nonzero = next((at for at, part in enumerate(parts) if part != "0"), len(parts) - 1)
        fixed = {"^": nonzero + 1, "~": 2, "~>": max(len(parts) - 1, 1)}.get(operator, 3)
        asked = f">={short[2]},=={'.'.join(parts[:fixed])}.*"
    with suppress(InvalidSpecifier, InvalidVersion):
        return SpecifierSet(asked).contains(Version(version), prereleases=True)
    return True


def _name(ecosystem: str, package: str) -> str:
    return f"{LIBRARY}:{ecosystem}:{package.lower()}"


def _first(pattern: str, text: str) -> str:
    match = re.search(pattern, text) if pattern else None
    return match[1] if match else ""


def _package_name(tree: Tree, file: str, manifest: _Manifest) -> str:
    folder, name = posixpath.dirname(file), _first(manifest.name, tree.text(file))
    if manifest.ecosystem == "nuget":
        return name or posixpath.splitext(posixpath.basename(file))[0]
    if manifest.ecosystem != "maven":
        return name
    settings = "".join(tree.text(one) for one in tree.inside(folder) if "settings.gradle" in one)
    name = (
        name or _first(r"""rootProject\.name\s*=\s*["']([\w.-]+)""", settings) or posixpath.basename(folder)
    )
    top = "".join(tree.text(one) for one in tree.inside(split_key(file)[0]) if "gradle" in one)
    group = _GROUP.search(tree.text(file)) or _GROUP.search(top)
    return f"{group[1]}:{name}" if group else ""


def _imported_as(tree: Tree, folder: str, project: Project) -> list[str]:
    """A distribution of one package need not be named like it."""
    roots = {tree.join(folder, path) for path in project.source_folders}
    packages = map(posixpath.dirname, tree.named("__init__.py"))
    tops = [one for one in packages if posixpath.dirname(one) in roots and not is_scaffolding(one)]
    return [posixpath.basename(tops[0])] if len(tops) == 1 and project.is_installable else []


def _rpc_services(tree: Tree) -> list[str]:
    return [service for file in tree.named("*.proto") for service in _SERVICE.findall(tree.text(file))]
