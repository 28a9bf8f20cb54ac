"""Which router a value is, and the prefix that it has gathered on the way from there."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from graph_model import expressions as ex
from ingest.link.libraries import Argument, Match, Row, chain, name_of, receiver_of
from ingest.link.libraries.roles.routes import Groups, MakesRouter, Mounts, On
from ingest.link.wire.servers.facts import APPLICATION, UNKNOWN, Under, key_of
from ingest.link.wire.servers.reading import Context, Reader
from ingest.resolve.overloads import argument_for
from ingest.resolve.terms import Frame, Origin, Param, Term
from ingest.resolve.units import At, Body, Site, Unit
from ingest.resolve.values import Class, Member

_MAX_DEPTH = 40
_MAX_PLACES = 64


class Routers:
    """For the calls of one file."""

    def __init__(self, reader: Reader, unit: Unit) -> None:
        self._reader = reader
        self._unit = unit
        self._known: dict[Origin | Body, list[Under]] = {}
        self._depth = 0
        self.made: dict[str, str] = {}  # The keys of those whose constructor has a row, with their names.

    def under(self, on: On, match: Match[Row], context: Context) -> list[Under]:
        """What a route, a mount or a prefix is put on."""
        site = match.site
        if on == "application":
            return [Under(APPLICATION + match.row.library)]
        if on == "handler" and match.body:
            return [Under(key_of(match.body), default=Under(UNKNOWN))]
        if on == "list" and site:
            return [Under(key_of(site), default=of_file(site.unit))]
        if on == "scope" and site:
            places = self._around(site.at)
            return self._grouped(places, self.steps(site), context)
        steps = list(chain(site))[::-1] if site and context.element else [site] if site else []
        callee = steps[0].call.callee if steps else None
        receiver = callee.base if isinstance(callee, ex.Attr | ex.Index) else None
        places = self.of(self._reader.term(receiver, match.at, context)) if receiver else []
        return self._grouped(places or [Under()], steps[:-1], context)

    def _grouped(self, places: list[Under], steps: list[Site], context: Context) -> list[Under]:
        for group in (match for step in steps for match in self._reader.call(step, Groups)[:1]):
            if prefix := self._reader.argument(group, group.row.prefix):
                places = below(places, self._reader.paths_at(prefix, group.at, context))
        return places

    def steps(self, site: Site) -> list[Site]:
        """The whole chain of calls that one is in, from its start."""
        steps = list(chain(site))[::-1]
        while later := self._next_steps.get(steps[-1]):
            steps.append(later)
        return steps

    @cached_property
    def _next_steps(self) -> dict[Site, Site]:
        receivers = ((site, receiver_of(site)) for site in self._unit.sites())
        return {Site(site.unit, one.call): site for site, one in receivers if isinstance(one, ex.Result)}

    def of(self, term: Term) -> list[Under]:
        return _distinct(
            place for origin in self._reader.flow.origins(term) for place in self.of_origin(origin)
        )

    def of_origin(self, origin: Origin | Body) -> list[Under]:
        """For a function, what its callers are in."""
        if origin not in self._known and self._depth < _MAX_DEPTH:
            self._known[origin] = []  # A cycle adds nothing.
            self._depth += 1
            self._known[origin] = _distinct(self._follow(origin))
            self._depth -= 1
        return self._known.get(origin, [])

    def _follow(self, origin: Origin | Body) -> Iterable[Under]:
        if isinstance(origin, Body):
            return (place for caller in self._callers(origin) for place in self._around(caller.site.at))
        if isinstance(origin, Param):
            passed = (
                (c.site, argument_for(c.site.call, c.function, origin.position))
                for c in self._callers(origin.body)
            )
            places = [place for site, given in passed if given for place in self.of(Term(given, site.at))]
            return places or [of_function(origin.body)]
        if not isinstance(origin, Term):
            return ()
        if origin.site:
            return self._of_call(origin, origin.site)
        if isinstance(origin.expression, ex.Attr):  # Such as `app.router`.
            return self.of(origin.of(origin.expression.base))
        if isinstance(origin.expression, ex.Index):  # `let (router, api) = described.split_for_parts()`.
            wholes = self._reader.origins(origin.of(origin.expression.base))
            splits = (whole for whole in wholes if whole.site and name_of(whole.site) == "splitforparts")
            return [place for split in splits for place in self.of_origin(split)]
        return self._of_extended(origin)

    def _callers(self, body: Body) -> list[Frame]:
        return self._reader.callers(body, At(body.unit, body.scope, body.facts.line))

    def _of_extended(self, origin: Term) -> list[Under]:
        """The `this` parameter of an extension method."""
        name = origin.expression
        for meaning in self._reader.resolver.lookup(name.id, origin.at) if isinstance(name, ex.Name) else ():
            if (
                not isinstance(meaning, Member)
                or meaning.slot.binding.value
                or meaning.slot.binding.scope <= 0
            ):
                continue
            body = Body(meaning.slot.unit, meaning.slot.binding.scope)
            if any(
                one.kind == "extension" and one.parent == body.scope for one in body.unit.scopes[body.scope :]
            ):
                callers = [frame for frame in origin.frames if frame.function.body == body] or self._callers(
                    body
                )
                receivers = ((caller.site, receiver_of(caller.site)) for caller in callers)
                return [place for site, one in receivers if one for place in self.of(Term(one, site.at))]
        return []

    def _of_call(self, origin: Term, site: Site) -> list[Under]:
        """A method that is no group gives the router that it is called on."""
        groups, places = [], []
        for step in chain(site):
            if step != site and self._reader.resolver.callees(step).functions and not self.maker(step):
                places = self.of(origin.of(ex.Result(step.number)))
                break
            if maker := self.maker(step):
                places = self._made(maker, origin)
                break
            groups.append(self._group(step, origin.frames, origin.detached))
        else:
            receiver = receiver_of(step)
            places = self.of(origin.of(receiver)) if receiver else []
        places = places or [Under(key_of(step))]
        for prefixes in reversed(groups):
            places = below(places, prefixes)
        return places

    def maker(self, site: Site) -> Match[MakesRouter] | None:
        reader = self._reader
        classes = (value.body for value in reader.resolver.callees(site).values if isinstance(value, Class))
        inherited = (match for cls in classes for match in reader.bases(cls, MakesRouter))
        match = next(iter(reader.call(site, MakesRouter)), None) or next(inherited, None)
        return match and Match(match.row, match.name, match.confidence, site.at, site)

    def _made(self, maker: Match[MakesRouter], origin: Term) -> list[Under]:
        assert maker.site
        reader, row, key = self._reader, maker.row, key_of(maker.site)
        self.made[key] = "".join(reader.given_paths(maker, row.name)[:1])
        owns = self._prefixes(maker, row.prefix, origin.frames, origin.detached) or [""]
        parent = reader.argument(maker, row.parent)
        parents = self.of(origin.of(parent)) if parent else []
        default = {"root": None, "unknown": Under(UNKNOWN), "file": of_file(maker.at.unit)}[row.unmounted]
        if row.parameter != ():  # It repeats its parent's prefix, and is mounted by itself.
            name = (*reader.given_paths(maker, row.parameter), "parent")[0]
            return [
                Under(
                    key, own=f"{parents[0].own if parents else ''}/{owns[0]}/{{{name}_pk}}", default=default
                )
            ]
        defaults: list[Under | None] = [*parents] or [default]
        return [Under(key, own=own, default=one) for own in owns for one in defaults]

    def _group(self, step: Site, frames: tuple[Frame, ...], detached: bool = True) -> list[str]:
        matches = self._reader.call(step, Groups)
        return self._prefixes(matches[0], matches[0].row.prefix, frames, detached) if matches else []

    def _prefixes(
        self, match: Match[Groups | MakesRouter], which: Argument,
        frames: tuple[Frame, ...], detached: bool,
    ) -> list[str]:  # fmt: skip
        given = self._reader.argument(match, which)
        if given is None or isinstance(given, ex.Defined | ex.Entries):
            return []
        return self._reader.paths(Term(given, match.at, frames, detached or not frames))

    def _around(self, at: At) -> list[Under]:
        for index in at.unit.enclosing(at.scope):
            body = Body(at.unit, index)
            if body.facts.passed_to:
                if self._reader.call(Site(at.unit, body.facts.passed_to[0]), Mounts):
                    return [Under(key_of(body))]
            elif body.facts.kind == "function":
                return self.of_origin(body) or [Under(key_of(body), default=of_file(at.unit))]
            elif body.facts.kind == "class":
                return [Under(key_of(self._reader.resolver.whole(body)))]
        return [of_file(at.unit)]


def of_file(unit: Unit) -> Under:
    is_laravel_api = unit.file.endswith("/routes/api.php")
    return Under(key_of(unit), default=Under(path="api") if is_laravel_api else None)


def of_function(body: Body) -> Under:
    return Under(key_of(body), default=Under(key_of(body.unit), default=Under(UNKNOWN)))


def below(places: list[Under], paths: list[str]) -> list[Under]:
    return _distinct(place.below(path) for place in places for path in paths) if paths else places


def _distinct(places: Iterable[Under] | Iterator[Under]) -> list[Under]:
    return list(dict.fromkeys(places))[:_MAX_PLACES]
