"""The page of `kg impact`: what is reached, by service, with arrows towards the change."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from graph_model.ids import file_id
from kg.render.impact import notes_of, title
from kg.render.pictures.model import Arrow, Legend, Node, Page, Row, View, Words
from kg.render.pictures.sections import (
    caveats,
    counted,
    facts,
    folded,
    is_doubtful,
    left_out,
    teams_section,
    tests_sections,
    unseen_section,
)
from kg.render.plain import listed, location, where
from query.impact.answer import Affected, Impact, Link
from query.service_map import Homes
from query.teams import names_of

ALL = "all together"

_OF_ENVIRONMENT = ("svc", "set", "res")  # The prefixes of ids that have an environment in them.
_MOST_UNFOLDED = 3  # Of what changed.
_WORDS = Words("The way to the change", "Reached through it")
_LEGEND = Legend("is affected by", "rests on an inferred or ambiguous step")


def impact_page(answers: Mapping[str, Impact], homes: Homes) -> Page:
    """With an answer for each view, by the name of its environment or ALL."""
    views = [_view(name, answer, homes) for name, answer in answers.items()]
    first, *others = {item.name: None for item in next(iter(answers.values())).changed} or ["these edits"]
    heading = f"Impact of {first}" + f" and {len(others):,} more" * bool(others)
    return Page(heading, views, _WORDS, _LEGEND, leads_to_change=True)


def holders(answers: Iterable[Impact]) -> set[str]:
    """The files, settings and services whose homes the page needs."""
    return {_holder(item) for answer in answers for item in _items(answer)}


def code_folds(repo: str | None, path: str | None) -> list[str]:
    """Its folder, and then its file."""
    file = location(repo, path)
    return [f"{posixpath.dirname(file) or '.'}/", posixpath.basename(file)] if file else []


def _items(answer: Impact) -> tuple[Affected, ...]:
    return *answer.changed, *answer.entry_points, *answer.affected


def _holder(item: Affected) -> str:
    return item.id if item.environment or not item.path else file_id(f"{item.repo}/{item.path}")


def _view(name: str, answer: Impact, homes: Homes) -> View:
    servers = defaultdict(list)
    for service in answer.services:
        for id in service.entry_points:
            servers[id].append(service.name)
    nodes: dict[str, Node] = {}
    for item in _items(answer):
        holding = (
            one.name for one in homes.services.get(_holder(item), ()) if name in (ALL, "", one.environment)
        )
        services = sorted({*(servers.get(item.id) or holding)})
        teams = names_of(homes.maintainers, [_holder(item)])
        is_folded = bool(item.depth) or len(answer.changed) > _MOST_UNFOLDED
        nodes.setdefault(_node_id(item.id), _node(item, services, teams, is_folded))
    arrows = _arrows(answer, nodes)
    for user in answer.users:
        if node := nodes.get(_node_id(user.id)):
            uses = [
                Row(user.used, (use.source or "",), (location(user.repo, user.path, use.line),))
                for use in user.uses
            ]
            node.sections.append(counted("Uses", uses))
    doubts = [
        *caveats(answer.unseen),
        *notes_of(answer),
        *left_out(answer.total - len(answer.affected), "item"),
    ]
    reached = [
        Row(service.name, places=(f"in {listed(service.environments)}",)) for service in answer.services
    ]
    sections = [
        folded(counted("Changed", _rows(answer.changed))),
        counted("Services reached", reached),
        teams_section(answer.teams),
        folded(counted("Entry points", _rows(answer.entry_points))),
        *tests_sections(answer),
        unseen_section(answer.unseen),
    ]
    return View(name, list(nodes.values()), arrows, [f"{title(answer).rstrip('.')}."], doubts, sections)


def _node_id(id: str) -> str:
    """The answer lists once what several environments have, so their copies are one node."""
    prefix, *rest = id.split(":", 2)
    return f"{prefix}:{rest[1]}" if prefix in _OF_ENVIRONMENT and len(rest) == 2 else id


def _node(item: Affected, services: list[str], teams: list[str], is_folded: bool) -> Node:
    about = facts(place=where(item), confidence=item.confidence, environment=item.environment, id=item.id)
    about.rows += [Row("Runs in", (", ".join(services),))] * (len(services) > 1)
    return Node(
        _node_id(item.id),
        item.name,
        item.kind,
        caption="service" * (item.kind == "service"),
        mark=None if item.depth else "changed",
        home=listed(services),
        folds=_folds(item) if is_folded else [],
        teams=teams,
        sections=[about],
    )


def _folds(item: Affected) -> list[str]:
    is_in_code = item.path and not item.environment
    return code_folds(item.repo, item.path) if is_in_code else [f"{item.kind.capitalize()}s"]


def _arrows(answer: Impact, nodes: dict[str, Node]) -> list[Arrow]:
    """It adds the nodes that a chain passes and the answer does not list."""
    listed_items = {item.id: item for item in _items(answer)}
    arrows: dict[str, Arrow] = {}
    for item in listed_items.values():
        confidence = item.confidence
        for link, before in pairwise(reversed(item.chain)):
            source, target = _node_id(link.id), _node_id(before.id)
            if source in arrows:
                break
            if target not in nodes:
                nodes[target] = Node(target, before.name, "other", sections=[facts(id=before.id)])
            if known := listed_items.get(link.id):
                confidence = known.confidence
            if source != target:
                remark = confidence * is_doubtful(confidence)
                arrows[source] = Arrow(source, target, [_step(link, before)], remark, dashed=bool(remark))
    return list(arrows.values())


def _step(link: Link, before: Link) -> Row:
    return Row(link.name, (f"{link.edge} {before.name}",), (f"line {link.line}",) * bool(link.line))


def _rows(items: Sequence[Affected]) -> list[Row]:
    return [Row(item.name, places=(where(item),), node=_node_id(item.id)) for item in items]
