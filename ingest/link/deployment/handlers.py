"""Which parts of its files a handler, a program or a subcommand reaches, where several share modules."""

import posixpath
import re
from functools import cache
from typing import NamedTuple, cast

from graph_model.graph import Node
from graph_model.ids import file_id
from graph_model.place import Place
from ingest.link.deployment.code import Code
from ingest.link.deployment.model import Deployed
from ingest.link.deployment.subcommands import Spans, Subcommands, management_command

_ALL_LINES = range(1 << 30)
_USES = ("CALLS", "REFERENCES", "EXTENDS")
# These name a symbol without using it.
_LISTING = re.compile(
    r"^(?:import\s[^;'\"()=]*?['\"].*|import .*|from \S+ import (?:\([^)]*\)|.*)|export\s*\{[^}]*\}.*|"
    r"module\.exports\s*=\s*\{[\w\s,]*\}.*|(?:const|let|var)\s*\{[^}]*\}\s*=\s*require\(.*)",
    re.MULTILINE,
)
# These give a function to no framework.
_PLAIN_DECORATORS = re.compile(
    r"^(?:\s*(?:@(?:\w+\.)?(?:cache|lru_cache|dataclass|(?:async)?contextmanager)\b|#\[(?:derive|serde|cfg|allow)\b).*)+"
)
_PUBLIC_FUNCTION = re.compile(r"\s*pub\b.*\bfn ")
_LOADED_BY_DJANGO = re.compile(r"/(settings(/\w+)?|apps|signals)\.py$")


class _Piece(NamedTuple):
    """A symbol at the top of a file, with all that is inside it."""

    name: str
    ids: frozenset[str]
    lines: range
    words: frozenset[str]
    is_registered: bool  # A framework calls it, or it is imported under any name.
    may_be_registered: bool  # It has a decorator, or a convention may call it.
    runs_on_import: bool  # A constant that calls something.
    is_value: bool = False
    is_cut: bool = False  # Some of its lines are skipped, so only its words tell what it uses.


class Handlers:
    """To miss a dependency is the worse mistake, so a symbol counts once reached code has its name."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._subcommands = Subcommands(code)
        self._pieces: dict[object, tuple[list[_Piece], frozenset[str]]] = {}
        self._idle: dict[object, dict[str, list[range]]] = {}
        self._uses: dict[str, list[str]] | None = None
        self._leads_to = cache(self._names_and_ids)

    def idle_lines(self, deployed: Deployed) -> dict[str, list[range]]:
        """By file, the lines that its handler does not reach. Empty when the handler is not known."""
        if not any(source.container.handler for source in deployed.sources):
            return {}
        files = list(filter(self._code.is_source, deployed.files))
        key = (tuple(files), tuple(deployed.entries), frozenset(deployed.started_symbols))
        if key not in self._idle:
            self._idle[key] = self._unreached(deployed, files)
        return self._idle[key]

    def unreached_lines(self, deployed: Deployed) -> dict[str, list[range]]:
        """The same for any program that runs only what its entry files lead to."""
        if deployed not in self._idle:
            is_function = any(source.container.handler for source in deployed.sources)
            self._idle[deployed] = self.idle_lines(deployed) if is_function else self._of_program(deployed)
        return self._idle[deployed]

    def choose_apart(self, one: Deployed, other: Deployed) -> bool:
        """Whether two services with the same files run different subcommands."""
        others = self._subcommands.others
        return others(one) != others(other) or management_command(one) != management_command(other)

    def _of_program(self, deployed: Deployed) -> dict[str, list[range]]:
        files = list(filter(self._code.is_source, deployed.files))
        skipped, entries = self._subcommands.others(deployed), list(deployed.entries)
        if command := management_command(deployed):
            entries += [command, *filter(_LOADED_BY_DJANGO.search, files)]
        elif not deployed.follows_imports:
            # A compiled program's name need not lead to its main file.
            entries = list(filter(self._code.is_program, files))
            if not entries or not (skipped or all(file.endswith((".go", ".rs")) for file in entries)):
                return {}
        key = (tuple(files), tuple(entries), tuple(skipped.items()))
        if key not in self._idle:
            loaded = self._loaded(entries, skipped) if command or skipped else set(files)
            self._idle[key] = self._from_entries(entries, [file for file in files if file in loaded], skipped)
            self._idle[key] |= {file: [_ALL_LINES] for file in files if file not in loaded}
            for file, spans in skipped.items():
                self._idle[key][file] = [*self._idle[key][file], *spans]
        return self._idle[key]

    def _loaded(self, entries: list[str], skipped: Spans) -> set[str]:
        """Python runs an import that is inside a function only when that is called."""

        def follows(file: str, imported: str) -> bool:
            if file not in skipped or not file.endswith(".py"):
                return True
            name = posixpath.basename(imported.removesuffix(".py").removesuffix("/__init__"))
            within, rest = _split(self._code.tree.text(file), skipped[file])
            return name not in _words(within) or name in _words(rest)

        return self._code.reach(entries, follows)

    def _from_entries(self, entries: list[str], files: list[str], skipped: Spans) -> dict[str, list[range]]:
        pieces = [(file, piece) for file in files for piece in self._of(file, skipped.get(file, ()))[0]]
        starts = [
            piece
            for file, piece in pieces
            if piece.may_be_registered or (file in entries and file not in skipped)
        ]
        evaluated = (piece.words - {piece.name} for _, piece in pieces if piece.runs_on_import)
        starts.append(_Piece("", frozenset(), range(0), frozenset().union(*evaluated), True, True, True))
        return self._beyond(starts, files, set(), skipped)

    def made_from(self, place: Place) -> list[_Piece]:
        """The constant that is set on a line, and those of its file that are made from it."""
        constants = [piece for piece in self._of(place.file)[0] if piece.is_value]
        made = [piece for piece in constants if place.line in piece.lines]
        for piece in made:
            made += [other for other in constants if piece.name in other.words and other not in made]
        return made

    def _unreached(self, deployed: Deployed, files: list[str]) -> dict[str, list[range]]:
        entries = filter(self._code.is_source, deployed.entries)
        starts = [p for file in entries for p in self._of(file)[0] if p.name in deployed.started_symbols]
        return self._beyond(starts, files, deployed.started_symbols, {}) if starts else {}

    def _beyond(
        self, waiting: list[_Piece], files: list[str], started: set[str], skipped: Spans
    ) -> dict[str, list[range]]:
        parts = {file: self._of(file, skipped.get(file, ())) for file in files}
        by_key: dict[str, list[_Piece]] = {}
        for piece in (piece for file in files for piece in parts[file][0]):
            for key in (piece.name, *piece.ids):
                by_key.setdefault(key, []).append(piece)
            waiting += [piece] * piece.is_registered
        # Two files may each have a `handler`. Only a use, and not the name, makes the other one count.
        for name in started:
            by_key.pop(name, None)
        for file in files:
            calls = () if file in skipped else self._used_by(file_id(file))
            waiting += [piece for key in (*parts[file][1], *calls) for piece in by_key.pop(key, ())]
        reached = set()
        while waiting:
            if (piece := waiting.pop()) not in reached:
                reached.add(piece)
                for key in self._leads_to(piece) & by_key.keys():
                    waiting += by_key.pop(key)
        return {file: [piece.lines for piece in parts[file][0] if piece not in reached] for file in files}

    def _names_and_ids(self, piece: _Piece) -> set[str]:
        return {*piece.words, *(used for id in piece.ids if not piece.is_cut for used in self._used_by(id))}

    def _used_by(self, id: str) -> list[str]:
        if self._uses is None:
            self._uses = {}
            for edge in self._code.graph.edges_of_type(*_USES):
                # A file refers to all that it exports.
                if edge.type == "CALLS" or not edge.source.startswith("file:"):
                    self._uses.setdefault(edge.source, []).append(edge.target)
        return self._uses.get(id, [])

    def _of(self, file: str, skipped: tuple[range, ...] = ()) -> tuple[list[_Piece], frozenset[str]]:
        """Its pieces, and the words of the code between them, which runs on import."""
        if (file, skipped) not in self._pieces:
            text = _LISTING.sub(lambda listing: "\n" * listing[0].count("\n"), self._code.tree.text(file))
            lines = dict(enumerate(_split(text, skipped)[1].split("\n"), 1))
            between = dict(lines)
            families: dict[str, list[str]] = {}
            for symbol in self._code.symbols(file):
                families.setdefault(str(symbol.properties["qualified_name"]).split(".")[0], []).append(
                    symbol.id
                )
            pieces = []
            for symbol in self._code.symbols(file):
                given = symbol.properties
                span = range(cast(int, given["line"]), cast(int, given["end_line"]) + 1)
                ids = families.get(str(given["qualified_name"]))
                # In Rust, only a trait's methods are called without being named, and those are never `pub`.
                if file.endswith(".rs") and _PUBLIC_FUNCTION.match(between.get(span.start, "")):
                    ids = ids or [symbol.id]
                if ids:
                    own = "\n".join(lines.get(number, "") for number in span)
                    is_cut = any(part.start < span.stop and span.start < part.stop for part in skipped)
                    pieces.append(_piece(symbol, ids, span, own)._replace(is_cut=is_cut))
                    for number in span:
                        between.pop(number, None)
            methods = {id for piece in pieces if len(piece.ids) == 1 for id in piece.ids}
            pieces = [one._replace(ids=one.ids - methods or one.ids) for one in pieces]
            self._pieces[file, skipped] = pieces, _words("\n".join(between.values()))
        return self._pieces[file, skipped]


def _piece(symbol: Node, ids: list[str], span: range, text: str) -> _Piece:
    given, name = symbol.properties, str(symbol.properties["name"])
    is_registered = given.get("entry") == "handler" and text.lstrip().startswith("@")
    is_registered |= bool(re.match(r"export default\b|module\.exports\s*=", text))
    is_marked = _PLAIN_DECORATORS.sub("", text).lstrip().startswith(("@", "[", "#["))
    is_marked |= given.get("entry", "public") != "public" or name in ("init", "_")
    is_value = given.get("kind") in ("constant", "variable")
    return _Piece(
        name, frozenset(ids), span, _words(text), is_registered, is_marked, is_value and "(" in text, is_value
    )


def _split(text: str, spans: tuple[range, ...]) -> tuple[str, str]:
    """The lines in these spans, and the text with those lines left empty."""
    lines, numbers = text.split("\n"), {number for span in spans for number in span}
    within = (line for number, line in enumerate(lines, 1) if number in numbers)
    return "\n".join(within), "\n".join(line * (at not in numbers) for at, line in enumerate(lines, 1))


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[\w$]+", text))
