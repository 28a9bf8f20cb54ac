"""The settings by which Celery routes tasks to queues, and starts them on a schedule."""

import re
from collections.abc import Iterator

from graph_model import expressions as ex
from ingest.link.wire.messaging.reading import Reader
from ingest.link.wire.messaging.records import BINDS, PUBLISHES, MessageUse
from ingest.resolve.terms import Term
from ingest.resolve.units import At, Unit

_SETTING = re.compile(r"(?:celery_?)?(?:(task_routes|(?<=celery_)routes)|beat_schedule)", re.IGNORECASE)


def celery_settings(code: Reader, unit: Unit) -> Iterator[MessageUse]:
    for name, table in _assignments(unit) if unit.language == "python" else ():
        is_routing = name.lower().endswith("routes")
        for key, entry in _rows(code, table):
            wanted = code.flow.entry(entry, "queue" if is_routing else "task")
            texts = code.flow.texts_of(wanted) if wanted else code.flow.texts(entry)
            if len(texts) == 1 and len(texts[0]) == 1 and isinstance(text := texts[0][0], str):
                source, place = code.program.actor(table.at), table.at.place
                if not is_routing:
                    yield MessageUse(PUBLISHES, "celery", text, "", source, place)
                elif key:
                    yield MessageUse(BINDS, "celery", key, "", source, place, queue=text)


def _assignments(unit: Unit) -> Iterator[tuple[str, Term]]:
    """As a variable, as a member of `app.conf`, as a keyword of `update`, or in a map of settings."""
    facts = unit.facts
    written = [(one.name, one.value, one.origin, one.line) for one in facts.bindings]
    written += ((ex.last_name(one.target), one.value, one.scope, one.line) for one in facts.stores)
    written += ((*pair, call.scope, call.line) for call in facts.calls for pair in call.keywords)
    written += [
        (*pair, scope, line)
        for name, value, scope, line in written
        if isinstance(value, ex.Entries) and "celery" in name.lower()
        for pair in value.entries
    ]
    for name, value, scope, line in written:
        if value is not None and len(name) > 10 and _SETTING.fullmatch(name):
            yield name, Term(value, At(unit, scope, line))


def _rows(code: Reader, table: Term) -> Iterator[tuple[str, Term]]:
    """Of a map, or of the ordered form: a tuple that holds a list of pairs."""
    for origin in code.flow.origins(table):
        if isinstance(origin, Term) and isinstance(written := origin.expression, ex.Entries):
            yield from ((key, origin.of(value)) for key, value in written.entries)
        elif isinstance(origin, Term) and isinstance(written := origin.expression, ex.Items):
            if len(written.items) == 2 and isinstance(first := written.items[0], ex.Text):
                yield first.value, origin.of(written.items[1])
            else:
                literals = (item for item in written.items if isinstance(item, ex.Items | ex.Entries))
                yield from (row for item in literals for row in _rows(code, origin.of(item)))
