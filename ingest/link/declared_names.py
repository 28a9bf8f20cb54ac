"""Which member names code could mean when its receiver is unknown: those of its root and of related roots.

Two roots are related when one imports from the other. So a repository that is linked alone has the same
unresolved calls as it has in a workspace of many.
"""

from collections.abc import Iterable

from graph_model.place import split_key
from ingest.link.program import Program
from ingest.resolve.index import Table, member_key, root_pair
from ingest.resolve.units import Unit
from ingest.resolve.values import Space


def give_declared(table: Table, unit: Unit, names: Iterable[str]) -> None:
    for name in sorted(names):
        table.give(member_key(split_key(unit.file)[0], unit.modules.name, name), unit)


def give_imported_roots(program: Program, unit: Unit) -> None:
    if len(program.tree.roots) < 2:
        return
    resolver, own = program.resolver, split_key(unit.file)[0]
    imported: set[str] = set()
    for module in (
        module for written in unit.facts.imports for module in resolver.module(unit, written.spec)
    ):
        holders = [body.unit for body in resolver.bodies_of(module)] if isinstance(module, Space) else []
        # A company's services often use one namespace, and each means its own.
        if not any(split_key(holder.file)[0] == own for holder in holders):
            imported.update(split_key(one.file)[0] for one in holders if unit.modules.can_see(unit, one))
    for other in sorted(imported):
        resolver.index.related_roots.give(root_pair(own, other), unit)


class DeclaredNames:
    """As one file sees them."""

    def __init__(self, program: Program, unit: Unit, table: Table) -> None:
        self._roots = program.resolver.roots_around(unit)
        self._unit, self._table = unit, table

    def __contains__(self, name: str) -> bool:
        return is_declared(self._table, self._roots, self._unit.modules.name, name)


def is_declared(table: Table, roots: Iterable[str], modules: str, name: str) -> bool:
    """`modules` names the module system of some languages."""
    return any(table.has(member_key(root, modules, name)) for root in roots)
