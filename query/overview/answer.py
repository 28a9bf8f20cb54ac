"""The answer of `kg overview`. Each list has what matters most first."""

import msgspec

from query.completeness import Answer
from query.teams import Team


class Place(msgspec.Struct):
    repo: str
    path: str
    line: int | None = None


class Quote(Place):
    text: str = ""


class Service(msgspec.Struct):
    id: str
    name: str
    kind: str
    technology: str | None
    image: str | None
    source: Place | None  # The folder that it is built from.
    needs: list[str]  # By name, without what only carries telemetry.
    needed_by: list[str]


class Dependency(msgspec.Struct):
    repo: str
    path: str  # Of a module. For what lies outside the part that was asked about, of a folder.
    imports: int = 0
    requests: int = 0


class Module(msgspec.Struct):
    repo: str
    path: str  # A folder, a file, or `folder/*` for the files directly in one.
    files: int
    language: str
    uses: list[Dependency]


class Program(Place):
    services: list[str] = []  # Those that start in it.


class RouteGroup(msgspec.Struct):
    name: str  # The start that their paths share, or their gRPC service or GraphQL type.
    kind: str
    routes: int
    first: str  # The name of one of them.


class Name(Place):
    name: str = ""
    kind: str = ""


class EntryPoints(msgspec.Struct):
    programs: list[Program]
    routes: list[RouteGroup]
    topics: list[str]  # Those that it consumes.
    public: list[Name]  # The most used names of a library.
    public_total: int
    most_used: list[Name]  # Only for code with no routes, topics or public names.


class OutsideApi(msgspec.Struct):
    name: str
    needed_by: list[str]  # Services of the environment.
    requested_at: Place | None


class Overview(Answer):
    workspace: str
    service: str | None  # With `part`, what was asked about, if it was not the whole workspace.
    part: Place | None
    about: Quote | None  # How its README begins.
    languages: dict[str, int]  # The source files that the rest is about: those of production, if it has any.
    other_files: dict[str, int]  # The other source files, by role.
    environment: str | None  # The one that the services and stores are of.
    environments: list[str]
    services: list[Service]
    stores: list[Service]  # Databases, caches, queues, buckets and all else that runs no code of its own.
    telemetry: list[str]  # The services that only collect traces, metrics or logs.
    tables: list[str]
    modules: list[Module]
    imported_by: list[Dependency]  # The folders outside a part that import it.
    entry_points: EntryPoints
    outside_apis: list[OutsideApi]
    packages: list[str]
    teams: list[Team]
