"""Secrets in HTML, where one attribute says what another holds."""

import re
from collections.abc import Iterator

from graph_model.secret_names import is_secret
from graph_model.secret_shapes import Span

MARKUP_EXTENSIONS = (
    ".vue", ".svelte", ".astro", ".razor", ".cshtml", ".html", ".htm", ".erb", ".blade.php", ".twig", ".j2",
    ".jinja", ".jinja2",
)  # fmt: skip
_TAG = re.compile(r"<[A-Za-z](?:[^<>]|=>){0,2000}>")
_ATTRIBUTE = re.compile(r"""\s([\w-]{1,40})\s*=\s*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'>]+))""")
_CODE = re.compile(r"[{@<]")


def attribute_secrets(text: str) -> Iterator[Span]:
    """`<input type="password" value="...">`, `<meta name="api-key" content="...">` and `data-token=...`."""
    for tag in _TAG.finditer(text):
        attributes = {match[1].lower(): match for match in _ATTRIBUTE.finditer(text, *tag.span())}
        labels = [_value(attributes[key]) for key in ("name", "id", "type", "property") if key in attributes]
        for name, attribute in attributes.items():
            value = _value(attribute)
            names = labels if name in ("value", "content") else [name] * (attribute.lastindex == 4)
            if value and not _CODE.search(value) and any(is_secret(label, value) for label in names):
                yield attribute.span(attribute.lastindex or 0)


def _value(attribute: re.Match[str]) -> str:
    return attribute[attribute.lastindex or 0]
