"""Which route is meant by a request whose host names no service.

One path says little, since many APIs have a `/users`. The requests of one client say much more together: they
share a base URL, so the right project and the right prefix are those that most of them fit.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from graph_model.place import split_key
from ingest.link.wire.clients.index import HOLE, TEXTS_KEPT, Fit, RouteIndex, most_specific, segments
from ingest.link.wire.clients.model import Request, Sender
from ingest.link.wire.clients.tracing import says_path

_USUAL_PREFIX = re.compile(r"(/(api|apis|rest|backend|server|proxy|v[\d.]+|v?\{\}))+")
# Nearly every service answers these, often by a framework, so the one route that kg has read says nothing.
PROBE = re.compile(
    r"(\{\})?/((health(z|check)?|actuator)(/(ping|health|info|read\w+|live\w*))*|ping|info|readyz?|livez|metrics|version)/?"
)
_BROWSER_LANGUAGES = ("javascript", "typescript", "tsx", "vue", "svelte", "astro")
_LEAST_SHARE = 1 / 3  # Of a client's paths that must fit some route.
_LEAST_OWN_SHARE = 0.6  # The same where that is unlikely: a server that asks itself, or a public host.
_ENOUGH_VOTES = 3


class Loose(NamedTuple):
    """A request with its URL filled in."""

    request: Request
    host: str  # Empty when the URL has none.
    path: str
    is_outside: bool = False

    @property
    def client(self) -> tuple[str, str]:
        sender = self.request.sender
        return sender.project, self.host if re.search(r"\w", self.host) else self.request.client

    @property
    def operation(self) -> tuple[str, ...]:
        return self.request.method, *segments(self.path)


class _Alignment(NamedTuple):
    project: str
    dropped: str
    added: str


def _alignment(fit: Fit) -> _Alignment:
    return _Alignment(fit.route.project, fit.dropped, fit.added)


class Aligner:
    def __init__(self, index: RouteIndex, requests: Iterable[Loose]) -> None:
        self._index = index
        self._sent: Counter[tuple[str, str]] = Counter()
        self._fitting: Counter[tuple[str, str]] = Counter()
        self._by_client: Counter[tuple[tuple[str, str], _Alignment]] = Counter()
        self._by_project: Counter[tuple[str, _Alignment]] = Counter()
        voters = {(loose.client, loose.operation): loose for loose in requests if has_word(loose.path)}
        fits = [(loose, self._fits(loose, False)) for loose in voters.values()]
        self._sent.update(loose.client for loose, _ in fits)
        self._fitting.update(loose.client for loose, candidates in fits if candidates)
        self._count(fits)
        # A path fits many prefixes by chance, so each then votes for its best alone.
        self._count([(loose, self._best(loose, candidates)) for loose, candidates in fits])

    def _count(self, fits: list[tuple[Loose, list[Fit]]]) -> None:
        votes = [(loose, one) for loose, candidates in fits for one in set(map(_alignment, candidates))]
        self._by_client = Counter((loose.client, alignment) for loose, alignment in votes)
        distinct = {(loose.client[0], loose.operation, alignment) for loose, alignment in votes}
        self._by_project = Counter((project, alignment) for project, _, alignment in distinct)

    def routes_of(self, loose: Loose) -> list[Fit]:
        if loose.request.sender.role != "test" and loose.path.endswith(HOLE) and not says_path((loose.path,)):
            return []  # `/api/{}` is a wrapper whose path is not known, and no request for a catch-all.
        for guessing in (False, True)[: 1 if loose.request.is_by_shape or loose.is_outside else 2]:
            credible = [fit for fit in self._fits(loose, guessing) if self._is_credible(loose, fit)]
            if credible and (best := self._best(loose, credible)):
                return best if is_decided(loose.path, best) else []
        return []

    def _fits(self, loose: Loose, guessing: bool) -> list[Fit]:
        sender = loose.request.sender
        is_test = sender.role == "test"
        return [
            fit
            for fit in self._index.fits(loose.request.method, loose.path, guessing)
            if (fit.route.role != "test" or (is_test and _nearness(loose, fit) > 1))
            and (fit.words or (_is_local(loose) and _nearness(loose, fit) and _may_be_wordless(loose, fit)))
            and (fit.route.file != sender.place.file or _is_local(loose))
            and may_answer(fit, loose.path, sender)
        ]

    def _best(self, loose: Loose, fits: list[Fit]) -> list[Fit]:
        request = loose.request
        has_no_base = request.sender.role == "test" or not (request.takes_base or HOLE in loose.host)

        def rank(fit: Fit) -> tuple[int, ...]:
            alignment = _alignment(fit)
            return (
                has_no_base and fit.is_whole,
                fit.words > 0 or has_no_base,
                _nearness(loose, fit) if request.sender.role == "test" else 0,
                not _asks_itself(loose, fit),
                self._by_client[loose.client, alignment],
                fit.is_whole,
                _nearness(loose, fit) if _is_local(loose) else 0,
                self._by_project[request.sender.project, alignment],
                -(fit.dropped + fit.added).count("/"),
            )

        ranks = [rank(fit) for fit in fits]
        best = max(ranks, default=())
        return most_specific(fit for fit, own in zip(fits, ranks, strict=True) if own == best)

    def _is_credible(self, loose: Loose, fit: Fit) -> bool:
        alignment, prefix = _alignment(fit), fit.dropped + fit.added
        votes, sent = self._by_client[loose.client, alignment], max(self._sent[loose.client], 1)
        share = self._fitting[loose.client] / sent
        if loose.is_outside:
            return votes >= _ENOUGH_VOTES and votes / sent >= _LEAST_OWN_SHARE
        if _asks_itself(loose, fit) and (
            share < _LEAST_OWN_SHARE or max(self._fitting[loose.client], fit.words) < 2
        ):
            return False
        if not _is_local(loose) and share < _LEAST_SHARE and sent > 1 and fit.words < 3:
            return False
        if not prefix:
            return True
        if self._by_project[loose.client[0], alignment] >= _ENOUGH_VOTES:
            return votes / sent >= _LEAST_SHARE or _USUAL_PREFIX.fullmatch(prefix) is not None
        if loose.request.is_by_shape and fit.words < 2 and not _USUAL_PREFIX.fullmatch(prefix):
            return False
        if fit.dropped:  # A proxy takes off a usual prefix, or the name of the service.
            named = _USUAL_PREFIX.sub("", fit.dropped).strip("/")
            return named in posixpath.basename(fit.route.project).lower() and bool(named or has_word(prefix))
        if not loose.request.takes_base and HOLE not in loose.host:
            return not has_word(prefix)
        return bool(_USUAL_PREFIX.fullmatch(prefix)) or (
            loose.request.sender.role != "test" and max(votes, fit.words) > 1 and votes * 2 >= sent
        )


def may_answer(fit: Fit, path: str, sender: Sender) -> bool:
    """For a request whose host is not known."""
    return not PROBE.fullmatch(path) or split_key(fit.route.file)[0] == sender.place.repo


def is_decided(path: str, fits: list[Fit]) -> bool:
    """An unknown segment is taken for a route's word only if no other would do, and the path goes on."""
    return not any(fit.is_guess for fit in fits) or (len(fits) == 1 and not path.endswith(HOLE))


@lru_cache(maxsize=TEXTS_KEPT)
def has_word(path: str) -> bool:
    return re.search(r"/\w", re.sub(r"\{\w+\}", HOLE, path)) is not None


def _is_local(loose: Loose) -> bool:
    """A test asks the code under test, and a page with no host asks the server that it came from."""
    sender = loose.request.sender
    return sender.role == "test" or (not loose.host and sender.language in _BROWSER_LANGUAGES)


def _may_be_wordless(loose: Loose, fit: Fit) -> bool:
    """`/{slug}` fits too much to be believed of any code but a test."""
    is_root = loose.path == "/" and not loose.request.is_by_shape
    return HOLE not in loose.path + loose.host and (is_root or loose.request.sender.role == "test")


def _nearness(loose: Loose, fit: Fit) -> int:
    sender, route = loose.request.sender, fit.route
    if route.file == sender.place.file:
        return 3
    is_beside = route.role == "test" and posixpath.dirname(route.file) == posixpath.dirname(sender.place.file)
    return 2 if is_beside or route.file in sender.imported else int(route.project == sender.project)


def _asks_itself(loose: Loose, fit: Fit) -> bool:
    sender = loose.request.sender
    return (
        (fit.route.project, fit.route.language) == (sender.project, sender.language)
        and sender.language not in _BROWSER_LANGUAGES
        and sender.role != "test"
    )
