"""The resolvers that rows describe: marked functions, and classes that stand for a type."""

import re
from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import Match, Matcher
from ingest.link.libraries.roles.graphql import Resolves, ResolvesType
from ingest.link.program import Program
from ingest.link.wire.graphql import conventions
from ingest.link.wire.graphql.fields import Field, camel_case, type_named, type_of_class
from ingest.link.wire.graphql.model import FieldResolver
from ingest.resolve.units import Body, Unit
from ingest.resolve.values import Class, Instance


def find_resolvers(program: Program, unit: Unit) -> Iterator[FieldResolver]:
    if unit.role in ("generated", "vendored", "test"):
        return
    code = Matcher(program)
    for field in (*_marked(code, unit), *_methods(code, unit), *conventions.fields(code, unit)):
        at = field.handler.header
        if field.type and field.name and at.unit.role != "generated":
            yield FieldResolver(
                field.type, field.name, program.id_of(field.handler) or program.actor(at), at.place,
                unit.modules.project_of(unit), field.returns, field.needs_schema,
            )  # fmt: skip


def _marked(code: Matcher, unit: Unit) -> Iterator[Field]:
    for match in code.matches(unit, Resolves):
        row = match.row
        handlers = [match.body] if match.body else code.functions(code.argument(match, row.handler), match.at)
        for handler in (handler for handler in handlers if handler.facts.kind == "function"):
            written = code.argument(match, row.field)
            name = None if isinstance(written, ex.Defined) else code.text(written, match.at)
            type = row.type or _type_given(code, match, code.argument(match, row.type_name))
            own = camel_case(handler.name)
            yield Field(
                type or _type_around(code, handler), name or own, handler, _returns(code, match, handler)
            )


def _type_given(code: Matcher, match: Match[Resolves | ResolvesType], given: Expr | None) -> str:
    makers = code.makers(given, match.at) if isinstance(given, ex.Name) else []
    if makers and makers[0].call.arguments:  # `ObjectType("User")`
        return code.text(makers[0].call.arguments[0], makers[0].at) or ""
    return code.text(given, match.at) or type_named(given, match.at.unit)


def _type_around(code: Matcher, method: Body) -> str:
    cls = Body(method.unit, method.facts.parent)
    for match in code.decorators(cls, ResolvesType) if cls.facts.kind == "class" else ():
        if given := match.row.type or _type_given(code, match, code.argument(match, match.row.type_name)):
            return given
    if method.unit.language in ("java", "kotlin"):  # Spring takes it from the parent object's class.
        return next((type_named(parameter.type, method.unit) for parameter in method.facts.parameters), "")
    return type_of_class(cls.name) if cls.facts.kind == "class" else ""


def _returns(code: Matcher, match: Match[Resolves], handler: Body) -> str:
    given = (one for one in (match.site.call.arguments if match.site else ()) if isinstance(one, ex.Defined))
    return type_named(next(given, None) if match.body else None, handler.unit) or type_named(
        handler.facts.returns, handler.unit
    )


def _methods(code: Matcher, unit: Unit) -> Iterator[Field]:
    for match in code.matches(unit, ResolvesType):
        row = match.row
        if not row.all_methods:
            continue
        given = code.values(code.argument(match, row.cls), match.at)
        classes = (
            [match.body] if match.body else [one.body for one in given if isinstance(one, Class | Instance)]
        )
        type = row.type or _type_given(code, match, code.argument(match, row.type_name))
        for method in (method for cls in classes for method in code.resolver.methods(cls)):
            if method.has("public") and not method.has("constructor") and not method.has("override"):
                name = re.sub(r"^[gG]et(?=[A-Z])|Async$", "", method.name)
                yield Field(type, camel_case(name), method, type_named(method.facts.returns, method.unit))
