"""From a call that sends a request, out through its wrappers to each place that decides the path."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ingest.link.wire.clients.index import TEXTS_KEPT
from ingest.link.wire.clients.url_flow import UrlFlow, before_query
from ingest.resolve.flow import Template, spelled
from ingest.resolve.origins import MAX_FRAMES
from ingest.resolve.terms import Frame, Param
from ingest.resolve.units import At, Body

_MOST_CALLS = 4000  # Chains of callers tried for one call.
_MOST_VAIN_STEPS = 50_000  # Spent on those chains that gave no path.
_MOST_SUBCLASSES = 300
_MOST_URLS = 16  # For one chain.
_MOST_TRIED = 2  # How far to go for a segment that a caller may spell out, and
_MOST_SAMPLED = 8  # how many callers to ask for a base URL or a method.
_USUAL_START = re.compile(r"^(\w+:)?//[^/]*|\b(api|rest|v[\d.]+|json)\b")
_IDENTIFIER = re.compile(r"(?i)(id|ids|uid|slug|key|number|index|page|limit|token|hash)$")


class Reading(NamedTuple):
    """What a call sends when it is reached through some chain of callers."""

    verbs: Sequence[str]
    urls: Sequence[Template]
    open_verb: Param | None = None  # A parameter that may decide the verb.


class Traced(NamedTuple):
    verb: str
    url: Template
    at: At
    frames: tuple[Frame, ...]
    narrower: "tuple[Traced, ...]" = ()


class Tracer:
    def __init__(self, flow: UrlFlow, at: At, read: Callable[[tuple[Frame, ...]], Reading]) -> None:
        self._flow = flow
        self._at = at
        self._read = read
        self._budget = _MOST_CALLS
        self._vain_steps = 0

    def here(self) -> list[Traced]:
        """Without going to any caller."""
        self._budget = 0
        return self.trace()

    def trace(
        self, frames: tuple[Frame, ...] = (), tries: int = _MOST_TRIED, subclass: Body | None = None
    ) -> list[Traced]:
        self._budget -= 1
        self._flow.enter(self._at, frames, subclass)
        steps = self._flow.steps_in_all
        reading = self._read(frames)
        if not any(map(says_path, reading.urls)):
            self._vain_steps += self._flow.steps_in_all - steps
        varies = self._flow.depends_on_receiver
        at = frames[0].site.at if frames else self._at
        urls = list(reading.urls[:_MOST_URLS])
        here = [Traced(verb, url, at, frames) for verb in reading.verbs for url in urls]
        parameters = [part for url in urls for part in before_query(url) if isinstance(part, Param)]
        pathless = [part for url in urls if not says_path(url) for part in url if isinstance(part, Param)]
        if pathless:
            # Where the last part leads nowhere, as an id does, an enclosing factory may give the path.
            bodies = dict.fromkeys(part.body for part in reversed(pathless))
            return next(filter(None, (list(self._outer(body, frames, tries)) for body in bodies)), here)
        if varies and tries and (specific := self._by_receiver(at, here, frames)):
            return specific
        segments = [part for part in parameters if not any(url[0] == part for url in urls)]
        segments = [part for part in segments if not _IDENTIFIER.search(_name(part))]
        if segments and tries and (outer := list(self._outer(segments[-1].body, frames, tries - 1))):
            longer = [one for one in outer if _length(one.url) > max(map(_length, urls))]
            if longer or reading.open_verb:
                return [one if one in longer else one._replace(at=at) for one in outer]
            if spelt := [one for one in outer if _letters(one.url) > max(map(_letters, urls))]:
                narrower = (*spelt, *(one._replace(at=at) for one in outer if one not in spelt))
                here = [one._replace(narrower=narrower) for one in here]
        # The path is known here, so the request is this code's even if callers give its base or its verb.
        start = next((url[0] for url in urls if isinstance(url[0], Param)), reading.open_verb)
        if isinstance(start, Param) and tries and not any(one.narrower for one in here):
            outer = list(self._outer(start.body, frames, tries - 1, _MOST_SAMPLED))
            return [one._replace(at=at) for one in outer] or here
        return here

    def _by_receiver(self, at: At, here: list[Traced], frames: tuple[Frame, ...]) -> list[Traced]:
        """A method of a base class, as each caller's subclass or instance makes it."""
        bodies = (Body(at.unit, index) for index in at.unit.enclosing(at.scope))
        method = next((body for body in bodies if body.facts.kind == "function" and body.definition), None)
        cls = self._flow.class_around(at)
        if method is None or cls is None:
            return []
        general = {_path(one.url) for one in here}
        by_caller: dict[At, list[Traced]] = {}
        for one in self._outer(method, frames, 0):
            by_caller.setdefault(one.at, []).append(one)
        specific = [
            one for own in by_caller.values() if {_path(one.url) for one in own} != general for one in own
        ]
        # A subclass may have only callers that take it for its base, or that are not known at all.
        known = {_path(one.url) for one in specific}
        for subclass in self._flow.resolver.subclasses(cls)[:_MOST_SUBCLASSES]:
            if subclass.unit.role != "test" and not self._flow.resolver.own_slots(subclass, method.name):
                inherited = self.trace(frames, 0, subclass)
                specific += (one for one in inherited if _path(one.url) not in known)
        return specific

    def _outer(
        self, body: Body, frames: tuple[Frame, ...], tries: int, most: int = _MOST_CALLS
    ) -> Iterator[Traced]:
        if len(frames) >= MAX_FRAMES or any(frame.function.body == body for frame in frames):
            return
        if self._budget <= 0:  # Asking for the callers would have the file linked again as they change.
            return
        informing = None if most == _MOST_CALLS else body.unit
        for frame in list(self._flow.callers(body, informing))[:most]:
            if (
                self._budget > 0
                and self._vain_steps < _MOST_VAIN_STEPS
                and all(frame.site != inner.site for inner in frames)
                and self._flow.may_run(frame)
            ):
                yield from self.trace((frame, *frames), tries)


def _path(url: Template) -> str:
    return re.sub(r"^(\w+:)?//[^/]*|^(\{\})+", "", spelled(url, "{}").partition("?")[0])


def says_path(url: Template) -> bool:
    """More than a host and a prefix that any API may have."""
    return _has_own_word(spelled(url, " "))


@lru_cache(maxsize=TEXTS_KEPT)
def _has_own_word(url: str) -> bool:
    return re.search(r"[^\W\d]", _USUAL_START.sub("", url.partition("?")[0])) is not None


def _length(url: Template) -> int:
    return len([segment for segment in _path(url).split("/") if segment])


def _letters(url: Template) -> int:
    return len(re.findall(r"[^\W\d]", _path(url)))


def _name(parameter: Param) -> str:
    return parameter.body.facts.parameters[parameter.position].name
