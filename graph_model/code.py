"""The facts of one source file. They depend on that file alone; nothing in them is resolved.

Scopes, definitions, calls and guards refer to each other by position in their lists; -1 is none.
"""

from typing import Literal, get_args

import msgspec

from graph_model.expressions import Attr, Expr, Name

ScopeKind = Literal[
    "file",
    "namespace",  # Shares its names with the other files that declare it.
    "class",
    "extension",  # Adds members to a class declared elsewhere: a Go method, a Rust `impl`.
    "function",
    "block",
]
Trait = Literal[
    "public",  # Code outside its package may use it.
    "static",
    "abstract",
    "constructor",
    "property",  # Reading it calls it.
    "declaration",  # A prototype or an overload's signature, whose body is elsewhere.
    "interface",
    "deprecated",
    "hidden",  # It is kept for code that is already compiled, and no call in the source means it.
    "test",
    "entry",  # The runtime or a framework calls it.
    "override",  # It is marked as overriding something, perhaps outside the workspace.
    "template",  # Of a file: a framework renders it by its name or its place.
]
FieldKind = Literal["field", "property", "enum_member"]
FIELD_KINDS: tuple[str, ...] = get_args(FieldKind)  # No Definition has one of them.
NOT_SERIALIZED = "-"  # In place of a wire name.
Mode = Literal["read", "write", "update"]


class _Fact(msgspec.Struct, array_like=True, gc=False):
    pass


class Definition(_Fact):
    """What becomes a Symbol."""

    name: str
    qualified_name: str
    kind: str  # "function", "method", "class", "interface", "type", "constant", ...
    line: int  # Of its name.
    start_line: int  # With its decorators and its leading comment.
    end_line: int
    parent: int  # The enclosing definition.
    signature: str = ""
    doc: str = ""
    traits: list[Trait] = []


class Field(_Fact):
    """What becomes a Symbol that holds data. Code never acts as one, and search does not rank it."""

    name: str
    qualified_name: str
    scope: int  # Its class, or a part of that.
    parent: int  # The enclosing definition.
    line: int
    start_line: int
    end_line: int
    signature: str = ""
    kind: FieldKind = "field"
    is_declared: bool = False  # Or a method only assigns to it, and it may be an ancestor's.
    is_promoted: bool = False  # A constructor's parameter declares it.
    wire_name: str = ""
    required: bool | None = None
    holder: int = -1  # The field whose type it is written in.


Passing = Literal["any", "position", "keyword", "block"]


class Parameter(_Fact):
    name: str
    type: Expr | None = None
    default: Expr | None = None
    variadic: bool = False
    decorators: list[Expr] = []
    passed_by: Passing = "any"


class Base(_Fact):
    type: Expr  # A Typed.
    line: int


class Scope(_Fact):
    kind: ScopeKind
    parent: int
    definition: int = -1  # A lambda or a block has none, and acts as the definition around it.
    name: str = ""  # A namespace's, in full.
    line: int = 0
    parameters: list[Parameter] = []  # Without the receiver.
    type_parameters: list[Parameter] = []  # The type of each is its bound.
    returns: Expr | None = None  # As declared.
    results: list[tuple[int, Expr]] = []  # What it returns, each with the scope that it is written in.
    bases: list[Base] = []
    decorators: list[Expr] = []  # Written in the parent scope.
    opens: list[Expr] = []  # Modules and classes whose names are all in scope here.
    extends: Expr | None = None  # The class that an extension adds to, as a Typed.
    passed_to: tuple[int, int] | None = None  # A lambda's call, and its position among the arguments.


class Binding(_Fact):
    """A name is given a value, a type or both."""

    name: str
    scope: int  # The one that holds the name.
    origin: int  # The one that the value is written in.
    line: int
    value: Expr | None = None
    type: Expr | None = None
    definition: int = -1
    decorators: list[Expr] = []  # A field's annotations or tags.
    until: int = 0  # The last line of the branch that it is in; 0 outside any.


class Call(_Fact):
    scope: int
    line: int
    callee: Expr
    arguments: tuple[Expr, ...] = ()
    keywords: tuple[tuple[str, Expr], ...] = ()
    type_arguments: tuple[Expr, ...] = ()
    guard: int = -1
    # A "literal" builds a value from its fields, and an "annotation" describes what it is put on.
    # Neither runs a constructor.
    form: Literal["call", "new", "literal", "annotation"] = "call"


class Use(_Fact):
    """A name, member or subscript that is read and not called."""

    scope: int
    line: int
    expression: Expr
    later_lines: tuple[int, ...] = ()  # On which its scope has it again.


class Access(_Fact):
    """What may be a field is written, or is read in a way that makes no Use."""

    scope: int
    line: int
    target: Name | Attr
    mode: Mode


class Initializer(_Fact):
    """The keys of a literal or the keywords of a construction, which may name fields of what is made."""

    scope: int
    made: Expr
    names: tuple[tuple[str, int], ...]  # Each with its line.


class Store(_Fact):
    """An assignment to a member or a subscript of something other than the receiver."""

    scope: int
    line: int
    target: Expr
    value: Expr


class Guard(_Fact):
    """What is under a guard runs only when its condition has this outcome, and its parent's guard holds."""

    parent: int
    scope: int
    line: int
    condition: Expr
    outcome: bool


class Import(_Fact):
    spec: str
    line: int
    names: tuple[str, ...] = ()  # What it takes from the module.


class Lookup(_Fact):
    """A name that a framework finds in a registry of its own: a global component, a filter, a helper."""

    scope: int
    line: int
    registry: str
    name: str


class FileFacts(_Fact):
    language: str
    scopes: list[Scope] = []  # The first is the file's.
    definitions: list[Definition] = []
    bindings: list[Binding] = []
    calls: list[Call] = []
    uses: list[Use] = []
    stores: list[Store] = []
    guards: list[Guard] = []
    imports: list[Import] = []
    exports: int = 0  # The scope whose names other files see.
    traits: list[Trait] = []  # Of the file as a whole: a script is an "entry".
    syntax_error_line: int = 0  # The first line that the parser could not read.
    unread: dict[str, int] = {}  # The identifiers that no fact accounts for, each with its first line.
    lookups: list[Lookup] = []
    fields: list[Field] = []
    accesses: list[Access] = []
    initializers: list[Initializer] = []
    wrapped: dict[int, dict[str, int]] = {}  # By the line of a fact, those of its names that are on another.

    def line_of(self, name: str, line: int) -> int:
        """Where a name is written that a use, a call or an access on this line has."""
        return self.wrapped[line].get(name, line) if line in self.wrapped else line
