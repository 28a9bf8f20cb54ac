"""Rules about what a service is given: variables that nothing reads, and objects that nothing makes."""

from collections.abc import Iterator

from graph_model.deployment import Setting
from graph_model.findings import Finding, Severity
from infra_parsers import images
from infra_parsers.kubernetes.cluster import DEFAULT_NAMESPACE
from ingest.link.deployment.awareness import Awareness, origin_of
from ingest.link.deployment.checks.halves import has_object, is_sample, other_halves
from ingest.link.deployment.checks.running_code import has_plain_base, is_identified
from ingest.link.deployment.checks.unread_parts import Unread
from ingest.link.deployment.model import Deployed, Topology
from ingest.link.deployment.vendors import READ_BY_LIBRARIES

# Aspire's client libraries read what a reference injects, and nobody wrote these for the service to read.
_GIVEN_BY_PLATFORMS = ("reference", "launch_profile", "addon")
_MOST_LEFT_OVER = 2  # More than these, if they are a third of a service's own, speak against its source.


def unread_variables(topology: Topology, awareness: Awareness, unread: Unread) -> Iterator[Finding]:
    """Needs all that the process runs to have been read: its source, its libraries and its base image."""
    readers = awareness.other_readers
    for deployed in topology.examined:
        is_all_read = deployed not in unread[deployed.site].with_skipped_source and has_plain_base(deployed)
        if not (is_all_read and is_identified(deployed)):
            continue
        given = [
            setting for setting in deployed.service.settings if setting.origin not in _GIVEN_BY_PLATFORMS
        ]
        ignored = [setting for setting in given if awareness.ignores(deployed, setting)]
        conventions = {_prefix(setting) for setting in ignored if _is_convention(deployed, setting)}
        left_over = [
            setting
            for setting in ignored
            if _prefix(setting) not in conventions
            # What a common file hands to all is in order as long as one of them reads it.
            and awareness.all_ignore(deployed, setting)
            and not awareness.may_be_read_unseen(deployed, setting)
            and not readers.is_for_dependency(deployed, setting.name)
            and not readers.has_absent_library(deployed)
            and not readers.mention(setting.name)
            and not readers.has_prefix_of(deployed, setting.name)
        ]
        is_sure = all(source.confidence == "exact" for source in deployed.sources)
        own = sum(not READ_BY_LIBRARIES.fullmatch(setting.name) for setting in given)
        if not is_sure and len(left_over) > max(_MOST_LEFT_OVER, own / 3):
            continue
        for setting in left_over:
            message = f"{deployed.name} is given {setting.name}, which none of its files mentions."
            severity: Severity = "warning" if is_sure else "note"
            yield deployed.finding("unread-variable", severity, setting.name, message, origin_of(setting))


def _is_convention(deployed: Deployed, setting: Setting) -> bool:
    """A variable that other programs are given too, each on its own, is for a library that they share."""
    return any(
        (other_setting := other.settings.get(setting.name))
        and _program(other) != _program(deployed)
        and (origin_of(other_setting), other_setting.value) != (origin_of(setting), setting.value)
        for other in deployed.site.services.values()
    )


def _program(deployed: Deployed) -> set[str]:
    homes = {source.home for source in deployed.sources}
    return homes or {images.repository(container.image) for container in deployed.service.containers}


def _prefix(setting: Setting) -> str:
    """A library's variables start alike."""
    return setting.name.partition("_")[0]


def missing_references(topology: Topology, awareness: Awareness, unread: Unread) -> Iterator[Finding]:
    """A whole object is often made by other means, while a key that a defined one lacks stops the pod."""
    for site in topology.sites:
        parts, halves = unread[site], list(other_halves(site, topology)) if site.deployment.missing else []
        for missing in site.deployment.missing:
            namespace, *kinds, name = missing.resource.split("/")
            kind = "".join(kinds)
            if not missing.key and (
                is_sample(site)
                or parts.may_supply(name, namespace)
                or awareness.other_makers.may_make(kind, name)
                or any(has_object(other, kind, name) for other in halves)
            ):
                continue
            # Objects that state no namespace are only taken to be in the default one.
            title = missing.resource.removeprefix(f"{DEFAULT_NAMESPACE}/")
            severity: Severity
            if missing.key:
                severity, need = "error", f"the key {missing.key}, which {title} lacks"
            elif kind == "Secret":  # Keeping it out of git is the usual way.
                severity, need = "note", f"{title}, which must be made outside these files"
            else:
                severity, need = "warning", f"{title}, which these files do not define"
            subject = f"{missing.resource}/{missing.key}".rstrip("/")
            for deployed in site.at([missing.service]):
                message = f"{deployed.name} needs {need}."
                yield deployed.finding("missing-reference", severity, subject, message, missing.place)
