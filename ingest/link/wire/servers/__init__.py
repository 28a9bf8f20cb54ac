"""Finding the HTTP routes that one file declares. `wire/routes.py` joins them."""

from typing import TypeVar

from ingest.link.finders import Finder
from ingest.link.program import Program
from ingest.link.wire.servers.calls import RoutingCalls
from ingest.link.wire.servers.controllers import find_controllers
from ingest.link.wire.servers.facts import Controller, Endpoint, Fact, FileRoutes, Mount, Prefix, Versioning
from ingest.link.wire.servers.files import find_file_routes
from ingest.link.wire.servers.mounts import Mounting
from ingest.link.wire.servers.nest import find_nest
from ingest.link.wire.servers.phoenix import find_phoenix
from ingest.link.wire.servers.rails import find_rails
from ingest.link.wire.servers.reading import Reader
from ingest.link.wire.servers.resources import find_named_controllers, find_resources
from ingest.link.wire.servers.routers import Routers
from ingest.link.wire.servers.symfony import find_symfony
from ingest.resolve.units import Unit

_F = TypeVar("_F", bound=Fact)
_CONVENTIONS = (
    find_controllers,
    find_named_controllers,
    find_nest,
    find_rails,
    find_phoenix,
    find_symfony,
    find_file_routes,
)


def find_routes(program: Program, unit: Unit) -> list[FileRoutes]:
    if unit.role == "vendored":
        return []
    reader = Reader(program)
    routers = Routers(reader, unit)
    mounting = Mounting(reader, routers, unit)
    facts: list[Fact] = [
        *mounting.find(),
        *RoutingCalls(reader, routers, mounting, unit).find(),
        *find_resources(reader, routers, unit),
    ]
    for find in _CONVENTIONS:
        facts += find(reader, unit)
    by_role: dict[str, list[Fact]] = {unit.role: [], "test": []}  # The file's own come first.
    for fact in facts:
        is_test = isinstance(fact, Endpoint | Mount) and fact.is_inline_test
        by_role["test" if is_test else unit.role].append(fact)
    return [_file_routes(unit, role, held) for role, held in by_role.items() if held]


def _file_routes(unit: Unit, role: str, facts: list[Fact]) -> FileRoutes:
    def only(kind: type[_F]) -> tuple[_F, ...]:
        return tuple(dict.fromkeys(fact for fact in facts if isinstance(fact, kind)))

    kinds = only(Endpoint), only(Mount), only(Prefix), only(Versioning), only(Controller)
    return FileRoutes(unit.file, unit.modules.project_of(unit), role, unit.facts.language, *kinds)


ROUTES = Finder("routes", FileRoutes, find_routes)
