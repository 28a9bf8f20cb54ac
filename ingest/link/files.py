"""Links the files that a change reaches: those that changed, and then the readers of what that changed."""

from collections.abc import Callable, Iterable, Iterator

import msgspec
from msgspec.msgpack import decode, encode

from graph_model.graph import Graph
from graph_model.place import Place
from ingest.link import encoding
from ingest.link.linked_file import NO_OUTPUT, LinkedFile, Output
from ingest.link.phases import PHASES
from ingest.link.program import Program
from ingest.link.readers import packed, unpacked
from ingest.link.sources import Change
from ingest.link.stages import failure
from ingest.link.state import LinkState
from ingest.link.team import Team, team_of, team_size
from ingest.resolve.index import Entry
from ingest.resolve.memory import LimitMet, Memory
from ingest.resolve.reads import Key, Question, key_of
from ingest.resolve.units import Unit

_FILES_A_BEAT = 25
_BYTES_A_FILE = 5_000  # Of packed facts.
_LAST = len(PHASES) - 1
_Given = dict[str, tuple[list[Entry], list[int]]]  # By file: its entries of one phase, and its guessed calls.
_Finished = tuple[dict[str, msgspec.Raw], dict[str, list[Question]]]


class FileLinker:
    """It serves one update, and brings the state's linked files and its index up to date."""

    def __init__(self, program: Program, state: LinkState, heartbeat: Callable[[], None]) -> None:
        self._program = program
        self._state = state
        self._index = state.index
        self._linked = state.linked
        self._heartbeat = heartbeat
        self._noted: dict[str, set[Key]] = {}  # By each file that is being linked.

    def link(self, change: Change, processes: int | None) -> set[str]:
        """Gives the files that were linked. With None, the processes are as many as pay."""
        gone = {file: self._linked.pop(file) for file in change.files if file not in self._index.units}
        readers = self._state.readers
        for file in gone:
            readers.put(file, b"")
        for file in (change.files | readers.of(change.keys)) - gone.keys():
            self._start(file)
        try:
            with team_of(team_size(self._weight(), processes), self._heartbeat) as team:
                for number in range(len(PHASES)):
                    for file in readers.of(self._run_phase(number, team, change, gone)):
                        self._resume(file)
                linked = self._finish(team)
            return linked | self._settle_roles(linked.union(gone))
        finally:
            self._index.close()

    def _weight(self) -> int:
        """In files of a usual size. Those that an edit reaches are often the largest."""
        packed = self._state.sources.packed
        return max(len(self._noted), sum(len(packed[file]) for file in self._noted) // _BYTES_A_FILE)

    def _start(self, file: str) -> None:
        """Its role is taken to be what it was, until the imports are known."""
        earlier = self._linked.get(file)
        outputs = list(earlier.outputs) if earlier else [NO_OUTPUT] * len(PHASES)
        self._linked[file] = LinkedFile(
            outputs, earlier.judgement if earlier else self._state.sources.judgements[file]
        )
        self._noted[file] = set()

    def _resume(self, file: str) -> None:
        """The earlier phases stand, with all that they read."""
        if file not in self._noted:
            self._noted[file] = set(unpacked(self._linked[file].keys_read))

    def _run_phase(self, number: int, team: Team, change: Change, gone: dict[str, LinkedFile]) -> set[Key]:
        """Gives the keys of the index that it changed."""
        index, linked = self._index, self._linked
        before = {file: linked[file].outputs[number].entries for file in self._noted}
        own = list(filter(team.has, self._noted))
        self._run(number, own, team.heartbeat)
        if number == _LAST:
            return set()
        for message in team.swap(
            lambda: encode(
                {file: (linked[file].outputs[number].entries, linked[file].guessed_calls) for file in own}
            )
        ):
            for file, (entries, guessed_calls) in decode(message, type=_Given).items():
                linked[file].outputs[number], linked[file].guessed_calls = Output(entries), guessed_calls
        changed: set[Key] = set()
        for file, earlier in before.items():
            entries = linked[file].outputs[number].entries
            if change.is_first:
                index.add(entries)
            else:
                changed |= index.replace(earlier, entries, change.versions.get(file))
        for file, deleted in gone.items():
            changed |= index.replace(deleted.outputs[number].entries, [], change.versions[file])
        self._program.resolver.memory.forget(
            {key for table in PHASES[number].fills(index) for key in table.complete()}
        )
        return changed

    def _finish(self, team: Team) -> set[str]:
        files, questions = set(self._noted), self._state.sources.questions()
        own = list(filter(team.has, files))
        for file in own:
            self._linked[file].keys_read = packed(self._index.reads.keys(self._noted[file]))
        self._noted = {}

        def results() -> bytes:
            asked = {name: list(subject.checksums) for name, subject in questions.items()}
            return encode(({file: encoding.encode(self._linked[file]) for file in own}, asked))

        for message in team.gather(results):
            records, asked = decode(message, type=_Finished)
            for file, record in records.items():
                self._linked[file] = encoding.decode(record)
            for name, subject in questions.items():
                for question in asked[name]:
                    subject.ask(question)  # So that it is asked again after a change.
        for file in files:
            self._state.readers.put(file, self._linked[file].keys_read)
        return files

    def _settle_roles(self, relinked: set[str]) -> set[str]:
        """Only the last phase knows the final role, and which files it imports does not depend on that."""
        roles = self._state.roles
        for file in roles.update(self._state.sources.judgements, self._linked, relinked) | relinked:
            if (linked := self._linked.get(file)) and linked.judgement != roles.judgements[file]:
                linked.judgement = roles.judgements[file]
                self._resume(file)
        self._run(_LAST, self._noted, self._heartbeat)
        return self._finish(Team(self._heartbeat))

    def _run(self, number: int, files: Iterable[str], heartbeat: Callable[[], None]) -> None:
        resolver = self._program.resolver
        for count, file in enumerate(sorted(files)):
            if count % _FILES_A_BEAT == 0:
                heartbeat()
            unit, linked = self._index.units[file], self._linked[file]
            with self._index.reads.collected(self._noted[file]):
                try:
                    self._run_once(number, unit, linked)
                except LimitMet:
                    shared, resolver.memory = resolver.memory, Memory(self._index.reads, is_shared=False)
                    shared.abandon()
                    self._run_once(number, unit, linked)
                    resolver.memory = shared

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
        for file in set(files_in(output.contributed.values())):
            self._index.reads.note(key_of(file))
        linked.outputs[number] = NO_OUTPUT if output == NO_OUTPUT else output
        linked.guessed_calls = program.guessed_calls
        if number == _LAST:
            linked.graph, linked.lent = program.graph, _take_lent(program.graph)


def files_in(values: Iterable[object]) -> Iterator[str]:
    """Of the places in what was found. Any edit to such a file may move them."""
    for value in values:
        if isinstance(value, Place):
            yield value.file
        elif isinstance(value, tuple | list):
            yield from files_in(value)
        elif isinstance(value, msgspec.Struct):
            yield from files_in(msgspec.structs.astuple(value))


def _take_lent(graph: Graph) -> Graph:
    lent = Graph()
    for key in [key for key in graph.edges if key[0] not in graph.nodes]:
        lent.edges[key] = graph.edges.pop(key)
    return lent
