"""Spring Cloud Stream's functions: a bean `f` has the channels `f-in-0` and `f-out-0`."""

from collections.abc import Iterator

from graph_model import expressions as ex
from ingest.link.finders import Finder
from ingest.link.program import Program
from ingest.link.wire.messaging.records import CONSUMES, PUBLISHES, Action, TopicUse
from ingest.resolve.annotations import annotations
from ingest.resolve.units import Body, Unit

SYSTEM = "spring-stream"
_SETTING = "spring.cloud.stream.bindings.{}.destination"
_CHANNELS: dict[str, tuple[tuple[Action, str], ...]] = {
    "Consumer": ((CONSUMES, "in-0"),),
    "Supplier": ((PUBLISHES, "out-0"),),
    "Function": ((CONSUMES, "in-0"), (PUBLISHES, "out-0")),
    "BiConsumer": ((CONSUMES, "in-0"), (CONSUMES, "in-1")),
    "BiFunction": ((CONSUMES, "in-0"), (CONSUMES, "in-1"), (PUBLISHES, "out-0")),
}


def find_stream_functions(program: Program, unit: Unit) -> Iterator[TopicUse]:
    for index, scope in enumerate(unit.scopes if unit.language in ("java", "kotlin") else ()):
        body = Body(unit, index)
        shapes = [scope.returns, *(base.type for base in scope.bases)] if scope.decorators else []
        kind = next((name for shape in shapes if shape and (name := _kind(shape)) in _CHANNELS), None)
        for mark in annotations(program.flow, body) if kind else ():
            if mark.name not in ("Bean", "PollableBean", "Component", "Service"):
                continue
            bean = mark.text("name", "value") or body.name[:1].lower() + body.name[1:]
            methods = program.resolver.methods(body) if scope.kind == "class" else []
            run = next((method for method in methods if method.name in ("accept", "apply", "get")), body)
            for action, channel in _CHANNELS[str(kind)]:
                yield TopicUse(
                    action, SYSTEM, (f"{bean}-{channel}",), program.actor(run.header), mark.site.at.place,
                    unit.role, setting=_SETTING, needs_setting=True, is_handler=True,
                )  # fmt: skip


def _kind(shape: ex.Expr) -> str:
    """Kotlin has types of its own for functions."""
    if not isinstance(shape, ex.Signature):
        return ex.last_name(shape)
    return (
        "Supplier"
        if not shape.parameters
        else "Consumer"
        if ex.last_name(shape.returns) == "Unit"
        else "Function"
    )


STREAM_FUNCTIONS = Finder("stream functions", TopicUse, find_stream_functions)
