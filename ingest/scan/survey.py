"""All that a graph is built from, found without parsing anything."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from cypher.home import cache_home
from cypher.store import Origin, Store
from graph_model.errors import KgError
from graph_model.observation import OBSERVATIONS_NOTE, Observation, decode_observations
from graph_model.place import Place, Problem
from graph_model.settings import RenderSettings, Settings
from graph_model.summary import CONFIG_NOTE
from ingest.cache import Cache, fingerprints
from ingest.scan import Scan
from ingest.scan.boundary import Boundary
from ingest.scan.config import FILE_NAME, read_settings
from ingest.scan.moves import moved_file, require_present
from ingest.state import State

UNTRUSTED_NOTE = "untrusted"  # Any text says that the workspace is.


class Survey:
    def __init__(
        self,
        roots: Mapping[str, Path],
        config: Path | None,
        cache: Cache,
        observations: Sequence[Observation] = (),
        *,
        untrusted: bool = False,
        substitutes: Mapping[str, Path | None] = {},
        origin: Origin | None = None,
        state: State | None = None,
    ) -> None:
        """In an `untrusted` workspace, nothing is read from outside the roots and nothing is downloaded."""
        self.observations = observations
        self.config = config
        self.origin = origin
        self.cache = cache
        self.untrusted = untrusted
        self.settings, outside = _settings_of(roots, config, untrusted)
        if config is None and (other := substitutes.get(f"{next(iter(roots))}/{FILE_NAME}")):
            # Only the file that the user has before them may allow downloads and links out of the roots.
            scan, render = self.settings.scan, self.settings.render
            self.settings = msgspec.structs.replace(read_settings(other), scan=scan, render=render)
        barred = []
        if untrusted and self.settings.render.fetch:
            self.settings = msgspec.structs.replace(self.settings, render=RenderSettings(fetch=False))
            message = "`fetch` under [render] is ignored, since the workspace is untrusted."
            barred.append(
                Problem(Place(next(iter(roots)) + ("" if config else f"/{FILE_NAME}")), "barred", message)
            )
        self.settings_digest = fingerprints.fingerprint(self.settings)
        self.scan = Scan(
            roots, self.settings.scan, cache, untrusted, substitutes, origin.places if origin else {}, state
        )
        self.scan.skipped += barred
        self.scan.outside |= outside

    @cached_property
    def fingerprint(self) -> str:
        """While it stays the same, so does the graph."""
        scan = self.scan
        return fingerprints.fingerprint(
            fingerprints.of_ingest(),
            [(repo, str(root)) for repo, root in scan.roots.items()],
            (str(self.config), self.settings_digest),
            (scan.contents_digest, scan.skipped, scan.commits, scan.tree.enclosing),
            self.observations,
        )


def _settings_of(
    roots: Mapping[str, Path], config: Path | None, untrusted: bool
) -> tuple[Settings, dict[str, Path]]:
    """Beside them, their file and its target, if it is in a root and a link takes it outside."""
    path = config or next(iter(roots.values())) / FILE_NAME
    if config is None and not path.is_file():
        return Settings(), {}
    target = Boundary(roots.values(), untrusted).outside_target(path)
    outside = {
        f"{repo}/{path.relative_to(root).as_posix()}": target
        for repo, root in roots.items()
        if target and path.is_relative_to(root) and ".." not in path.parts
    }
    if untrusted and outside:
        return Settings(), {}  # The scan lists the link.
    return read_settings(path), outside


def survey_stored(
    store: Store,
    roots: Mapping[str, Path] | None = None,
    cache: Cache | None = None,
    state: State | None = None,
) -> Survey:
    """With all that the workspace remembers, but for what is given."""
    roots = roots or stored_roots(store)
    require_present(store.workspace, roots)
    return Survey(
        roots,
        remembered_config(store),
        cache or cache_of(store.workspace),
        stored_observations(store),
        untrusted=is_untrusted(store),
        origin=stored_origin(store),
        state=state,
    )


def is_untrusted(store: Store) -> bool:
    return bool(store.note(UNTRUSTED_NOTE))


def cache_of(workspace: str) -> Cache:
    return Cache.of_workspace(cache_home(), workspace)


def require_ingested(store: Store) -> None:
    if (record := store.record()) and record.published:
        raise KgError(
            f"The workspace {store.workspace} is made by `kg publish`, so it takes no ingest and no "
            f"observation. Run `kg publish --workspace {store.workspace}`, or use another --workspace."
        )


def stored_roots(store: Store) -> dict[str, Path]:
    require_ingested(store)
    return {repo: Path(root) for repo, root in store.roots().items()}


def stored_origin(store: Store) -> Origin | None:
    record = store.record()
    return record.origin if record else None


def stored_observations(store: Store) -> list[Observation]:
    return decode_observations(store.note(OBSERVATIONS_NOTE))


def remembered_config(store: Store, moved: Mapping[str, Path] = {}) -> Path | None:
    """`moved` has the new folders of roots that may hold it."""
    noted = store.note(CONFIG_NOTE)
    path = moved_file(Path(noted), stored_roots(store), moved) if noted else None
    if path and not path.exists():
        raise KgError(
            f"The workspace {store.workspace} was ingested with --config {path}, which is gone. "
            "Restore it, or run `kg ingest` with another --config or with --forget-config."
        )
    return path
