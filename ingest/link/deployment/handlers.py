"""Which parts of its files a function's handler reaches, where several handlers share modules."""

import re
from typing import NamedTuple, cast

from graph_model.place import Place
from ingest.link.deployment.code import Code
from ingest.link.deployment.model import Deployed

_USES = ("CALLS", "REFERENCES", "EXTENDS")
# These name a symbol without using it.
_LISTING = re.compile(
    r"^(?:import\s[^;'\"()=]*?['\"].*|import .*|from \S+ import (?:\([^)]*\)|.*)|export\s*\{[^}]*\}.*|"
    r"module\.exports\s*=\s*\{[\w\s,]*\}.*|(?:const|let|var)\s*\{[^}]*\}\s*=\s*require\(.*)",
    re.MULTILINE,
)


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


class Handlers:
    """To miss a dependency is the worse mistake, so a symbol counts once reached code has its name."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._pieces: dict[str, tuple[list[_Piece], frozenset[str]]] = {}
        self._idle: dict[object, dict[str, list[range]]] = {}
        self._uses: dict[str, list[str]] | None = None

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
        if any(source.container.handler for source in deployed.sources) or not deployed.follows_imports:
            return self.idle_lines(deployed)
        files = list(filter(self._code.is_source, deployed.files))
        key = (tuple(files), tuple(deployed.entries))
        if key not in self._idle:
            pieces = [(file, piece) for file in files for piece in self._of(file)[0]]
            starts = [piece for file, piece in pieces if file in deployed.entries or piece.may_be_registered]
            evaluated = (piece.words - {piece.name} for _, piece in pieces if piece.runs_on_import)
            starts.append(_Piece("", frozenset(), range(0), frozenset().union(*evaluated), True, True, True))
            self._idle[key] = self._beyond(starts, files, set())
        return self._idle[key]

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
        return self._beyond(starts, files, deployed.started_symbols) if starts else {}

    def _beyond(self, waiting: list[_Piece], files: list[str], started: set[str]) -> dict[str, list[range]]:
        by_key: dict[str, list[_Piece]] = {}
        for piece in (piece for file in files for piece in self._of(file)[0]):
            for key in (piece.name, *piece.ids):
                by_key.setdefault(key, []).append(piece)
            waiting += [piece] * piece.is_registered
        # Two files may each have a `handler`. Only a use, and not the name, makes the other one count.
        for name in started:
            by_key.pop(name, None)
        for file in files:
            calls = self._used_by(self._code.nodes[file].id)
            waiting += [piece for key in (*self._of(file)[1], *calls) for piece in by_key.pop(key, ())]
        reached = set()
        while waiting:
            if (piece := waiting.pop()) not in reached:
                reached.add(piece)
                keys = (*piece.words, *(used for id in piece.ids for used in self._used_by(id)))
                waiting += [other for key in keys for other in by_key.pop(key, ())]
        return {file: [piece.lines for piece in self._of(file)[0] if piece not in reached] for file in files}

    def _used_by(self, id: str) -> list[str]:
        if self._uses is None:
            self._uses = {}
            for source, type, target, _ in self._code.graph.edges:
                # A file refers to all that it exports.
                if type == "CALLS" or (type in _USES and not source.startswith("file:")):
                    self._uses.setdefault(source, []).append(target)
        return self._uses.get(id, [])

    def _of(self, file: str) -> tuple[list[_Piece], frozenset[str]]:
        """Its pieces, and the words of the code between them, which runs on import."""
        if file not in self._pieces:
            text = _LISTING.sub(lambda listing: "\n" * listing[0].count("\n"), self._code.tree.text(file))
            lines = dict(enumerate(text.split("\n"), 1))
            between = dict(lines)
            families: dict[str, list[str]] = {}
            for symbol in self._code.symbols.get(file, ()):
                families.setdefault(str(symbol.properties["qualified_name"]).split(".")[0], []).append(
                    symbol.id
                )
            pieces = []
            for symbol in self._code.symbols.get(file, ()):
                given, name = symbol.properties, str(symbol.properties["qualified_name"])
                if name in families:
                    span = range(cast(int, given["line"]), cast(int, given["end_line"]) + 1)
                    own = "\n".join(lines.get(number, "") for number in span)
                    is_registered = given.get("entry") == "handler" and own.lstrip().startswith("@")
                    is_registered |= bool(re.match(r"export default\b|module\.exports\s*=", own))
                    is_marked = own.lstrip().startswith(("@", "[", "#[")) or "entry" in given
                    is_value = given.get("kind") in ("constant", "variable")
                    pieces.append(
                        _Piece(
                            name, frozenset(families[name]), span, _words(own), is_registered,
                            is_marked or name in ("init", "_"), is_value and "(" in own, is_value,
                        )
                    )  # fmt: skip
                    for number in span:
                        between.pop(number, None)
            self._pieces[file] = pieces, _words("\n".join(between.values()))
        return self._pieces[file]


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[\w$]+", text))
