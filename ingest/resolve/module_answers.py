"""What a module system has answered, and which of those answers an edit changes."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter, itemgetter
from typing import cast

from graph_model.content import digest_of
from graph_model.place import Problem
from graph_model.tree import Tree
from ingest.resolve.modules import IMPLIED, ModuleSystem, Outside, Package
from ingest.resolve.reads import Key, Question, Questions, Reads, key_of
from ingest.resolve.units import Slot, Unit

_FOLLOWING_NAMES = frozenset({"resolve", "child", "project_of", "library"})  # See `names_changed_since`.


class Modules:
    """A module system as the resolver sees it."""

    def __init__(self, family: type[ModuleSystem], reads: Reads) -> None:
        self.name = family.__name__
        self.reexports_opens = family.reexports_opens
        self.imports_whole_space = family.imports_whole_space
        self.knows_dependencies = family.knows_dependencies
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
        self._note_view(unit, (slot.unit for slot in slots))
        return self._system.choose(unit, slots)

    def can_see(self, unit: Unit, other: Unit) -> bool:
        if self._family.can_see is ModuleSystem.can_see:
            return True
        self._note_view(unit, [other])
        return self._system.can_see(unit, other)

    def _note_view(self, unit: Unit, others: Iterable[Unit]) -> None:
        self.questions.ask(("view", unit.file))
        for holder in {unit, *others}:
            self.project_of(holder)

    def dependencies(self) -> list[tuple[str, Package]]:
        """Not for a link, since the answer is not noted."""
        return self._system.dependencies()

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


def _digest(texts: Collection[str]) -> str:
    return digest_of("\n".join(sorted(texts)).encode(errors="replace"))
