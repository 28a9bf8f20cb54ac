"""The one shape of all that is installed in a cluster: this source, these inputs, this destination."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

from graph_model.deployment import ServiceKind
from graph_model.place import Place, Problem
from graph_model.tree import Tree
from infra_parsers.kubernetes.manifests import Manifest
from infra_parsers.kubernetes.outputs import Output, outputs_of
from infra_parsers.kubernetes.packages import UnpackedTree
from infra_parsers.render_cache import RenderCache

T = TypeVar("T")


@dataclass
class Renderer:
    """What the releases of one environment are rendered with."""

    tree: Tree
    fetch: bool = False
    cache: RenderCache = field(default_factory=RenderCache)
    holes: Mapping[str, str] = field(default_factory=dict)
    _results: dict[Hashable, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.tree = UnpackedTree(self.tree)

    def run(
        self, program: str, arguments: list[str], folder: Path, *, fetch: bool = False, draw: int = 0
    ) -> str:
        return self.cache.run(program, arguments, folder, fetch=fetch, draw=draw)

    def once(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(tree, *arguments)`, which all releases of one chart then share. Leave it unchanged."""
        key = (compute, *arguments)
        if key not in self._results:
            self._results[key] = compute(self.tree, *arguments)
        result: T = self._results[key]
        return result

    def shared(self, compute: Callable[[Renderer], T]) -> T:
        """The same, for what needs the renderer itself."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        result: T = self._results[compute]
        return result


@dataclass
class StandIn:
    """A server that is deployed by a chart which could not be rendered."""

    name: str
    kind: ServiceKind
    technology: str
    place: Place
    hosts: list[str]  # The names that its Services are likely to have.
    namespace: str


@dataclass
class Rendered:
    manifests: list[Manifest] = field(default_factory=list)
    stand_ins: list[StandIn] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


class Source(Protocol):
    """A chart, an overlay or plain manifests, with its inputs."""

    def inputs(self, renderer: Renderer) -> Iterable[str]:
        """The keys of the files and folders that it is rendered from."""

    def render(self, release: Release, renderer: Renderer) -> Rendered: ...


@dataclass(eq=False)
class Release:
    name: str
    place: Place  # Where it is asked for.
    source: Source
    namespace: str = ""  # Of the objects that state none.
    destination: str = ""  # The cluster. Empty for that of its parent.
    open: bool = False  # It is also given values that the workspace lacks.
    # Expansion sets these two: the object that asks for it, and the release which holds that object.
    owner: Manifest | None = None
    parent: Release | None = None


@dataclass
class Unavailable:
    """A source that the workspace lacks."""

    problem: Problem

    def inputs(self, renderer: Renderer) -> Iterable[str]:
        return ()

    def render(self, release: Release, renderer: Renderer) -> Rendered:
        return Rendered(problems=[self.problem])


class NotYetError(Exception):
    """An object needs another that a release still to be rendered may hold."""


class Cluster:
    """The objects that have been rendered so far, as a controller may look them up."""

    def __init__(self) -> None:
        self.is_settled = False  # Whether nothing more will come.
        self.writers: list[Manifest] = []  # Those whose controllers write into Secrets or ConfigMaps.
        self._by_kind: dict[str, list[Manifest]] = {}

    def add(self, manifests: Iterable[Manifest]) -> None:
        for manifest in manifests:
            self._by_kind.setdefault(manifest.kind, []).append(manifest)
            if any(outputs_of(manifest, lambda *_: None)):
                self.writers.append(manifest)

    def all(self, kind: str) -> list[Manifest]:
        return self._by_kind.get(kind, [])

    def outputs(self, kind: str, namespace: str, name: str) -> Iterator[Output]:
        """What controllers write into this Secret or ConfigMap."""
        for writer in self.writers:
            for at, output in enumerate(outputs_of(writer, lambda *_: None)):
                if (output.kind, output.name) == (kind, name) and output.namespace in ("", namespace):
                    # Only now is its subject looked up, since that may mean waiting for it.
                    yield list(outputs_of(writer, self.get))[at]

    def get(self, kind: str, namespace: str, name: str) -> Manifest | None:
        """Raises NotYetError for one that may still come. An object that states no namespace fits any."""
        for manifest in reversed(self.all(kind)):
            if manifest.name == name and (not namespace or manifest.namespace in ("", namespace)):
                return manifest
        if not self.is_settled:
            raise NotYetError
        return None


# Gives the releases that an object asks for, as Argo CD or Flux would in the cluster.
Controller = Callable[[Manifest, Cluster, Renderer, list[Problem]], Iterable[Release]]
