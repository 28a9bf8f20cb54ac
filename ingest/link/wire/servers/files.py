"""Routes that a file's path declares: Next.js, SvelteKit, Nuxt, Astro, Remix and Razor Pages."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.tree import folders_above
from ingest.link.wire.paths import ANY, VERBS
from ingest.link.wire.servers.facts import Endpoint, Under
from ingest.link.wire.servers.handlers import Handlers
from ingest.link.wire.servers.reading import Reader
from ingest.resolve.terms import Term
from ingest.resolve.units import END, At, Body, Unit

_BY_VERB = {verb.upper(): verb.upper() for verb in VERBS}
_SCRIPT = r"\.[cm]?[jt]sx?"
_MAY_ROUTE = re.compile(r"/(pages|app|routes|api)/")
_RAZOR_PAGE = re.compile(r".*?(?:/Areas(/[^/]+))?/Pages(/.*?)(?:/Index)?\.cshtml\.cs")
_RAZOR_HANDLER = re.compile(r"On(Get|Post|Put|Patch|Delete)\w*")


class _Convention(NamedTuple):
    packages: str  # A pattern for the names of the framework's packages.
    file: str  # A pattern for the file's path in its package, with the groups `path` and perhaps `verb`.
    exports: Mapping[str, str]  # The method that each serves.


_CONVENTIONS = (
    _Convention("next", rf"(/src)?/pages(?P<path>/api(/.*)?){_SCRIPT}", {"default": ANY}),
    _Convention("next", rf"(/src)?/app(?P<path>(/[^_/][^/]*)*)/route{_SCRIPT}", _BY_VERB),
    _Convention(
        "@sveltejs/kit", rf"/src/routes(?P<path>.*)/\+server{_SCRIPT}", {**_BY_VERB, "fallback": ANY}
    ),
    _Convention(
        "@sveltejs/kit",
        rf"/src/routes(?P<path>.*)/\+page\.server{_SCRIPT}",
        {"load": "GET", "actions": "POST"},
    ),
    _Convention(
        "nuxt3?|nitro(pack)?",
        rf"(/src)?(/server)?(/routes|(?=/api/))(?P<path>/.*?)(\.(?P<verb>{'|'.join(VERBS)}))?{_SCRIPT}",
        {"default": ANY},
    ),
    _Convention("astro", rf"/src/pages(?P<path>(/[^_/][^/]*)+){_SCRIPT}", {**_BY_VERB, "ALL": ANY}),
    _Convention(
        r"@remix-run/(dev|node|react)|@react-router/fs-routes",
        rf"/app/routes(?P<flat>/.*?)(/route)?{_SCRIPT}",
        {"loader": "GET", "action": "POST"},
    ),
)


def find_file_routes(reader: Reader, unit: Unit) -> Iterator[Endpoint]:
    if page := _RAZOR_PAGE.fullmatch(unit.file):
        yield from _razor_page(reader, unit, f"{page[1] or ''}{page[2].removesuffix('/Index')}")
    if unit.facts.language not in ("javascript", "typescript") or not _MAY_ROUTE.search(unit.file):
        return
    tree = reader.program.tree
    for convention in _CONVENTIONS:
        for folder in folders_above(unit.file):
            named = re.fullmatch(convention.file, unit.file[len(folder) :])
            if named is None or not any(
                f"{folder}/{name}" in tree for name in ("package.json", "project.json")
            ):
                continue
            manifests = [f"{above}/package.json" for above in (folder, *folders_above(folder))]
            manifest = next((file for file in manifests if file in tree), None)
            if manifest and re.search(rf'"({convention.packages})"\s*:', tree.text(manifest)):
                yield from _exported(reader, unit, named.groupdict(), convention.exports)
                break


def _exported(
    reader: Reader, unit: Unit, named: dict[str, str], exports: Mapping[str, str]
) -> Iterator[Endpoint]:
    path = _flat_route(named["flat"]) if "flat" in named else _folder_route(named["path"])
    for name, method in exports.items():
        for slot in unit.slots(unit.facts.exports, name)[:1]:
            term = Term(slot.binding.value or ex.OPAQUE, At(unit, 0, END))
            objects = [one for one in reader.origins(term) if isinstance(one.expression, ex.Entries)]
            terms = [one.of(value) for one in objects for value in ex.inner_expressions(one.expression)] or [
                term
            ]
            ids = tuple(handler.id for one in terms for handler in Handlers(reader).of(one))
            verb = (named.get("verb") or method).upper()
            yield Endpoint(verb, Under(path=path), slot.at.place, reader.program.actor(slot.at), ids)


def _folder_route(path: str) -> str:
    path = re.sub(r"/\([^/]*\)(?=/|$)|/@[^/]*|/index$", "", path)
    path = re.sub(r"\[+\.\.\.\w*(=\w+)?\]+", "*", path)
    return re.sub(r"\[+([\w-]+)(=\w+)?\]+", lambda found: f"{{{found[1].replace('-', '_')}}}", path)


def _flat_route(name: str) -> str:
    """In Remix, a dot is a slash, `$` starts a parameter, `_` hides a segment and brackets escape."""
    segments = []
    for segment in re.findall(r"(?:\[[^\]]*\]|[^./\[])+", name):
        segment = segment.removesuffix("+").removesuffix("_").strip("()")
        if not segment.startswith("_") and segment != "index":
            segment = "*" if segment == "$" else re.sub(r"\$(\w+)", r"{\1}", segment)
            segments.append(re.sub(r"[\[\]]", "", segment))
    return "/".join(segments)


def _razor_page(reader: Reader, unit: Unit, path: str) -> Iterator[Endpoint]:
    page, tree = unit.file.removesuffix(".cs"), reader.program.tree
    template = re.search(r'^\s*@page\s+"([^"]*)"', tree.text(page), re.MULTILINE) if page in tree else None
    if template:
        path = template[1].lstrip("~") if template[1].startswith(("/", "~/")) else f"{path}/{template[1]}"
    for body in (Body(unit, index) for index in range(len(unit.scopes))):
        if body.facts.kind == "function" and (handler := _RAZOR_HANDLER.fullmatch(body.name)):
            id = reader.source(body)
            yield Endpoint(handler[1].upper(), Under(path=path), body.header.place, id, (id,))
