"""From what changes to the answer of `kg impact`."""

import re
from collections.abc import Sequence

import numpy as np

from graph_model.adjacency import NO_LINE, NONE, Numbers, numbers_of
from graph_model.change import OldSide
from graph_model.unseen import Scope
from query import completeness
from query.impact import unresolved
from query.impact.answer import Companion, Impact
from query.impact.items import Items
from query.impact.mentions import unread_settings, unseen_services, unseen_users
from query.impact.network import Network, Steps
from query.impact.services import folders, running_services
from query.impact.spread import CODE_ROLES, EXACT, MAX_NODES, Spread, starts
from query.impact.subject import Subject
from query.impact.teams import concerned_teams
from query.impact.tests import reached_tests
from query.impact.users import Users
from query.unseen import Records
from query.walk import Node

_STARTED = ("main", "script", "handler", "command")
_MOST_DOUBTFUL = 3_000  # Nodes in all, past which those are not followed.
_USUALLY = 0.4
_DOCUMENTATION = re.compile(
    r"(?i)\.(mdx?|markdown|rst|adoc|png|jpe?g|gif|svg|ico|pdf)$|(^|/)(licen[cs]e|notice|readme|\.git)[^/]*$"
)


def impact(
    subject: Subject, network: Network, targets: Sequence[int], former: OldSide, notes: list[str], *,
    environment: str | None, depth: int, limit: int,
) -> Impact:  # fmt: skip
    network, old_side = _with_old_side(network, former)
    nodes, changing = network.nodes, numbers_of(targets)
    chosen = _environments_of(network, changing, subject.environments(environment))
    spread = Spread(network, depth)
    spread.follow(starts(changing[nodes.environment.among(changing, None, *chosen)]), *old_side)
    reached = spread.ranked(spread.reached[nodes.environment.among(spread.reached, None, *chosen)])
    if spread.is_cut:
        notes = [
            *notes,
            f"It goes on past depth {depth}."
            if len(reached) <= MAX_NODES
            else f"It reaches over {MAX_NODES:,} nodes, and was not followed further.",
        ]
    is_changed = spread.before[reached] == NONE
    changed = _in_order(network, reached[is_changed])
    notes = [*notes, *_unfollowed(subject, spread, changed, reached)]
    unseen = Records(former.mentions).touching(Scope(names=tuple(former.removed.values())))
    unseen += unseen_users(subject, nodes, changed, reached)
    if not unseen:
        notes += unread_settings(spread, changed, reached)
    entries, listed = _entry_points(spread, reached), slice(limit or None)
    services = running_services(spread, reached, entries, chosen, limit)
    anywhere = (
        running_services(spread, reached, entries, subject.environments(None), limit)
        if environment
        else services
    )
    unseen = completeness.distinct([*unseen, *unseen_services(subject, nodes, reached, anywhere, chosen)])
    calls = unresolved.hiding(spread, reached)
    # A test that may be affected is worth running.
    likely = len(spread.reached)
    if len(spread.reached) <= _MOST_DOUBTFUL:
        of_reached, of_rivals = unresolved.possible(spread, calls)
        spread.follow(of_reached, most=_MOST_DOUBTFUL)
        likely = len(spread.reached)
        spread.follow(of_rivals, most=_MOST_DOUBTFUL)
    if len(calls) and len(spread.reached) > _MOST_DOUBTFUL:
        notes = [*notes, "Unresolved calls lead on to so much code that any other test may be affected too."]
    affected = _distinct(network, reached[~is_changed & ~nodes.role.among(reached, "test")])
    users = Users(spread, reached)
    further = affected[~np.isin(affected, users.nodes)]
    tests, commands, unlikely = reached_tests(subject, spread, likely)
    items = Items(spread)
    return Impact(
        items.of(_distinct(network, changed)[listed]),
        items.of(affected[listed]),
        len(affected),
        items.of(entries[listed]),
        len(entries),
        services,
        tests,
        _companions(subject, network, changed),
        not (len(calls) or notes or unseen),
        [unresolved.described(network, call) for call in calls[listed].tolist()],
        len(calls),
        notes,
        completeness.within_limit(unseen, limit),
        len(unseen),
        users.described(subject, limit),
        len(users.nodes),
        len(further),
        folders(network, further)[listed],
        commands,
        unlikely,
        concerned_teams(subject, network, np.append(changed, users.nodes), services),
    )


def _with_old_side(network: Network, former: OldSide) -> tuple[Network, list[Steps]]:
    """What was removed is changed too, and leads to the code that used it."""
    if not former.removed:
        return network, []
    gone = {id: Node(id, "Symbol", name, "removed", *[None] * 8) for id, name in former.removed.items()}
    users = network.numbers(use.source for use in former.uses)
    numbers = {id: number for number, id in enumerate(gone, network.size)}
    network = network.with_nodes(list(gone.values())).with_types(use.type for use in former.uses)
    uses = [
        (numbers[use.target], users[use.source], network.inward_way(use.type), EXACT, use.line or NO_LINE)
        for use in former.uses
        if use.source in users
    ]
    return network, [starts(numbers_of(numbers.values())), Steps(*np.array(uses, np.intp).reshape(-1, 5).T)]


def _in_order(network: Network, changed: Numbers) -> Numbers:
    """Only here can the numbers differ from the order of the ids, since a node may have been added."""
    nodes = network.nodes
    return numbers_of(
        sorted(changed.tolist(), key=lambda node: (nodes.role.of(node) not in CODE_ROLES, nodes.id(node)))
    )


def _environments_of(network: Network, changing: Numbers, chosen: list[str]) -> list[str]:
    """An edit to one environment's manifests does nothing to another, although they share their code."""
    is_shared = network.nodes.environment.among(changing, None)
    deployed = changing[~is_shared]
    if not len(deployed) or not np.isin(changing[is_shared], network.files(deployed)).all():
        return chosen
    own = set(map(network.nodes.environment.of, deployed.tolist()))
    return [name for name in chosen if name in own]


def _unfollowed(subject: Subject, spread: Spread, changed: Numbers, reached: Numbers) -> list[str]:
    """Templates, data and code in other languages are used in ways that no edge records."""
    nodes = spread.network.nodes
    is_file = nodes.label.among(changed, "File")
    if not is_file.any():
        return []
    known = np.append(spread.network.files(changed[~is_file]), spread.before[reached])
    unused = changed[is_file & ~np.isin(changed, known, kind="table")]
    files = {nodes.id(file): nodes.title[file] for file in unused.tolist()}
    parsed = subject.node_properties(files, "language") if files else {}
    return unknown_users([path for id, path in files.items() if not parsed.get(id, {}).get("language")])


def unknown_users(paths: list[str]) -> list[str]:
    """A note on those of the changed files that could matter."""
    paths = [path for path in paths if not _DOCUMENTATION.search(path)]
    named = ", ".join(paths[:3]) + " and more" * (len(paths) > 3)
    return [f"kg does not know what uses {named}."] if paths else []


def _distinct(network: Network, reached: Numbers) -> Numbers:
    """What several environments have is listed once."""
    nodes = network.nodes
    is_listed = nodes.environment.among(reached, None)
    first: dict[tuple[str, str], int] = {}
    for place in np.flatnonzero(~is_listed).tolist():
        first.setdefault((nodes.label.of(reached[place]), nodes.id(reached[place]).split(":", 2)[2]), place)
    is_listed[list(first.values())] = True
    return reached[is_listed]


def _entry_points(spread: Spread, reached: Numbers) -> Numbers:
    """A route stands for its handler."""
    nodes = spread.network.nodes
    is_entry = nodes.entry.among(reached, *_STARTED) | nodes.label.among(reached, "Route")
    entries = reached[is_entry & nodes.role.among(reached, *CODE_ROLES)]
    handled = entries[spread.network.ways(["HANDLES"], ["HANDLES"])[spread.way[entries]]]
    return entries[~np.isin(entries, spread.before[handled], kind="table")]


def _companions(subject: Subject, network: Network, changed: Numbers) -> list[Companion]:
    nodes = network.nodes
    files = np.setdiff1d(network.files(changed), [NONE])
    steps = network.steps(files, network.ways(outward=["CHANGES_WITH"]))
    steps = steps.only(~np.isin(steps.node, files))
    pairs = {
        (nodes.id(file), "CHANGES_WITH", nodes.id(other)): (file, other)
        for file, other in zip(steps.origin.tolist(), steps.node.tolist(), strict=True)
    }
    companions: dict[int, Companion] = {}
    for ends, edge in sorted(
        subject.edge_properties(pairs).items(), key=lambda pair: (-pair[1]["share"], pair[0])
    ):
        file, other = pairs[ends]
        if edge["share"] >= _USUALLY and other not in companions:
            companions[other] = Companion(
                nodes.repo.of(other), nodes.path.of(other), nodes.path.of(file), edge["count"], edge["share"]
            )
    return list(companions.values())
