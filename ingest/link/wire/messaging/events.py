"""Messages that are known by their class: those of mediators, typed buses and event dispatchers."""

from collections.abc import Iterator
from itertools import islice

from graph_model import expressions as ex
from graph_model.graph import Confidence
from graph_model.payloads import NO_PAYLOAD, Payload
from ingest.link.finders import Finder
from ingest.link.libraries import Match
from ingest.link.libraries.roles.messaging import Emits, Listens, MessageRow
from ingest.link.libraries.row import listed
from ingest.link.program import Program
from ingest.link.wire.messaging.reading import Reader, declared_in
from ingest.link.wire.messaging.records import CONSUMES, PUBLISHES, MessageUse
from ingest.link.wire.named_calls import calls_named
from ingest.link.wire.payloads.sides import of_class
from ingest.resolve.terms import Param, Term
from ingest.resolve.units import At, Body, Unit
from ingest.resolve.values import External, Instance, TypeVariable

_MAX_WRAPPERS = 3
_MAX_CALLERS = 200
_LARAVEL = Listens(system="laravel-event", method=("handle", "__invoke"))


def find_events(program: Program, unit: Unit) -> Iterator[MessageUse]:
    if unit.role in ("test", "generated", "vendored"):
        return
    events = _Events(program)
    for sending in events.matches(unit, Emits):
        yield from events.emitted(sending)
    for match in (*events.matches(unit, Listens), *_laravel_listeners(unit)):
        for message, handler in events.listened(match):
            yield from events.consumed(match, message, handler)
    yield from events.made_for_others(unit)
    for message, handler in events.listed_by_provider(unit):
        yield from events.consumed(Match(_LARAVEL, "listen", "exact", handler.header), message, handler)


def _laravel_listeners(unit: Unit) -> Iterator[Match[Listens]]:
    """Laravel takes each `handle...` and `__invoke` of a class in a Listeners folder for a listener."""
    is_listener = unit.language == "php" and "/Listeners/" in unit.file
    for body in (Body(unit, index) for index in range(len(unit.scopes) if is_listener else 0)):
        if (
            body.facts.kind == "function"
            and body.name.startswith(("handle", "__invoke"))
            and body.has("public")
        ):
            yield Match(_LARAVEL, body.name, "exact", body.header, body=body)


class _Events(Reader):
    def emitted(self, match: Match[Emits]) -> Iterator[MessageUse]:
        row, given = match.row, self.given(match, match.row.message)
        for message, at in dict.fromkeys(self._sent(given, match.at, _MAX_WRAPPERS)) if given else ():
            ancestors = (a.body for a in self.resolver.ancestors(message)[1:] if isinstance(a, Instance))
            yield MessageUse(
                PUBLISHES, _system(row), *self._named(message, row), self.program.actor(at), at.place,
                match.confidence, ancestors=tuple(self._named(ancestor, row) for ancestor in ancestors),
                payload=Payload(of_class(self, message)) if row.shared else NO_PAYLOAD,
            )  # fmt: skip

    def _sent(self, term: Term, at: At, wrappers: int) -> list[tuple[Body, At]]:
        """A wrapper that takes a base type sends what its callers pass."""
        sent = []
        declared = self._classes(term)
        for origin in self.flow.origins(term):
            if isinstance(origin, Term):
                sent += [(message, at) for message in self._classes(origin) or declared]
            elif isinstance(origin, Param):
                callers = islice(
                    self.flow.callers(origin.body, origin.body.unit), _MAX_CALLERS * bool(wrappers)
                )
                passed = [
                    found
                    for frame in callers
                    if all(frame.site != other.site for other in term.frames)
                    for found in self._sent(
                        term._replace(frames=(frame, *term.frames)), frame.site.at, wrappers - 1
                    )
                ]
                others = [(message, where) for message, where in passed if message not in declared]
                is_wrapper = others and len(others) == len(passed)
                sent += others + [(message, at) for message in declared if not is_wrapper]
        is_named = isinstance(term.expression, ex.Typed)  # MassTransit makes a message of an interface.
        return [(message, where) for message, where in sent if is_named or not _is_abstract(message)]

    def _classes(self, term: Term) -> list[Body]:
        bodies = declared_in(self.values(term.expression, term.at))
        return [body for body in bodies if body.facts.kind == "class" and body.definition]

    def listened(self, match: Match[Listens]) -> Iterator[tuple[Body, Body]]:
        """Each message with a function that takes it."""
        row, methods = match.row, listed(match.row.method)
        if match.body is None:
            handlers = self.handlers(self.given(match, row.handler), methods)
        else:
            handlers = [] if _is_abstract(match.body) else self.running(match.body, methods)
        if named := self._named_messages(match):
            for message in named:
                fitting = [handler for handler in handlers if message in self._taken_by(handler)]
                for handler in fitting or (handlers if len(handlers) == 1 else []):
                    yield message, handler
        else:
            yield from ((message, handler) for handler in handlers for message in self._taken_by(handler))

    def listed_by_provider(self, unit: Unit) -> Iterator[tuple[Body, Body]]:
        """Laravel's `$listen = [Event::class => [Listener::class]]`."""
        for binding in unit.facts.bindings if unit.language == "php" else ():
            if binding.name == "listen" and isinstance(binding.value, ex.Entries):
                at = At(unit, binding.origin, binding.line)
                for key, listeners in binding.value.entries:
                    name = key.removesuffix("::class").rpartition("\\")[2]
                    written = (
                        use.expression for use in unit.facts.uses if ex.last_name(use.expression) == name
                    )
                    for message in self._classes(Term(next(written, ex.Name(name)), at)):
                        for listener in self.items(Term(listeners, at)):
                            yield from ((message, one) for one in self.handlers(listener, _LARAVEL.method))

    def _named_messages(self, match: Match[Listens]) -> list[Body]:
        if match.site is not None:
            given = self.given(match, match.row.message)
            terms = self.items(given) if given else []
            if match.body and match.row.message == 0:  # `@EventsHandler(A, B)`.
                terms += (Term(other, match.at) for other in match.site.call.arguments[1:])
            return [message for term in terms for message in self._classes(term)]
        if match.body is None or not match.row.base:
            return []
        # A class may take several messages through one generic interface, which is one ancestor.
        cls = self.resolver.whole(match.body)
        bases = [*(base for base, _ in self.resolver.bases(cls)), *self.resolver.ancestors(cls)[1:]]
        generic = (base for base in bases if base.arguments and _name_of(base) == match.name)
        given_types = (
            value for base in generic for value in base.arguments[0] if not isinstance(value, TypeVariable)
        )
        return [body for body in declared_in(tuple(given_types)) if body.facts.kind == "class"]

    def _taken_by(self, handler: Body) -> list[Body]:
        first = handler.facts.parameters[0].type if handler.facts.parameters else None
        return self._classes(Term(first, handler.header)) if first else []

    def consumed(self, match: Match[Listens], message: Body, handler: Body) -> Iterator[MessageUse]:
        system, (name, identity) = _system(match.row), self._named(message, match.row)
        source = self.program.actor(handler.header)
        # Only a message that is matched by its name can have another class on each side.
        shape = of_class(self, message) if match.row.shared else None
        yield MessageUse(
            CONSUMES, system, name, identity, source, handler.header.place, match.confidence,
            payload=Payload(expects=shape),
        )  # fmt: skip
        # An outbox or an aggregate's list of events stands between the two, and no value shows it.
        guess: Confidence = "inferred"
        for maker in (message, *self.resolver.constructors(message)):
            for site, _ in islice(self.resolver.calls_of(maker, message.unit), _MAX_CALLERS):
                if self._classes(Term(ex.Result(site.number), site.at)) == [message]:
                    actor, place = self.program.actor(site.at), site.at.place
                    yield MessageUse(
                        PUBLISHES, system, name, identity, actor, place, guess, is_construction=True,
                        payload=Payload(shape),
                    )  # fmt: skip

    def made_for_others(self, unit: Unit) -> Iterator[MessageUse]:
        """Another program may handle its own copy of the class, so the handler cannot find these."""
        for site in calls_named(unit, r"\w+(event|command|message)") if unit.language == "csharp" else ():
            for message in (
                self._classes(Term(ex.Result(site.number), site.at)) if site.call.form == "new" else ()
            ):
                ancestors = (
                    a.body.name for a in self.resolver.ancestors(message)[1:] if isinstance(a, Instance)
                )
                yield MessageUse(
                    PUBLISHES, "", message.name, "", self.program.actor(site.at), site.at.place, "inferred",
                    ancestors=tuple((name, "") for name in ancestors), is_construction=True,
                    payload=Payload(of_class(self, message)),
                )  # fmt: skip

    def _named(self, message: Body, row: MessageRow) -> tuple[str, str]:
        if row.shared or message.definition is None:
            return message.name, ""
        return message.definition.qualified_name, self.program.id_of(message) or ""


def _system(row: MessageRow) -> str:
    return row.system or row.library


def _name_of(base: Instance | External) -> str:
    return base.name if isinstance(base, External) else base.body.name


def _is_abstract(body: Body) -> bool:
    return body.facts.kind == "class" and (body.has("abstract") or body.has("interface"))


EVENTS = Finder("events", MessageUse, find_events)
