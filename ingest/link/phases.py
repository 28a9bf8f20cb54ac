"""The phases in which a file is linked. Each can look up what all files gave the index in those before it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from ingest.link.address_literals import ADDRESSES
from ingest.link.calls import UNRESOLVED_CALLS, give_names
from ingest.link.declared_names import give_imported_roots
from ingest.link.doubts import DOUBTS
from ingest.link.entry_points import mark_entry_points
from ingest.link.env_reads import ENV_READS, give_env_prefixes
from ingest.link.fields import add_fields, give_field_names
from ingest.link.finders import Finder, step
from ingest.link.imports import PACKAGES
from ingest.link.inheritance import give_interfaces, give_overrides, link_inheritance
from ingest.link.messages import note_messages
from ingest.link.program import Program
from ingest.link.references import REFERENCES
from ingest.link.structure import add_source
from ingest.link.values.setting_sources import give_settings
from ingest.link.values.setting_uses import SETTING_USES
from ingest.link.wire import FINDERS
from ingest.resolve.index import ROUNDS, Index, Table
from ingest.resolve.units import Site, Unit


class Phase(NamedTuple):
    finders: Sequence[Finder[Any]]
    fills: Callable[[Index], Sequence[Table]]


def _declare(program: Program, unit: Unit) -> None:
    program.resolver.give_spaces(unit)
    program.resolver.give_declarations(unit)
    give_names(program, unit)
    give_field_names(program, unit)


def _give_callers(round: int, program: Program, unit: Unit) -> None:
    sites = [Site(unit, number) for number in program.guessed_calls] if round else unit.sites()
    given = (entry for output in program.earlier for entry in output.entries) if round and sites else ()
    guessed = program.resolver.give_callers(sites, round, given)
    if not round:
        program.guessed_calls = guessed


def _callers(round: int) -> Phase:
    return Phase([step("callers", partial(_give_callers, round))], lambda i: [i.callers[round]])


PHASES = (
    Phase(
        [step("declarations", _declare)],
        lambda i: [i.spaces, i.open_classes, i.stores, i.member_names, i.field_names, i.global_names],
    ),
    Phase(
        [
            step("extensions", lambda program, unit: program.resolver.give_extensions(unit)),
            step("imported roots", give_imported_roots),
        ],
        lambda i: [i.related_roots, i.extensions, i.extended, i.outside_extensions],
    ),
    Phase(
        [
            step("subclasses", lambda program, unit: program.resolver.give_subclasses(unit)),
            step("interfaces", give_interfaces),
        ],
        lambda i: [i.subclasses, i.interfaces],
    ),
    *map(_callers, range(ROUNDS)),
    Phase(
        [
            step("overrides", give_overrides),
            step("prefixes of variables", give_env_prefixes),
            step("sources of settings", give_settings),
        ],
        lambda i: [i.overridden, i.env_prefixes, i.settings],
    ),
    Phase([ENV_READS], lambda i: [i.filled]),
    Phase(
        [
            step("symbols", add_source),
            step("fields", add_fields),
            PACKAGES,
            step("inheritance", link_inheritance),
            UNRESOLVED_CALLS,
            REFERENCES,
            SETTING_USES,
            step("messages", note_messages),
            step("entry points", mark_entry_points),
            ADDRESSES,
            *FINDERS,
            DOUBTS,
        ],
        lambda _: [],
    ),
)
ALL_FINDERS = {finder.name: finder for phase in PHASES for finder in phase.finders}
