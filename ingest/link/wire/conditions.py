"""What a branch's condition says about flags and variables."""

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.gates import Gate
from graph_model.secrets import redact_value
from ingest.link.wire.flag_checks import Checks
from ingest.link.wire.libraries import Libraries, name_of, receiver_of
from ingest.resolve.flow import Env, constant
from ingest.resolve.origins import Term
from ingest.resolve.values import END, At, Body, Site

_MAX_DEPTH = 8
_NOTHING = (ex.Scalar("null"), ex.Text(""), ex.Scalar("false"), ex.Scalar("0"))
_EQUALS = ("equals", "equalsignorecase", "equalfold", "eq")
_SAME_VALUE = ("unwrap", "unwrapor", "unwraporelse", "unwrapordefault", "value", "enabled", "on", "result")


class Conditions:
    def __init__(self, libraries: Libraries, checks: Checks) -> None:
        self._libraries = libraries
        self._flow = libraries.flow
        self._checks = checks

    def gates(self, term: Term, outcome: bool, depth: int = 0) -> list[Gate]:
        """What must hold for an expression to have an outcome."""
        expression = term.expression
        if depth > _MAX_DEPTH:
            return []
        if isinstance(expression, ex.Operation) and expression.operator == "not":
            return self.gates(term.of(expression.operands[0]), not outcome, depth + 1)
        if (
            isinstance(expression, ex.Operation)
            and len(expression.operands) == 2
            and expression.operator != "as"
        ):
            if expression.operator not in ("and", "or", "||"):
                return self._compared(term, expression.operator, expression.operands, outcome, depth + 1)
            return (
                self._all(term, expression.operands, outcome, depth)
                if outcome == (expression.operator == "and")
                else []
            )
        if (site := term.site) and name_of(site) in _EQUALS:
            operands = (receiver_of(site) or ex.OPAQUE, *site.call.arguments)
            return self._compared(term, "==", operands[-2:], outcome, depth + 1) if operands[1:] else []
        if isinstance(expression, ex.Choice) and expression.fallback and not outcome:
            return self._all(term, expression.options, outcome, depth)
        if subject := self.subject(term, depth):
            return [subject if outcome else subject.opposite]
        origins = [origin for origin in self._flow.origins(term) if not _is_nothing(origin) or not outcome]
        if len(origins) == 1 and isinstance(origins[0], Term) and origins[0].expression != expression:
            return self.gates(origins[0], outcome, depth + 1)
        return []

    def _all(self, term: Term, parts: tuple[Expr, ...], outcome: bool, depth: int) -> list[Gate]:
        return [gate for part in parts for gate in self.gates(term.of(part), outcome, depth + 1)]

    def _compared(
        self, term: Term, operator: str, operands: tuple[Expr, ...], outcome: bool, depth: int
    ) -> list[Gate]:
        left, right = operands
        if isinstance(left, ex.Text | ex.Scalar) and operator in ("==", "!="):
            left, right = right, left
        if right == ex.Scalar("0") and operator in (">", "<="):
            operator = "!=" if operator == ">" else "=="
        if operator not in ("==", "!="):
            return []
        is_equal = outcome == (operator == "==")
        subject = self.subject(term.of(left), depth)
        # A variable that is `0` is set all the same.
        if right == ex.Scalar("true") or (
            right in _NOTHING and (right in _NOTHING[:2] or not subject or subject.kind == "flag")
        ):
            return self.gates(term.of(left), is_equal == (right == ex.Scalar("true")), depth)
        value = self._flow.texts(term.of(right)) if subject else []
        if subject is None or len(value) != 1 or (text := constant(value[0])) is None:
            return []
        return [
            subject._replace(when="equals" if is_equal else "differs", value=redact_value(subject.name, text))
        ]

    def subject(self, term: Term, depth: int = 0) -> Gate | None:
        """The flag or the variable whose value an expression has, as the gate for its being on."""
        if flag := self.flag(term, depth):
            return flag
        found = self._flow.texts(term)
        read = [template[0] for template in found if len(template) == 1 and isinstance(template[0], Env)]
        others = [template for template in found if constant(template) is None]
        return Gate("env", read[0].name, "on") if len(read) == len(others) == 1 else None

    def flag(self, term: Term, depth: int = 0) -> Gate | None:
        if not self._checks.found or depth > _MAX_DEPTH:
            return None
        if term.site in self._checks.keys:
            return self._checked(term)
        origins = [origin for origin in self._flow.origins(term) if not _is_nothing(origin)]
        if len(origins) != 1 or not isinstance(origin := origins[0], Term):
            return None
        expression, site = origin.expression, origin.site
        if site in self._checks.keys:
            return self._checked(origin)
        if key := self._checks.member_key(expression, origin.at):
            return Gate("flag", key, "on")
        if site is not None and (body := self.held_function(site)):
            return self.returned_by(body, depth + 1)
        named = site.call.callee if site else expression
        is_same = isinstance(named, ex.Attr) and named.name.replace("_", "").lower() in _SAME_VALUE
        return self.flag(origin.of(named.base), depth + 1) if is_same and isinstance(named, ex.Attr) else None

    def _checked(self, term: Term) -> Gate | None:
        site = term.site
        assert site is not None
        keys = self._flow.texts(Term(self._checks.keys[site], site.at, term.frames))
        if len(keys) != 1 or not (key := constant(keys[0])):
            return None
        return Gate("flag", key, "off" if name_of(site) in ("isoff", "isdisabled") else "on")

    def held_function(self, site: Site) -> Body | None:
        """The lambda in a field, as generated accessors have them."""
        origins = self._flow.origins(Term(site.call.callee, site.at))
        if (
            len(origins) == 1
            and isinstance(origins[0], Term)
            and isinstance(origins[0].expression, ex.Defined)
        ):
            return Body(origins[0].at.unit, origins[0].expression.scope)
        return None

    def returned_by(self, body: Body, depth: int = 0) -> Gate | None:
        written = self._libraries.resolver.results_of(body)
        results = [Term(result, At(body.unit, scope, END)) for scope, result in written]
        found = {self.flag(result, depth) for result in results if not _is_nothing(result)}
        return found.pop() if len(found) == 1 else None


def _is_nothing(origin: object) -> bool:
    return isinstance(origin, Term) and origin.expression in _NOTHING
