"""What happens between services: flags, routes, RPC, queues and tables."""

from typing import Any

from graph_model.findings import Finding
from graph_model.graph import Graph
from graph_model.settings import Settings
from graph_model.tree import Tree
from ingest.link.deployment import Topology, add_findings
from ingest.link.finders import Contributions, Finder
from ingest.link.stages import Stages
from ingest.link.templates import TEMPLATE_FINDERS, link_templates
from ingest.link.wire.clients import BASE_URLS, REQUESTS
from ingest.link.wire.clients.index import Target
from ingest.link.wire.clients.join import link_requests
from ingest.link.wire.contracts import Contract, link_contracts
from ingest.link.wire.database.field_uses import FIELD_USES
from ingest.link.wire.database.model_uses import MODEL_USES
from ingest.link.wire.database.models import MODELS
from ingest.link.wire.database.statements import STATEMENTS
from ingest.link.wire.database.tables import link_tables
from ingest.link.wire.drift import drift
from ingest.link.wire.flag_checks import FLAG_CHECKS
from ingest.link.wire.flags import link_flags
from ingest.link.wire.gates import GATED_CALLS
from ingest.link.wire.graphql import DOCUMENTS, OPERATION_USES, RESOLVERS
from ingest.link.wire.graphql.join import link_graphql
from ingest.link.wire.messaging import MESSAGING_FINDERS, link_messaging
from ingest.link.wire.operations import OPERATIONS, link_operations
from ingest.link.wire.payloads.handlers import HANDLER_PAYLOADS, link_handler_payloads
from ingest.link.wire.refutations import Refutations
from ingest.link.wire.routes import link_routes
from ingest.link.wire.rpc import RPCS, link_rpc
from ingest.link.wire.servers import ROUTES

FINDERS: tuple[Finder[Any], ...] = (
    ROUTES,
    HANDLER_PAYLOADS,
    *TEMPLATE_FINDERS,
    FLAG_CHECKS,
    GATED_CALLS,
    *MESSAGING_FINDERS,
    STATEMENTS,
    MODELS,
    MODEL_USES,
    FIELD_USES,
    REQUESTS,
    BASE_URLS,
    RPCS,
    OPERATIONS,
    RESOLVERS,
    DOCUMENTS,
    OPERATION_USES,
)


def link_wire(
    graph: Graph,
    tree: Tree,
    settings: Settings,
    topology: Topology,
    contributions: Contributions,
    stages: Stages,
) -> None:
    stage, problems = stages.stage, stages.problems
    findings: list[Finding] = []
    targets: list[Target] = []
    contracts: list[Contract] = []
    drifted: list[Finding] = []
    with stage("templates"):
        link_templates(graph, contributions)
    with stage("routes"):
        targets = link_routes(graph, topology, contributions.of(ROUTES))
        link_handler_payloads(graph, targets, contributions.of(HANDLER_PAYLOADS))
    with stage("RPC"):
        link_rpc(graph, contributions.of(RPCS))
    with stage("GraphQL"):
        link_graphql(
            graph, tree, contributions.of(RESOLVERS), contributions.of(DOCUMENTS),
            contributions.of(OPERATION_USES), problems,
        )  # fmt: skip
    with stage("OpenAPI files"):
        coverages = link_contracts(graph, tree, targets, problems)
        contracts = [coverage.contract for coverage in coverages]
        drifted = list(drift(graph, tree, topology, coverages))
        targets += link_operations(graph, contracts, contributions.of(OPERATIONS))
    with stage("flags"):
        findings += link_flags(graph, tree, topology, contributions)
    findings += drifted
    with stage("requests"):
        findings += link_requests(
            graph,
            topology,
            contributions.of(REQUESTS),
            contributions.of(BASE_URLS),
            targets,
            contracts,
        )
    with stage("queues"):
        findings += link_messaging(graph, topology, contributions)
    with stage("tables"):
        findings += link_tables(graph, tree, topology, contributions, problems)
    with stage("findings"):
        findings = Refutations(graph, tree, topology, targets, contracts).survivors(findings)
    add_findings(graph, settings, findings)
