"""The shape of a value that is sent: the keys of its literals, or else the fields of its type."""

import re
from collections.abc import Iterator, Sequence

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.payloads import ITEM, ROOT, Part, Shape, below
from ingest.link.libraries import Match, Matcher, name_of, receiver_of
from ingest.link.libraries.roles.payloads import Encodes
from ingest.link.wire.payloads.scopes import contents_of, function_around
from ingest.link.wire.payloads.types import KEY, Outline, has_fields
from ingest.resolve.origins import leaves_as_is
from ingest.resolve.overloads import argument_for
from ingest.resolve.terms import Frame, Term
from ingest.resolve.units import END, At, Body, Site, Slot
from ingest.resolve.values import Member

_MAX_HOPS = 12
_MAX_STEPS = 300
_MAX_WRAPPERS = 4
_BESIDE_BODY = re.compile(r"(?i)header|param|quer|attribute|key|cookie|meta")
# Options with which an encoder leaves fields out, or names them otherwise.
_SELECTING = ("exclude", "include", "dict_factory")
_MAP_MAKERS = ("dict", "H", "Map")


class Written:
    def __init__(self, code: Matcher) -> None:
        self._code = code
        self._outline = Outline(code.program)
        self._steps = 0

    def shape(self) -> Shape | None:
        shape = self._outline.shape()
        return shape and Shape(tuple(Part(part.path, part.type, part.symbol) for part in shape.parts))

    def add_type(self, type: Expr, at: At) -> bool:
        """Whether it says anything."""
        if is_known := has_fields(values := self._code.values(type, at)):
            self._outline.add_type(values, Part(ROOT))
        return is_known

    def add_body_of(self, site: Site, frames: tuple[Frame, ...]) -> None:
        """What a call that sends is given, through whatever wraps the encoded value."""
        contents, made = contents_of(function_around(site.at)), ex.Result(site.number)
        call = Term(made, site.at, frames)
        given = [call, *(call.of(ex.Result(step.number)) for step in contents.later_steps(site))]
        for store in contents.stores:  # `request.Content = ...`
            if isinstance(target := store.target, ex.Attr) and not _BESIDE_BODY.search(target.name):
                at = At(site.unit, store.scope, store.line)
                if site in (one.site for one in self._origins(Term(target.base, at))):
                    given.append(Term(store.value, at, frames))
        for value in dict.fromkeys(one for term in given for one in self._encoded(term, _MAX_WRAPPERS)):
            self.add(value)

    def add(self, term: Term, path: str = ROOT, hops: int = _MAX_HOPS) -> None:
        self._steps += 1
        expression, outline = term.expression, self._outline
        if not hops or self._steps > _MAX_STEPS:
            outline.add(Part(path))
        elif isinstance(expression, ex.Entries):
            self._add_entries(term, expression.entries, path, hops - 1)
        elif isinstance(expression, ex.Items):
            outline.add(Part(path, "array"))
            for item in expression.items:
                self.add(term.of(item), below(path, ITEM), hops - 1)
        elif isinstance(expression, ex.Text):
            outline.add(Part(path, "string"))
        elif expression == ex.NULL:
            if path != ROOT:
                outline.add(Part(path))
        elif (site := term.site) and (entries := self._map_made_by(site)):
            self._add_entries(term, entries, path, hops - 1)
        elif sources := self._sources(term, path):
            for source in sources:
                self.add(source, path, hops - 1)
        else:
            outline.add_type(self._code.values(expression, term.at), Part(path))

    def value_of(self, match: Match[Encodes], frames: tuple[Frame, ...]) -> Term | None:
        value = self._code.argument(match, match.row.value)
        if value is None or match.site is None:
            return None
        is_selective = any(keyword in _SELECTING for keyword, _ in match.site.call.keywords)
        # Options that the serializer is given may set any naming.
        self._outline.is_web &= match.row.naming == "web" or len(match.site.call.arguments) > 1
        return Term(ex.OPAQUE if is_selective else value, match.at, frames)

    def _value_encoded_by(self, term: Term) -> Term | None:
        matches = self._code.call(term.site, Encodes) if term.site else ()
        return next(filter(None, (self.value_of(match, term.frames) for match in matches)), None)

    def _origins(self, term: Term) -> list[Term]:
        if term.site and not self._code.resolver.callees(term.site).functions:
            return [term]
        return [origin for origin in self._code.flow.origins(term) if isinstance(origin, Term)]

    def _encoded(self, term: Term, wrappers: int) -> Iterator[Term]:
        if isinstance(term.expression, ex.Text | ex.Concat | ex.Scalar | ex.Defined):
            return
        for origin in self._origins(term):
            if value := self._value_encoded_by(origin):
                yield value
            elif wrappers:
                for inner in _given_to(origin):
                    yield from self._encoded(origin.of(inner), wrappers - 1)

    def _map_made_by(self, site: Site) -> Sequence[tuple[str, Expr]]:
        call, name = site.call, ex.last_name(site.call.callee)
        if name in _MAP_MAKERS and not call.arguments and not self._has_spread(site):
            return call.keywords
        keys = [key.value for key in call.arguments[::2] if isinstance(key, ex.Text)]
        is_map = call.callee == ex.dotted("Map", "of") and len(keys) * 2 == len(call.arguments)
        return list(zip(keys, call.arguments[1::2], strict=True)) if is_map else ()

    def _has_spread(self, site: Site) -> bool:
        """The facts of a call leave out `**rest`."""
        lines = self._code.program.tree.text(site.unit.file).split("\n")
        return "**" in "".join(lines[site.call.line - 1 : site.call.line + len(site.call.keywords) + 1])

    def _add_entries(self, term: Term, entries: Sequence[tuple[str, Expr]], path: str, hops: int) -> None:
        self._outline.add(Part(path, "object"))
        for key, value in entries:
            if key == ex.SPREAD:
                self.add(term.of(value), path, hops)
            elif KEY.fullmatch(key):
                self.add(term.of(value), below(path, key), hops)
            else:
                self._outline.add(Part(path, "map"))

    def _sources(self, term: Term, path: str) -> list[Term]:
        """The expressions that it takes its value from, unless its type says more."""
        expression = term.expression
        if value := self._value_encoded_by(term):
            return [value]
        if isinstance(expression, ex.Choice):
            return list(map(term.of, expression.options))
        if has_fields(self._code.values(expression, term.at)):
            return []
        if isinstance(expression, ex.Operation) and leaves_as_is(expression):
            return [term.of(expression.operands[0])]
        if isinstance(expression, ex.Index) and term.at.unit.semantics.multiple_results:
            is_first = isinstance(expression.base, ex.Result) and expression.key == ex.Scalar("0")
            return [term.of(expression.base)] if is_first else []
        if isinstance(expression, ex.Name):
            meanings = self._code.resolver.meanings(expression, term.at)
            slots = [meaning.slot for meaning in meanings if isinstance(meaning, Member)]
            sources = [self._held(slot, term) for slot in slots]
            is_known = bool(sources) and all(sources)
            return [*filter(None, sources), *self._changes(term, expression)] if is_known else []
        if path != ROOT or (site := term.site) is None:
            return []
        return [
            Term(result, At(function.body.unit, scope, END), (*term.frames, Frame(site, function)))
            for function in self._code.resolver.callees(site).functions
            for scope, result in self._code.resolver.results_of(function.body)
        ]

    def _held(self, slot: Slot, term: Term) -> Term | None:
        if slot.position < 0:
            is_local = slot.binding.scope > 0 and slot.unit is term.at.unit
            return Term(slot.binding.value, slot.at, term.frames) if slot.binding.value and is_local else None
        for index, (site, function) in reversed(list(enumerate(term.frames))):
            if function.body == Body(slot.unit, slot.binding.scope):
                given = argument_for(site.call, function, slot.position)
                return given and Term(given, site.at, term.frames[:index])
        return None

    def _changes(self, term: Term, variable: ex.Name) -> Iterator[Term]:
        """What a function adds to a map after it has made it. OPAQUE stands for any keys."""
        contents = contents_of(function_around(term.at))
        for store in contents.stores:
            target = store.target
            if isinstance(target, ex.Index | ex.Attr) and target.base == variable:
                key = target.key if isinstance(target, ex.Index) else ex.Text(target.name)
                entry = (key.value if isinstance(key, ex.Text) else "", store.value)
                yield Term(ex.Entries((entry,)), At(term.at.unit, store.scope, store.line), term.frames)
        for site in contents.sites:
            is_changing = re.match(
                "update|put|set|add|insert|assign|merge|fill|copy|push|append", name_of(site)
            )
            if is_changing and variable in (receiver_of(site), *site.call.arguments[:1]):
                yield term.of(ex.OPAQUE)


def _given_to(term: Term) -> list[Expr]:
    expression, site = term.expression, term.site
    named = site.call.keywords if site else expression.entries if isinstance(expression, ex.Entries) else ()
    given = [value for key, value in named if not _BESIDE_BODY.search(key)]
    if site and not _BESIDE_BODY.search(name_of(site)):
        given += site.call.arguments
    if site and isinstance(receiver := receiver_of(site), ex.Result):
        given.append(receiver)
    return [*given, *expression.items] if isinstance(expression, ex.Items) else given
