"""Joins code to its deployment: service to source, read to setting, and value to service."""

from collections.abc import Callable, Iterator

from graph_model.deployment import Environment
from graph_model.graph import Graph
from graph_model.place import Place, Problem
from graph_model.settings import Settings
from graph_model.tree import Tree
from graph_model.usage import AddressLiteral, CodeUsage
from ingest.link.deployment.awareness import Awareness
from ingest.link.deployment.backdrop import Backdrop
from ingest.link.deployment.checks import check_deployment
from ingest.link.deployment.code import Code
from ingest.link.deployment.configuration import Configuration
from ingest.link.deployment.discovery_leads import add_leads_to_registered, leads_by_name
from ingest.link.deployment.dubbo_leads import add_dubbo_leads
from ingest.link.deployment.findings import accepts, add_findings
from ingest.link.deployment.footprint import Footprints
from ingest.link.deployment.frameworks import exclusions_in
from ingest.link.deployment.leads import Leads
from ingest.link.deployment.libraries import Libraries
from ingest.link.deployment.model import Deployed, Site, Topology
from ingest.link.deployment.nodes import SiteNodes
from ingest.link.deployment.outside import add_outside_services
from ingest.link.deployment.overrides import Overrides
from ingest.link.deployment.own_templates import OwnTemplates
from ingest.link.deployment.product_leads import add_product_leads, drop_unselected_stores
from ingest.link.deployment.proxies import add_proxy_rules
from ingest.link.deployment.rpc_leads import add_rpc_dependencies
from ingest.link.deployment.sharing import Sharing
from ingest.link.deployment.sources import Sources
from ingest.link.deployment.unseen import NotUsed, record_unseen
from ingest.link.deployment.variables import add_reads, respell_reads

__all__ = ["Backdrop", "Deployed", "NotUsed", "Topology", "add_findings", "link_deployment"]


def link_deployment(
    graph: Graph,
    tree: Tree,
    environments: list[Environment],
    usage: CodeUsage,
    settings: Settings,
    before_checks: Callable[[Topology], None],
    not_used: NotUsed,
    backdrop: Backdrop,
) -> list[Problem]:
    """The graph must hold the files and symbols, with their roles, imports and reads of variables."""
    problems: list[Problem] = []
    code = Code(graph, tree)
    sources = Sources(code, environments, usage, settings, problems)
    configuration = Configuration(code, usage, problems)
    literals: dict[str, list[AddressLiteral]] = {}
    for literal in usage.addresses:
        literals.setdefault(literal.place.file, []).append(literal)

    topology = Topology([Site(environment) for environment in environments])
    footprints = Footprints(code)
    libraries = Libraries(code, literals)
    awareness = Awareness(code, usage, libraries)
    sharing = Sharing(code, literals)
    settings_place = Place(f"{next(iter(tree.roots))}/kg.toml")
    overrides = Overrides(settings.dependencies, settings_place)
    for site in topology.sites:
        services = list(site.services.values())
        for deployed, own in zip(services, sources.of([d.service for d in services]), strict=True):
            deployed.sources = own
            backdrop.mark(deployed)
        examined = [deployed for deployed in services if not deployed.is_backdrop]
        footprints.assign(site)
        for deployed in services:
            deployed.libraries = libraries.of(deployed)
        # What a stock image is given matters only to the others of its environment.
        configuration.apply(services if examined else [deployed for deployed in services if deployed.sources])
        add_proxy_rules(site)
        for deployed in examined:
            deployed.exclusions = exclusions_in(deployed, code)
            deployed.leads = Leads(deployed, code, awareness, literals).find()
            drop_unselected_stores(deployed)
            deployed.leads += leads_by_name(deployed, literals)
        sharing.narrow(examined)
        OwnTemplates(code).narrow(examined)
        add_product_leads(services)
        add_leads_to_registered(services)
        add_dubbo_leads(services, code)
        add_outside_services(site)
        overrides.apply(site)
        SiteNodes(graph, code, site).add()

    for folder in sources.projects.folders:
        add_reads(graph, configuration.reads_under(folder))
    for deployed in topology.examined:
        add_reads(graph, (read for read in deployed.reads if not code.is_source(read.place.file)))
    respell_reads(graph, topology)
    before_checks(topology)
    add_rpc_dependencies(graph, topology, overrides)
    unread = record_unseen(code, topology, not_used)
    add_findings(graph, settings, check_deployment(topology, awareness, unread))
    return sorted(
        {*problems, *overrides.problems(), *_idle_settings(graph, topology, settings, settings_place)}
    )


def _idle_settings(graph: Graph, topology: Topology, settings: Settings, place: Place) -> Iterator[Problem]:
    """An entry that matches nothing is misspelt or left over."""
    for name in settings.services.keys() - {deployed.name for deployed in topology.services}:
        yield Problem(place, "invalid setting", f"[services.{name}] names no service of any environment")
    ids = [node.id for node in graph.labelled("Finding")]
    for pattern in settings.check.accept:
        if not any(accepts(pattern, id) for id in ids):
            yield Problem(place, "unused setting", f"{pattern!r} under [check.accept] matches no finding")
