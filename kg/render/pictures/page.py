"""A page as one HTML file, with its data, its style and its scripts inside."""

import json
import re
from base64 import b64encode
from importlib.metadata import distribution
from pathlib import Path
from string import Template
from typing import Any

import click
import msgspec

from kg.render.pictures.folding import split_crowded
from kg.render.pictures.model import Page
from kg.render.plain import printable

_HERE = Path(__file__).parent
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


def print_page(page: Page) -> None:
    click.echo(html_of(page).encode())


def html_of(page: Page) -> str:
    for view in page.views:
        split_crowded(view)
    rows: dict[str, int] = {}
    plain = _plain(msgspec.to_builtins(page), rows)
    data = f'{{"page":{json.dumps(plain, separators=(",", ":"))},"rows":[{",".join(rows)}]}}'
    return Template(_text("page.html")).substitute(
        style=_text("page.css"),
        drawing_style=_text("drawing.css"),
        # With no `<` in it, no name can end the script element.
        data=data.replace("<", "\\u003c"),
        modules=json.dumps({"imports": _modules()}),
    )


def _plain(value: Any, rows: dict[str, int]) -> Any:
    """With text that a saved image can hold, no empty section, and a number in place of each row."""
    if isinstance(value, str):
        return _NOT_IN_XML.sub("\ufffd", printable(value))
    if isinstance(value, list | tuple):
        return [
            _plain(item, rows) for item in value if not (isinstance(item, dict) and item.get("rows") == [])
        ]
    if not isinstance(value, dict):
        return value
    fields = {name: _plain(field, rows) for name, field in value.items()}
    return rows.setdefault(json.dumps(fields), len(rows)) if "label" in fields else fields


def _modules() -> dict[str, str]:
    """An import map of data URLs lets the browser load them as modules, with no bundler."""
    files = [*sorted((_HERE / "script").glob("*.js")), distribution("netron").locate_file("netron/dagre.js")]
    return {
        file.stem: f"data:text/javascript;charset=utf-8;base64,{b64encode(file.read_bytes()).decode()}"
        for file in map(Path, map(str, files))
    }


def _text(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")
