"""Following an object of options through wrappers, without mixing what different callers pass."""

from collections.abc import Iterator, Sequence

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import name_of, plain
from ingest.resolve.flow import Flow
from ingest.resolve.overloads import argument_for
from ingest.resolve.terms import Frame, Origin, Param, Term
from ingest.resolve.units import At, Body, Unit
from ingest.resolve.values import Member

NULL = ex.Scalar("null")
_ASSIGN = ex.dotted("Object", "assign")
_MERGES = ("assign", "merge", "extend", "deepmerge", "mergedeep", "freeze", "mergeconfig")
_HOLDERS = ("value", "current", "href", "pathname", "absoluteuri", "requesturi")  # Of a URL, or of a ref.
_Assignment = tuple[Expr, Expr, At]  # The object, the value, and where they are written.


class OptionFlow(Flow):
    def option(self, term: Term, name: str) -> list[Origin]:
        """A part of an object, by its plain name. An unknown object may have it, and gives OPAQUE."""
        parts: list[Origin] = []
        for owner in self._objects(term):
            if isinstance(owner, Term) and not isinstance(owner.expression, ex.Entries) and not owner.site:
                parts += [owner.of(ex.OPAQUE)] * isinstance(owner.expression, ex.Attr | ex.Index)
            else:
                parts += self._part(owner, name, 0)
        return parts

    def _objects(self, term: Term) -> Iterator[Origin]:
        for origin in self.origins(term):
            expression = origin.expression if isinstance(origin, Term) else None
            if isinstance(origin, Term) and isinstance(expression, ex.Choice):
                yield from (one for option in expression.options for one in self.origins(origin.of(option)))
            elif isinstance(origin, Term) and isinstance(expression, ex.Defined):
                yield from self._results(Body(origin.at.unit, expression.scope), origin.frames, False, 0)
            else:
                yield origin

    def _member(self, term: Term, expression: ex.Attr, depth: int) -> list[Origin]:
        owners = self._follow(term.of(expression.base), depth)
        if isinstance(expression.base, ex.Receiver) or any(self._is_receiver(owner) for owner in owners):
            return self._named(term, expression, depth)
        parts = [part for owner in owners for part in self._part(owner, expression.name, depth)]
        if any(not isinstance(part, Param) for part in parts):
            return parts
        if all(isinstance(owner, Term) and _is_plain_object(owner.expression) for owner in owners):
            return parts or self._declared(term, expression, depth) or [term.of(NULL)]
        if plain(expression.name) in _HOLDERS and not parts:
            return self._declared(term, expression, depth) or owners
        return self._declared(term, expression, depth) or parts or self._named(term, expression, depth)

    def _item(self, container: Term, key: Expr | None, depth: int) -> list[Origin]:
        """A table of paths may be asked by a key that a constant or a caller gives."""
        if not isinstance(key, ex.Name | ex.Attr):
            return super()._item(container, key, depth)
        owners = self._follow(container, depth)
        if not all(isinstance(one, Term) and isinstance(one.expression, ex.Entries) for one in owners):
            return super()._item(container, key, depth)
        parts: list[Origin] = []
        for name in self._follow(container.of(key), depth):
            if isinstance(name, Term) and isinstance(name.expression, ex.Text):
                parts += (part for one in owners for part in self._part(one, name.expression.value, depth))
            elif isinstance(name, Param):
                parts.append(name)
        return parts

    def _is_receiver(self, origin: Origin) -> bool:
        return isinstance(origin, Term) and isinstance(origin.expression, ex.Receiver)

    def _declared(self, term: Term, expression: ex.Attr, depth: int) -> list[Origin]:
        """What a class or a module has by that name. Some other caller's object does not count."""
        meanings = self.resolver.meanings(expression, term.at)
        slots = [one.slot for one in meanings if isinstance(one, Member) and one.slot.binding.scope >= 0]
        return [origin for slot in slots for origin in self._slot(slot, term, depth)]

    def _part(self, owner: Origin, name: str, depth: int) -> list[Origin]:
        if not isinstance(owner, Term):
            return [owner] if isinstance(owner, Param) else []
        expression, site = owner.expression, owner.site
        entries: Sequence[tuple[str, Expr]] = ()
        if isinstance(expression, ex.Entries):
            entries = expression.entries
        elif isinstance(expression, ex.Choice):
            entries = [(ex.SPREAD, option) for option in reversed(expression.options)]
        elif site is None:
            return []
        elif name_of(site) in _MERGES:
            entries = [(ex.SPREAD, argument) for argument in site.call.arguments]
        elif not (parts := super()._part(owner, name, depth)):
            # A function that is not followed most likely adds to the options that it is given.
            given = (one for one in site.call.arguments if isinstance(one, ex.Entries))
            entries = [*((ex.SPREAD, one) for one in given), *site.call.keywords]
            if name_of(site) == "request":  # A browser's `new Request(url, options)`.
                entries = [*zip(("url", ex.SPREAD), site.call.arguments, strict=False), *entries]
        else:
            return parts
        return [*self._entry(owner, entries, name, depth), *self._assigned(owner, name, depth)]

    def _entry(self, owner: Term, entries: Sequence[tuple[str, Expr]], name: str, depth: int) -> list[Origin]:
        parts: list[Origin] = []
        for key, value in reversed(entries):
            if key == ex.SPREAD:
                others = self._follow(owner.of(value), depth + 1)
                parts += (part for other in others for part in self._part(other, name, depth + 1))
                if any(not isinstance(part, Param) for part in parts):
                    break
            elif key == name or plain(key) == name:
                return parts + self._follow(owner.of(value), depth + 1)
        return parts

    def _assigned(self, owner: Term, name: str, depth: int) -> list[Origin]:
        """`options.method = "POST"` beside the object, which is also how C# initialises one."""
        unit, none = owner.at.unit, dict[str, list[_Assignment]]()
        by_name = self.resolver.memory.recall(("assignments", unit), lambda: _assignments(unit), none)
        spread = [(holder, ex.Attr(value, name), at) for holder, value, at in by_name.get(ex.SPREAD, ())]
        # Only functions that it passes through can reach an object, unless a field or a global holds it.
        calls = (site.at.scope for site, _ in owner.frames if site.unit is unit)
        functions = {-1} if owner.detached else set(map(unit.outermost_function, (owner.at.scope, *calls)))
        for function in functions:
            unit.note_layout(function)
        parts: list[Origin] = []
        for holder, value, at in (*by_name.get(name, ()), *spread):
            if functions.isdisjoint((-1, unit.outermost_function(at.scope))):
                continue
            here = Term(holder, at, owner.frames, owner.detached)
            origins = self._follow(here, depth + 1)
            if any(isinstance(one, Term) and one.expression == owner.expression for one in origins):
                parts += self._follow(here.of(value), depth + 1)
        return parts

    def _passed(
        self, frame: Frame, position: int, outer: tuple[Frame, ...], detached: bool, depth: int
    ) -> list[Origin]:
        declared = frame.function.body.facts.parameters[position]
        call = frame.site.call
        if argument_for(call, frame.function, position) is None and not declared.variadic:
            # Ruby's last parameter takes the keywords that no other does.
            is_last = position == len(frame.function.body.facts.parameters) - 1
            if call.keywords and is_last and declared.default == ex.Entries(()):
                return [Term(ex.Entries(call.keywords), frame.site.at, outer, detached)]
            if declared.default is None:
                return [Term(NULL, frame.site.at)]
        return super()._passed(frame, position, outer, detached, depth)


def _assignments(unit: Unit) -> dict[str, list[_Assignment]]:
    """By the member's name, as written and plain. Those of `Object.assign` are under SPREAD.

    The caller notes what it reads of them.
    """
    by_name: dict[str, list[_Assignment]] = {}
    for store in unit.unnoted.stores:
        target = store.target
        if isinstance(target, ex.Index) and isinstance(target.key, ex.Text):
            target = ex.Attr(target.base, target.key.value)
        if isinstance(target, ex.Attr):
            for name in {target.name, plain(target.name)}:
                assignment = (target.base, store.value, At(unit, store.scope, store.line))
                by_name.setdefault(name, []).append(assignment)
    for call in unit.unnoted.calls:
        if call.callee == _ASSIGN and call.arguments[1:] and isinstance(call.arguments[0], ex.Attr):
            assignment = (call.arguments[0], call.arguments[-1], At(unit, call.scope, call.line))
            by_name.setdefault(ex.SPREAD, []).append(assignment)
    return by_name


def _is_plain_object(expression: Expr) -> bool:
    return isinstance(expression, ex.Entries) or expression == NULL
