"""The calls and declarations of one file that name a queue or a topic."""

from collections.abc import Iterator
from dataclasses import replace

from graph_model import expressions as ex
from graph_model.payloads import NO_PAYLOAD, Payload
from ingest.link.finders import Finder
from ingest.link.libraries import Match
from ingest.link.libraries.roles.messaging import Consumes, Publishes, TopicRow
from ingest.link.libraries.row import listed
from ingest.link.program import Program
from ingest.link.wire.messaging.reading import Reader
from ingest.link.wire.messaging.records import BINDS, CONSUMES, PUBLISHES, Action, Name, TopicUse
from ingest.link.wire.payloads import sides
from ingest.resolve.terms import Frame, Term
from ingest.resolve.units import At, Body, Unit

_CLASS = "<class>"  # As a topic: that of the enclosing class's decorator.


def find_topic_uses(program: Program, unit: Unit) -> Iterator[TopicUse]:
    code = Reader(program)
    for match in code.matches(unit, TopicRow) if unit.role != "vendored" else ():
        if match.row.each is None:
            yield from _uses(code, match, None)
        elif entries := code.given(match, match.row.each):
            items = code.items(entries)
            written = [item for item in items if code.is_written_out(item)]
            yield from (use for entry in written for use in _uses(code, match, entry))
            # A list that is built up cannot be followed, so the file's objects of that shape stand for it.
            for entry in _shaped_like_entries(unit, match.row) if len(written) < len(items) else ():
                yield from _uses(code, replace(match, confidence="inferred", at=entry.at), entry)


def _shaped_like_entries(unit: Unit, row: TopicRow) -> Iterator[Term]:
    facts = unit.facts
    waiting = [(one.value, At(unit, one.origin, one.line)) for one in facts.bindings if one.value]
    waiting += ((given, At(unit, call.scope, call.line)) for call in facts.calls for given in call.arguments)
    waiting += ((result, At(unit, at, scope.line)) for scope in facts.scopes for at, result in scope.results)
    for expression, at in waiting:  # It grows meanwhile.
        if isinstance(expression, ex.Entries) and (row.key or row.topic) in dict(expression.entries):
            yield Term(expression, at)
        else:
            waiting += ((inner, at) for inner in ex.inner_expressions(expression))


def _uses(code: Reader, match: Match[TopicRow], entry: Term | None) -> Iterator[TopicUse]:
    row, program = match.row, code.program
    action: Action = (
        PUBLISHES if isinstance(row, Publishes) else CONSUMES if isinstance(row, Consumes) else BINDS
    )
    topic = _topic_of_class(code, match) if row.topic == _CLASS else code.given(match, row.topic, entry)
    key, queue = code.given(match, row.key, entry), code.given(match, row.queue, entry)
    if match.site and len(match.site.call.arguments) < row.key_from:
        key = None
    elif key is None and row.key is not None and action == PUBLISHES:
        key = Term(ex.OPAQUE, match.at)
    if topic is None and row.default:
        topic = Term(ex.Text(row.default), match.at)
    if topic and key and action == PUBLISHES and code.flow.texts(topic) == [("",)]:
        topic, key = key, None  # An exchange with no name routes to the queue that the key names.
    handlers = _handlers(code, match)
    if topic is None or handlers is None:
        return
    for name, decided in code.names(topic):
        # A wrapper's caller decides the topic and the key together.
        for key_name, keyed in code.names(key and key._replace(frames=key.frames or decided.frames)) or [
            ((), decided)
        ]:
            outermost = max(decided, keyed, key=lambda term: len(term.frames))
            at = _where(outermost, match)
            actor = program.actor(match.body.header if match.body else at)
            queues: list[Name] = [queue_name for queue_name, _ in code.names(queue)]
            for source in handlers or [actor]:
                payload = _payload(code, match, handlers.get(source), outermost.frames)
                for queue_name in queues or [()]:
                    yield TopicUse(
                        action, row.system or row.library, name, source, at.place, at.unit.role,
                        match.confidence, key_name, queue_name, row.setting, is_handler=source in handlers,
                        payload=payload,
                    )  # fmt: skip


def _payload(
    code: Reader, match: Match[TopicRow], handler: Body | None, frames: tuple[Frame, ...]
) -> Payload:
    if handler:
        return Payload(expects=sides.taken_by(code, handler))
    if match.site and isinstance(match.row, Publishes):
        return Payload(sides.sent_by(code, match.site, frames))
    if match.site and isinstance(match.row, Consumes):
        return Payload(expects=sides.received_by(code, match.site))
    return NO_PAYLOAD


def _where(decided: Term, match: Match[TopicRow]) -> At:
    """The outermost caller that it took to know the name. Other frames lead into what only makes a name."""
    at = match.at
    functions = (frame.function.body for frame in decided.frames)
    actor = at.unit.acting_definition(at.scope)
    is_wrapped = any(
        body.unit is at.unit and at.unit.acting_definition(body.scope) == actor for body in functions
    )
    return decided.frames[0].site.at if is_wrapped else at


def _handlers(code: Reader, match: Match[TopicRow]) -> dict[str, Body] | None:
    """By id. None for a class whose methods say for themselves what they take."""
    row = match.row
    if not isinstance(row, Consumes):
        return {}
    if match.body is None:
        bodies = code.handlers(code.given(match, row.handler), listed(row.method))
    else:
        bodies = code.running(match.body, listed(row.method))
        members = code.resolver.methods(match.body) if not bodies else []
        if any(one.row.topic == _CLASS for member in members for one in code.decorators(member, Consumes)):
            return None
    return {id: body for body in bodies if (id := code.program.id_of(body))}


def _topic_of_class(code: Reader, match: Match[TopicRow]) -> Term | None:
    cls = match.body and Body(match.body.unit, match.body.facts.parent)
    marks = code.decorators(cls, Consumes) if cls else []
    return next((topic for mark in marks if (topic := code.given(mark, mark.row.topic))), None)


TOPIC_USES = Finder("topics", TopicUse, find_topic_uses)
