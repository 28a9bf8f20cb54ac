"""Which folder, and which Dockerfile, each container is built from."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

import msgspec

from graph_model.deployment import Container, Environment, Service
from graph_model.graph import Confidence
from graph_model.place import Place, Problem
from graph_model.settings import Settings
from graph_model.tree import folders_above
from graph_model.usage import CodeUsage
from infra_parsers import dockerfile, images, skaffold
from infra_parsers.app_config import maven
from infra_parsers.dockerfile import Copy, Image
from ingest.link.deployment.artifacts import project_of
from ingest.link.deployment.code import Code
from ingest.link.deployment.guessing import Claims, Guesser, image_name
from ingest.link.deployment.projects import Projects

# The library that a service publishes for its callers often has the service's name.
_CLIENT = re.compile(r"/(client|sdk)s?(/|$)")


@dataclass
class Source:
    container: Container
    home: str  # The key of the folder that holds its own code.
    confidence: Confidence
    via: str
    place: Place | None = None
    dockerfile: str = ""
    context: str = ""
    image: Image = field(default_factory=Image)
    copied: dict[str, Copy] = field(default_factory=dict)  # The files that the build takes, by key.
    entry: str = ""  # The file that kg.toml says it starts in.


@dataclass
class _Build:
    """What one Dockerfile makes of one context. Many containers may share it."""

    image: Image
    copied: dict[str, Copy]
    code_folders: set[str]  # All that hold copied code, at any depth.
    project: str  # The innermost project that holds all of it.


class Sources:
    def __init__(
        self, code: Code, environments: list[Environment], usage: CodeUsage, settings: Settings,
        problems: list[Problem],
    ) -> None:  # fmt: skip
        self._tree = code.tree
        self._code = code
        self._settings = settings
        self._problems = problems
        self.projects = Projects(code)
        if any(environment.deployment.services for environment in environments):
            self.projects.add_programs()
        self._guesser = Guesser(code, self.projects, usage)
        self._read_builds: dict[object, _Build] = {}
        builds = [
            (Container(image=a.image, context=a.context, dockerfile=a.dockerfile, target=a.target,
                       build_args=a.build_args, place=a.place), "Skaffold")
            for a in skaffold.artifacts(self._tree, problems)
        ]  # fmt: skip
        builds += [
            (container, "image name")
            for environment in environments
            for service in environment.deployment.services
            for container in service.containers
            if container.context and container.image
        ]
        self._by_repository: dict[str, dict[str, tuple[Container, str]]] = {}
        self._by_bare_name: dict[str, tuple[Container, str]] = {}
        for build, via in builds:
            contexts = self._by_repository.setdefault(images.repository(build.image), {})
            contexts.setdefault(build.context, (build, via))
            self._by_bare_name.setdefault(images.bare_name(build.image), (build, via))

    def of(self, services: list[Service]) -> list[list[Source]]:
        """Those of each service of one environment."""
        claims = self._guesser.claims(services)
        return [list(self._of_service(service, claims)) for service in services]

    def _of_service(self, service: Service, claims: Claims) -> Iterator[Source]:
        for container in service.containers:
            source = (
                self._configured(service, container)
                or self._built(container, container, "exact", "build context")
                or self._built_elsewhere(container)
                or self._guessed(service, container, claims)
            )
            if source := self._of_archive(service, container, source) or source:
                if container.image and not source.dockerfile and source.via != "its archive":
                    source.image = Image(entrypoint=maven.image_options(self._tree, source.home))
                yield source

    def _of_archive(self, service: Service, container: Container, source: Source | None) -> Source | None:
        """For an image that only takes a jar, which says nothing of where the code is."""
        if source and (source.via == "kg.toml" or self._is_module(source)):
            return None
        words = [*container.entrypoint, *container.command]
        words += [copy.source for copy in source.image.copies] if source else []
        names = [service.name, image_name(container)]
        home = project_of(self._tree, self.projects, source.context if source else "", words, names)
        if not home:
            return None
        source = source or Source(container, home, "inferred", "")
        return replace(source, home=home, confidence="inferred", via="its archive")

    def _is_module(self, source: Source) -> bool:
        return self._tree.is_folder(f"{source.home}/src/main") or any(
            map(self._code.is_source, source.copied)
        )

    def _configured(self, service: Service, container: Container) -> Source | None:
        given = self._settings.services.get(service.name)
        if given is None or container.role != "main":
            return None
        root = next(iter(self._tree.roots))
        home = self._tree.join(root, given.source)
        if home is None or not self._tree.is_folder(home):
            message = f"[services.{service.name}] names the folder {given.source}, which was not ingested"
            self._problems.append(Problem(Place(f"{root}/kg.toml"), "invalid setting", message))
            return None
        source = self._in_folder(container, home, [service.name], "kg.toml")
        source.home, source.confidence = home, "exact"
        entries = (self._tree.join(folder, given.entry) for folder in (root, home) if given.entry)
        source.entry = next((entry for entry in entries if entry and entry in self._tree), "")
        if given.entry and not source.entry:
            message = f"[services.{service.name}] names the entry {given.entry}, which was not ingested"
            self._problems.append(Problem(Place(f"{root}/kg.toml"), "invalid setting", message))
        return source

    def _built(
        self, container: Container, build: Container, confidence: Confidence, via: str
    ) -> Source | None:
        if not build.context or not self._tree.is_folder(build.context):
            return None
        source = Source(container, build.context, confidence, via, build.place, context=build.context)
        if build.dockerfile in self._tree:
            read = self._read(build)
            source.dockerfile, source.image, source.copied = build.dockerfile, read.image, read.copied
            source.home = self._home(source, read)
        return source

    def _read(self, build: Container) -> _Build:
        key = (build.context, build.dockerfile, build.target, *sorted(build.build_args.items()))
        if key not in self._read_builds:
            image = dockerfile.read(
                self._tree, build.dockerfile, self._problems, build.target, build.build_args
            )
            copied = {file: copy for copy in image.copies for file in self._taken(build.context, copy.source)}
            code = list(filter(self._code.is_source, copied))
            above = Counter(folder for file in code for folder in folders_above(file))
            holders = [folder for folder in self.projects.folders if code and above[folder] == len(code)]
            self._read_builds[key] = _Build(image, copied, set(above), max(holders, key=len, default=""))
        return self._read_builds[key]

    def _taken(self, context: str, pattern: str) -> list[str]:
        key = self._tree.join(context, pattern)
        if key is None:
            return []
        if "*" in pattern or "?" in pattern:
            depth = key.count("/")
            return [f for f in self._tree.under(context) if f.count("/") == depth and fnmatchcase(f, key)]
        return [key] if key in self._tree else self._tree.under(key)

    def _home(self, source: Source, build: _Build) -> str:
        """A context is often the whole repository, of which the service is one folder."""
        beside = posixpath.dirname(source.dockerfile)
        if beside.startswith(source.context + "/") and (
            not build.code_folders or self.projects.has_code(beside)
        ):
            return beside
        return self._copied_folder(source, build) or source.context

    def _copied_folder(self, source: Source, build: _Build) -> str:
        """The copied project named like the image, or else the one that holds all the copied code."""
        names = [images.bare_name(source.container.image), source.container.name]
        named = [folder for name in names for folder in self.projects.named(name, suffix=True)]
        if source.context in named:
            named = [folder for folder in named if not _CLIENT.search(folder.removeprefix(source.context))]
        inside = (folder for folder in (*named, build.project) if folder.startswith(source.context + "/"))
        return next((folder for folder in inside if folder in build.code_folders), "")

    def _built_elsewhere(self, container: Container) -> Source | None:
        """Skaffold, or another environment, says how an image of this name is built."""
        if not container.image:
            return None
        if contexts := self._by_repository.get(images.repository(container.image)):
            build, via = next(iter(contexts.values()))
            return self._built(container, build, "exact" if len(contexts) == 1 else "inferred", via)
        namesake = self._by_bare_name.get(images.bare_name(container.image))
        if namesake and not images.classify(container.image):
            return self._built(container, namesake[0], "inferred", namesake[1])
        return None

    def _guessed(self, service: Service, container: Container, claims: Claims) -> Source | None:
        guess = self._guesser.guess(service, container, claims)
        names = [service.name if container.role == "main" else container.name, image_name(container)]
        return self._in_folder(container, guess.folder, names, guess.via) if guess else None

    def _context_of(self, build: Container) -> str:
        """A Dockerfile that is kept apart from the code is built where most of what it copies exists."""
        copies = self._read(build).image.copies
        folders = [build.context, *folders_above(build.context)]
        return max(folders, key=lambda folder: sum(bool(self._taken(folder, one.source)) for one in copies))

    def _in_folder(self, container: Container, folder: str, names: list[str], via: str) -> Source:
        file = self.projects.dockerfile_for(folder, names)
        build = msgspec.structs.replace(container, context=folder, dockerfile=file)
        if file and not self.projects.has_code(folder):
            build.context = self._context_of(build)
        source = self._built(container, build, "inferred", via)
        assert source is not None
        return source
