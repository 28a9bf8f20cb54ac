"""The services of one environment that an overview is about."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from graph_model.ids import service_id
from query import names
from query.names import Found
from query.overview.answer import Place, Service
from query.overview.part import Files, is_under
from query.teams import Maintainer, Team, teams_of

_RUNNING = ("workload", "function", "gateway", "job", "workflow")


class _Row(msgspec.Struct):
    id: str
    name: str
    kind: str
    technology: str | None
    image: str | None
    telemetry: bool
    source: tuple[str, str] | None
    needs: list[str]  # Ids.
    teams: list[tuple[str, dict[str, object]]]
    declared: tuple[str | None, str | None]


class Deployed(msgspec.Struct):
    environment: str | None = None
    services: list[Service] = []
    stores: list[Service] = []
    outside: list[Service] = []
    telemetry: list[str] = []
    teams: list[Team] = []


def service_meant(name: str, services: Sequence[Found], known: Sequence[str]) -> Found:
    """The one in the first of these environments that has any."""
    having = {service.environment for service in services}
    there = names.in_environment(name, services, next(filter(having.__contains__, known), known[0]))
    if len(there) > 1:
        raise names.ambiguous(name, there)
    return there[0]


def deployed(files: Files, known: Sequence[str], part: Found | None) -> Deployed:
    """Of the first of these environments that runs some of the part, or else has anything of it."""
    is_path = part is not None and part.label != "Service"
    running = {row["id"] for row in files.rows("running")} if is_path else set()

    def is_asked(row: _Row) -> bool:
        if part is None or not is_path:
            return files.service in (None, row.id)
        return row.id in running or is_under(part, *row.declared)

    fallback = Deployed()
    for environment in known:
        rows = msgspec.convert(
            files.rows("services", environment=environment, prefix=service_id(environment, "")), list[_Row]
        )
        asked = list(filter(is_asked, rows))
        view = _view(environment, rows, asked, is_one=bool(files.service))
        if view.services:
            return view
        if fallback.environment is None and (asked or part is None):
            fallback = view
    return fallback


def _view(environment: str, rows: list[_Row], asked: list[_Row], is_one: bool) -> Deployed:
    by_id = {row.id: row for row in rows}
    users = defaultdict(list)
    for row in rows:
        row.needs = [id for id in row.needs if id in by_id]
        for id in row.needs:
            users[id].append(row.id)

    def weight(id: str) -> tuple[object, ...]:
        """Own code first, then what is joined to most. Outside APIs have a list of their own."""
        row = by_id[id]
        links = sum(by_id[other].kind != "secret" for other in (*row.needs, *users[id]))
        is_minor = row.kind == "secret", row.kind == "external"
        return is_minor, row.source is None, row.kind == "job", -links, row.name, id

    def named(ids: list[str]) -> list[str]:
        return list(dict.fromkeys(by_id[id].name for id in sorted(ids, key=weight)))

    view = Deployed(environment)
    own = {row.id for row in asked}
    for id in sorted(own.union(*(row.needs for row in asked)), key=weight):
        row = by_id[id]
        source = Place(*row.source) if row.source else None
        needs, needed_by = named(row.needs), named(users[id])
        service = Service(id, row.name, row.kind, row.technology, row.image, source, needs, needed_by)
        if is_one and id in own:
            view.services.append(service)
        elif row.telemetry:
            view.telemetry.append(row.name)
        elif row.kind == "external":
            view.outside.append(service)
        elif row.kind not in _RUNNING:
            view.stores.append(service)
        elif id in own:
            view.services.append(service)
    maintainers = {row.id: [Maintainer(*team) for team in row.teams] for row in asked}
    view.teams = teams_of(maintainers, {service.id: service.name for service in view.services})
    return view
