"""Classes: their parts, their ancestors and their members."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial

from graph_model.code import Binding
from graph_model.expressions import Attr
from graph_model.place import split_key
from ingest.resolve.index import Index, Row, member_key
from ingest.resolve.names import Names, Want, fitting, reaching
from ingest.resolve.units import CONSTRUCTORS, END, At, Body, Slot, Unit
from ingest.resolve.values import (
    Class,
    External,
    Function,
    Instance,
    Meaning,
    Member,
    Record,
    Substitution,
    TypeVariable,
    Value,
    Values,
    substitute,
)

Ancestor = Instance | External


class Members(Names):
    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._own_instances: dict[Body, Instance] = {}

    @abstractmethod
    def concrete(self, values: Values) -> Values: ...

    def give_declarations(self, unit: Unit) -> None:
        for number, store in enumerate(unit.facts.stores):
            if isinstance(store.target, Attr):
                self.index.stores.give(
                    member_key(split_key(unit.file)[0], unit.modules.name, store.target.name), unit, number
                )
        for index, scope in enumerate(unit.scopes):
            if scope.kind == "class" and (identity := self._identity(Body(unit, index))):
                self.index.open_classes.give(identity, unit, index)

    def give_extensions(self, unit: Unit) -> None:
        for index, scope in enumerate(unit.scopes):
            for target in self.extended(Body(unit, index)) if scope.kind == "extension" else ():
                if isinstance(target, Instance):
                    self.index.extensions.give(target.body.key, unit, index)
                    self.index.extended.give(unit.scope_names[index], unit, index, target.body.key)
                elif isinstance(target, External | TypeVariable):
                    type_name = target.name if isinstance(target, External) else ""
                    for name in unit.tables.get(index, ()):
                        self.index.outside_extensions.give(name, unit, index, type_name)

    def give_subclasses(self, unit: Unit) -> None:
        for cls in self.classes_in(unit):
            for ancestor in self.ancestors(cls)[1:]:
                if isinstance(ancestor, Instance):
                    self.index.subclasses.give(ancestor.body.key, unit, cls.scope)

    def classes_in(self, unit: Unit) -> list[Body]:
        """Those whose first part is in the file."""
        parts = (Body(unit, index) for index, scope in enumerate(unit.scopes) if scope.kind == "class")
        return [part for part in parts if self.whole(part) == part]

    def _identity(self, body: Body) -> str:
        """What the parts of an open class have in common. Empty for other classes."""
        unit = body.unit
        if not unit.semantics.open_classes or (definition := body.definition) is None:
            return ""
        around = (Body(unit, index) for index in unit.enclosing(body.scope))
        space = next(self.space_of(outer) for outer in around if outer.facts.kind in ("file", "namespace"))
        project, arity = unit.modules.project_of(unit), len(body.facts.type_parameters)
        return f"{unit.modules.name}\0{space.key}\0{project}\0{definition.qualified_name}\0{arity}"

    def extended(self, extension: Body) -> Values:
        target = extension.facts.extends
        return self.evaluate(target, extension.header) if target else ()

    def whole(self, part: Body) -> Body:
        """The class that a part or an extension adds to."""
        kind = part.facts.kind
        if kind == "extension" or (kind == "class" and part.unit.semantics.open_classes):
            return self.memory.recall(("whole", part), lambda: self._whole(part), part)
        return part

    def _whole(self, part: Body) -> Body:
        if part.facts.kind == "extension":
            targets = self.index.extended.get(part.key)
            return self.body_of(targets[-1].detail[0]) if targets else part
        return next((row.body for row in self.index.open_classes.get(self._identity(part))), part)

    def parts(self, body: Body) -> list[Body]:
        if body.unit.semantics.open_classes:
            return self.memory.recall(("parts", body), lambda: self._parts(body), [body])
        added = self.index.extensions.get(body.key)
        return [body, *(row.body for row in added)] if added else [body]

    def _parts(self, body: Body) -> list[Body]:
        is_first = body.facts.kind == "class" and self.whole(body) == body
        others = self.index.open_classes.get(self._identity(body))[1:] if is_first else ()
        return [body, *(row.body for row in (*others, *self.index.extensions.get(body.key)))]

    def own_instance(self, body: Body) -> Instance:
        """The class as its own code sees it, with its type parameters still open."""
        body = self.whole(body)
        count = len(body.facts.type_parameters)
        if (own := self._own_instances.get(body)) is None:
            variables = ((TypeVariable(body, at),) for at in range(count))
            own = self._own_instances[body] = Instance(body, tuple(variables), "self")
        return own

    def bases(self, body: Body) -> list[tuple[Ancestor, At]]:
        return [base for part in self.parts(body) for base in self.bases_of_part(body, part)]

    def bases_of_part(self, body: Body, part: Body) -> list[tuple[Ancestor, At]]:
        return [
            (value, At(part.unit, part.scope, base.line))
            for base in part.facts.bases
            for value in self.evaluate(base.type, part.header)
            if isinstance(value, External) or (isinstance(value, Instance) and value.body != body)
        ]

    def ancestors(self, body: Body) -> list[Ancestor]:
        """The class and then its ancestors, in the order that members are looked for."""
        inherited: list[Ancestor] = self.memory.recall(("ancestors", body), lambda: self._inherited(body), [])
        return [self.own_instance(body), *inherited]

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

    def subclasses(self, body: Body) -> list[Body]:
        """At any depth. Those in tests count only for a class in a test."""
        return [row.body for row in self.index.subclasses.informing(body.key, body.unit)]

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
        slots = [slot for part in self.parts(body) for slot in part.unit.slots(part.scope, name)]
        if len(slots) > 1 and body.unit.semantics.redefinition:
            in_body = [slot for slot in slots if slot.binding.origin == slot.binding.scope]
            assigned = [slot for slot in slots if slot.binding.origin != slot.binding.scope]
            return (reaching(in_body, END) if in_body else []) + assigned
        return slots

    def inherited_members(self, owner: Instance | Class, name: str, want: Want) -> list[Meaning]:
        """The members with this name that the workspace declares on a class or its ancestors."""
        return self.memory.recall((owner, name, want), lambda: self._declared_members(owner, name, want), [])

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
                own_kind = [slot for slot in slots if _is_static(slot) == isinstance(owner, Class)]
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
        key = ("undeclared", owner, name, want, unit if self.index.outside_extensions.get(name) else None)
        return self.memory.recall(key, lambda: self._undeclared_member(owner, name, unit, want), [])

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
            for subclass in self.subclasses(body)
            for meaning in self.inherited_members(Instance(subclass), name, want)
            if isinstance(meaning, Member)
        }
        self.memory.guesses += bool(found)
        return list(found.values())

    def extension_members(self, type_name: str | None, name: str, unit: Unit) -> list[Meaning]:
        """What the workspace adds to an outside type. An empty name is for every type, and None for any."""
        slots = [
            slot
            for row in self.index.outside_extensions.get(name)
            if type_name in (None, row.detail[0]) and row.unit.modules is unit.modules
            for slot in row.unit.slots(row.position, name)
        ]
        if slots and not unit.modules.knows_dependencies:
            roots = self.roots_around(unit)
            slots = [slot for slot in slots if split_key(slot.unit.file)[0] in roots]
        return [Member(slot) for slot in unit.modules.choose(unit, slots)] if slots else []

    def implicit_member(self, body: Body, name: str, want: Want) -> list[Meaning]:
        if self.whole(body).facts.kind == "extension":
            return [Member(slot) for slot in fitting(body.unit.slots(body.scope, name), want)]
        return self.inherited_members(self.own_instance(body), name, want)

    def stored(self, owner: Class | Instance | Function | Record, name: str) -> list[Meaning]:
        """What code outside a class or an object assigns to a member of it."""
        key, unit = (owner, owner.at.unit) if type(owner) is Record else (owner.body, owner.body.unit)
        found: list[Meaning] = []
        none: dict[Body | Record, list[Member]] = {}
        for member, stores in self.stores_of(name, unit):
            find = partial(self._owners_of, name, stores)
            found += self.memory.recall(("stores", member, unit.role == "test"), find, none).get(key, ())
        return found

    def stores_of(self, name: str, unit: Unit) -> Iterator[tuple[str, Sequence[Row]]]:
        """The assignments to members of this name that may be to something of this file, root by root."""
        for root in self.roots_around(unit):
            member = member_key(root, unit.modules.name, name)
            if stores := self.index.stores.informing(member, unit):
                yield member, stores

    def roots_around(self, unit: Unit) -> Sequence[str]:
        if len(self.index.roots) == 1:
            return self.index.roots
        root = split_key(unit.file)[0]
        return self.memory.recall(("roots", root), partial(self.index.roots_around, root), [root])

    def _owners_of(self, name: str, stores: Sequence[Row]) -> dict[Body | Record, list[Member]]:
        owners: dict[Body | Record, list[Member]] = {}
        for unit, number, _ in stores:
            store = unit.unnoted.stores[number]
            assert isinstance(store.target, Attr)
            member = Member(Slot(unit, Binding(name, -1, store.scope, store.line, store.value)))
            for owner in self.evaluate(store.target.base, At(unit, store.scope, store.line)):
                if isinstance(owner, Record):
                    owners.setdefault(owner, []).append(member)
                elif isinstance(owner, Class | Instance | Function):
                    owners.setdefault(owner.body, []).append(member)
        return owners

    def constructors(self, body: Body) -> list[Body]:
        inherited = body.unit.semantics.inherited_constructors
        for ancestor in self.ancestors(body)[: None if inherited else 1]:
            if isinstance(ancestor, Instance) and (found := self._own_constructors(ancestor.body)):
                return found
        return []

    def _own_constructors(self, body: Body) -> list[Body]:
        return [method for part in self.parts(body) for method in part.unit.methods(part.scope, CONSTRUCTORS)]

    def methods(self, body: Body) -> list[Body]:
        """The functions that a class declares itself."""
        return [method for part in self.parts(body) for method in part.unit.methods(part.scope)]


def _is_marked_override(slot: Slot) -> bool:
    return slot.definition is not None and "override" in slot.definition.traits


def _is_static(slot: Slot) -> bool:
    return slot.definition is not None and "static" in slot.definition.traits


def _takes_receiver(slot: Slot) -> bool:
    definition = slot.definition
    return definition is not None and slot.is_function and "static" not in definition.traits
