"""One search, from a question to ranked hits."""

from collections.abc import Iterable

import msgspec

from cypher.search_index import State, await_indexes, read_state
from cypher.search_reader import IndexReader
from cypher.store import Store
from embedding import vocabulary
from embedding.hub import ModelError
from graph_model.errors import KgError, NotIngestedError
from query import completeness, names
from query.completeness import Answer
from query.freshness import remedy
from query.overview.question import ADVICE, is_broad
from query.search import structure, vector
from query.search.filters import Filters, restriction
from query.search.matching import Matcher
from query.search.mentions import Mentions
from query.search.pool import Candidate, Pool, Signal
from query.search.question import read
from query.search.rerank import prepare, rerank

_DEPTH = 150  # Candidates from each index.
_DEPTH_FOR_ALL = 2_000


class Hit(msgspec.Struct):
    id: str
    name: str
    qualified_name: str
    kind: str
    role: str | None
    path: str | None
    line: int | None
    score: float
    repo: str | None
    end_line: int | None
    signature: str | None
    service: str | None
    environments: list[str]  # A service, a resource or a setting is listed once for all that have it.
    signals: list[Signal]  # The parts of its score, when they are asked for.


class Results(Answer):
    results: list[Hit]
    truncated: bool
    missing: list[str]  # Identifiers in the question that nothing is named.
    notes: list[str]  # What this search had to do without.


class Ranking(msgspec.Struct):
    candidates: list[Candidate]  # Best first.
    missing: list[str]
    notes: list[str]
    vector: list[float] | None  # The question's.
    space: str | None


class Options(msgspec.Struct, frozen=True):
    filters: Filters = Filters()
    near: str | None = None
    second_pass: bool = True
    reranker: str | None = None


def search(store: Store, text: str, options: Options, limit: int, explain: bool) -> Results:
    ranking = rank(store, text, options, max(limit, _DEPTH) if limit else _DEPTH_FOR_ALL)
    groups = distinct(ranking.candidates)
    shown = groups[: limit or None]
    return Results(
        [_hit(group, explain) for group in shown],
        len(shown) < len(groups),
        ranking.missing,
        ranking.notes,
        unseen=completeness.of_search(store, ranking.missing, options.filters.repos),
    )


def rank(store: Store, text: str, options: Options, depth: int = _DEPTH) -> Ranking:
    question = read(text)
    state = _state(store)
    reader = IndexReader(store, restriction(store, options.filters))
    near = options.near and names.find(store, options.near, ["File", "Directory", "Symbol"])
    notes = [ADVICE] if is_broad(text) else []
    if not state.complete:
        advice = remedy(store, "Run `kg ingest`.")
        notes.append(f"Vectors are missing, so some or all hits rest on keywords alone. {advice}")
    try:
        embedding = vector.embed(store, state.space, question) if state.space else None
    except ModelError as error:
        embedding = None
        notes.append(f"This search used keywords alone. {error}")
    try:
        words = vocabulary.load()
    except ModelError as error:
        words = None
        if embedding:
            notes.append(f"This search did not match related words. {error}")

    judge = prepare(question.prose, options.reranker) if options.second_pass else None
    space = state.space.id if state.space and embedding else None
    pool = Pool(reader, question, embedding, space, depth)
    mentions = Mentions(reader, question)
    admitted = pool.admit([*pool.first_ids, *mentions.exact, *mentions.strength])
    matcher = Matcher(pool, question, mentions, question.wants.union(options.filters.roles), words)
    matcher.score(admitted)
    structure.lift_callees(pool, matcher.score)
    if near:
        structure.lift_near(pool, f"{near.repo}/{near.path}")
    if judge:
        try:
            rerank(pool.best(), judge, words, question)
        except ModelError as error:
            if options.reranker:
                raise
            notes.append(f"This search had no second pass. {error}")
    if admitted and not pool.keywords and not mentions.exact:
        notes.append(
            "No word of the query occurs in what was searched. These are only the nearest in meaning."
        )
    return Ranking(pool.best(), mentions.missing(admitted), notes, embedding, space)


def embed(store: Store, text: str) -> list[float]:
    """A text's vector, for a Cypher query of the user's own."""
    space = _state(store).space
    if space is None:
        advice = remedy(store, "Run `kg ingest`, which says what is missing.")
        raise KgError(f"This workspace has no vectors. {advice}")
    embedding = vector.embed(store, space, read(text))
    if embedding is None:
        raise KgError(f"{text!r} has no word to embed. Describe what the code does.")
    return embedding


def identity(node: Candidate) -> object:
    """Overloads share one, and so do the copies of one service or setting in several environments."""
    if node.environment:
        return node.label, node.name, node.kind, node.service
    return (node.repo, node.path, node.qualified_name) if node.is_code else node.id


def distinct(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
    groups: dict[object, list[Candidate]] = {}
    for each in candidates:
        groups.setdefault(identity(each), []).append(each)
    return list(groups.values())


def _state(store: Store) -> State:
    state = read_state(store)
    if state is None:
        advice = remedy(store, "Run `kg ingest` to its end.")
        raise NotIngestedError(f"This workspace has no search index yet. {advice}")
    await_indexes(store, state.space)
    return state


def _hit(group: list[Candidate], explain: bool) -> Hit:
    best = group[0]
    return Hit(
        id=best.id,
        name=best.name,
        qualified_name=best.title,
        kind=best.kind or best.label.lower(),
        role=best.role,
        path=best.path,
        line=best.line,
        score=round(best.score, 3),
        repo=best.repo,
        end_line=best.end_line,
        signature=best.signature,
        service=best.service,
        environments=sorted({each.environment for each in group if each.environment}),
        signals=[Signal(s.name, round(s.points, 3), s.why) for s in best.signals] if explain else [],
    )
