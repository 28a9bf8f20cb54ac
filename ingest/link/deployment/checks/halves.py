"""Environments that may be one cluster, although discovery found nothing that joins them."""

from collections.abc import Iterator

from infra_parsers import FORMATS, Platform
from infra_parsers.naming import is_scaffolding, stage_of
from ingest.link.deployment.model import Site, Topology


def other_halves(site: Site, topology: Topology) -> Iterator[Site]:
    """Two stages or two variants run the same things. Two parts of one cluster run different ones."""
    if not _is_cluster(site):
        return
    workloads = _workloads(site)
    for other in topology.sites:
        if other is site or len({stage_of(site.name), stage_of(other.name)} - {""}) > 1:
            continue
        if _is_cluster(other) and workloads.isdisjoint(_workloads(other)):
            yield other


def is_sample(site: Site) -> bool:
    """A test or an example names objects that whoever applies it is to bring."""
    return bool(site.parts) and all(part.paths and is_scaffolding(part.paths[-1]) for part in site.parts)


def has_object(site: Site, kind: str, name: str) -> bool:
    return any((resource.type, resource.name) == (kind, name) for resource in site.deployment.resources)


def _is_cluster(site: Site) -> bool:
    return any(
        FORMATS[part.format] == Platform.CLUSTER and not is_scaffolding(part.paths[0]) for part in site.parts
    )


def _workloads(site: Site) -> set[str]:
    return {service.name for service in site.deployment.services if service.namespace and service.containers}
