"""Links the files that a change reaches: those that changed, and then the readers of what that changed."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import msgspec

from graph_model.graph import Graph
from graph_model.place import Place
from ingest.link.linked_file import NO_OUTPUT, LinkedFile, Output
from ingest.link.phases import PHASES, Phase
from ingest.link.program import Program
from ingest.link.readers import Readers, packed, unpacked
from ingest.link.roles import Judgement, withdraw_imported
from ingest.link.sources import Change
from ingest.link.stages import failure
from ingest.resolve.index import Index
from ingest.resolve.memory import LimitMet, Memory
from ingest.resolve.reads import Key, key_of
from ingest.resolve.units import Unit

_FILES_A_BEAT = 25
_LAST = len(PHASES) - 1


class FileLinker:
    """It serves one update, and brings `linked` and the index up to date."""

    def __init__(
        self,
        program: Program,
        linked: dict[str, LinkedFile],
        judgements: Mapping[str, Judgement],
        heartbeat: Callable[[], None],
    ) -> None:
        self.judgements = judgements
        self._program = program
        self._index: Index = program.resolver.index
        self._linked = linked
        self._heartbeat = heartbeat
        self._noted: dict[str, set[Key]] = {}  # By each file that is linked in this update.

    def link(self, change: Change) -> set[str]:
        """Gives the files that were linked."""
        units, is_first = self._index.units, not self._linked
        gone = {file: self._linked.pop(file) for file in change.files if file not in units}
        readers = Readers({file: linked.keys_read for file, linked in self._linked.items()})
        for file in (change.files | readers.of(change.keys)) - gone.keys():
            self._start(file)
        try:
            for number, phase in enumerate(PHASES):
                changed: set[Key] = set()
                for file, earlier in self._run(number, self._noted):
                    entries = self._linked[file].outputs[number].entries
                    if is_first:
                        self._index.add(entries)
                    else:
                        changed |= self._index.replace(earlier.entries, entries, change.versions.get(file))
                for file, linked in gone.items():
                    changed |= self._index.replace(linked.outputs[number].entries, [], change.versions[file])
                self._complete(phase)
                for file in readers.of(changed):
                    self._resume(file)
            self._settle_roles()
            for file, noted in self._noted.items():
                self._linked[file].keys_read = packed(self._index.reads.keys(noted))
        finally:
            self._index.reads.forget()
            for table in self._index.tables.values():
                table.close()
        return set(self._noted)

    def _start(self, file: str) -> None:
        """Its role is taken to be what it was, until the imports are known."""
        earlier = self._linked.get(file)
        outputs = list(earlier.outputs) if earlier else [NO_OUTPUT] * len(PHASES)
        self._linked[file] = LinkedFile(outputs, earlier.judgement if earlier else self.judgements[file])
        self._noted[file] = set()

    def _resume(self, file: str) -> None:
        """The earlier phases stand, with all that they read."""
        if file not in self._noted:
            earlier = self._linked[file]
            self._linked[file] = msgspec.structs.replace(earlier, outputs=list(earlier.outputs))
            self._noted[file] = set(unpacked(earlier.keys_read))

    def _complete(self, phase: Phase) -> None:
        for table in phase.fills(self._index):
            table.is_complete = True
        if phase.outdates == "all":
            self._program.resolver.memory.forget()
        elif phase.outdates == "guesses":
            self._program.resolver.memory.forget_guesses()

    def _settle_roles(self) -> None:
        """Only the last phase knows the final role, and which files it imports does not depend on that."""
        graphs = (linked.graph for linked in self._linked.values())
        self.judgements = withdraw_imported(self.judgements, graphs)
        recast = [file for file, linked in self._linked.items() if linked.judgement != self.judgements[file]]
        for file in recast:
            self._resume(file)
            self._linked[file].judgement = self.judgements[file]
        list(self._run(_LAST, recast))

    def _run(self, number: int, files: Iterable[str]) -> Iterator[tuple[str, Output]]:
        """Gives each file with the output that the phase had for it before."""
        resolver = self._program.resolver
        for count, file in enumerate(sorted(files)):
            if count % _FILES_A_BEAT == 0:
                self._heartbeat()
            unit, linked = self._index.units[file], self._linked[file]
            earlier = linked.outputs[number]
            with self._index.reads.collected(self._noted[file]):
                try:
                    self._run_once(number, unit, linked)
                except LimitMet:
                    shared, resolver.memory = resolver.memory, Memory(self._index.reads, is_shared=False)
                    shared.abandon()
                    self._run_once(number, unit, linked)
                    resolver.memory = shared
            yield file, earlier

    def _run_once(self, number: int, unit: Unit, linked: LinkedFile) -> None:
        program, output = self._program, Output()
        program.graph, program.judgement = Graph(), linked.judgement
        program.guessed_calls, program.earlier = linked.guessed_calls, linked.outputs[:number]
        self._index.given, program.problems = output.entries, output.problems
        for finder in PHASES[number].finders:
            try:
                if items := list(finder.find(program, unit)):
                    output.contributed[finder.name] = items
            except Exception as error:
                output.failures.append(failure(finder.name, error))
                program.resolver.memory.abandon()
        for file in set(_files_in(output.contributed.values())):
            self._index.reads.note(key_of(file))
        linked.outputs[number] = NO_OUTPUT if output == NO_OUTPUT else output
        linked.guessed_calls = program.guessed_calls
        if number == _LAST:
            linked.graph, linked.lent = program.graph, _take_lent(program.graph)


def _files_in(values: Iterable[object]) -> Iterator[str]:
    """Of the places in what was found. Any edit to such a file may move them."""
    for value in values:
        if isinstance(value, Place):
            yield value.file
        elif isinstance(value, tuple | list):
            yield from _files_in(value)
        elif isinstance(value, msgspec.Struct):
            yield from _files_in(msgspec.structs.astuple(value))


def _take_lent(graph: Graph) -> Graph:
    lent = Graph()
    for key in [key for key in graph.edges if key[0] not in graph.nodes]:
        lent.edges[key] = graph.edges.pop(key)
    return lent
