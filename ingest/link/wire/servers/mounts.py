"""Where a file mounts routers, and the prefixes that it sets on them."""

import posixpath
import re
from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import HOLE, Match
from ingest.link.libraries.roles.routes import Mounts, Serves, SetsPrefix
from ingest.link.wire.inline_tests import is_inline_test
from ingest.link.wire.paths import from_regex
from ingest.link.wire.servers.arguments import MAX_DEPTH
from ingest.link.wire.servers.facts import UNKNOWN, Mount, Prefix, Under, key_of
from ingest.link.wire.servers.reading import Context, Reader
from ingest.link.wire.servers.routers import Routers, below, of_file
from ingest.resolve.terms import Origin, Param, Term
from ingest.resolve.units import END, At, Body, Site, Unit
from ingest.resolve.values import External, Instance, Space

_FIELD = re.compile(r"^(handler|router|mux|engine|app)$", re.IGNORECASE)
_SCRIPTS = (".js", ".ts", ".mjs", ".cjs")


class Mounting:
    def __init__(self, reader: Reader, routers: Routers, unit: Unit) -> None:
        self._reader = reader
        self._routers = routers
        self._unit = unit
        self._known_children: dict[tuple[Term, int], list[str]] = {}

    def find(self) -> Iterator[Mount | Prefix]:
        reader, unit = self._reader, self._unit
        seen: set[tuple[Site | None, object]] = set()
        for match in reader.matches(unit, Mounts):
            if (match.site, match.row.router) not in seen:
                seen.add((match.site, match.row.router))
                yield from self._mounts(match)
        for setter in reader.matches(unit, SetsPrefix):
            if reader.argument(setter, setter.row.unless):
                continue
            excluded = reader.argument(setter, setter.row.exclude)
            items = (
                (one for one in reader.items(Term(excluded, setter.at)) if isinstance(one, Term))
                if excluded
                else ()
            )
            paths = tuple(path for item in items for path in reader.paths(reader.entry(item, "path") or item))
            prefix = reader.argument(setter, setter.row.prefix)
            for place in self._routers.under(setter.row.on, setter, Context()):
                yield Prefix(
                    place.key, reader.paths(Term(prefix, setter.at, (), True))[0] if prefix else "", paths
                )
        for slot in unit.slots(0, "urlpatterns")[-1:]:  # Django serves this list of a module.
            for child in self.children(Term(ex.Name(slot.binding.name), At(unit, 0, END))):
                yield Mount(child, of_file(unit))

    def _mounts(self, match: Match[Mounts]) -> Iterator[Mount]:
        assert match.site
        reader, row, at = self._reader, match.row, match.at
        prefix = reader.argument(match, row.prefix)
        arguments = match.site.call.arguments
        if isinstance(prefix, ex.Defined | ex.Entries) or prefix == ex.Scalar("null"):
            prefix = None
        given: list[Expr] = list(filter(None, [reader.argument(match, row.router)]))
        if row.router is None:
            is_first = bool(arguments) and prefix is arguments[0]
            if prefix and is_first and not (arguments[1:] and reader.is_path(Term(prefix, at, (), True))):
                prefix = None
            given = [one for one in arguments if one is not prefix and not isinstance(one, ex.Entries)]
        elif prefix in given:
            prefix = None
        for context in reader.contexts(match.site, at, prefix, *given) if given else ():
            paths = reader.paths_at(prefix, at, context) if prefix else [row.default_prefix]
            paths = [f"{{{path}}}" for path in paths] if row.parameter else paths
            paths = list(map(from_regex, paths)) if row.regex else paths
            places = (
                [Under()] if row.keeps_path else below(self._routers.under(row.on, match, context), paths)
            )
            for child in (key for one in given for key in self.children(reader.term(one, at, context))):
                for place in places:
                    if child != place.key:
                        yield Mount(child, place, row.replaces and any(paths), is_inline_test(at))
            yield from self._autoloaded(match, places)

    def _autoloaded(self, match: Match[Mounts], places: list[Under]) -> Iterator[Mount]:
        """@fastify/autoload registers the files of a folder, each under the path of its subfolder."""
        reader, site = self._reader, match.site
        plugins = reader.values(site.call.arguments[0], match.at) if site and site.call.arguments else ()
        is_autoload = any(isinstance(one, External) and "autoload" in one.path.lower() for one in plugins)
        given = reader.option(site, "dir") if site and is_autoload else None
        folder = given and self._path_from(Term(given, match.at), posixpath.dirname(self._unit.file))
        options = reader.option(site, "options") if site and folder else None
        prefix = options and reader.entry(Term(options, match.at), "prefix")
        for file in reader.program.tree.under(folder) if folder else ():
            inner = posixpath.dirname(file)[len(folder or "") :].replace("/_", "/:")
            for place in (
                below(places, reader.paths(prefix) if prefix else []) if file.endswith(_SCRIPTS) else ()
            ):
                yield Mount(file, place.below(inner))

    def is_router(self, term: Term) -> bool:
        """Whether what stands in a handler's place is a whole router."""
        if ex.last_name(term.expression) == "urls" or isinstance(term.expression, ex.Items):
            return not any(isinstance(one.expression, ex.Defined) for one in self._terms(term))
        if any(one.site and self._is_listed(one.site, Mounts) for one in self._reader.origins(term)):
            return True
        return not self._routers.made.keys().isdisjoint(self.children(term))

    def _terms(self, term: Term) -> list[Term]:
        return [item for item in self._reader.items(term) if isinstance(item, Term)]

    def children(self, term: Term, depth: int = 0) -> list[str]:
        if depth > MAX_DEPTH // 3:
            return []
        if (term, depth) not in self._known_children:  # Each result of a wrapper leads to its arguments.
            items = dict.fromkeys(self._reader.items(term))
            keys = [key for item in items for key in self._children(item, term, depth + 1)]
            self._known_children[term, depth] = list(dict.fromkeys(keys))
        return self._known_children[term, depth]

    def _children(self, item: Origin, asked: Term, depth: int) -> list[str]:
        reader = self._reader
        if isinstance(item, Param):
            return [place.key for place in self._routers.of_origin(item)]
        if not isinstance(item, Term):
            return []
        expression, site = item.expression, item.site
        if site and (self._is_listed(site, Mounts) or self._is_listed(site, Serves)):
            return [key_of(site)]
        if files := self._files(item):
            return files
        keys = [place.key for place in self._routers.of_origin(item)]
        if not self._routers.made.keys().isdisjoint(keys):
            return keys
        for entered in (frame.site for frame in item.frames if frame not in asked.frames):
            wrapped = self._of_arguments(entered, Term(ex.OPAQUE, entered.at), depth)
            keys += (key for key in wrapped if key in self._routers.made)  # A middleware of the workspace.
        if held := self._held_by(item):
            return held
        if isinstance(expression, ex.Defined):
            return [key_of(reader.resolver.whole(Body(item.at.unit, expression.scope))), *keys]
        if site:
            return keys + self._of_arguments(site, item, depth)
        values = reader.values(expression, item.at)
        if any(isinstance(value, Space) for value in values) and not keys:
            return self.children(item.of(ex.Attr(expression, "default")), depth)
        is_known = any(not isinstance(value, External) or value.known for value in values)
        return keys + [UNKNOWN] * (not is_known and not isinstance(expression, ex.Text | ex.Scalar))

    def _held_by(self, item: Term) -> list[str]:
        """An object of the workspace that serves requests through a router in one of its fields."""
        values = self._reader.values(item.expression, item.at) if item.site else ()
        classes = (value.body for value in values if isinstance(value, Instance))
        names = (
            name for cls in classes for name in cls.unit.tables.get(cls.scope, ()) if _FIELD.search(name)
        )
        places = (
            place for name in names for place in self._routers.of(item.of(ex.Attr(item.expression, name)))
        )
        return [place.key for place in places if place.key in self._routers.made]

    def _of_arguments(self, site: Site, context: Term, depth: int) -> list[str]:
        """What a wrapper was given."""
        given = (one for one in site.call.arguments if not isinstance(one, ex.Text | ex.Entries | ex.Scalar))
        keys = [key for one in given for key in self.children(context.of(one), depth)]
        is_import = ex.last_name(site.call.callee) in ("require", "import", "import_module")
        return [key for key in keys if key != UNKNOWN] + [UNKNOWN] * is_import

    def _is_listed(self, site: Site, role: type[Mounts] | type[Serves]) -> bool:
        return any(match.row.on == "list" for match in self._reader.call(site, role))

    def _files(self, item: Term) -> list[str]:
        """Of a module that lists its routes, given by itself, by its name or by its path."""
        reader, unit = self._reader, item.at.unit
        if unit.language == "php":
            folders = (posixpath.dirname(unit.file), unit.modules.project_of(unit))
            files = (self._path_from(item, folder) for folder in folders)
            return [file for file in files if file and file in reader.program.tree][:1]
        if unit.language != "python" or item.site:
            return []
        is_name = isinstance(item.expression, ex.Text | ex.Concat)
        name = reader.paths(item)[0] if is_name else HOLE
        values = (
            reader.values(item.expression, item.at) if HOLE in name else reader.resolver.module(unit, name)
        )
        spaces = (value for value in values if isinstance(value, Space))
        return [key_of(body.unit) for space in spaces for body in reader.resolver.bodies_of(space)]

    def _path_from(self, term: Term, folder: str) -> str | None:
        """By the texts in it. The rest, such as `__DIR__` or `base_path`, is taken for the folder."""
        for origin in self._reader.origins(term)[:1]:
            parts = origin.site.call.arguments if origin.site else ex.inner_expressions(origin.expression)
            texts = [part.value for part in parts or [origin.expression] if isinstance(part, ex.Text)]
            if texts:
                return self._reader.program.tree.join(folder, "/".join(texts).lstrip("/"))
        return None
