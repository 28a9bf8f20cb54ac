"""The calls that read or write a table through its model."""

import re
from collections.abc import Iterator
from functools import cache

from graph_model import expressions as ex
from graph_model.graph import Confidence
from ingest.link.finders import Finder
from ingest.link.libraries import Matcher, chain, name_of, plain, receiver_of
from ingest.link.libraries.roles.tables import UsesModel
from ingest.link.program import Program
from ingest.link.wire.database.models import classes_in
from ingest.link.wire.database.query_arguments import read_chain
from ingest.link.wire.database.records import ModelUse
from ingest.link.wire.database.source_lines import SourceLines
from ingest.link.wire.named_calls import calls_named
from ingest.resolve.units import Body, Site, Unit
from ingest.resolve.values import Class, External, Instance

_WRITING = re.compile(
    r"(bulk|getor|updateor|firstor|findor)?(save|create|insert|upsert|update|delete|remove|destroy|persist|merge|add)"
    r"(s|all|many|range|andflush|(all)?by\w*|inbatches|columns?)?"
)
_READING = (
    r"(find|read|get|count|exists|query|search)(\w*by\w*|all\w*|many|one|first|unique\w*|orfail|each)?|select|filter"
    r"|exclude|all|first|last|take|where|values(list)?|aggregate|scan|tolist|firstordefault|pluck|filterby"
    r"|order(by)?|where(in|notin|null|notnull|between)|groupby"
)


def find_model_uses(program: Program, unit: Unit) -> Iterator[ModelUse]:
    if unit.role in ("test", "vendored"):
        return
    code, source = Matcher(program), SourceLines(program.tree, unit.file)
    following = cache(lambda: {receiver_of(site): site for site in unit.sites() if _is_chained(site)})

    def use(site: Site, key: str, writes: bool, confidence: Confidence) -> ModelUse:
        steps = list(chain(site))[::-1]
        while after := following().get(ex.Result(steps[-1].number)):
            steps.append(after)
        fields, loads_rows, writes_rows = read_chain(steps, source)
        is_whole = writes_rows if writes else loads_rows
        return ModelUse(key, writes, program.actor(site.at), site.at.place, confidence, is_whole, fields)

    for match in code.matches(unit, UsesModel):
        steps = list(chain(match.site)) if match.site else []
        given = [
            code.argument(match, match.row.model),
            *(first for s in steps[1:] for first in s.call.arguments[:1]),
        ]
        classes = (cls for one in given for cls in classes_in(code.values(one, match.at)))
        for key in filter(None, map(program.id_of, dict.fromkeys(classes))):
            yield use(steps[0], key, match.row.writes, match.confidence)
    for site in calls_named(unit, f"{_WRITING.pattern}|{_READING}"):
        if any(not function.body.has("abstract") for function in program.resolver.callees(site).functions):
            continue
        writes, guesses = bool(_WRITING.fullmatch(name_of(site))), program.resolver.memory.guesses
        subjects = dict.fromkeys(_subjects(code, site))
        is_sure = program.resolver.memory.guesses == guesses
        for key in filter(None, map(program.id_of, subjects)):
            yield use(site, key, writes, "exact" if is_sure else "inferred")
        if isinstance(receiver := receiver_of(site), ex.Attr):
            is_typed = "prisma" in code.path_of(site)
            if is_typed or ex.last_name(receiver.base).lower() in ("prisma", "db", "tx"):
                yield use(site, f"prisma {plain(receiver.name)}", writes, "exact" if is_typed else "inferred")


def _is_chained(site: Site) -> bool:
    return isinstance(receiver_of(site), ex.Result)


def _subjects(code: Matcher, site: Site) -> Iterator[Body]:
    """The class that a chain starts from or that a repository holds, or the schema that Ecto's is given."""
    steps = list(chain(site))
    start = receiver_of(steps[-1])
    if site.unit.language == "elixir":
        is_repo = start is not None and ex.last_name(start).endswith("Repo") and site.call.arguments
        start = site.call.arguments[0] if is_repo else None
    elif isinstance(start, ex.Attr) and start.name in ("objects", "query"):
        start = start.base
    for value in code.values(start, site.at):
        if isinstance(value, Class) or (isinstance(value, Instance) and len(steps) == 1):
            yield value.body
        held = code.resolver.lineage(value) if isinstance(value, Instance) else [value]
        stores = (
            one for one in held if isinstance(one, External) and re.search("Repository|DbSet", one.name)
        )
        yield from classes_in(tuple(stores))


MODEL_USES = Finder("the uses of models", ModelUse, find_model_uses)
