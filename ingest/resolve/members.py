"""Classes: their parts, their ancestors and their members."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

from graph_model.code import Binding
from graph_model.expressions import Attr, Defined
from ingest.resolve.index import Index, Trail
from ingest.resolve.names import Names, Want, enclosing_scopes, fitting, reaching
from ingest.resolve.values import (
    END,
    At,
    Body,
    Class,
    External,
    Function,
    Instance,
    Meaning,
    Member,
    Record,
    Slot,
    Substitution,
    TypeVariable,
    Unit,
    Value,
    Values,
    substitute,
)

Ancestor = Instance | External


class Members(Names):
    def __init__(self, units: Sequence[Unit], index: Index, trail: Trail) -> None:
        super().__init__(units, index, trail)
        # From a part or an extension to its class.
        self._whole = {part: whole for whole, parts in index.parts.items() for part in parts[1:]}
        self._inherited_members: dict[tuple[Instance | Class, str, Want], list[Meaning]] = {}
        self._own_instances: dict[Body, Instance] = {}
        self._is_indexed = True

    @abstractmethod
    def concrete(self, values: Values) -> Values: ...

    def index_classes(self) -> None:
        self._is_indexed = False  # Meanwhile, a class may lack some of its parts and ancestors.
        extensions = []
        first_parts: dict[tuple[object, ...], Body] = {}
        for unit in self.units:
            for name in {store.target.name for store in unit.facts.stores if isinstance(store.target, Attr)}:
                self.index.storing.setdefault(name, []).append(unit)
            for index, scope in enumerate(unit.scopes):
                body = Body(unit, index)
                if scope.kind == "extension":
                    extensions.append(body)
                elif scope.kind == "class":
                    first = first_parts.setdefault(self._identity(body), body)
                    if first == body:
                        self.index.classes.append(body)
                    else:
                        self._attach(body, first)
        for body in extensions:
            self._index_extension(body)
        self.memory.forget()  # What was worked out meanwhile did not see every part.
        for body in self.index.classes:
            for ancestor in self.ancestors(body)[1:]:
                if isinstance(ancestor, Instance):
                    self.index.subclasses.setdefault(ancestor.body, []).append(body)
        self._is_indexed = True

    def _identity(self, body: Body) -> tuple[object, ...]:
        unit, definition = body.unit, body.definition
        if not unit.semantics.open_classes or definition is None:
            return (body,)
        around = (Body(unit, index) for index in enclosing_scopes(unit, body.scope))
        space = next(self.space_of(outer) for outer in around if outer.facts.kind in ("file", "namespace"))
        arity = len(body.facts.type_parameters)
        return space, unit.modules.project_of(unit), definition.qualified_name, arity

    def _index_extension(self, body: Body) -> None:
        for target in self.extended(body):
            if isinstance(target, Instance):
                self._attach(body, target.body)
            elif isinstance(target, External | TypeVariable):
                name = target.name if isinstance(target, External) else ""
                self.index.outside_extensions.setdefault(name, []).append(body)

    def extended(self, extension: Body) -> Values:
        target = extension.facts.extends
        return self.evaluate(target, extension.header) if target else ()

    def _attach(self, part: Body, whole: Body) -> None:
        self._whole[part] = whole
        self.index.parts.setdefault(whole, [whole]).append(part)

    def whole(self, part: Body) -> Body:
        return self._whole.get(part, part)

    def parts(self, body: Body) -> list[Body]:
        return self.index.parts.get(body) or [body]

    def own_instance(self, body: Body) -> Instance:
        """The class as its own code sees it, with its type parameters still open."""
        body = self.whole(body)
        if (own := self._own_instances.get(body)) is None:
            variables = ((TypeVariable(body, at),) for at in range(len(body.facts.type_parameters)))
            own = self._own_instances[body] = Instance(body, tuple(variables), "self")
        return own

    def bases(self, body: Body) -> list[tuple[Ancestor, At]]:
        return [
            (value, At(part.unit, part.scope, base.line))
            for part in self.parts(body)
            for base in part.facts.bases
            for value in self.evaluate(base.type, part.header)
            if isinstance(value, External) or (isinstance(value, Instance) and value.body != body)
        ]

    def ancestors(self, body: Body) -> list[Ancestor]:
        """The class and then its ancestors, in the order that members are looked for."""
        own: list[Ancestor] = [self.own_instance(body)]
        return self.memory.recall(("ancestors", body), lambda: own + self._inherited(body), own)

    def _inherited(self, body: Body) -> list[Ancestor]:
        found: dict[Body | str, Ancestor] = {}
        for base, _ in self.bases(body):
            line: Sequence[Value] = [base]
            if isinstance(base, Instance):
                line = [base, *substitute(tuple(self.ancestors(base.body)[1:]), self.type_arguments(base))]
            for ancestor in line:
                if isinstance(ancestor, Instance | External):
                    # A shared ancestor goes after all the classes that inherit from it.
                    key = ancestor.body if isinstance(ancestor, Instance) else ancestor.path
                    found[key] = found.pop(key, ancestor)
        found.pop(body, None)
        return list(found.values())

    def inherits(self, body: Body, ancestor: Body) -> bool:
        return any(isinstance(found, Instance) and found.body == ancestor for found in self.ancestors(body))

    def type_arguments(self, instance: Instance) -> Substitution:
        if not instance.arguments:
            return ()
        return tuple(
            (TypeVariable(part, position), given)
            for position, given in enumerate(instance.arguments)
            if given
            for part in self.parts(instance.body)
        )

    def lineage(self, instance: Instance) -> Iterator[Ancestor]:
        """The ancestors of an instance's class, with the instance's own type arguments."""
        ancestors = self.ancestors(instance.body)
        if instance.view != "super":
            yield instance
        bound = self.type_arguments(instance)
        for ancestor in ancestors[1:]:
            given = substitute((ancestor,), bound) if ancestor.arguments else ()
            yield given[0] if given and isinstance(given[0], Instance | External) else ancestor

    def own_slots(self, body: Body, name: str) -> list[Slot]:
        parts = self.index.parts.get(body)
        if parts is None:
            slots = body.unit.slots(body.scope, name)
        else:
            slots = [slot for part in parts for slot in part.unit.slots(part.scope, name)]
        if len(slots) > 1 and body.unit.semantics.redefinition:
            in_body = [slot for slot in slots if slot.binding.origin == slot.binding.scope]
            assigned = [slot for slot in slots if slot.binding.origin != slot.binding.scope]
            return (reaching(in_body, END) if in_body else []) + assigned
        return slots

    def inherited_members(self, owner: Instance | Class, name: str, want: Want) -> list[Meaning]:
        """The members with this name that the workspace declares on a class or its ancestors."""
        key = (owner, name, want)
        if (found := self._inherited_members.get(key)) is None:
            self.trail.members.add(name)
            before = self.memory.guesses
            found = self._declared_members(owner, name, want)
            if self._is_indexed and self.memory.guesses == before:
                self._inherited_members[key] = found
        return found

    def _declared_members(self, owner: Instance | Class, name: str, want: Want) -> list[Meaning]:
        semantics = owner.body.unit.semantics
        instance = owner if isinstance(owner, Instance) else Instance(owner.body, (), owner.view)
        receiver = self.own_instance(instance.body) if instance.view == "super" else instance
        found: list[Meaning] = []
        others: list[Meaning] = []
        for ancestor in self.lineage(instance):
            if not isinstance(ancestor, Instance):
                continue
            slots = fitting(self.own_slots(ancestor.body, name), want)
            if semantics.separate_statics:
                own_kind = [slot for slot in slots if _takes_receiver(slot) == isinstance(owner, Instance)]
                slots = own_kind or slots
            if len(slots) > 1 and not semantics.overloads:  # A type's own method hides a trait's.
                slots = [slot for slot in slots if not _is_marked_override(slot)] or slots
            if not slots:
                continue
            bound: Substitution = ((None, (receiver,)), *self.type_arguments(ancestor))
            unbound = isinstance(owner, Class) and semantics.explicit_receiver
            members = [Member(slot, bound, int(unbound and _takes_receiver(slot))) for slot in slots]
            if semantics.separate_methods and want == "call" and not slots[0].is_function:
                others = others or list(members)
                continue
            found += members
            if not (semantics.overloads and slots[0].is_function):
                break
        return found or others

    def class_member(self, owner: Instance | Class, name: str, unit: Unit, want: Want) -> list[Meaning]:
        if found := self.inherited_members(owner, name, want) or self.stored(owner, name):
            return found
        if self._is_indexed and not self.index.outside_extensions:
            key = ("undeclared", owner, name, want)
            return self.memory.recall(key, lambda: self._undeclared_member(owner, name, unit, want), [])
        return self._undeclared_member(owner, name, unit, want)

    def _undeclared_member(self, owner: Instance | Class, name: str, unit: Unit, want: Want) -> list[Meaning]:
        if owner.view == "self" and (found := self._from_subclasses(owner.body, name, want)):
            return found
        instance = owner if isinstance(owner, Instance) else Instance(owner.body)
        outside = [ancestor for ancestor in self.lineage(instance) if isinstance(ancestor, External)]
        for type_name in (*(ancestor.name for ancestor in outside), ""):
            if found := self.extension_members(type_name, name, unit):
                return found
        return [External(f"{base.path}.{name}", base.arguments) for base in outside[:1]]

    def _from_subclasses(self, body: Body, name: str, want: Want) -> list[Meaning]:
        """A mixin or a template uses what only the classes built on it have."""
        if not body.unit.semantics.untyped_parameters:
            return []
        found = {
            meaning.slot: meaning
            for subclass in self.index.subclasses.get(body, ())
            if may_inform(subclass.unit, body.unit)
            for meaning in self.inherited_members(Instance(subclass), name, want)
            if isinstance(meaning, Member)
        }
        self.memory.guesses += bool(found)
        return list(found.values())

    def extension_members(self, type_name: str, name: str, unit: Unit) -> list[Meaning]:
        """What the workspace adds to an outside type, or to every type when the name is empty."""
        slots = [
            slot
            for body in self.index.outside_extensions.get(type_name, ())
            if body.unit.modules is unit.modules
            for slot in body.unit.slots(body.scope, name)
        ]
        return [Member(slot) for slot in unit.modules.choose(unit, slots)] if slots else []

    def implicit_member(self, body: Body, name: str, want: Want) -> list[Meaning]:
        if self.whole(body).facts.kind == "extension":
            return [Member(slot) for slot in fitting(body.unit.slots(body.scope, name), want)]
        return self.inherited_members(self.own_instance(body), name, want)

    def stored(self, owner: Class | Instance | Function | Record, name: str) -> list[Meaning]:
        """What code outside a class or an object assigns to a member of it."""
        if name not in self.index.storing:
            return []
        key = owner if isinstance(owner, Record) else owner.body
        none: dict[Body | Record, list[Member]] = {}
        return list(self.memory.recall(("stores", name), lambda: self._owners_of(name), none).get(key, ()))

    def _owners_of(self, name: str) -> dict[Body | Record, list[Member]]:
        found: dict[Body | Record, list[Member]] = {}
        stores = ((unit, store) for unit in self.index.storing[name] for store in unit.facts.stores)
        for unit, store in stores:
            if not isinstance(store.target, Attr) or store.target.name != name:
                continue
            member = Member(Slot(unit, Binding(name, -1, store.scope, store.line, store.value)))
            for owner in self.evaluate(store.target.base, At(unit, store.scope, store.line)):
                if isinstance(owner, Record) and may_inform(unit, owner.at.unit):
                    found.setdefault(owner, []).append(member)
                elif isinstance(owner, Class | Instance | Function) and may_inform(unit, owner.body.unit):
                    found.setdefault(owner.body, []).append(member)
        return found

    def constructors(self, body: Body) -> list[Body]:
        inherited = body.unit.semantics.inherited_constructors
        for ancestor in self.ancestors(body)[: None if inherited else 1]:
            if isinstance(ancestor, Instance) and (found := self._own_constructors(ancestor.body)):
                return found
        return []

    def _own_constructors(self, body: Body) -> list[Body]:
        return self.memory.recall(
            ("constructors", body),
            lambda: [method for method in self.methods(body) if method.has("constructor")],
            [],
        )

    def methods(self, body: Body) -> list[Body]:
        """The functions that a class declares itself."""
        return [
            Body(part.unit, slot.binding.value.scope)
            for part in self.parts(body)
            for slots in part.unit.tables.get(part.scope, {}).values()
            for slot in slots
            if slot.binding.definition >= 0
            and isinstance(slot.binding.value, Defined)
            and part.unit.scopes[slot.binding.value.scope].kind == "function"
        ]


def may_inform(source: Unit, target: Unit) -> bool:
    """A test's fakes say nothing about what production code is given."""
    return source.role != "test" or target.role == "test"


def _is_marked_override(slot: Slot) -> bool:
    return slot.definition is not None and "override" in slot.definition.traits


def _takes_receiver(slot: Slot) -> bool:
    definition = slot.definition
    return definition is not None and slot.is_function and "static" not in definition.traits
