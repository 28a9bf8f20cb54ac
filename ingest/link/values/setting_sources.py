"""Tells the index what a file puts into a framework's settings."""

import posixpath
import re
from collections.abc import Iterator

from graph_model import expressions as ex
from ingest.link.libraries.roles.values import LoadsSettings
from ingest.link.program import Program
from ingest.link.values.settings import SEPARATOR, Path, SettingsReader, argument_of, store_of, text_of
from ingest.resolve.units import At, Site, Unit

_DJANGO = re.compile(r"/(settings/\w+|(\w+_)?settings(_\w+)?)\.py$")
_LARAVEL = re.compile(r"/config/[\w-]+\.php$")
_OF_TESTS = re.compile(r"/(config/(environments/)?|settings/)test(ing)?\.\w+$")
_MODULE = re.compile(r"\w+([.:]\w+)*")


def give_settings(program: Program, unit: Unit) -> None:
    if unit.role in ("test", "vendored") or _OF_TESTS.search(unit.file):
        return
    for store, section, kind, detail in _sources(SettingsReader(program), unit):
        key, project = " ".join((store, *section[:1])), unit.modules.project_of(unit)
        program.resolver.index.settings.give(key, unit, -1, project, SEPARATOR.join(section), kind, detail)


def _sources(code: SettingsReader, unit: Unit) -> Iterator[tuple[str, Path, str, str]]:
    """Each with its store, the section that it fills, and how `SettingsReader` finds its expression."""
    if _DJANGO.search(unit.file):
        yield "django-settings", (), "module", ""
    if _LARAVEL.search(unit.file):
        yield "laravel-config", (posixpath.basename(unit.file).removesuffix(".php"),), "returned", ""
    for match in code.matches(unit, LoadsSettings):
        if site := match.site:
            section = tuple(map(text_of, site.call.arguments[:-1])) if match.row.sections else ()
            name = (
                code.text(argument_of(site, match.row.source), site.at) if unit.language == "python" else None
            )
            if name and _MODULE.fullmatch(name):
                yield store_of(match.row), section, "named", name.replace(":", ".")
            elif all(section):
                yield store_of(match.row), section, "call", str(site.number)
    for number, store in enumerate(unit.facts.stores):
        if read := code.path_read(store.target, At(unit, store.scope, store.line)):
            yield read[0], read[1], "store", str(number)
    for number, call in enumerate(unit.facts.calls if unit.language == "ruby" else ()):
        if (
            call.arguments
            and ex.last_name(call.callee).endswith("=")
            and (read := code.path_called(Site(unit, number)))
        ):
            yield read[0], (*read[1][:-1], read[1][-1].removesuffix("=")), "setter", str(number)
