"""Puts an overview together from the stored graph. The server does the counting."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from cypher.channel import Row
from cypher.store import Store
from graph_model.ids import file_id, folder_id
from graph_model.unseen_terms import NEEDS, OTHERS
from query import completeness, environments, walk
from query.names import Found
from query.overview.answer import Dependency, OutsideApi, Overview, Place
from query.overview.entry_points import entry_points
from query.overview.modules import Modules, Tally, place_of, tallies_of
from query.overview.part import Files, files_of, is_under, meant
from query.overview.readme import opening_of
from query.overview.services import Deployed, deployed, service_meant
from query.teams import MOST_FILES, Team
from query.unseen import UnseenItem

_LIBRARY_SHARE = 0.2  # With so many of its files public, and run by no service, it is a library.
_MAIN_SHARE = 0.9  # The README of a repository with so much of the code speaks for the workspace.
_TABLE_USES = ("READS_TABLE", "WRITES_TABLE", "MAPS")


def overview(
    store: Store, name: str | None, environment: str | None, unparsed: Mapping[str, str]
) -> Overview:
    """`unparsed` has the languages that kg has no parser for, by extension."""
    known = [listed.name for listed in environments.most_like_production(store)]
    candidates = environments.chosen(store, environment) if environment else known
    nodes = meant(store, name) if name else []
    part = nodes[0] if nodes else None
    if name and part and part.label == "Service":
        part = service_meant(name, nodes, candidates)
        candidates = [part.environment or ""]
    files = files_of(store, part) if part else Files(store)
    tallies = tallies_of(files)
    roles = {tally.role for tally in tallies}
    if roles and "production" not in roles:
        files = files._replace(roles=tuple(sorted(roles)))
    own = [tally for tally in tallies if tally.role in files.roles]
    view = deployed(files, candidates, part)
    sources = {_folder_key(service.source) for service in view.services if service.source}
    wires = files.rows("wires")
    modules = Modules(files, own, sources)
    for wire in wires:
        for server in set(wire["servers"]):
            for repo, path, _ in wire["places"]:
                modules.add_request(f"{repo}/{path}", server)
    folder = _folder_of(store, part, view, own)
    is_path = part is not None and not files.service
    return Overview(
        workspace=store.workspace,
        service=part.name if part and files.service else None,
        part=Place(part.repo or part.name, part.path or "") if part and is_path else None,
        about=opening_of(store, folder) if folder else None,
        languages=_ranked((tally.language, tally.files) for tally in own),
        other_files=_ranked((tally.role, tally.files) for tally in tallies if tally.role not in files.roles),
        environment=view.environment,
        environments=known,
        services=view.services,
        stores=view.stores,
        telemetry=view.telemetry,
        tables=list(_ranked((wire["name"], wire["users"]) for wire in wires if wire["type"] in _TABLE_USES)),
        modules=modules.ranked(),
        imported_by=_importers(files) if is_path else [],
        entry_points=entry_points(files, wires, _is_library(own)),
        outside_apis=_outside_apis(view, wires),
        packages=list(_ranked(modules.packages.items())),
        teams=_teams(files, view),
        unseen=[*_unseen_of_deployment(store, part, view), *_unseen_of_code(files, part, view, unparsed)],
    )


def _ranked(counts: Iterable[tuple[str, int]]) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for name, number in sorted(counts):
        totals[name] += number
    return dict(totals.most_common())


def _folder_key(folder: Place) -> str:
    return f"{folder.repo}/{folder.path}".removesuffix("/") + "/"


def _folder_of(store: Store, part: Found | None, view: Deployed, tallies: Sequence[Tally]) -> str | None:
    """The id of the folder whose README describes all of the part."""
    if part is None:
        repos = _ranked((tally.key.partition("/")[0], tally.files) for tally in tallies) or dict.fromkeys(
            store.roots(), 1
        )
        main = (repo for repo, files in repos.items() if files > _MAIN_SHARE * sum(repos.values()))
        return next(map(folder_id, main), None)
    if part.label != "Service":
        return part.id
    source = view.services[0].source
    return folder_id(_folder_key(source).removesuffix("/")) if source else None


def _is_library(tallies: Sequence[Tally]) -> bool:
    return sum(tally.public for tally in tallies) > _LIBRARY_SHARE * sum(tally.files for tally in tallies)


def _importers(files: Files) -> list[Dependency]:
    folders = _ranked((row["folder"], row["files"]) for row in files.rows("importers"))
    return [Dependency(*place_of(folder), imports) for folder, imports in folders.items()]


def _outside_apis(view: Deployed, wires: Sequence[Row]) -> list[OutsideApi]:
    """Those that the environment names, then those that only code does."""
    apis = {service.name: OutsideApi(service.name, service.needed_by, None) for service in view.outside}
    requests = [wire for wire in wires if wire["type"] == "REQUESTS" and wire["host"]]
    for wire in sorted(requests, key=lambda wire: -wire["users"]):
        api = apis.setdefault(wire["host"], OutsideApi(wire["host"], [], None))
        api.requested_at = api.requested_at or Place(*wire["places"][0])
    return list(apis.values())


def _teams(files: Files, view: Deployed) -> list[Team]:
    teams = {team.name: team for team in view.teams}
    for team in msgspec.convert(files.rows("teams", most=MOST_FILES), list[Team]):
        of_services = teams.setdefault(team.name, team)
        of_services.files, of_services.files_total = team.files, team.files_total
        of_services.optional &= team.optional
    return sorted(teams.values(), key=lambda team: (team.optional, -len(team.services), -team.files_total))


def _unseen_of_deployment(store: Store, part: Found | None, view: Deployed) -> list[UnseenItem]:
    shown = [view.environment] if view.environment else []
    if part is None:
        return completeness.of_environments(store, [*shown, OTHERS], NEEDS)
    unseen = completeness.of_services(store, shown, [service.name for service in view.services], NEEDS)
    if part.label == "Service":
        return unseen
    unread = completeness.of_environments(store, [*shown, OTHERS], NEEDS)
    return unseen + [item for item in unread if is_under(part, item.repo, item.path)]


def _unseen_of_code(
    files: Files, part: Found | None, view: Deployed, unparsed: Mapping[str, str]
) -> list[UnseenItem]:
    """A file that kg cannot read runs in no service, so those of a service are the ones in its folder."""
    store, remedy = files.store, "Read those files yourself."
    if part and files.service:
        source = view.services[0].source
        if source is None:
            return completeness.of_kinds(store, "stage")
        part = Found("", "Directory", "", repo=source.repo, path=source.path)
        files = files_of(store, part)
    unseen = [
        UnseenItem(
            row["repo"],
            row["path"],
            None,
            _no_parser(unparsed[row["extension"]], row["files"]),
            remedy,
            "text",
        )
        for row in files.rows("unparsed", extensions=list(unparsed))
    ]
    unread = [*completeness.of_kinds(store, "file"), *completeness.broken_files(store).values()]
    by_file = {
        file_id(f"{item.repo}/{item.path}"): item
        for item in unread
        if part is None or is_under(part, item.repo, item.path)
    }
    nodes = walk.nodes(store, by_file) if by_file else {}
    unseen += (item for id, item in by_file.items() if id not in nodes or nodes[id].role in files.roles)
    return [*completeness.of_kinds(store, "stage"), *unseen]


def _no_parser(language: str, files: int) -> str:
    return f"kg does not parse {language}" + (
        f", the language of this and {files - 1:,} more." if files > 1 else "."
    )
