"""Finding the package that a Go import names. A space's key is a folder and a package's name."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from graph_model.place import Problem
from graph_model.tree import Tree, folders_above
from ingest.languages.go.manifests import Manifest, read_manifests
from ingest.resolve.modules import ModuleSystem, Outside, Package
from ingest.resolve.units import Slot, Unit

OWN_PACKAGE = "."
_VERSION = re.compile(r"v\d+")
_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "golang.org")
_PLATFORM = re.compile(
    r"_(aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|unix|wasip1"
    r"|windows)(?:_\w+)?\.go$"
)


def likely_names(spec: str) -> list[str]:
    """What a package may call itself, by convention."""
    *parents, last = spec.split("/")
    if _VERSION.fullmatch(last) and parents:
        return [last, *likely_names(parents[-1])]
    words = [word for word in re.split(r"[-.]", last) if word != "go" and not _VERSION.fullmatch(word)]
    return [last] if last.isidentifier() else ["".join(words), *words]


def names_of(unit: Unit, spec: str) -> list[str]:
    """What an import with no alias may be called."""
    package = unit.modules.resolve(unit, spec)
    return [package.rpartition("#")[2]] if isinstance(package, str) else likely_names(spec)


def is_standard(path: str) -> bool:
    return "/" not in path or "." not in path.partition("/")[0]


class GoModules(ModuleSystem):
    reexports_opens = False

    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        super().__init__(tree, units, problems)
        self._modules = read_manifests(tree, "go.mod", problems)
        self._workspaces = read_manifests(tree, "go.work", problems)
        self._folders: dict[str, list[str]] = {}  # Of each module's path.
        for folder, manifest in self._modules.items():
            self._folders.setdefault(manifest.module, []).append(folder)
        self._packages: dict[str, Counter[str]] = {}
        for unit in units:
            if not _is_test(unit):
                self._packages.setdefault(posixpath.dirname(unit.file), Counter())[
                    unit.placement.package
                ] += 1
        commands = {self.project_of(unit) for unit in units if unit.placement.package == "main"}
        self._commands = {folder for folder in commands if not self._package_in(folder, importable=True)}
        self._known: dict[tuple[str, str], str | Outside | None] = {}

    def names_changed_since(self, earlier: ModuleSystem) -> set[str] | None:
        """Another file of a package changes no answer."""
        return set() if isinstance(earlier, GoModules) and self._layout() == earlier._layout() else None

    def _layout(self) -> object:
        names = {
            folder: [name for name, _ in counts.most_common()] for folder, counts in self._packages.items()
        }
        return names, self._commands

    def space_of(self, unit: Unit, namespace: str) -> str:
        return f"{posixpath.dirname(unit.file)}#{unit.placement.package}"

    def project_of(self, unit: Unit) -> str:
        above = list(folders_above(unit.file))
        return next((folder for folder in above if folder in self._modules), above[-1])

    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        if spec == OWN_PACKAGE:
            return self.space_of(unit, "")
        if spec.startswith("."):
            return self._package_in(self.tree.join(posixpath.dirname(unit.file), spec) or "")
        key = (self.project_of(unit), spec)
        if key not in self._known:
            self._known[key] = self._find(*key)
        return self._known[key]

    def is_shared(self, slot: Slot) -> bool:
        """Declarations and what functions assign to them, but not imports."""
        return slot.binding.definition >= 0 or slot.binding.origin != slot.binding.scope

    def choose(self, unit: Unit, slots: list[Slot]) -> list[Slot]:
        """A name is declared twice only in files that are built for different platforms."""
        if len(slots) == 1 and not _is_test(slots[0].unit):
            return slots
        folder = posixpath.dirname(unit.file) if _is_test(unit) else None
        seen = [s for s in slots if not _is_test(s.unit) or posixpath.dirname(s.unit.file) == folder]
        platform = _platform(unit)
        return [s for s in seen if platform and _platform(s.unit) in (platform, "")] or seen

    def library_files(self) -> set[str]:
        """A module is a library when its top folder is a package to import, or it has no command."""
        return {
            unit.file
            for unit in self.units
            if unit.placement.package != "main" and (project := self.project_of(unit)) in self._modules
            if project not in self._commands and "/internal/" not in unit.file[len(project) :]
        }

    def _package_in(self, folder: str, importable: bool = False) -> str | None:
        names = [name for name, _ in self._packages.get(folder, Counter()).most_common()]
        names = [name for name in names if name != "main"] or ([] if importable else names)
        return f"{folder}#{names[0]}" if names else None

    def _find(self, project: str, spec: str) -> str | Outside | None:
        own = self._modules.get(project)
        if own is None:
            return self._without_manifest(project, spec)
        work = next(
            (self._workspaces[f] for f in (project, *folders_above(project)) if f in self._workspaces), None
        )
        is_missing = False
        for module in _prefixes(spec):
            folder = self._folder_of(module, own, work)
            if folder is not None and (found := self._package_in(folder + spec[len(module) :])):
                return found
            if folder is None and module in own.requires and not is_missing:
                return Outside(spec, Package("go", module, own.requires[module]))
            is_missing |= folder is not None
        return None if is_missing else _undeclared(spec)

    def _folder_of(self, module: str, own: Manifest, work: Manifest | None) -> str | None:
        if module == own.module:
            return own.folder
        for manifest in filter(None, (work, own)):
            if module in manifest.replaces:
                return manifest.replaces[module]
        folders = self._folders.get(module, [])
        used = [folder for folder in folders if work and folder in work.uses]
        # The source of a dependency, in this root or another, stands for its released version.
        others = [folder for folder in folders if "/vendor/" not in folder and "/testdata/" not in folder]
        is_meant = module in own.requires or not is_standard(module + "/")
        return used[0] if used else others[0] if is_meant and len(others) == 1 else None

    def _without_manifest(self, root: str, spec: str) -> str | Outside | None:
        """The root is then a folder of some module, and its name is a part of the import's path."""
        for module in _prefixes(spec):
            if len(folders := self._folders.get(module, [])) == 1:
                return self._package_in(folders[0] + spec[len(module) :])
        _, named, rest = f"{spec}/".partition(f"/{root}/")
        found = self._package_in(f"{root}/{rest}".rstrip("/")) if named and not is_standard(spec) else None
        return found or _undeclared(spec)


def _prefixes(spec: str) -> Iterator[str]:
    """The longest first."""
    yield spec
    yield from folders_above(spec.lstrip("/"))


def _undeclared(spec: str) -> Outside:
    if is_standard(spec):
        return Outside(spec)
    parts = spec.split("/")
    return Outside(spec, Package("go", "/".join(parts[: 3 if parts[0] in _FORGES else 2])))


def _is_test(unit: Unit) -> bool:
    return unit.file.endswith("_test.go")


def _platform(unit: Unit) -> str:
    found = _PLATFORM.search(unit.file)
    return found[1] if found else ""
