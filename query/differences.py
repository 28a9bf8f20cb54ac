"""How two environments differ, and the code that each difference reaches."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import msgspec

from cypher.store import Store
from graph_model.ids import environment_id
from graph_model.unseen_terms import FLAGS, NEEDS, SETTINGS
from query import completeness, deps, environments
from query.completeness import Answer
from query.deps import Dependency, Service
from query.flag_state import FlagState
from query.values import NOT_IN_FILES, absence, differ, same_quantity

_STAGES = {"prod", "production", "staging", "stage", "stg", "dev", "development", "qa", "uat", "test"}


class Code(msgspec.Struct, frozen=True):
    id: str
    name: str
    repo: str
    path: str
    line: int | None


class Value(msgspec.Struct):
    value: str | None  # None when it cannot be known.
    secret: bool
    repo: str
    path: str
    line: int | None
    holes: list[str] = []  # The names of its pieces that come from outside the files.


class ValueDifference(msgspec.Struct):
    service: str
    name: str
    first: Value | None  # None where it is not set.
    second: Value | None
    code: list[Code]
    absence: str = "not set"  # Or "not in the files", where that service also takes settings from elsewhere.


class ImageDifference(msgspec.Struct):
    service: str
    first: str | None
    second: str | None


class ScaleDifference(msgspec.Struct):
    service: str
    name: str  # "replicas", "resources.limits.memory", "autoscaling.max", ...
    first: str | None  # None where the files do not state it.
    second: str | None


class FlagDifference(msgspec.Struct):
    name: str
    first: FlagState | None  # None where it is not defined.
    second: FlagState | None
    code: list[Code]
    absence: str = "not defined"  # Or "not in the files", where an unread one may define it.


class Differences(Answer):
    """A service or a dependency that is listed was found only in the environment that it names."""

    first: str
    second: str
    services: list[Service]
    dependencies: list[Dependency]  # Without telemetry.
    images: list[ImageDifference]
    values: list[ValueDifference]  # Of the services that both have. Those that code reads come first.
    values_total: int
    flags: list[FlagDifference]
    not_compared: (
        int  # Values, images and sizes that may or may not differ, since they are secret or unknown.
    )
    scaling: list[ScaleDifference] = msgspec.field(default_factory=list)
    # Of the values not compared, those with named holes or two forms.
    undecided: list[ValueDifference] = msgspec.field(default_factory=list)
    undecided_total: int = 0


def differences(store: Store, first: str, second: str, limit: int) -> Differences:
    sides = [deps.load(store, environments.chosen(store, name)) for name in (first, second)]
    pairs = counterparts(list(sides[0][0].values()), list(sides[1][0].values()), f"{first} {second}")
    shared = {service.id: one.id for one, other in pairs for service in (one, other)}
    edges = [
        {(shared.get(e.source.id, e.source.id), shared.get(e.target.id, e.target.id)): e for e in own}
        for _, own in sides
    ]
    values, undecided, hidden = _values(store, first, second, pairs)
    images = [ImageDifference(one.name, one.image, other.image) for one, other in pairs]
    sizes = list(_scaling(store, first, second, pairs))
    hidden += [*map(_differs, images), *map(_differs, sizes)].count(None)
    services = [service for own, _ in sides for service in own.values() if service.id not in shared]
    dependencies = [
        e
        for own, other in (edges, edges[::-1])
        for key, e in own.items()
        if key not in other and not e.telemetry
    ]
    unseen = completeness.of_environments(store, [first, second], NEEDS, SETTINGS, FLAGS)
    if unseen:
        _doubt_absences(store, {first: second, second: first}, pairs, services, dependencies)
    return Differences(
        first,
        second,
        services,
        dependencies,
        list(filter(_differs, images)),
        values[: limit or None],
        len(values),
        list(_flags(store, first, second)),
        hidden,
        list(filter(_differs, sizes)),
        undecided[: limit or None],
        len(undecided),
        unseen=unseen,
    )


def _doubt_absences(
    store: Store, opposite: dict[str, str], pairs: list[tuple[Service, Service]], services: list[Service],
    dependencies: list[Dependency],
) -> None:  # fmt: skip
    """Marks what the other environment may have too, in a part that was not read."""
    twins = {one.id: other.name for pair in pairs for one, other in (pair, pair[::-1])}
    hides = cache(partial(deps.may_hide, store))
    for edge in dependencies:
        other, twin = opposite[edge.source.environment], twins.get(edge.source.id, "")
        edge.unknown_in = [other] if hides(other, twin, bool(twin)) else []
    # What no file declares is there because something needs it.
    needed = {edge.target.id for edge in dependencies if edge.unknown_in and edge.target.kind == "external"}
    for service in services:
        other = opposite[service.environment]
        service.unknown_in = [other] if service.id in needed or hides(other, "", False) else []


def _differs(pair: ImageDifference | ScaleDifference) -> bool | None:
    if pair.first is None or pair.second is None:
        return pair.first != pair.second
    return False if same_quantity(pair.first, pair.second) else differ(pair.first, pair.second)


def _scaling(
    store: Store, first: str, second: str, pairs: list[tuple[Service, Service]]
) -> Iterator[ScaleDifference]:
    sizes: dict[str, dict[str, str]] = {}
    for name in (first, second):
        for row in store.rows("envs/scaling", environment=environment_id(name)):
            stated = [] if row["replicas"] is None else [f"replicas={row['replicas']}"]
            stated += [f"{group}.{pair}" for group in ("autoscaling", "resources") for pair in row[group]]
            sizes[row["service"]] = dict(pair.split("=", 1) for pair in stated)
    for pair in pairs:
        one, other = (sizes.get(service.id, {}) for service in pair)
        for name in one | other:
            yield ScaleDifference(pair[0].name, name, one.get(name), other.get(name))


def counterparts(first: list[Service], second: list[Service], names: str) -> list[tuple[Service, Service]]:
    """The same service has the same address or name, or a name that differs only in its stage."""
    stages = _STAGES | set(re.findall(r"[a-z0-9]+", names.lower()))
    keys: tuple[Callable[[Service], object], ...] = (
        lambda service: service.id.split(":", 2)[2],
        lambda service: service.name,
        lambda service: [
            word for word in re.findall(r"[a-z0-9]+", service.name.lower()) if word not in stages
        ],
    )
    pairs = []
    for key in keys:
        for one in list(first):
            fitting = [other for other in second if key(other) == key(one)]
            if len(fitting) == 1 and sum(key(own) == key(one) for own in first) == 1:
                pairs.append((one, fitting[0]))
                first.remove(one)
                second.remove(fitting[0])
    return sorted(pairs, key=lambda pair: pair[0].name)


def _values(
    store: Store, first: str, second: str, pairs: list[tuple[Service, Service]]
) -> tuple[list[ValueDifference], list[ValueDifference], int]:
    """Those that differ, those worth showing of the ones that may, and the number of all that may."""
    rows: dict[str, dict[str, Any]] = {}
    for name in (first, second):
        for row in store.rows("envs/settings", environment=environment_id(name)):
            rows.setdefault(row["service"], {})[row["name"]] = row
    differing, undecided, hidden = [], [], 0
    hides_settings = cache(partial(completeness.hides_settings, store))
    for pair in pairs:
        one, other = (rows.get(service.id, {}) for service in pair)
        for name in sorted({*one, *other}):
            both = [one.get(name), other.get(name)]
            left, right = (msgspec.convert(row["value"], Value) if row else None for row in both)
            difference = ValueDifference(pair[0].name, name, left, right, _code(both))
            if left and right:
                verdict = differ(left.value, right.value)
            else:
                lacking = pair[bool(left)]
                is_hidden = hides_settings(lacking.environment, lacking.name)
                difference.absence = NOT_IN_FILES if is_hidden else absence(lacking.unseen)
                verdict = None if difference.absence == NOT_IN_FILES else True
            if verdict:
                differing.append(difference)
            elif verdict is None:
                hidden += 1
                if not (left and right) or left.value != right.value or left.holes or right.holes:
                    undecided.append(difference)
    for listed in (differing, undecided):
        listed.sort(key=lambda difference: not difference.code)
    return differing, undecided, hidden


def _flags(store: Store, first: str, second: str) -> Iterator[FlagDifference]:
    one, other = (
        {row["name"]: row for row in store.rows("envs/flags", environment=environment_id(name))}
        for name in (first, second)
    )
    absences = [
        NOT_IN_FILES if completeness.hides_flags(store, name) else "not defined" for name in (first, second)
    ]
    for name in sorted({*one, *other}):
        both = [one.get(name), other.get(name)]
        left, right = (FlagState.from_edge(row["state"]) if row else None for row in both)
        if left is None or right is None or not left.behaves_like(right):
            yield FlagDifference(name, left, right, _code(both), absences[bool(left)])


def _code(rows: list[dict[str, Any] | None]) -> list[Code]:
    found = {msgspec.convert(code, Code) for row in rows if row for code in row["code"]}
    return sorted(found, key=lambda code: (code.path, code.line or 0, code.id))
