"""What one file says about the HTTP requests that its code sends."""

from typing import Literal

import msgspec

from graph_model.payloads import NO_PAYLOAD, Payload
from graph_model.place import Place
from ingest.resolve.flow import Env

Text = tuple[str | Env | None, ...]  # None is a part that is not known.
# "callee": it resolves to a library's. "name": its receiver is partly unknown. "shape": it only looks like a
# request, so it counts for nothing unless a route fits. "wrapper": the same of a call into the workspace.
Evidence = Literal["callee", "name", "shape", "wrapper"]
ROUTE_NAME = "route://"  # Starts a URL that the framework builds from a route's name.


class Sender(msgspec.Struct, frozen=True):
    id: str  # Of the symbol or the file.
    place: Place
    role: str
    project: str
    language: str
    imported: tuple[str, ...] = ()  # The files that a test imports, whose routes it most likely means.


class Request(msgspec.Struct, frozen=True):
    method: str
    url: Text
    sender: Sender
    client: str  # Requests with the same client are likely to share the unknown start of their URLs.
    evidence: Evidence = "callee"
    base: Text = ()  # What a relative URL is put under.
    base_keys: tuple[str, ...] = ()  # Under which another file may give that, the most specific first.
    takes_base: bool = True  # False for a client that has no such setting, as a browser's `fetch`.
    slash_resets: bool = False  # A URL that starts with "/" replaces the path of the base.
    # The same request at each caller, if some pass a constant for one of its segments.
    narrower: "tuple[Request, ...]" = ()
    payload: Payload = NO_PAYLOAD

    @property
    def is_by_shape(self) -> bool:
        return self.evidence in ("shape", "wrapper")


class BaseUrl(msgspec.Struct, frozen=True):
    """Given to a client away from its requests: in defaults, an interceptor or a container's set-up."""

    key: str
    url: Text
    place: Place
