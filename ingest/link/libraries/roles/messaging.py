"""The roles by which code sends and receives messages, jobs and events."""

from typing import ClassVar

from ingest.link.libraries.row import Argument, Row


class TopicRow(Row, frozen=True):
    system: str = ""  # The topic's kind. The default is the name of the row's table.
    topic: Argument | None = 0
    key: Argument | None = None  # What a broker routes by.
    key_from: int = 0  # A call with fewer arguments has no key.
    queue: Argument | None = None  # One that is bound to the topic.
    each: Argument | None = None  # A list of objects, each of which has the arguments above by name.
    default: str = ""  # The topic when none is given.
    setting: str = ""  # The name is that of a channel, and this key of the configuration has its topic.


class Publishes(TopicRow, frozen=True):
    role: ClassVar[str] = "publishes"


class Consumes(TopicRow, frozen=True):
    role: ClassVar[str] = "consumes"

    handler: Argument | None = None
    method: str | tuple[str, ...] = ()  # Those that run, when the handler is a class.


class Binds(TopicRow, frozen=True):
    role: ClassVar[str] = "binds"


class NamesTopic(Row, frozen=True):
    """What the call gives, or what the decorated field holds, stands for a topic."""

    role: ClassVar[str] = "names_topic"

    topic: Argument = 0


class MessageRow(Row, frozen=True):
    """A message is known by its class, and a job by its class or its function."""

    system: str = ""
    method: str | tuple[str, ...] = ()  # Those that run, when the handler or the job is a class.
    shared: bool = False  # It crosses between programs, which match it by its name alone.


class Enqueues(MessageRow, frozen=True):
    role: ClassVar[str] = "enqueues"

    job: Argument = 0
    queue: Argument | None = "queue"


class Performs(MessageRow, frozen=True):
    role: ClassVar[str] = "performs"

    name: Argument | None = None
    queue: Argument | None = "queue"
    full_name: bool = False  # Its name starts with that of its module.


class Emits(MessageRow, frozen=True):
    role: ClassVar[str] = "emits"

    message: Argument = 0


class Listens(MessageRow, frozen=True):
    role: ClassVar[str] = "listens"

    message: Argument | None = None  # The default is a base's type argument, or the first parameter's type.
    handler: Argument | None = None
