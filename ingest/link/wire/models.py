"""The tables that object-relational mappers declare, and the calls that use them."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.place import Place
from ingest.link.wire.libraries import Libraries, chain, name_of, plain, receiver_of
from ingest.resolve.annotations import annotations
from ingest.resolve.values import At, Body, Class, External, Instance, Listed, Member, Site, Values

_WRITING = re.compile(
    r"(bulk|getor|updateor)?(save|create|insert|upsert|update|delete|remove|destroy|persist|merge|add)"
    r"(s|all|many|range|andflush|(all)?by\w+|inbatches|columns?)?"
)
_READING = (
    r"(find|read|get|count|exists|query|search)(\w*by\w+|all\w*|many|one|first|unique\w*)?|select|filter"
    r"|exclude|all|first|last|take|where|values(list)?|aggregate|scan|tolist|firstordefault"
)
_SESSIONS = re.compile(r"sqlalchemy|sqlmodel|gorm|entitymanager|session")
_PRISMA_MODEL = re.compile(r"^model\s+(\w+)\s*\{(.*?)^\}", re.MULTILINE | re.DOTALL)


class Model(NamedTuple):
    table: str
    place: Place
    columns: list[str]
    cls: Body | None = None
    client_name: str = ""  # Prisma's client has it as a member.


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def _plural(name: str) -> str:
    return re.sub(r"(?<![aeiou])y$", "ie", name) + ("es" if name.endswith(("s", "x", "ch", "sh")) else "s")


def find_models(libraries: Libraries) -> Iterator[Model]:
    migrated = {
        body
        for site in libraries.calls("automigrate")
        for given in site.call.arguments
        for body in _classes(libraries.values(given, site.at))
    }
    for cls in libraries.resolver.index.classes:
        is_candidate = (
            cls.facts.bases
            or cls.facts.decorators
            or "gorm" in libraries.imports_of(cls.unit)
            or cls in migrated
        )
        if (
            is_candidate
            and cls.definition
            and cls.unit.role == "production"
            and (table := _table(libraries, cls, cls in migrated))
        ):
            fields = [
                name
                for name, slots in cls.unit.tables.get(cls.scope, {}).items()
                if slots[0].binding.definition < 0
            ]
            yield Model(table.lower(), cls.header.place, [_snake(f) for f in fields if f[:1].isalpha()], cls)
    tree = libraries.program.tree
    for file in tree.named("*.prisma"):
        for found in _PRISMA_MODEL.finditer(text := tree.text(file)):
            mapped = re.search(r'@@map\(\s*(?:name:\s*)?"([^"]+)"', found[2])
            place, columns = (
                Place(file, text.count("\n", 0, found.start()) + 1),
                re.findall(r"^\s*(\w+)\s", found[2], re.MULTILINE),
            )
            yield Model((mapped or found)[1].lower(), place, columns, None, found[1].lower())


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


def model_uses(libraries: Libraries, models: list[Model]) -> Iterator[tuple[Model, bool, At]]:
    """Each with whether it writes."""
    by_class = {model.cls: model for model in models if model.cls}
    by_member = {model.client_name: model for model in models if model.client_name}
    for site in libraries.calls(f"{_WRITING.pattern}|{_READING}", "test") if models else ():
        functions = libraries.resolver.callees(site).functions
        if any(not function.body.has("abstract") for function in functions):
            continue
        found = [by_class[body] for body in _subjects(libraries, site) if body in by_class]
        receiver = receiver_of(site)
        if (
            isinstance(receiver, ex.Attr)
            and plain(receiver.name) in by_member
            and _is_prisma(libraries, site, receiver)
        ):
            found.append(by_member[plain(receiver.name)])
        yield from ((model, bool(_WRITING.fullmatch(name_of(site))), site.at) for model in found)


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
