"""The groups into which a large view folds."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from posixpath import commonprefix

from kg.render.pictures.model import Node, View

SHARED = "Shared infrastructure"
UNCONNECTED = "No dependency shown"
_OTHERS = "Other services"  # Each family of them needs only its own members and what is shared.
_RUNNING = ("workload", "function", "job")
_FEWEST_SHARERS = 5
_FEWEST_SIBLINGS = 3
_FEWEST_CLUSTERS, _MOST_CLUSTERS = 6, 12
_MOST_IN_GROUP = 24
_MOST_UNLINKED = 60  # These need no layers, and so take less room.


def fold(view: View, images: Mapping[str, str | None] | None = None) -> None:
    """Gives each node two folds: a cluster of families that need each other, and its family.

    A family is a service with its workers, jobs and own stores. What many need is set aside, as is
    what has no arrow.
    """
    nodes = {node.id: node for node in view.nodes}
    pairs = [(arrow.source, arrow.target) for arrow in view.arrows if arrow.source != arrow.target]
    heads = _by_name(view.nodes, images or {})
    prefixes = _join_siblings(nodes, heads, images or {})
    shared = _shared(nodes, pairs, heads)
    pairs = [pair for pair in pairs if shared.isdisjoint(pair)]
    _adopt(nodes, pairs, heads)
    links = [(heads[source], heads[target]) for source, target in pairs if heads[source] != heads[target]]
    names = _family_names(nodes, heads) | prefixes
    clusters: dict[str, str] = {}
    for families in _clusters(links):
        leading = [names[id] for id in sorted(families, key=lambda id: nodes[id].kind not in _RUNNING)]
        clusters |= dict.fromkeys(families, ", ".join(leading[:2]) + " and others" * (len(leading) > 2))
    has_arrows = {heads[end] for arrow in view.arrows for end in (arrow.source, arrow.target)}
    for id, node in nodes.items():
        head = heads[id]
        if id in shared:
            node.folds = [SHARED]
        elif head not in has_arrows:
            node.folds = [UNCONNECTED, names[head]]
        else:
            node.folds = [clusters.get(head, _OTHERS), names[head]]
    view.aside = [SHARED, UNCONNECTED]


def split_crowded(view: View) -> None:
    """A group of too many is split by the alphabet, so that opening one never draws hundreds."""
    homes = defaultdict(list)
    for node in view.nodes:
        homes[node.home].append(node)
    for members in homes.values():
        _split(members, 0)


def _split(members: list[Node], level: int) -> None:
    children = defaultdict(list)
    for node in members:
        is_folded = len(node.folds) > level
        children[(node.folds[level], "") if is_folded else (node.name, node.id)].append(node)
    is_unlinked = level == 1 and members[0].folds[0] in (SHARED, UNCONNECTED, _OTHERS)
    if len(children) <= (_MOST_UNLINKED if is_unlinked else _MOST_IN_GROUP):
        for (_, id), inside in children.items():
            if not id:
                _split(inside, level + 1)
        return
    keys = sorted(key for key in children if key[0] not in (SHARED, UNCONNECTED, _OTHERS))
    size = max(-(-len(keys) // (_MOST_IN_GROUP - 3)), _MOST_IN_GROUP // 2)
    for number, start in enumerate(range(0, len(keys), size), 1):
        run = keys[start : start + size]
        for node in (node for key in run for node in children[key]):
            node.folds = [*node.folds[:level], f"{number}. {run[0][0]} to {run[-1][0]}", *node.folds[level:]]
    _split(members, level)


def _by_name(nodes: list[Node], images: Mapping[str, str | None]) -> dict[str, str]:
    """The head of each node's family, as far as names tell.

    A process joins the plainest that has its image and whose name is part of its own. A job with no such kin
    joins the workload whose name starts its own, or else the jobs that start with the same two words.
    """
    heads = {node.id: node.id for node in nodes}
    words = {node.id: _words(node.name) for node in nodes}
    runners: dict[str, list[str]] = defaultdict(list)
    starts: dict[tuple[str, ...], str] = {}
    running = [node for node in nodes if node.kind in _RUNNING]
    for node in sorted(running, key=lambda node: (node.kind == "job", len(node.name))):
        own, image = words[node.id], images.get(node.id) or node.id
        kin = [id for id in runners[image] if set(words[id]) <= set(own)]
        if node.kind == "job":
            kin += [starts[own[:end]] for end in range(len(own), 0, -1) if own[:end] in starts]
        heads[node.id] = heads[kin[0]] if kin else node.id
        runners[image].append(node.id)
        if node.kind != "job" or not kin:
            starts.setdefault(own[:2] if node.kind == "job" else own, node.id)
    return heads


def _join_siblings(
    nodes: dict[str, Node], heads: dict[str, str], images: Mapping[str, str | None]
) -> dict[str, str]:
    """Workers with one image, whose names start with the same two words, become one family.

    Gives the name of each such family, by its head.
    """
    siblings = defaultdict(list)
    for head in sorted(set(heads.values())):
        if nodes[head].kind == "workload" and images.get(head):
            siblings[images[head], _words(nodes[head].name)[:2]].append(head)
    names = {}
    for family in (ids for ids in siblings.values() if len(ids) >= _FEWEST_SIBLINGS):
        heads.update({id: family[0] for id, head in heads.items() if head in family})
        names[family[0]] = commonprefix([nodes[id].name for id in family]) + "*"
    return names


def _family_names(nodes: dict[str, Node], heads: dict[str, str]) -> dict[str, str]:
    """By head: its id, or for a family of jobs the words that they start with."""
    jobs = Counter(heads[node.id] for node in nodes.values() if node.kind == "job")
    return {
        id: "-".join(_words(nodes[id].name)[:2]) + " jobs" if nodes[id].kind == "job" and jobs[id] > 1 else id
        for id in heads.values()
    }


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", name))


def _shared(nodes: dict[str, Node], pairs: list[tuple[str, str]], heads: dict[str, str]) -> set[str]:
    """What many families need, and is a store or else needs nothing itself, with the secrets that name it."""
    users = Counter(target for _, target in {(heads[source], target) for source, target in pairs})
    needing = {source for source, _ in pairs}
    shared = {
        id
        for id, number in users.items()
        if number >= _FEWEST_SHARERS and (id not in needing or nodes[id].kind not in (*_RUNNING, "gateway"))
    }
    drawn = {end for pair in pairs if pair[1] not in shared for end in pair}
    return shared | {id for id in needing - drawn if nodes[id].kind == "secret"}


def _adopt(nodes: dict[str, Node], pairs: list[tuple[str, str]], heads: dict[str, str]) -> None:
    """A store or a gateway that touches one family alone joins it."""
    neighbours = defaultdict(set)
    for source, target in pairs:
        neighbours[source].add(target)
        neighbours[target].add(source)
    for id, others in neighbours.items():
        families = {heads[other] for other in others}
        if nodes[id].kind not in _RUNNING and len(families) == 1 and nodes[min(families)].kind in _RUNNING:
            heads[id] = min(families)


def _clusters(links: list[tuple[str, str]]) -> list[list[str]]:
    """The families that are linked, gathered by greedy modularity. The most linked in each comes first."""
    ties = sorted({(min(pair), max(pair)) for pair in links})
    degrees = Counter(end for tie in ties for end in tie)
    members = {id: [id] for id in degrees}
    weights, between = Counter(degrees), Counter(ties)
    largest = max(_MOST_IN_GROUP // 3, 2 * len(members) // _MOST_CLUSTERS)
    while len(members) > _FEWEST_CLUSTERS:
        gains = [
            (number - weights[one] * weights[other] / (2 * len(ties)), one, other)
            for (one, other), number in between.items()
            if len(members[one]) + len(members[other]) <= largest
        ]
        if not gains or (max(gains)[0] <= 0 and len(members) <= _MOST_CLUSTERS):
            break
        _, kept, merged = max(gains)
        members[kept] += members.pop(merged)
        weights[kept] += weights.pop(merged)
        between = _merged(between, kept, merged)
    return [sorted(ids, key=lambda id: (-degrees[id], id)) for ids in members.values()]


def _merged(between: Counter[tuple[str, str]], kept: str, merged: str) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for pair, number in between.items():
        one, other = sorted(kept if end == merged else end for end in pair)
        if one != other:
            counts[one, other] += number
    return counts
