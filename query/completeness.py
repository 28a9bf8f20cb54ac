"""What an answer says of the things that kg could not read."""

import re
from collections.abc import Collection, Iterable

import msgspec

from cypher.store import Store
from graph_model.errors import UnknownNameError
from graph_model.ids import file_id
from graph_model.place import Problem
from graph_model.summary import PROBLEMS_NOTE
from graph_model.unseen import ANY, Kind, Scope
from graph_model.unseen_terms import FLAGS, NEEDS, OTHERS, SETTINGS
from query import names, walk
from query.unseen import UnseenItem, touching

BROKEN_SOURCE = ("syntax error", "parser failed", "parser timed out", "too deep")
_OF_DEPLOYMENT = re.compile(
    r"\b(Environment|Service|Setting|Resource|Flag|Finding|DEPLOYS|DEPENDS_ON|SETS|HAS_SETTING|POINTS_TO|RUNS_IN)\b"
)
_OF_CODE = re.compile(r"\b(File|Symbol|Route|EnvVar|CALLS|IMPORTS|CONTAINS|READS_ENV)\b")


class Answer(msgspec.Struct, kw_only=True):
    complete: bool = True  # Nothing that kg could not read bears on it.
    unseen: list[UnseenItem] = []

    def __post_init__(self) -> None:
        self.unseen = distinct(self.unseen)
        self.complete = not self.unseen


def distinct(items: Iterable[UnseenItem]) -> list[UnseenItem]:
    return list({(item.repo, item.path, item.line, item.reason): item for item in items}.values())


def within_limit(unseen: list[UnseenItem], limit: int) -> list[UnseenItem]:
    """Possible uses come first, and only they are cut."""
    uses = [item for item in unseen if item.names]
    return [*uses[: limit or None], *(item for item in unseen if not item.names)]


def doubt(unseen: list[UnseenItem]) -> str:
    """What to add to a message that nothing has a name."""
    if not unseen:
        return ""
    first = unseen[0]
    place = "/".join(filter(None, (first.repo, first.path)))
    return f" It may be in what kg could not read{place and f', such as {place}'}. {first.reason}"


def doubted(error: UnknownNameError, unseen: list[UnseenItem]) -> UnknownNameError:
    return UnknownNameError(f"{error}{doubt(unseen)}", error.suggestions)


def find_all(store: Store, name: str) -> list[names.Found]:
    """As `names.find_all`, with an error that says when the name may be in something that was not read."""
    try:
        return names.find_all(store, name)
    except UnknownNameError as error:
        raise doubted(error, of_search(store, [name], ())) from None


def with_others(chosen: Iterable[str], asked: str | None) -> tuple[str, ...]:
    """A question that names no environment is also about those that kg does not know of."""
    return (*chosen, OTHERS) if asked is None else tuple(chosen)


def of_services(
    store: Store, environments: Collection[str], services: Collection[str], *aspects: str
) -> list[UnseenItem]:
    """What may change these aspects of some services. With no services, nothing does."""
    return _asked(store, Scope(tuple(environments), tuple(services), aspects)) if services else []


def of_environments(store: Store, environments: Collection[str], *aspects: str) -> list[UnseenItem]:
    """What may change these aspects of any service there. What may hide whole services comes first."""
    hiding = touching(store, Scope(tuple(environments), (OTHERS,), aspects))
    return distinct([*hiding, *_asked(store, Scope(tuple(environments), (), aspects))])


def hides_services(store: Store, environment: str) -> bool:
    return bool(touching(store, Scope((environment,), (OTHERS,), (NEEDS,))))


def hides_flags(store: Store, environment: str) -> bool:
    return bool(touching(store, Scope((environment,), (OTHERS,), (FLAGS,))))


def hides_settings(store: Store, environment: str, service: str) -> bool:
    return bool(touching(store, Scope((environment,), (service,), (SETTINGS,))))


def hides_variable(store: Store, environment: str, name: str) -> bool:
    return bool(touching(store, Scope((environment,), (), (name,))))


def of_kinds(store: Store, *kinds: Kind) -> list[UnseenItem]:
    """Whatever their scope."""
    rows = store.rows("unseen/of_kinds", names=[f"unseen {kind}" for kind in kinds])
    return [msgspec.convert(row["item"], UnseenItem) for row in rows]


def of_workspace(store: Store) -> list[UnseenItem]:
    """All but the records of mentions, each of which bears only on its own names."""
    return [*of_environments(store, [ANY], NEEDS, SETTINGS, FLAGS), *of_kinds(store, "file", "stage")]


def of_search(store: Store, missing: Collection[str], repos: Collection[str]) -> list[UnseenItem]:
    """A skipped file may hold any hit. Where nothing has a name, so may an unread part of a deployment."""
    items = of_kinds(store, "file", "stage")
    if missing:
        items += touching(store, Scope((ANY,), (OTHERS,), names=tuple(missing)))
    return [item for item in items if not repos or item.repo in (*repos, None)]


def of_query(store: Store, text: str) -> list[UnseenItem]:
    """Of a user's own Cypher, kg knows only the labels and edge types that it names."""
    named: dict[Kind, object] = {"deployment": _OF_DEPLOYMENT.search(text), "file": _OF_CODE.search(text)}
    kinds = [kind for kind, match in named.items() if match]
    return of_kinds(store, *kinds, "stage") if kinds else []


def _asked(store: Store, scope: Scope) -> list[UnseenItem]:
    is_of_code = not {NEEDS, FLAGS}.isdisjoint(scope.settings)
    return [*touching(store, scope), *(_broken_source(store, scope) if is_of_code else ())]


def _broken_source(store: Store, scope: Scope) -> list[UnseenItem]:
    """The files that these services run and that were not parsed whole."""
    broken = broken_files(store)
    running = (
        step.origin
        for step in walk.steps(store, broken, outward=["RUNS_IN"])
        if scope.shares_deployment(Scope((step.node.environment or ANY,), (step.node.name,)))
    )
    return [broken[id] for id in dict.fromkeys(running)]


def broken_files(store: Store) -> dict[str, UnseenItem]:
    """The source files that were not parsed whole, by id."""
    return broken_among(msgspec.json.decode(store.note(PROBLEMS_NOTE) or "[]", type=list[Problem]))


def broken_among(problems: Iterable[Problem]) -> dict[str, UnseenItem]:
    remedy = "Mend the file, or check by hand what it reads and calls."
    return {
        file_id(one.place.file): UnseenItem(
            one.place.repo, one.place.path, one.place.line or None,
            f"{one.kind.capitalize()}: {one.message.partition('. ')[0].rstrip('.')}.", remedy, "code",
        )
        for one in problems
        if one.kind in BROKEN_SOURCE
    }  # fmt: skip
