"""What was seen of the running system."""

from pathlib import Path

import msgspec

from graph_model.errors import KgError, UnknownNameError
from graph_model.observation import OBSERVATIONS_NOTE, Observation, decode_observations
from kg.api.base import Session
from kg.api.ingestion import StrPath
from query import environments


class Observed(msgspec.Struct):
    id: str
    kind: str
    source: str
    time: str
    environment: str | None
    holds: dict[str, int]  # How many dependencies, routes, symbols and so on.


class AllObserved(msgspec.Struct):
    observations: list[Observed]


class Observations(Session):
    def observations(self) -> AllObserved:
        """Those that are loaded."""
        return AllObserved(list(map(_described, decode_observations(self.store.note(OBSERVATIONS_NOTE)))))

    def observe(self, *files: StrPath, environment: str | None = None) -> AllObserved:
        """Load traces, coverage or snapshots. All but coverage belong to one environment."""
        from ingest.observe import read_observation
        from ingest.observe.pinning import pin_coverage
        from ingest.pipeline import change_observations, update
        from ingest.request import Request

        known = environments.chosen(self.store, environment)
        new = [read_observation(Path(file), known[0] if len(known) == 1 else None) for file in files]
        for observation in new:
            if observation.kind != "coverage" and observation.environment is None:
                advice = (
                    f"one of: {', '.join(known)}."
                    if known
                    else f"and there is none. {environments.NONE_FOUND}"
                )
                raise KgError(f"{observation.source} needs --env, {advice}")
        if any(observation.lines for observation in new):
            update(
                self.store, Request(), self.progress
            )  # Line numbers are those of the files as they are now.
        for observation in new:
            pin_coverage(self.store, observation)
        change_observations(
            self.store, lambda old: list({one.id: one for one in (*old, *new)}.values()), self.progress
        )
        return AllObserved(list(map(_described, new)))

    def forget(self, *observations: str) -> AllObserved:
        """Remove observations, each given by its id or its file's name, and return those that remain."""
        from ingest.pipeline import change_observations

        known = [name for one in self.observations().observations for name in (one.id, one.source)]
        if unknown := set(observations) - set(known):
            raise UnknownNameError(
                f"No observation is named {min(unknown)!r}. `kg observe` lists them.", known
            )
        change_observations(
            self.store,
            lambda old: [one for one in old if {one.id, one.source}.isdisjoint(observations)],
            self.progress,
        )
        return self.observations()


def _described(one: Observation) -> Observed:
    sizes = {
        "dependencies": len(one.dependencies),
        "routes": len(one.routes),
        "flags": len(one.evaluations) + len(one.flags),
        "functions": len(one.symbols.get("", ())),
        "services": len(one.settings),
        "resources": len(one.resources),
        "tables": len(one.tables),
    }
    return Observed(
        one.id, one.kind, one.source, one.time, one.environment, {name: n for name, n in sizes.items() if n}
    )
