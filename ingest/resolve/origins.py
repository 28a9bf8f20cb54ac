"""Following a value back to the expressions that it came from."""

from collections.abc import Iterator
from itertools import islice

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.resolve.hooks import hooks_of
from ingest.resolve.library_rules import SettingRead
from ingest.resolve.overloads import argument_for
from ingest.resolve.resolver import Resolver
from ingest.resolve.terms import Frame, Origin, Param, Term
from ingest.resolve.units import END, At, Body, Site, Slot, Unit
from ingest.resolve.values import Class, Function, Instance, Member

MAX_ORIGINS = 64
_MAX_CALLERS = 12  # A parameter with more holds anything.
MAX_FRAMES = 8
_MAX_DEPTH = 24
_MAX_STEPS = 400  # For one expression.
_SAME = {("await", 1), ("enter", 1), ("&", 1), ("*", 1), ("?", 1), ("as", 2)}


class Origins:
    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver
        self.steps_in_all = 0
        self._steps = 0
        self._visiting: set[tuple[Slot, tuple[Frame, ...]]] = set()

    def origins(self, term: Term) -> list[Origin]:
        """Literals, constructions, outside calls and whatever else cannot be followed further."""
        if not self._visiting:
            self._steps = 0
        return self._follow(term, 0)

    def held(self, slot: Slot) -> list[Origin]:
        if not self._visiting:
            self._steps = 0
        return self._slot(slot, Term(ex.OPAQUE, slot.at, (), True), 0)

    def defining(self, read: SettingRead) -> list[Origin]:
        """What the code that fills a framework's settings gives one of them."""
        if not self._visiting:
            self._steps = 0
        return self._defining(read, 0)

    def _defining(self, read: SettingRead, depth: int) -> list[Origin]:
        given = [origin for term in read.definitions for origin in self._follow(term, depth)]
        given += (origin for term in read.searches for origin in self._follow(term, depth) if origin != term)
        return list(dict.fromkeys(given))

    def callers(self, body: Body, informing: Unit | None = None) -> Iterator[Frame]:
        leading = dict.fromkeys(row.detail[0] for row in self.resolver.index.overridden.get(body.key))
        for called in (body, *map(self.resolver.body_of, leading)):
            for site, shift in self.resolver.calls_of(called, informing):
                yield Frame(site, Function(body, (), shift))

    def fillings(self, slot: Slot) -> list[tuple[str, ...]]:
        """What files have said that a framework or a helper puts into a slot."""
        rows = self.resolver.index.filled.get(slot.binding.name)
        return [row.detail[1:] for row in rows if row.detail[0] == slot.key] if rows else []

    def entry(self, term: Term, name: str) -> list[Origin]:
        """A named part of an object literal or of a construction; nothing when it has no such part."""
        return [found for owner in self.origins(term) for found in self._part(owner, name, 0)]

    def _follow(self, term: Term, depth: int) -> list[Origin]:
        self._steps += 1
        self.steps_in_all += 1
        if depth > _MAX_DEPTH or self._steps > _MAX_STEPS:
            return [term.of(ex.OPAQUE)]
        expression = term.expression
        found: list[Origin] = []
        if type(expression) is ex.Name:
            found = self._named(term, expression, depth + 1)
        elif type(expression) is ex.Attr:
            found = self._member(term, expression, depth + 1)
        elif type(expression) is ex.Index:
            found = self._item(term.of(expression.base), expression.key, depth + 1)
        elif type(expression) is ex.Element:
            found = self._item(term.of(expression.of), None, depth + 1)
        elif type(expression) is ex.Result:
            found = self._returned(term, Site(term.at.unit, expression.call), depth + 1)
        elif type(expression) is ex.Receiver:
            found = self._receiver(term, depth + 1)
        elif type(expression) is ex.Choice and not expression.fallback:
            found = [one for option in expression.options for one in self._follow(term.of(option), depth + 1)]
        elif type(expression) is ex.Operation and (
            slots := hooks_of(term.at.unit).slots_behind(self.resolver, expression, term.at)
        ):
            found = [one for slot in slots for one in self._slot(slot, term, depth + 1)]
        elif type(expression) is ex.Operation and leaves_as_is(expression):
            found = self._follow(term.of(expression.operands[0]), depth + 1)
        if not found and (read := self.resolver.libraries.setting(expression, term.at)):
            found = self._defining(read, depth + 1)
        if len(found) > 1:
            found = list(dict.fromkeys(found))
        return found if 0 < len(found) <= MAX_ORIGINS else [term]

    def _named(self, term: Term, expression: ex.Name | ex.Attr, depth: int) -> list[Origin]:
        meanings = self.resolver.meanings(expression, term.at)
        slots = [meaning.slot for meaning in meanings if type(meaning) is Member]
        return [found for slot in slots for found in self._slot(slot, term, depth)]

    def _slot(self, slot: Slot, term: Term, depth: int) -> list[Origin]:
        if self.fillings(slot):
            return [slot]
        key = (slot, term.frames)
        if key in self._visiting:
            return []
        self._visiting.add(key)
        try:
            if slot.position >= 0:
                return self._argument(Param(Body(slot.unit, slot.binding.scope), slot.position), term, depth)
            return self._bound(slot, term, depth)
        finally:
            self._visiting.discard(key)

    def _bound(self, slot: Slot, term: Term, depth: int) -> list[Origin]:
        binding = slot.binding
        kind = slot.unit.scope(binding.scope).kind if binding.scope >= 0 else ""
        if isinstance(binding.value, ex.Defined):
            body = Body(slot.unit, binding.value.scope)
            if body.has("property"):
                return self._results(body, (), True, depth)
        found: list[Origin] = []
        if binding.value is not None and binding.value != ex.Scalar("null"):
            local = kind in ("function", "block")
            context = (term.frames, term.detached) if local else ((), True)
            found = self._follow(Term(binding.value, slot.at, *context), depth)
        if kind == "class" and not isinstance(binding.value, ex.Defined):
            found += self._given_to_field(Body(slot.unit, binding.scope), slot, depth)
        return found

    def _given_to_field(self, cls: Body, slot: Slot, depth: int) -> list[Origin]:
        """What constructions and outside assignments put into a field."""
        cls, name = self.resolver.whole(cls), slot.binding.name
        found: list[Origin] = []
        for site, _ in self.resolver.calls_of(cls, cls.unit):
            for keyword, value in site.call.keywords:
                if keyword == name:
                    found += self._follow(Term(value, site.at, (), True), depth)
        for stored in self.resolver.stored(Instance(cls), name):
            if isinstance(stored, Member) and stored.slot.binding.value is not None:
                found += self._follow(Term(stored.slot.binding.value, stored.slot.at, (), True), depth)
        return found

    def _argument(self, parameter: Param, term: Term, depth: int) -> list[Origin]:
        body, position = parameter
        for index in reversed(range(len(term.frames))):
            if term.frames[index].function.body == body:
                return self._passed(term.frames[index], position, term.frames[:index], term.detached, depth)
        if body.facts.passed_to and position == 0 and (items := self._looped_over(body, term, depth)):
            return items
        if not term.detached:
            return [parameter]
        frames = list(islice(self.callers(body, body.unit), _MAX_CALLERS + 1))
        if len(frames) > _MAX_CALLERS:
            return []
        return [found for frame in frames for found in self._passed(frame, position, (), True, depth)]

    def _looped_over(self, callback: Body, term: Term, depth: int) -> list[Origin]:
        assert callback.facts.passed_to
        site = Site(callback.unit, callback.facts.passed_to[0])
        callee = site.call.callee
        if isinstance(callee, ex.Attr) and callee.name in site.unit.semantics.element_callbacks:
            return self._item(Term(callee.base, site.at, term.frames, term.detached), None, depth)
        return []

    def _passed(
        self, frame: Frame, position: int, outer: tuple[Frame, ...], detached: bool, depth: int
    ) -> list[Origin]:
        site, function = frame
        declared = function.body.facts.parameters[position]
        argument = argument_for(site.call, function, position)
        if declared.variadic:
            argument = ex.Items(site.call.arguments[position + function.shift :])
        if argument is not None:
            return self._follow(Term(argument, site.at, outer, detached), depth)
        return self._follow(Term(declared.default, function.body.header), depth) if declared.default else []

    def _returned(self, term: Term, site: Site, depth: int) -> list[Origin]:
        if len(term.frames) >= MAX_FRAMES or any(frame.site == site for frame in term.frames):
            return []
        if self.resolver.libraries.is_described(site):
            return []
        return [
            found
            for function in self.resolver.callees(site).functions
            if not function.body.has("constructor")
            for found in self._results(
                function.body, (*term.frames, Frame(site, function)), term.detached, depth
            )
        ]

    def _results(self, body: Body, frames: tuple[Frame, ...], detached: bool, depth: int) -> list[Origin]:
        return [
            found
            for scope, result in self.resolver.results_of(body)
            if result != ex.Scalar("null")
            for found in self._follow(Term(result, At(body.unit, scope, END), frames, detached), depth)
        ]

    def _receiver(self, term: Term, depth: int) -> list[Origin]:
        if not term.frames:
            return []
        site, function = term.frames[-1]
        if function.body.unit is not term.at.unit or not isinstance(site.call.callee, ex.Attr):
            return []
        if function.body.has("constructor"):
            return []
        if function.body.scope not in term.at.unit.enclosing(term.at.scope):
            return []
        return self._follow(Term(site.call.callee.base, site.at, term.frames[:-1], term.detached), depth)

    def _member(self, term: Term, expression: ex.Attr, depth: int) -> list[Origin]:
        """The part of this very object where its construction is in sight, and else of any of its class."""
        owners = self._follow(term.of(expression.base), depth)
        found = [one for owner in owners for one in self._part(owner, expression.name, depth)]
        if found := found or self._named(term, expression, depth):
            return found
        return [owner for owner in owners if isinstance(owner, Param)]

    def _part(self, owner: Origin, name: str, depth: int) -> list[Origin]:
        if not isinstance(owner, Term):
            return []
        if isinstance(owner.expression, ex.Entries):
            for key, value in reversed(owner.expression.entries):
                if key == name:
                    return self._follow(owner.of(value), depth)
                if key == ex.SPREAD:
                    others = self._follow(owner.of(value), depth + 1)
                    if found := [one for other in others for one in self._part(other, name, depth + 1)]:
                        return found
        if (site := owner.site) is None:
            return []
        callees = self.resolver.callees(site)
        if not callees.functions:
            given = [value for keyword, value in site.call.keywords if keyword == name]
            return self._follow(owner.of(given[0]), depth) if given else []
        if len(owner.frames) >= MAX_FRAMES:
            return []
        return [
            found
            for cls in callees.values
            if isinstance(cls, Class)
            for constructor in callees.functions
            for found in self._set_by(Frame(site, constructor), cls, name, owner, depth)
        ]

    def _set_by(self, frame: Frame, cls: Class, name: str, owner: Term, depth: int) -> Iterator[Origin]:
        constructor = frame.function.body
        for meaning in self.resolver.inherited_members(Instance(cls.body), name, "value"):
            if isinstance(meaning, Member) and (value := meaning.slot.binding.value) is not None:
                at = meaning.slot.at
                if at.unit is constructor.unit and constructor.scope in at.unit.enclosing(at.scope):
                    yield from self._follow(Term(value, at, (*owner.frames, frame), owner.detached), depth)

    def _item(self, container: Term, key: Expr | None, depth: int) -> list[Origin]:
        """With no key, what a loop gets."""
        found: list[Origin] = []
        for owner in self._follow(container, depth):
            if isinstance(key, ex.Text):
                found += self._part(owner, key.value, depth)
            elif isinstance(owner, Term) and isinstance(owner.expression, ex.Items):
                items = owner.expression.items
                if isinstance(key, ex.Scalar) and key.value.isdecimal() and len(key.value) < 4:
                    items = items[int(key.value) : int(key.value) + 1]
                found += [one for item in items for one in self._follow(owner.of(item), depth)]
            elif (key == ex.Scalar("0") and isinstance(owner, Term) and self._gives_value_first(owner)) or (
                key is None and isinstance(owner, Param)
            ):
                found.append(owner)
        return found

    def _gives_value_first(self, term: Term) -> bool:
        """`value, ok := lookup(...)`, where the outside function's results are not known one by one."""
        return term.site is not None and term.at.unit.semantics.multiple_results


def leaves_as_is(operation: ex.Operation) -> bool:
    return (operation.operator, len(operation.operands)) in _SAME
