"""Finding the calls that code makes into a library, and reading their arguments."""

import re
from functools import cache

from graph_model import expressions as ex
from graph_model.code import FileFacts, Scope
from graph_model.findings import Finding, Severity
from graph_model.place import Place
from ingest.link.deployment import Deployed, Topology
from ingest.link.libraries import HOLE, Matcher, chain, name_of, plain, receiver_of
from ingest.link.program import Program
from ingest.resolve.flow import Env, Template
from ingest.resolve.values import Unit

__all__ = [
    "HOLE",
    "Libraries",
    "chain",
    "filled",
    "is_decorated",
    "is_live",
    "name_of",
    "plain",
    "receiver_of",
]


def is_decorated(facts: FileFacts, scope: Scope, names: str) -> bool:
    named = (facts.calls[one.call].callee if isinstance(one, ex.Result) else one for one in scope.decorators)
    return any(re.fullmatch(names, plain(ex.last_name(one).removesuffix("Attribute"))) for one in named)


class Libraries(Matcher):
    def __init__(self, program: Program, topology: Topology) -> None:
        super().__init__(program)
        self.topology = topology
        self.graph = program.graph
        self.imports_of = cache(_imports_of)

    def running(self, unit: Unit) -> list[Deployed]:
        return self.topology.running(unit.file)

    def finding(self, rule: str, severity: Severity, subject: str, message: str, place: Place) -> Finding:
        services = sorted({deployed.name for deployed in self.topology.running(place.file)})
        return Finding(rule, severity, "".join(services[:1]), subject, message, place, "")


def filled(template: Template, deployed: Deployed | None) -> str:
    """A text as it is in one service."""

    def value_of(variable: Env) -> str:
        setting = deployed.setting(variable.name, variable.relaxed) if deployed else None
        return (setting.value if setting else variable.default) or HOLE

    parts = (
        part if isinstance(part, str) else value_of(part) if isinstance(part, Env) else HOLE
        for part in template
    )
    return "".join(parts).replace("<unknown>", HOLE)


def is_live(unit: Unit) -> bool:
    return unit.role == "production"


def _imports_of(unit: Unit) -> str:
    return " ".join(f"{found.spec} {' '.join(found.names)}" for found in unit.facts.imports).lower()
