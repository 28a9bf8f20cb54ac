"""What Helm and Kustomize printed for a repository, so that its neighbours need not run them again."""

from collections.abc import Mapping

import msgspec

from cypher.repositories import Repositories
from infra_parsers.render_cache import Parts, RenderCache
from ingest.cache import Cache

_KIND = "renderings"  # As the assemble stage calls them.


class Renderings(Cache):
    """The cache of one publisher, in memory. Each entry is named by a hash of all its input."""

    def __init__(self, repositories: Repositories) -> None:
        super().__init__(None)
        self.of_discovery = RenderCache(self._rendering)
        self.parts: Parts = {}
        self._repositories = repositories
        self._read: set[str] = set()
        self._stored: dict[str, bytes] = {}
        self._used: dict[str, bytes] = {}

    def read_those_of(self, repo: str) -> None:
        if repo not in self._read and (data := self._repositories.renderings(repo)):
            self._stored |= msgspec.msgpack.decode(data, type=dict[str, bytes])
        self._read.add(repo)

    def encode(self) -> bytes | None:
        """Those that this publisher has used. None if they were all stored."""
        used = self._used | self.of_discovery.added
        return msgspec.msgpack.encode(used) if used.keys() - self._stored.keys() else None

    def load(self, kind: str, stamps: Mapping[str, str]) -> dict[str, bytes]:
        return {name: sealed for name in stamps if kind == _KIND and (sealed := self._rendering(name))}

    def save(
        self, kind: str, stamps: Mapping[str, str], values: Mapping[str, bytes], forget: bool = True
    ) -> None:
        self._used.update(values if kind == _KIND else {})

    def _rendering(self, name: str) -> bytes | None:
        if sealed := self._stored.get(name) or self.of_discovery.added.get(name):
            self._used[name] = sealed
        return self._used.get(name)
