"""The import aliases that a bundler's configuration sets. It is code, so only written paths are read."""

import posixpath
import re
from collections.abc import Iterator

from graph_model.tree import Tree

_CONFIGS = (
    "vite.config.*",
    "webpack*.js",
    "webpack*.ts",
    "vue.config.*",
    "craco.config.*",
    "rspack.config.*",
)
_TEXT = r"""['"`]([^'"`\n]*)['"`]"""
_VALUE = r"((?:[^,(){}\n]|\((?:[^()]|\([^()]*\))*\))+)"
_TABLE = re.compile(r"\balias\s*[:=(]\s*\{([^{}]*)")
_ENTRY = re.compile(rf"""['"]?([@~#$\w][\w@~/.-]*)['"]?\s*:\s*{_VALUE}""")
_PAIR = re.compile(rf"(?:\bfind\s*:|\.set\()\s*{_TEXT}\s*,\s*(?:replacement\s*:)?{_VALUE}")


def bundler_aliases(tree: Tree) -> dict[str, dict[str, object]]:
    """By folder, as a tsconfig's `paths` would have them."""
    aliases: dict[str, dict[str, object]] = {}
    for file in (file for pattern in _CONFIGS for file in tree.named(pattern)):
        for name, path in _entries(tree.text(file)):
            aliases.setdefault(posixpath.dirname(file), {}).update({name: path, f"{name}/*": f"{path}/*"})
    return aliases


def _entries(source: str) -> Iterator[tuple[str, str]]:
    source = re.sub(r"(?m)^\s*//.*|\$\{[^{}]*\}", "", source)
    entries = [entry for table in _TABLE.findall(source) for entry in _ENTRY.findall(table)]
    for name, value in (*entries, *_PAIR.findall(source)):
        # A bare text, such as `"preact/compat"`, names a package.
        if (parts := re.findall(_TEXT, value)) and ("(" in value or parts[0].startswith((".", "/"))):
            yield name.rstrip("/"), posixpath.normpath("/".join((".", *parts)))
