"""What modules offer to code that never names it: a bundler, a router, a loader of plugins."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import product

from graph_model import expressions as ex
from graph_model.code import Call
from graph_model.expressions import Expr
from ingest.languages.typescript.platforms import platform_variants
from ingest.link.program import Program
from ingest.resolve.units import At, Body, Slot, Unit
from ingest.resolve.values import Space

# They load a module or a class by its name, which may be computed.
_LOADING = ("import", "require", "import_module", "__import__", "import_string", "forName", "loadClass")
_LISTING = ("iter_modules", "walk_packages")  # They take a package's `__path__`.
_GLOBBING = ("glob", "globEager", "context")  # Vite's `import.meta.glob` and webpack's `require.context`.
_BY_MEMBER = ("getattr", "hasattr")
_NAMESPACE = re.compile(r"(\w+)(?:\\+|::)$")
_LAST_FOLDER = re.compile(r"([\w-]+)[./][\w-]*$")


def exported(program: Program, spaces: Iterable[Space], start: str = "") -> Iterator[str]:
    """The ids of what modules offer under names that start so, also through `export *`."""
    resolver, waiting = program.resolver, list(dict.fromkeys(spaces))
    for space in waiting:
        for name in resolver.shared_names(space):
            if name.startswith(start):
                yield from _behind(program, resolver.shared_slots(space, name))
        for body in resolver.bodies_of(space) if space.modules.reexports_opens else ():
            opened = (
                value for module in body.facts.opens for value in resolver.evaluate(module, body.header)
            )
            waiting += {value: None for value in opened if isinstance(value, Space) and value not in waiting}


def re_exported(program: Program, unit: Unit) -> Iterator[tuple[str, str]]:
    """A framework that loads a file takes its exports, wherever they are defined."""
    if unit.facts.exports:
        yield from product([unit.id], exported(program, [program.resolver.space_of(Body(unit, 0))]))


def on_other_platforms(program: Program, unit: Unit) -> Iterator[tuple[str, str]]:
    """An import leads to one variant of a module, and the bundler may take this one in its place."""
    resolver = program.resolver
    for twin in filter(None, map(resolver.unit_of, platform_variants(unit.file))):
        yield twin.id, unit.id
        space = resolver.space_of(Body(twin, 0))
        for name, slots in unit.tables.get(unit.facts.exports, {}).items():
            counterparts = list(_behind(program, resolver.shared_slots(space, name)))
            yield from product(counterparts or [twin.id], _behind(program, slots))


def passed_whole(program: Program, unit: Unit) -> Iterator[tuple[str, str]]:
    """A module that is used as a value, as in `inspect.getmembers(rules)`, gives away all that it has."""
    facts = unit.facts
    imported = {binding.name for binding in facts.bindings if _is_import(binding.value)}
    searched = {
        ex.last_name(call.arguments[0])
        for call in facts.calls
        if call.arguments and ex.last_name(call.callee) in _BY_MEMBER
    }
    imported -= searched
    for use in facts.uses if unit.semantics.untyped_parameters else ():
        if isinstance(use.expression, ex.Name) and use.expression.id in imported:
            at = At(unit, use.scope, use.line)
            spaces = [v for v in program.resolver.evaluate(use.expression, at) if isinstance(v, Space)]
            yield from product([program.actor(at)], exported(program, spaces))


def loaded_folders(unit: Unit, words: Iterable[str], texts: Iterable[str]) -> set[str]:
    """The names of folders from which it may load code by a computed name, or the path of its own.

    `words` end its texts, and `texts` are those that come before a computed part.
    """
    folders = {namespace[1] for text in texts if (namespace := _NAMESPACE.search(text))}
    for call in unit.facts.calls:
        if (name := ex.last_name(call.callee)) in _GLOBBING:
            folders.update(_globbed(unit, call))
        elif name in _LOADING and call.arguments and not isinstance(call.arguments[0], ex.Text):
            folders.update(_before_name(call.arguments[0]) or (posixpath.dirname(unit.file), *words))
        elif name in _LISTING and call.arguments and isinstance(path := call.arguments[0], ex.Attr):
            folders.add(ex.last_name(path.base))
    return {folder.lower() for folder in folders}


def _globbed(unit: Unit, call: Call) -> Iterator[str]:
    for argument in call.arguments[:1] if unit.facts.exports else ():
        for pattern in argument.items if isinstance(argument, ex.Items) else (argument,):
            if isinstance(pattern, ex.Text) and pattern.value.startswith((".", "/", "@/", "~/")):
                names = re.findall(r"\w[\w-]*", re.sub(r"[^/]*[*{].*", "", pattern.value))
                yield names[-1] if names else posixpath.dirname(unit.file)


def _before_name(name: Expr) -> list[str]:
    first = name.parts[0] if isinstance(name, ex.Concat) and name.parts else None
    return _LAST_FOLDER.findall(first.value) if isinstance(first, ex.Text) else []


def _behind(program: Program, slots: Iterable[Slot]) -> Iterator[str]:
    targets = (target for slot in slots for target in program.resolver.behind_aliases(slot, "value"))
    return filter(None, map(program.id_of, targets))


def _is_import(value: Expr | None) -> bool:
    if isinstance(value, ex.Operation) and value.operator == "require":
        return True
    return isinstance(value.base if isinstance(value, ex.Attr) else value, ex.Module)
