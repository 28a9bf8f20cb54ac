"""The dependencies that kg.toml declares or denies."""

from collections.abc import Iterator

from graph_model.place import Place, Problem
from graph_model.settings import DependencySettings
from ingest.link.deployment.addresses import addresses_in
from ingest.link.deployment.hosts import Match
from ingest.link.deployment.model import Deployed, Lead, Site, Step
from ingest.link.deployment.outside import add_outside_services


class Overrides:
    def __init__(self, entries: dict[str, DependencySettings], place: Place) -> None:
        self._entries = entries
        self._place = place
        self._environments: set[str] = set()
        self._matched: set[tuple[str, ...]] = set()

    def apply(self, site: Site) -> None:
        self._environments.add(site.name)
        by_name: dict[str, list[Deployed]] = {}
        for deployed in site.services.values():
            for name in {deployed.name, deployed.service.address}:
                by_name.setdefault(name, []).append(deployed)
        chosen = [
            (name, entry, deployed)
            for name, entry in self._entries.items()
            if site.name in entry.environments or not entry.environments
            for deployed in by_name.get(name, ())
        ]
        if not chosen:
            return
        for name, entry, deployed in chosen:
            self._matched.add((name,))
            for target in entry.declare:
                if match := _meaning(target, deployed, by_name):
                    self._matched.add((name, "declare", target))
                    step = Step("declared", "kg.toml", self._place, match.outside)
                    deployed.leads.append(Lead(None, match, "declared", [step]))
        add_outside_services(site)
        for name, entry, deployed in chosen:
            for target in entry.deny:
                if (match := _meaning(target, deployed, by_name)) and _deny(deployed, match):
                    self._matched.add((name, "deny", target))
        needed = {one for d in site.services.values() for lead in d.leads for one in lead.match.targets}
        site.services = {
            address: deployed
            for address, deployed in site.services.items()
            if address in needed or not deployed.is_implied
        }

    def denies(self, source: Deployed, target: Deployed) -> bool:
        """For a dependency that is found after `apply`."""
        denials = {
            (name, "deny", denied)
            for name in (source.name, source.service.address)
            if (entry := self._entries.get(name))
            and (source.site.name in entry.environments or not entry.environments)
            for denied in {target.name, target.service.address}.intersection(entry.deny)
        }
        self._matched |= denials
        return bool(denials)

    def problems(self) -> Iterator[Problem]:
        """An entry that matches nothing is misspelt or left over."""
        for name, entry in self._entries.items():
            faults = [
                f"names the environment {one}, which does not exist"
                for one in entry.environments
                if one not in self._environments
            ]
            if (name,) in self._matched:
                unmatched = {
                    "declare": (entry.declare, "declares {}, which is neither a service nor a host"),
                    "deny": (entry.deny, "denies {}, on which it was not found to depend"),
                }
                for verb, (targets, fault) in unmatched.items():
                    faults += [fault.format(one) for one in targets if (name, verb, one) not in self._matched]
            elif not faults:
                faults = [f"names no service of {' or '.join(entry.environments) or 'any environment'}"]
            for fault in faults:
                yield Problem(self._place, "invalid setting", f"[dependencies.{name}] {fault}")


def _meaning(target: str, deployed: Deployed, by_name: dict[str, list[Deployed]]) -> Match | None:
    if named := by_name.get(target):
        near = [other for other in named if other.service.namespace == deployed.service.namespace]
        return Match(tuple(other.service.address for other in near or named))
    matches = (deployed.site.hosts.resolve(one, deployed.service) for one in addresses_in(target, "host"))
    return next((match for match in matches if match.targets or match.outside), None)


def _deny(deployed: Deployed, match: Match) -> bool:
    """Whether there was anything to deny. A lead that is left with no target goes, with its findings."""
    denied = {*match.targets, f"external/{match.outside}"}
    hit = [lead for lead in deployed.leads if denied.intersection(lead.match.targets)]
    for lead in hit:
        lead.match = lead.match._replace(targets=tuple(t for t in lead.match.targets if t not in denied))
    gone = {id(lead) for lead in hit if not lead.match.targets}
    deployed.leads = [lead for lead in deployed.leads if id(lead) not in gone]
    return bool(hit)
