"""What a file contributes to the joins of topics and messages."""

from typing import Final, Literal

import msgspec

from graph_model.graph import Confidence
from graph_model.payloads import NO_PAYLOAD, Payload
from graph_model.place import Place
from ingest.resolve.flow import Env

PUBLISHES: Final = "PUBLISHES"
CONSUMES: Final = "CONSUMES"
BINDS: Final = "BINDS"
Action = Literal["PUBLISHES", "CONSUMES", "BINDS"]
Name = tuple[str | Env | None, ...]  # None is a part that is not known.


class TopicUse(msgspec.Struct, frozen=True):
    action: Action
    system: str
    topic: Name
    source: str
    place: Place
    role: str
    confidence: Confidence = "exact"
    key: Name = ()
    queue: Name = ()
    setting: str = ""  # With `{}` for the name, which is then that of a channel.
    needs_setting: bool = False  # It is no channel unless the configuration names it.
    is_handler: bool = False
    payload: Payload = NO_PAYLOAD


class MessageUse(msgspec.Struct, frozen=True):
    """BINDS sends the jobs whose names match a glob to a queue."""

    action: Action
    system: str  # Empty when it is that of whatever consumes the name.
    name: str
    identity: str  # The id of its class or function. Empty when only its name counts.
    source: str
    place: Place
    confidence: Confidence = "exact"
    queue: str = ""
    ancestors: tuple[tuple[str, str], ...] = ()  # By name and identity. Their listeners get it too.
    is_construction: bool = False  # It counts only if nothing is seen to send the message.
    payload: Payload = NO_PAYLOAD
