"""The places where one file asks for a flag's value."""

import re
from collections.abc import Iterator

import msgspec

from graph_model import expressions as ex
from graph_model.place import Place
from ingest.link.finders import Finder
from ingest.link.program import Program
from ingest.link.wire.conditions import ACCESSOR_FIELDS, Conditions
from ingest.link.wire.flag_keys import Evidence, FlagKeys
from ingest.link.wire.named_calls import calls_named
from ingest.resolve.flow import constant
from ingest.resolve.terms import Term
from ingest.resolve.units import At, Body, Unit

_KEY = re.compile(r"~?\w[\w.:/-]{0,199}")


class Check(msgspec.Struct, frozen=True):
    key: str | None  # None when it cannot be worked out.
    source: str
    place: Place
    is_live: bool
    via: str
    evidence: Evidence = "resolved"  # A helper's check counts only if some call gives it a defined key.
    helper: str | None = None


def find_checks(program: Program, unit: Unit) -> Iterator[Check]:
    keys = FlagKeys(program)
    conditions = Conditions(keys)

    def check(
        key: str | None, at: At, via: str, evidence: Evidence = "resolved", helper: str | None = None
    ) -> Check:
        return Check(key, program.actor(at), at.place, at.unit.role == "production", via, evidence, helper)

    for site, key in keys.in_file(unit):
        functions = program.resolver.callees(site).functions if key.evidence == "helper" else ()
        helper = program.id_of(functions[0].body) if functions else None
        for traced in program.flow.trace(Term(key.expression, site.at)):
            named = traced.term.frames[0].site if traced.term.frames else site
            via, text = ex.last_name(named.call.callee), constant(traced.template)
            if text is None:
                yield check(None, traced.at, via)
            elif _KEY.fullmatch(text):
                yield check(text, traced.at, via, key.evidence, helper)
                # Calling a function that only returns a flag's value checks that flag.
                body = _function_around(traced.at)
                if body and (gate := conditions.returned_by(body)) and gate.name == text:
                    for call, _ in program.resolver.calls_of(body):
                        yield check(text, call.at, ex.last_name(call.call.callee), key.evidence, helper)
    for site in calls_named(unit, ACCESSOR_FIELDS):
        if (body := conditions.held_function(site)) and (gate := conditions.returned_by(body)):
            yield check(gate.name, site.at, ex.last_name(site.call.callee))
    for use in unit.facts.uses if any(calls_named(unit, "useflags")) else ():
        if text := keys.member_key(use.expression, at := At(unit, use.scope, use.line)):
            yield check(text, at, "useFlags")


def _function_around(at: At) -> Body | None:
    around = (Body(at.unit, index) for index in at.unit.enclosing(at.scope))
    return next((body for body in around if body.facts.kind == "function"), None)


FLAG_CHECKS = Finder("flags", Check, find_checks)
