"""CHECKS_FLAG, and where the checks and the definitions disagree."""

from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.deployment import FlagDefinition
from graph_model.findings import Finding
from graph_model.gates import Gate
from graph_model.ids import flag_id
from graph_model.place import Place
from ingest.link.wire.conditions import Conditions
from ingest.link.wire.flag_checks import Check, Checks
from ingest.link.wire.gates import link_gates
from ingest.link.wire.libraries import Libraries, is_live, plain
from ingest.resolve.names import enclosing_scopes
from ingest.resolve.values import Body


def link_flags(libraries: Libraries) -> list[Finding]:
    defined: dict[str, list[FlagDefinition]] = {}
    for site in libraries.topology.sites:
        for flag in site.deployment.flags:
            defined.setdefault(flag.key, []).append(flag)
    checks = Checks(libraries, set(defined))
    conditions = Conditions(libraries, checks)
    found = [*checks.found, *_through_accessors(libraries, checks, conditions)]
    for check in found:
        flag_node = libraries.graph.add_node("Flag", flag_id(check.key), flag_id(check.key), check.key)
        source = libraries.program.actor(check.at)
        libraries.graph.add_edge(
            source, "CHECKS_FLAG", flag_node.id, check.confidence, line=check.at.line, via=check.via
        )
    link_gates(libraries, conditions)
    return [*_mismatches(libraries, defined, found, checks), *_switched_off(libraries, defined)]


def _through_accessors(libraries: Libraries, checks: Checks, conditions: Conditions) -> Iterator[Check]:
    """Calling a function that only returns a flag's value checks that flag."""
    for check in checks.found:
        unit = check.at.unit
        around = (Body(unit, index) for index in enclosing_scopes(unit, check.at.scope))
        body = next((found for found in around if found.facts.kind == "function"), None)
        if body is None or (gate := conditions.returned_by(body)) is None or gate.name != check.key:
            continue
        libraries.resolver.trail.files.add(unit.file)
        fields = [
            name
            for call in unit.facts.calls
            for name, value in call.keywords
            if value == ex.Defined(body.scope)
        ]
        held = [
            site
            for name in fields
            for site in libraries.calls(plain(name))
            if conditions.held_function(site) == body
        ]
        for site in (*(site for site, _ in libraries.resolver.calls_of(body)), *held):
            yield Check(check.key, site.at, ex.last_name(site.call.callee), check.confidence)


def _mismatches(
    libraries: Libraries, defined: dict[str, list[FlagDefinition]], found: list[Check], checks: Checks
) -> Iterator[Finding]:
    live = [check for check in found if is_live(check.at.unit)]
    for check in live if defined else ():
        if check.key not in defined:
            message = f"The flag {check.key} is checked, and no flag file defines it."
            yield libraries.finding("undefined-flag", "warning", check.key, message, check.at.place)
    for key in sorted(defined.keys() - {check.key for check in live}) if live else ():
        if not _is_named_in_source(libraries, key):
            doubt = " Some checks have a key that kg cannot work out." * checks.has_unknown_keys
            message = f"The flag {key} is defined, and no code checks it.{doubt}"
            yield Finding("unchecked-flag", "note", "", key, message, defined[key][0].place, "")


def _is_named_in_source(libraries: Libraries, key: str) -> bool:
    """Code that holds the key may check it in a way that kg does not know."""
    texts = (libraries.program.tree.text(unit.file) for unit in libraries.program.units if is_live(unit))
    return any(f'"{key}"' in text or f"'{key}'" in text for text in texts)


def _switched_off(libraries: Libraries, defined: dict[str, list[FlagDefinition]]) -> Iterator[Finding]:
    for edge in [
        edge for edge in libraries.graph.edges.values() if edge.type == "GATED_BY" and edge.properties["only"]
    ]:
        gate, symbol = Gate.parse(str(edge.properties["gate"])), libraries.graph.nodes[edge.source].properties
        states = defined.get(gate.name, []) if gate.kind == "flag" else []
        if states and all(not s.targeting and gate.share_by_flag(s.rollout, None, True) == 0 for s in states):
            message = (
                f"{symbol['qualified_name']} runs only when {gate.condition}, which is so in no environment."
            )
            place = Place(
                f"{edge.properties['repo']}/{edge.properties['path']}", int(str(edge.properties["line"]))
            )
            yield libraries.finding("flagged-off-code", "note", str(symbol["qualified_name"]), message, place)
