"""Reading the paths, lists and options that a routing call is given."""

import re
from collections.abc import Iterator, Sequence

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import HOLE, Argument, Match, Matcher, Row, name_of, plain, receiver_of
from ingest.link.wire.paths import ANY, VERBS
from ingest.resolve.flow import Env, Template
from ingest.resolve.terms import Frame, Origin, Term
from ingest.resolve.units import Body, Site

MAX_DEPTH = 12
_MAX_SPREADS = 4
_LIST = re.compile(r"(mutable)?(list|set|array)(of)?|aslist|of|vec|tuple|freeze")
_EMPTY_LIST = re.compile(r"^(Vec|vec!|routes!|\w*List|list)$")
_APPENDING = ("append", "extend", "push", "add", "addall")
_PATH_NAME = re.compile(r"(path|prefix|url|uri|base|root|endpoint|namespace|version)s?$", re.IGNORECASE)
_VERB = re.compile(rf"(?:map|http|add|method|require)?({'|'.join(VERBS)})(?:mapping|exchange)?")


class PathReader(Matcher):
    def option(self, site: Site, *names: str) -> Expr | None:
        """Only a keyword or an entry: a router that is passed has options of the same names."""
        for keyword, value in site.call.keywords:
            if plain(keyword) in names:
                return value
        for argument in site.call.arguments:
            for origin in self.origins(Term(argument, site.at)):
                for key, value in _entries(origin):
                    if plain(key) in names:
                        return value if origin.expression is argument else ex.Attr(argument, key)
        return None

    def origins(self, term: Term) -> list[Term]:
        return [origin for origin in self.flow.origins(term) if isinstance(origin, Term)]

    def entry(self, term: Term, *names: int | str) -> Term | None:
        """Of an object literal."""
        by_name = dict(self._all_entries(term, 0))
        return next((by_name[plain(str(name))] for name in names if plain(str(name)) in by_name), None)

    def _all_entries(self, term: Term, depth: int) -> Iterator[tuple[str, Term]]:
        for origin in self.origins(term) if depth < _MAX_SPREADS else ():
            for key, value in _entries(origin):
                if key == ex.SPREAD:
                    yield from self._all_entries(origin.of(value), depth + 1)
                else:
                    yield plain(key), origin.of(value)

    def items(self, term: Term, depth: int = 0) -> Iterator[Origin]:
        """The origins of a value, with lists taken apart."""
        for origin in self.flow.origins(term):
            if isinstance(origin, Term) and depth < MAX_DEPTH:
                yield from (item for added in self._appended(origin) for item in self.items(added, depth + 1))
            inner = self._listed(origin) if isinstance(origin, Term) and depth < MAX_DEPTH else None
            if inner is None or not isinstance(origin, Term):
                yield origin
            else:
                yield from (item for one in inner for item in self.items(origin.of(one), depth + 1))

    def _appended(self, origin: Term) -> Iterator[Term]:
        """What is added to a list through the variable that first holds it."""
        unit, site = origin.at.unit, origin.site
        if not (
            isinstance(origin.expression, ex.Items)
            or (site and _EMPTY_LIST.search(ex.last_name(receiver_of(site) or site.call.callee)))
        ):
            return
        slots = (slot for slots in unit.tables.get(origin.at.scope, {}).values() for slot in slots)
        names = [ex.Name(slot.binding.name) for slot in slots if slot.binding.value is origin.expression]
        for later in unit.sites() if names else ():
            is_inside = origin.at.scope in unit.enclosing(later.call.scope)
            if is_inside and receiver_of(later) in names and name_of(later) in _APPENDING:
                yield from (
                    Term(one, later.at, origin.frames, origin.detached) for one in later.call.arguments
                )

    def _listed(self, origin: Term) -> Sequence[Expr] | None:
        expression = origin.expression
        if isinstance(expression, ex.Items):
            return expression.items
        if isinstance(expression, ex.Element):  # A spread.
            return (expression.of,)
        if isinstance(expression, ex.Concat) and not any(isinstance(p, ex.Text) for p in expression.parts):
            parts = (inner for part in expression.parts for inner in self.origins(origin.of(part)))
            return expression.parts if any(isinstance(part.expression, ex.Items) for part in parts) else None
        site = origin.site
        if site and name_of(site) == "concat" and site.call.arguments and (receiver := receiver_of(site)):
            is_list = any(isinstance(one.expression, ex.Items) for one in self.origins(origin.of(receiver)))
            return (receiver, *site.call.arguments) if is_list else None
        return site.call.arguments if site and _LIST.fullmatch(name_of(site)) else None

    def paths(self, term: Term) -> list[str]:
        """A variable is written as Spring does, `${NAME:default}`, and the join fills it in."""
        items = [
            item for item in self.items(term) if not (isinstance(item, Term) and _is_null(item.expression))
        ]
        texts = self.flow.texts_of(map(_joined, items)) if items else [("",)]
        return list(dict.fromkeys(map(_spelled, texts)))

    def given_paths(self, match: Match[Row], which: Argument, frames: tuple[Frame, ...] = ()) -> list[str]:
        """Empty when the argument is absent."""
        given = self.argument(match, which)
        is_path = given is not None and not isinstance(given, ex.Defined | ex.Entries) and not _is_null(given)
        return self.paths(Term(given, match.at, frames)) if given and is_path else []

    def words(self, term: Term) -> list[str]:
        """The texts in a list. For what is no text, its name: the `POST` of `RequestMethod.POST`."""
        items = (item for item in self.items(term) if isinstance(item, Term))
        return [
            text if (text := self.paths(item)[0]) != HOLE else ex.last_name(item.expression) for item in items
        ]

    def verbs(self, term: Term) -> list[str]:
        words = (word for text in self.words(term) for word in re.split(r"[|, ]+", text))
        return list(dict.fromkeys(filter(None, map(verb_of, words)))) or [ANY]

    def is_path(self, term: Term) -> bool:
        """For an argument that may as well be a handler or a middleware."""
        if any(path != HOLE for path in self.paths(term)):
            return True
        is_named = _PATH_NAME.search(ex.last_name(term.expression))
        return isinstance(term.expression, ex.Concat) or bool(
            is_named and not self.functions(term.expression, term.at)
        )

    def source(self, body: Body) -> str:
        """The symbol that stands for a handler."""
        return self.program.id_of(body) or self.program.actor(body.header)


def verb_of(name: str) -> str | None:
    """Of `post`, `MapPost`, `MethodPost` or `PostMapping`."""
    verb = _VERB.fullmatch(plain(name))
    return verb[1].upper() if verb else "DELETE" if name == "del" else None


def _is_null(expression: Expr) -> bool:
    return expression == ex.Scalar("null")


def _entries(origin: Term) -> Sequence[tuple[str, Expr]]:
    if isinstance(origin.expression, ex.Entries):
        return origin.expression.entries
    return origin.site.call.keywords if origin.site and origin.site.call.form == "literal" else ()


def _spelled(template: Template) -> str:
    return "".join(
        part
        if isinstance(part, str)
        else f"${{{part.name}{f':{part.default}' if part.default else ''}}}"
        if isinstance(part, Env)
        else HOLE
        for part in template
    )


def _joined(origin: Origin) -> Origin:
    """`path.Join(a, b)`, `[a, b].join("/")` and `[a, b].concat()`, as concatenations."""
    site = origin.site if isinstance(origin, Term) else None
    if not isinstance(origin, Term) or site is None or name_of(site) not in ("join", "concat"):
        return origin
    receiver, parts = receiver_of(site), site.call.arguments
    if isinstance(receiver, ex.Items):
        separator, parts = (*parts, ex.Text(""))[0], receiver.items
    elif ex.last_name(receiver or ex.OPAQUE) in ("path", "posix", "posixpath"):
        separator = ex.Text("/")
    else:
        return origin
    return origin.of(ex.Concat(tuple(one for part in parts for one in (separator, part))[1:]))
