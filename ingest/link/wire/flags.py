"""CHECKS_FLAG, and where the checks and the definitions disagree."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from graph_model.deployment import FlagDefinition
from graph_model.findings import Finding
from graph_model.gates import Gate
from graph_model.graph import Confidence, Edge, Graph
from graph_model.ids import file_id, flag_id
from graph_model.place import Place
from graph_model.tree import Tree
from ingest.link.deployment import Topology
from ingest.link.finders import Contributions
from ingest.link.values.setting_uses import SETTING_USES
from ingest.link.wire.code_findings import code_finding
from ingest.link.wire.flag_checks import FLAG_CHECKS, Check
from ingest.link.wire.flag_keys import CAMEL
from ingest.link.wire.gates import GATED_CALLS, link_gates

_Definitions = dict[str, list[FlagDefinition]]


def link_flags(graph: Graph, tree: Tree, topology: Topology, contributions: Contributions) -> list[Finding]:
    defined: _Definitions = {}
    for site in topology.sites:
        for flag in site.deployment.flags:
            defined.setdefault(flag.key, []).append(flag)
    spellings = {CAMEL + re.sub(r"[\W_]", "", key).lower(): key for key in sorted(defined, reverse=True)}

    def spelled(key: str) -> str:
        return spellings.get(key.lower(), key.removeprefix(CAMEL))

    candidates = contributions.of(FLAG_CHECKS)
    helpers = {check.helper for check in candidates if check.helper and check.key in defined}
    checks = [
        replace(check, key=spelled(check.key))
        for check in candidates
        if check.key and (check.evidence != "helper" or check.key in defined or check.helper in helpers)
    ]
    for check in checks:
        id = flag_id(str(check.key))
        graph.add_node("Flag", id, id, str(check.key))
        confidence: Confidence = "exact" if check.evidence == "resolved" else "inferred"
        graph.add_edge(check.source, "CHECKS_FLAG", id, confidence, line=check.place.line, via=check.via)
    _add_switches(graph, contributions)
    gated = link_gates(graph, contributions.of(GATED_CALLS), spelled)
    live = [check for check in checks if check.is_live]
    return [
        *_undefined(topology, defined, live),
        *_unchecked(graph, tree, defined, live, any(check.key is None for check in candidates)),
        *_switched_off(graph, topology, defined, gated),
    ]


def _add_switches(graph: Graph, contributions: Contributions) -> None:
    """A setting that is only ever `true` or `false` is a flag, if it gates code."""
    gating = {
        gate.name for call in contributions.of(GATED_CALLS) for gate in call.gates if gate.kind == "flag"
    }
    definitions: dict[str, set[tuple[str, Place]]] = {}
    for use in contributions.of(SETTING_USES):
        if use.booleans and use.key in gating:
            id = flag_id(use.key)
            graph.add_node("Flag", id, id, use.key)
            graph.add_edge(use.source, "CHECKS_FLAG", id, "inferred", line=use.line, via="settings")
            definitions.setdefault(id, set()).update(use.booleans)
    for id, booleans in definitions.items():
        graph.nodes[id].properties["settings"] = sorted(
            f"{value} in {place.path}:{place.line}" for value, place in booleans
        )


def _undefined(topology: Topology, defined: _Definitions, checks: list[Check]) -> Iterator[Finding]:
    for check in checks if defined else ():
        if check.key and check.key not in defined and check.evidence == "resolved":
            message = f"The flag {check.key} is checked, and no flag file defines it."
            yield code_finding(topology, "undefined-flag", "warning", check.key, message, check.place)


def _unchecked(
    graph: Graph, tree: Tree, defined: _Definitions, checks: list[Check], has_unknown_keys: bool
) -> Iterator[Finding]:
    keys = defined.keys() - {check.key for check in checks} if checks else set()
    for key in sorted(keys - _named_in_source(graph, tree, keys) if keys else ()):
        doubt = " Some checks have a key that kg cannot work out." * has_unknown_keys
        message = f"The flag {key} is defined, and no code checks it.{doubt}"
        yield Finding("unchecked-flag", "note", "", key, message, defined[key][0].place, "")


def _named_in_source(graph: Graph, tree: Tree, keys: set[str]) -> set[str]:
    """Code that holds a key may check it in a way that kg does not know."""
    quoted = re.compile(f"""["']({"|".join(map(re.escape, keys))})["']""")
    files = ((file, graph.nodes[file_id(file)].properties) for file in tree.files)
    live = (
        file for file, properties in files if "calls" in properties and properties["role"] == "production"
    )
    return {key for file in live for key in quoted.findall(tree.text(file))}


def _switched_off(
    graph: Graph, topology: Topology, defined: _Definitions, gated: Iterable[Edge]
) -> Iterator[Finding]:
    for edge in (edge for edge in gated if edge.properties["only"]):
        gate = Gate.parse(str(edge.properties["gate"]))
        states = defined.get(gate.name, []) if gate.kind == "flag" else []
        if states and all(not s.targeting and gate.share_by_flag(s.rollout, None, True) == 0 for s in states):
            symbol = str(graph.nodes[edge.source].properties["qualified_name"])
            message = f"{symbol} runs only when {gate.condition}, which is so in no environment."
            place = Place(
                f"{edge.properties['repo']}/{edge.properties['path']}", int(str(edge.properties["line"]))
            )
            yield code_finding(topology, "flagged-off-code", "note", symbol, message, place)
