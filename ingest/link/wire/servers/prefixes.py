"""The whole paths of a route, from the mounts and prefixes of all files."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from ingest.link.libraries import HOLE
from ingest.link.wire.paths import fit, normal
from ingest.link.wire.servers.facts import (
    APPLICATION,
    ROOT,
    UNKNOWN,
    Endpoint,
    FileRoutes,
    Mount,
    Prefix,
    Under,
    Versioning,
)

_MAX_PATHS = 32  # For one route.
_MAX_STEPS = 2000
_T = TypeVar("_T")


class _Path(NamedTuple):
    text: str
    is_sure: bool = True
    application: str = ""  # The key of the one whose prefix is still to come.


class Prefixes:
    def __init__(self, files: Sequence[FileRoutes]) -> None:
        self._mounts: dict[str, list[tuple[FileRoutes, Mount]]] = defaultdict(list)
        self._prefixes: dict[str, list[tuple[FileRoutes, Prefix]]] = defaultdict(list)
        self._versionings: dict[str, list[tuple[FileRoutes, Versioning]]] = defaultdict(list)
        self._with_unknown_mounts: set[str] = set()  # Projects that put an unknown router under a prefix.
        self._applications: dict[tuple[str, str], tuple[list[Prefix], list[Versioning]]] = {}
        self._steps = 0
        for file in files:
            for mount in file.mounts:
                self._mounts[mount.child].append((file, mount))
                has_prefix = (mount.under.own + mount.under.path).strip("/")
                if file.role != "test" and mount.child == UNKNOWN and has_prefix:
                    self._with_unknown_mounts.add(file.project)
            for prefix in file.prefixes:
                self._prefixes[prefix.key].append((file, prefix))
            for versioning in file.versionings:
                self._versionings[versioning.key].append((file, versioning))

    def paths(self, endpoint: Endpoint, file: FileRoutes) -> Iterator[tuple[str, bool]]:
        """Each with whether it is sure."""
        self._steps = 0
        paths = list(dict.fromkeys(self._paths(endpoint.under, file, ())))[:_MAX_PATHS]
        for path in _without_optional_base(paths):
            prefixes, versionings = self._application(path.application, file)
            starts = [one.path for one in prefixes if not _is_excluded(one, path.text)] or [""]
            versions = [
                f"{versioning.prefix}{version}" if version else ""
                for versioning in versionings[:1]
                for version in (versioning.defaults if endpoint.version is None else [endpoint.version])
            ]
            for start in starts:
                for version in versions or [""]:
                    yield f"{start}/{version}/{path.text}", path.is_sure and len(starts) == 1

    def _paths(self, under: Under, file: FileRoutes, inner_keys: tuple[str, ...]) -> Iterator[_Path]:
        key = under.key
        self._steps += 1
        if key == UNKNOWN:
            hole = HOLE if file.project in self._with_unknown_mounts else ""
            yield _Path(f"{hole}/{under.path}", is_sure=False)
        elif key == ROOT or key.startswith(APPLICATION):
            yield _Path(f"{under.own}/{under.path}", application=key)
        elif key not in inner_keys and self._steps < _MAX_STEPS:
            set_later = "/".join(
                dict.fromkeys(one.path for one in _seen_from(file, self._prefixes.get(key, ())))
            )
            mounts = [
                one for one in _seen_from(file, self._mounts.get(key, ())) if one.under.key not in inner_keys
            ]
            for mount in mounts or [Mount(key, under.default or Under())]:
                own = "" if mount.replaces else set_later or under.own
                for outer in self._paths(mount.under, file, (*inner_keys, key)):
                    yield outer._replace(text=f"{outer.text}/{own}/{under.path}")

    def _application(self, key: str, file: FileRoutes) -> tuple[list[Prefix], list[Versioning]]:
        """A project may hold several. Each setting and each controller belongs to the nearest."""
        if key not in self._prefixes and key not in self._versionings:
            return [], []
        folder = posixpath.dirname(file.file)
        if (key, folder) not in self._applications:
            prefixes = [pair for pair in self._prefixes[key] if pair[0].role != "test"]
            versionings = [pair for pair in self._versionings[key] if pair[0].role != "test"]
            starts = [
                other.file for other, prefix in prefixes if not prefix.path and _is_same_root(other, file)
            ]

            def is_own(other: FileRoutes) -> bool:
                if not starts:
                    return other.project == file.project
                return _is_same_root(other, file) and bool(
                    _nearest(starts, other.file) & _nearest(starts, file.file)
                )

            self._applications[key, folder] = (
                list(dict.fromkeys(prefix for other, prefix in prefixes if prefix.path and is_own(other))),
                [versioning for other, versioning in versionings if is_own(other)],
            )
        return self._applications[key, folder]


def _without_optional_base(paths: list[_Path]) -> list[_Path]:
    """A router may be mounted under a base path if one is configured, and else at the root."""
    if len(paths) == 1:
        return paths
    with_base = {normal(HOLE, path.text) for path in paths}
    return [path for path in paths if normal(path.text) not in with_base]


def _seen_from(file: FileRoutes, facts: Sequence[tuple[FileRoutes, _T]]) -> list[_T]:
    """Where a test or an example mounts a router says nothing of production."""
    return [fact for other, fact in facts if other.role not in ("test", "example") or other.role == file.role]


def _is_same_root(one: FileRoutes, other: FileRoutes) -> bool:
    return one.file.partition("/")[0] == other.file.partition("/")[0]


def shared_folders(one: str, other: str) -> int:
    return len(posixpath.commonprefix([one.split("/")[:-1], other.split("/")[:-1]]))


def _nearest(files: list[str], file: str) -> set[str]:
    most = max(shared_folders(other, file) for other in files)
    return {other for other in files if shared_folders(other, file) == most}


def _is_excluded(prefix: Prefix, path: str) -> bool:
    return any(
        fit(normal(excluded), normal(path)) is not None
        for excluded in prefix.excluded
        if HOLE not in excluded
    )
