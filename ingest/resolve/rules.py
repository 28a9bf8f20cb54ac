"""The rules in which languages differ, as data."""

import re
from collections.abc import Mapping
from typing import ClassVar, Literal

from graph_model.code import Mode

# What a method of an outside container gives: one of its values, the same container, a container of
# its keys, values or pairs, or one of what its callback returns.
Yield = Literal["element", "same", "keys", "values", "pairs", "mapped"]


class Rules:
    # Names
    implicit_members = False  # A bare name can be a member of the enclosing class.
    separate_methods = False  # A variable and a function can share a name.
    separate_types = False  # So can a value and a type.
    calls_skip_variables = False  # `f()` never means a local variable `f`.
    redefinition = False  # At the top of a file or a class, a later binding replaces an earlier one.
    builtins: frozenset[str] | None = None  # None when every name that is not found is an outside one.

    # Classes
    open_classes = False  # Declarations of one name in one project are parts of one class.
    structural_interfaces = False  # Having an interface's methods is implementing it.
    virtual_methods = True  # A subclass's method replaces its base's.
    separate_statics = False  # A class and its instances can have different methods of one name.
    inherited_constructors = True
    explicit_receiver = False  # A method reached through its class takes the receiver first.
    extension_methods = False  # A method added to an outside type may fit a value of unknown type.
    call_member = ""  # The method that calling an instance runs.
    element_members: tuple[str, ...] = ()  # The methods that looping over an instance runs, in turn.
    index_member = ""
    implicit_methods: re.Pattern[str] | None = None  # The names of those that the runtime calls by itself.
    field_prefix = ""  # What the binding of a field has before the field's name.

    # Calls
    overloads = False
    calls_construct = False  # Calling a class makes an instance, so a capitalised outside callee is one.
    constructs_values = False  # What `new` is given may be a variable that holds a class.
    subscripts_give_types = False  # `f[T]` is f.
    trailing_lambdas = False  # A lambda that ends the arguments is for the last parameter.
    multiple_results = False  # `a, b := f()` takes separate results, the value first.
    untyped_parameters = False  # A parameter with no type takes those of its callers' arguments.

    # Outside types, by the last part of their name
    literal_types: ClassVar[Mapping[str, str]] = {}  # For "text", "integer", "number", "boolean", "list".
    any_types: frozenset[str] = frozenset()  # They say nothing about a value.
    # Groups of simple types. A value converts within its group, and to no other.
    simple_types: tuple[frozenset[str], ...] = ()
    transparent_types: frozenset[str] = frozenset()  # They have the members of their first argument.
    class_type = ""  # That of a class which is passed as a value.
    function_types: ClassVar[Mapping[str, bool]] = {}  # Whether the last argument of each is its result.
    awaitable_types: frozenset[str] = frozenset()  # The operation "await" gives their first argument.
    container_methods: ClassVar[Mapping[str, Yield]] = {}
    element_callbacks: frozenset[str] = frozenset()  # Methods that hand each element to a function.
    value_before_key = False  # The order in which such a method of a map hands them over.
    looping_over_map: Literal["keys", "values", "pairs"] = "pairs"

    def field_name(self, member: str) -> str:
        """That of the field which a class's binding stands for."""
        return member

    def accessed_field(self, method: str) -> tuple[str, Mode] | None:
        """The field that a method of this name reads or writes, if a compiler may have written it."""
        return None
