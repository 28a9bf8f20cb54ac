"""Reading the names, classes and handlers that a messaging call is given."""

import re
from collections.abc import Iterable, Iterator

from graph_model import expressions as ex
from ingest.link.libraries import Argument, Match, Matcher, Row, chain, name_of, plain, receiver_of
from ingest.link.libraries.roles.messaging import NamesTopic
from ingest.link.wire.messaging.records import Name
from ingest.resolve.flow import Env, Template
from ingest.resolve.terms import Param, Term
from ingest.resolve.units import END, At, Body, Site, Slot
from ingest.resolve.values import Class, External, Function, Instance, Member, Values

_LIST_MAKER = re.compile(r"\w*(list|set)(of)?|of|singleton|arrayof")
_NAME_MEMBERS = ("name", "getname", "queue", "queuename", "method", "queueurl", "url")
_PLACEHOLDER = re.compile(r"\$\{([^:{}]+)(?::([^{}]*))?\}|#\{.*\}")
_MAX_HOPS = 4


class Reader(Matcher):
    def given(self, match: Match[Row], which: Argument | None, entry: Term | None = None) -> Term | None:
        """An argument, which may also be a step before or after the call in its chain."""
        keys = [key for key in (which if isinstance(which, tuple) else (which,)) if isinstance(key, str)]
        if entry is not None:
            return self._part(entry, keys)
        if match.site is None:
            return None
        written = self.argument(match, which)
        if written is not None and not (match.site.call.form == "annotation" and written == ex.Items(())):
            return Term(written, match.at)
        return self._part(Term(ex.Result(_end_of_chain(match.site).number), match.at), keys, follow=False)

    def _part(self, term: Term, keys: list[str], follow: bool = True) -> Term | None:
        wanted = set(map(plain, keys))
        for origin in (self.flow.origins(term) if follow else [term]) if wanted else ():
            if not isinstance(origin, Term):
                continue
            parts = list(origin.expression.entries) if isinstance(origin.expression, ex.Entries) else []
            for step in chain(origin.site) if origin.site else ():
                parts += step.call.keywords
                parts += ((ex.last_name(step.call.callee), first) for first in step.call.arguments[:1])
            for key, value in parts:
                if plain(key) in wanted:
                    return origin.of(value)
        return None

    def is_written_out(self, term: Term) -> bool:
        """Whether all the parts of an object are in sight."""
        return all(
            isinstance(origin, Term)
            and (
                ex.SPREAD not in dict(origin.expression.entries)
                if isinstance(origin.expression, ex.Entries)
                else origin.site is not None and bool(origin.site.call.keywords)
            )
            for origin in self.flow.origins(term)
        )

    def items(self, term: Term) -> list[Term]:
        """Those of a list, or else the thing itself."""
        origins = self.flow.origins(term)
        if len(origins) == 1 and isinstance(origin := origins[0], Term):
            if isinstance(origin.expression, ex.Items):
                return list(map(origin.of, origin.expression.items))
            if origin.site and _LIST_MAKER.fullmatch(name_of(origin.site)):
                return list(map(origin.of, origin.site.call.arguments))
        return [term]

    def names(self, term: Term | None) -> list[tuple[Name, Term]]:
        """Each with the term whose frames are the callers that decide it."""
        return [
            (_name(traced.template, traced.at), traced.term)
            for item in (self.items(term) if term else ())
            for named in self._behind_handle(item, _MAX_HOPS) or [item]
            for traced in self.traced(named)
        ]

    def _behind_handle(self, term: Term, hops: int) -> list[Term]:
        """The name that a queue's object was made with."""
        if not hops or isinstance(term.expression, ex.Text | ex.Concat):
            return []
        names = list(self._injected(term))
        for origin in self.flow.origins(term) if not names else ():
            if isinstance(origin, Param):
                names += self._behind_parameter(origin, term, hops - 1)
            elif isinstance(origin, Term):
                names += self._made_with(origin, hops - 1)
        return names

    def _made_with(self, origin: Term, hops: int) -> list[Term]:
        site, expression = origin.site, origin.expression
        for step in chain(site) if site else ():
            # Spring's `Message` carries its Kafka topic in a header.
            if name_of(step) == "setheader" and ex.last_name((*step.call.arguments, ex.OPAQUE)[0]) == "TOPIC":
                return [origin.of(step.call.arguments[-1])]
            for match in self.call(step, NamesTopic)[:1]:
                if (written := self.argument(match, match.row.topic)) is not None:
                    return self._behind_handle(origin.of(written), hops) or [origin.of(written)]
        member = site.call.callee if site else expression
        if isinstance(member, ex.Attr) and plain(member.name) in _NAME_MEMBERS:
            return self._behind_handle(origin.of(member.base), hops)
        if isinstance(member, ex.Index) and isinstance(member.key, ex.Text):
            return self._made_with(origin.of(ex.Attr(member.base, member.key.value)), hops)
        return []

    def _injected(self, term: Term) -> Iterator[Term]:
        """A field or a parameter whose decorator names its queue, also through the field's constructor."""
        slots = self._slots(term.expression, term.at)
        slots += [given for slot in slots for given in self._slots(slot.binding.value, slot.at)]
        for match in (match for slot in slots for match in self.decorators(slot, NamesTopic)):
            if (written := self.argument(match, match.row.topic)) is not None:
                yield Term(written, match.at, (), True)

    def _slots(self, expression: ex.Expr | None, at: At) -> list[Slot]:
        meanings = self.resolver.meanings(expression, at) if isinstance(expression, ex.Name | ex.Attr) else ()
        return [meaning.slot for meaning in meanings if isinstance(meaning, Member)]

    def _behind_parameter(self, parameter: Param, term: Term, hops: int) -> list[Term]:
        """What callers pass, or the bean of that name or type beside a method that Spring calls."""
        body, position = parameter
        if callers := list(self.flow.callers(body, body.unit))[:8]:
            outer = (term._replace(frames=(frame, *term.frames)) for frame in callers)
            return [name for passed in outer for name in self._behind_handle(passed, hops)]
        declared, cls = body.facts.parameters[position], Body(body.unit, body.facts.parent)
        if not body.facts.decorators or cls.facts.kind != "class":
            return []
        beans = [method for method in self.resolver.methods(cls) if method.facts.decorators]
        typed = [bean for bean in beans if declared.type and bean.facts.returns == declared.type]
        chosen = [bean for bean in beans if bean.name == declared.name] or (typed if len(typed) == 1 else [])
        return [
            name
            for bean in chosen
            for scope, result in self.resolver.results_of(bean)
            for name in self._behind_handle(Term(result, At(bean.unit, scope, END), (), True), hops)
        ]

    def handlers(self, term: Term | None, methods: Iterable[str]) -> list[Body]:
        """A function, or those methods of a class or an object."""
        bodies = self.functions(term.expression, term.at) if term else []
        return [handler for body in bodies for handler in self.running(body, methods)]

    def running(self, body: Body, methods: Iterable[str]) -> list[Body]:
        """The function itself, or the first of these methods that a class has."""
        if body.facts.kind == "function":
            return [body]
        instance = Instance(self.resolver.whole(body))
        for name in methods:
            named = [method.body for method in self.resolver.methods_named(instance, name)]
            if concrete := [method for method in named if not method.has("abstract")]:
                return concrete
        return []


def declared_in(values: Values) -> list[Body]:
    """The classes and functions that values are or are instances of. `Class<T>` and `List<T>` stand for T."""
    bodies = []
    for value in values:
        if isinstance(value, Class | Instance | Function):
            bodies.append(value.body)
        elif isinstance(value, External) and value.arguments:
            bodies += declared_in(value.arguments[0])
    return list(dict.fromkeys(bodies))


def _end_of_chain(site: Site) -> Site:
    calls = site.unit.facts.calls
    for number in range(site.number + 1, min(site.number + 12, len(calls))):
        if receiver_of(Site(site.unit, number)) == ex.Result(site.number):
            return _end_of_chain(Site(site.unit, number))
    return site


def _name(template: Template, at: At) -> Name:
    """On the JVM, `${key:default}` in a text is filled from the configuration."""
    parts: list[str | Env | None] = []
    for part in template:
        start = 0
        if isinstance(part, str) and at.unit.language in ("java", "kotlin"):
            for placeholder in _PLACEHOLDER.finditer(part):
                parts += filter(None, [part[start : placeholder.start()]])
                parts.append(Env(placeholder[1], placeholder[2], True) if placeholder[1] else None)
                start = placeholder.end()
        if isinstance(part, str):
            parts += [part[start:]] if part[start:] or not start else []
        else:
            parts.append(part if isinstance(part, Env) else None)
    return tuple(parts)
