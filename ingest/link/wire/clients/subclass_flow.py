"""Following a field or a method of `this` as one subclass has it."""

from graph_model import expressions as ex
from ingest.link.libraries import Matcher, receiver_of
from ingest.link.wire.clients.option_flow import OptionFlow
from ingest.resolve.terms import Frame, Origin, Param, Term
from ingest.resolve.units import At, Body, Site, Slot
from ingest.resolve.values import Function, Instance, Member


class SubclassFlow(OptionFlow):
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
        if receiver_of(site) in (ex.SELF, None) and all(frame.site != site for frame in term.frames):
            declared = self.resolver.callees(site).functions
            is_method = receiver_of(site) is not None or any(_is_method(one.body) for one in declared)
            slots = self._overriding(ex.last_name(site.call.callee), site.at, []) if is_method else []
            values = self.resolver.values_of([Member(slot) for slot in slots], "call")
            if len(values) == 1 and isinstance(method := values[0], Function) and method.body.facts.results:
                return self._results(method.body, (*term.frames, Frame(site, method)), term.detached, depth)
        return super()._returned(term, site, depth)


def _is_field(slot: Slot) -> bool:
    return slot.binding.scope >= 0 and slot.unit.scope(slot.binding.scope).kind == "class"


def _is_method(body: Body) -> bool:
    return body.facts.parent >= 0 and body.unit.scope(body.facts.parent).kind == "class"
