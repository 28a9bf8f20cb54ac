"""The files that each service runs."""

import posixpath
import re
from functools import cached_property

from graph_model.graph import Confidence
from graph_model.tree import folders_above
from ingest.link.deployment.code import Code
from ingest.link.deployment.entries import Entries, Start, command_of
from ingest.link.deployment.model import Deployed, Site
from ingest.link.deployment.sources import Source

# Frameworks with these files find code by convention, so imports do not show all that they run.
_LOADS_BY_CONVENTION = (
    "manage.py", "config/application.rb", "artisan", "bin/console", "mix.exs", "next.config.js",
    "next.config.mjs", "next.config.ts", "nuxt.config.ts", "svelte.config.js", "src/main/resources",
)  # fmt: skip
_NOT_RUN = ("test", "example", "legacy")
# From a project's folder: what is run by hand or by a pipeline, unless the service's start leads to it.
_MAINTENANCE = re.compile(
    r"(scripts?|bin|tools?|tooling|hack|ci|dev|devtools|bench(marks?)?|perf|load[_-]?test\w*|lib/tasks|"
    r"\.(github|gitlab|circleci|devcontainer|vscode|storybook))/.*|db/seeds.*|"
    r"(cypress|playwright|jest|vitest|karma|wdio|nightwatch)\.conf.*|(locust|nox|fab)file\.py|rakefile",
    re.IGNORECASE,
)


class Footprints:
    """Services share images, so each image and each way to start it is worked out once."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._contents: dict[object, _Contents] = {}

    def assign(self, site: Site) -> None:
        sources = [(deployed, source) for deployed in site.services.values() for source in deployed.sources]
        nested: dict[str, set[str]] = {}
        for home in {source.home for _, source in sources}:
            for folder in folders_above(home):
                nested.setdefault(folder, set()).add(f"{home}/")
        homes: dict[str, _Home] = {}
        footprints = [self._of(source, tuple(sorted(nested.get(source.home, ())))) for _, source in sources]
        for (deployed, source), footprint in zip(sources, footprints, strict=True):
            homes.setdefault(source.home, _Home()).add(deployed, footprint)
        for (deployed, source), footprint in zip(sources, footprints, strict=True):
            deployed.entries += footprint.start.entries
            deployed.arguments += footprint.start.words
            deployed.follows_imports |= footprint.follows_imports
            deployed.script_arguments |= footprint.start.arguments
            _add(deployed, footprint.reached, source.confidence)
            # A helper container that only runs a script does not run the image's code.
            if source.container.role != "main" and footprint.start.entries and not footprint.programs:
                continue
            if homes[source.home].has_rival(deployed, footprint):
                _add(deployed, homes[source.home].share(footprint), "inferred")
            else:
                _add(deployed, footprint.whole, source.confidence)
        for deployed in site.services.values():
            mounted = {mount.place.file for mount in deployed.service.mounts if mount.text is None}
            _add(deployed, mounted, "exact")
            for source in deployed.sources:
                self._choose_settings(deployed, source)

    def _choose_settings(self, deployed: Deployed, source: Source) -> None:
        """Django loads the settings module that a variable names, and none of its alternatives."""
        given = {
            setting.name: setting.value for setting in (*source.image.settings, *deployed.service.settings)
        }
        if not (module := given.get("DJANGO_SETTINGS_MODULE")):
            return
        ending = f"/{module.replace('.', '/')}.py"
        named = [file for file in self._code.tree.under(source.home) if file.endswith(ending)]
        if len(named) != 1:
            return
        folder = posixpath.dirname(named[0])
        if posixpath.basename(folder) == "settings":
            beside = {file for file in deployed.files if posixpath.dirname(file) == folder}
            others = {file for file in beside if file.endswith(".py") and not file.endswith("/__init__.py")}
            for file in others - self._code.reach({*named, *deployed.files.keys() - others}):
                del deployed.files[file]
        _add(deployed, self._code.reach(named), source.confidence)

    def _of(self, source: Source, nested: tuple[str, ...]) -> "_Footprint":
        key = (source.home, source.context, source.dockerfile, tuple(source.image.copies), nested)
        if key not in self._contents:
            self._contents[key] = _Contents(self._code, source, nested)
        return self._contents[key].footprint(source)


def _add(deployed: Deployed, files: set[str], confidence: Confidence) -> None:
    for file in sorted(files):
        deployed.files.setdefault(file, confidence)


class _Contents:
    """The files of one image."""

    def __init__(self, code: Code, source: Source, nested: tuple[str, ...]) -> None:
        self.code = code
        self.home = source.home
        self._source = source
        self._footprints: dict[object, _Footprint] = {}
        whole = self._held()
        held = [file for file in whole if not file.startswith(nested)]
        # A worker's image often holds no code but the package of the service that it works for.
        if source.dockerfile and not any(map(code.is_source, held)):
            held += [file for file in whole if file.startswith(nested) and file in source.copied]
        untested = [file for file in held if code.role(file) != "test"]
        live = [file for file in untested if code.role(file) not in _NOT_RUN]
        serving = [file for file in live if not _MAINTENANCE.fullmatch(file[len(self.home) + 1 :])]
        # A service that lives wholly under examples/ or scripts/ still runs its own files.
        self.own = next((files for files in (serving, live) if any(map(code.is_source, files))), untested)
        self.named = {file for file, copy in source.copied.items() if file.endswith("/" + copy.source)}
        # Configuration, templates and the like, with any file that the build takes by name.
        self.other_files = {file for file in (*self.own, *self.named) if not code.is_source(file)}
        self.other_files |= {source.dockerfile} - {""}
        markers = (f"{self.home}/{marker}" for marker in _LOADS_BY_CONVENTION)
        self.loads_by_convention = any(key in code.tree or code.tree.is_folder(key) for key in markers)
        reachable = sorted(file for file in {*held, *source.copied} if code.role(file) != "test")
        self._entries = Entries(code, source, reachable)

    def footprint(self, source: Source) -> "_Footprint":
        key = (source.entry, source.container.handler, *command_of(source))
        if key not in self._footprints:
            self._footprints[key] = _Footprint(self, self._entries.find(source))
        return self._footprints[key]

    @cached_property
    def programs(self) -> list[str]:
        return list(filter(self.code.is_program, self.own))

    @cached_property
    def holds_other_projects(self) -> bool:
        """Whether a repository of several projects is copied whole."""
        folders = {
            posixpath.dirname(f) for f in self.own if f.lower().endswith(("dockerfile", "package.json"))
        }
        return len(folders - {self.home}) > 1

    def _held(self) -> list[str]:
        """Its folder's files that get into the image: all, if it is compiled before the build."""
        inside = self.code.tree.under(self.home)
        copied = [file for file in inside if file in self._source.copied]
        is_prebuilt = any(map(self.code.is_source, inside)) and not any(map(self.code.is_source, copied))
        return inside if is_prebuilt or not self._source.dockerfile else copied


class _Footprint:
    """One way to start an image."""

    def __init__(self, contents: _Contents, start: Start) -> None:
        self._contents = contents
        self._code = contents.code
        self.start = start
        self.programs = frozenset(filter(self._code.is_source, start.entries))
        self.reached = self._code.reach([*start.entries, *start.loaded])
        self.follows_imports = bool(self.programs) and not contents.loads_by_convention

    @cached_property
    def whole(self) -> set[str]:
        """For a service alone in its folder: all of it but other programs, and what that imports."""
        contents = self._contents
        if self.follows_imports and contents.holds_other_projects:
            return contents.other_files
        borrowed = {file for file in contents.named if not file.startswith(contents.home + "/")}
        return self._code.reach({*contents.own, *borrowed} - self._other_programs()) | contents.other_files

    def share(self, claims: set[str]) -> set[str]:
        """For one of several in an image: what no other entry point claims, where imports cannot tell."""
        if self.follows_imports:
            return self._contents.other_files
        free = [file for file in self._contents.own if file not in claims]
        return self._code.reach(free) | self._contents.other_files

    def _other_programs(self) -> set[str]:
        """Scripts and tools that are shipped along but never started, with what only they import."""
        if not self.follows_imports:
            return set()
        return self._code.reach(set(self._contents.programs) - self.reached) - self.reached


class _Home:
    """The services of one environment that have one folder for their source."""

    def __init__(self) -> None:
        self._starters: dict[frozenset[str], set[Deployed]] = {}
        self._claims: set[str] = set()
        self._shares: dict[_Footprint, set[str] | None] = {}

    def add(self, deployed: Deployed, footprint: _Footprint) -> None:
        self._starters.setdefault(footprint.programs, set()).add(deployed)
        if footprint not in self._shares:
            self._shares[footprint] = None
            self._claims.update(footprint.reached)

    def has_rival(self, deployed: Deployed, footprint: _Footprint) -> bool:
        """Whether another service starts other programs here."""
        return any(
            programs != footprint.programs and starters != {deployed}
            for programs, starters in self._starters.items()
        )

    def share(self, footprint: _Footprint) -> set[str]:
        files = self._shares[footprint] = self._shares[footprint] or footprint.share(self._claims)
        return files
