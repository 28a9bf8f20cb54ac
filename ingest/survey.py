"""All that a graph is built from, found without parsing anything."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cypher.home import cache_home
from cypher.store import Store
from graph_model.errors import KgError
from graph_model.observation import OBSERVATIONS_NOTE, Observation, decode_observations
from graph_model.summary import CONFIG_NOTE
from ingest import fingerprints
from ingest.cache import Cache
from ingest.config import read_settings, settings_of_root
from ingest.scan import Scan


class Survey:
    def __init__(
        self,
        roots: Mapping[str, Path],
        config: Path | None,
        cache: Cache,
        observations: Sequence[Observation] = (),
    ) -> None:
        self.observations = observations
        self.config = config
        self.cache = cache
        self.settings = read_settings(config) if config else settings_of_root(next(iter(roots.values())))
        self.settings_digest = fingerprints.fingerprint(self.settings)
        self.scan = Scan(roots, self.settings.scan, cache)

    def fingerprint(self) -> str:
        """While it stays the same, so does the graph."""
        scan = self.scan
        return fingerprints.fingerprint(
            fingerprints.of_ingest(),
            [(repo, str(root)) for repo, root in scan.roots.items()],
            (str(self.config), self.settings_digest),
            (scan.digests, scan.skipped, scan.commits),
            self.observations,
        )


def survey_stored(store: Store) -> Survey:
    """With the roots and the configuration that the workspace remembers."""
    return Survey(
        stored_roots(store), remembered_config(store), cache_of(store.workspace), stored_observations(store)
    )


def cache_of(workspace: str) -> Cache:
    return Cache.of_workspace(cache_home(), workspace)


def stored_roots(store: Store) -> dict[str, Path]:
    return {repo: Path(root) for repo, root in store.roots().items()}


def stored_observations(store: Store) -> list[Observation]:
    return decode_observations(store.note(OBSERVATIONS_NOTE))


def remembered_config(store: Store) -> Path | None:
    path = store.note(CONFIG_NOTE)
    if path and not Path(path).exists():
        raise KgError(
            f"The workspace {store.workspace} was ingested with --config {path}, which is gone. "
            "Restore it, or run `kg ingest` with another --config or with --forget-config."
        )
    return Path(path) if path else None
