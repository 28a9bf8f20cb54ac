"""The GraphQL documents in a source file, and the code that sends their operations."""

import posixpath
import re
from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import name_of, plain
from ingest.link.program import Program
from ingest.link.wire.graphql.model import Document, OperationUse
from ingest.link.wire.graphql.parsing import parse_document
from ingest.link.wire.named_calls import calls_named
from ingest.resolve.terms import Term
from ingest.resolve.units import At, Site, Unit

EXTENSIONS = (".graphql", ".graphqls", ".gql")
_TAGS = ("gql", "graphql")
_TEXTS = (ex.Text, ex.Concat)
_HOLDING_TEXTS = (*_TEXTS, ex.Entries)
_START = re.compile(
    r"(?:\s|#[^\n]*\n)*+(?:(?:query|mutation|subscription)\b\s*\w*\s*[({@]|fragment\s+\w+\s+on\s"
    r"|(?:extend\s+)?type\s+(?:Query|Mutation|Subscription)\s*\{)"
)
_SENDING = re.compile(
    r"use\w*(query|mutation|subscription)|(watch|load|fetch|read)?query|mutate|mutation|subscribe(tomore)?"
    r"|request|execute|graphql|commitmutation"
)
_HOOK = re.compile(r"use(?:Infinite)?(\w+?)(?:Lazy|Suspense)?(Query|Mutation|Subscription)")
_GENERATED = re.compile(r"(\w+)(?:Document|GQL)")


def find_documents(program: Program, unit: Unit) -> Iterator[Document]:
    if unit.role in ("generated", "vendored"):
        return
    for expression, at, source in _written(program, unit):
        is_tagged = source is None
        start = expression.parts[0] if isinstance(expression, ex.Concat) and expression.parts else expression
        if is_tagged or (isinstance(start, ex.Text) and _START.match(start.value)):
            text, is_whole = _text_of(expression)
            document = parse_document(text, at.place, source or _holder(program, unit, at))
            # What is built at run time or only starts like a document may well not parse.
            if not document.fault or (is_tagged and is_whole and _START.match(text) and unit.role != "test"):
                yield document


def _written(program: Program, unit: Unit) -> Iterator[tuple[Expr, At, str | None]]:
    """Texts, each with the symbol that has it. That is None for one with a tag."""
    for call in unit.facts.calls:
        arguments = call.arguments
        if arguments and isinstance(arguments[0], _TEXTS) and plain(ex.last_name(call.callee)) in _TAGS:
            yield arguments[0], At(unit, call.scope, call.line), None
            continue
        for given in (*arguments, *[value for _, value in call.keywords]) if call.keywords else arguments:
            for text in _texts(given) if type(given) in _HOLDING_TEXTS else ():
                yield text, (at := At(unit, call.scope, call.line)), _holder(program, unit, at)
    for binding in unit.facts.bindings:
        for text in _texts(binding.value) if binding.value and type(binding.value) in _HOLDING_TEXTS else ():
            yield text, (at := At(unit, binding.origin, binding.line)), _holder(program, unit, at)


def _texts(expression: Expr) -> list[Expr]:
    if isinstance(expression, ex.Entries):
        return [text for _, value in expression.entries for text in _texts(value)]
    start = expression.parts[0] if isinstance(expression, ex.Concat) and expression.parts else expression
    is_document = isinstance(start, ex.Text) and "{" in start.value and _START.match(start.value)
    return [expression] if is_document else []


def _holder(program: Program, unit: Unit, at: At) -> str:
    """The constant that is declared on a line, or else the code around it."""
    for binding in unit.facts.bindings:
        if (
            binding.definition >= 0
            and binding.origin == at.scope
            and not isinstance(binding.value, ex.Defined)
        ):
            definition = unit.facts.definitions[binding.definition]
            if definition.line <= at.line <= definition.end_line:
                return unit.symbol_ids[binding.definition]
    return program.actor(at)


def _text_of(expression: Expr) -> tuple[str, bool]:
    """With a stand-in for each interpolation, and whether there was none."""
    text = ""
    for part in (parts := expression.parts if isinstance(expression, ex.Concat) else (expression,)):
        if isinstance(part, ex.Text):
            text += part.value
        elif text.count("{") > text.count("}"):  # Outside the braces it is another document.
            text += "_"
    return text, len(parts) == 1


def find_uses(program: Program, unit: Unit) -> Iterator[OperationUse]:
    if unit.role in ("generated", "vendored"):
        return
    for site in calls_named(unit, rf"use.*|{_SENDING.pattern}"):
        name = ex.last_name(site.call.callee)
        if name.startswith("use") and (hook := _HOOK.fullmatch(name)) and hook[1] not in ("Lazy", "Suspense"):
            for operation in (hook[1], hook[1] + hook[2]):
                yield OperationUse(program.actor(site.at), site.at.place, operation)
        elif site.call.arguments and _SENDING.fullmatch(name_of(site)):
            yield from _handed_over(program, site)
    for index, scope in enumerate(unit.scopes):  # Apollo Angular's services are injected.
        for parameter in scope.parameters:
            if parameter.type and (name := ex.last_name(parameter.type)).endswith("GQL"):
                at = At(unit, index, scope.line)
                yield OperationUse(program.actor(at), at.place, name.removesuffix("GQL"))


def _handed_over(program: Program, site: Site) -> Iterator[OperationUse]:
    source, place = program.actor(site.at), site.at.place
    for argument in site.call.arguments[:2]:
        if isinstance(argument, ex.Entries):
            entries = dict(argument.entries)
            argument = entries.get("query") or entries.get("mutation") or entries.get("document") or ex.OPAQUE
        if not isinstance(argument, ex.Name | ex.Attr):
            continue
        if generated := _GENERATED.fullmatch(ex.last_name(argument)):
            yield OperationUse(source, place, generated[1])
        if file_name := _imported_file(site.unit, argument):
            yield OperationUse(source, place, file_name=file_name)
            continue
        for origin in program.flow.origins(Term(argument, site.at)):
            if isinstance(origin, Term) and (
                name_of(origin.site) in _TAGS if origin.site else _texts(origin.expression)
            ):
                yield OperationUse(source, place, document=(origin.site or origin).at.place)


def _imported_file(unit: Unit, name: Expr) -> str:
    for slot in unit.slots(0, name.id) if isinstance(name, ex.Name) else ():
        module = slot.binding.value.base if isinstance(slot.binding.value, ex.Attr) else None
        if isinstance(module, ex.Module) and module.spec.endswith(EXTENSIONS):
            return posixpath.basename(module.spec)
    return ""
