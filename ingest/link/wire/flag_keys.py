"""Which calls give a flag's value, and where each has the key."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import Matcher, name_of, plain
from ingest.link.libraries.roles.flags import ChecksFlag
from ingest.link.program import Program
from ingest.link.wire.named_calls import calls_named, name_test
from ingest.resolve.units import At, Site, Unit
from ingest.resolve.values import External

CAMEL = "~"  # Before a key that the definitions may spell otherwise.
_KEYWORDS = ("flagkey", "key", "featurename", "featurekey", "flag")
_CONTEXT = re.compile(r"_?(ctx|c|context|client|background|todo)", re.IGNORECASE)
_ABOUT_FLAGS = r"\w*(flag|feature|toggle)\w*"
# An SDK's callee is known, or only has the name of one; or a helper's name merely speaks of flags.
Evidence = Literal["resolved", "named", "helper"]


class Key(NamedTuple):
    expression: Expr
    evidence: Evidence = "resolved"
    is_negated: bool = False


class FlagKeys:
    def __init__(self, program: Program) -> None:
        self._code = Matcher(program)
        self.flow = program.flow
        helpers = program.settings.flags.helpers
        self._helpers = "|".join(re.escape(plain(name.rpartition(".")[2])) for name in helpers) or "(?!)"

    def in_file(self, unit: Unit) -> Iterator[tuple[Site, Key]]:
        sites = [match.site for match in self._code.matches(unit, ChecksFlag) if match.site]
        sites += calls_named(unit, f"{self._helpers}|{_ABOUT_FLAGS}")
        return (
            (site, key) for site in dict.fromkeys(sites) if unit.role != "vendored" and (key := self.of(site))
        )

    def of(self, site: Site) -> Key | None:
        name = ex.last_name(site.call.callee)
        for match in self._code.call(site, ChecksFlag):
            if (key := self._code.argument(match, match.row.key)) is not None:
                return Key(key, "resolved" if match.confidence == "exact" else "named", match.row.negated)
        if name_test(self._helpers)(name):
            first = (given for given in site.call.arguments if not _is_context(given, site))
            key = next(first, None) or self._code.option(site, *_KEYWORDS)
            return Key(key) if key else None
        if name_test(_ABOUT_FLAGS)(name) and not name_of(site).startswith(("set", "log")):
            constants = (given for given in site.call.arguments[:2] if self.flow.constant(given, site.at))
            return next((Key(given, "helper") for given in constants), None)
        return None

    def member_key(self, expression: Expr, at: At) -> str | None:
        """React's `useFlags()` has each key in camel case."""
        if not isinstance(expression, ex.Attr):
            return None
        owners = self._code.values(expression.base, at)
        is_flag = any(isinstance(owner, External) and owner.path.endswith(".useFlags()") for owner in owners)
        return CAMEL + expression.name if is_flag else None


def _is_context(argument: Expr, site: Site) -> bool:
    named = site.unit.facts.calls[argument.call].callee if isinstance(argument, ex.Result) else argument
    return bool(_CONTEXT.fullmatch(ex.last_name(named)))
