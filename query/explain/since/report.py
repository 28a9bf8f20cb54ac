"""Finds each change among what bears on the failing code, before or after, and puts them in order."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from graph_model.change import Authorship, Baseline, Edited
from graph_model.graph import Node
from graph_model.ids import file_id
from graph_model.place import Place, split_key
from graph_model.secrets import REDACTED
from query.diff.answer import Change, How
from query.diff.changes import environment_changes
from query.diff.comparison import Comparison
from query.diff.edits import Edits, word
from query.diff.version import place_of, text, texts, title, value_places
from query.explain.failure import Failure
from query.explain.since.answer import Since, Suspect
from query.explain.since.build_files import follows_its_manifest
from query.explain.since.code_edits import CodeEdit, code_edits, edits_in, shown_lines, to_blame
from query.explain.since.origins import Origins
from query.explain.since.reach import Reach, Visit
from query.teams import maintainers_in, names_of
from query.unseen import UnseenItem
from query.values import shown_value

Blame = Callable[[Sequence[Edited]], Authorship]
_MOST_STEPS = 3  # Of a reason. The middle of a longer way is left out.
_UNRESOLVED_WITHIN = 3  # The distance up to which an unresolved call may lead to a changed namesake.


class _Candidate(NamedTuple):
    kind: str
    visit: Visit | None  # None if it does not reach the failing code.
    describe: Callable[[], tuple[Suspect, list[Edited]]]  # Costly, so only for those that are listed.


def changes_since(
    comparison: Comparison, failure: Failure, written: str, compared: list[Baseline], blame: Blame, limit: int
) -> Since:
    changes = environment_changes(comparison)
    here = [change for change in changes if change.environment == failure.environment]
    candidates = list(_Ranking(comparison, failure).candidates(here))
    reaching = sorted(((c.visit, c) for c in candidates if c.visit), key=lambda pair: pair[0].distance)
    suspects = []
    for visit, candidate in reaching[: limit or None]:
        suspect, edited = candidate.describe()
        suspect.reach, suspect.is_sure = visit.relation, visit.is_sure
        suspect.reason, suspect.way = _reason(visit, failure), [step.node.id for step in visit.trail]
        suspect.commits, suspect.uncommitted = blame(edited)
        ids = [file_id(f"{suspect.repo}/{suspect.path}")]
        suspect.teams = names_of(maintainers_in(comparison.after.graph, ids), ids)
        suspects.append(suspect)
    unrelated = Counter(candidate.kind for candidate in candidates if not candidate.visit)
    edits = comparison.edits
    files = len(edits.present) + len(edits.removed) - len(edits.moved)
    return Since(written, compared, suspects, len(reaching), dict(unrelated), len(changes) - len(here), files)


def unseen_changes(comparison: Comparison, failure: Failure) -> Iterator[UnseenItem]:
    """Changed files that were not read whole, and failing code that the files no longer have."""
    touched, nodes = {*comparison.edits.present, *comparison.edits.removed}, comparison.after.nodes
    for problem in (problem for problem in comparison.after.problems if problem.place.file in touched):
        place, remedy = problem.place, "Check by hand what this file's change does."
        yield UnseenItem(place.repo, place.path, place.line or None, problem.message, remedy, "file")
    for gone in [node for node in failure.starts if node.id not in nodes][:1]:
        reason = f"{gone.title} is in the stored graph, and no longer in the files."
        yield UnseenItem(gone.repo, gone.path, None, reason, "Run `kg ingest`.", "file")


class _Ranking:
    def __init__(self, comparison: Comparison, failure: Failure) -> None:
        self._comparison, self._failure = comparison, failure
        self._after = Reach(comparison.after, failure)
        self._before = Reach(comparison.before, failure)
        self._origins = Origins(comparison, failure.environment)

    def candidates(self, changes: list[Change]) -> Iterator[_Candidate]:
        for edit in code_edits(self._comparison):
            yield _Candidate("code", self._code_visit(edit), partial(self._of_code, "code", edit))
        told: set[str] = set()
        for alike in _by_origin([*changes, *self._edited_secrets(changes)]):
            reached = [(visit, change) for change in alike if (visit := self._change_visit(change))]
            told.update(f"{change.repo}/{change.path}" for _, change in reached)
            services = [change.service for _, change in reached if change.service]
            nearest = min((visit for visit, _ in reached), key=lambda visit: visit.distance, default=None)
            yield _Candidate(alike[0].kind, nearest, partial(self._of_change, alike[0], services))
        edits = self._comparison.edits
        for file in (file for file in edits.present if file not in self._comparison.after.facts):
            visit = self._after.visits.get(file_id(file))
            if visit and file not in told and not follows_its_manifest(file, edits.present):
                for edit in edits_in(self._comparison, edits.predecessor(file) or "", file).values():
                    yield _Candidate("file", visit, partial(self._of_code, "file", edit))
        yield from self._columns()

    def _nearest(self, old_id: str, new_id: str) -> Visit | None:
        visits = filter(None, (self._after.visits.get(new_id), self._before.visits.get(old_id)))
        return min(visits, key=lambda visit: visit.distance, default=None)

    def _code_visit(self, edit: CodeEdit) -> Visit | None:
        visit = self._nearest(edit.old_id, edit.new_id)
        if visit and self._failure.lines.get(edit.new_id) in edit.new_lines:
            return visit._replace(distance=visit.distance - 1, relation="line")
        node = self._comparison.after.nodes.get(edit.new_id)
        return visit or (self._possible_visit(node) if node and text(node, "role") == "production" else None)

    def _possible_visit(self, node: Node) -> Visit | None:
        """Code that kg cannot rule out: the namesake of an unresolved call, or any of an opaque service."""
        services = self._after.services_of(node)
        for caller in self._unresolved.get(text(node, "name"), ()):
            if text(caller.node, "language") == text(node, "language") and (
                services & caller.services or not (services and caller.services)
            ):
                return caller.to(
                    node, "has an unresolved call that may be of", 1, "nowhere", "called"
                ).doubted()
        for visit in filter(None, map(self._after.visits.get, sorted(services))):
            if self._after.is_opaque(visit):
                return visit.to(node, "runs", 0, "nowhere", "dependency").doubted()
        return None

    @cached_property
    def _unresolved(self) -> dict[str, list[Visit]]:
        callers: dict[str, list[Visit]] = {}
        for visit in self._after.visits.values():
            if visit.distance <= _UNRESOLVED_WITHIN and visit.heading == "down":
                for call in texts(visit.node, "unresolved"):
                    callers.setdefault(call.partition(":")[0], []).append(visit)
        return callers

    def _change_visit(self, change: Change) -> Visit | None:
        if change.kind == "environment":  # It came or went whole, and its parts are not listed.
            return next((v for (label, *_), v in self._deployed.items() if label == "Service"), None)
        if change.kind == "dependency":
            visit = self._deployed.get(("Service", "", change.name))
            is_of_service = ("Service", "", change.service) in self._deployed
            return visit if is_of_service and visit and visit.relation != "dependent" else None
        keys = {"value": ("Setting", change.service or "", change.name), "flag": ("Flag", "", change.name)}
        return self._deployed.get(keys.get(change.kind, ("Service", "", change.service or "")))

    @cached_property
    def _deployed(self) -> dict[tuple[str, str, str], Visit]:
        """By label, service and name, which is how a change names them."""
        visits = sorted(
            (*self._after.visits.values(), *self._before.visits.values()), key=lambda v: v.distance
        )
        deployed: dict[tuple[str, str, str], Visit] = {}
        for visit in (visit for visit in visits if visit.node.label in ("Service", "Setting", "Flag")):
            deployed.setdefault(
                (visit.node.label, text(visit.node, "service"), text(visit.node, "name")), visit
            )
        return deployed

    def _edited_secrets(self, changes: list[Change]) -> Iterator[Change]:
        """Both graphs have a secret as the same mask, so only its edited line tells."""
        known, edits = {(change.service, change.name) for change in changes}, self._comparison.edits
        for visit in self._after.visits.values():
            node = visit.node
            if node.label == "Setting" and node.id in self._comparison.before.nodes:
                place, service, name = value_places(node)[-1], text(node, "service"), text(node, "name")
                shown = shown_value(text(node, "value") or None, bool(node.properties.get("secret")))
                if REDACTED in shown and (service, name) not in known and _is_rewritten(edits, place):
                    environment, where = text(node, "environment"), (place.repo, place.path, place.line)
                    yield Change(environment, "value", "changed", service, name, shown, shown, *where)

    def _columns(self) -> Iterator[_Candidate]:
        comparison = self._comparison
        pairs: list[tuple[Node | None, Node | None]] = [*comparison.changed("Column")]
        pairs += ((None, new) for new in comparison.added("Column"))
        pairs += ((old, None) for old in comparison.removed("Column"))
        for old, new in pairs:
            if (column := new or old) and _column_type(old) != _column_type(new):
                version = comparison.after if new else comparison.before
                table = next((edge.source for edge in version.incoming(column.id, "HAS_COLUMN")), "")
                visit, rows = self._nearest(column.id, column.id), self._nearest(table, table)
                visit = visit or (rows and rows.to(column, "has", 0, "nowhere", "read").doubted())
                yield _Candidate("column", visit, partial(self._of_column, column, old, new))

    def _of_code(self, kind: str, edit: CodeEdit) -> tuple[Suspect, list[Edited]]:
        edits = self._comparison.edits
        before, after, line = shown_lines(edits, edit, self._failure.lines.get(edit.new_id))
        repo, path = split_key(edit.new_file or edit.old_file)
        suspect = Suspect(kind, edit.change, edit.name, [], before, after, repo, path, line)
        suspect.lines_added, suspect.lines_removed = len(edit.new_lines), len(edit.old_lines)
        return suspect, to_blame(edits, edit)

    def _of_change(self, change: Change, services: list[str]) -> tuple[Suspect, list[Edited]]:
        where, edited = (change.repo, change.path, change.line), self._origins.of(change)
        if edited:
            where = *split_key(edited[0].file), next(iter(edited[0].lines), None)
        kind, how, before, after = change.kind, change.change, change.before, change.after
        return Suspect(kind, how, change.name, services, before, after, *where), edited

    def _of_column(self, column: Node, old: Node | None, new: Node | None) -> tuple[Suspect, list[Edited]]:
        """What dropped or altered it is an edited line of a migration that names it."""
        edits, after, name = self._comparison.edits, self._comparison.after, word(text(column, "name"))
        places = [
            place
            for file in edits.present
            if file.endswith(".sql") or text(after.nodes[file_id(file)], "role") == "migration"
            if word(title(column).rpartition(".")[0]).search(edits.added_text(file))
            for line in edits.added_lines(file)
            if name.search(edits.text(place := Place(file, line)))
        ]
        place = places[0] if places else place_of(column)
        how: How = "changed" if old and new else "added" if new else "removed"
        where = place.repo or None, place.path or None, place.line or None
        suspect = Suspect("column", how, title(column), [], _column_type(old), _column_type(new), *where)
        return suspect, [Edited(place.file, [place.line], []) for place in places]


def _by_origin(changes: list[Change]) -> list[list[Change]]:
    """One line of a ConfigMap may change a value for many services."""
    groups: dict[object, list[Change]] = {}
    for change in changes:
        origin = (change.repo, change.path, change.line) if change.line else change.service
        groups.setdefault((change.kind, change.name, change.before, change.after, origin), []).append(change)
    return list(groups.values())


def _is_rewritten(edits: Edits, place: Place) -> bool:
    return place.file in edits.changed and edits.is_new(place)


def _column_type(column: Node | None) -> str | None:
    if column is None:
        return None
    return (text(column, "type") or "a column") + ", required" * bool(column.properties.get("required"))


def _reason(visit: Visit, failure: Failure) -> str:
    first, *steps = visit.trail
    if visit.relation == "line":
        return "It is a line of the trace." if failure.is_trace else "It is the line in question."
    if not steps:
        subject = "a frame of the trace" if failure.is_trace else "the code in question"
        return (
            "It is of the failing service itself." if first.node.label == "Service" else f"It is {subject}."
        )
    clauses = [f"{step.verb} {title(step.node)}" for step in steps]
    if len(steps) > _MOST_STEPS:
        verb = "is reached from" if steps[0].heading == "up" else "leads to"
        clauses = [f"{verb} {title(steps[-2].node)}", clauses[-1]]
    return f"{title(first.node)} {', which '.join(clauses)}."
