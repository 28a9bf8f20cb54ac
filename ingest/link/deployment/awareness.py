"""How sure kg can be that a service ignores one of its settings."""

import posixpath
import re
from functools import cache

from graph_model.deployment import Setting
from graph_model.usage import CodeUsage, EnvRead
from infra_parsers import images
from ingest.languages import UNCOVERED
from ingest.link.deployment.code import Code
from ingest.link.deployment.entries import command_of
from ingest.link.deployment.handlers import Handlers
from ingest.link.deployment.libraries import Libraries
from ingest.link.deployment.model import Deployed, Site, handout, origin_of
from ingest.link.deployment.names import relax
from ingest.link.deployment.other_makers import OtherMakers
from ingest.link.deployment.other_readers import OtherReaders
from ingest.link.deployment.other_setters import OtherSetters
from ingest.link.deployment.products import unnamed_lookups
from ingest.link.deployment.vendors import LOADS_AGENT, READ_BY_LIBRARIES

__all__ = ["Awareness", "blind_spots", "origin_of", "receivers"]

# Files that speak of a variable, or set it, without reading it.
_NOT_READERS = re.compile(
    r"\.(md|rst|txt|tf|tfvars|lock|svg)$|(^|[./])env([.-][\w.]+)?$|compose[\w.-]*\.ya?ml$|"
    r"/(charts?|helm|k8s|kubernetes|kustomize|manifests|deploy\w*)/.*\.(ya?ml|tpl)$",
    re.IGNORECASE,
)


class Awareness:
    def __init__(self, code: Code, usage: CodeUsage, libraries: Libraries) -> None:
        self.code = code
        self.other_readers = OtherReaders(code, libraries)
        self.other_setters = OtherSetters(code, libraries)
        self.other_makers = OtherMakers(code.tree)
        self._dynamic = {place.file for place in usage.dynamic_env_reads}
        self._reading_files: dict[str, set[str]] = {}
        for read in usage.env_reads:
            if code.role(read.place.file) == "production":
                self._reading_files.setdefault(read.name, set()).add(read.place.file)
        self._run_files: dict[Site, set[str]] = {}
        self._handlers = Handlers(code)
        self._words: dict[Deployed, list[frozenset[str]]] = {}
        self._file_words: dict[tuple[str, ...], frozenset[str]] = {}
        self._transparent: dict[Deployed, bool] = {}
        self._ignored: dict[tuple[Deployed, str, str], bool] = {}
        self._ignored_by_all: dict[object, bool] = {}
        self._images_given: dict[object, int] = {}
        self._reading_homes: dict[object, set[str]] = {}
        self._expansions: dict[str, set[str]] = {}
        self._idle: dict[Deployed, dict[str, list[range]]] = {}
        self._runs_unseen_code = cache(_runs_unseen_code)

    def ignores(self, deployed: Deployed, setting: Setting) -> bool:
        """True only when kg sees all of the service's code, and none of it so much as mentions the name."""
        return self._source_ignores(deployed, setting) and not self._runs_unseen_code(deployed)

    def _source_ignores(self, deployed: Deployed, setting: Setting) -> bool:
        key = (deployed, setting.container, setting.name)
        if key not in self._ignored:
            is_read = deployed.readers(setting) or READ_BY_LIBRARIES.fullmatch(setting.name)
            self._ignored[key] = not is_read and self._is_silent_on(deployed, setting)
        return self._ignored[key]

    def all_ignore(self, deployed: Deployed, setting: Setting) -> bool:
        """Whether every service that the same line hands this setting to ignores it."""
        key = (deployed.site, handout(setting))
        if key not in self._ignored_by_all:
            self._ignored_by_all[key] = all(self.ignores(*one) for one in receivers(deployed, setting))
        return self._ignored_by_all[key]

    def may_be_read_unseen(self, deployed: Deployed, setting: Setting) -> bool:
        """Whether code that no service is known to run reads it, and could be this service's after all."""
        site = deployed.site
        if site not in self._run_files:
            self._run_files[site] = {file for other in site.services.values() for file in other.files}
        return any(
            source.confidence != "exact" or file.startswith(f"{source.home}/")
            for file in self._reading_files.get(setting.name, set()) - self._run_files[site]
            for source in deployed.sources
        )

    def images_given(self, deployed: Deployed, setting: Setting) -> int:
        """To how many different images the same line hands this setting."""
        key = (deployed.site, handout(setting))
        if key not in self._images_given:
            containers = (c for other, _ in receivers(deployed, setting) for c in other.service.containers)
            self._images_given[key] = len(
                {images.repository(c.image) for c in containers if c.role == "main"}
            )
        return self._images_given[key]

    def may_use(self, deployed: Deployed, setting: Setting) -> bool:
        """For a setting that several services are handed: whether this one's start may lead to its use."""
        if readers := deployed.readers(setting):
            return not all(self.is_idle(deployed, read) for read in readers)
        if self._is_read_beside(deployed, setting) and self._is_transparent(deployed):
            return bool(setting.container) or self._mentions(deployed, setting, self._words_of(deployed)[1:])
        return not self._source_ignores(deployed, setting)

    def is_idle(self, deployed: Deployed, read: EnvRead) -> bool:
        """Whether a read lies in a part of a shared module that this function's handler does not reach."""
        if deployed not in self._idle:
            self._idle[deployed] = self._handlers.idle_lines(deployed)
        return any(read.place.line in span for span in self._idle[deployed].get(read.place.file, ()))

    def _is_read_beside(self, deployed: Deployed, setting: Setting) -> bool:
        """Where one start of a project reads a variable in code, it is not left to libraries or templates."""
        key = (deployed.site, handout(setting))
        if key not in self._reading_homes:
            self._reading_homes[key] = {
                source.home
                for other, own in receivers(deployed, setting)
                if any(self.code.is_source(read.place.file) for read in other.readers(own))
                for source in other.sources
            }
        return any(source.home in self._reading_homes[key] for source in deployed.sources)

    def _is_silent_on(self, deployed: Deployed, setting: Setting) -> bool:
        if setting.container or not self._is_transparent(deployed):
            return False
        return not self._mentions(deployed, setting, self._words_of(deployed))

    def _is_transparent(self, deployed: Deployed) -> bool:
        if deployed not in self._transparent:
            bases = [source.image.base for source in deployed.sources if source.container.role == "main"]
            self._transparent[deployed] = (
                any(map(self.code.is_source, deployed.files))
                and bool(bases)
                and not deployed.unseen_config
                and not any(images.classify(base) or images.is_telemetry(base) for base in bases)
                and not _uncovered(deployed, self.code)
            )
        return self._transparent[deployed]

    def _mentions(self, deployed: Deployed, setting: Setting, known: list[frozenset[str]]) -> bool:
        if any(relax(setting.name) in words for words in known) or self._is_expanded(deployed, setting):
            return True
        # Code that puts names together, or binds them to fields, holds only their pieces.
        parts = [relax(part) for part in re.split(r"[_.:]+", setting.name) if not part.isdigit()]
        return _can_be_made(parts, known) and (
            not self._dynamic.isdisjoint(deployed.files) or any(read.relaxed for read in deployed.reads)
        )

    def _words_of(self, deployed: Deployed) -> list[frozenset[str]]:
        """Those of its other files, of its code, and of its commands and mounts."""
        if deployed not in self._words:
            declaring = {place.file for s in deployed.service.settings for place in (s.place, *s.via)}
            files = [file for file in deployed.files if file not in declaring]
            commands = [word for c in deployed.service.containers for word in (*c.entrypoint, *c.command)]
            mounted = [mount.text for mount in deployed.service.mounts if mount.text]
            self._words[deployed] = [
                self._words_in(tuple(file for file in files if not self.code.is_source(file))),
                self._words_in(tuple(filter(self.code.is_source, files))),
                frozenset(relax(word) for text in (*commands, *mounted) for word in re.findall(r"\w+", text)),
            ]
        return self._words[deployed]

    def _words_in(self, files: tuple[str, ...]) -> frozenset[str]:
        if files not in self._file_words:
            readers = (file for file in files if not _NOT_READERS.search(file))
            self._file_words[files] = frozenset().union(*map(self.code.words, readers))
        return self._file_words[files]

    def _is_expanded(self, deployed: Deployed, setting: Setting) -> bool:
        """Whether its manifest builds another value or an argument from it."""
        files = {deployed.service.place.file, setting.place.file}
        for file in files - self._expansions.keys():
            text = self.code.tree.text(file) if file in self.code.tree else ""
            self._expansions[file] = set(re.findall(r"\$\(([^()\s]+)\)", text))
        return any(setting.name in self._expansions[file] for file in files)


def blind_spots(deployed: Deployed, code: Code) -> list[str]:
    """Why a service may have dependencies that kg does not find."""
    found = [f"its {language} code is not read" for language in _uncovered(deployed, code)]
    main = [container for container in deployed.service.containers if container.role == "main"]
    is_stock = any(images.classify(one.image) or images.is_telemetry(one.image) for one in main)
    if main and not is_stock and not deployed.sources and not deployed.service.mounts:
        found.append("its source was not found, so only its deployment was read")
    if deployed.has_unjudged_addresses:
        found.append(
            "it may use addresses that are handed to many services, which only its source could tell"
        )
    if registry := unnamed_lookups(deployed):
        found.append(f"it may find other services through {registry}, under names that were not found")
    if deployed.service.unseen_settings:
        found.append("some of its settings come from outside the workspace")
    if deployed.unseen_config:
        found.append("it takes settings from a configuration server whose files were not found")
    return found


def _runs_unseen_code(deployed: Deployed) -> bool:
    """An agent, a layer from outside or a base image's own entry point may read any variable."""
    main = [source for source in deployed.sources if source.container.role == "main"]
    given = [f"{name}={'?' if one.value is None else one.value}" for name, one in deployed.settings.items()]
    commands = [word for source in main for word in command_of(source)]
    layers = [one for one in deployed.service.containers if one.role != "main" and not one.image]
    return (
        any(map(LOADS_AGENT.search, (*given, *commands)))
        or any(not layer.context for layer in layers)
        or any(one.dockerfile and not (command_of(one) or one.container.handler) for one in main)
    )


def _uncovered(deployed: Deployed, code: Code) -> list[str]:
    others = [file for file in deployed.files if not code.is_source(file)]
    return sorted({UNCOVERED.get(posixpath.splitext(file)[1].lower(), "") for file in others} - {""})


def receivers(deployed: Deployed, setting: Setting) -> list[tuple[Deployed, Setting]]:
    """The services that one line hands this setting to, as a common env file or ConfigMap does."""
    return deployed.site.handouts.get(handout(setting), [])


def _can_be_made(parts: list[str], known: list[frozenset[str]]) -> bool:
    cuts = range(1, len(parts) + 1)
    return not parts or any(
        any("".join(parts[:cut]) in words for words in known) and _can_be_made(parts[cut:], known)
        for cut in cuts
    )
