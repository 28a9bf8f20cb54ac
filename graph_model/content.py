"""From a file's bytes to its digest and its text."""

import hashlib
import logging
import os
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

MARKDOWN_EXTENSIONS = (".md", ".markdown", ".mdx")
_COARSEST_TICK_NS = 2_000_000_000
# The change time moves even when a tool restores the modification time.
signature_of: Callable[[os.stat_result], tuple[int, ...]] = attrgetter(
    "st_size", "st_mtime_ns", "st_ctime_ns", "st_ino"
)

# It would print a warning that names no file. The scan reports the file.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


class Decoded(NamedTuple):
    text: str
    encoding: str
    is_lossy: bool  # No encoding fits, and U+FFFD stands for the bytes that could not be read.


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def is_settled(status: os.stat_result, now_ns: int) -> bool:
    """A file written twice within one tick of its file system keeps its signature."""
    return max(status.st_mtime_ns, status.st_ctime_ns) < now_ns - _COARSEST_TICK_NS


def text_of(data: bytes) -> str:
    """Decoded, with `\\n` line ends and no BOM."""
    return decode(data).text.replace("\r\n", "\n").replace("\r", "\n")


def decode(data: bytes) -> Decoded:
    """A bare detector misreads some short UTF-8. This call tries a BOM and UTF-8 before it asks one."""
    from bs4.dammit import UnicodeDammit

    read = UnicodeDammit(data, user_encodings=["utf-8"])
    text = read.unicode_markup or ""
    return Decoded(
        text, read.original_encoding or "utf-8", read.contains_replacement_characters and bool(text)
    )
