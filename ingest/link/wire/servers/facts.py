"""What one file says about routes. The join puts routers, mounts and routes together by their keys."""

import msgspec

from graph_model.place import Place
from ingest.resolve.units import Body, Site, Unit

ROOT = ""
UNKNOWN = "unknown"  # A router that must be mounted somewhere.
APPLICATION = "application:"  # With a library's name.


class _Fact(msgspec.Struct, frozen=True, array_like=True):
    pass


class Under(_Fact, frozen=True):
    """A place below a router."""

    key: str = ROOT
    path: str = ""
    own: str = ""  # The prefix that the router was made with. It comes before `path`.
    default: "Under | None" = None  # Where the router is when nothing mounts it.

    def below(self, path: str) -> "Under":
        return Under(self.key, f"{self.path}/{path}" if path else self.path, self.own, self.default)


class Endpoint(_Fact, frozen=True):
    method: str
    under: Under  # With the route's own path.
    place: Place
    actor: str  # What declares it, which stands in for a handler that is not known.
    handlers: tuple[str, ...] = ()
    is_sure: bool = True
    action: tuple[str, str] | None = None  # A controller and its method, where only their names are known.
    is_optional: bool = False  # It exists only if the controller has that method.
    version: str | None = None  # None for the application's default.
    names: tuple[str, ...] = ()
    is_inline_test: bool = False


class Mount(_Fact, frozen=True):
    child: str  # UNKNOWN when it could not be followed.
    under: Under
    replaces: bool = False
    is_inline_test: bool = False


class Prefix(_Fact, frozen=True):
    key: str
    path: str
    excluded: tuple[str, ...] = ()


class Versioning(_Fact, frozen=True):
    key: str
    prefix: str
    defaults: tuple[str, ...]


class Controller(_Fact, frozen=True):
    name: str  # With its namespace, or else its file.
    actions: tuple[tuple[str, str], ...]  # Each method's name and id.


Fact = Endpoint | Mount | Prefix | Versioning | Controller


class FileRoutes(_Fact, frozen=True):
    file: str
    project: str
    role: str
    language: str
    endpoints: tuple[Endpoint, ...]
    mounts: tuple[Mount, ...]
    prefixes: tuple[Prefix, ...]
    versionings: tuple[Versioning, ...]
    controllers: tuple[Controller, ...]


def key_of(router: Site | Body | Unit) -> str:
    """The call that made it, the function or class that fills it, or the file that lists its routes."""
    if isinstance(router, Site):
        return router.key
    return router.key if isinstance(router, Body) else router.file
