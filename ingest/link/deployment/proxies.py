"""Reverse proxies: whose their files are, and what lies behind them."""

import re
from collections.abc import Iterator

from graph_model.deployment import Endpoint, PathRule
from graph_model.tree import Tree
from infra_parsers.app_config import ConfigFile
from ingest.link.deployment.model import Deployed, Lead, Site
from ingest.link.deployment.names import words

_PROGRAMS = {"nginx": "nginx|openresty", "caddy": "caddy|frankenphp", "haproxy": "haproxy", "envoy": "envoy"}
_CALLED = {"api", "backend", "server", "service", "endpoint", "graphql", "ws", "issuer", "jwks", "oidc"}


def is_for_other_image(file: ConfigFile, deployed: Deployed, tree: Tree) -> bool:
    """`COPY . .` takes a proxy's file into images that have no such proxy."""
    builds = [tree.text(source.dockerfile) for source in deployed.sources if source.dockerfile]
    program = _PROGRAMS.get(file.kind)
    return bool(program and builds and not re.search(program, " ".join(builds), re.IGNORECASE))


def add_proxy_rules(site: Site) -> None:
    """Those of the proxies' files, once the configuration of all services is known."""
    endpoints = [
        Endpoint(
            [route.host] if route.host else [],
            [proxy.service.address],
            entry.place,
            rules=[PathRule(route.path, route.match, targets, entry.place)],
            is_proxied=True,
        )
        for proxy in site.services.values()
        for entry in proxy.proxied
        if (targets := [target.service.address for target in proxy.named_by(entry.value, "upstream")])
        for route in entry.routes
    ]
    for endpoint in endpoints:
        site.hosts.add_proxied(endpoint, is_public=site.is_local)


def through_proxies(deployed: Deployed, leads: list[Lead]) -> Iterator[Lead]:
    """The leads, and after one to a proxy, one to the service that its path is meant for."""
    for lead in leads:
        if lead.match.is_proxied and _is_link(deployed, lead):
            lead.counts = False
        yield lead
        # Code completes a base URL, so the rule for all other paths says nothing of where it leads.
        address = lead.address
        behind = deployed.site.hosts.behind(lead.match, address) if address and address.path[1:] else None
        if behind and behind.rule and behind.rule.path.strip("/"):
            yield Lead(lead.address, behind, lead.use, lead.steps, lead.setting, lead.counts)


def _is_link(deployed: Deployed, lead: Lead) -> bool:
    """Programs are told the system's public address in order to write links to it."""
    targets = deployed.site.at(list(lead.match.targets))
    names = {word for target in targets for word in words(target.name) if len(word) > 2} - {"app", "web"}
    is_for_front = any(word.startswith(("front", "client")) for word in words(lead.via))
    is_named = not (_CALLED | names).isdisjoint(words(lead.via)) and not is_for_front
    has_own_path = bool(lead.match.rule and lead.match.rule.path.strip("/"))
    return not (is_named or has_own_path or lead.steps[0].step == "literal")
