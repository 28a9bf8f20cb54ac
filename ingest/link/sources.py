"""The source files as the linker last saw them, and which keys an update changes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import msgspec

from graph_model.code import FileFacts
from graph_model.settings import Settings
from graph_model.tree import Tree
from graph_model.versions import Lazy, came_or_went, changed_keys, revised
from ingest.languages import languages
from ingest.link.noted_tree import NotedTree, listing_keys
from ingest.link.roles import Judgement, Roles
from ingest.link.stages import failure
from ingest.resolve.index import Versions
from ingest.resolve.interface import Interface, differing_keys
from ingest.resolve.module_answers import Modules
from ingest.resolve.modules import ModuleSystem
from ingest.resolve.reads import Key, Questions, Reads, key_of, presence_key
from ingest.resolve.units import Unit

_PRODUCTION = Judgement("production")
_FACTS = msgspec.msgpack.Decoder(FileFacts)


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
        self.packed: Mapping[str, msgspec.Raw] = {}
        self.judgements: Mapping[str, Judgement] = {}  # Of all files, before imports have their say.
        self.units: dict[str, Unit] = {}
        self.modules: dict[type[ModuleSystem], Modules] = {}
        self.tree = NotedTree(reads)
        self.failures: list[str] = []
        self._reads = reads
        self._interfaces: dict[Unit, Interface] = {}  # Of a file that was just edited, and may be again.

    def add(self, file: str, language_name: str, role: str) -> Unit:
        language, decode = languages()[language_name], partial(self._decode, file)
        unit = self.units[file] = Unit(file, language_name, decode, language.semantics, role, self._reads)
        if language.modules not in self.modules:
            self.modules[language.modules] = Modules(language.modules, self._reads)
        unit.modules = self.modules[language.modules]
        unit.modules.put(file, unit)
        return unit

    def _decode(self, file: str) -> FileFacts:
        return _FACTS.decode(self.packed[file])

    def questions(self) -> dict[str, Questions]:
        return {"": self.tree.questions} | {
            modules.name: modules.questions for modules in self.modules.values()
        }

    def scripts(self) -> list[tuple[str, str]]:
        return [script for modules in self.modules.values() for script in modules.entry_points()]

    def update(self, tree: Tree, facts: Facts, settings: Settings) -> Change:
        is_first = not self.units
        edited, repacked = changed_keys(self.digests, tree.digests), changed_keys(self.packed, facts.packed)
        moved = came_or_went(self.digests, tree.digests) | came_or_went(self.packed, facts.packed)
        for unit in filter(None, map(self.units.get, repacked)):
            unit.unnoted = unit.unnoted  # Now, while `packed` has this version.
        self.digests, self.packed = tree.digests, facts.packed
        decoded = Lazy(
            facts.packed, lambda file: facts.decoded[file] if file in repacked else self.units[file].unnoted
        )

        # Nothing was judged or asked yet in this process, or any file's role may depend on what changed.
        is_anew = not self.judgements or any(map(_sets_roles, edited))
        judged = dict.fromkeys(filter(tree.__contains__, tree.files if is_anew else moved), _PRODUCTION)
        with self._surviving("roles"):
            roles = Roles(tree, decoded, facts.heads, settings)
            files = sorted({*judged, *edited, *repacked, *roles.swayed_by(moved)})
            judged.update((file, roles.of(file)) for file in files if file in tree)
        self.judgements = revised(self.judgements, judged, moved)
        staying = (file for file in judged if file in self.units and file in decoded)
        recast = {file for file in staying if self.units[file].role != judged[file].role}

        replaced = repacked | recast
        old = {file: self.units.get(file) for file in sorted(replaced)}
        for file, earlier in old.items():
            later = decoded.get(file)
            if earlier:
                del self.units[file]
                earlier.modules.put(file, None)
            if later:
                self.add(file, later.language, self.judgements[file].role).unnoted = later
        keys = {*map(key_of, edited | replaced), *listing_keys(moved), *map(presence_key, recast)}
        self.tree.show(tree)
        if is_anew or moved:
            keys |= self.tree.questions.ask_again()
        is_wide = is_anew or bool(moved or recast)
        self.modules = {family: modules for family, modules in self.modules.items() if modules.units}
        for modules in self.modules.values():
            try:
                modules.load(tree, keys, is_wide)
            except Exception as error:
                spoken = " and ".join(sorted({unit.language for unit in modules.units.values()}))
                self.failures.append(failure(f"the modules of {spoken}", error))
        versions = {
            file: (self._interface(unit), self._interface(self.units.get(file)))
            for file, unit in old.items()
            if not is_first
        }
        self._interfaces = (
            {new.unit: new for _, new in versions.values() if new} if len(versions) == 1 else {}
        )
        of_edits = (
            set[Key]().union(*(differing_keys(*both) for both in versions.values() if all(both))) - keys
        )
        keys = keys.union(of_edits, *(differing_keys(*both) for both in versions.values() if not all(both)))
        for modules in self.modules.values():
            with self._surviving(modules.name):
                modules.follow_edits(of_edits)
                keys |= modules.ask_again(keys)
        return Change(keys, replaced, versions, is_first)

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
