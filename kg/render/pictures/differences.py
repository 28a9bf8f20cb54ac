"""The page of `kg envs A B`: both environments in one view, then each alone, with what differs marked."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from kg.render.envs import NOT_STATED, only_in, verdict
from kg.render.pictures.folding import fold
from kg.render.pictures.model import Arrow, Node, Page, Row, Section, View
from kg.render.pictures.sections import caveats, counted, left_out, unseen_section
from kg.render.pictures.services import LEGEND, WORDS, node_ids, view_of
from kg.render.plain import count, where
from query.differences import Code, Differences, FlagDifference, ValueDifference, counterparts
from query.service_map import ServiceMap
from query.values import shown_value

_FLAGS = "Flags that differ"


def differences_page(answer: Differences, first: ServiceMap, second: ServiceMap) -> Page:
    ids = _shared_ids(first, second)
    sides = [
        view_of(system, [edge for edge in system.dependencies if not edge.telemetry], ids)
        for system in (first, second)
    ]
    both = _united(answer, *sides)
    fold(both, {ids[one.id]: one.image for one in (*second.services, *first.services)})
    named = defaultdict(list)
    for service in first.services:
        named[service.name].append(ids[service.id])
    for view in (both, *sides):
        _mark(view, answer, ids, named)
    both.nodes += [_flag(flag, [answer.first, answer.second]) for flag in answer.flags]
    marked = [Row(node.name, places=(node.caption,), node=node.id) for node in both.nodes if node.mark]
    both.sections = [counted("What differs", marked), unseen_section(answer.unseen)]
    views = [both, *sides] if answer.first != answer.second else [both]
    return Page(f"{answer.first} and {answer.second}", views, WORDS, LEGEND)


def _shared_ids(first: ServiceMap, second: ServiceMap) -> dict[str, str]:
    """A service and its counterpart are one node."""
    pairs = counterparts(
        list(first.services), list(second.services), f"{first.environment} {second.environment}"
    )
    twins = {other.id: one.id for one, other in pairs}
    ids = node_ids([*first.services, *(other for other in second.services if other.id not in twins)])
    return ids | {other: ids[one] for other, one in twins.items()}


def _united(answer: Differences, first: View, second: View) -> View:
    """Each fact and each piece of evidence names its environment."""
    nodes: dict[str, Node] = {}
    arrows: dict[tuple[str, str], Arrow] = {}
    for side in (first, second):
        for node in side.nodes:
            united = nodes.setdefault(node.id, replace(node, folds=[], sections=[]))
            if united.name != node.name:
                united.name = f"{united.name} / {node.name}"
            united.teams = sorted({*united.teams, *node.teams})
            united.sections += [
                replace(section, title=f"{section.title} in {side.name}") for section in node.sections
            ]
        for arrow in side.arrows:
            merged = arrows.setdefault((arrow.source, arrow.target), replace(arrow, rows=[], terms=[]))
            merged.rows += [replace(row, label=f"{side.name}: {row.label}") for row in arrow.rows]
            merged.terms += arrow.terms
            if merged.remark != arrow.remark:
                merged.remark = (
                    f"{merged.remark or 'exact'} in {first.name}, {arrow.remark or 'exact'} in {side.name}"
                )
            merged.dashed &= arrow.dashed
    doubts = caveats(answer.unseen) + left_out(answer.values_total - len(answer.values), "value")
    if answer.not_compared:
        doubts.append(f"{count(answer.not_compared, 'secret or unknown value')} could not be compared.")
    return View("both together", [*nodes.values()], [*arrows.values()], [f"{verdict(answer)}."], doubts)


def _mark(view: View, answer: Differences, ids: dict[str, str], named: dict[str, list[str]]) -> None:
    nodes, columns = {node.id: node for node in view.nodes}, [answer.first, answer.second]
    for service in answer.services:
        if node := nodes.get(ids[service.id]):
            node.mark, node.caption = "changed", only_in(service.environment, service.unknown_in)
    arrows = {(arrow.source, arrow.target): arrow for arrow in view.arrows}
    for edge in answer.dependencies:
        if arrow := arrows.get((ids[edge.source.id], ids[edge.target.id])):
            alone = only_in(edge.source.environment, edge.unknown_in)
            arrow.mark, arrow.remark = "changed", "; ".join(filter(None, (alone, arrow.remark)))
    undecided = [(value.service, _value_row(value)) for value in answer.undecided]
    for title, differences in (("May differ", undecided), ("Differences", list(_differences(answer)))):
        by_service = defaultdict(list)
        for name, row in differences:
            by_service[name].append(row)
        for name, rows in by_service.items():
            for node in (nodes[id] for id in named[name] if id in nodes):
                # The answer names a service, and so cannot tell namesakes apart.
                heading = title if len(named[name]) == 1 else f"{title}, in one of those named {name}"
                node.sections.insert(0, counted(heading, rows, columns, searched=True))
                if title == "Differences":
                    node.mark, node.caption = "changed", count(len(rows), "difference")


def _differences(answer: Differences) -> Iterator[tuple[str, Row]]:
    for image in answer.images:
        yield image.service, Row("Image", (image.first or NOT_STATED, image.second or NOT_STATED))
    for size in answer.scaling:
        yield size.service, Row(size.name, (size.first or NOT_STATED, size.second or NOT_STATED))
    for value in answer.values:
        yield value.service, _value_row(value)


def _value_row(difference: ValueDifference) -> Row:
    sides = difference.first, difference.second
    values = (shown_value(s.value, s.secret, s.holes) if s else f"({difference.absence})" for s in sides)
    return Row(difference.name, tuple(values), tuple(where(side) if side else "" for side in sides))


def _flag(flag: FlagDifference, columns: list[str]) -> Node:
    sides = flag.first, flag.second
    states = tuple(state.summary() if state else f"({flag.absence})" for state in sides)
    row = Row(flag.name, states, tuple(where(state) if state else "" for state in sides))
    sections = [Section("Differences", [row], columns), _code_section(flag.code)]
    return Node(f"flag:{flag.name}", flag.name, "flag", mark="changed", folds=[_FLAGS], sections=sections)


def _code_section(code: list[Code]) -> Section:
    return counted("Code that it reaches", [Row(one.name, places=(where(one),)) for one in code])
