"""The facts that are written in one function, with those of its blocks and lambdas."""

from collections import defaultdict
from functools import lru_cache

from graph_model import expressions as ex
from graph_model.code import Store, Use
from ingest.resolve.units import At, Body, Site, Slot, Unit


class Contents:
    def __init__(self) -> None:
        self.sites: list[Site] = []
        self.uses: list[Use] = []
        self.stores: list[Store] = []
        self.slots: list[Slot] = []

    def later_steps(self, site: Site) -> list[Site]:
        """The calls that are chained onto one."""
        steps = [site]
        for other in self.sites:
            callee = other.call.callee
            if isinstance(callee, ex.Attr) and callee.base == ex.Result(steps[-1].number):
                steps.append(other)
        return steps[1:]


def contents_of(function: Body) -> Contents:
    function.unit.note(function.unit.whole)
    return _by_function(function.unit)[function.scope]


def function_around(at: At) -> Body:
    """Or else the file."""
    scopes = at.unit.enclosing(at.scope)
    return Body(at.unit, next((index for index in scopes if at.unit.scope(index).kind == "function"), 0))


@lru_cache(maxsize=16)
def _by_function(unit: Unit) -> dict[int, Contents]:
    facts = unit.unnoted
    contents: dict[int, Contents] = defaultdict(Contents)
    holders: list[list[Contents]] = []
    for index, scope in enumerate(facts.scopes):
        is_named = scope.kind == "function" and scope.definition >= 0
        outer = holders[scope.parent] if 0 <= scope.parent < index and not is_named else []
        holders.append([*outer, contents[index]] if scope.kind in ("function", "file") else outer)
    for number, call in enumerate(facts.calls):
        for holder in holders[call.scope]:
            holder.sites.append(Site(unit, number))
    for use in facts.uses:
        for holder in holders[use.scope]:
            holder.uses.append(use)
    for store in facts.stores:
        for holder in holders[store.scope]:
            holder.stores.append(store)
    for scope_index, table in unit.unnoted_tables.items():
        for holder in holders[scope_index] if scope_index >= 0 else ():
            holder.slots += (slot for slots in table.values() for slot in slots)
    return contents
