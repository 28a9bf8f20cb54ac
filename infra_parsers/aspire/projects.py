"""What the files around the C# say: project references, launch profiles and the AppHost's configuration."""

import posixpath
import re
from dataclasses import dataclass, field
from xml.etree import ElementTree

from graph_model.place import Place, Problem
from graph_model.tree import Tree
from infra_parsers.app_config import Entry, canonical
from infra_parsers.app_config.syntax import read_json

_SDK_VERSION = re.compile(r"""Aspire\.AppHost\.Sdk(?:[/@]|["']\s+Version=["'])(\d+)""")
_PROJECT_DIRECTIVE = re.compile(r"^#:project\s+(.+?)\s*$", re.MULTILINE)
_PROFILE_KEY = re.compile(r"profiles\.(.+?)\.(commandName|applicationUrl|environmentVariables\.(.+))")


@dataclass
class Profile:
    starts_project: bool = False
    urls: list[str] = field(default_factory=list)
    variables: dict[str, Entry] = field(default_factory=dict)


def path_from(tree: Tree, folder: str, written: object) -> str:
    """The key of a file or folder, or empty. Windows spells it with backslashes, and in any letter case."""
    key = tree.join(folder, written.replace("\\", "/")) if isinstance(written, str) else None
    if key is None or key in tree or tree.is_folder(key):
        return key or ""
    namesakes = tree.named(posixpath.basename(key).lower())
    return next((file for file in namesakes if file.lower() == key.lower()), "")


def project_files(tree: Tree, folder: str) -> list[str]:
    return [file for file in tree.inside(folder) if file.lower().endswith((".csproj", ".fsproj", ".vbproj"))]


class AppHost:
    def __init__(self, tree: Tree, program: str, problems: list[Problem]) -> None:
        self.tree = tree
        self.problems = problems
        self.folder = posixpath.dirname(program)
        manifests = [] if "#:sdk" in tree.text(program) else project_files(tree, self.folder)
        others = [file for file in tree.under(self.folder) if file.lower().endswith(".cs")]
        self.sources = [program, *(file for file in others if file != program)] if manifests else [program]
        versions = [
            match[1] for file in (program, *manifests) if (match := _SDK_VERSION.search(tree.text(file)))
        ]
        self.version = int(versions[0]) if versions else 0  # The major version of Aspire, if it is stated.
        self.projects: dict[str, str] = {}  # The key of each project's folder, by its class in `Projects`.
        for path in _PROJECT_DIRECTIVE.findall(tree.text(program)):
            self._add_project(path, "")
        for manifest in manifests:
            self._read_references(manifest)

    def _read_references(self, manifest: str) -> None:
        try:
            root = ElementTree.fromstring(self.tree.text(manifest).lstrip())
        except ElementTree.ParseError as error:
            self.problems.append(Problem(Place(manifest, error.position[0]), "invalid XML", str(error)))
            return
        for reference in root.iterfind(".//{*}ProjectReference"):
            given = {child.tag.rpartition("}")[2]: child.text or "" for child in reference} | reference.attrib
            folder = self._add_project(
                given.get("Include", ""), given.get("AspireProjectMetadataTypeName", "")
            )
            # Such a reference is a library of the AppHost, which may hold its extension methods.
            if folder and given.get("IsAspireProjectResource", "").lower() == "false":
                self.sources += [file for file in self.tree.under(folder) if file.lower().endswith(".cs")]

    def _add_project(self, path: str, class_name: str) -> str:
        folder = self.project_folder(re.sub(r"^\$\(MSBuild(ThisFile|Project)Directory\)[\\/]?", "", path))
        name = re.sub(r"\.\w\wproj$", "", posixpath.basename(path.replace("\\", "/").rstrip("/")))
        self.projects[class_name or re.sub(r"\W", "_", name)] = folder
        return folder

    def project_folder(self, path: object) -> str:
        key = path_from(self.tree, self.folder, path)
        return posixpath.dirname(key) if key in self.tree else key

    def configuration(self, environment: str) -> dict[str, Entry]:
        """By the canonical form of each key."""
        names = ("appsettings.json", f"appsettings.{environment}.json")
        return {
            canonical(entry.key): entry
            for name in names
            for entry in _json(self.tree, self.folder, name, self.problems)
        }

    def profiles(self, folder: str) -> dict[str, Profile]:
        return launch_profiles(self.tree, folder, self.problems)


def launch_profiles(tree: Tree, folder: str, problems: list[Problem]) -> dict[str, Profile]:
    """Those that `dotnet run` can start."""
    profiles: dict[str, Profile] = {}
    entries = _json(tree, folder, "Properties/launchSettings.json", problems)
    for entry in entries or _json(tree, folder, "apphost.run.json", problems):
        if key := _PROFILE_KEY.fullmatch(entry.key):
            profile = profiles.setdefault(key[1], Profile())
            if key[3]:
                profile.variables[key[3]] = entry
            elif key[2] == "applicationUrl":
                profile.urls = entry.value.split(";")
            else:
                profile.starts_project = entry.value in ("Project", "Executable")
    return {name: profile for name, profile in profiles.items() if profile.starts_project}


def _json(tree: Tree, folder: str, name: str, problems: list[Problem]) -> list[Entry]:
    file = path_from(tree, folder, name)
    documents = read_json(Place(file), tree.text(file), problems) if file in tree else []
    return [entry for document in documents for entry in document]
