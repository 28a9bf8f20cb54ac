"""The places where code asks for a flag's value."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.graph import Confidence
from ingest.link.wire.libraries import Libraries, name_of, plain
from ingest.resolve.flow import constant
from ingest.resolve.origins import Term
from ingest.resolve.values import At, External, Site

_TYPES = "(bool|boolean|string|int|integer|long|float|float64|double|number|object|struct|json|jsonvalue|)"
# Method names, and what the callee or the file's imports must hold. Some names speak for themselves.
_SDKS = (
    (
        r"(get|fetch|resolve)(boolean|bool)(value|details)|use(boolean|number|string|object)flag(value|details)",
        "",
    ),
    (
        rf"(get|fetch|resolve){_TYPES[:-2]})(value|details)|{_TYPES[:-2]})(value|valuedetails)?|use(suspense)?flag",
        "open.?feature",
    ),
    (rf"{_TYPES}variation(details?)?(ctx)?", "launchdarkly|ldclient|ffclient|go-?feature-?flag"),
    (r"is(feature)?(enabled|disabled)|enabled|getvariant|useflag|usevariant", "unleash"),
    (r"evaluate(boolean|variant)|boolean|variant", "flipt"),
    (r"ison|isoff|getfeaturevalue|evalfeature|usefeature(ison|value)?", "growthbook"),
)
_KEYWORDS = ("flagkey", "key", "featurename", "featurekey", "flag")
_CONTEXT = re.compile(r"_?(ctx|c|context|client|background|todo)", re.IGNORECASE)
_ABOUT_FLAGS = r"\w*(flag|feature|toggle)\w*"
_KEY = re.compile(r"\w[\w.:/-]{0,199}")


class Check(NamedTuple):
    key: str
    at: At
    via: str
    confidence: Confidence = "exact"


class Checks:
    def __init__(self, libraries: Libraries, defined: set[str]) -> None:
        self._libraries = libraries
        self._defined = defined
        self.keys: dict[Site, Expr] = {}  # Each call that gives a flag's value, with its key.
        self.found: list[Check] = []
        self.has_unknown_keys = False
        helpers = "|".join(
            re.escape(plain(name.rpartition(".")[2])) for name in libraries.program.settings.flags.helpers
        )
        sites = [site for names, library in _SDKS for site in libraries.outside_calls(names, library)]
        for site in dict.fromkeys([*sites, *(libraries.calls(helpers) if helpers else ())]):
            self._trace(site)
        self._guess()
        self.found += self._destructured()

    def _trace(self, site: Site) -> None:
        first = (given for given in site.call.arguments if not self._is_context(given, site))
        key = (
            self._libraries.option(site, *_KEYWORDS[:1])
            or next(first, None)
            or self._libraries.option(site, *_KEYWORDS)
        )
        if key is None:
            return
        self.keys[site] = key
        for traced in self._libraries.flow.trace(Term(key, site.at)):
            named = traced.term.frames[0].site if traced.term.frames else site
            if (text := constant(traced.template)) is None:
                self.has_unknown_keys = True
            elif _KEY.fullmatch(text):
                self.found.append(Check(text, traced.at, ex.last_name(named.call.callee)))

    def _is_context(self, argument: Expr, site: Site) -> bool:
        named = site.unit.facts.calls[argument.call].callee if isinstance(argument, ex.Result) else argument
        return bool(_CONTEXT.fullmatch(ex.last_name(named)))

    def _guess(self) -> None:
        """A function that is named for flags, and is given the whole key of a defined one."""
        known = {(check.key, check.at) for check in self.found}
        for site in self._libraries.calls(_ABOUT_FLAGS) if self._defined else ():
            for argument in site.call.arguments[:2] if not name_of(site).startswith(("set", "log")) else ():
                key = self._libraries.flow.constant(argument, site.at)
                if key in self._defined and (key, site.at) not in known:
                    self.keys[site] = argument
                    self.found.append(Check(key, site.at, ex.last_name(site.call.callee), "inferred"))
        # A function that is given one defined key is a helper, so its other calls are checks too.
        guessed = [site for site in self.keys if self._libraries.resolver.callees(site).functions]
        for body in dict.fromkeys(
            self._libraries.resolver.callees(site).functions[0].body for site in guessed
        ):
            for site, _ in self._libraries.resolver.calls_of(body):
                first = site.call.arguments[0] if site.call.arguments else ex.OPAQUE
                if site not in self.keys and isinstance(first, ex.Text) and _KEY.fullmatch(first.value):
                    self.keys[site] = first
                    self.found.append(Check(first.value, site.at, body.name, "inferred"))

    def _destructured(self) -> Iterator[Check]:
        for unit in dict.fromkeys(
            site.unit for site in self._libraries.outside_calls("useflags", "launchdarkly")
        ):
            self._libraries.resolver.trail.files.add(unit.file)
            for use in unit.facts.uses:
                at = At(unit, use.scope, use.line)
                if key := self.member_key(use.expression, at):
                    yield Check(key, at, "useFlags")

    def member_key(self, expression: Expr, at: At) -> str | None:
        """React's `useFlags()` has each key in camel case."""
        if not isinstance(expression, ex.Attr):
            return None
        owners = self._libraries.values(expression.base, at)
        if not any(isinstance(owner, External) and owner.path.endswith(".useFlags()") for owner in owners):
            return None
        alike = (
            key
            for key in sorted(self._defined)
            if re.sub(r"[\W_]", "", key).lower() == expression.name.lower()
        )
        return next(alike, expression.name)
