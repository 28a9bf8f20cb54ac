"""Finding the calls that code makes into a library, and reading their arguments."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from graph_model import expressions as ex
from graph_model.code import FileFacts, Scope
from graph_model.findings import Finding, Severity
from graph_model.place import Place
from ingest.link.deployment import Deployed, Topology
from ingest.link.libraries import HOLE, Matcher, chain, name_of, plain, receiver_of
from ingest.link.program import Program
from ingest.resolve.flow import Env, Template
from ingest.resolve.index import Search
from ingest.resolve.values import Body, Site, Unit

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

    @cached_property
    def _by_name(self) -> dict[str, list[Site]]:
        found: dict[str, list[Site]] = {}
        for site in self.program.sites():
            if site.unit.role != "vendored":
                found.setdefault(name_of(site), []).append(site)
        return found

    def calls(self, names: str, *skipped_roles: str) -> list[Site]:
        """Those whose plain name matches a pattern, in the order of the code."""
        return self.search(Search(names, None, skipped_roles))

    def outside_calls(self, names: str, library: str = "") -> Iterator[Site]:
        """Those that run no code of the workspace, and whose callee or file names the library."""
        for site in self.search(Search(names, library)):
            if re.search(library, path := self.path_of(site)) or not self._is_imported(path):
                yield site

    def search(self, search: Search) -> list[Site]:
        matches = re.compile(search.names).fullmatch
        named = (site for name, sites in self._by_name.items() if matches(name) for site in sites)
        found = [
            site
            for site in named
            if site.unit.role not in search.skipped_roles
            and (search.library is None or self._may_lead_into(site, search.library))
        ]
        self.resolver.trail.searches.add(search)
        self.resolver.trail.sites.update(found)
        return sorted(found, key=lambda site: (site.unit.file, site.number))

    def _may_lead_into(self, site: Site, library: str) -> bool:
        return not self.resolver.callees(site).functions and bool(
            re.search(library, self.path_of(site)) or re.search(library, self.imports_of(site.unit))
        )

    def decorated(self, names: str) -> Iterator[Body]:
        """What has a decorator or an annotation whose plain name matches a pattern."""
        self.resolver.trail.decorators.add(names)
        for unit in self.program.units:
            for index, scope in enumerate(unit.scopes):
                if scope.decorators and is_decorated(unit.facts, scope, names):
                    yield Body(unit, index)

    def _is_imported(self, path: str) -> bool:
        """Whether a path starts with a module, and so says itself which library it is of."""
        return any(path[: dot.start()] in self._modules for dot in re.finditer(r"\.", path))

    @cached_property
    def _modules(self) -> set[str]:
        return {found.spec.lower() for unit in self.program.units for found in unit.facts.imports}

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
