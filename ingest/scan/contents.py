"""The digest of each file and whether it is worth reading, remembered while its status is unchanged."""

import codecs
import os
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec

from graph_model.content import decode, digest_of, is_settled, signature_of
from ingest.cache import Cache, fingerprints

_SNIFFED_BYTES = 8000  # As git does.
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_BUNDLE_SUFFIXES = (".js", ".mjs", ".cjs", ".css")
_LONG_LINE = 500

Nature = Literal["text", "binary", "minified"]


class Content(msgspec.Struct, array_like=True, gc=False):
    status: tuple[int, ...]
    digest: str
    nature: Nature
    guessed_encoding: str = ""  # Empty for Unicode.
    is_lossy: bool = False


class Contents:
    def __init__(self, roots: Mapping[str, Path], cache: Cache) -> None:
        self._stamps = {
            "all": fingerprints.fingerprint(fingerprints.of_scan(), list(map(str, roots.values())))
        }
        saved = cache.load("contents", self._stamps).get("all")
        self._saved = _decoded(saved) if saved else {}
        self._settled: dict[str, Content] = {}

    def of(self, file: str, status: os.stat_result, path: Callable[[], Path], listed_at: int) -> Content:
        content = self._settled.pop(file, None) or self._saved.get(file)
        if content is None or content.status != signature_of(status):
            content = content_of(file, status, path())
        if is_settled(status, listed_at):
            self._settled[file] = content
        return content

    def forget(self, file: str) -> None:
        self._settled.pop(file, None)

    def save(self, cache: Cache) -> None:
        if self._settled != self._saved:
            cache.save("contents", self._stamps, {"all": msgspec.msgpack.encode(self._settled)})
            self._saved = dict(self._settled)


def content_of(file: str, status: os.stat_result, path: Path) -> Content:
    data = path.read_bytes()
    content = Content(signature_of(status), digest_of(data), nature_of(file, data))
    if content.nature != "binary":
        _, encoding, content.is_lossy = decode(data)
        content.guessed_encoding = "" if encoding.startswith("utf") else encoding
    return content


@lru_cache(maxsize=1)
def _decoded(saved: bytes) -> Mapping[str, Content]:
    return msgspec.msgpack.decode(saved, type=dict[str, Content])


def nature_of(path: str, data: bytes) -> Nature:
    if b"\0" in data[:_SNIFFED_BYTES] and not data.startswith(_WIDE_MARKS):
        return "binary"
    name = path.lower()
    if name.removesuffix(".map").endswith(_BUNDLE_SUFFIXES) and _is_minified(name, data):
        return "minified"
    return "text"


def _is_minified(name: str, data: bytes) -> bool:
    """Most of it is long lines of code. One long string in handwritten code has too few statements."""
    if name.endswith(".map") or name.rpartition(".")[0].endswith((".min", "-min")):
        return True
    long_lines = b"".join(line for line in data.splitlines() if len(line) > _LONG_LINE)
    statements = long_lines.count(b";") + long_lines.count(b"{")
    return len(long_lines) > max(len(data) // 2, 4 * _LONG_LINE) and statements > len(long_lines) // 200
