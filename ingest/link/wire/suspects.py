"""A quick test of whether a condition may rest on a flag or a variable. Few do, and reading one is slow."""

from collections.abc import Iterable, Iterator
from itertools import islice

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import name_of, plain, receiver_of
from ingest.link.wire.conditions import PASSED_ON, Conditions
from ingest.link.wire.flag_keys import FlagKeys
from ingest.resolve.hooks import hooks_of
from ingest.resolve.overloads import argument_for
from ingest.resolve.text_functions import CASES, same_text
from ingest.resolve.units import END, At, Body, Site, Slot
from ingest.resolve.values import External, Instance, Member

_FOLLOWED = {"not", "and", "or", "||", "==", "!=", ">", "<=", "await", "as", "&", "*", "?"}
_MAX_CALLERS = 12
MAX_HOPS = 6  # Through variables and functions. It is part of each key, so that no result rests on itself.


class Suspects:
    def __init__(self, keys: FlagKeys, conditions: Conditions) -> None:
        self._keys = keys
        self._conditions = conditions
        self._flow = keys.flow
        self._resolver = keys.flow.resolver

    def may_be_switched(self, expression: Expr, at: At, hops: int = MAX_HOPS) -> bool:
        if (read := self._resolver.libraries.setting(expression, at)) and (read.definitions or read.searches):
            return True
        inner: Iterable[Expr] = ()
        match expression:
            case ex.Result(number):
                return self._call(Site(at.unit, number), hops)
            case ex.Name() | ex.Attr():
                meanings = self._resolver.meanings(expression, at)
                if any(self._slot(meaning.slot, hops) for meaning in meanings if isinstance(meaning, Member)):
                    return True
                if isinstance(expression, ex.Attr):
                    is_outside = any(isinstance(meaning, External) for meaning in meanings)
                    if is_outside and (
                        self._flow.lookup(expression, at) or self._keys.member_key(expression, at)
                    ):
                        return True
                    inner = (expression.base,) if plain(expression.name) in PASSED_ON else ()
            case ex.Index(base, key):
                if self._flow.lookup(expression, at):
                    return True
                inner = (ex.Attr(base, key.value),) if isinstance(key, ex.Text) else ()
                inner = (base,) if at.unit.semantics.multiple_results and key == ex.Scalar("0") else inner
            case ex.Choice(options, _):
                inner = options
            case ex.Operation(operator, operands) if operator in _FOLLOWED:
                inner = operands
            case ex.Operation():
                slots = hooks_of(at.unit).slots_behind(self._resolver, expression, at)
                return any(self._slot(slot, hops) for slot in slots)
        return any(self.may_be_switched(part, at, hops) for part in inner)

    def _call(self, site: Site, hops: int) -> bool:
        if self._keys.of(site) or self._conditions.held_function(site):
            return True
        functions = self._resolver.callees(site).functions
        name, receiver, arguments = name_of(site), receiver_of(site), site.call.arguments
        inner: Iterable[Expr | None]
        if functions:
            if hops and any(self._function(function.body, hops - 1) for function in functions[:3]):
                return True
            inner = (given for given in arguments[:1] if not isinstance(given, ex.Name))
        elif self._flow.lookup(ex.Result(site.number), site.at):
            return True
        elif name in PASSED_ON or name in CASES:
            inner = (receiver, *arguments[:2])
        else:
            inner = (same_text(name, receiver, arguments),)
        return any(self.may_be_switched(part, site.at, hops) for part in inner if part)

    def _function(self, body: Body, hops: int) -> bool:
        def returns_switched() -> bool:
            results = self._resolver.results_of(body)
            return any(self.may_be_switched(one, At(body.unit, scope, END), hops) for scope, one in results)

        return self._resolver.memory.recall(("switched", body, hops), returns_switched, False)

    def _slot(self, slot: Slot, hops: int) -> bool:
        if self._flow.fillings(slot):
            return True
        if not hops:
            return False

        def holds_switched() -> bool:
            if isinstance(value := slot.binding.value, ex.Defined):
                body = Body(slot.unit, value.scope)
                return body.has("property") and self._function(body, hops - 1)
            return any(self.may_be_switched(given, at, hops - 1) for given, at in self._given_to(slot))

        return self._resolver.memory.recall(("switched", slot, hops), holds_switched, False)

    def _given_to(self, slot: Slot) -> Iterator[tuple[Expr, At]]:
        """Of parameters, only a constructor's count: any other depends on the call, and so is no gate."""
        binding = slot.binding
        if binding.value is not None:
            yield binding.value, slot.at
        owner = Body(slot.unit, max(binding.scope, 0))
        if slot.position >= 0 and owner.has("constructor"):
            for site, function in islice(self._flow.callers(owner, slot.unit), _MAX_CALLERS):
                if given := argument_for(site.call, function, slot.position):
                    yield given, site.at
        elif owner.facts.kind == "class" and binding.origin == binding.scope:
            cls = self._resolver.whole(owner)
            for site, _ in islice(self._resolver.calls_of(cls, slot.unit), _MAX_CALLERS):
                yield from ((given, site.at) for name, given in site.call.keywords if name == binding.name)
            for stored in self._resolver.stored(Instance(cls), binding.name):
                if isinstance(stored, Member) and stored.slot.binding.value is not None:
                    yield stored.slot.binding.value, stored.slot.at
