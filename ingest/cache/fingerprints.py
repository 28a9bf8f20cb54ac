"""Digests of kg's own code and libraries, so that no result outlives what computed it."""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from graph_model.content import digest_of

_HOME = Path(__file__).parents[2]
_PARSERS = ("beautifulsoup4", "chardet", "tree-sitter", "tree-sitter-language-pack", "pystemmer")
_READERS = ("beautifulsoup4", "chardet", "pyyaml", "tree-sitter-language-pack", "python-dotenv", "json5")


def fingerprint(*values: object) -> str:
    return digest_of(msgspec.msgpack.encode(values, order="deterministic"))


@cache
def of_extraction() -> str:
    sources = ("ingest/languages", "ingest/extract", "embedding", "graph_model")
    return _of(sources, _PARSERS)


@cache
def of_assembly() -> str:
    return _of(("ingest/assemble", "infra_parsers", "graph_model"), _READERS)


@cache
def of_ingest() -> str:
    return fingerprint(of_extraction(), of_assembly(), _of(("ingest", "cypher"), ("sqlglot",)))


@cache
def of_scan() -> str:
    return _of(("ingest/scan", "graph_model/content.py"), ("pathspec", "beautifulsoup4", "chardet"))


def _of(sources: tuple[str, ...], libraries: tuple[str, ...]) -> str:
    paths = sorted(str(match) for source in sources for match in _HOME.glob(source))
    return fingerprint(list(map(_of_path, paths)), list(map(_version, libraries)))


@cache
def _of_path(path: str) -> str:
    """Of a file, or of all the files under a folder."""
    try:
        names = sorted(os.listdir(path))  # noqa: PTH208 - pathlib takes several times as long.
    except NotADirectoryError:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return digest_of(file.read())
    except FileNotFoundError:  # A broken link.
        return ""
    kept = [name for name in names if name[0] != "." and name != "__pycache__" and not name.endswith(".pyc")]
    return fingerprint({name: _of_path(f"{path}/{name}") for name in kept})


def _version(library: str) -> str:
    """Importing `importlib.metadata` and reading with it takes longer than all the rest."""
    if found := _installed().get(library.replace("-", "_")):
        return found
    from importlib.metadata import version

    return version(library)


@cache
def _installed() -> dict[str, str]:
    """A wheel leaves a folder NAME-VERSION.dist-info. Of two on the import path, the first counts."""
    found = {}
    for folder in reversed(sys.path):
        with suppress(OSError):
            for entry in os.listdir(folder):  # noqa: PTH208
                if entry.endswith(".dist-info"):
                    name, _, version = entry.removesuffix(".dist-info").partition("-")
                    found[name.lower()] = version
    return found
