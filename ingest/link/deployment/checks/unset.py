"""Rules about variables that are read and not set.

Each needs the code to be the service's, and every way of setting a variable to have been seen.
"""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from graph_model.deployment import Setting
from graph_model.findings import Finding, Severity
from graph_model.place import Place
from graph_model.unseen import Scope, Unseen
from graph_model.unseen_terms import SETTINGS, VERSION
from graph_model.usage import EnvRead
from infra_parsers.app_config.profiles import ENVIRONMENT_WORDS
from ingest.link.deployment.awareness import Awareness
from ingest.link.deployment.checks.demands import Demands
from ingest.link.deployment.checks.running_code import has_plain_base, is_identified, pinned_version
from ingest.link.deployment.checks.unread_parts import Unread
from ingest.link.deployment.dependencies import dependencies_of
from ingest.link.deployment.model import Deployed, Site, Topology
from ingest.link.deployment.names import names_address, relax, words
from ingest.link.deployment.vendors import SET_BY_PLATFORMS

_LOCAL_STAGES = ("local", "docker", "test", "ci")
# Bundlers write these into the code as it is built, so what the running service is given does not matter.
_BUILT_IN_PREFIXES = ("NEXT_PUBLIC_", "REACT_APP_", "VITE_", "VUE_APP_", "GATSBY_", "EXPO_PUBLIC_")
_TEST_WORDS = {"tests", "e2e", "cypress", "playwright"}
# A service that lacked more would not have run for anyone, so it gets them in a way that kg does not see.
_MOST_FORGOTTEN = 3
_SHOW_SETTINGS = "Load a snapshot with `kg observe` to see what it is given."


class _Doubt(NamedTuple):
    place: Place
    cause: str
    aspects: tuple[str, ...] = (SETTINGS,)


def unset_variables(topology: Topology, awareness: Awareness, unread: Unread) -> Iterator[Finding | Unseen]:
    demands = Demands(awareness)
    namesakes: dict[tuple[str, ...], list[Deployed]] = {}
    for deployed in topology.services:
        namesakes.setdefault(_unstaged(deployed.name), []).append(deployed)
    for deployed in topology.examined:
        lacking = [
            read
            for read in _unset_reads(deployed, awareness, unread)
            if not deployed.settings_for(read) and demands.insists_on(deployed, read)
        ]
        if _is_left_behind(deployed, lacking, awareness):
            listed = _listed({read.name for read in lacking})
            message = f"{deployed.name} is not given {listed}, which its configuration requires."
            yield deployed.finding(
                "unset-variable", "warning", "configuration", message, deployed.service.place
            )
            continue
        doubts: dict[_Doubt, set[str]] = {}
        for read in lacking:
            twins = namesakes[_unstaged(deployed.name)]
            is_given_elsewhere = any(_is_given(s) for twin in twins for s in twin.settings_for(read))
            if doubt := _doubt(deployed, read, lacking, is_given_elsewhere, awareness):
                doubts.setdefault(doubt, set()).add(read.name)
            else:
                tag, is_at_start = (
                    pinned_version(deployed, awareness.code.tree),
                    demands.is_read_at_start(deployed, read),
                )
                yield _unset(deployed, read, is_given_elsewhere, tag, is_at_start)
        for (place, cause, aspects), names in doubts.items():
            listed = _listed(names)
            reason = f"{deployed.name}: its source requires {listed}, which kg does not see set, but {cause}."
            scope = Scope((deployed.site.name,), (deployed.name,), (*aspects, *sorted(names)))
            yield Unseen(place, "deployment", reason, _SHOW_SETTINGS, scope)


def _listed(names: set[str]) -> str:
    return ", ".join(sorted(names)[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _is_left_behind(deployed: Deployed, lacking: list[EnvRead], awareness: Awareness) -> bool:
    """Whether Compose builds it from this very source, mounts nothing, and fills few placeholders."""
    is_closed = deployed.service.is_sealed and all(one.via == "build context" for one in deployed.sources)
    return (
        is_closed
        and len({read.name for read in lacking}) > _MOST_FORGOTTEN
        and not any(awareness.code.is_source(read.place.file) for read in lacking)
        and not any(awareness.other_setters.loader(deployed, read) for read in lacking)
    )


def _doubt(
    deployed: Deployed, read: EnvRead, lacking: list[EnvRead], is_given_elsewhere: bool, awareness: Awareness
) -> _Doubt | None:
    """Why the running service may not lack it. That another stage sets it shows that nothing else does."""
    place = deployed.service.place
    if loader := awareness.other_setters.loader(deployed, read):
        return _Doubt(loader, "it loads variables as it starts")
    if len({other.name for other in lacking}) > _MOST_FORGOTTEN:
        return _Doubt(place, "so many are likelier to come from elsewhere, or to be another version's")
    if is_given_elsewhere:
        return None
    if not has_plain_base(deployed):
        return _Doubt(place, "its base image was not read")
    if not _is_sure(deployed, read) and (tag := pinned_version(deployed, awareness.code.tree)):
        return _Doubt(place, f"its image is at {tag}, which may not be this source", (SETTINGS, VERSION))
    return None


def _unset(
    deployed: Deployed, read: EnvRead, is_given_elsewhere: bool, tag: str, is_at_start: bool
) -> Finding:
    severity: Severity = "warning" if is_given_elsewhere or _is_sure(deployed, read) else "note"
    if not is_at_start:
        fault = f"is not given {read.name}, which this line requires if it is reached"
    elif tag:
        fault = f"is not given {read.name}, which its source requires"
    else:
        fault = f"requires {read.name}, which is not set"
        severity = "error" if _is_sure(deployed, read) else severity
    message = f"{deployed.name} {fault}." + (f" Its image is at {tag}, and may differ." if tag else "")
    return deployed.finding("unset-variable", severity, read.name, message, read.place)


def _is_sure(deployed: Deployed, read: EnvRead) -> bool:
    return deployed.files.get(read.place.file) == read.confidence == "exact"


def unset_addresses(topology: Topology, awareness: Awareness, unread: Unread) -> Iterator[Finding]:
    """Code that does without an address often falls back on a mock, and nothing fails."""
    for deployed in (deployed for deployed in topology.examined if deployed.sources):
        reached = {deployed, *(dependency.target for dependency in dependencies_of(deployed))}
        for read in _unset_reads(deployed, awareness, unread):
            if read.required or not (names_address(read.name) and _is_sure(deployed, read)):
                continue
            for other in deployed.site.services.values():
                is_server = other.sources and other.service.kind not in ("function", "job")
                is_meant = is_server and other not in reached and _is_named_in(other, read.name)
                if is_meant and not awareness.other_setters.loader(deployed, read):
                    message = (
                        f"{deployed.name} reads {read.name}, which is not set, "
                        f"although {other.name} is deployed."
                    )
                    yield deployed.finding("unset-address", "warning", read.name, message, read.place)


def uneven_variables(topology: Topology, awareness: Awareness, unread: Unread) -> Iterator[Finding]:
    by_name = {site: _by_unstaged_name(site) for site in topology.sites}
    comparable = {
        site: [other for other in topology.sites if _are_comparable(other, site)] for site in topology.sites
    }
    for deployed in topology.examined:
        namesakes = (by_name[site].get(_unstaged(deployed.name), []) for site in comparable[deployed.site])
        twins = [same[0] for same in namesakes if len(same) == 1]
        for read in _unset_reads(deployed, awareness, unread) if twins else ():
            having = {twin.site.name: s for twin in twins for s in twin.settings_for(read) if _is_given(s)}
            if having and not read.required and not awareness.other_setters.loader(deployed, read):
                severity: Severity = (
                    "warning" if read.default is None and read.confidence == "exact" else "note"
                )
                message = (
                    f"{deployed.name} reads {read.name}, which is set in {', '.join(having)} "
                    f"but not in {deployed.site.name}."
                )
                yield deployed.finding(
                    "uneven-variable", severity, read.name, message, next(iter(having.values())).place
                )


def _unset_reads(deployed: Deployed, awareness: Awareness, unread: Unread) -> Iterator[EnvRead]:
    """None when the service takes variables from something that kg cannot see into."""
    absent = (missing.service for missing in deployed.site.deployment.missing if not missing.key)
    # A test runner's image holds the application's source, and does not run it.
    is_test_runner = not _TEST_WORDS.isdisjoint(words(deployed.name)[-1:])
    is_partly_read = unread[deployed.site].may_configure(deployed)
    is_unseen = deployed.service.unseen_settings or deployed.unseen_config or is_partly_read
    if is_test_runner or is_unseen or not is_identified(deployed) or deployed.service.address in absent:
        return iter(())
    # A script that is only mounted may never run, or only the part of it that an argument selects.
    started = {*deployed.entries, *(source.dockerfile for source in deployed.sources)}
    return (
        read
        for read in deployed.reads
        if (read.via != "shell" or read.place.file in started)
        and not (read.prefix or read.confidence == "ambiguous" or SET_BY_PLATFORMS.fullmatch(read.name))
        and not any(setting.origin != "config" or setting.value for setting in deployed.settings_for(read))
        and not read.name.startswith(_BUILT_IN_PREFIXES)
        and not awareness.other_setters.may_set(deployed, read)
    )


def _is_given(setting: Setting) -> bool:
    return setting.origin not in ("image", "config", "shell")


def _is_named_in(service: Deployed, variable: str) -> bool:
    found = words(variable)
    runs = {"".join(found[start:end]).upper() for end in range(len(found) + 1) for start in range(end)}
    names = [service.name, *(posixpath.basename(source.home) for source in service.sources)]
    return any(relax(name) in runs for name in names if not names_address(name) or len(words(name)) > 1)


def _by_unstaged_name(site: Site) -> dict[tuple[str, ...], list[Deployed]]:
    """A service's name may carry the stage."""
    services: dict[tuple[str, ...], list[Deployed]] = {}
    for deployed in site.services.values():
        services.setdefault(_unstaged(deployed.name), []).append(deployed)
    return services


def _unstaged(name: str) -> tuple[str, ...]:
    return tuple(word for word in words(name) if word not in ENVIRONMENT_WORDS)


def _are_comparable(one: Site, other: Site) -> bool:
    """Stages of one system, deployed the same way. Variants and samples are meant to differ."""
    stages = [_stage(one), _stage(other)]
    formats = [{part.format for part in site.parts if part.paths} for site in (one, other)]
    return (
        all(stages) and stages[0] != stages[1] and not formats[0].isdisjoint(formats[1])
        and _unstaged(one.name) == _unstaged(other.name)
    )  # fmt: skip


def _stage(site: Site) -> str:
    stages = [ENVIRONMENT_WORDS[word] for word in words(site.name) if word in ENVIRONMENT_WORDS]
    return next((stage for stage in stages if stage not in _LOCAL_STAGES), "")
