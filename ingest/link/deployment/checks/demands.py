"""Whether a service cannot do without a variable that its code reads."""

import re
import sys
from functools import cached_property
from typing import cast

from graph_model.gates import Gate, parse_branch
from graph_model.usage import EnvRead
from ingest.link.deployment.awareness import Awareness
from ingest.link.deployment.checks.running_code import branches_around
from ingest.link.deployment.model import Deployed

_TEST = re.compile(
    r"""\s*if[ (]+[\w.]*(?i:env)[\w.]*?[.(\["']+(?P<name>[A-Z][A-Z\d_]*)["')\]]*"""
    r"""(?: *===? *["'](?P<value>[^"']+)["'])?[ ):{]*"""
)


class Demands:
    def __init__(self, awareness: Awareness) -> None:
        self._awareness, self._code = awareness, awareness.code

    def insists_on(self, deployed: Deployed, read: EnvRead) -> bool:
        """Code that also reads the name as optional may well test for it first."""
        if not read.required or read.default is not None or self._awareness.is_idle(deployed, read):
            return False
        is_source = self._code.is_source(read.place.file)
        if is_source and any(other.name == read.name and not other.required for other in deployed.reads):
            return False
        shares = [self._share(deployed, gate) for gate in self._gates_around(read)]
        lines = self._code.tree.text(read.place.file).split("\n") if is_source else []
        branches = branches_around(lines, read.place.line, read.name)
        # Each condition around the read must be one that the service's settings are seen to meet.
        return all(shares) and sum(not _is_met(lines[at - 1], deployed) for at in branches) <= len(shares)

    def is_read_at_start(self, deployed: Deployed, read: EnvRead) -> bool:
        """Whether the read is outside any function but the main one, in a file that the start imports."""
        if not self._code.is_source(read.place.file):
            return True
        node = self._code.graph.nodes.get(read.source)
        symbol = node.properties if node else {}
        if symbol.get("kind") in ("function", "method", "constructor") and not symbol.get("entry"):
            return False
        programs = list(filter(self._code.is_source, deployed.entries))
        return not programs or read.place.file in self._code.reach(programs)

    def _share(self, deployed: Deployed, gate: Gate) -> float | None:
        if gate.kind != "env":
            return None
        setting = deployed.setting(gate.name)
        default = next((other.default for other in deployed.reads if other.name == gate.name), None)
        value = setting.value if setting else default or ""
        return None if value is None else gate.share_by_value(value)

    def _gates_around(self, read: EnvRead) -> list[Gate]:
        gates = self._gates.get(read.source, ())
        return [gate for first, last, gate in gates if first <= read.place.line <= last]

    @cached_property
    def _gates(self) -> dict[str, list[tuple[int, int, Gate]]]:
        """The lines of each symbol that run only under a gate."""
        gates: dict[str, list[tuple[int, int, Gate]]] = {}
        for edge in self._code.graph.edges_of_type("GATED_BY", "CHECKS_FLAG", "READS_ENV", "USES_ENV"):
            written = cast(list[str], edge.properties.get("branches", []))
            if edge.type == "GATED_BY" and edge.properties["only"]:
                written = [f"0-{sys.maxsize} {edge.properties['gate']}"]
            if written:
                gates.setdefault(edge.source, []).extend(map(parse_branch, written))
        return gates


def _is_met(condition: str, deployed: Deployed) -> bool:
    """Whether it only asks for a variable to be set, or to have the value that the service gives it."""
    test = _TEST.fullmatch(condition)
    value = setting.value if test and (setting := deployed.setting(test["name"])) else None
    if not (test and value):
        return False
    gate = Gate("env", test["name"], "equals" if test["value"] else "on", test["value"] or "")
    return bool(gate.share_by_value(value))
