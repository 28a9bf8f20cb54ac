"""Which calls give a flag's value, and where each has the key."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.deployment import Topology
from ingest.link.program import Program
from ingest.link.wire.libraries import Libraries, name_of, plain
from ingest.link.wire.named_calls import calls_named, is_outside, name_test
from ingest.resolve.values import At, External, Site, Unit

CAMEL = "~"  # Before a key that the definitions may spell otherwise.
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


class Key(NamedTuple):
    expression: Expr
    is_guess: bool = False  # Only the callee's name speaks of flags.
    is_negated: bool = False


class FlagKeys:
    def __init__(self, program: Program) -> None:
        self._libraries = Libraries(program, Topology([]))
        self.flow = program.flow
        helpers = program.settings.flags.helpers
        self._helpers = "|".join(re.escape(plain(name.rpartition(".")[2])) for name in helpers) or "(?!)"
        self._names = "|".join((*(names for names, _ in _SDKS), self._helpers, _ABOUT_FLAGS))

    def in_file(self, unit: Unit) -> Iterator[tuple[Site, Key]]:
        return ((site, key) for site in calls_named(unit, self._names) if (key := self.of(site)))

    def of(self, site: Site) -> Key | None:
        name = ex.last_name(site.call.callee)
        if not name_test(self._names)(name):
            return None
        if name_test(self._helpers)(name) or any(
            name_test(names)(name) and is_outside(self._libraries, site, library) for names, library in _SDKS
        ):
            first = (given for given in site.call.arguments if not _is_context(given, site))
            key = (
                self._libraries.option(site, *_KEYWORDS[:1])
                or next(first, None)
                or self._libraries.option(site, *_KEYWORDS)
            )
            return key and Key(key, False, name_of(site) in ("isoff", "isdisabled"))
        if name_test(_ABOUT_FLAGS)(name) and not name_of(site).startswith(("set", "log")):
            constants = (given for given in site.call.arguments[:2] if self.flow.constant(given, site.at))
            return next((Key(given, True) for given in constants), None)
        return None

    def member_key(self, expression: Expr, at: At) -> str | None:
        """React's `useFlags()` has each key in camel case."""
        if not isinstance(expression, ex.Attr):
            return None
        owners = self._libraries.values(expression.base, at)
        is_flag = any(isinstance(owner, External) and owner.path.endswith(".useFlags()") for owner in owners)
        return CAMEL + expression.name if is_flag else None


def _is_context(argument: Expr, site: Site) -> bool:
    named = site.unit.facts.calls[argument.call].callee if isinstance(argument, ex.Result) else argument
    return bool(_CONTEXT.fullmatch(ex.last_name(named)))
