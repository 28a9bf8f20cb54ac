"""The text of a URL, through the helpers and builders that make it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import Matcher, name_of, receiver_of
from ingest.link.libraries.roles.clients import NamesHost, NamesRoute
from ingest.link.wire.clients import url_functions
from ingest.link.wire.clients.branch_flow import BranchFlow
from ingest.link.wire.clients.model import ROUTE_NAME
from ingest.link.wire.clients.option_flow import NULL
from ingest.resolve.flow import UNKNOWN, Template, constant, merged, spelled
from ingest.resolve.origins import MAX_ORIGINS
from ingest.resolve.overloads import argument_for
from ingest.resolve.terms import Frame, Origin, Param, Term
from ingest.resolve.units import END, At, Body, Site, Slot

_MOST_SPREADS = 4
_BUILDS_URL = re.compile(r"ur[li]|path|query|endpoint|params|route")
_TANGLED_STEPS = 300
_MOST_TRIALS = 2  # Inside one another.


class UrlFlow(BranchFlow):
    """Made for one call, since it holds what is known of that call's receiver."""

    def __init__(self, code: Matcher, trials: int = _MOST_TRIALS) -> None:
        super().__init__(code)
        self._trials = trials
        self._met_tangle = False

    def _results(self, body: Body, frames: tuple[Frame, ...], detached: bool, depth: int) -> list[Origin]:
        key = ("is tangled", body, self._trials)
        if self._trials and self.resolver.memory.recall(key, lambda: self._is_tangled(body), False):
            self._met_tangle = True
            return []
        return super()._results(body, frames, detached, depth)

    def _is_tangled(self, function: Body) -> bool:
        """Following it takes long and gives a text with no word or argument, so no caller need try."""
        trial = UrlFlow(self._code, self._trials - 1)
        templates = trial.texts_of(super(UrlFlow, trial)._results(function, (), False, 0))
        parts = [part for template in templates for part in before_query(template) if part]
        is_long = trial._met_tangle or (bool(parts) and trial.steps_in_all > _TANGLED_STEPS)
        is_empty = all(isinstance(part, str) and not re.search(r"\w", part) for part in parts)
        return is_long and is_empty and not trial.depends_on_receiver

    def _returned(self, term: Term, site: Site, depth: int) -> list[Origin]:
        if any(self._code.call(site, role) for role in (NamesHost, NamesRoute)):
            return []
        first = site.call.arguments[:1]
        if name_of(site) in ("usememo", "computed") and first and isinstance(first[0], ex.Defined):
            return self._results(Body(site.unit, first[0].scope), term.frames, term.detached, depth)
        results = super()._returned(term, site, depth)
        # A helper that builds a URL in some way that is not followed still has the path that it was given.
        if results and (path := _given_path(site)) is not None:
            start = path.value if isinstance(path, ex.Text) else spelled(self.texts(term.of(path))[0], "{")
            word = max(re.split(r"[?{]|:\w", start)[0].split("/"), key=len)
            if not any(word in spelled(template) for template in self.texts_of(results)):
                return [term.of(ex.Concat((ex.OPAQUE, ex.Text("/"), path)))]
        return results

    def texts_of(self, origins: Iterable[Origin]) -> list[Template]:
        """Of `url` and `url + id`, a helper gives the one that goes with whether it is passed an `id`."""
        kept: list[Origin] = []
        for origin in (every := list(origins)):
            is_given = self._is_given_parts(origin) if every[1:] else None
            if is_given and isinstance(origin, Term) and isinstance(origin.expression, ex.Concat):
                start = self.origins(origin.of(origin.expression.parts[0]))
                kept = [other for other in kept if other not in start]
            kept += [origin] * (is_given is not False)
        return super().texts_of(kept or every)

    def _is_given_parts(self, origin: Origin) -> bool | None:
        """Whether the caller passes the parameters in a text. None if that cannot be said."""
        if not (isinstance(origin, Term) and isinstance(origin.expression, ex.Concat) and origin.frames):
            return None
        site, function = origin.frames[-1]
        if function.body.unit is not origin.at.unit:
            return None
        names = set(_names_in(origin.expression))
        given = [
            argument_for(site.call, function, position) not in (None, NULL)
            for position, parameter in enumerate(function.body.facts.parameters)
            if parameter.name in names and parameter.default in (None, NULL)
        ]
        return all(given) if given else None

    def _texts(self, origin: Origin) -> list[Template]:
        if isinstance(origin, Slot):
            return self._code.flow.texts_of([origin])
        if isinstance(origin, Term) and isinstance(origin.expression, ex.Items):
            return self.texts(origin.of(origin.expression.items[0])) if origin.expression.items else [UNKNOWN]
        if isinstance(origin, Term) and isinstance(origin.expression, ex.Defined):
            function = Body(origin.at.unit, origin.expression.scope)
            results = self.resolver.results_of(function)
            terms = (Term(result, At(function.unit, scope, END), origin.frames) for scope, result in results)
            templates = [template for term in terms for template in self.texts(term)]
            # On the JVM such a function is given a builder, which has the client's base URL.
            builder = Param(function, 0) if function.unit.language in ("java", "kotlin") else ""
            return [
                template[1:] if template[0] == builder and template[1:] else template
                for template in templates
            ]
        return super()._texts(origin)

    def _with_fallback(self, term: Term, options: Sequence[Expr]) -> list[Template]:
        origins = self.origins(term.of(options[0]))
        if options[1:] and all(isinstance(one, Term) and one.expression == NULL for one in origins):
            return self._with_fallback(term, options[1:])
        first = self.texts_of(origins)
        is_given = all(isinstance(template[0], str) and template[0] for template in first)
        return first if is_given else super()._with_fallback(term, options)

    def _computed(self, term: Term, site: Site) -> list[Template]:
        for host in self._code.call(site, NamesHost):
            named = self._code.argument(host, host.row.host) or ex.OPAQUE
            return self.texts(term.of(ex.Concat((ex.Text("http://"), named))))
        for route in self._code.call(site, NamesRoute):
            own = ex.Text(ex.last_name(site.call.callee).removesuffix(route.row.suffix))
            name = own if route.row.suffix else self._code.argument(route, route.row.name) or ex.OPAQUE
            return self.texts(term.of(ex.Concat((ex.Text(ROUTE_NAME), name, ex.Text("/")))))
        if name_of(site) == "string" and (receiver := receiver_of(site)):  # Go's `url.URL`.
            paths = self.option(term.of(receiver), "path")
            if paths := [path for path in paths if isinstance(path, Term) and path.expression != ex.OPAQUE]:
                return [(None, "/", *template) for template in self.texts_of(paths)]
        if joined := self._joined_list(term, site):
            return joined
        if (same := url_functions.same_url(site, lambda given: self._items(term.of(given)))) is not None:
            return self.texts(term.of(same))
        if replaced := url_functions.replacement(site):
            subject, old, new = replaced
            values = [constant(template) for template in self.texts(term.of(new))]
            value = values[0] if len(values) == 1 and values[0] is not None else "{}"
            return [
                tuple(
                    part.replace(old, value) if old and isinstance(part, str) else part for part in template
                )
                for template in self.texts(term.of(subject))
            ]
        templates = super()._computed(term, site)
        if templates == [UNKNOWN] and (path := _given_path(site)) is not None:
            return self.texts(term.of(ex.Concat((ex.OPAQUE, ex.Text("/"), path))))
        return templates

    def _joined_list(self, term: Term, site: Site) -> list[Template]:
        """`[base, ...parts].join("/")`, wherever the parts are written."""
        receiver = receiver_of(site)
        if name_of(site) != "join" or receiver is None or site.call.arguments != (ex.Text("/"),):
            return []
        items = self._flattened(term.of(receiver), _MOST_SPREADS)
        choices = [[(item,)] if isinstance(item, Param) else self.texts(item) for item in items or ()]
        return [
            merged([part for template in chosen for part in (("/",), template)][1:])
            for chosen in islice(product(*choices), MAX_ORIGINS)
            if chosen
        ]

    def _flattened(self, term: Term, spreads: int) -> list[Term | Param] | None:
        origins = self.origins(term) if spreads else []
        listed = origins[0] if len(origins) == 1 else None
        if not isinstance(listed, Term):
            return [listed] if isinstance(listed, Param) else None
        if (site := listed.site) and name_of(site) == "filter" and (receiver := receiver_of(site)):
            return self._flattened(listed.of(receiver), spreads - 1)
        if not isinstance(listed.expression, ex.Items):
            return None
        items: list[Term | Param] = []
        for item in listed.expression.items:
            inner = self._flattened(listed.of(item.of), spreads - 1) if isinstance(item, ex.Element) else None
            items += [listed.of(item)] if inner is None else inner
        return items

    def _items(self, term: Term) -> Sequence[Expr] | None:
        """Of a list that is written in the same function."""
        origins = self.origins(term)
        listed = origins[0] if len(origins) == 1 and isinstance(origins[0], Term) else None
        if listed and isinstance(listed.expression, ex.Items) and listed.at.unit is term.at.unit:
            is_near = listed.at.scope in term.at.unit.enclosing(term.at.scope)
            return listed.expression.items if is_near else None
        return None


def before_query(url: Template) -> Template:
    """Or before the fragment."""
    for index, part in enumerate(url):
        if isinstance(part, str) and (end := re.search(r"[?#]", part)):
            return (*url[:index], part[: end.start()])
    return url


def _given_path(site: Site) -> Expr | None:
    """The `"/users"` of `buildUrl("/users", query)`."""
    if not _BUILDS_URL.search(name_of(site)):
        return None
    return next((given for given in site.call.arguments[:2] if url_functions.is_written_path(given)), None)


def _names_in(text: ex.Concat) -> Iterator[str]:
    """After its start."""
    for position, part in enumerate(text.parts):
        if isinstance(part, ex.Concat):
            yield from _names_in(ex.Concat((ex.OPAQUE, *part.parts)))
        elif isinstance(part, ex.Name) and position:
            yield part.id
