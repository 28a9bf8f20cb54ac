"""What a call runs and what it returns."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from graph_model.expressions import NULL, Defined, Expr
from ingest.resolve import containers
from ingest.resolve.index import Entry
from ingest.resolve.members import Members
from ingest.resolve.names import Want
from ingest.resolve.overloads import (
    argument_for,
    choose_overloads,
    is_inherited_from_outside,
    parameter_types,
    position_for,
)
from ingest.resolve.units import END, At, Body, Site, Unit
from ingest.resolve.values import (
    Argument,
    Callback,
    Class,
    External,
    Function,
    Instance,
    Listed,
    Meaning,
    Substitution,
    TypeVariable,
    Value,
    Values,
    either,
    substitute,
    union,
)

_VARIABLES = (TypeVariable, Argument)  # A union would be built anew at each test.
MAX_PATH = 200
MAX_PASSED = 8  # A parameter that is given more kinds of value than this is taken as unknown.


class Callees(msgspec.Struct, frozen=True, gc=False):
    values: Values  # What the called expression is.
    functions: tuple[Function, ...]  # What runs: for a class, its constructor.
    ambiguous: bool = False  # The arguments do not tell these overloads apart.


_NO_CALLEES = Callees((), ())


class Calls(Members):
    @abstractmethod
    def values_of(self, meanings: list[Meaning], want: Want = "value") -> Values: ...

    @abstractmethod
    def special_result(self, site: Site, callee: Value) -> Values | None: ...

    def give_callers(self, sites: Iterable[Site], round: int, given: Iterable[Entry]) -> list[int]:
        """Each round knows the callers that those before it found, and so what their parameters hold.

        `given` has what they found in this file. Gives the numbers of the calls that rest on a guess.
        """
        rounds = {table.name for table in self.index.callers}
        known = {(entry.subject, entry.position) for entry in given if entry.table in rounds}
        guessed = []
        for site in sites:
            before = self.memory.guesses
            callees = self.callees(site)
            if self.memory.guesses != before:
                guessed.append(site.number)
            for function in callees.functions or [
                Function(value.body) for value in callees.values if type(value) is Class
            ]:
                if (call := (function.body.key, site.number)) not in known:
                    known.add(call)
                    shifted = ("shifted",) * function.shift
                    self.index.callers[round].give(function.body.key, site.unit, site.number, *shifted)
        return guessed

    def calls_of(self, body: Body, informing: Unit | None = None) -> Iterator[tuple[Site, int]]:
        """Each with its `Function.shift`. Tests are left out if what they pass is to inform other code."""
        for table in self.index.callers:
            for unit, number, shifted in table.informing(body.key, informing):
                yield Site(unit, number), len(shifted)

    def callees(self, site: Site) -> Callees:
        return self.memory.recall(site, lambda: self._callees(site), _NO_CALLEES)

    def _callees(self, site: Site) -> Callees:
        call = site.call
        constructed: Want = "value" if site.unit.semantics.constructs_values else "type"
        values = self.concrete(
            self.evaluate(call.callee, site.at, "call" if call.form == "call" else constructed)
        )
        functions: list[Function] = []
        for value in values:
            if type(value) is Function:
                functions.append(value)
            elif type(value) is Class or (type(value) is Instance and call.form == "new"):
                if call.form in ("call", "new"):
                    functions += map(Function, self._constructors_for(value))
            elif type(value) is Instance:
                functions += self.methods_named(value, value.body.unit.semantics.call_member)
        if len(functions) > 1:
            functions = [found for found in functions if not found.body.has("declaration")] or functions
        ambiguous = False
        if functions and site.unit.semantics.overloads and is_inherited_from_outside(self, site, functions):
            return Callees((External(functions[0].body.name),), ())
        if len(functions) > 1 and site.unit.semantics.overloads:
            functions = choose_overloads(self, site, functions)
            ambiguous = len(functions) > 1
        return Callees(values, tuple(functions), ambiguous)

    def _constructors_for(self, value: Class | Instance) -> list[Body]:
        if value.view != "super":
            return self.constructors(value.body)
        bases = (base for base in self.ancestors(value.body)[1:] if isinstance(base, Instance))
        return next((self.constructors(base.body) for base in bases if not base.body.has("interface")), [])

    def methods_named(self, instance: Instance, name: str) -> list[Function]:
        found = self.values_of(self.inherited_members(instance, name, "call"), "call") if name else ()
        return [value for value in found if isinstance(value, Function)]

    def result(self, site: Site) -> Values:
        return self.memory.recall(("result", site), lambda: self._result(site), ())

    def _result(self, site: Site) -> Values:
        callees = self.callees(site)
        found: list[Values] = []
        for value in callees.values:
            if (special := self.special_result(site, value)) is not None:
                return special
            if type(value) is Class:
                found.append((self._constructed(site, value, callees.functions),))
            elif type(value) is Instance and site.call.form != "call":
                found.append((value,))
            elif type(value) is External:
                found.append(self._outside_result(site, value))
            elif type(value) is Callback:
                found.append(value.returns)
        for function in callees.functions:
            if not function.body.has("constructor"):
                found.append(self._returned_to(site, function))
        return union(found)

    def _constructed(self, site: Site, cls: Class, constructors: Sequence[Function]) -> Instance:
        arguments = tuple(self.evaluate(given, site.at) for given in site.call.type_arguments)
        count = len(cls.body.facts.type_parameters)
        if count and not arguments and constructors:
            inferred = dict(self._inferred(site, constructors[0]))
            arguments = tuple(inferred.get(TypeVariable(cls.body, position), ()) for position in range(count))
        return Instance(cls.body, arguments, "self" if cls.view == "self" else "")

    def returned(self, function: Function) -> Values:
        body = function.body
        return substitute(
            self.memory.recall(("returns", body), lambda: self._returns(body), ()), function.bound
        )

    def _returns(self, body: Body) -> Values:
        scope = body.facts
        if scope.returns is not None and (declared := self.evaluate(scope.returns, body.header)):
            return declared
        results = self.results_of(body)
        return self.branches([(result, At(body.unit, origin, END)) for origin, result in results])

    def branches(self, options: Sequence[tuple[Expr, At]]) -> Values:
        evaluated = (self.evaluate(option, at) for option, at in options if option != NULL)
        is_dynamic = len(options) > 1 and options[0][1].unit.semantics.untyped_parameters
        return either(evaluated) if is_dynamic else union(evaluated)

    def results_of(self, body: Body) -> list[tuple[int, Expr]]:
        """What a function returns, each with the scope that it is written in."""
        return body.unit.results(body.scope)

    def _returned_to(self, site: Site, function: Function) -> Values:
        values = self.returned(function)
        variables = dict.fromkeys(_variables(values))
        if not variables:
            return values
        bound = (
            list(self._inferred(site, function))
            if any(isinstance(v, TypeVariable) for v in variables)
            else []
        )
        for variable in variables:
            if isinstance(variable, Argument) and variable.body == function.body:
                bound.append((variable, self._passed(site, function, variable.position)))
        return substitute(values, tuple(bound))

    def _inferred(self, site: Site, function: Function, skip: int = -1) -> Substitution:
        """What a call's type arguments and arguments say about a function's type variables."""
        found: dict[TypeVariable | Argument | None, Values] = {
            TypeVariable(function.body, position): self.evaluate(given, site.at)
            for position, given in enumerate(site.call.type_arguments)
        }
        for position in range(len(function.body.facts.parameters)):
            wanted = parameter_types(self, function, position)
            if position + function.shift != skip and next(_variables(wanted), None):
                self._unify(wanted, self._passed(site, function, position), found)
        return tuple(found.items())

    def _unify(
        self, wanted: Values, given: Values, found: dict[TypeVariable | Argument | None, Values]
    ) -> None:
        for shape in wanted:
            if isinstance(shape, TypeVariable):
                if given:
                    found.setdefault(shape, given)
                continue
            for value in given:
                for inner_shape, inner in self._aligned(shape, value):
                    self._unify(inner_shape, inner, found)

    def _aligned(self, shape: Value, value: Value) -> list[tuple[Values, Values]]:
        if isinstance(shape, Callback):
            return [(shape.returns, self.returned(value))] if isinstance(value, Function) else []
        if not isinstance(shape, Instance | External) or not shape.arguments:
            return []
        if isinstance(value, Class):  # `type[T]` or `Class<T>`, given a class.
            return [(shape.arguments[0], (Instance(value.body),))]
        if isinstance(value, Listed):
            return [(shape.arguments[0], union(value.items))]
        if isinstance(value, Instance) and isinstance(shape, Instance):
            matching = (a for a in self.lineage(value) if isinstance(a, Instance) and a.body == shape.body)
            value = next(matching, value)
        if isinstance(value, Instance | External):
            return list(zip(shape.arguments, value.arguments, strict=False))
        return []

    def _outside_result(self, site: Site, callee: External) -> Values:
        semantics, call = site.unit.semantics, site.call
        what = semantics.container_methods.get(callee.name) if callee.arguments else None
        if what:
            first = self.evaluate(call.arguments[0], site.at) if call.arguments and what == "mapped" else ()
            mapped = union(self.returned(value) for value in first if isinstance(value, Function))
            return containers.yielded(callee, what, mapped, semantics)
        if len(callee.path) > MAX_PATH:
            return ()
        arguments = tuple(self.evaluate(given, site.at) for given in call.type_arguments)
        constructs = call.form != "call" or (semantics.calls_construct and callee.name[:1].isupper())
        path = callee.path.removesuffix("()") if call.form != "call" else callee.path
        return (External(path + "()", arguments, callee.known and constructs),)

    def _passed(self, site: Site, function: Function, position: int) -> Values:
        argument = argument_for(site.call, function, position)
        if argument is not None:
            return self.evaluate(argument, site.at)
        default = function.body.facts.parameters[position].default
        return self.evaluate(default, function.body.header) if default else ()

    def concrete(self, values: Values) -> Values:
        """With each type variable replaced by its bound, and each untyped parameter by what is passed."""
        for value in values:
            if type(value) in _VARIABLES:
                return union(self._concrete(value) for value in values)
        return values

    def _concrete(self, value: Value) -> Values:
        if isinstance(value, Argument):
            return self.memory.recall(value, lambda: self._all_passed(value), ())
        if isinstance(value, TypeVariable):
            bound = value.body.facts.type_parameters[value.position].type
            return self.memory.recall(
                value, lambda: self.concrete(self.evaluate(bound, value.body.header)) if bound else (), ()
            )
        return (value,)

    def _all_passed(self, argument: Argument) -> Values:
        self.memory.guesses += 1
        body = argument.body
        default = body.facts.parameters[argument.position].default
        passed = [
            self._passed(site, Function(body, (), shift), argument.position)
            for site, shift in self.calls_of(body, body.unit)
        ]
        passed.append(self.evaluate(default, body.header) if default else ())
        found = dict.fromkeys(value for values in passed for value in self.concrete(values))
        own = tuple(value for value in found if not isinstance(value, External))
        outside = tuple(value for value in found if isinstance(value, External))
        return own + outside[:2] if len(own) <= MAX_PASSED else ()

    def lambda_parameter(self, body: Body, position: int) -> Values:
        """What a lambda is given, judged from the call that it is passed to."""
        assert body.facts.passed_to
        number, index = body.facts.passed_to
        site = Site(body.unit, number)
        semantics = body.unit.semantics
        callees = self.callees(site)
        found: list[Values] = []
        for function in callees.functions:
            expected = parameter_types(self, function, position_for(site, function, index))
            given = union(self._callback_parameter(value, position) for value in expected)
            if next(_variables(given), None):
                given = substitute(given, self._inferred(site, function, skip=index))
            found.append(given)
        for value in callees.values:
            if isinstance(value, External) and value.arguments and value.name in semantics.element_callbacks:
                if len(value.arguments) == len(body.facts.parameters) == 2:
                    order = reversed(value.arguments) if semantics.value_before_key else value.arguments
                    found.append(list(order)[position])
                elif position == 0:
                    found.append(containers.looped(value, semantics))
        return union(found)

    def _callback_parameter(self, expected: Value, position: int) -> Values:
        if isinstance(expected, Callback):
            return expected.parameters[position] if position < len(expected.parameters) else ()
        if isinstance(expected, Instance):  # An interface with one method to implement.
            abstract = [method for method in self.methods(expected.body) if method.has("abstract")]
            if len(abstract) == 1:
                return parameter_types(self, Function(abstract[0], self.type_arguments(expected)), position)
        return ()

    def defined(self, expression: Defined, unit: Unit) -> Values:
        body = Body(unit, expression.scope)
        kind = body.facts.kind
        if kind == "function":
            return (Function(body),)
        return (self.space_of(body),) if kind == "namespace" else (Class(self.whole(body)),)


def _variables(values: Values) -> Iterator[TypeVariable | Argument]:
    for value in values:
        if isinstance(value, _VARIABLES):
            yield value
        elif isinstance(value, Instance | External):
            for group in value.arguments:
                yield from _variables(group)
        elif isinstance(value, Listed):
            for group in value.items:
                yield from _variables(group)
        elif isinstance(value, Callback):
            for group in (*value.parameters, value.returns):
                yield from _variables(group)
