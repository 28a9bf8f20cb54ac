"""Dependencies: the leads of a service, gathered by target."""

from dataclasses import dataclass

from graph_model.graph import Confidence
from infra_parsers import images
from ingest.link.deployment.model import Deployed, Lead, Step
from ingest.link.deployment.names import words
from ingest.link.deployment.vendors import TELEMETRY_NAME

_USES = ("code", "config", "declared")
_CONFIDENCES = ("exact", "inferred", "ambiguous")


@dataclass
class Dependency:
    source: Deployed
    target: Deployed
    leads: list[Lead]  # The most telling first.

    @property
    def confidence(self) -> Confidence:
        return min((lead.match.confidence for lead in self.leads), key=_CONFIDENCES.index)

    @property
    def steps(self) -> list[Step]:
        """One for each line."""
        found: dict[object, Step] = {}
        for step in (step for lead in self.leads for step in lead.steps):
            found.setdefault((step.place, step.via if step.step in ("set", "reference") else ""), step)
        return list(found.values())

    @property
    def is_telemetry(self) -> bool:
        if is_telemetry(self.source) or is_telemetry(self.target):
            return True
        if all(lead.is_telemetry or lead.via == "logging" for lead in self.leads):
            return True
        named = [lead for lead in self.leads if lead.address]
        return bool(named) and all(TELEMETRY_NAME.search(" ".join(words(lead.via))) for lead in named)


def is_telemetry(deployed: Deployed) -> bool:
    own = [container.image for container in deployed.service.containers if container.role == "main"]
    bases = [source.image.base for source in deployed.sources if source.container.role == "main"]
    return any(map(images.is_telemetry, (*own, *bases)))


def dependencies_of(deployed: Deployed) -> list[Dependency]:
    found: dict[Deployed, list[Lead]] = {}
    for lead in sorted(deployed.leads, key=lambda lead: _USES.index(lead.use)):
        # A name that leads to the service itself means itself, even if it also leads to its other versions.
        if lead.counts and deployed.service.address not in lead.match.targets:
            for target in deployed.site.at(list(lead.match.targets)):
                found.setdefault(target, []).append(lead)
    return [Dependency(deployed, target, leads) for target, leads in found.items()]
