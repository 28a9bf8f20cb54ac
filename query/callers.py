"""The lines that call or use something."""

from collections.abc import Sequence

import msgspec

from cypher.store import Store
from graph_model.code import FIELD_KINDS
from graph_model.errors import KgError
from query import completeness, names
from query.completeness import Answer
from query.names import Found
from query.neighbours import USES, Neighbour, PossibleCaller, add_source, neighbour_of, possible_callers, rank
from query.show import scope_of
from query.unseen import touching
from query.walk import unresolved_calls

_MOST_MEANINGS = 5  # A name with no more is answered for each, which saves asking again.
_CONSTRUCTORS = ["__init__", "__new__", "constructor", "initialize", "__construct"]


class Called(msgspec.Struct):
    node: Found
    # One for each edge. Its properties have its `type`, and `through` if it leads to an overridden method.
    callers: list[Neighbour]
    total: int  # Of the functions and files that have such edges.


class Callers(Answer):
    called: list[Called]  # One for each thing that the name can mean.
    possible_callers: list[PossibleCaller]  # Unresolved calls of this name.
    possible_callers_total: int
    unseen_total: int = 0


def callers(store: Store, name: str, limit: int) -> Callers:
    nodes = completeness.find_all(store, name)
    if any(node.label in ("Service", "File", "Directory", "Repo", "Package") for node in nodes):
        nodes = _code_named(name, nodes)
    overloads: dict[object, list[Found]] = {}
    for node in nodes:
        overloads.setdefault((node.repo, node.path, node.qualified_name or node.id), []).append(node)
    if len(overloads) > _MOST_MEANINGS:
        raise names.ambiguous(name, nodes)
    called = [_called(store, group, limit) for group in overloads.values()]
    symbols = [node for node in nodes if node.label == "Symbol"]
    is_field = any(symbol.kind in FIELD_KINDS for symbol in symbols)
    calls = unresolved_calls(store, {symbol.name for symbol in symbols}, is_field) if symbols else []
    possible = possible_callers(calls[: limit or None])
    add_source(store, [caller for target in called for caller in target.callers], possible)
    unseen = completeness.distinct(item for node in nodes for item in touching(store, scope_of([node], {})))
    answer = Callers(
        called, possible, len(calls), len(unseen), unseen=completeness.within_limit(unseen, limit)
    )
    answer.complete &= not calls
    return answer


def _code_named(name: str, nodes: Sequence[Found]) -> list[Found]:
    """An empty list of callers would pass for an answer about a service or a file."""
    if symbols := [node for node in nodes if node.label == "Symbol"]:
        return symbols
    command = "kg deps --reverse" if nodes[0].label == "Service" else "kg impact"
    raise KgError(
        f"{name} is a {nodes[0].label.lower()}, which has no callers. `{command}` tells what uses it."
    )


def _called(store: Store, overloads: Sequence[Found], limit: int) -> Called:
    users = []
    for node in overloads:
        for row in store.rows("show/users", id=node.id, types=list(USES), constructors=_CONSTRUCTORS):
            user = neighbour_of(row)
            user.properties |= {"type": row["type"]} | ({"through": row["through"]} if row["through"] else {})
            users.append(user)
    # Where one line leads both to the node and to what it overrides, the direct edge comes first.
    users.sort(key=lambda user: (rank(user), "through" in user.properties))
    ids = list(dict.fromkeys(user.node.id for user in users))
    listed = set(ids[: limit or None])
    return Called(overloads[0], [user for user in users if user.node.id in listed], len(ids))
