"""What a picture needs beyond an answer: one environment whole, and the services and teams of nodes."""

from collections.abc import Collection
from typing import NamedTuple

import msgspec

from cypher.store import Store
from graph_model.ids import environment_id
from graph_model.unseen_terms import NEEDS
from query import completeness, deps, walk
from query.completeness import Answer
from query.deps import Dependency, Service
from query.differences import Value
from query.teams import Maintainers, stored_maintainers


class ServiceMap(Answer):
    environment: str
    services: list[Service]
    dependencies: list[Dependency]  # With telemetry.
    settings: dict[str, dict[str, Value]]  # By the service's id, and then by name.


class Homes(NamedTuple):
    services: dict[str, list[walk.Node]]  # By id: those that run a file, or that have a setting.
    maintainers: Maintainers


def service_map(store: Store, environment: str) -> ServiceMap:
    services, dependencies = deps.load(store, [environment])
    settings: dict[str, dict[str, Value]] = {}
    for row in store.rows("envs/settings", environment=environment_id(environment)):
        settings.setdefault(row["service"], {})[row["name"]] = msgspec.convert(row["value"], Value)
    unseen = completeness.of_environments(store, [environment], NEEDS)
    return ServiceMap(environment, list(services.values()), dependencies, settings, unseen=unseen)


def homes_of(store: Store, ids: Collection[str]) -> Homes:
    services: dict[str, list[walk.Node]] = {}
    for step in walk.steps(store, ids, inward=["HAS_SETTING"], outward=["RUNS_IN"]):
        services.setdefault(step.origin, []).append(step.node)
    return Homes(services, stored_maintainers(store, ids))
