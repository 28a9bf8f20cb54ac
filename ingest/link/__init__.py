"""The fourth stage: the whole graph from the facts of all files. Pure, and deterministic."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from graph_model.code import FileFacts
from graph_model.deployment import Environment
from graph_model.graph import Graph
from graph_model.observation import Observation
from graph_model.place import Place, Problem
from graph_model.settings import Settings
from graph_model.tree import Tree
from graph_model.unseen import ANY, Scope
from graph_model.usage import AddressLiteral, CodeUsage
from ingest.languages import languages
from ingest.link.address_literals import find_addresses
from ingest.link.calls import DeclaredNames, declared_names, link_calls
from ingest.link.cochange import link_cochange
from ingest.link.deployment import NotUsed, Topology, add_findings, link_deployment
from ingest.link.entry_points import mark_entry_points
from ingest.link.env_reads import link_env_reads
from ingest.link.finders import Contributions
from ingest.link.imports import link_imports
from ingest.link.inheritance import link_inheritance
from ingest.link.mentions import Unread, link_mentions
from ingest.link.messages import note_messages
from ingest.link.observed import link_observations
from ingest.link.program import Program, module_systems
from ingest.link.reachability import Doubts, find_doubts, mark_reachable
from ingest.link.references import link_references
from ingest.link.roles import Judgement, Roles, mark_roles
from ingest.link.stages import Stages
from ingest.link.structure import add_files, add_symbols
from ingest.link.wire import FINDERS, link_wire
from ingest.resolve.index import Index, Trail
from ingest.resolve.modules import ModuleSystem
from ingest.resolve.resolver import Resolver
from ingest.resolve.values import Unit


class Linked(NamedTuple):
    graph: Graph
    problems: list[Problem]
    symbol_ids: dict[str, list[str]]  # For each file, in the order of its definitions.
    # The rest is what it takes to link a few files again.
    resolver: Resolver
    declared: dict[ModuleSystem, DeclaredNames]
    judgements: dict[str, Judgement]
    doubts: dict[str, Doubts]
    addresses: list[AddressLiteral]
    # The owners whose nodes or edges differ from the graph that this linker gave last. None for unknown.
    changed: set[str] | None = None


def link(
    tree: Tree,
    facts: Mapping[str, FileFacts],
    environments: list[Environment],
    settings: Settings,
    history: Mapping[str, list[list[str]]],
    heads: Mapping[str, str],
    observations: Sequence[Observation],
    heartbeat: Callable[[], None],
    unread: Unread = Unread(),  # noqa: B008 - It is immutable.
    undiscovered: Sequence[Problem] = (),
) -> Linked:
    """`history` has the files of each root's commits, and `heads` the start of each source file.

    `heartbeat` is called often, and may raise to give up.
    """
    graph, trail = Graph(), Trail()
    tree = _noting_reads(tree, trail)
    stages = Stages(graph, Place(next(iter(tree.roots))), heartbeat)
    judgements = dict.fromkeys(tree.files, Judgement("production"))
    with stages.stage("roles"):
        roles = Roles(tree, facts, heads, settings)
        judgements.update((file, roles.of(file)) for file in tree.files)
    with stages.stage("files"):
        add_files(graph, tree)
    symbol_ids: dict[str, list[str]] = {}
    with stages.stage("symbols"):
        sources = (file for file in tree.files if file in facts)
        symbol_ids.update((file, add_symbols(graph, file, facts[file])) for file in sources)
    units = [
        Unit(file, facts[file], languages()[facts[file].language].semantics, judgements[file].role)
        for file in sorted(symbol_ids)
    ]
    problems: list[Problem] = []
    systems = _module_systems(tree, units, stages, problems)
    linkable = {unit for system in systems for unit in system.units}
    units = [unit for unit in units if unit in linkable]
    resolver = Resolver(units, Index(), trail)
    program = Program(graph, tree, settings, units, resolver, heartbeat)
    program.stages.failures += stages.failures
    declared: dict[ModuleSystem, DeclaredNames] = {}
    with program.stages.stage("namespaces and classes"):
        declared.update((system, declared_names(system.units)) for system in systems)
        resolver.index_spaces()
        resolver.index_classes()
    usage = link_code(program, declared, judgements, bool(environments))
    stage = program.stages.stage
    contributed: dict[str, list[object]] = {}
    for finder in FINDERS:
        with stage(finder.name):
            contributed[finder.name] = [item for unit in program.units for item in finder.find(program, unit)]
    with stage("the history", Scope()):
        link_cochange(graph, history)

    def across_services(topology: Topology) -> None:
        link_wire(program, topology, Contributions(contributed))
        with stage("observations", Scope(environments=(ANY,))):
            add_findings(graph, settings, link_observations(graph, topology, observations))

    with stage("deployments"):
        not_used = NotUsed(undiscovered, list(unread.skipped))
        problems += link_deployment(graph, tree, environments, usage, settings, across_services, not_used)
    doubts: dict[str, Doubts] = {}
    with stage("mentions and reachability"):
        doubts = find_doubts(program)
        mentioned = link_mentions(graph, tree, unread, doubts)
        # What a failed stage would have joined may be in use.
        mark_reachable(graph, doubts, graph.nodes if program.stages.failures else mentioned)
    problems += (*program.problems, *program.stages.failures)
    return Linked(graph, problems, symbol_ids, resolver, declared, judgements, doubts, usage.addresses)


def _module_systems(
    tree: Tree, units: list[Unit], stages: Stages, problems: list[Problem]
) -> list[ModuleSystem]:
    """The files of a system that fails keep their symbols, and are not linked."""
    families: dict[type[ModuleSystem], dict[Unit, str]] = {}
    for unit in units:
        families.setdefault(languages()[unit.facts.language].modules, {})[unit] = unit.facts.language
    systems = []
    for members in families.values():
        with stages.stage(f"the modules of {' and '.join(sorted(set(members.values())))}"):
            systems += module_systems(tree, members, problems)
    return systems


def link_code(
    program: Program,
    declared: Mapping[ModuleSystem, DeclaredNames],
    judgements: Mapping[str, Judgement],
    is_deployed: bool,
) -> CodeUsage:
    """The stages that go file by file."""
    usage = CodeUsage()
    facts = {unit.file: unit.facts for unit in program.units}
    steps: dict[str, Callable[[], None]] = {
        "callers": lambda: program.resolver.find_callers(program.sites()),
        "imports": lambda: link_imports(program),
        "inheritance": lambda: link_inheritance(program),
        "calls": lambda: link_calls(program, declared),
        "variables": lambda: link_env_reads(program, usage),
        "references": lambda: link_references(program),
        "messages": lambda: note_messages(program),
        "roles": lambda: mark_roles(program.graph, facts, judgements),
        "entry points": lambda: mark_entry_points(program),
        "addresses": lambda: usage.addresses.extend(find_addresses(program) if is_deployed else ()),
    }
    for subject, step in steps.items():
        with program.stages.stage(subject):
            step()
    return usage


def _noting_reads(tree: Tree, trail: Trail) -> Tree:
    def read(file: str) -> str:
        trail.files.add(file)
        return tree.text(file)

    return Tree(tree.roots, tree.digests, read, tree.checkout)
