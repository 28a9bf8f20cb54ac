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
    saved: str | None = None  # The file that removed observations were saved in. `observe` loads it.


class Observations(Session):
    def observations(self) -> AllObserved:
        """Those that are loaded."""
        return AllObserved(list(map(_described, decode_observations(self.store.note(OBSERVATIONS_NOTE)))))

    def observe(self, *files: StrPath, environment: str | None = None) -> AllObserved:
        """Load traces, coverage, snapshots, or the file that a removal left.

        All but coverage belong to one environment. Saved ones keep theirs, if the workspace has it.
        """
        from ingest.observe import archive, read_file
        from ingest.observe.pinning import pin_coverage
        from ingest.request import Request
        from ingest.update import change_observations, update

        known, chosen = environments.chosen(self.store, None), environments.chosen(self.store, environment)
        meant = chosen[0] if len(chosen) == 1 else None
        readings = [reading for file in files for reading in read_file(Path(file), meant)]
        new = [reading.observation for reading in readings]
        for observation in new:
            if observation.kind != "coverage" and observation.environment not in known:
                # Only the user can say that one environment stands for another.
                observation.environment = meant if environment else None
                _require_environment(observation, known)
        if any(observation.lines for observation in new):
            update(
                self.store, Request(), self.state, self.progress
            )  # Lines are those of the files as they are now.
        for reading in readings:
            if reading.observation.symbols:
                archive.follow_renamed_repos(reading.observation, self.store.file_digests())
            pin_coverage(self.store, reading)
            if reading.why_empty and not _described(reading.observation).holds:
                raise KgError(f"Nothing was loaded from {reading.observation.source}: {reading.why_empty}.")
        change_observations(
            self.store,
            lambda old: list({one.id: one for one in (*old, *new)}.values()),
            self.state,
            self.progress,
        )
        return AllObserved(list(map(_described, new)))

    def forget(self, *observations: str) -> AllObserved:
        """Remove observations, each given by its id or its file's name, and return those that remain.

        The removed ones are saved in a file first.
        """
        from ingest.update import change_observations

        known = [name for one in self.observations().observations for name in (one.id, one.source)]
        if unknown := set(observations) - set(known):
            raise UnknownNameError(
                f"No observation is named {min(unknown)!r}. `kg observe` lists them.", known
            )
        saved = change_observations(
            self.store,
            lambda old: [one for one in old if {one.id, one.source}.isdisjoint(observations)],
            self.state,
            self.progress,
        )
        return AllObserved(self.observations().observations, str(saved) if saved else None)


def _require_environment(observation: Observation, known: list[str]) -> None:
    if observation.environment is None:
        advice = f"one of: {', '.join(known)}." if known else f"and there is none. {environments.NONE_FOUND}"
        raise KgError(f"{observation.source} needs --env, {advice}")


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
