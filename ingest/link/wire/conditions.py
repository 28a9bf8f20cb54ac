"""What a branch's condition says about flags and variables."""

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.gates import Gate
from graph_model.secrets import redact_value
from ingest.link.libraries import name_of, receiver_of
from ingest.link.values.setting_uses import boolean_definitions
from ingest.link.wire.flag_keys import FlagKeys
from ingest.link.wire.named_calls import name_test
from ingest.resolve.flow import Env, constant
from ingest.resolve.terms import Origin, Term
from ingest.resolve.units import END, At, Body, Site

ACCESSOR_FIELDS = "value(withdetails)?|(is)?enabled"
_MAX_DEPTH = 8
_NOTHING = (ex.Scalar("null"), ex.Text(""), ex.Scalar("false"), ex.Scalar("0"))
_EQUALS = ("equals", "equalsignorecase", "equalfold", "eq")
_SAME_VALUE = ("unwrap", "unwrapor", "unwraporelse", "unwrapordefault", "value", "enabled", "on", "result")
PASSED_ON = {*_EQUALS, *_SAME_VALUE}


class Conditions:
    def __init__(self, keys: FlagKeys) -> None:
        self._flow = keys.flow
        self._keys = keys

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
        if subjects := self.subjects(term, depth):
            return [subject if outcome else subject.opposite for subject in subjects]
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
        if right == ex.Scalar("true") or right in _NOTHING[:2]:
            return self.gates(term.of(left), is_equal == (right == ex.Scalar("true")), depth)
        subjects = self.subjects(term.of(left), depth)
        # A variable that is `0` is set all the same.
        if right in _NOTHING and all(subject.kind == "flag" for subject in subjects):
            return self.gates(term.of(left), not is_equal, depth)
        value = self._flow.texts(term.of(right)) if subjects else []
        if len(value) != 1 or (text := constant(value[0])) is None:
            return []
        return [
            subject._replace(when="equals" if is_equal else "differs", value=redact_value(subject.name, text))
            for subject in subjects
        ]

    def subjects(self, term: Term, depth: int = 0) -> list[Gate]:
        """The flag or the variable whose value an expression has, as the gate for its being on.

        A helper that is named for flags may read a variable. It gives both, and the join keeps what exists.
        """
        origins = self._flow.origins(term)
        templates = self._flow.texts_of(origins)
        read = [template[0] for template in templates if len(template) == 1 and isinstance(template[0], Env)]
        others = [template for template in templates if constant(template) is None]
        variable = Gate("env", read[0].name, "on") if len(read) == len(others) == 1 else None
        return [gate for gate in (self._flag(term, origins, depth), variable) if gate]

    def flag(self, term: Term, depth: int = 0) -> Gate | None:
        return self._flag(term, self._flow.origins(term), depth) if depth <= _MAX_DEPTH else None

    def _flag(self, term: Term, origins: list[Origin], depth: int) -> Gate | None:
        if gate := self._checked(term):
            return gate
        if boolean_definitions(origins) and (
            read := self._flow.resolver.libraries.setting(term.expression, term.at)
        ):
            return Gate("flag", read.key, "on")
        origins = [origin for origin in origins if not _is_nothing(origin)]
        if len(origins) != 1 or not isinstance(origin := origins[0], Term):
            return None
        expression, site = origin.expression, origin.site
        if gate := self._checked(origin):
            return gate
        if key := self._keys.member_key(expression, origin.at):
            return Gate("flag", key, "on")
        if site is not None and (body := self.held_function(site)):
            return self.returned_by(body, depth + 1)
        named = site.call.callee if site else expression
        is_same = isinstance(named, ex.Attr) and named.name.replace("_", "").lower() in _SAME_VALUE
        return self.flag(origin.of(named.base), depth + 1) if is_same and isinstance(named, ex.Attr) else None

    def _checked(self, term: Term) -> Gate | None:
        if (site := term.site) is None or (key := self._keys.of(site)) is None:
            return None
        texts = self._flow.texts(Term(key.expression, site.at, term.frames))
        if len(texts) != 1 or not (name := constant(texts[0])):
            return None
        return Gate("flag", name, "off" if key.is_negated else "on")

    def held_function(self, site: Site) -> Body | None:
        """The lambda in a field, as generated accessors have them."""
        is_named = name_test(ACCESSOR_FIELDS)(ex.last_name(site.call.callee))
        origins = self._flow.origins(Term(site.call.callee, site.at)) if is_named else []
        if (
            len(origins) == 1
            and isinstance(origins[0], Term)
            and isinstance(origins[0].expression, ex.Defined)
        ):
            return Body(origins[0].at.unit, origins[0].expression.scope)
        return None

    def returned_by(self, body: Body, depth: int = 0) -> Gate | None:
        written = self._flow.resolver.results_of(body)
        results = [Term(result, At(body.unit, scope, END)) for scope, result in written]
        found = {self.flag(result, depth) for result in results if not _is_nothing(result)}
        return found.pop() if len(found) == 1 else None


def _is_nothing(origin: object) -> bool:
    return isinstance(origin, Term) and origin.expression in _NOTHING
