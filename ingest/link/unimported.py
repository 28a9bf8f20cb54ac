"""Code that may run although nothing imports it: by a framework, by hand, or in another project."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from graph_model import expressions as ex
from ingest.languages import languages
from ingest.link.program import Program
from ingest.resolve.units import Body, Unit
from ingest.resolve.values import External

_SCRIPTING = ("python", "javascript", "typescript", "ruby", "php")
_SCRIPTS_FOLDER = re.compile(r"/(scripts?|bin)/[^/]+\.(py|rb)$")


def used_without_import(program: Program, unit: Unit) -> list[str]:
    script = [unit.id] if _may_be_run_by_hand(unit) else []
    return [*_found_by_scanning(program, unit), *_offered_to_other_modules(program, unit), *script]


def is_loaded_by_convention(unit: Unit) -> bool:
    patterns = languages()[unit.language].loaded_files
    if "template" in unit.facts.traits or any(fnmatchcase(unit.file, pattern) for pattern in patterns):
        return True
    # Component scanning finds an annotated class that nothing imports.
    return any(
        isinstance(decorator, ex.Result) and unit.facts.calls[decorator.call].form == "annotation"
        for scope in unit.scopes
        if scope.kind == "class"
        for decorator in scope.decorators
    )


def _may_be_run_by_hand(unit: Unit) -> bool:
    """A script needs no guard: its top level calls something for the effect alone."""
    if unit.role == "test" or unit.language not in _SCRIPTING:
        return False
    if _SCRIPTS_FOLDER.search(unit.file):
        return True
    facts = unit.facts
    calls = {number: call for number, call in enumerate(facts.calls) if call.scope == 0}
    values = [binding.value for binding in facts.bindings if binding.origin == 0]
    values += (decorator for scope in unit.scopes for decorator in scope.decorators)
    for call in calls.values():
        values += (call.callee, *call.arguments, *(value for _, value in call.keywords))
    while values:
        if isinstance(value := values.pop(), ex.Result):
            calls.pop(value.call, None)
        elif value is not None and not isinstance(value, ex.Element):  # That is a loop's variable.
            values += ex.inner_expressions(value)
    if facts.exports and not (unit.tables.get(facts.exports) or unit.scopes[facts.exports].opens):
        return bool(calls)  # It exports nothing, so it is there to be run.
    # Other languages also import, export and register by calls.
    defined = {definition.name for definition in facts.definitions}
    return any(unit.language == "python" or ex.last_name(call.callee) in defined for call in calls.values())


def results_of_script(unit: Unit) -> Iterator[tuple[str, str]]:
    """What a script keeps from a call may be made for its effect, as a cloud resource is."""
    is_script = "entry" in unit.facts.traits or unit.file.endswith("/__main__.py")
    for binding in unit.facts.bindings if is_script else ():
        value = binding.value.base if isinstance(binding.value, ex.Index) else binding.value
        if binding.definition >= 0 and binding.origin == 0 and isinstance(value, ex.Result):
            yield unit.id, unit.symbol_ids[binding.definition]


def _found_by_scanning(program: Program, unit: Unit) -> Iterator[str]:
    if not languages()[unit.language].scans_classes or unit.role == "test":
        return
    for index, scope in enumerate(unit.scopes):
        if scope.kind == "class" and scope.bases and (id := program.id_of(cls := Body(unit, index))):
            ancestors = program.resolver.ancestors(program.resolver.whole(cls))
            if any(isinstance(ancestor, External) for ancestor in ancestors):
                yield id


def _offered_to_other_modules(program: Program, unit: Unit) -> list[str]:
    """Anyone can import a Go package that is not internal, and one with a README is meant for that."""
    folder = posixpath.dirname(unit.file)
    if unit.language != "go" or "/internal/" in unit.file or folder == unit.modules.project_of(unit):
        return []
    symbols = zip(unit.facts.definitions, unit.symbol_ids, strict=True)
    is_documented = unit.role != "test" and f"{folder}/README.md" in program.tree
    return [id for definition, id in symbols if is_documented and "public" in definition.traits]
