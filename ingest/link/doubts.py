"""What may be used through a file, though no edge says so."""

import re
from collections.abc import Iterator
from functools import cache, partial

import msgspec

from graph_model import expressions as ex
from ingest.extract.mentions import is_compound
from ingest.link.django_settings import imported_settings
from ingest.link.dynamic_calls import called_dynamically, in_options
from ingest.link.dynamic_modules import loaded_folders, on_other_platforms, passed_whole, re_exported
from ingest.link.finders import Finder
from ingest.link.program import Program
from ingest.link.settings_keys import settings_keys
from ingest.link.unimported import is_loaded_by_convention, results_of_script, used_without_import
from ingest.resolve.units import Body, Unit
from ingest.resolve.values import External, Instance

_NAMING_TEXT = re.compile(r"(?!/)[\w./:@#\\-]{3,200}")
_WORD = re.compile(r"\w+")
_HOLDING_TEXTS = (ex.Items, ex.Entries, ex.Choice, ex.Concat)
_SUBCLASS_HOOKS = ("__init_subclass__", "inherited")
_USED_UNCALLED = frozenset({"override", "constructor", "property"})


class Doubts(msgspec.Struct, array_like=True, gc=False):
    project: str
    is_loaded: bool  # With no import.
    # What it may reach code by: `name:run` in a text, `call:run` in code, `folder:jobs` by loading from it.
    steps: list[str]
    held: list[tuple[str, str]]  # A library or the runtime may use the second once the first is in use.
    unread: dict[str, int]  # The identifiers that its facts leave out, with their lines.
    keys: dict[str, int]  # The constants that it may read through an object of settings, likewise.
    scanned: list[str]  # Those of its symbols, or the file itself, that may be used with no import.


def _doubts(program: Program, unit: Unit) -> Doubts:
    # A member that is read from a value of unknown type may be a property, or a method handed on.
    members = {use.expression.name for use in unit.facts.uses if isinstance(use.expression, ex.Attr)}
    members.update(lookup.name for lookup in unit.facts.lookups)
    members.update(_unlinked_names(program, unit))
    texts, prefixes = _texts(unit)
    words = {word for text in filter(_NAMING_TEXT.fullmatch, texts) for word in _WORD.findall(text)[-2:]}
    is_loaded = unit.role != "test" and is_loaded_by_convention(unit)
    is_taken_whole = is_loaded or "entry" in program.graph.nodes[unit.id].properties
    return Doubts(
        f"{unit.modules.name} {unit.modules.project_of(unit)}",
        is_loaded,
        [
            *(f"name:{word}" for word in sorted(words)),
            *(f"call:{name}" for name in sorted(members)),
            *(f"folder:{folder}" for folder in sorted(loaded_folders(unit, words, prefixes))),
        ],
        list(
            dict.fromkeys(
                (
                    *_called_from_outside(program, unit),
                    *called_dynamically(program, unit),
                    *in_options(program, unit),
                    *imported_settings(program, unit),
                    *passed_whole(program, unit),
                    *on_other_platforms(program, unit),
                    *(re_exported(program, unit) if is_taken_whole else ()),
                    *_types_of_values(unit),
                    *results_of_script(unit),
                )
            )
        ),
        unit.facts.unread,
        settings_keys(unit.facts),
        used_without_import(program, unit),
    )


DOUBTS = Finder("doubts", Doubts, lambda program, unit: [_doubts(program, unit)])


def _unlinked_names(program: Program, unit: Unit) -> set[str]:
    """Names that led to no symbol. One of several words is seldom a library's and a symbol's by chance."""
    names = {ex.last_name(call.callee) for call in unit.facts.calls}
    names.update(use.expression.id for use in unit.facts.uses if isinstance(use.expression, ex.Name))
    targets = {key[2] for key in program.graph.edges if key[1] != "CONTAINS"}
    names.difference_update(word for target in targets for word in _WORD.findall(target.rpartition(":")[2]))
    return set(filter(is_compound, names))


def _types_of_values(unit: Unit) -> Iterator[tuple[str, str]]:
    """A schema and the type that is derived from it share a name, and are used as one."""
    if not unit.semantics.separate_types:
        return
    named = list(zip(unit.facts.definitions, unit.symbol_ids, strict=True))
    types = {definition.qualified_name: id for definition, id in named if definition.kind == "type"}
    for definition, id in named:
        if definition.kind != "type" and definition.qualified_name in types:
            yield id, types[definition.qualified_name]


def _called_from_outside(program: Program, unit: Unit) -> Iterator[tuple[str, str]]:
    """Symbols that a library or the runtime may use once what holds them is in use."""
    resolver, implicit = program.resolver, unit.semantics.implicit_methods
    definitions = unit.facts.definitions
    has_outside_base = cache(partial(_has_outside_base, program))
    for index, scope in enumerate(unit.scopes):
        if scope.definition < 0 or scope.parent < 0:
            continue
        own, id = definitions[scope.definition], unit.symbol_ids[scope.definition]
        around = resolver.whole(Body(unit, scope.parent))
        kind = around.facts.kind
        is_open = unit.semantics.structural_interfaces or around.facts.decorators
        if (
            scope.decorators
            or scope.passed_to
            or not _USED_UNCALLED.isdisjoint(own.traits)
            or (implicit and implicit.fullmatch(own.name))
            or (kind == "class" and own.name == around.name)  # As a static constructor is.
            or kind in ("function", "block", "extension")
            or (kind == "class" and _is_accessor(Body(unit, index)))
            or (scope.bases and _is_registered_by_base(program, Body(unit, index)))
            or (kind == "class" and ("public" in own.traits if is_open else has_outside_base(around)))
        ):
            yield program.id_of(around) or unit.id, id
    for definition, id in zip(definitions, unit.symbol_ids, strict=True):
        if definition.parent >= 0 and definition.kind not in ("function", "method"):
            yield unit.symbol_ids[definition.parent], id


def _is_accessor(method: Body) -> bool:
    """It has a field's name, as those of a record have, through which serializers read it."""
    namesakes = method.unit.slots(method.facts.parent, method.name) if not method.facts.parameters else []
    return method.unit.semantics.separate_methods and any(not slot.is_function for slot in namesakes)


def _is_registered_by_base(program: Program, cls: Body) -> bool:
    resolver = program.resolver
    bases = (base.body for base in resolver.ancestors(resolver.whole(cls))[1:] if isinstance(base, Instance))
    return any(resolver.own_slots(base, hook) for base in bases for hook in _SUBCLASS_HOOKS)


def _has_outside_base(program: Program, cls: Body) -> bool:
    """Also through a class that it is mixed into."""
    resolver = program.resolver
    mixed_into = resolver.subclasses(cls) if cls.unit.semantics.untyped_parameters else []
    return any(
        isinstance(ancestor, External) for one in (cls, *mixed_into) for ancestor in resolver.ancestors(one)
    )


def _texts(unit: Unit) -> tuple[set[str], set[str]]:
    """All of them, and those that start a longer one. Frameworks find code by such as `"shop.refund"`."""
    waiting = [binding.value for binding in unit.facts.bindings if binding.value is not None]
    waiting += (store.value for store in unit.facts.stores)
    waiting += (result for scope in unit.scopes for _, result in scope.results)
    for call in unit.facts.calls:
        waiting += call.arguments
        for _, value in call.keywords:
            waiting.append(value)
    texts: set[str] = set()
    prefixes: set[str] = set()
    while waiting:
        expression = waiting.pop()
        if type(expression) is ex.Text:
            texts.add(expression.value)
        elif type(expression) in _HOLDING_TEXTS:
            waiting += (parts := ex.inner_expressions(expression))
            if isinstance(expression, ex.Concat):
                prefixes.update(part.value for part in parts[:1] if isinstance(part, ex.Text))
    return texts, prefixes
