"""From what a user typed to a node: an id, a name, a dotted name, a path, `path:line` or `path:name`."""

import difflib
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from cypher.store import Store
from graph_model.code import FIELD_KINDS
from graph_model.errors import AmbiguousNameError, UnknownNameError
from graph_model.place import split_key
from query import walk

_MOST_LISTED = 20
_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "ANY")
_SEPARATORS = re.compile(r"::|[.#]")
# These carry the name of the variable, the service or the field that they describe, which is the one meant.
_SECONDARY = {"Setting", "Resource", "Directory", "Repo", "Package", "Column"}
_HOSTING = {"queue", "topic", "stream"}  # Services that are named for the one topic that they host.


class Found(msgspec.Struct, frozen=True):
    id: str
    label: str
    name: str
    kind: str | None = None
    qualified_name: str | None = None
    role: str | None = None
    repo: str | None = None
    path: str | None = None
    line: int | None = None
    end_line: int | None = None

    @property
    def environment(self) -> str | None:
        is_deployed = self.label in ("Service", "Setting", "Resource")
        return unquote(self.id.split(":")[1]) if is_deployed else None


def find(store: Store, name: str, labels: Sequence[str] = ()) -> Found:
    """The one node that a name means, among those with one of the labels if any are given."""
    found = find_all(store, name, labels)
    if len(found) > 1:
        raise ambiguous(name, found)
    return found[0]


def find_all(store: Store, name: str, labels: Sequence[str] = ()) -> list[Found]:
    """Every node that a name could mean, such as a service in each environment. There is at least one."""
    for found in _readings(store, name.strip()):
        if found := [node for node in found if not labels or node.label in labels]:
            # Many fields are named for a function, a table or a service, which is then the one meant.
            found = [node for node in found if node.kind not in FIELD_KINDS] or found
            primary = [node for node in found if node.label not in _SECONDARY]
            if any(node.label == "Topic" for node in primary):
                primary = [node for node in primary if node.label != "Service" or node.kind not in _HOSTING]
                primary = _without_own_topics(store, primary)
            return sorted(primary or found, key=lambda node: (node.role not in (None, "production"), node.id))
    near = _near_names(store, name, labels)
    advice = f"Did you mean {', '.join(near)}?" if near else "`kg search` finds code by what it does."
    raise UnknownNameError(f"No {' or '.join(labels) or 'node'} is named {name!r}. {advice}", near)


def in_environment(name: str, found: Sequence[Found], environment: str) -> list[Found]:
    """Without those that belong to another. There is at least one."""
    if there := [node for node in found if node.environment in (None, environment)]:
        return there
    ids = [node.id for node in found]
    raise UnknownNameError(f"{name} was not found in {environment}. There is {', '.join(ids[:10])}.", ids)


def _without_own_topics(store: Store, found: list[Found]) -> list[Found]:
    """The topic of a task or a job has the name of the function or the class that consumes it."""
    symbols = [node.id for node in found if node.label == "Symbol"]
    topics = [node.id for node in found if node.label == "Topic"] if symbols else []
    own = {
        step.origin
        for step in walk.steps(store, topics, inward=["CONSUMES"])
        if step.node.id in symbols or step.node.id.rpartition(".")[0] in symbols
    }
    return [node for node in found if node.id not in own]


def ambiguous(name: str, found: Sequence[Found]) -> AmbiguousNameError:
    lines = [f"{name!r} could mean {len(found)} things. Give one of these ids:"]
    lines += [f"  {node.id}  ({node.kind or node.label})" for node in found[:_MOST_LISTED]]
    if len(found) > _MOST_LISTED:
        lines.append(f"  and {len(found) - _MOST_LISTED} more. PATH:NAME narrows it down.")
    return AmbiguousNameError("\n".join(lines), [node.id for node in found])


def _readings(store: Store, name: str) -> Iterator[list[Found]]:
    """The nodes under each way to read a name, the most literal first."""
    if not name.isprintable():
        return
    yield _nodes(store, "names/by_id", id=name)
    named = _nodes(store, "names/by_name", name=name)
    yield [node for node in named if node.label == "File" and node.path == name]
    yield named
    yield _at_path(store, name)
    path, _, inside = name.partition(":")
    if inside.strip(":"):
        yield [node for file in _at_path(store, path) for node in _inside(store, file, inside.strip(":"))]
    yield from _by_dotted_name(store, name)
    if name.startswith("/"):
        yield [node for verb in _VERBS for node in _nodes(store, "names/by_name", name=f"{verb} {name}")]
    yield _nodes(store, "names/by_address", address=name) if "." in name else []


def _at_path(store: Store, path: str) -> list[Found]:
    """Files and folders: by their path from here, else from a root, else by the end of their path."""
    if not path:
        return []
    tail = posixpath.normpath(path.replace("\\", "/"))
    local = Path(path).resolve()
    here = {
        posixpath.normpath(f"{repo}/{local.relative_to(root).as_posix()}")
        for repo, root in store.roots().items()
        if local.is_relative_to(root)
    }
    names = {posixpath.basename(tail), *(posixpath.basename(key) for key in here)}
    keys = {
        node: posixpath.normpath(f"{node.repo or node.name}/{node.path or ''}")
        for name in names
        for node in _nodes(store, "names/by_name", name=name)
        if node.label in ("File", "Directory", "Repo")
    }
    return (
        [node for node, key in keys.items() if key in here]
        or [node for node, key in keys.items() if tail in (key, split_key(key)[1])]
        or [node for node, key in keys.items() if key.endswith(f"/{tail}")]
    )


def _inside(store: Store, file: Found, wanted: str) -> list[Found]:
    """The symbols of a file with this name, or the innermost one at this line."""
    if file.label != "File":
        return []
    rows = store.rows("names/symbols_of_file", id=file.id)
    position = re.fullmatch(r"(\d{1,9})(:\d+)?", wanted)
    if not position:
        symbols = [msgspec.convert(row["node"], Found) for row in rows]
        dotted = _SEPARATORS.sub(".", wanted)
        exact = [symbol for symbol in symbols if symbol.qualified_name in (wanted, dotted)]
        return exact or [symbol for symbol in symbols if symbol.name == wanted]
    around = [row for row in rows if row["first"] <= int(position[1]) <= row["last"]]
    if not around:
        return [file]
    innermost = min(around, key=lambda row: (row["last"] - row["first"], -row["depth"], row["node"]["id"]))
    return [msgspec.convert(innermost["node"], Found)]


def _by_dotted_name(store: Store, name: str) -> Iterator[list[Found]]:
    """`Cart.add`, then the same with its module before it: `shop.cart.Cart.add`."""
    parts = _SEPARATORS.split(name.removesuffix("()"))
    dotted = ".".join(parts)
    symbols = [node for node in _nodes(store, "names/by_name", name=parts[-1]) if node.qualified_name]
    yield [node for node in symbols if node.qualified_name == dotted]
    yield [node for node in symbols if any(full.endswith(f".{dotted}") for full in _full_names(node))]


def _full_names(symbol: Found) -> Iterator[str]:
    """Languages name a symbol after its file or after its folder."""
    file = f"/{symbol.repo}/{symbol.path}"
    for module in posixpath.splitext(file)[0], posixpath.dirname(file):
        yield f"{module.replace('/', '.')}.{symbol.qualified_name}"


def _near_names(store: Store, name: str, labels: Sequence[str]) -> list[str]:
    known = {row["name"].lower(): row["name"] for row in store.rows("names/all", labels=list(labels))}
    whole = name.lower()[:200]
    for wanted in whole, re.split(r"[./:#]", whole)[-1]:
        near = difflib.get_close_matches(wanted, known, n=5, cutoff=0.75)
        holding = sorted((other for other in known if len(wanted) > 2 and wanted in other), key=len)
        if near or holding:
            return [known[other] for other in dict.fromkeys(near + holding)][:5]
    return []


def _nodes(store: Store, query: str, **parameters: Any) -> list[Found]:
    return [msgspec.convert(row["node"], Found) for row in store.rows(query, **parameters)]
