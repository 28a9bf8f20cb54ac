"""Prints what rust-analyzer resolves each call to. Usage: python truth_rust.py FOLDER"""

import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_CALLED = re.compile(rb"(?<!fn )\b([A-Za-z_]\w*)(?:::<[^()]*>)?\(")


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def fields(message: bytes) -> dict[int, list[Any]]:
    """SCIP's messages hold only integers and delimited fields."""
    values, at = defaultdict(list), 0
    while at < len(message):
        tag, at = varint(message, at)
        value, at = varint(message, at)
        values[tag >> 3].append(message[at : at + value] if tag & 7 == 2 else value)
        at += value if tag & 7 == 2 else 0
    return values


def occurrences(index: bytes) -> Iterator[tuple[str, int, int, str, bool]]:
    """The path, line, column and symbol of each, and whether it defines the symbol."""
    for document in map(fields, fields(index)[2]):
        for occurrence in map(fields, document[2]):
            row, at = varint(occurrence[1][0], 0)
            column, _ = varint(occurrence[1][0], at)
            yield (
                document[1][0].decode(),
                row + 1,
                column,
                occurrence[2][0].decode(),
                bool(sum(occurrence[3]) & 1),
            )


def _package(symbol: str) -> str:
    return "local" if symbol.startswith("local ") else symbol.split()[2]


def main(folder: Path) -> None:
    with tempfile.NamedTemporaryFile() as index:
        subprocess.run(
            ["rust-analyzer", "scip", folder, "--output", index.name], stdout=sys.stderr, check=True
        )
        everything = list(occurrences(Path(index.name).read_bytes()))
    symbols = {(path, line, column): symbol for path, line, column, symbol, _ in everything}
    definitions = defaultdict(list)
    for path, line, _, symbol, defines in everything:
        definitions[symbol] += [(path, line)] * defines
    # A module that several test crates share is defined under the name of only one.
    packages = {_package(symbol) for symbol, places in definitions.items() if places}
    for path in sorted({path for path, _, _ in symbols}):
        for line, text in enumerate((folder / path).read_bytes().split(b"\n"), 1):
            for name in _CALLED.finditer(text):
                symbol = symbols.get((path, line, name.start()), "")
                places = [place for place in definitions[symbol] if place[0] == path] or definitions[symbol]
                call = {
                    "path": path,
                    "line": line,
                    "outcome": "outside" if symbol and _package(symbol) not in packages else "unknown",
                }
                if symbol.endswith("().") and len(places) == 1:
                    call |= {"outcome": "inside", "target_path": places[0][0], "target_line": places[0][1]}
                print(json.dumps(call))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
