"""Following a URL and its options through wrappers, builders and base classes."""

import re
from collections.abc import Iterable, Iterator, Sequence

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import Matcher, name_of, plain, receiver_of
from ingest.link.libraries.roles.clients import NamesHost, NamesRoute
from ingest.link.wire.clients import url_functions
from ingest.link.wire.clients.model import ROUTE_NAME
from ingest.resolve.flow import UNKNOWN, Flow, Template, constant, spelled
from ingest.resolve.names import enclosing_scopes
from ingest.resolve.origins import Frame, Origin, Param, Term
from ingest.resolve.overloads import argument_for
from ingest.resolve.values import END, At, Body, Function, Instance, Member, Site, Slot

NULL = ex.Scalar("null")
_ASSIGN = ex.dotted("Object", "assign")
_MERGES = ("assign", "merge", "extend", "deepmerge", "mergedeep", "freeze", "mergeconfig")
_HOLDERS = ("value", "current", "href", "pathname", "absoluteuri", "requesturi")  # Of a URL, or of a ref.
_BUILDS_URL = re.compile(r"ur[li]|path|query|endpoint|params|route")


class UrlFlow(Flow):
    """Made for one call. Unlike `Flow`, it never mixes what different callers or subclasses give."""

    def __init__(self, code: Matcher) -> None:
        super().__init__(code.resolver)
        self._code = code
        self.classes: list[Body] = []  # Those that `this` is known to be of, the most derived first.
        self.depends_on_receiver = False  # Another subclass or instance would give another text.

    def enter(self, at: At, frames: tuple[Frame, ...], subclass: Body | None = None) -> None:
        """Sets what `this` means for code at a place that these calls lead to."""
        receivers = (
            value.body
            for site, _ in frames
            for value in self._code.values(receiver_of(site) or ex.SELF, site.at)
            if isinstance(value, Instance)
        )
        classes = dict.fromkeys((*receivers, *filter(None, [subclass, self.class_around(at)])))
        self.classes = sorted(classes, key=lambda cls: -len(self.resolver.ancestors(cls)))
        self.depends_on_receiver = False

    def may_run(self, frame: Frame) -> bool:
        """A call of an overridden method does not run the override of an unrelated class."""
        site, body = frame.site, frame.function.body
        if any(function.body == body for function in self.resolver.callees(site).functions):
            return True
        cls = self.class_around(body.header)
        receivers = [
            one for one in self._code.values(receiver_of(site), site.at) if isinstance(one, Instance)
        ]
        return not (cls and receivers) or any(
            one.view != "super" and self.resolver.inherits(cls, one.body) for one in receivers
        )

    def class_around(self, at: At) -> Body | None:
        own = self.resolver.evaluate(ex.SELF, at)
        return next((value.body for value in own if isinstance(value, Instance)), None)

    def option(self, term: Term, name: str) -> list[Origin]:
        """A part of an object, by its plain name. An unknown object may have it, and gives OPAQUE."""
        parts: list[Origin] = []
        for owner in self._objects(term):
            if isinstance(owner, Term) and not isinstance(owner.expression, ex.Entries) and not owner.site:
                parts += [owner.of(ex.OPAQUE)] * isinstance(owner.expression, ex.Attr | ex.Index)
            else:
                parts += self._part(owner, name, 0)
        return parts

    def _objects(self, term: Term) -> Iterator[Origin]:
        for origin in self.origins(term):
            expression = origin.expression if isinstance(origin, Term) else None
            if isinstance(origin, Term) and isinstance(expression, ex.Choice):
                yield from (one for option in expression.options for one in self.origins(origin.of(option)))
            elif isinstance(origin, Term) and isinstance(expression, ex.Defined):
                yield from self._results(Body(origin.at.unit, expression.scope), origin.frames, False, 0)
            else:
                yield origin

    # Objects of options

    def _member(self, term: Term, expression: ex.Attr, depth: int) -> list[Origin]:
        owners = self._follow(term.of(expression.base), depth)
        if isinstance(expression.base, ex.Receiver) or any(self._is_receiver(owner) for owner in owners):
            return self._named(term, expression, depth)
        parts = [part for owner in owners for part in self._part(owner, expression.name, depth)]
        if any(not isinstance(part, Param) for part in parts):
            return parts
        if all(isinstance(owner, Term) and _is_plain_object(owner.expression) for owner in owners):
            return parts or self._declared(term, expression, depth) or [term.of(NULL)]
        if plain(expression.name) in _HOLDERS and not parts:
            return self._declared(term, expression, depth) or owners
        return self._declared(term, expression, depth) or parts or self._named(term, expression, depth)

    def _is_receiver(self, origin: Origin) -> bool:
        return isinstance(origin, Term) and isinstance(origin.expression, ex.Receiver)

    def _declared(self, term: Term, expression: ex.Attr, depth: int) -> list[Origin]:
        """What a class or a module has by that name. Some other caller's object does not count."""
        meanings = self.resolver.meanings(expression, term.at)
        slots = [one.slot for one in meanings if isinstance(one, Member) and one.slot.binding.scope >= 0]
        return [origin for slot in slots for origin in self._slot(slot, term, depth)]

    def _part(self, owner: Origin, name: str, depth: int) -> list[Origin]:
        if not isinstance(owner, Term):
            return [owner] if isinstance(owner, Param) else []
        expression, site = owner.expression, owner.site
        entries: Sequence[tuple[str, Expr]] = ()
        if isinstance(expression, ex.Entries):
            entries = expression.entries
        elif isinstance(expression, ex.Choice):
            entries = [(ex.SPREAD, option) for option in reversed(expression.options)]
        elif site is None:
            return []
        elif name_of(site) in _MERGES:
            entries = [(ex.SPREAD, argument) for argument in site.call.arguments]
        elif not (parts := super()._part(owner, name, depth)):
            # A function that is not followed most likely adds to the options that it is given.
            given = (one for one in site.call.arguments if isinstance(one, ex.Entries))
            entries = [*((ex.SPREAD, one) for one in given), *site.call.keywords]
            if name_of(site) == "request":  # A browser's `new Request(url, options)`.
                entries = [*zip(("url", ex.SPREAD), site.call.arguments, strict=False), *entries]
        else:
            return parts
        return [*self._entry(owner, entries, name, depth), *self._assigned(owner, name, depth)]

    def _entry(self, owner: Term, entries: Sequence[tuple[str, Expr]], name: str, depth: int) -> list[Origin]:
        parts: list[Origin] = []
        for key, value in reversed(entries):
            if key == ex.SPREAD:
                others = self._follow(owner.of(value), depth + 1)
                parts += (part for other in others for part in self._part(other, name, depth + 1))
                if any(not isinstance(part, Param) for part in parts):
                    break
            elif key == name or plain(key) == name:
                return parts + self._follow(owner.of(value), depth + 1)
        return parts

    def _assigned(self, owner: Term, name: str, depth: int) -> list[Origin]:
        """`options.method = "POST"` beside the object, which is also how C# initialises one."""
        unit = owner.at.unit
        assignments: list[tuple[Expr, Expr, At]] = []
        for store in unit.facts.stores:
            target = store.target
            if isinstance(target, ex.Index) and isinstance(target.key, ex.Text):
                target = ex.Attr(target.base, target.key.value)
            if isinstance(target, ex.Attr) and name in (target.name, plain(target.name)):
                assignments.append((target.base, store.value, At(unit, store.scope, store.line)))
        for call in unit.facts.calls:
            if call.callee == _ASSIGN and call.arguments[1:] and isinstance(call.arguments[0], ex.Attr):
                at = At(unit, call.scope, call.line)
                assignments.append((call.arguments[0], ex.Attr(call.arguments[-1], name), at))
        parts: list[Origin] = []
        for holder, value, at in assignments:
            here = Term(holder, at, owner.frames, owner.detached)
            origins = self._follow(here, depth + 1)
            if any(isinstance(one, Term) and one.expression == owner.expression for one in origins):
                parts += self._follow(here.of(value), depth + 1)
        return parts

    def _passed(
        self, frame: Frame, position: int, outer: tuple[Frame, ...], detached: bool, depth: int
    ) -> list[Origin]:
        declared = frame.function.body.facts.parameters[position]
        call = frame.site.call
        if argument_for(call, frame.function, position) is None and not declared.variadic:
            # Ruby's last parameter takes the keywords that no other does.
            is_last = position == len(frame.function.body.facts.parameters) - 1
            if call.keywords and is_last and declared.default == ex.Entries(()):
                return [Term(ex.Entries(call.keywords), frame.site.at, outer, detached)]
            if declared.default is None:
                return [Term(NULL, frame.site.at)]
        return super()._passed(frame, position, outer, detached, depth)

    # Subclasses

    def _named(self, term: Term, expression: ex.Name | ex.Attr, depth: int) -> list[Origin]:
        slots = [one.slot for one in self.resolver.meanings(expression, term.at) if isinstance(one, Member)]
        is_own = isinstance(expression, ex.Name) or isinstance(expression.base, ex.Receiver)
        if is_own and (not slots or _is_field(slots[0])):
            slots = self._overriding(ex.last_name(expression), term.at, slots) or slots
        return [origin for slot in slots for origin in self._slot(slot, term, depth)]

    def _overriding(self, name: str, at: At, slots: list[Slot]) -> list[Slot]:
        around = self.class_around(at)
        if around is None:
            return []
        cls = next((cls for cls in self.classes if self.resolver.inherits(cls, around)), around)
        members = self.resolver.inherited_members(Instance(cls), name, "value")
        own = [member.slot for member in members if isinstance(member, Member)]
        self.depends_on_receiver |= any(
            self.resolver.own_slots(subclass, name) for subclass in self.resolver.subclasses(cls)
        )
        # A value in the class's own body stands until a constructor is given another.
        return own if cls != around or slots else []

    def _argument(self, parameter: Param, term: Term, depth: int) -> list[Origin]:
        body = parameter.body
        if not (term.detached and body.has("constructor")) or any(
            f.function.body == body for f in term.frames
        ):
            return super()._argument(parameter, term, depth)
        owner, frames = self.class_around(body.header), list(self.callers(body, body.unit))
        cls = next((cls for cls in self.classes if owner and self.resolver.inherits(cls, owner)), None)
        if cls and (own := [frame for frame in frames if self._constructs(frame.site, cls, owner)]):
            frames = own
        self.depends_on_receiver |= len(frames) > 1
        if len(frames) == 1:
            return self._passed(frames[0], parameter.position, (), True, depth)
        return super()._argument(parameter, term, depth)

    def _constructs(self, site: Site, cls: Body, ancestor: Body | None) -> bool:
        """Whether a call of an ancestor's constructor is on the way to making an instance of this class."""
        made = [value.body for value in self.resolver.result(site) if isinstance(value, Instance)]
        around = self.class_around(site.at)
        if around and ancestor and around != ancestor and self.resolver.inherits(around, ancestor):
            return self.resolver.inherits(cls, around)
        return cls in made

    def _returned(self, term: Term, site: Site, depth: int) -> list[Origin]:
        if self._code.call(site, NamesHost) or self._code.call(site, NamesRoute):
            return []
        first = site.call.arguments[:1]
        if name_of(site) in ("usememo", "computed") and first and isinstance(first[0], ex.Defined):
            return self._results(Body(site.unit, first[0].scope), term.frames, term.detached, depth)
        if receiver_of(site) in (ex.SELF, None) and all(frame.site != site for frame in term.frames):
            declared = self.resolver.callees(site).functions
            is_method = receiver_of(site) is not None or any(_is_method(one.body) for one in declared)
            slots = self._overriding(ex.last_name(site.call.callee), site.at, []) if is_method else []
            values = self.resolver.values_of([Member(slot) for slot in slots], "call")
            if len(values) == 1 and isinstance(method := values[0], Function) and method.body.facts.results:
                return self._results(method.body, (*term.frames, Frame(site, method)), term.detached, depth)
        results = super()._returned(term, site, depth)
        # A helper that builds a URL in some way that is not followed still has the path that it was given.
        if results and (path := _given_path(site)) is not None:
            start = path.value if isinstance(path, ex.Text) else spelled(self.texts(term.of(path))[0], "{")
            word = max(re.split(r"[?{]|:\w", start)[0].split("/"), key=len)
            if not any(word in spelled(template) for template in self.texts_of(results)):
                return [term.of(ex.Concat((ex.OPAQUE, ex.Text("/"), path)))]
        return results

    # Texts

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
        """Whether the caller passes the parameters in a text. None when it has none, or no caller is known."""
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

    def _items(self, term: Term) -> Sequence[Expr] | None:
        """Of a list that is written in the same function."""
        origins = self.origins(term)
        listed = origins[0] if len(origins) == 1 and isinstance(origins[0], Term) else None
        if listed and isinstance(listed.expression, ex.Items) and listed.at.unit is term.at.unit:
            is_near = listed.at.scope in enclosing_scopes(term.at.unit, term.at.scope)
            return listed.expression.items if is_near else None
        return None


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


def _is_plain_object(expression: Expr) -> bool:
    return isinstance(expression, ex.Entries) or expression == NULL


def _is_field(slot: Slot) -> bool:
    return slot.binding.scope >= 0 and slot.unit.scope(slot.binding.scope).kind == "class"


def _is_method(body: Body) -> bool:
    return body.facts.parent >= 0 and body.unit.scope(body.facts.parent).kind == "class"
