"""How a language's files find each other.

A space is a set of names that files share: one file's exports, a Go package, a Java package.
"""

import posixpath
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter, itemgetter
from typing import NamedTuple, cast

from graph_model.content import digest_of
from graph_model.place import Problem
from graph_model.tree import Tree
from ingest.resolve.reads import Key, Question, Questions, Reads, key_of
from ingest.resolve.units import Slot, Unit

GLOBAL = "(global)"
IMPLIED = "(implied)"  # A namespace whose name follows from other files, such as the project's.
ALL_NAMES = "\0"  # In place of a name, for the list of those that a space has.
_FOLLOWING_NAMES = frozenset({"resolve", "child", "project_of", "library"})  # See `names_changed_since`.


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

    def can_see(self, unit: Unit, other: Unit) -> bool:
        """Whether the build lets one file use another."""
        return True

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


class Modules:
    """A module system as the resolver sees it. It knows which of its answers an edit changed."""

    def __init__(self, family: type[ModuleSystem], reads: Reads) -> None:
        self.name = family.__name__
        self.reexports_opens = family.reexports_opens
        self.imports_whole_space = family.imports_whole_space
        self.questions = Questions(reads, self.name, self._answer)
        self._problems_behind_answers: set[Problem] = set()
        self._family = family
        self._reads = reads
        self.units: dict[str, Unit] = {}
        self._in_order: list[Unit] = []  # As the system has them.
        self._replaced: set[str] = set()  # The files whose units it has not been given yet.
        self._is_wide = False
        self._has_lost_files = True  # A cache may have questions about any.
        self._keys_read: set[Key] = set()  # By the system, of the files' facts and texts.
        self._keys_behind_library: set[Key] = set()  # Of the facts that only `library_files` read.
        self._changed_names: Collection[str] | None = None  # Between the last two systems.
        self._tree = Tree({}, {}, str)
        self._system = ModuleSystem(self._tree, [], [])

    @property
    def problems(self) -> set[Problem]:
        return {*self._problems_behind_answers, *self._system.problems}

    def put(self, file: str, unit: Unit | None) -> None:
        self._replaced.add(file)
        if unit:
            self.units[file] = unit
        else:
            del self.units[file]

    def load(self, tree: Tree, changed: Collection[Key], is_wide: bool) -> None:
        """It is wide if files came, went or changed roles. The last answers stand until `ask_again`."""
        self._tree, replaced, self._replaced = tree, self._replaced, set()
        self._is_wide = self._put_in_order(replaced) or is_wide
        if not (self._is_wide or self._has_read(changed) or (replaced and self._family.keeps_units)):
            return
        earlier = self._system
        self._make_system()
        if earlier.units and self._keys_read.isdisjoint(changed):
            self._changed_names = self._system.names_changed_since(earlier)

    def follow_edits(self, changed: Collection[Key]) -> None:
        """`load` knows only which files changed. These are the keys of their parts that did."""
        if not self._keys_read.isdisjoint(changed):
            self._make_system()

    def _make_system(self) -> None:
        tree = self._tree
        self._problems_behind_answers = self.problems
        self._changed_names = None
        self._library_files: set[str] | None = None
        self._system = ModuleSystem(tree, self._in_order, [])  # It stays if the family's own fails.
        with self._reads.collected(self._keys_read):
            self._system = self._family(tree.reading_with(self._read), self._in_order, [])

    def _put_in_order(self, files: Collection[str]) -> bool:
        """Whether any came or went."""
        units, is_rearranged = self._in_order, False
        for file in sorted(files):
            place = bisect_left(units, file, key=attrgetter("file"))
            was_there, unit = place < len(units) and units[place].file == file, self.units.get(file)
            units[place : place + was_there] = [unit] if unit else []
            is_rearranged |= was_there != bool(unit)
            self._has_lost_files |= not unit
        return is_rearranged

    def _read(self, file: str) -> str:
        self._keys_read.add(key_of(file))
        return self._tree.text(file)

    def _has_read(self, keys: Collection[Key]) -> bool:
        return not (self._keys_read.isdisjoint(keys) and self._keys_behind_library.isdisjoint(keys))

    def ask_again(self, changed: Collection[Key]) -> set[Key]:
        """Gives the keys of the answers that changed."""
        asked = self.questions.checksums
        if self._has_lost_files:
            self.questions.drop(one for one in asked if one[1] and one[1] not in self.units)
            self._has_lost_files = False
        keys: set[Key] = set()
        if self._is_wide or not self._keys_read.isdisjoint(changed):
            self._problems_behind_answers = set()
            keys = self.questions.ask_again(self._in_doubt())
        if not self._keys_behind_library.isdisjoint(changed):
            self._library_files = None
            keys |= self.questions.ask_again(one for one in asked if one[0] == "library")
        return keys

    def _in_doubt(self) -> Iterable[Question]:
        asked, names = self.questions.checksums, self._changed_names
        if names is None:
            return asked
        subjects = {last for last in set(map(itemgetter(-1), asked)) for name in names if name in last}
        return (one for one in asked if one[-1] in subjects or one[0] not in _FOLLOWING_NAMES)

    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        return cast(str | Outside | None, self.questions.ask(("resolve", unit.file, spec)))

    def child(self, space: str, name: str) -> str | Outside | None:
        return cast(str | Outside | None, self.questions.ask(("child", "", space, name)))

    def enclosing(self, unit: Unit, space: str) -> Sequence[str]:
        if self._family.enclosing is ModuleSystem.enclosing:
            return ()
        return cast(Sequence[str], self.questions.ask(("enclosing", unit.file, space)))

    def project_of(self, unit: Unit) -> str:
        return cast(str, self.questions.ask(("project_of", unit.file)))

    def is_library(self, unit: Unit) -> bool:
        """Whether code outside the workspace may use the file's exported names."""
        return cast(bool, self.questions.ask(("library", unit.file)))

    def choose(self, unit: Unit, slots: list[Slot]) -> list[Slot]:
        if self._family.choose is ModuleSystem.choose:
            return slots
        self.questions.ask(("view", unit.file))
        for holder in {unit, *(slot.unit for slot in slots)}:
            self.project_of(holder)
        return self._system.choose(unit, slots)

    def space_of(self, unit: Unit, namespace: str) -> str:
        if namespace == IMPLIED:
            return cast(str, self.questions.ask(("space_of", unit.file, namespace)))
        return self._system.space_of(unit, namespace)

    def shares_names(self, unit: Unit) -> bool:
        return self._system.shares_names(unit)

    def is_shared(self, slot: Slot) -> bool:
        return self._system.is_shared(slot)

    def entry_points(self) -> list[tuple[str, str]]:
        return cast(list[tuple[str, str]], self.questions.ask(("entry_points", "")))

    def _answer(self, question: tuple[str, ...]) -> object:
        method, file, *arguments = question
        with self._reads.collected(self._keys_behind_library if method == "library" else self._keys_read):
            if method == "view":
                return _digest(self._system.view_of(self.units[file]))
            if method == "library":
                if self._library_files is None:
                    self._library_files = self._system.library_files()
                return file in self._library_files
            return getattr(self._system, method)(*([self.units[file]] if file else []), *arguments)


def shared_key(space: str, name: str) -> Key:
    """Of the slots that a name has in a space, in whichever files."""
    return key_of(f"\0{space}\0{name}")


def _digest(texts: Collection[str]) -> str:
    return digest_of("\n".join(sorted(texts)).encode(errors="replace"))


def _parents(namespace: str) -> list[str]:
    parts = namespace.split(".") if namespace else []
    return [".".join(parts[:count]) for count in reversed(range(len(parts)))]


def _shared_folders(file: str, project: str) -> int:
    shared = posixpath.commonpath([file, project]) if project else ""
    return shared.count("/") + 1 if shared else 0
