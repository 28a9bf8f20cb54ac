"""The workspace's files, with each packaged chart as a folder: `charts/db-1.0.tgz/db/values.yaml`."""

import io
import posixpath
import tarfile
import zlib

from graph_model.content import text_of
from graph_model.errors import KgError
from graph_model.tree import Checkout, Tree

SUFFIX = ".tgz"
MAX_BYTES = 50_000_000
MAX_FILES = 5000


class UnpackedTree(Tree):
    """A package's files are found only from the package down, so that none is discovered by itself."""

    def __init__(self, tree: Tree) -> None:
        self.roots, self.digests = tree.roots, tree.digests
        self._tree = tree
        self._packages: dict[str, dict[str, bytes]] = {}
        self._texts: dict[str, str] = {}  # Many releases are made from the same files.

    @property
    def files(self) -> list[str]:  # type: ignore[override]
        return self._tree.files

    def __contains__(self, file: object) -> bool:
        members = self._members(file) if isinstance(file, str) else None
        return file in (self._tree if members is None else members)

    def text(self, file: str) -> str:
        if file not in self._texts:
            is_packaged = self._members(file) is not None
            self._texts[file] = text_of(self.data(file)) if is_packaged else self._tree.text(file)
        return self._texts[file]

    def data(self, file: str) -> bytes:
        members = self._members(file)
        return self._tree.data(file) if members is None else members[file]

    def checkout(self, repo: str) -> Checkout:
        return self._tree.checkout(repo)

    def under(self, folder: str) -> list[str]:
        members = self._members(f"{folder}/")
        if members is None:
            return self._tree.under(folder)
        return sorted(file for file in members if file.startswith(f"{folder}/"))

    def inside(self, folder: str) -> list[str]:
        return self._tree.inside(folder) if self._members(f"{folder}/") is None else super().inside(folder)

    def is_folder(self, key: str) -> bool:
        return self._tree.is_folder(key) if self._members(key) is None else bool(self.under(key))

    def named(self, *patterns: str) -> list[str]:
        return self._tree.named(*patterns)

    def _members(self, key: str) -> dict[str, bytes] | None:
        """The files of the package that a key lies in. It raises KgError for one that cannot be unpacked."""
        stem, found, _ = key.rpartition(f"{SUFFIX}/")
        package = stem + SUFFIX
        if not found or package not in self:
            return None
        if package not in self._packages:
            self._packages[package] = unpack(package, self.data(package))
        return self._packages[package]


def unpack(package: str, data: bytes) -> dict[str, bytes]:
    members: dict[str, bytes] = {}
    size = 0
    try:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:gz") as archive:
            for count, member in enumerate(archive, 1):
                if (size := size + member.size) > MAX_BYTES or count > MAX_FILES:
                    raise KgError(f"it unpacks to over {MAX_BYTES:,} bytes or {MAX_FILES:,} files")
                if member.isfile() and (content := archive.extractfile(member)):
                    # From the top, `..` leads nowhere.
                    path = posixpath.normpath("/" + member.name.replace("\\", "/").lstrip("/"))
                    members[package + path] = content.read()
    except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
        raise KgError("it is damaged, or is not a packaged chart") from error
    return members
