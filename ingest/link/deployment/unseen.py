"""Records of what was not read of a deployment, each with the environments and services that it bears on."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from graph_model.place import Place, Problem
from graph_model.unseen import Scope, Unseen, add_unseen
from graph_model.unseen_terms import FLAGS, NEEDS, NO_SERVICE, OTHERS, SETTINGS
from infra_parsers import FORMATS, Platform
from infra_parsers.naming import is_scaffolding
from infra_parsers.repositories import ABSENT_SOURCE, OTHER_VERSION
from infra_parsers.unread_tools import DEPLOYMENT_TOOL, INFRASTRUCTURE_TOOL, YIELDS_NOTHING
from ingest.link.deployment import left_out
from ingest.link.deployment.awareness import blind_spots
from ingest.link.deployment.checks.unread_parts import Unread, UnreadParts
from ingest.link.deployment.code import Code
from ingest.link.deployment.loose_ends import LooseEnds
from ingest.link.deployment.model import Site, Topology

# Kinds of problem. Any other kind is taken to hide whole services, so that a new one is never passed over.
_HIDING_NOTHING = {"flag defined twice", "declared twice", "unknown backend", "duplicate declaration"}
_OF_FLAGS = {"invalid flag", "no flags", "flag file left out"}
_OF_VALUES = {
    "interpolation", "invalid env file", "value not given", "values not seen", "undefined name", "too deep",
    "not applied", "invalid Dockerfile", OTHER_VERSION,
}  # fmt: skip
_MODULE_LOST = {ABSENT_SOURCE, "missing module"}

_ADVICE = re.compile(r"; (?=(?:add|run|list|set|give|write|raise|put|use)\b)")
_BY_HAND = "Check by hand what it deploys."
_MEND = "Mend the file."
_REMEDIES = {
    **dict.fromkeys(("invalid YAML", "invalid TOML", "syntax error", "invalid Compose file"), _MEND),
    **dict.fromkeys(("invalid flag", "invalid env file", "invalid Procfile", YIELDS_NOTHING), _MEND),
    **dict.fromkeys(("missing file", "missing module"), "Add the folder that holds it with `kg ingest`."),
    **dict.fromkeys(
        (DEPLOYMENT_TOOL, INFRASTRUCTURE_TOOL),
        "Check it by hand, or list it in `exclude` under [scan] in kg.toml if it deploys nothing of yours.",
    ),
    **dict.fromkeys(("unavailable", "timed out"), "The next ingest tries again."),
    "too large": "Check it by hand. For a file that was skipped, raise `max_file_bytes` under [scan].",
    "internal error": "This is a fault in kg. Please report it.",
    OTHER_VERSION: "Check out that version.",
}
_ADD_SOURCE = "Add its repository with `kg ingest`, or name its source under [services] in kg.toml."
_STATE_NEEDS = "List what it needs under [dependencies] in kg.toml."
_ADD_SETTINGS = "Add the files that hold them with `kg ingest`, or load a snapshot with `kg observe`."


class NotUsed(NamedTuple):
    """What belongs to no environment's own problems."""

    undiscovered: Sequence[Problem] = ()  # What discovery could not use.
    skipped: Sequence[Problem] = ()  # What the scan left out.


def record_unseen(code: Code, topology: Topology, not_used: NotUsed) -> Unread:
    """Adds the records to the graph. The result tells the checks what not to call absent."""
    skipped = [one for one in not_used.skipped if left_out.is_deployment_file(one, topology)]
    strays = {problem: left_out.sites_of(problem, topology) for problem in (*not_used.undiscovered, *skipped)}
    unread = {}
    records = []
    for site in topology.sites:
        own = [problem for problem, sites in strays.items() if site in sites]
        unread[site] = UnreadParts(site, code.tree, [*site.deployment.problems, *own] or _if_empty(site))
        records += [*_of_parts(site, unread[site]), *_of_services(site, unread[site], code)]
    for problem, sites in strays.items():
        if not left_out.is_accounted_for(problem, sites):
            records += _of_other_environments(problem, topology)
    for problem in not_used.skipped:
        for deployed in left_out.services_built_with(problem, topology):
            unread[deployed.site].with_skipped_source.add(deployed)
            scope = Scope((deployed.site.name,), (deployed.name,), (NEEDS, FLAGS))
            records.append(_record(problem, scope))
    for record in _merged(records):
        add_unseen(code.graph, record)
    return unread


def _if_empty(site: Site) -> Iterator[Problem]:
    deployment = site.deployment
    for part in () if deployment.services or deployment.resources or deployment.flags else site.parts:
        yield Problem(Place(part.paths[0]), YIELDS_NOTHING, "kg found nothing to deploy in it")


def _of_parts(site: Site, unread: UnreadParts) -> Iterator[Unseen]:
    flag_files = {
        path for part in site.parts if FORMATS[part.format] == Platform.FLAGS for path in part.paths
    }
    loose_ends = LooseEnds(site, unread)
    module_users = cache(lambda: _users_of_absent_modules(site))
    for part in (part for part in unread.all if part.problem.kind not in _HIDING_NOTHING):
        problem = part.problem
        if _is_of_flags(problem) or problem.place.file in flag_files:
            yield _record(problem, Scope((site.name,), (OTHERS,), (FLAGS,)))
            continue
        services = {deployed.name for deployed in part.configured}
        aspects: tuple[str, ...] = (NEEDS, SETTINGS)
        if problem.kind not in _OF_VALUES:
            services |= loose_ends.configured_by(part)
            if not part.stand_ins:
                services, aspects = services | {OTHERS}, ()
            served = loose_ends.served_by(part)
            if problem.kind in _MODULE_LOST and problem.place.file.endswith((".tf", ".tofu", ".tf.json")):
                served |= module_users()
            if served := served - services:
                yield _record(problem, Scope((site.name,), tuple(sorted(served)), (NEEDS,)))
        yield _record(problem, Scope((site.name,), tuple(sorted(services)) or (NO_SERVICE,), aspects))


def _users_of_absent_modules(site: Site) -> set[str]:
    """The services that refer, directly or through plain resources, to a module that made nothing."""
    resources = site.deployment.resources
    named = {deployed.service.resource: deployed.name for deployed in site.services.values()}
    read = {one.address[: dot.start()] for one in resources for dot in re.finditer(r"[.\[]", one.address)}
    users = defaultdict(list)
    for resource in resources:
        for address in resource.references:
            users[address].append(resource.address)
    reached = {one.address for one in resources if one.type == "module"} - read - named.keys()
    waiting = list(reached)
    while waiting:
        fresh = set(users[waiting.pop()]) - reached
        reached |= fresh
        waiting += fresh - named.keys()
    return {named[address] for address in reached & named.keys()}


def _of_services(site: Site, unread: UnreadParts, code: Code) -> Iterator[Unseen]:
    """A stand-in has the record of its absent chart."""
    stand_ins = {deployed for part in unread.all for deployed in part.stand_ins}
    for deployed in (deployed for deployed in site.services.values() if deployed not in stand_ins):
        for spot in blind_spots(deployed, code):
            aspects: tuple[str, ...] = (NEEDS,)
            remedy = _STATE_NEEDS if deployed.sources else _ADD_SOURCE
            if "settings" in spot:
                unset = {read.name for read in deployed.reads if not deployed.settings_for(read)}
                aspects, remedy = (NEEDS, SETTINGS, *sorted(unset)), _ADD_SETTINGS
            scope = Scope((site.name,), (deployed.name,), aspects)
            yield Unseen(deployed.service.place, "deployment", f"{deployed.name}: {spot}.", remedy, scope)


def _of_other_environments(problem: Problem, topology: Topology) -> Iterator[Unseen]:
    """What may be an environment that kg does not list."""
    file, services = problem.place.file, [OTHERS]
    is_pipeline = problem.kind == DEPLOYMENT_TOOL
    if problem.kind in _HIDING_NOTHING or (is_scaffolding(file) and topology.sites and not is_pipeline):
        return
    aspects: tuple[str, ...] = (NEEDS, SETTINGS)
    if problem.kind == left_out.LEFT_OUT:
        services = [NO_SERVICE, file.rpartition("/")[2].partition(".")[0]]
    elif problem.kind == DEPLOYMENT_TOOL:
        services = sorted({one.name for one in left_out.services_around(file, topology)}) or services
    else:
        aspects = (FLAGS,) if _is_of_flags(problem) else ()
    yield _record(problem, Scope((OTHERS,), tuple(services), aspects))


def _is_of_flags(problem: Problem) -> bool:
    return problem.kind in _OF_FLAGS or left_out.is_flag_file(problem.place.file)


def _record(problem: Problem, scope: Scope) -> Unseen:
    fault, *advice = _ADVICE.split(problem.message, maxsplit=1)
    remedy = _sentence(advice[0]) if advice else _REMEDIES.get(problem.kind, _BY_HAND)
    is_tool = problem.kind in (DEPLOYMENT_TOOL, INFRASTRUCTURE_TOOL)
    reason = f"{fault}." if is_tool else _sentence(f"{problem.kind}: {fault}")
    return Unseen(problem.place, "deployment", reason, remedy, scope)


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def _merged(records: Iterable[Unseen]) -> Iterator[Unseen]:
    """One record for what is the same in several environments."""
    groups: dict[tuple[Place, str, str, Scope], set[str]] = {}
    for record in records:
        narrowing = Scope((), record.scope.services, record.scope.settings)
        key = record.place, record.reason, record.remedy, narrowing
        groups.setdefault(key, set()).update(record.scope.environments)
    for (place, reason, remedy, scope), names in sorted(groups.items(), key=lambda group: group[0]):
        yield Unseen(
            place, "deployment", reason, remedy, Scope(tuple(sorted(names)), scope.services, scope.settings)
        )
