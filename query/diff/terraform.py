"""Terraform blocks that are gone, and the lines of their module that still name them."""

import posixpath
import re
from collections.abc import Iterator

from graph_model.graph import Node
from graph_model.place import Place
from query.diff.answer import Break
from query.diff.comparison import Comparison
from query.diff.version import place_of, text

_SUFFIXES = (".tf", ".tofu")
# Texts without a template, comments, and the old address in a `moved` or `removed` block.
_NO_REFERENCE = re.compile(r'"[^"$%\n]*"|(?<!\S)(?:#|//).*|(?<!\S)/\*[\s\S]*?\*/|\bfrom\s*=.*')


def resource_breaks(comparison: Comparison) -> Iterator[Break]:
    tree = comparison.after.tree
    for node in comparison.removed("Resource"):
        place = place_of(node)
        # A block that stays has no node if its count is 0.
        if (
            not place.file.endswith(_SUFFIXES)
            or comparison.edits.kept(place)
            or not (labels := _labels(node))
        ):
            continue
        files = [file for file in tree.inside(posixpath.dirname(place.file)) if file.endswith(_SUFFIXES)]
        header = re.compile(
            r"(?m)^\s*" + r"\s+".join(f'"?{re.escape(label)}"?' for label in labels) + r"\s*{"
        )
        if any(header.search(tree.text(file)) for file in files):
            continue
        address = ".".join({"resource": labels[1:], "variable": ["var", labels[1]]}.get(labels[0], labels))
        if users := [
            comparison.user(one) for file in files for one in _naming(address, file, tree.text(file))
        ]:
            message, environments = f"{address} was removed from {place.path}.", [text(node, "environment")]
            yield Break(node.id, "resource", "removed", address, message, users, environments=environments)


def _labels(node: Node) -> list[str]:
    """The words of its block's first line. Locals and outputs have none that another block repeats."""
    type, name = text(node, "type"), text(node, "name")
    if type in ("module", "variable") or type.startswith("data."):
        return [*type.split("."), name]
    return ["resource", type, name] if "_" in type else []


def _naming(address: str, file: str, content: str) -> Iterator[Place]:
    code = _NO_REFERENCE.sub(lambda match: "\n" * match[0].count("\n"), content)
    named = re.compile(rf"(?<![\w./-]){re.escape(address)}(?![\w-])")
    return (Place(file, number) for number, line in enumerate(code.split("\n"), 1) if named.search(line))
