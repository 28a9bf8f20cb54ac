"""The tables that object-relational mappers declare, and the calls that use them."""

import posixpath
import re
from collections.abc import Iterator

import msgspec

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.place import Place
from ingest.link.deployment import Topology
from ingest.link.finders import Finder
from ingest.link.program import Program
from ingest.link.wire.libraries import Libraries, chain, name_of, plain, receiver_of
from ingest.link.wire.named_calls import calls_named
from ingest.resolve.annotations import annotations
from ingest.resolve.values import Body, Class, External, Instance, Listed, Member, Site, Unit, Values

_WRITING = re.compile(
    r"(bulk|getor|updateor)?(save|create|insert|upsert|update|delete|remove|destroy|persist|merge|add)"
    r"(s|all|many|range|andflush|(all)?by\w+|inbatches|columns?)?"
)
_READING = (
    r"(find|read|get|count|exists|query|search)(\w*by\w+|all\w*|many|one|first|unique\w*)?|select|filter"
    r"|exclude|all|first|last|take|where|values(list)?|aggregate|scan|tolist|firstordefault"
)
_SESSIONS = re.compile(r"sqlalchemy|sqlmodel|gorm|entitymanager|session")


class Model(msgspec.Struct, frozen=True):
    key: str  # The id of its class, or `prisma NAME`.
    table: str
    place: Place
    source: str
    columns: tuple[str, ...] = ()
    class_name: str = ""


class ModelUse(msgspec.Struct, frozen=True):
    key: str  # It may turn out to be no model's.
    writes: bool
    source: str
    place: Place


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def _plural(name: str) -> str:
    return re.sub(r"(?<![aeiou])y$", "ie", name) + ("es" if name.endswith(("s", "x", "ch", "sh")) else "s")


def find_models(program: Program, unit: Unit) -> Iterator[Model]:
    """A struct that GORM is told to migrate is a model too, wherever it is declared."""
    libraries = Libraries(program, Topology([]))
    has_gorm = any("gorm" in found.spec for found in unit.facts.imports)
    declared = [
        (Body(unit, index), False)
        for index, scope in enumerate(unit.scopes if unit.role == "production" else ())
        if scope.kind == "class" and (scope.bases or scope.decorators or has_gorm)
    ]
    migrated = [
        (body, True)
        for site in calls_named(unit, "automigrate")
        for given in site.call.arguments
        for body in _classes(libraries.values(given, site.at))
        if body.unit.role == "production"
    ]
    for part, is_migrated in (*declared, *migrated):
        cls = program.resolver.whole(part)
        if (id := program.id_of(cls)) and (table := _table(libraries, cls, is_migrated)):
            fields = cls.unit.tables.get(cls.scope, {}).items()
            columns = (
                _snake(n) for n, slots in fields if slots[0].binding.definition < 0 and n[:1].isalpha()
            )
            yield Model(id, table.lower(), cls.header.place, id, tuple(columns), cls.name.lower())


def _table(libraries: Libraries, cls: Body, is_migrated: bool) -> str | None:
    resolver = libraries.resolver

    def constant(owner: Body, name: str) -> str | None:
        return next(
            (libraries.text(slot.binding.value, slot.at) for slot in resolver.own_slots(owner, name)), None
        )

    marks = {mark.name: mark for mark in annotations(libraries.flow, cls)}
    if mark := marks.get("Table") or marks.get("Entity"):
        return mark.text("name") or _snake(cls.name)
    if name := constant(cls, "__tablename__"):
        return name
    ancestors = resolver.ancestors(cls)[1:]
    outside = " ".join(found.path for found in ancestors if isinstance(found, External))
    if re.search(r"django\.(db\.models\.Model|contrib\.auth\.models\.Abstract)", outside):
        meta = [
            body
            for slot in resolver.own_slots(cls, "Meta")
            for body in _classes(resolver.values_of([Member(slot)]))
        ]
        app = posixpath.basename(posixpath.dirname(cls.unit.file).removesuffix("/models"))
        if any(constant(one, mark) == "true" for one in meta for mark in ("abstract", "proxy")):
            return None
        return next((name for one in meta if (name := constant(one, "db_table"))), f"{app}_{cls.name}")
    if "flask_sqlalchemy" in outside:
        return _snake(cls.name)
    tags = [
        tag for slots in cls.unit.tables.get(cls.scope, {}).values() for tag in slots[0].binding.decorators
    ]
    is_tagged = any(isinstance(tag, ex.Entries) and "gorm" in dict(tag.entries) for tag in tags)
    if (
        is_migrated
        or is_tagged
        or "gorm.Model" in outside
        or ("ActiveRecord.Base" in outside and cls.name != "ApplicationRecord")
    ):
        named = [
            result
            for method in resolver.methods_named(Instance(cls), "TableName")
            for _, result in resolver.results_of(method.body)
        ]
        return next((one.value for one in named if isinstance(one, ex.Text)), _plural(_snake(cls.name)))
    return None


def _classes(values: Values) -> Iterator[Body]:
    for value in values:
        if isinstance(value, Class | Instance):
            yield value.body
        elif isinstance(value, External | Listed):
            groups = value.arguments[:1] if isinstance(value, External) else value.items
            yield from (inner.body for group in groups for inner in group if isinstance(inner, Instance))


def find_model_uses(program: Program, unit: Unit) -> Iterator[ModelUse]:
    libraries = Libraries(program, Topology([]))
    for site in calls_named(unit, f"{_WRITING.pattern}|{_READING}") if unit.role != "test" else ():
        if any(not function.body.has("abstract") for function in program.resolver.callees(site).functions):
            continue
        keys = [program.id_of(body) for body in _subjects(libraries, site)]
        if isinstance(receiver := receiver_of(site), ex.Attr) and _is_prisma(libraries, site, receiver):
            keys.append(f"prisma {plain(receiver.name)}")
        for key in filter(None, dict.fromkeys(keys)):
            yield ModelUse(
                key, bool(_WRITING.fullmatch(name_of(site))), program.actor(site.at), site.at.place
            )


def _is_prisma(libraries: Libraries, site: Site, receiver: ex.Attr) -> bool:
    return "prisma" in libraries.path_of(site) or ex.last_name(receiver.base).lower() in (
        "prisma",
        "db",
        "tx",
    )


def _subjects(libraries: Libraries, site: Site) -> Iterator[Body]:
    """The class that a chain starts from, that a repository holds, or that a session is given."""
    steps, path = list(chain(site)), libraries.path_of(site)
    start: Expr | None = receiver_of(steps[-1])
    is_manager = isinstance(start, ex.Attr) and start.name in ("objects", "query")
    for value in libraries.values(
        start.base if is_manager and isinstance(start, ex.Attr) else start, site.at
    ):
        if isinstance(value, Class) or (isinstance(value, Instance) and len(steps) == 1):
            yield value.body
        held = libraries.resolver.lineage(value) if isinstance(value, Instance) else [value]
        yield from _classes(
            tuple(
                one for one in held if isinstance(one, External) and re.search("Repository|DbSet", one.name)
            )
        )
    if _SESSIONS.search(path) or ex.last_name(start or ex.OPAQUE).lower().endswith("session"):
        yield from (
            body
            for step in steps
            for given in step.call.arguments[:1]
            for body in _classes(libraries.values(given, site.at))
        )


MODELS = Finder("models", Model, find_models)
MODEL_USES = Finder("the uses of models", ModelUse, find_model_uses)
