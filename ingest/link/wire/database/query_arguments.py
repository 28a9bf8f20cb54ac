"""The fields that a chain of a query builder's calls names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import name_of, plain
from ingest.link.wire.database.records import ColumnUse
from ingest.link.wire.database.source_lines import SourceLines
from ingest.resolve.units import Site

# Methods, by what their keywords or their texts are.
_FILTERING = re.compile(
    r"a?(filter(by)?|exclude|get(by|objector404|listor404)?|not|exists|find\w*|first\w*|count\w*|take|last)"
    r"|(or|re|and)?where\w*|(re)?order\w*|group(by)?|having|aggregate|delete\w*|destroy\w*|latest|oldest|earliest"
)
_PROJECTING = re.compile("values?(list)?|only|pluck|pick|select|sum|avg|average|min(imum)?|max(imum)?")
_ASSIGNING = re.compile(r"a?(update(s|all|many|columns?|attributes?)?|increment|decrement|touch)")
_CREATING = re.compile(r"a?(create\w*|insert\w*|upsert\w*|\w+orcreate\w*|save)")
_COUNTING = re.compile(r"a?(count|exists|aggregate|groupby|delete(all|many)?)")
_KEY_IS_NO_NAME = re.compile(
    r"a?(get|find|findorfail|first|last|take|exists|delete\w*|destroy\w*|where(has|doesnthave|key)\w*)"
)
# The entries of the one map that Prisma, TypeORM and Sequelize take, and Django's like keywords.
_READ_OPTIONS = frozenset(
    {"where", "select", "orderby", "order", "attributes", "cursor", "by", "distinct", "and", "or", "not"}
    | {"sum", "avg", "min", "max"}
)
_WRITTEN_OPTIONS = frozenset({"data", "create", "update", "defaults", "updatefields"})
_FRAGMENT_NAME = re.compile(r"'[^']*'|[:@]\w+|\w+\s*\(|\w+[\"`]?\.[\"`]?\w+|([A-Za-z_]\w*)")


class Chain(NamedTuple):
    fields: tuple[ColumnUse, ...]
    loads_rows: bool  # It gives whole rows.
    writes_rows: bool  # If it writes, it may be any column.


def read_chain(steps: list[Site], source: SourceLines) -> Chain:
    fields: list[ColumnUse] = []
    loads_rows = writes_rows = True
    is_writing = any(
        _ASSIGNING.fullmatch(name_of(step)) or _CREATING.fullmatch(name_of(step)) for step in steps
    )
    for step in steps:
        method, call = name_of(step), step.call
        writes = bool(_ASSIGNING.fullmatch(method) or _CREATING.fullmatch(method))
        writes |= method == "values" and is_writing and bool(call.keywords)
        if not (writes or _FILTERING.fullmatch(method) or _PROJECTING.fullmatch(method)):
            continue
        names = list(_names(step, method, writes))
        fields += (
            ColumnUse(
                name.partition("__")[0], is_written, source.of_argument(name, call.line), is_sure=is_sure
            )
            for name, is_written, is_sure in names
            if name
        )
        is_told = bool(names) and all(name for name, _, _ in names)
        options = {plain(key) for key, _ in _entries(step)}
        is_update = bool(_ASSIGNING.fullmatch(method)) or "updatefields" in options
        if is_update and is_told and any(is_written for _, is_written, _ in names):
            writes_rows = False
        is_projected = bool(_PROJECTING.fullmatch(method)) or bool(options & {"select", "attributes"})
        if is_update or _COUNTING.fullmatch(method) or (is_projected and is_told):
            loads_rows = False
    return Chain(tuple(dict.fromkeys(fields)), loads_rows, writes_rows)


def _entries(step: Site) -> Iterator[tuple[str, Expr]]:
    yield from step.call.keywords
    for given in step.call.arguments:
        yield from given.entries if isinstance(given, ex.Entries) else ()


def _names(step: Site, method: str, writes: bool) -> Iterator[tuple[str, bool, bool]]:
    """Each with whether it is written, and whether it surely is a field's name. An empty one is not known."""
    is_script = step.unit.language.endswith("script")
    for key, value in _entries(step):
        option = plain(key)
        if option in _READ_OPTIONS | _WRITTEN_OPTIONS and (
            is_script or option in ("defaults", "updatefields")
        ):
            yield from ((name, option in _WRITTEN_OPTIONS, True) for name in _listed(value))
        elif key not in ("flat", "using"):
            yield key.strip(".*"), writes, True
    # A filter's or an update's later arguments are values.
    is_list = _PROJECTING.fullmatch(method) or method.startswith(("order", "group"))
    for given in step.call.arguments[: None if is_list else 1]:
        if isinstance(given, ex.Result) and name_of(inner := Site(step.unit, given.call)) == "q":
            yield from ((key, False, True) for key, _ in inner.call.keywords)
        elif isinstance(given, ex.Operation):  # `Q(...) | Q(...)`
            yield from ((key, False, True) for key in _conditions(given, step))
        elif isinstance(given, ex.Text | ex.Items) and not _KEY_IS_NO_NAME.fullmatch(method):
            for text in _listed(given):
                if re.fullmatch(r"-?\w*", text):
                    yield text.lstrip("-"), writes, True
                else:
                    yield "", writes, False
                    yield from ((name, False, False) for name in _FRAGMENT_NAME.findall(text))
        elif not isinstance(given, ex.Entries):
            yield "", writes, True


def _conditions(given: Expr, step: Site) -> Iterator[str]:
    if isinstance(given, ex.Result) and name_of(inner := Site(step.unit, given.call)) == "q":
        yield from (key for key, _ in inner.call.keywords)
    for operand in given.operands if isinstance(given, ex.Operation) else ():
        yield from _conditions(operand, step)


def _listed(value: Expr) -> Iterator[str]:
    """The keys of a map, or the texts of a list."""
    if isinstance(value, ex.Entries):
        for key, inner in value.entries:
            yield from _listed(inner) if key in ("AND", "OR", "NOT") else (key.strip(".*"),)
    elif isinstance(value, ex.Items):
        yield from (name for item in value.items for name in _listed(item))
    else:
        yield value.value if isinstance(value, ex.Text) else ""
