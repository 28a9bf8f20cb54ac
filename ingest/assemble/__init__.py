"""The assemble stage: the deployment of each environment.

Parts are assembled again only when something that they asked of the tree has a different answer.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

import msgspec

from cypher.progress import Progress
from graph_model.deployment import Deployment, Environment, Part
from graph_model.place import Problem
from graph_model.settings import Settings
from graph_model.tree import Checkout, FileNames, Tree, folders_above
from graph_model.versions import came_or_went
from infra_parsers import environments
from infra_parsers.render_cache import Parts, RenderCache
from ingest.cache import Cache, fingerprints
from ingest.scan import Scan
from ingest.state import Kept, State

Question = tuple[str, ...]  # The name of a lookup, then its arguments.

_ABOUT_A_PATH = {"__contains__", "is_folder", "under", "inside", "digest"}
_PASSING_FAULTS = {"unavailable", "timed out"}


class Assembly(NamedTuple):
    environments: list[Environment]
    problems: list[Problem]  # Those of finding the environments. Each has its own too.


class _Result(msgspec.Struct):
    questions: list[Question]
    answers: str
    renderings: list[str]  # The entries of the render cache that it was made from.
    value: msgspec.Raw


class Assembled(NamedTuple):
    """What one update leaves for the next."""

    stamp: str
    results: dict[str, _Result]
    names: FileNames
    listings: dict[Question, Any]  # The answers that depend on those names alone.


class Plan(msgspec.Struct):
    environments: dict[str, list[Part]]
    problems: list[Problem]


T = TypeVar("T", Plan, Deployment)


def may_pass(problems: Iterable[Problem]) -> bool:
    """Whether trying again could help, as after a failed download."""
    return any(problem.kind in _PASSING_FAULTS for problem in problems)


_KEPT = Kept[Assembled]()


def assemble(
    scan: Scan,
    settings: Settings,
    cache: Cache,
    state: State,
    progress: Progress,
    plan: Plan | None = None,
    parts: Parts | None = None,
) -> Assembly:
    """With no plan, it finds the environments first."""

    def discover(tree: Tree, renderings: RenderCache) -> Plan:
        faults: list[Problem] = []
        return Plan(environments.plan(tree, settings, faults, renderings), faults)

    progress("Finding environments", 0, 0)
    results = _Results(scan, settings, cache, _KEPT.of(state), parts)
    # What kg.toml lists is quick to plan, and may hold secrets among its values.
    plan = plan or (
        discover(scan.tree, RenderCache()) if settings.environments else results.of("plan", Plan, discover)
    )
    assembled = []
    for done, (name, own) in enumerate(plan.environments.items()):
        progress("Reading environments", done, len(plan.environments))
        units = environments.units_of(own)
        deployments = [
            results.of(fingerprints.fingerprint(unit), Deployment, partial(_assemble, unit, settings))
            for unit in units
        ]
        assembled.append(environments.combine(name, units, deployments))
    _KEPT.set(state, results.save())
    return Assembly(assembled, plan.problems)


def _assemble(unit: list[Part], settings: Settings, tree: Tree, renderings: RenderCache) -> Deployment:
    return environments.assemble(unit, tree, settings, renderings)


class _Results:
    """Work on the tree, each piece of which is done again only if the tree would answer it differently."""

    def __init__(
        self, scan: Scan, settings: Settings, cache: Cache, earlier: Assembled | None, parts: Parts | None
    ) -> None:
        self._scan, self._cache, self._parts = scan, cache, parts
        roots = list(map(str, scan.tree.roots.values()))
        self._stamp = fingerprints.fingerprint(fingerprints.of_assembly(), settings, roots)
        self._results: dict[str, _Result] = {}
        self._earlier = earlier.results if earlier and earlier.stamp == self._stamp else {}
        self._listings = _still_true(earlier, scan.tree.names) if earlier else {}
        self._passing: set[str] = set()  # The keys of results that are not to be used again.
        self._fresh: dict[str, bytes] = {}
        self._renderings: dict[str, bytes] = {}

    def of(self, key: str, type: type[T], work: Callable[[Tree, RenderCache], T]) -> T:
        """A copy that the caller may change."""
        if key not in self._results:
            self._results[key] = self._stored(key) or self._computed(key, work)
        return msgspec.msgpack.decode(self._results[key].value, type=type)

    def save(self) -> Assembled:
        if self._fresh or self._passing or self._results.keys() != self._earlier.keys():
            self._cache.save("parts", dict.fromkeys(self._results, self._stamp), self._fresh)
            used = {name for result in self._results.values() for name in result.renderings}
            self._cache.save("renderings", dict.fromkeys(used, fingerprints.of_assembly()), self._renderings)
        lasting = {key: result for key, result in self._results.items() if key not in self._passing}
        return Assembled(self._stamp, lasting, self._scan.tree.names, self._listings)

    def _stored(self, key: str) -> _Result | None:
        result = self._earlier.get(key)
        if result is None and (encoded := self._cache.load("parts", {key: self._stamp}).get(key)):
            result = msgspec.msgpack.decode(encoded, type=_Result)
        return result if result and result.answers == self._answers(result.questions) else None

    def _answers(self, questions: list[Question]) -> str:
        return fingerprints.fingerprint(list(map(self._answer, questions)))

    def _answer(self, question: Question) -> Any:
        if question[0] in ("digest", "checkout"):
            return _answer(self._scan.tree, *question)
        if question not in self._listings:
            self._listings[question] = _answer(self._scan.tree, *question)
        return self._listings[question]

    def _computed(self, key: str, work: Callable[[Tree, RenderCache], T]) -> _Result:
        watched, renderings = _WatchedTree(self._scan.tree), RenderCache(self._rendering, self._parts)
        value = work(watched, renderings)
        self._renderings |= renderings.added
        questions = sorted(watched.questions)
        encoded = msgspec.Raw(msgspec.msgpack.encode(value, enc_hook=str))
        result = _Result(questions, self._answers(questions), sorted(renderings.used), encoded)
        if may_pass(value.problems) or self._scan.unsettled:
            self._passing.add(key)
        else:
            self._fresh[key] = msgspec.msgpack.encode(result)
        return result

    def _rendering(self, name: str) -> bytes | None:
        stamps = {name: fingerprints.of_assembly()}
        return self._renderings.get(name) or self._cache.load("renderings", stamps).get(name)


def _still_true(earlier: Assembled, names: FileNames) -> dict[Question, Any]:
    """Of the listings, those that no file can have changed by coming or going."""
    paths = {
        path for file in came_or_went(earlier.names.keys, names.keys) for path in (file, *folders_above(file))
    }
    if not paths:
        return earlier.listings
    marks = set(map(_mark, paths))
    return {
        question: answer
        for question, answer in earlier.listings.items()
        if (question[0] == "marked" and question[1] not in marks)
        or (question[0] in _ABOUT_A_PATH and question[1] not in paths)
    }


def _answer(tree: Tree, lookup: str, *arguments: str) -> Any:
    if lookup == "digest":
        return tree.digests.get(arguments[0])
    if lookup == "marked":
        return _paths_by_mark(tree).get(arguments[0], [])
    return tree.files if lookup == "files" else getattr(tree, lookup)(*arguments)


def _mark(path: str) -> str:
    """Too short to tell a path from. Paths that share one only cause work that was not needed."""
    return f"{zlib.crc32(path.encode(errors='replace')) & 0xFFFF:x}"


@lru_cache(maxsize=1)
def _paths_by_mark(tree: Tree) -> dict[str, list[str]]:
    """Its files, and its folders with a slash after them."""
    marked: dict[str, list[str]] = {}
    parents = {file.rpartition("/")[0] for file in tree.files}
    folders = {f"{folder}/" for parent in parents for folder in folders_above(f"{parent}/")}
    for path in (*tree.files, *sorted(folders)):
        marked.setdefault(_mark(path.removesuffix("/")), []).append(path)
    return marked


class _WatchedTree(Tree):
    """Answers as the tree does, and notes each question."""

    def __init__(self, tree: Tree) -> None:
        self.questions: set[Question] = set()
        self.roots = tree.roots
        self.digests = _WatchedDigests(self)
        self._tree = tree

    def ask(self, *question: str) -> Any:
        self.questions.add(self._storable(question))
        return _answer(self._tree, *question)

    def _storable(self, question: Question) -> Question:
        """Any value may be tried as a path, a secret too. So of an absent one only a mark is kept."""
        tree = self._tree
        if question[0] not in _ABOUT_A_PATH or question[1] in tree or tree.is_folder(question[1]):
            return question
        return "marked", _mark(question[1])

    @property
    def files(self) -> list[str]:  # type: ignore[override]
        return list(self.ask("files"))

    def __contains__(self, file: object) -> bool:
        return isinstance(file, str) and self.ask("__contains__", file)

    def text(self, file: str) -> str:
        self.ask("digest", file)
        return self._tree.text(file)

    def data(self, file: str) -> bytes:
        self.ask("digest", file)
        return self._tree.data(file)

    def checkout(self, repo: str) -> Checkout:
        checkout: Checkout = self.ask("checkout", repo)
        return checkout

    def under(self, folder: str) -> list[str]:
        return list(self.ask("under", folder))

    def inside(self, folder: str) -> list[str]:
        return list(self.ask("inside", folder))

    def is_folder(self, key: str) -> bool:
        return bool(self.ask("is_folder", key))

    def named(self, *patterns: str) -> list[str]:
        return list(self.ask("named", *patterns))


class _WatchedDigests(Mapping[str, str]):
    def __init__(self, tree: _WatchedTree) -> None:
        self._tree = tree

    def __getitem__(self, file: str) -> str:
        digest: str | None = self._tree.ask("digest", file)
        if digest is None:
            raise KeyError(file)
        return digest

    def __iter__(self) -> Iterator[str]:
        return iter(self._tree.files)

    def __len__(self) -> int:
        return len(self._tree.files)
