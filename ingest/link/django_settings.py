"""The constants that a Django settings module imports, which Django and its apps read by their names."""

import re
from collections.abc import Iterator

from ingest.link.program import Program
from ingest.resolve.units import END, At, Unit
from ingest.resolve.values import Space

_SETTINGS_PATH = re.compile(r"settings(/[^/]+|[^/]*)\.py$")


def imported_settings(program: Program, unit: Unit) -> Iterator[tuple[str, str]]:
    """The module's id, with that of each constant."""
    if unit.language != "python" or unit.role == "test":
        return
    resolver, modules = program.resolver, _with_star_imports(program, unit)
    if not (_SETTINGS_PATH.search(unit.file) or any(module.slots(0, "INSTALLED_APPS") for module in modules)):
        return
    for module in modules:
        for name in filter(str.isupper, module.tables.get(0, {})):
            for slot in module.slots(0, name):
                for target in resolver.behind_aliases(slot, "value"):
                    if id := program.id_of(target):
                        yield unit.id, id


def _with_star_imports(program: Program, unit: Unit) -> list[Unit]:
    """At any depth."""
    resolver, modules = program.resolver, [unit]
    for module in modules:
        for opened in module.scope(0).opens:
            for space in resolver.evaluate(opened, At(module, 0, END)):
                bodies = resolver.bodies_of(space) if isinstance(space, Space) else ()
                modules += [body.unit for body in bodies if body.unit not in modules]
    return modules
