"""Rules about addresses, ports and network policies."""

import re
from collections.abc import Iterator

from graph_model.deployment import NetworkPolicy, Peer
from graph_model.findings import Finding, Severity
from graph_model.place import Place
from ingest.link.deployment.awareness import Awareness, origin_of
from ingest.link.deployment.checks.halves import has_object, is_sample, other_halves
from ingest.link.deployment.checks.running_code import is_identified
from ingest.link.deployment.checks.unread_parts import Unread, object_named
from ingest.link.deployment.dependencies import Dependency, dependencies_of
from ingest.link.deployment.model import Deployed, Lead, Topology

_FROM_SOURCE = ("image", "config", "dotenv")
_OFF, _ON = ("false", "0", "no", "off"), ("true", "1", "yes", "on")
_SWITCHES = {
    "{}_ENABLED": _OFF, "{}_ENABLE": _OFF, "ENABLE_{}": _OFF, "USE_{}": _OFF,
    "{}_DISABLED": _ON, "{}_SDK_DISABLED": _ON, "DISABLE_{}": _ON,
}  # fmt: skip
# These allow traffic too, in languages that kg does not read.
_OTHER_POLICIES = re.compile(r"(Cilium\w*|Global|\w*Admin)NetworkPolicy")


def unknown_addresses(topology: Topology, awareness: Awareness, unread: Unread) -> Iterator[Finding]:
    known = {
        lead.address.host
        for d in topology.services
        for lead in d.leads
        if lead.address and lead.match.targets
    }
    for deployed in topology.services:
        for lead in (
            deployed.leads if deployed.site.deployment.endpoints and not is_sample(deployed.site) else ()
        ):
            if not (lead.match.missing and lead.address and lead.counts):
                continue
            host, parts = lead.address.host, unread[deployed.site]
            # The workload that a Service selects may have any name.
            is_hidden = lead.match.endpoint and parts.hiding
            name, namespace = object_named(host, deployed)
            if is_hidden or parts.may_configure(deployed) or parts.may_supply(name, namespace):
                continue
            if not _is_in_effect(deployed, lead, awareness) or parts.has_custom_resource(name, namespace):
                continue
            if any(has_object(other, "Service", name) for other in other_halves(deployed.site, topology)):
                continue
            # A word in code or in an image's defaults is surely a host only if it is one elsewhere.
            is_given = lead.setting is not None and lead.setting.origin not in _FROM_SOURCE
            # One workload alone is a part of a system, and is applied beside the rest.
            is_part = sum(bool(one.containers) for one in deployed.site.deployment.services) == 1
            if (host in known and not is_part) or (host not in known and is_given):
                fault = (
                    "whose selector matches no workload"
                    if lead.match.endpoint
                    else "which these files do not deploy"
                )
                message = f"{lead.via or 'Code'} of {deployed.name} names {host}, {fault}."
                yield deployed.finding("unknown-address", "warning", host, message, _place(lead))


def _is_in_effect(deployed: Deployed, lead: Lead, awareness: Awareness) -> bool:
    """An address in the source counts if that is surely the service's, and nothing unseen may replace it."""
    if _is_switched_off(deployed, lead.via):
        return False
    if lead.setting and lead.setting.origin not in _FROM_SOURCE:
        return True
    is_overridden = deployed.service.unseen_settings or deployed.unseen_config
    if lead.steps[0].step != "literal" and (
        is_overridden or awareness.other_setters.may_load(deployed, lead.via)
    ):
        return False
    return is_identified(deployed)


def _is_switched_off(deployed: Deployed, variable: str) -> bool:
    """Charts often set `CACHE_HOST` whether or not `CACHE_ENABLED` is true."""
    parts = variable.split("_")
    features = ("_".join(parts[:end]) for end in range(1, len(parts)))
    return any(
        (switch := deployed.setting(form.format(feature))) and (switch.value or "").lower() in values
        for feature in features
        for form, values in _SWITCHES.items()
    )


def wrong_ports(topology: Topology, awareness: Awareness, _unread: Unread) -> Iterator[Finding]:
    for deployed in topology.services:
        for lead in deployed.leads:
            endpoint, address = lead.match.endpoint, lead.address
            if not (endpoint and endpoint.ports and address and lead.counts):
                continue
            # Code and load-balanced clients may add the port later.
            port = address.dialled_port if lead.setting and lead.setting.origin != "config" else address.port
            if port and port not in endpoint.ports and _is_in_effect(deployed, lead, awareness):
                offered = ", ".join(map(str, sorted(endpoint.ports)))
                message = (
                    f"{lead.via or 'Code'} of {deployed.name} dials {address.host}:{port}, which offers "
                    f"{offered}."
                )
                severity: Severity = "error" if address.port and lead.use != "declared" else "warning"
                yield deployed.finding(
                    "wrong-port", severity, f"{address.host}:{port}", message, _place(lead)
                )


def blocked_dependencies(topology: Topology, awareness: Awareness, unread: Unread) -> Iterator[Finding]:
    judged = {
        site
        for site in topology.sites
        if site.deployment.policies
        and not any(_OTHER_POLICIES.fullmatch(resource.type) for resource in site.deployment.resources)
    }
    for deployed in (deployed for deployed in topology.services if deployed.site in judged):
        for dependency in dependencies_of(deployed):
            if not any(_is_in_effect(deployed, lead, awareness) for lead in dependency.leads):
                continue
            namespaces = {deployed.service.namespace, dependency.target.service.namespace}
            if (blocked := _blocker(dependency)) and not any(
                part.may_hold_policy(namespaces) for part in unread[deployed.site].hiding
            ):
                policy, direction = blocked
                target = dependency.target.name
                message = (
                    f"{deployed.name} needs {target}, but the NetworkPolicy {policy.name} allows no such "
                    f"{direction}."
                )
                severity: Severity = "warning" if dependency.leads[0].use == "declared" else "error"
                yield deployed.finding("blocked-dependency", severity, target, message, policy.place)


def idle_policies(topology: Topology, _: Awareness, unread: Unread) -> Iterator[Finding]:
    for site in topology.sites:
        # A namespace that is only prepared here gets its workloads from elsewhere.
        in_use = {service.namespace for service in site.deployment.services if service.containers}
        judged = {
            (resource.name, resource.place)
            for resource in site.deployment.resources
            if resource.type == "NetworkPolicy" and resource.address.partition("/")[0] in in_use
        }
        if unread[site].hiding or is_sample(site):
            continue  # What it selects may be in the part that is missing.
        for policy in site.deployment.policies:
            if (policy.name, policy.place) in judged and not policy.services:
                message = f"The NetworkPolicy {policy.name} selects no workload of these files."
                yield Finding("idle-policy", "note", "", policy.name, message, policy.place, site.name)


def _blocker(dependency: Dependency) -> tuple[NetworkPolicy, str] | None:
    """Only traffic between pods is judged: a gateway's or an outside host's address is not in these files."""
    source, target = dependency.source, dependency.target
    direct = [lead for lead in dependency.leads if not lead.match.rule]
    if not (direct and source.service.containers and target.service.containers):
        return None
    ports = {_target_port(lead) for lead in direct}
    policies = source.site.deployment.policies
    ways = {
        "egress": ([(p, p.egress) for p in policies if source.service.address in p.services], target),
        "ingress": ([(p, p.ingress) for p in policies if target.service.address in p.services], source),
    }
    for direction, (own, other) in ways.items():
        restricting = [(policy, peers) for policy, peers in own if peers is not None]
        if restricting and not any(_allows(peer, other, ports) for _, peers in restricting for peer in peers):
            # The policy to change is the one that allows something, rather than a blanket denial.
            return max(restricting, key=lambda pair: len(pair[1]))[0], direction
    return None


def _allows(peer: Peer, other: Deployed, ports: set[int | None]) -> bool:
    is_named = peer.services is None or other.service.address in peer.services
    return is_named and (peer.ports is None or None in ports or not ports.isdisjoint(peer.ports))


def _target_port(lead: Lead) -> int | None:
    dialled = lead.address.dialled_port if lead.address else None
    return lead.match.endpoint.ports.get(dialled) or None if lead.match.endpoint and dialled else None


def _place(lead: Lead) -> Place:
    return origin_of(lead.setting) if lead.setting else lead.steps[0].place
