"""Texts in code that may name a host or a cloud resource."""

import re
from collections.abc import Iterable, Iterator

from graph_model import expressions as ex
from graph_model.code import Call
from graph_model.expressions import Expr
from graph_model.usage import AddressLiteral
from ingest.link.deployment.leads import may_lead
from ingest.link.finders import Finder
from ingest.link.program import Program
from ingest.link.service_names import names_in
from ingest.resolve.flow import spelled
from ingest.resolve.terms import Term
from ingest.resolve.units import At, Site, Unit
from ingest.resolve.values import External

_ADDRESS = re.compile(r"\w://|\barn:|^[\w.-]+:(\d|<)|\b(host|server|data source)\s*=", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z][\w.-]{1,252}")
_REQUEST = re.compile(r"_?(?i:get|post|put|patch|delete|request|fetch|urlopen)(?![a-z])")
_LOCAL = (ex.Text("localhost"), ex.Text("127.0.0.1"))
_GO_FLAG = re.compile(r"String(Var)?P?")
_FINDERS = ("find", "locate", "discover", "lookup", "resolve")


def find_addresses(program: Program, unit: Unit) -> Iterable[AddressLiteral]:
    if unit.role == "test" or not program.is_deployed:
        return ()
    texts = (
        AddressLiteral(text, program.actor(at), at.place, context, callee)
        for expression, at, holder, callee in _given_values(program, unit)
        for text, context in _texts(program, expression, at, holder)
    )
    return filter(may_lead, dict.fromkeys((*texts, *names_in(program, unit))))


ADDRESSES = Finder("addresses", AddressLiteral, find_addresses)


def _given_values(program: Program, unit: Unit) -> Iterator[tuple[Expr, At, str, str]]:
    """Each with the name that it is given to, and the call that it is an argument of."""
    urls = {
        binding.name
        for binding in unit.facts.bindings
        if isinstance(binding.value, ex.Text) and "://" in binding.value.value
    }

    def written_out(argument: Expr, at: At) -> Expr:
        """What a call does with a URL says more than the name of its constant."""
        is_url = isinstance(argument, ex.Name) and argument.id in urls
        text = program.flow.constant(argument, at) if is_url else None
        return ex.Text(text) if text else argument

    for number, call in enumerate(unit.facts.calls):
        site, callee = Site(unit, number), ex.last_name(call.callee)
        functions = program.resolver.callees(site).functions
        names = [parameter.name for parameter in functions[0].body.facts.parameters] if functions else []
        names = ["service_id"] if not functions and _asks_registry(program, site) else names
        flag, default = _flag_default(call, callee)
        if default is not None:
            yield default, site.at, flag, ""
            continue
        for position, argument in enumerate(call.arguments):
            given = written_out(argument, site.at) if _REQUEST.match(callee) else argument
            yield given, site.at, "".join(names[position : position + 1]), callee
        for keyword, value in _with_port(call.keywords):
            yield value, site.at, keyword, callee
    for binding in unit.facts.bindings:
        if binding.value is not None:
            yield binding.value, At(unit, binding.origin, binding.line), binding.name, ""
    for store in unit.facts.stores:
        key = store.target.key if isinstance(store.target, ex.Index) else None
        name = key.value if isinstance(key, ex.Text) else ex.last_name(store.target)
        yield store.value, At(unit, store.scope, store.line), name, ""
    for index, scope in enumerate(unit.scopes):
        for parameter in scope.parameters:
            if parameter.default is not None:
                yield parameter.default, At(unit, index, scope.line, True), parameter.name, ""


def _flag_default(call: Call, callee: str) -> tuple[str, Expr | None]:
    """The name and the default of a command-line option: Go's flag and pflag, argparse and click."""
    texts = [argument for argument in call.arguments if isinstance(argument, ex.Text)]
    if callee in ("add_argument", "option") and texts:
        return max((text.value for text in texts), key=len).lstrip("-"), dict(call.keywords).get("default")
    if _GO_FLAG.fullmatch(callee) and len(texts) == 3 + callee.endswith("P"):
        return texts[0].value, texts[-2]
    return "", None


def _with_port(options: tuple[tuple[str, Expr], ...]) -> Iterator[tuple[str, Expr]]:
    """`host="localhost", port=3001` means something only together."""
    given = (value for key, value in options if key.lower() == "port")
    port = next((value.value for value in given if isinstance(value, ex.Scalar | ex.Text)), "")
    for key, value in options:
        if port.isdecimal() and key.lower() in ("host", "hostname") and value in _LOCAL:
            yield key, ex.Text(f"localhost:{port}")
        else:
            yield key, value


def _asks_registry(program: Program, site: Site) -> bool:
    """As `Registry.find("orders")` does, where the class is a library's and not a model of the workspace."""
    callee = site.call.callee
    if not (isinstance(callee, ex.Attr) and callee.name.lower() in _FINDERS):
        return False
    return re.match("[A-Z][a-z]", ex.last_name(callee.base)) is not None and all(
        isinstance(value, External) for value in program.resolver.evaluate(callee.base, site.at)
    )


def _texts(program: Program, expression: Expr, at: At, context: str) -> Iterator[tuple[str, str]]:
    if isinstance(expression, ex.Text):
        if _WORD.fullmatch(expression.value) or _ADDRESS.search(expression.value):
            yield expression.value, context
    elif isinstance(expression, ex.Concat):
        if any(isinstance(part, ex.Text) and ":" in part.value for part in expression.parts):
            texts = map(spelled, program.flow.texts(Term(expression, at)))
            yield from ((text, context) for text in texts if _ADDRESS.search(text))
    elif isinstance(expression, ex.Entries):
        for key, value in _with_port(expression.entries):
            yield from _texts(program, value, at, key)
    elif isinstance(expression, ex.Items | ex.Choice):
        for inner in ex.inner_expressions(expression):
            yield from _texts(program, inner, at, context)
