"""The payload of a call that sends or receives, and of a function that takes messages."""

from itertools import islice

from graph_model import expressions as ex
from graph_model.payloads import ROOT, Payload, Shape
from ingest.link.libraries import Matcher, receiver_of
from ingest.link.libraries.roles.payloads import MarksBody
from ingest.link.wire.payloads.read import Read, Seeds, Value
from ingest.link.wire.payloads.scopes import function_around
from ingest.link.wire.payloads.types import has_fields
from ingest.link.wire.payloads.written import Written
from ingest.resolve.terms import Frame
from ingest.resolve.units import Body, Site, Slot
from ingest.resolve.values import Instance, Member

_MAX_CALLERS = 12
_INJECTED = ("Service", "Services", "Context", "Handler", "Repository", "Client", "Options", "Settings")


def of_request(code: Matcher, site: Site, frames: tuple[Frame, ...], has_body: bool) -> Payload:
    """`frames` are the calls of the wrappers around it."""
    read, function = Read(code), function_around(site.at)
    value = read.follow(function, {site: Value()})
    for frame in reversed(frames):
        if value and frame.function.body == function:
            function = function_around(frame.site.at)
            value = read.follow(function, {frame.site: value})
    # The callers of a client's function read what it gives. The graph has the reads of a type's fields.
    if value and not value.is_typed and function.definition and (value.path or value.members):
        for frame in islice(code.flow.callers(function, function.unit), _MAX_CALLERS):
            read.follow(function_around(frame.site.at), {frame.site: value})
    return Payload(sent_by(code, site, frames) if has_body else None, read.shape())


def of_declared_request(code: Matcher, method: Body) -> Payload:
    """An interface's method, which a library implements."""
    written, read = Written(code), Read(code)
    if (body := body_parameter(code, method, is_implicit=True)) and body.binding.type:
        written.add_type(body.binding.type, body.at)
    read.typed(Value(ROOT), code.values(method.facts.returns, method.header))
    return Payload(written.shape(), read.shape())


def sent_by(code: Matcher, site: Site, frames: tuple[Frame, ...]) -> Shape | None:
    written = Written(code)
    written.add_body_of(site, frames)
    return written.shape()


def received_by(code: Matcher, site: Site) -> Shape | None:
    """Messages come out of the call's result, or out of the consumer that it subscribes."""
    read = Read(code)
    seeds: Seeds = {site: Value()}
    if isinstance(consumer := receiver_of(site), ex.Name) and "consumer" in consumer.id.lower():
        meanings = code.resolver.lookup(consumer.id, site.at)
        seeds |= {meaning.slot: Value() for meaning in meanings if isinstance(meaning, Member)}
        seeds[consumer.id] = Value()
    read.follow(function_around(site.at), seeds)
    return read.shape()


def taken_by(code: Matcher, handler: Body) -> Shape | None:
    """Of a function that a library calls with each message."""
    read, body = Read(code), body_parameter(code, handler, is_implicit=True)
    read.follow(handler, {body: Value(ROOT)} if body else dict.fromkeys(parameters_of(handler), Value()))
    return read.shape()


def of_class(code: Matcher, message: Body) -> Shape | None:
    read = Read(code)
    read.typed(Value(ROOT), (Instance(message),))
    return read.shape()


def parameters_of(function: Body) -> list[Slot]:
    return [function.unit.slots(function.scope, one.name)[0] for one in function.facts.parameters]


def body_parameter(code: Matcher, function: Body, is_implicit: bool) -> Slot | None:
    """The one that is marked. With `is_implicit`, also the only one whose type is a class of data."""
    plain = []
    for slot, parameter in zip(parameters_of(function), function.facts.parameters, strict=True):
        for mark in code.decorators(slot, MarksBody):
            return None if mark.site and mark.site.call.arguments else slot  # `@Body("id")` is one key.
        if ex.last_name(parameter.type or ex.OPAQUE) == "Json":
            return slot
        is_injected = parameter.decorators or isinstance(parameter.default, ex.Result)
        if is_implicit and not is_injected and _is_body(code, slot):
            plain.append(slot)
    return plain[0] if len(plain) == 1 else None


def _is_body(code: Matcher, parameter: Slot) -> bool:
    """Frameworks inject services through parameters too. In Python an alias or `Annotated` says so."""
    name, values = parameter.binding.name, code.values(parameter.binding.type, parameter.at)
    type = ex.last_name(parameter.binding.type or ex.OPAQUE)
    if not has_fields(values) or type.endswith(_INJECTED):
        return False
    if isinstance(values[0], Instance) and values[0].body.name != type:
        return False
    text = code.program.tree.text(parameter.unit.file)
    return not any(f"{name}: Annotated[{type}, {mark}" in text for mark in ("Depends", "Security", "Query"))
