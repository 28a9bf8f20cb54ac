"""The routes that a path may mean, found without going through them all."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

from ingest.link.wire.paths import ANY, REST

HOLE = "{}"  # Stands for a part of a text that is not known.
TEXTS_KEPT = 1 << 15  # The join runs after every edit, and meets the same texts again.
_MOST_DROPPED = 3
_PARAMETER = re.compile(r"\{[^{}]*\}")
_FORMAT = re.compile(r"\.(json|xml|csv|js|html|pdf|atom|rss|txt|\{\})$")


class Target(NamedTuple):
    """A route, as requests see it."""

    id: str
    method: str
    path: str
    file: str = ""  # Empty for one that only a contract has.
    line: int = 0
    role: str = "production"
    project: str = ""
    language: str = ""
    names: tuple[str, ...] = ()
    handlers: tuple[str, ...] = ()


class Fit(NamedTuple):
    """A base URL, a proxy or a mount may put a prefix on either side, so only the ends must agree."""

    route: Target
    dropped: str  # The start of the request's path that the route lacks.
    added: str  # The start of the route that the request lacks.
    words: int  # How many segments agree to the letter.
    score: int  # The more specific route has more.
    is_guess: bool = False  # An unknown part of the request stands where the route has a word.

    @property
    def is_whole(self) -> bool:
        return not (self.dropped or self.added)


@dataclass
class _Branch:
    """Of a tree of the routes' segments, from the last to the first."""

    children: dict[str, "_Branch"] = field(default_factory=dict)
    patterns: list[str] = field(default_factory=list)  # The keys of children that have a parameter.
    routes: list[tuple[Target, str]] = field(default_factory=list)  # Each with what is left of its path.
    whole: list[tuple[Target, str]] = field(default_factory=list)  # Those with nothing left.


class RouteIndex:
    def __init__(self, routes: Iterable[Target]) -> None:
        self._root = _Branch()
        self._open_ended: list[tuple[Target, list[str]]] = []
        self._by_name: dict[str, list[Target]] = {}
        for route in routes:
            self._add(route)
        self.fits = cache(self._fits)

    def _add(self, route: Target) -> None:
        for name in route.names:
            self._by_name.setdefault(name, []).append(route)
        if REST in route.path:
            self._open_ended.append((route, segments(route.path.partition(REST)[0])))
            return
        branch, left = self._root, segments(route.path)
        while left:
            key = left.pop()
            if key not in branch.children:
                branch.children[key] = _Branch()
                branch.patterns += [key] * (HOLE in key)
            branch = branch.children[key]
            branch.routes.append((route, "".join(f"/{segment}" for segment in left)))
        branch.whole.append((route, ""))

    def named(self, method: str, name: str) -> list[Target]:
        """A name stands for a path, whichever of its routes has it. That may lack its namespaces."""
        ends = (name[start.end() :] for start in re.finditer(r"^|[:.]", name))
        named = next(filter(None, map(self._by_name.get, ends)), [])
        same = (
            fit.route
            for route in named
            for fit in self.fits(method, route.path, REST in route.path)
            if (fit.route.path, fit.route.project) == (route.path, route.project)
        )
        return list(dict.fromkeys(same))

    def _fits(self, method: str, path: str, guessing: bool = False) -> list[Fit]:
        """With `guessing`, an unknown segment may be any word, and a route may take any rest."""
        asked = segments(path)
        fits = [*self._walk(self._root, asked, 0, 0, guessing, False)]
        # A guess for one segment is too much where another is a word that stands for a parameter.
        fits = [
            fit
            for fit in fits
            if not fit.is_guess or fit.words >= _words(asked) - _words(segments(fit.dropped))
        ]
        fits += self._with_any_rest(asked) if guessing else ()
        fits = [
            fit._replace(score=fit.score + (fit.route.method == method))
            for fit in fits
            if allows(fit.route.method, method)
        ]
        # Rails and others serve each route with the name of a format after it too.
        if _FORMAT.search(path) and not any(_FORMAT.search(_shape(fit.route.path)) for fit in fits):
            return self.fits(method, _FORMAT.sub("", path), guessing)
        return fits

    def _walk(
        self, branch: _Branch, left: list[str], words: int, score: int, guessing: bool, is_guess: bool
    ) -> Iterator[Fit]:
        if not left:
            if branch is self._root:
                yield from (Fit(route, "", "", 0, 0) for route, _ in branch.whole)
            return
        *before, asked = left
        for key, points in _steps(branch, asked, guessing):
            child, agreed = branch.children[key], words + (points >= _WORD)
            guessed = is_guess or points == _GUESS
            # A word that is only some parameter's value does not show where the two paths meet.
            is_anchored = agreed > 0 and (points >= _WORD or asked == HOLE)
            if not before or (is_anchored and len(before) <= _MOST_DROPPED):
                dropped = "".join(f"/{segment}" for segment in before)
                for route, added in child.routes if is_anchored else child.whole:
                    if _may_differ(dropped, added):
                        yield Fit(route, dropped, added, agreed, score + points, guessed)
            yield from self._walk(child, before, agreed, score + points, guessing, guessed)

    def _with_any_rest(self, asked: list[str]) -> Iterator[Fit]:
        for route, start in self._open_ended:
            pairs = list(zip(start, asked, strict=False))
            if len(pairs) == len(start) and all(own in (HOLE, given) for own, given in pairs):
                words = sum(own != HOLE for own in start)
                yield Fit(route, "", "", words, words * _WORD - 1)


_GUESS, _VALUE, _PATTERN, _WORD = 0, 2, 4, 6


def _words(path: list[str]) -> int:
    return sum(HOLE not in segment for segment in path)


def _may_differ(dropped: str, added: str) -> bool:
    """Where both have a prefix, the route's may only add parameters, such as a tenant."""
    return not dropped or (added != dropped and added.replace(f"/{HOLE}", "") in ("", dropped))


def _steps(branch: _Branch, asked: str, guessing: bool) -> Iterator[tuple[str, int]]:
    """The children that a segment may be, each with how well it agrees."""
    word = asked.strip("{}") or asked  # A query may follow it, or a base come before.
    if HOLE not in word and word in branch.children:
        yield word, _WORD
    elif guessing and HOLE in asked:
        keys = (key for key in branch.children if HOLE not in key and _pattern(asked).fullmatch(key))
        yield from ((key, _GUESS) for key in keys)
    for key in branch.patterns:
        if key == HOLE:
            yield key, _VALUE
        elif _pattern(key).fullmatch(asked):
            yield key, _PATTERN


@cache
def _pattern(segment: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, segment.split(HOLE, 4))))


@lru_cache(maxsize=TEXTS_KEPT)
def _shape(path: str) -> str:
    return re.sub(r"(\{\})+", HOLE, _PARAMETER.sub(HOLE, path.lower()))


def segments(path: str) -> list[str]:
    """In lower case, and without the names of parameters."""
    return [segment for segment in _shape(path).split("/") if segment]


def allows(served: str, method: str) -> bool:
    return method == served or ANY in (method, served)


def most_specific(fits: Iterable[Fit]) -> list[Fit]:
    candidates = list(fits)
    best = max((fit.score for fit in candidates), default=0)
    return [fit for fit in candidates if fit.score == best]
