"""The roles by which code writes and reads the bodies of requests, responses and messages."""

from typing import ClassVar, Literal

from ingest.link.libraries.row import Argument, Row


class Encodes(Row, frozen=True):
    role: ClassVar[str] = "encodes"
    is_wide: ClassVar[bool] = True

    value: Argument = 0
    answers: bool = False  # It writes the response of the handler that calls it.
    naming: Literal["web", "same"] = "web"  # `web` is the camelCase that ASP.NET gives C#'s properties.


class Decodes(Row, frozen=True):
    role: ClassVar[str] = "decodes"
    is_wide: ClassVar[bool] = True

    source: Argument = "<receiver>"  # A call that sends the request is its own source.
    type: Argument | None = "<0>"
    into: Argument | None = None  # The variable that it fills.
    member: str = ""  # The member of its result that holds the value.


class MarksBody(Row, frozen=True):
    """The parameter with this decorator is a request's body."""

    role: ClassVar[str] = "marks_body"
