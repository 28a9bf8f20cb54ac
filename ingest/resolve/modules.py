"""How a language's files find each other.

A space is a set of names that files share: one file's exports, a Go package, a Java package.
"""

import posixpath
from collections.abc import Collection, Sequence
from typing import NamedTuple

from graph_model.place import Problem
from graph_model.tree import Tree
from ingest.resolve.reads import Key, key_of
from ingest.resolve.units import Slot, Unit

GLOBAL = "(global)"
IMPLIED = "(implied)"  # A namespace whose name follows from other files, such as the project's.
ALL_NAMES = "\0"  # In place of a name, for the list of those that a space has.


class Package(NamedTuple):
    ecosystem: str
    name: str
    version: str = ""


class Outside(NamedTuple):
    """A module that is not in the workspace. One of the standard library has no package."""

    path: str
    package: Package | None = None


class ModuleSystem:
    """One instance serves all files of the languages that share it. By default each file is a space."""

    reexports_opens = True  # What a file opens, its importers see too.
    imports_whole_space = True  # An import that lists no names depends on every file of the space.
    knows_dependencies = False  # `can_see` goes by the manifests, so code of another root needs no import.
    keeps_units = False  # Outside `units`, to read them later. It is then made anew after any edit.

    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        self.tree = tree
        self.units = units
        self.problems = problems

    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        """The space that an import names; None when it should be in the workspace and is not."""
        return None

    def space_of(self, unit: Unit, namespace: str) -> str:
        """The space that gets the names of a file's top level (""), or of a namespace in it.

        It may depend only on the file's path and on the head of its first scope.
        """
        return f"{unit.file}#{namespace}" if namespace else unit.file

    def shares_names(self, unit: Unit) -> bool:
        """Whether other files can use a file's names without an import that names the file."""
        return self.space_of(unit, "") != unit.file

    def child(self, space: str, name: str) -> str | Outside | None:
        """The space within a space."""
        return None

    def enclosing(self, unit: Unit, space: str) -> Sequence[str]:
        """Other spaces whose names need no import there, the nearest first."""
        return ()

    def is_shared(self, slot: Slot) -> bool:
        """Whether other files see a name of a space. Where files share a space, their imports are not."""
        return True

    def project_of(self, unit: Unit) -> str:
        """The folder that is built as one with this file."""
        return ""

    def dependencies(self) -> list[tuple[str, Package]]:
        """What each project's folder asks for, where an import may not tell which package it is of."""
        return []

    def can_see(self, unit: Unit, other: Unit) -> bool:
        """Whether the build lets one file use another. It may depend on no more than `choose` does."""
        return True

    def choose(self, unit: Unit, slots: list[Slot]) -> list[Slot]:
        """Of the slots that a name has in several files, those that this file means.

        Beside its arguments, it may depend only on their files' projects and on `view_of`.
        """
        return slots

    def view_of(self, unit: Unit) -> Collection[str]:
        """What else `choose` goes by for a file, such as the headers that it includes."""
        return ()

    def library_files(self) -> set[str]:
        """Files whose exported names code outside the workspace may use.

        It may keep nothing for other methods that it took from a file's facts.
        """
        return set()

    def entry_points(self) -> list[tuple[str, str]]:
        """What manifests name as scripts: each a file, and a qualified name in it or ""."""
        return []

    def names_changed_since(self, earlier: "ModuleSystem") -> Collection[str] | None:
        """`resolve` and `child` answer as before for a spec or name with none of these in it.

        So do `project_of` and `library_files` for the files that both systems have.

        It is asked only while no file that was read has changed. None if any answer may differ. If those
        methods can find problems, it must take over the earlier ones.
        """
        return None


class NamespaceSystem(ModuleSystem):
    """Files declare the namespaces that they add to. Names are dotted, whatever the language writes."""

    reexports_opens = False
    imports_whole_space = False
    sees_parents = True  # Code in `a.b` sees the names of `a`.

    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        super().__init__(tree, units, problems)
        declared = {name for unit in units for name in unit.placement.namespaces}
        self.namespaces = {"", *declared, *(parent for name in declared for parent in _parents(name))}

    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        return spec if spec in self.namespaces else Outside(spec, self.package_for(unit, spec))

    def namespaces_changed_since(self, earlier: ModuleSystem) -> set[str] | None:
        """The last part of each that came or went."""
        if not isinstance(earlier, type(self)):
            return None
        return {name.rpartition(".")[2] for name in self.namespaces ^ earlier.namespaces}

    def package_for(self, unit: Unit, spec: str) -> Package | None:
        """The dependency that provides an outside namespace."""
        return None

    def space_of(self, unit: Unit, namespace: str) -> str:
        return namespace

    def child(self, space: str, name: str) -> str | Outside | None:
        full = f"{space}.{name}" if space else name
        return full if full in self.namespaces else None

    def enclosing(self, unit: Unit, space: str) -> Sequence[str]:
        return _parents(space) if self.sees_parents else ()

    def is_shared(self, slot: Slot) -> bool:
        return slot.binding.definition >= 0

    def choose(self, unit: Unit, slots: list[Slot]) -> list[Slot]:
        visible = [slot for slot in slots if self.can_see(unit, slot.unit)]
        if len(visible) < 2:
            return visible
        nearness = [_shared_folders(unit.file, self.project_of(slot.unit)) for slot in visible]
        return [slot for slot, near in zip(visible, nearness, strict=True) if near == max(nearness)]


class GlobalSystem(NamespaceSystem):
    """All files add to the namespace GLOBAL, and an import names a file."""

    imports_whole_space = True

    def space_of(self, unit: Unit, namespace: str) -> str:
        return namespace or unit.file

    def shares_names(self, unit: Unit) -> bool:
        return True


def shared_key(space: str, name: str) -> Key:
    """Of the slots that a name has in a space, in whichever files."""
    return key_of(f"\0{space}\0{name}")


def _parents(namespace: str) -> list[str]:
    parts = namespace.split(".") if namespace else []
    return [".".join(parts[:count]) for count in reversed(range(len(parts)))]


def _shared_folders(file: str, project: str) -> int:
    shared = posixpath.commonpath([file, project]) if project else ""
    return shared.count("/") + 1 if shared else 0
