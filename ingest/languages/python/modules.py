"""Finding the file that a Python import names. A space's key is its file, or else its folder."""

import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache

from packaging.utils import canonicalize_name

from graph_model.place import Problem
from graph_model.tree import Tree, folders_above
from ingest.languages.python.manifests import read_projects
from ingest.resolve.modules import ModuleSystem, Outside, Package
from ingest.resolve.units import Unit

_FILES = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
_INITS = ("/__init__.py", "/__init__.pyi")
_PRIVATE = re.compile(r"/_(?!_init__\.)")
_DISTRIBUTIONS = {
    "yaml": "pyyaml", "PIL": "pillow", "cv2": "opencv-python", "sklearn": "scikit-learn",
    "jwt": "pyjwt", "grpc": "grpcio", "dateutil": "python-dateutil", "dotenv": "python-dotenv",
    "OpenSSL": "pyopenssl", "Crypto": "pycryptodome", "MySQLdb": "mysqlclient", "git": "gitpython",
    "rest_framework": "djangorestframework", "google.protobuf": "protobuf", "pkg_resources": "setuptools",
    "dns": "dnspython", "bs4": "beautifulsoup4", "attr": "attrs", "bson": "pymongo",
}  # fmt: skip
_SPELLINGS = ("{}", "python-{}", "{}-python", "py{}", "{}-binary", "{}-sdk", "{}-api")
_SHARED_TOP_LEVELS = {"google": 3, "azure": 3, "opentelemetry": 2}


class PythonModules(ModuleSystem):
    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        super().__init__(tree, units, problems)
        self._projects = read_projects(tree, problems)
        self._files = {unit.file for unit in units}
        parents = {file[: file.rindex("/")] for file in self._files}
        self._packages = {
            one for one in parents if one + _INITS[0] in self._files or one + _INITS[1] in self._files
        }
        self._folders = set(parents)
        while parents := {folder.rpartition("/")[0] for folder in parents if "/" in folder} - self._folders:
            self._folders |= parents
        self._known: dict[tuple[str, str], str | Outside | None] = {}

    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        key = (posixpath.dirname(unit.file), spec)
        if key not in self._known:
            self._known[key] = (
                self._relative(*key) if spec.startswith(".") else self._absolute(unit.file, spec)
            )
        return self._known[key]

    def child(self, space: str, name: str) -> str | None:
        folder = space if space in self._folders else posixpath.dirname(space)
        is_package = space in self._folders or posixpath.basename(space).startswith("__init__.")
        return self._module(f"{folder}/{name}") if is_package else None

    def project_of(self, unit: Unit) -> str:
        above = list(folders_above(unit.file))
        return next((folder for folder in above if folder in self._projects), above[-1])

    def library_files(self) -> set[str]:
        """An installable project is a library when it has the package that it is named after."""
        found: set[str] = set()
        for folder, project in self._projects.items():
            for root in self._roots_of(folder) if project.is_installable else ():
                base = f"{root}/{project.name.replace('-', '_').removeprefix('python_')}"
                inside = [file for file in (f"{base}.py", *self.tree.under(base)) if file in self._files]
                found.update(file for file in inside if not _PRIVATE.search(file, len(root)))
        return found

    def entry_points(self) -> list[tuple[str, str]]:
        return [
            (file, name)
            for folder, project in self._projects.items()
            for module, name in project.scripts
            for root in self._roots_of(folder)
            if (file := self._module(f"{root}/{module.replace('.', '/')}"))
        ]

    def names_changed_since(self, earlier: ModuleSystem) -> set[str] | None:
        """A module is looked for only by its own name, unless it makes a folder a package or a root."""
        if not isinstance(earlier, PythonModules) or self._layout() != earlier._layout():
            return None
        names = {posixpath.basename(file).partition(".")[0] for file in self._files ^ earlier._files}
        return None if "__init__" in names else names

    def _layout(self) -> object:
        return list(self._projects.items()), self._folders

    def _module(self, path: str) -> str | None:
        file = next((path + ending for ending in _FILES if path + ending in self._files), None)
        return file or (path if path in self._folders else None)

    def _relative(self, folder: str, spec: str) -> str | None:
        name = spec.lstrip(".")
        for _ in range(len(spec) - len(name) - 1):
            folder = posixpath.dirname(folder)
        if not name:
            return f"{folder}/__init__.py" if f"{folder}/__init__.py" in self._files else folder or None
        return self._module(f"{folder}/{name.replace('.', '/')}")

    def _absolute(self, file: str, spec: str) -> str | Outside | None:
        top, path = spec.partition(".")[0], spec.replace(".", "/")
        above = list(folders_above(file))
        if top in sys.stdlib_module_names:
            beside = above[0] not in self._packages and self._module(f"{above[0]}/{path}")
            return beside if beside in self._files and beside != file else Outside(spec)
        declared = self._declared(above, spec)
        partly_found = False
        for root, is_sure in self._roots_for(above, top):
            start = self._module(f"{root}/{top}")
            if start is None or (declared and (not is_sure or start == file)):
                continue
            if declared and start in self._folders and root not in self._roots_named(declared):
                continue
            if found := self._module(f"{root}/{path}"):
                return found
            partly_found |= start in self._files and is_sure
        if partly_found and not declared:
            return None
        parts = spec.split(".")[: _SHARED_TOP_LEVELS.get(top, 1)]
        name = _DISTRIBUTIONS.get(".".join(parts[:2])) or canonicalize_name("-".join(parts))
        return Outside(spec, declared or Package("pypi", name))

    def _roots_for(self, above: list[str], top: str) -> Iterator[tuple[str, bool]]:
        """Where an import may start, the likeliest first, and whether it would hide a dependency."""
        for folder in above:
            if folder not in self._packages or folder in self._projects:
                yield from ((root, True) for root in self._roots_of(folder))
        # Programs are often run from inside a folder that has an `__init__.py`.
        yield from ((folder, False) for folder in above if folder in self._packages)
        others = [
            (root, project.name)
            for folder, project in self._projects.items()
            for root in (self._roots_of(folder) if project.name else ())
            if f"{root}/{top}" in self._folders or f"{root}/{top}.py" in self._files
            if root != folder or f"{root}/{top}" in self._packages or project.name == canonicalize_name(top)
        ]
        needed = {
            name
            for folder in above
            if folder in self._projects
            for name in self._projects[folder].dependencies
        }
        chosen = [root for root, name in others if name in needed]
        yield from ((root, True) for root in chosen)
        if not chosen and len(others) == 1:
            yield others[0][0], False

    def _roots_named(self, package: Package | None) -> list[str]:
        folders = [f for f, project in self._projects.items() if package and project.name == package.name]
        return [root for folder in folders for root in self._roots_of(folder)]

    def _roots_of(self, folder: str) -> list[str]:
        relative = self._projects[folder].source_folders if folder in self._projects else [".", "src"]
        roots = dict.fromkeys(self.tree.join(folder, path) for path in relative)
        return [root for root in roots if root is not None and root in self._folders]

    def _declared(self, above: list[str], spec: str) -> Package | None:
        for project in (self._projects[folder] for folder in above if folder in self._projects):
            for name in _distributions_for(spec):
                if name in project.dependencies:
                    return Package("pypi", name, project.dependencies[name])
        return None


@lru_cache(maxsize=1 << 14)
def _distributions_for(spec: str) -> list[str]:
    """The names that may provide a module, the likeliest first."""
    parts = spec.split(".")
    prefixes = [".".join(parts[:count]) for count in range(len(parts), 0, -1)]
    return [
        canonicalize_name(spelling.format(_DISTRIBUTIONS.get(prefix, prefix)))
        for prefix in prefixes
        for spelling in _SPELLINGS
    ]
