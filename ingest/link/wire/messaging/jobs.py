"""Background jobs: the code that enqueues one, and the code that performs it."""

import re
from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.graph import Confidence
from ingest.link.finders import Finder
from ingest.link.libraries import Match, name_of, receiver_of
from ingest.link.libraries.catalog import catalog_of
from ingest.link.libraries.roles.messaging import Enqueues, MessageRow, Performs
from ingest.link.libraries.row import RECEIVER, listed
from ingest.link.program import Program
from ingest.link.wire.messaging.celery import celery_settings
from ingest.link.wire.messaging.reading import Reader, declared_in
from ingest.link.wire.messaging.records import CONSUMES, PUBLISHES, MessageUse
from ingest.resolve.terms import Term
from ingest.resolve.units import Body, Site, Unit

_JOB_NAME = re.compile(r"[\w.:\\/-]{1,200}")
_QUEUE_FIELDS = ("@queue", "queue")


def find_jobs(program: Program, unit: Unit) -> Iterator[MessageUse]:
    if unit.role in ("test", "generated", "vendored"):
        return
    jobs = _Jobs(program)
    for match in jobs.matches(unit, Performs):
        if match.body:
            yield from jobs.performed(match.body, match.row, match.confidence)
    for call in jobs.matches(unit, Enqueues):
        if call.row.job != RECEIVER:
            yield from jobs.enqueued(call)
    yield from jobs.enqueued_by_own_methods(unit)
    yield from celery_settings(jobs, unit)


class _Jobs(Reader):
    def enqueued(self, match: Match[Enqueues]) -> Iterator[MessageUse]:
        row, given = match.row, self.given(match, match.row.job)
        if given is None:
            return
        jobs = [job for item in self.items(given) for job in self._jobs_in(item)]
        for job in jobs:
            declared = self._declaration(job, row)
            performed = list(self.performed(job, declared.row if declared else row, match.confidence))
            yield from (self._published(match, use.name, use.identity) for use in performed[:1])
            yield from performed if not declared else ()
        for name, decided in self.names(given) if not jobs else ():
            if len(name) == 1 and isinstance(name[0], str) and _JOB_NAME.fullmatch(name[0]):
                at = decided.frames[0].site.at if decided.frames else match.at
                yield self._published(Match(row, match.name, match.confidence, at, match.site), name[0], "")

    def enqueued_by_own_methods(self, unit: Unit) -> Iterator[MessageUse]:
        """A library adds these to each job, so the job's declaration is the evidence, and not the callee."""
        catalog = catalog_of(self.program.settings, unit.language)
        for number, call in enumerate(unit.facts.calls if catalog.has("call", Enqueues) else ()):
            for row in catalog.named("call", name := ex.last_name(call.callee), Enqueues):
                site = Site(unit, number)
                # Laravel's `$this->dispatch(...)` enqueues another job.
                is_another = unit.language == "php" and receiver_of(site) == ex.SELF
                if not isinstance(row, Enqueues) or row.job != RECEIVER or is_another:
                    continue
                for job in self._receivers(site):
                    if declared := self._declaration(job, row):
                        match = Match(row, name, declared.confidence, site.at, site)
                        yield self._published(match, *self._named(job, declared.row))

    def performed(self, job: Body, row: MessageRow, confidence: Confidence) -> Iterator[MessageUse]:
        name, identity = self._named(job, row)
        for method in self.running(job, listed(row.method)) if name else ():
            yield MessageUse(
                CONSUMES, row.system or row.library, name, identity, self.program.actor(method.header),
                method.header.place, confidence, self._queue_of(job, row),
            )  # fmt: skip

    def _published(self, match: Match[Enqueues], name: str, identity: str) -> MessageUse:
        row, source = match.row, self.program.actor(match.at)
        queue = self._text(self.given(match, row.queue))
        return MessageUse(
            PUBLISHES,
            row.system or row.library,
            name,
            identity,
            source,
            match.at.place,
            match.confidence,
            queue,
        )

    def _text(self, term: Term | None) -> str:
        names = self.names(term)
        parts = (
            [part if isinstance(part, str) else part and part.default for part in names[0][0]]
            if names
            else []
        )
        return "".join(map(str, parts)) if len(names) == 1 and all(parts) else ""

    def _declaration(self, job: Body, row: MessageRow) -> Match[Performs] | None:
        bases = self.bases(job, Performs) if job.facts.kind == "class" else []
        system = row.system or row.library
        declared = (*self.decorators(job, Performs), *bases)
        return next((match for match in declared if (match.row.system or match.row.library) == system), None)

    def _receivers(self, site: Site) -> list[Body]:
        receiver = receiver_of(site)
        if receiver is not None:
            return self._jobs_in(Term(receiver, site.at))
        around = (Body(site.unit, index) for index in site.unit.enclosing(site.call.scope))
        return [self.resolver.whole(body) for body in around if body.facts.kind == "class"][:1]

    def _jobs_in(self, term: Term) -> list[Body]:
        """The `Job` of `Job`, `new Job()`, `Job.set(wait: 1)` and `job.s(1)`."""
        if bodies := declared_in(self.values(term.expression, term.at)):
            return bodies
        made = [origin.site for origin in self.flow.origins(term) if isinstance(origin, Term) and origin.site]
        return [job for site in made for job in self._chained(site)]

    def _chained(self, site: Site) -> list[Body]:
        while isinstance(receiver := receiver_of(site), ex.Result):
            if bodies := declared_in(self.values(receiver, site.at)):
                return bodies
            site = Site(site.unit, receiver.call)
        if receiver is None:
            return self._receivers(site) if name_of(site) in ("new", "set") else []
        return declared_in(self.values(receiver, site.at))

    def _named(self, job: Body, row: MessageRow) -> tuple[str, str]:
        definition, unit = job.definition, job.unit
        if definition is None:
            return "", ""
        name = definition.qualified_name
        if unit.language == "python" and (not isinstance(row, Performs) or row.full_name):
            path = unit.file.removeprefix(unit.modules.project_of(unit)).removeprefix("/src").strip("/")
            name = f"{path.removesuffix('.py').removesuffix('/__init__').replace('/', '.')}.{name}"
        if isinstance(row, Performs) and (declared := self._declaration(job, row)):
            name = self._text(self.given(declared, row.name) or self._field(job, (row.name,))) or name
        return name, "" if row.shared else self.program.id_of(job) or ""

    def _field(self, cls: Body, names: tuple[object, ...]) -> Term | None:
        slots = (slot for name in names if isinstance(name, str) for slot in cls.unit.slots(cls.scope, name))
        values = (Term(slot.binding.value, slot.at) for slot in slots if slot.binding.value is not None)
        return next(values, None) if cls.facts.kind == "class" else None

    def _queue_of(self, job: Body, row: MessageRow) -> str:
        """From its decorator, from a field, or from a call in its class such as `queue_as :low`."""
        declared = self._declaration(job, row)
        given = declared and self.given(declared, declared.row.queue)
        for number, call in enumerate(
            job.unit.facts.calls if job.facts.kind == "class" and not given else ()
        ):
            if call.scope == job.scope and ex.last_name(call.callee) in ("queue_as", "sidekiq_options"):
                written = (*call.arguments, dict(call.keywords).get("queue"))[0]
                given = Term(written, Site(job.unit, number).at) if written else given
        return self._text(given or self._field(job, _QUEUE_FIELDS))


JOBS = Finder("jobs", MessageUse, find_jobs)
