"""Runs the checks on a comparison, and puts the answer together."""

from collections.abc import Iterator
from itertools import chain

import msgspec

from graph_model.place import Place
from graph_model.unseen import Scope
from graph_model.unseen_terms import FLAGS, NEEDS, SETTINGS
from query.diff.answer import LEVELS, Break, Change, ChangedFile, Compared, Diff
from query.diff.changes import environment_changes
from query.diff.comparison import Comparison
from query.diff.deployment import deployment_breaks
from query.diff.findings import finding_breaks
from query.diff.implementations import implementation_breaks
from query.diff.modules import import_breaks
from query.diff.order import deploy_order
from query.diff.payloads import payload_breaks, payload_orders
from query.diff.protobuf import protobuf_breaks, protobuf_orders
from query.diff.requests import request_breaks
from query.diff.signatures import signature_breaks
from query.diff.symbols import symbol_breaks
from query.diff.tables import table_breaks
from query.diff.teams import tell_teams
from query.diff.topics import topic_breaks
from query.diff.version import text
from query.impact.in_memory import InMemory
from query.unseen import UnseenItem

_CHECKS = (symbol_breaks, request_breaks, payload_breaks, topic_breaks, table_breaks, deployment_breaks)
# These find the same faults by other means, so they keep only the lines that no earlier check has.
_FURTHER_CHECKS = (signature_breaks, implementation_breaks, import_breaks, finding_breaks, protobuf_breaks)


def diff(
    comparison: Comparison, reach: InMemory, compared: list[Compared], unseen: list[UnseenItem], limit: int
) -> Diff:
    """`reach` walks the graph after the change. `limit` cuts the lists of users and of code."""
    breaks = _breaks(comparison)
    changes = environment_changes(comparison)
    impact = reach.impact(_changed_ids(comparison, breaks, changes), limit=1)
    reached = {service.name for service in impact.services} | {change.service or "" for change in changes}
    teams = tell_teams(comparison, breaks, reached)
    for one in breaks:
        del one.users[limit or len(one.users) :]
    for change in changes:
        del change.code[limit or len(change.code) :]
    return Diff(
        compared,
        list(_files(comparison)),
        breaks,
        {level: sum(one.level == level for one in breaks) for level in LEVELS},
        deploy_order(comparison, [*payload_orders(comparison), *protobuf_orders(comparison)]),
        changes,
        sorted(service.name for service in impact.services),
        impact.tests,
        impact.test_commands,
        teams,
        unseen=[*unseen, *_unseen(comparison)],
    )


def _breaks(comparison: Comparison) -> list[Break]:
    breaks = [one for check in _CHECKS for one in check(comparison)]
    for check in _FURTHER_CHECKS:
        told = {(user.repo, user.path, user.line, user.level) for one in breaks for user in one.users}
        named = {(one.kind, one.name) for one in breaks if not one.environments}
        for one in (one for one in check(comparison) if (one.kind, one.name) not in named):
            levels = LEVELS[: LEVELS.index(one.level) + 1]
            if any(told.isdisjoint((u.repo, u.path, u.line, level) for level in levels) for u in one.users):
                breaks.append(one)
    return sorted(breaks, key=lambda one: (one.level, one.kind, one.name, one.id))


def _files(comparison: Comparison) -> Iterator[ChangedFile]:
    edits = comparison.edits
    for file in sorted({*edits.present, *edits.removed} - edits.moved.keys()):
        place, origin = Place(file), edits.origins.get(file)
        if origin:
            yield ChangedFile(place.repo, place.path, "moved", Place(origin).path)
        elif edits.successor(file):
            yield ChangedFile(place.repo, place.path, "changed" if edits.predecessor(file) else "added")
        else:
            yield ChangedFile(place.repo, place.path, "removed")


def _changed_ids(comparison: Comparison, breaks: list[Break], changes: list[Change]) -> set[str]:
    """The code that was edited, that used what was removed, or that reads what was changed."""
    edits, after = comparison.edits, comparison.after
    ids = {user.id for user in chain(*(one.users for one in breaks), *(change.code for change in changes))}
    ids.update(edge.source for edge in comparison.lost("CALLS", "REFERENCES", "OVERRIDES", "EXTENDS"))
    for file in edits.present:
        edit = edits.of(edits.predecessor(file) or file)
        written = (line for line in edits.added_lines(file) if edits.text(Place(file, line)).strip())
        ids.update(code.id for line in written if (code := after.code_at(Place(file, line))))
        for old, _ in edit.hunks if edit else ():
            earlier = (
                comparison.before.code_at(Place(file, line))
                for line in old
                if edits.old_lines(file)[line - 1 : line] != [""]
            )
            ids.update(code.id for code in earlier if code)
    ids.update(
        new.id
        for old, new in comparison.changed("Symbol")
        if text(old, "signature") != text(new, "signature")
    )
    for symbol in comparison.removed("Symbol"):  # Calls of an override go to its base now.
        ids.update(edge.target for edge in comparison.before.outgoing(symbol.id, "OVERRIDES"))
    return ids


def _unseen(comparison: Comparison) -> Iterator[UnseenItem]:
    """What kg could not read of the changed files, and of the environments that the change is part of."""
    edits, after = comparison.edits, comparison.after
    touched = {*edits.present, *edits.removed}
    for problem in (problem for problem in after.problems if problem.place.file in touched):
        place, remedy = problem.place, "Check by hand what this file's change does."
        yield UnseenItem(place.repo, place.path, place.line or None, problem.message, remedy, "file")
    nodes = (*comparison.removed("Setting"), *comparison.removed("Service"), *comparison.added("Setting"))
    for environment in sorted({text(node, "environment") for node in nodes}):
        names = {
            text(one, "service") or text(one, "name")
            for one in nodes
            if text(one, "environment") == environment
        }
        yield from after.unseen.touching(
            Scope((environment,), tuple(sorted(names)), (NEEDS, SETTINGS, FLAGS))
        )
    unparsed = {file for file in touched if file not in after.facts}
    yield from (item for item in after.unseen.all() if _is_of(item, unparsed))
    if routes := [route.id for route in comparison.removed("Route")]:
        yield from _still_there(comparison, comparison.before.unseen.touching(Scope(routes=tuple(routes))))
    gone = comparison.removed("Symbol")
    scope = Scope(names=tuple(text(node, "name") for node in gone), symbols=tuple(node.id for node in gone))
    yield from _still_there(comparison, comparison.before.unseen.touching(scope) if gone else [])


def _is_of(item: UnseenItem, files: set[str]) -> bool:
    """A failed stage bears on everything. The names that a file mentions say nothing of its own change."""
    return item.kind == "stage" or (
        item.kind in ("deployment", "file") and f"{item.repo}/{item.path}" in files
    )


def _still_there(comparison: Comparison, items: list[UnseenItem]) -> Iterator[UnseenItem]:
    for item in items:
        if place := comparison.edits.kept(Place(f"{item.repo}/{item.path}", item.line or 0)):
            yield msgspec.structs.replace(item, path=place.path, line=place.line or None)
