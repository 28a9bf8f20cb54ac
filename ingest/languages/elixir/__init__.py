"""Elixir."""

from ingest.languages.elixir.lowering import ElixirLowering
from ingest.languages.elixir.modules import MixModules
from ingest.languages.language import Language
from ingest.resolve.resolver import Resolver
from ingest.resolve.semantics import Semantics
from ingest.resolve.units import Unit
from ingest.resolve.values import Instance, Meaning, Value


class ElixirSemantics(Semantics):
    implicit_members = True
    calls_skip_variables = True

    def special_member(self, resolver: Resolver, value: Value, name: str, unit: Unit) -> list[Meaning] | None:
        """A struct has none of its module's functions."""
        return [] if isinstance(value, Instance) else None


LANGUAGE = Language(
    name="elixir",
    title="Elixir",
    grammars={".ex": "elixir", ".exs": "elixir"},
    lowering=ElixirLowering,
    semantics=ElixirSemantics(),
    modules=MixModules,
    test_files=("*_test.exs", "test_helper.exs"),
    generated_files=("*.pb.ex",),
    loaded_files=("*.ex", "*.exs"),  # Macros, templates and supervisors call functions by name.
)
