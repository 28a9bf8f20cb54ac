"""Damaged copies of a sample, the same ones in every run. KG_TEST_MUTATIONS=20 tries twenty times as many."""

import os
import random
import re
from contextlib import contextmanager

EFFORT = int(os.environ.get("KG_TEST_MUTATIONS", "1"))

_TOKEN = re.compile(r"\w+|\s+|.")
_PIECES = [
    *"\"'`\\$%{}[]()<>#=:;,.*&!?|@~-/ \t\n\0\f\u00a0\u2028é²٣İ🎉",
    "${", "%{", "$$", "{{", "<<", "/*", "--", "\\\n", "\\u", "\\ud800", "\n---\n", "null", "0", "-1", "1e999",
    "9" * 5000,
]  # fmt: skip
_SHAPES = [None, True, 0, -1, 1.5, 10**30, "", "x", "²", "9" * 5000, [], {}, [None], [[]], [{}], {"x": None}]


def mutated(sample, count):
    """Texts with a few tokens lost, replaced or added. Every tenth owes nothing to the sample's order."""
    chance, original = random.Random(sample), _TOKEN.findall(sample)
    for number in range(count * EFFORT):
        tokens = list(original) if number % 10 else chance.choices(original + _PIECES, k=30)
        for _ in range(chance.randint(1, 3)):
            at = chance.randint(0, len(tokens))
            lost = chance.choice([0, 0, 0, 1, 1, 1, 1, 3, len(tokens)])
            tokens[at : at + lost] = chance.choices(
                chance.choice([original, _PIECES]), k=chance.randint(0, 2)
            )
        yield "".join(tokens)


def reshaped(value):
    """Copies of a document in which one member is missing or is of another shape."""
    yield from _SHAPES
    if isinstance(value, dict):
        for key, member in value.items():
            yield {name: value[name] for name in value if name != key}
            yield from ({**value, key: other} for other in reshaped(member))
    elif isinstance(value, list):
        for at, member in enumerate(value):
            yield value[:at] + value[at + 1 :]
            yield from ([*value[:at], other, *value[at + 1 :]] for other in reshaped(member))


@contextmanager
def naming(given):
    """Puts the input into the report of a failure."""
    try:
        yield
    except Exception as error:
        error.add_note("The input: " + re.sub("9{100,}", "9…9", repr(given)))
        raise


def edited_lines(text, chance, borrowed):
    """The text after an edit such as a programmer makes. `borrowed` has lines to copy from."""
    lines = text.splitlines(keepends=True) or [""]
    at = chance.randrange(len(lines))
    line = lines[at]
    indent = line[: len(line) - len(line.lstrip(" \t"))]
    words = list(re.finditer(r"\w+", line))
    match chance.choice(["space", "drop", "repeat", "swap", "borrow", "borrow", "word", "word", "rename"]):
        case "space":
            lines[at:at] = ["\n"] * chance.choice([1, 9])
        case "drop":
            del lines[at]
        case "repeat":
            lines.insert(at, line)
        case "swap":
            lines[at : at + 2] = reversed(lines[at : at + 2])
        case "borrow":
            lines.insert(at, indent + chance.choice(borrowed).lstrip(" \t"))
        case "word" if words:
            word, other = chance.choice(words), chance.choice(re.findall(r"\w+", "".join(borrowed)))
            lines[at] = line[: word.start()] + other + line[word.end() :]
        case "rename" if words:
            return re.sub(rf"\b{chance.choice(words)[0]}\b", "renamed", text)
    return "".join(lines)
