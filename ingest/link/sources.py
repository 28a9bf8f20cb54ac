"""The source files as the linker last saw them, and which keys an update changes."""

from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from graph_model.code import FileFacts
from graph_model.settings import Settings
from graph_model.tree import Tree
from ingest.languages import languages
from ingest.link.noted_tree import NotedTree, listing_keys
from ingest.link.roles import Judgement, Roles
from ingest.link.stages import failure
from ingest.resolve.index import Versions
from ingest.resolve.interface import Interface, changed_keys
from ingest.resolve.modules import Modules, ModuleSystem
from ingest.resolve.reads import Key, Questions, Reads, key_of, presence_key
from ingest.resolve.units import Unit

_PRODUCTION = Judgement("production")


class Facts(NamedTuple):
    """Of each source file."""

    packed: Mapping[str, msgspec.Raw]  # By these the linker tells whether they changed.
    decoded: Mapping[str, FileFacts]
    heads: Mapping[str, str]  # The start of its text.


class Change(NamedTuple):
    keys: set[Key]
    files: set[str]  # The source files that came, went or changed.
    versions: dict[str, Versions]  # Of those, unless it is the first.
    is_first: bool  # There was no source file, so nothing has read a key.


class Sources:
    def __init__(self, reads: Reads) -> None:
        self.digests: Mapping[str, str] = {}  # Of all files, source or not.
        self.packed: dict[str, msgspec.Raw] = {}
        self.judgements: dict[str, Judgement] = {}  # Of all files, before imports have their say.
        self.units: dict[str, Unit] = {}
        self.modules: dict[type[ModuleSystem], Modules] = {}
        self.tree = NotedTree(reads)
        self.failures: list[str] = []
        self._reads = reads
        self._interfaces: dict[Unit, Interface] = {}  # Of a file that was just edited, and may be again.

    def add(self, file: str, facts: FileFacts, role: str) -> None:
        language = languages()[facts.language]
        unit = self.units[file] = Unit(file, facts, language.semantics, role, self._reads)
        if language.modules not in self.modules:
            self.modules[language.modules] = Modules(language.modules, self._reads)
        unit.modules = self.modules[language.modules]

    def questions(self) -> dict[str, Questions]:
        return {"": self.tree.questions} | {
            modules.name: modules.questions for modules in self.modules.values()
        }

    def scripts(self) -> list[tuple[str, str]]:
        return [script for modules in self.modules.values() for script in modules.entry_points()]

    def update(self, tree: Tree, facts: Facts, settings: Settings) -> Change:
        old = dict(self.units)
        before, self.digests = self.digests, dict(tree.digests)
        edited = {file for file, _ in before.items() ^ self.digests.items()}
        came_or_went = (before.keys() ^ self.digests.keys()) | (old.keys() ^ facts.packed.keys())
        kept = {file for file, packed in facts.packed.items() if self.packed.get(file) == packed}
        self.packed = dict(facts.packed)
        decoded = {file: old[file].unnoted if file in kept else facts.decoded[file] for file in self.packed}

        # Nothing was judged or asked yet in this process, or any file's role may depend on what changed.
        is_anew = not self.judgements or any(map(_sets_roles, edited))
        is_wide = is_anew or bool(came_or_went)
        if is_wide:
            self.judgements = {file: self.judgements.get(file, _PRODUCTION) for file in tree.files}
        with self._surviving("roles"):
            roles = Roles(tree, decoded, facts.heads, settings)
            judged = (
                tree.files
                if is_anew
                else {*edited, *decoded.keys() - kept, *came_or_went, *roles.swayed_by(came_or_went)}
            )
            self.judgements.update((file, roles.of(file)) for file in judged if file in tree)
        recast = {file for file in old.keys() & decoded if old[file].role != self.judgements[file].role}

        replaced = (old.keys() | decoded.keys()) - (kept - recast)
        for file in sorted(replaced):
            self.units.pop(file, None)
            if file in decoded:
                self.add(file, decoded[file], self.judgements[file].role)
        keys = {*map(key_of, edited | replaced), *listing_keys(came_or_went), *map(presence_key, recast)}
        self.tree.show(tree)
        if is_wide:
            keys |= self.tree.questions.ask_again()
        self._load_modules(tree, is_wide, replaced, keys)
        versions = {
            file: (self._interface(old.get(file)), self._interface(self.units.get(file)))
            for file in replaced
            if old
        }
        self._interfaces = (
            {later.unit: later for _, later in versions.values() if later} if len(versions) == 1 else {}
        )
        for earlier, later in versions.values():
            keys |= changed_keys(earlier, later)
        for modules in self.modules.values():
            with self._surviving(modules.name):
                keys |= modules.ask_again(keys, is_wide or bool(recast))
        return Change(keys, replaced, versions, not old)

    def _load_modules(self, tree: Tree, is_wide: bool, replaced: Set[str], changed: Set[Key]) -> None:
        members: dict[Modules, list[Unit]] = {}
        for file in sorted(self.units):
            members.setdefault(self.units[file].modules, []).append(self.units[file])
        self.modules = {family: modules for family, modules in self.modules.items() if modules in members}
        for modules, units in members.items():
            if is_wide or modules.has_read(changed) or any(unit.file in replaced for unit in units):
                with self._surviving(
                    f"the modules of {' and '.join(sorted({unit.language for unit in units}))}"
                ):
                    modules.load(tree, units, changed)

    def _interface(self, unit: Unit | None) -> Interface | None:
        return (self._interfaces.get(unit) or Interface(unit)) if unit else None

    @contextmanager
    def _surviving(self, subject: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.failures.append(failure(subject, error))


def _sets_roles(file: str) -> bool:
    return file.lower().endswith("/.gitattributes")
