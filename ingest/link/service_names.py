"""What a file says of other services without an address: their names, and the keys that it makes."""

import re
from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.code import Call
from graph_model.expressions import Expr
from graph_model.usage import AddressLiteral
from ingest.link.libraries import Matcher
from ingest.link.libraries.roles.clients import NamesHost, Sends
from ingest.link.program import Program
from ingest.resolve.flow import constant
from ingest.resolve.terms import Term
from ingest.resolve.units import At, Site, Unit

_MARK = re.compile(
    r"Enable(Eureka|Config|Admin|Zipkin\w*|Authorization|Resource)(Server|Client)|"
    r"Enable(ZuulProxy|Turbine\w*|OAuth2Sso|HystrixDashboard)"
)
# Calls and annotations whose first text is a registered name. Letter case and underscores do not matter.
_TAKES_NAME = re.compile(
    r"feignclient|grpcclient|ribbonclient|loadbalancerclient|getinstances(byappid|byvipaddress)?|"
    r"getnextserverfromeureka|selectonehealthyinstance|createinvoke(httpclient|methodrequest)|"
    r"createinvocationinvoker|invokemethod(grpc|withcontent)?async|invokemethodwithcontent"
)
# These do so only on a registry's or a sidecar's client.
_MAY_TAKE_NAME = re.compile(r"choose|service|getservice|getapplication|invoke|invokemethod|nodes")
_REGISTRY = re.compile(
    r"balancer|discovery|registry|eureka|consul|health|catalog|dapr|invoker|^(client|d)$", re.I
)
_NAME_KEYWORDS = ("name", "value", "serviceid", "appid", "servicename")
_NAME = re.compile(r"[A-Za-z][\w.-]{1,100}|\$\{[^{}]+\}")
_DAPR_HEADER = ex.Text("dapr-app-id")
_HOLDS_CONFIGURATION = re.compile(r"conf|cfg|setting|viper", re.IGNORECASE)


def names_in(program: Program, unit: Unit) -> Iterator[AddressLiteral]:
    for number, call in enumerate(unit.facts.calls):
        callee, at = ex.last_name(call.callee), Site(unit, number).at
        for argument in _name_arguments(unit, call, callee.replace("_", "").lower()):
            for traced in program.flow.trace(Term(argument, at)):
                if (name := constant(traced.template)) and _NAME.fullmatch(name):
                    yield AddressLiteral(name, program.actor(traced.at), traced.at.place, "", callee, "name")
    code = Matcher(program)
    hosts = [(code.argument(one, one.row.host), one.at, one.name) for one in code.matches(unit, NamesHost)]
    hosts += [(code.argument(one, one.row.host), one.at, one.name) for one in code.matches(unit, Sends)]
    for given, at, callee in hosts:
        for traced in program.flow.trace(Term(given, at)) if given else ():
            if (name := constant(traced.template)) and _NAME.fullmatch(name):
                yield AddressLiteral(name, program.actor(traced.at), traced.at.place, "", callee, "name")
    for index, scope in enumerate(unit.scopes):
        for decorator in scope.decorators:
            mark = unit.facts.calls[decorator.call].callee if isinstance(decorator, ex.Result) else decorator
            if _MARK.fullmatch(name := ex.last_name(mark)):
                at = At(unit, index, scope.line)
                yield AddressLiteral(name, program.actor(at), at.place, kind="mark")
    for key, at in _made_keys(unit):
        for traced in program.flow.trace(Term(key, at)):
            if (name := constant(traced.template)) and _NAME.fullmatch(name):
                yield AddressLiteral(name, program.actor(traced.at), traced.at.place, kind="key")


def _name_arguments(unit: Unit, call: Call, callee: str) -> list[Expr]:
    if call.arguments[:1] == (_DAPR_HEADER,):
        return list(call.arguments[1:2])
    if not _TAKES_NAME.fullmatch(callee):
        if not (_MAY_TAKE_NAME.fullmatch(callee) and isinstance(call.callee, ex.Attr)):
            return []
        receiver = call.callee.base
        receiver = unit.facts.calls[receiver.call].callee if isinstance(receiver, ex.Result) else receiver
        if not _REGISTRY.search(ex.last_name(receiver)):
            return []
    keywords = {keyword.replace("_", "").lower(): value for keyword, value in call.keywords}
    if keywords.get("url", ex.Text("")) != ex.Text(""):  # The name is then only a label.
        return []
    named = [keywords[keyword] for keyword in _NAME_KEYWORDS if keyword in keywords]
    # A context or an HTTP method may come first.
    first = [
        one
        for one in call.arguments[:2]
        if not re.match(r"ctx|context|Get$|Post$|Put$|Delete$", ex.last_name(one))
    ]
    return (named or first)[:1]


def _made_keys(unit: Unit) -> Iterator[tuple[Expr, At]]:
    """As in `config[name + "-db"]`, which spells no key out."""
    values = [(use.expression, use.scope, use.line) for use in unit.facts.uses]
    values += [(one.value, one.origin, one.line) for one in unit.facts.bindings if one.value]
    for expression, scope, line in values:
        while isinstance(expression, ex.Index):
            if isinstance(expression.key, ex.Concat) and _is_configuration(expression.base):
                yield expression.key, At(unit, scope, line)
            expression = expression.base
    for call in unit.facts.calls:
        key = next(iter(call.arguments), None)
        if (
            isinstance(key, ex.Concat)
            and isinstance(call.callee, ex.Attr)
            and _is_configuration(call.callee.base)
        ):
            yield key, At(unit, call.scope, call.line)


def _is_configuration(expression: Expr) -> bool:
    while isinstance(expression, ex.Index):
        expression = expression.base
    return _HOLDS_CONFIGURATION.search(ex.last_name(expression)) is not None
