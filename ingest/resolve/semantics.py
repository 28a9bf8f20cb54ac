"""Each language subclasses Semantics, and sets the rules and hooks that it needs."""

from collections.abc import Iterable
from typing import NamedTuple, cast

from ingest.resolve.flow import Flow
from ingest.resolve.hooks import Hooks
from ingest.resolve.resolver import Resolver
from ingest.resolve.units import Body, Slot, Unit


class EnvBinding(NamedTuple):
    """A variable that a declaration reads: an annotated field, a struct tag, an entry of a schema."""

    name: str
    scope: int
    line: int
    via: str
    slot: Slot | None = None  # What then holds the value.
    default: str | None = None
    required: bool = False
    relaxed: bool = False
    prefix: bool = False


class Semantics(Hooks[Resolver]):
    def env_bindings(self, flow: Flow, unit: Unit) -> Iterable[EnvBinding]:
        """The variables that a file's declarations read."""
        return ()

    def env_prefixes(self, flow: Flow, unit: Unit) -> Iterable[tuple[Body, str, Body | None]]:
        """Classes whose variables this file gives a prefix, each with the class whose own come before it."""
        return ()


def semantics_of(unit: Unit) -> Semantics:
    return cast(Semantics, unit.semantics)
