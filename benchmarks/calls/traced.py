"""Turning a traced run of tests into the truth that a compiler would give."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

_CONSTRUCTORS = ("initialize", "__construct")


def written_calls(folder: Path, ran: Iterable[dict]) -> Iterator[dict]:
    """One for each name on a line, with all that it ran. Operators and callbacks have no name there."""

    @cache
    def lines_of(path: str) -> list[str]:
        file = folder / path
        return file.read_text(encoding="utf-8", errors="replace").split("\n") if file.is_file() else []

    targets = defaultdict(list)
    for call in ran:
        name, lines = call["name"], lines_of(call["path"])
        word = "new|super|__construct" if name in _CONSTRUCTORS else f"super|{re.escape(name.rstrip('='))}"
        written = re.compile(rf"(?<![\w@$\"'])(?<![^:]:)(?<!def )(?<!function )(?:{word})(?![\w?!])")
        line = call["line"]
        if re.match(r"\w", name) and 0 < line <= len(lines) and written.search(lines[line - 1]):
            places = targets[call["path"], line, name]
            if call["outcome"] == "inside":
                places.append((call["target_path"], call["target_line"]))
    for (path, line, name), places in targets.items():
        # A method that an alias, `define_method` or `class_eval` makes is declared under no name of its own.
        declaration = re.compile(rf"\b(def|function) [\w.&]*{re.escape(name)}")
        declared = sorted(
            (file, at) for file, at in places if declaration.search("".join(lines_of(file)[at - 1 : at]))
        )
        outcome = "inside" if declared else "unknown" if places else "outside"
        yield {"path": path, "line": line, "name": name, "outcome": outcome, "targets": declared}
