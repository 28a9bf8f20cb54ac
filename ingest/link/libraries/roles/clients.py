"""The roles by which code sends HTTP requests."""

from typing import ClassVar, Literal

from ingest.link.libraries.row import Argument, Row

Verb = Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "ANY"]


class Sends(Row, frozen=True):
    role: ClassVar[str] = "sends"

    url: Argument = (0, "url")
    method: Argument | None = None  # Without it, a verb in the name of the call or of a step of its chain.
    verb: Verb = "GET"  # When nothing else says.
    host: Argument | None = None  # The name of a service, for which `url` is a path.
    base_url: Argument | None = None
    # How a relative URL is put under the client's base URL. "resolved" is as a browser resolves a link.
    joining: Literal["appended", "resolved", "none"] = "appended"


class SetsBaseUrl(Row, frozen=True):
    role: ClassVar[str] = "sets_base_url"

    url: Argument | None = 0
    host: Argument | None = None
    # The client that the call gives or is called on, or all of this library in a class or a project.
    applies_to: Literal["client", "class", "project"] = "client"


class NamesClient(Row, frozen=True):
    """A call that sets a client up, or asks for it, by its type or by a name."""

    role: ClassVar[str] = "names_client"

    client: Argument = ("<0>", 0)


class DeclaresRequest(Row, frozen=True):
    role: ClassVar[str] = "declares_request"

    path: Argument | None = (0, "value", "path", "url", "uri")
    method: Argument | None = None
    needs_client: bool = False  # Servers use it too, so it counts only in an interface that is a client.


class DeclaresClient(Row, frozen=True):
    role: ClassVar[str] = "declares_client"

    url: Argument | None = None
    host: Argument | None = None
    path: Argument | None = None
    only_path: bool = False  # It adds to the path, and does not make its interface a client.


class NamesHost(Row, frozen=True):
    role: ClassVar[str] = "names_host"

    host: Argument = 0


class NamesRoute(Row, frozen=True):
    role: ClassVar[str] = "names_route"

    name: Argument | None = 0
    suffix: str = ""  # With one, the route's name is the call's own without it.
