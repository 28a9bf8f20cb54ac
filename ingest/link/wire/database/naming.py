"""How object-relational mappers make the name of a table or a column from that of a class or a field."""

import re

_IRREGULAR = {"person": "people", "child": "children", "media": "media", "series": "series", "news": "news"}


def snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", name).lower()


def plural(name: str) -> str:
    start, separator, last = name.rpartition("_")
    if last in _IRREGULAR:
        return start + separator + _IRREGULAR[last]
    if name.endswith(("ss", "us", "as", "x", "ch", "sh")):
        return name + "es"
    return name if name.endswith("s") else re.sub(r"(?<![aeiou])y$", "ie", name) + "s"


def singular(name: str) -> str:
    guesses = (*_IRREGULAR, name[:-3] + "y", *([name[:-2]] * name.endswith("ses")), name[:-1], name[:-2])
    return next((guess for guess in guesses if plural(guess) == name), name)
