"""From a file's bytes to its digest and its text."""

import hashlib
import math
import os

MARKDOWN_EXTENSIONS = (".md", ".markdown", ".mdx")
# Those that editors save source in. Among all that exist, a short text fits some rare one best.
_ENCODINGS = ["utf_16", "utf_32", "cp1252", "cp1251", "cp932", "gb18030", "big5", "cp949", "euc_jp"]
_COARSEST_TICK_NS = 2_000_000_000


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def signature_of(status: os.stat_result) -> tuple[int, ...]:
    """The change time moves even when a tool restores the modification time."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def is_settled(status: os.stat_result, now_ns: int) -> bool:
    """A file written twice within one tick of its file system keeps its signature."""
    return max(status.st_mtime_ns, status.st_ctime_ns) < now_ns - _COARSEST_TICK_NS


def text_of(data: bytes) -> str:
    """Decoded, with `\\n` line ends and no BOM."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = _guessed(data)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _guessed(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # Left to itself, it trusts an `encoding=` that the code only passes on.
    readings = from_bytes(data, preemptive_behaviour=False, threshold=math.inf, cp_isolation=_ENCODINGS)
    return str(readings.best() or "")
