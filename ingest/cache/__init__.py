"""Results kept between runs. Losing them costs time and nothing else, so no fault here stops a run."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from graph_model.content import digest_of

_TABLE = """CREATE TABLE IF NOT EXISTS entries (
    kind TEXT, key TEXT, stamp TEXT, checksum INTEGER, value BLOB, PRIMARY KEY (kind, key))"""
_KEYS = "SELECT key FROM entries WHERE kind = ?"
_ENTRY = "SELECT checksum, value FROM entries WHERE kind = ? AND key = ? AND stamp = ?"


class Cache:
    """One value for each kind and key, valid while its stamp is the same. With no path, it keeps nothing."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    @classmethod
    def of_workspace(cls, home: Path, workspace: str) -> "Cache":
        return cls(home / "workspaces" / f"{digest_of(workspace.encode())}.sqlite")

    def read_only(self) -> "Cache":
        """For work on other contents than the workspace's, which must not displace what is kept of those."""
        return _ReadOnlyCache(self._path if self.exists() else None)

    def load(self, kind: str, stamps: Mapping[str, str]) -> dict[str, bytes]:
        """The values of the keys whose stamps still hold."""
        if not (self._path and stamps):
            return {}
        with self._surviving_faults(), closing(self._connect()) as database:
            database.execute("BEGIN")  # Or each query would lock the file anew.
            return {
                key: value
                for key, stamp in stamps.items()
                for checksum, value in database.execute(_ENTRY, [kind, key, stamp])
                if isinstance(value, bytes) and zlib.crc32(value) == checksum
            }
        return {}

    def save(
        self, kind: str, stamps: Mapping[str, str], values: Mapping[str, bytes], forget: bool = True
    ) -> None:
        """Store new values. With `forget`, a pass over this kind drops the keys that have no stamp now."""
        if not self._path:
            return
        with self._surviving_faults(), closing(self._connect()) as database, database:
            known = database.execute(_KEYS, [kind]).fetchall() if forget else ()
            database.executemany(
                "DELETE FROM entries WHERE kind = ? AND key = ?",
                [(kind, key) for (key,) in known if key not in stamps],
            )
            database.executemany(
                "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)",
                ((kind, key, stamps[key], zlib.crc32(value), value) for key, value in values.items()),
            )

    def copy_from(self, other: "Cache") -> None:
        if other.exists():
            with (
                self._surviving_faults(),
                closing(other._connect()) as source,
                closing(self._connect()) as copy,
            ):
                source.backup(copy)

    def exists(self) -> bool:
        return self._path is not None and os.path.exists(self._path)  # noqa: PTH110 - pathlib can raise.

    def clear(self) -> None:
        if self._path:
            with suppress(OSError):
                self._path.unlink()

    def _connect(self) -> sqlite3.Connection:
        if self._path:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        database = sqlite3.connect(self._path or ":memory:")
        database.execute("PRAGMA synchronous = OFF")
        database.execute(
            "PRAGMA secure_delete = ON"
        )  # Or what an excluded file held would stay in free pages.
        database.execute(_TABLE)
        return database

    @contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        """A cache that is corrupt, or that filled the disk, starts again from nothing."""
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError):
            self.clear()


class _ReadOnlyCache(Cache):
    def save(
        self, kind: str, stamps: Mapping[str, str], values: Mapping[str, bytes], forget: bool = True
    ) -> None:
        pass

    def exists(self) -> bool:
        """Nothing that is saved would last."""
        return False
