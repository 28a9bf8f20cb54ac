"""The code that reads or writes a column through a model's field or attribute."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import msgspec

from graph_model import expressions as ex
from graph_model.graph import Graph, lines_of
from ingest.link.finders import Finder
from ingest.link.libraries import Matcher, plain
from ingest.link.libraries.roles.tables import MapsTable
from ingest.link.program import Program
from ingest.link.wire.database.records import ColumnUse, Model
from ingest.link.wire.database.uses import Uses
from ingest.resolve.units import At, Site, Unit
from ingest.resolve.values import Class, Instance

_FIELD_EDGES = ("READS_FIELD", "WRITES_FIELD")
_DETERMINERS = ("current", "new", "old", "other", "existing")


class Attribute(NamedTuple):
    source: str
    name: str
    writes: bool
    line: int


class FieldUses(msgspec.Struct, frozen=True):
    """Those of one file, by what the join looks up. Few of them turn out to be a model's."""

    file: str
    sources: dict[str, list[str]]  # By the id of a field.
    # Active Record and Eloquent declare no fields. By the id of the receiver's class, or else by its name.
    attributes: dict[str, list[Attribute]]


def find_field_uses(program: Program, unit: Unit) -> Iterator[FieldUses]:
    code = Matcher(program)
    if unit.role in ("test", "vendored") or not code.rows(unit, MapsTable):
        return
    sources: dict[str, list[str]] = {}
    for source, type, field, _ in program.graph.edges:
        if type in _FIELD_EDGES and source not in sources.setdefault(field, []):
            sources[field].append(source)
    attributes: dict[str, list[Attribute]] = {}
    models_of = cache(lambda receiver, at: list(_models_of(code, receiver, at)))
    for member, at, writes in _members(program, unit):
        for key in models_of(member.base, at):
            line = unit.facts.line_of(member.name, at.line)
            use = Attribute(program.actor(at), member.name.rstrip("=?"), writes, line)
            attributes.setdefault(key, []).append(use)
    if sources or attributes:
        yield FieldUses(unit.file, sources, attributes)


def _members(program: Program, unit: Unit) -> Iterator[tuple[ex.Attr, At, bool]]:
    """Each with whether it is written."""
    facts = unit.facts
    for site in unit.sites() if unit.language == "ruby" else ():
        member, call = site.call.callee, site.call
        if isinstance(member, ex.Attr) and not call.keywords:
            writes = member.name.endswith("=")
            if len(call.arguments) == writes and not program.resolver.callees(site).functions:
                yield member, site.at, writes
    for use in facts.uses if unit.language == "php" else ():
        for line in (use.line, *use.later_lines):
            member = use.expression
            while isinstance(member, ex.Attr):
                yield member, At(unit, use.scope, line), False
                member = member.base
    for call in facts.calls if unit.language == "php" else ():
        if isinstance(call.callee, ex.Attr) and isinstance(call.callee.base, ex.Attr):
            yield call.callee.base, At(unit, call.scope, call.line), False
    for access in facts.accesses if unit.language in ("php", "ruby") else ():
        if isinstance(access.target, ex.Attr):
            yield access.target, At(unit, access.scope, access.line), access.mode != "read"


def _models_of(code: Matcher, receiver: ex.Expr, at: At) -> Iterator[str]:
    """What `find` returns has no type, and is nearly always named for its model: `@story`, `comment.user`."""
    known = [value for value in code.values(receiver, at) if isinstance(value, Instance | Class)]
    for value in known:
        is_model = isinstance(value, Instance) and code.bases(value.body, MapsTable)
        if is_model and (id := code.program.id_of(value.body)):
            yield id
    named = Site(at.unit, receiver.call).call.callee if isinstance(receiver, ex.Result) else receiver
    name = ex.last_name(named).lstrip("@$")
    if not known and name[:1].islower():
        first, _, rest = name.partition("_")
        yield plain(rest if first in _DETERMINERS else name)


def link_field_uses(graph: Graph, uses: Uses, models: Sequence[Model], files: Sequence[FieldUses]) -> None:
    """A field that several tables inherit does not tell which of them the code uses."""
    mapped = {field: next(iter(columns)) for field, columns in uses.mapped.items() if len(columns) == 1}
    by_key = {model.key: model for model in models if not model.columns}
    for file in files if mapped or by_key else ():
        for field in sorted(file.sources.keys() & mapped.keys()):
            edges = (
                graph.edges.get((s, type, field, "")) for s in file.sources[field] for type in _FIELD_EDGES
            )
            for edge in filter(None, edges):
                is_sure = edge.properties["confidence"] == "exact"
                writes, column = edge.type == "WRITES_FIELD", mapped[field]
                uses.add_column_use(
                    edge.source, writes, column, "exact" if is_sure else "inferred", lines_of(edge)
                )
        for key, attributes in sorted(file.attributes.items()):
            if (model := by_key.get(key) or uses.model_named(key, file.file)) and not model.columns:
                for source, name, writes, line in attributes:
                    uses.add_attribute_use(
                        source, ColumnUse(name, writes, line, is_sure=key in by_key), model
                    )


FIELD_USES = Finder("the uses of fields", FieldUses, find_field_uses)
