"""What fits on the one screen of `kg overview`, as blocks that a terminal and Markdown both print."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kg.render.plain import count, location, where
from query.overview.answer import Dependency, Module, Overview, Service

_WIDTH = 100  # Of a list that has a line to itself.
_SCREEN_WIDTH = 112  # Less the indent and the headers.
_GAP = 2
_UNDEPLOYED = "undeployed"
_FEWEST_FOLDED = 3
_STORES = {
    "Databases": ("database",),
    "Caches": ("cache",),
    "Messaging": ("broker", "queue", "topic", "stream"),
    "Buckets": ("bucket",),
}


class Block(NamedTuple):
    title: str
    rows: list[list[str]]
    headers: tuple[str, ...] = ()  # With none, each row is a label and its text.
    rest: str = ""  # What the rows leave out.


class Screen:
    """A `limit` bounds the services and the modules. With 0, no list is cut."""

    def __init__(self, overview: Overview, limit: int) -> None:
        self._overview, self._limit = overview, limit

    def title(self) -> str:
        overview = self._overview
        part = overview.part and (location(overview.part.repo, overview.part.path) or overview.part.repo)
        return overview.service or part or overview.workspace

    def size(self) -> str:
        overview = self._overview
        languages = [f"{language} {files:,}" for language, files in overview.languages.items()]
        others = [f"{files:,} {role}" for role, files in overview.other_files.items()]
        if not languages:
            return "No source code that kg reads."
        written_in = self._fitted(languages, _WIDTH // 2) if languages[1:] else next(iter(overview.languages))
        left_out = f" Not counted: {', '.join(others)}." if others else ""
        return f"{count(sum(overview.languages.values()), 'source file')}: {written_in}.{left_out}"

    def blocks(self) -> list[Block]:
        """A library's services are only its demos, so its code leads."""
        deployment = [self._services(), Block("Stores", _filled(self._stores()))]
        code = [self._modules(), Block("Entry points", _filled(self._entry_points()))]
        is_library = self._overview.entry_points.public and self._overview.environment == _UNDEPLOYED
        blocks = [*code, *deployment] if is_library else [*deployment, *code]
        return [block for block in (*blocks, Block("Around it", _filled(self._surroundings()))) if block.rows]

    def _services(self) -> Block:
        overview = self._overview
        place = "with no deployment" if overview.environment == _UNDEPLOYED else f"in {overview.environment}"
        if overview.service:
            (service,) = overview.services
            facts = {
                "Kind": _kind(service),
                "Source": _origin(service),
                "Needs": self._fitted(service.needs),
                "Needed by": self._fitted(service.needed_by),
            }
            return Block(f"The service {place}", _filled(facts.items()))
        is_cut = 0 < self._limit < len(overview.services)
        services = _folded(overview.services) if is_cut else overview.services
        rows = self._ending_in_lists(
            ([service.name, _kind(service), _origin(service)], service.needs)
            for service in services[: self._limit or None]
        )
        hidden = [service.name for service in services[len(rows) :]]
        title = f"Services {place} ({len(overview.services):,})"
        return Block(title, rows, ("name", "kind", "source", "needs"), self._rest(hidden))

    def _stores(self) -> Iterator[tuple[str, str]]:
        stores = self._overview.stores
        for label, kinds in _STORES.items():
            yield label, self._fitted([_with_technology(store) for store in stores if store.kind in kinds])
        yield "Tables", self._fitted(self._overview.tables)
        listed = {kind for kinds in _STORES.values() for kind in kinds}
        others = Counter(store.kind for store in stores if store.kind not in listed)
        yield "Other", ", ".join(count(number, _noun(kind)) for kind, number in others.most_common())

    def _modules(self) -> Block:
        modules = self._overview.modules
        shown = modules[: self._limit or None]
        top = _shared_folder(shown)

        def named(module: Module | Dependency) -> str:
            name = (location(module.repo, module.path) or ".").removeprefix(top)
            return "./*" if name == "*" else name

        def used(use: Dependency, user: Module) -> str:
            name, folder = named(use), f"{posixpath.dirname(named(user))}/"
            is_beside = name.startswith(folder) and not name.endswith("*")
            return (f"…/{name.removeprefix(folder)}" if is_beside else name) + " (requests)" * (
                not use.imports
            )

        rows = self._ending_in_lists(
            (
                [named(module), f"{module.files:,}", module.language],
                [used(use, module) for use in module.uses],
            )
            for module in shown
        )
        title = f"Modules{top and f' in {top}'} ({len(modules):,})"
        hidden = list(map(named, modules[len(shown) :]))
        return Block(title, rows, ("name", "files", "language", "uses"), self._rest(hidden))

    def _entry_points(self) -> Iterator[tuple[str, str]]:
        entries = self._overview.entry_points
        routes = sum(group.routes for group in entries.routes)
        groups = [
            group.first if group.routes == 1 else f"{group.name} ({group.routes:,})"
            for group in entries.routes
        ]
        yield "Public API", self._fitted([name.name for name in entries.public], total=entries.public_total)
        yield "Most used", self._fitted([name.name for name in entries.most_used])
        yield "Programs", self._fitted(list(map(where, entries.programs)))
        yield count(routes, "route"), self._fitted(groups)
        yield "Consumes", self._fitted(entries.topics)

    def _surroundings(self) -> Iterator[tuple[str, str]]:
        overview = self._overview
        importers = [location(folder.repo, folder.path) or "." for folder in overview.imported_by]
        teams = [
            f"{team.name} ({', '.join(team.services)})" if team.services else team.name
            for team in overview.teams
        ]
        if self._limit and len(", ".join(teams)) > _WIDTH:
            teams = [team.name for team in overview.teams]
        yield "Imported by", self._fitted(importers)
        yield "Outside APIs", self._fitted([api.name for api in overview.outside_apis])
        yield "Packages", self._fitted(overview.packages)
        yield "Telemetry", self._fitted(overview.telemetry)
        yield "Environments", self._fitted(overview.environments) or "None found"
        yield "Owners", self._fitted(teams)

    def _ending_in_lists(self, rows: Iterable[tuple[list[str], list[str]]]) -> list[list[str]]:
        """Each list gets the room that the columns before it leave."""
        rows = list(rows)
        columns = zip(*(cells for cells, _ in rows), strict=True)
        room = _SCREEN_WIDTH - sum(max(map(len, column)) + _GAP for column in columns)
        return [[*cells, self._fitted(names, room)] for cells, names in rows]

    def _rest(self, names: Sequence[str]) -> str:
        return f"Also {self._fitted(names)}" if names else ""

    def _fitted(self, names: Sequence[str], width: int = _WIDTH, total: int = 0) -> str:
        """As many as fit, and at least one."""
        for shown in range(min(len(names), _WIDTH) if self._limit else len(names), 0, -1):
            rest = max(total, len(names)) - shown
            text = ", ".join(names[:shown]) + f" and {rest:,} more" * bool(rest)
            if len(text) <= width or shown == 1 or not self._limit:
                return text
        return ""


def _filled(facts: Iterable[tuple[str, str]]) -> list[list[str]]:
    return [[label, text] for label, text in facts if text]


def _folded(services: Sequence[Service]) -> list[Service]:
    """Those that run the same code under names that start alike, such as workers, become one."""
    families: dict[object, list[Service]] = {}
    for service in services:
        start = tuple(re.split(r"[\W_]+", service.name)[:2])
        families.setdefault((_origin(service) or service.id, service.kind, start), []).append(service)
    folded = []
    for family in families.values():
        if len(family) < _FEWEST_FOLDED:
            folded += family
            continue
        names = [service.name for service in family]
        needs = dict.fromkeys(name for service in family for name in service.needs if name not in names)
        folded.append(
            replace(family[0], name=f"{posixpath.commonprefix(names)}* ({len(names):,})", needs=list(needs))
        )
    return folded


def _kind(service: Service) -> str:
    return f"{service.technology} {service.kind}" if service.technology else service.kind


def _noun(kind: str) -> str:
    return "email sender" if kind == "email" else kind


def _origin(service: Service) -> str:
    """Its folder, or else the name of its image."""
    if service.source:
        return location(service.source.repo, service.source.path) or "."
    return f"image {re.split('[:@]', service.image.rpartition('/')[2])[0]}" if service.image else ""


def _with_technology(store: Service) -> str:
    is_said = not store.technology or store.technology == store.name
    return store.name if is_said else f"{store.name} ({store.technology})"


def _shared_folder(modules: Sequence[Module]) -> str:
    """With a slash at its end, or nothing."""
    start = posixpath.commonprefix([location(module.repo, module.path) for module in modules])
    return start[: start.rfind("/") + 1]
