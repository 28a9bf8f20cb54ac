"""The roles by which a web framework is told its routes."""

from typing import ClassVar, Literal

from msgspec import field

from ingest.link.libraries.row import Argument, Row

NONE: Argument = ()

# What a route or a mount is put on.
On = Literal[
    "receiver",
    "scope",  # The block, function, class or file around it.
    "list",  # Whatever its result is handed to, as with Django's `path`.
    "class",  # The controller whose method it decorates.
    "handler",  # Whatever the decorated function is later mounted on.
    "application",  # The application of its project.
]


class Serves(Row, frozen=True):
    role: ClassVar[str] = "serves"

    on: On = "receiver"
    path: Argument = 0
    handler: Argument = -1
    methods: Argument = NONE
    method: str = "ANY"  # Unless `methods` or the callee's own name gives one.
    name: Argument = "name"  # By which code asks for the route's URL.
    each: Argument = NONE  # A list of objects, each of which has the path, the methods and the handler.
    described: Argument = NONE  # A call that lists handlers, each with a `describes` decorator.
    regex: bool = False
    optional_path: bool = False
    needs_block: bool = False  # The handler is written in place.
    may_be_named: bool = False  # The route's name may come before its path.
    more_paths: bool = False  # The positions after `path` are paths too.
    absolute: tuple[str, ...] = ()  # How a path starts that takes no prefix from its controller.
    joins_as_text: bool = False  # No slash is put between the prefix of its controller and the path.


class Describes(Row, frozen=True):
    """A decorator with a handler's path and methods. It counts once a router is given the handler."""

    role: ClassVar[str] = "describes"

    path: Argument = "path"
    prefix: Argument = NONE


class Resources(Row, frozen=True):
    role: ClassVar[str] = "resources"

    on: On = "receiver"
    path: Argument = 0
    handler: Argument = 1
    actions: dict[str, str] = field(
        default_factory=dict
    )  # For a method of the controller, such as `PUT,PATCH {id}`.
    regex: bool = False


class ExtraAction(Row, frozen=True):
    """A decorator that adds a method to its class's resource."""

    role: ClassVar[str] = "extra_action"

    detail: Argument | bool = False
    path: Argument = NONE
    methods: Argument = NONE


class MakesRouter(Row, frozen=True):
    role: ClassVar[str] = "makes_router"

    prefix: Argument = NONE
    parameter: Argument = NONE  # Names a parameter that follows the prefix.
    parent: Argument = NONE
    name: Argument = NONE  # It comes before the names of its routes.
    unmounted: Literal["root", "unknown", "file"] = "root"  # Where it is when nothing mounts it.


class Groups(Row, frozen=True):
    """A call that gives a router with a longer prefix, or a decorator that gives a controller its prefix."""

    role: ClassVar[str] = "groups"

    prefix: Argument = 0
    needed: bool = False  # A class without it is reached only through another controller's method.
    version: Argument = NONE


class Mounts(Row, frozen=True):
    role: ClassVar[str] = "mounts"

    on: On = "receiver"
    prefix: Argument = NONE
    router: Argument | None = None  # None for every argument but the prefix.
    default_prefix: str = ""
    regex: bool = False
    keeps_path: bool = False  # The mounted router sees whole paths, whatever it is mounted on.
    replaces: bool = False  # A prefix that is given replaces the router's own.
    parameter: bool = False  # The prefix is the name of a parameter.


class SetsPrefix(Row, frozen=True):
    role: ClassVar[str] = "sets_prefix"

    on: On = "receiver"
    prefix: Argument = 0
    exclude: Argument = NONE
    unless: Argument = NONE  # An argument with which it sets none.


class LimitsMethods(Row, frozen=True):
    """A step in a route's chain of calls, or a decorator of its handler."""

    role: ClassVar[str] = "limits_methods"

    methods: Argument | None = None  # None for every argument.
    method: str = ""


class View(Row, frozen=True):
    """A base class whose subclasses answer requests."""

    role: ClassVar[str] = "view"

    provides: tuple[str, ...] = ()  # The verbs and actions that it implements itself.
    conventional: bool = False  # Each public method of a subclass is an action.
