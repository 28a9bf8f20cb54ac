"""What serde's attributes say about a field or a variant."""

import re

from graph_model.code import NOT_SERIALIZED

_ATTRIBUTE = re.compile(r'\bserde\s*\(((?:"[^"]*"|[^"\]])*)\)')
_OPTION = re.compile(r'(\w+)(?:\s*(?:\(\s*\w+\s*)?=\s*"([^"]*)")?')
_WORD = re.compile(r"[A-Z]?[^A-Z_]+|[A-Z]")


def options_in(attributes: str) -> dict[str, str]:
    """A flag has an empty value. Of `rename(serialize = "a", ...)`, the first name counts."""
    return dict(option for listed in _ATTRIBUTE.findall(attributes) for option in _OPTION.findall(listed))


def wire_name(name: str, own: dict[str, str], of_type: dict[str, str]) -> str:
    if "skip" in own:
        return NOT_SERIALIZED
    return own.get("rename") or _in_case(name, of_type.get("rename_all", ""))


def _in_case(name: str, case: str) -> str:
    words = [word.lower() for word in _WORD.findall(name)]
    pascal = "".join(word.capitalize() for word in words)
    spellings = {
        "lowercase": name.lower(),
        "UPPERCASE": name.upper(),
        "PascalCase": pascal,
        "camelCase": pascal[:1].lower() + pascal[1:],
        "snake_case": "_".join(words),
        "SCREAMING_SNAKE_CASE": "_".join(words).upper(),
        "kebab-case": "-".join(words),
        "SCREAMING-KEBAB-CASE": "-".join(words).upper(),
    }
    return spellings.get(case, "")
