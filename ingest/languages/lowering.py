"""Turning a syntax tree into facts. A language subclasses Lowering with one `on_<node type>` method for
each kind of node that matters, and any other node is searched for those."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Literal

from tree_sitter import Node

from graph_model import code
from graph_model import expressions as ex
from graph_model.code import FileFacts, Scope, ScopeKind, Trait
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.fields import Fields
from ingest.languages.parsing import first_error, last_line_of, line_of
from ingest.languages.unread import unread_names
from ingest.languages.wrapped_lines import WrappedLines

MAX_SIGNATURE = 300
MAX_DOC = 600
MAX_TEXT = 4000

_COMMENT_MARKS = re.compile(r"^\s*(?:/\*+!?|\*+/?|//[/!]?|#+)|\*+/\s*$", re.MULTILINE)
_DEPRECATED = re.compile(r"@deprecated\b|^\s*deprecated[:.]|\.\. deprecated::", re.IGNORECASE | re.MULTILINE)
_ROUTING = re.compile(
    r"(?:map)?(get|post|put|patch|delete|options|head)|all|any|handle(?:func)?", re.IGNORECASE
)
_ROUTE = re.compile(r"(?:[A-Z]+ )?/\S{0,200}")
_RELATIVE_ROUTE = re.compile(r"\S{1,200}")  # Or the name of a constant that holds the path.
_ROUTER = re.compile(r"[Rr]outer\.|^app\.|\.Map[A-Z]")
_READS = (ex.Name, ex.Attr, ex.Index)


class Lowering:
    # Node types
    COMMENTS: ClassVar[frozenset[str]] = frozenset({"comment"})
    BLOCKS: ClassVar[frozenset[str]] = frozenset()  # Their last statement decides whether they exit.
    EXITS: ClassVar[frozenset[str]] = frozenset()  # return, throw, continue, break

    IMPLIES_FIELDS: ClassVar[bool] = False  # Assigning to a member of the receiver makes a field.

    _handlers: ClassVar[dict[str, Callable[[Any, Node], Expr | None]]]

    def __init_subclass__(cls) -> None:
        cls._handlers = {name[3:]: getattr(cls, name) for name in dir(cls) if name.startswith("on_")}

    def __init__(self, language: str, file: str, source: bytes) -> None:
        self.file = file
        self.source = source
        self._unread = bytearray(source)  # What `text` has given out is blanked.
        self.facts = FileFacts(language, [Scope("file", -1)])
        self.scope = 0
        self.guard = -1
        self._until = 0
        self._declared: dict[str, set[int]] = {}  # The scopes that hold each name.
        self._nodes: dict[int, Node] = {}  # Of each scope.
        self.wrapped = WrappedLines(self.facts)
        self.fields = Fields(self)

    @staticmethod
    def prepare(source: bytes) -> bytes:
        """Remove what would mislead the parser, and keep every line where it is."""
        return source

    @staticmethod
    def mask(source: bytes) -> bytes:
        """What the parser sees in place of syntax that it lacks. Every byte keeps its offset."""
        return source

    @staticmethod
    def repair(source: bytes) -> bytes:
        """The same, but tried only on a file that does not parse, and kept only if more of it then does."""
        return source

    def lower(self, root: Node) -> FileFacts:
        self.visit(root)
        self.facts.syntax_error_line = first_error(root)
        self.drop_local_uses()
        self.facts.unread = unread_names(self.facts, root, self.source, self._unread)
        return self.facts

    # Walking

    def visit(self, node: Node | None) -> Expr:
        """Lower a node, without recording it as a use. For a callee, or the left of a dot."""
        if node is None:
            return OPAQUE
        handler = self._handlers.get(node.type)
        if handler is None:
            self.children(node)
            return OPAQUE
        lowered = handler(self, node) or OPAQUE
        if type(lowered) is ex.Attr:
            self.wrapped.note_member(lowered, node)
        elif type(lowered) is ex.Result:
            self.wrapped.note_call(lowered.call, node)
        return lowered

    def value(self, node: Node | None) -> Expr:
        """Lower a node whose value is read."""
        found = self.visit(node)
        if node is not None and type(found) in _READS:
            self.use(found, node)
        return found

    def children(self, node: Node | None) -> None:
        for child in node.named_children if node else ():
            self.value(child)

    def values(self, nodes: Iterable[Node]) -> tuple[Expr, ...]:
        return tuple(self.value(node) for node in nodes if node.type not in self.COMMENTS)

    def parts(self, node: Node | None) -> list[Node]:
        """The named children, without comments."""
        return [child for child in node.named_children if child.type not in self.COMMENTS] if node else []

    def text(self, node: Node | None) -> str:
        if node is None:
            return ""
        start, end = node.byte_range
        written = self.source[start:end].decode(errors="replace")
        # A text that is more than a name, bare or in backticks, is only searched.
        if ("(" not in written and " " not in written) or written[0] == "`":
            self._unread[start:end] = bytes(end - start)
        return written

    @contextmanager
    def excerpt(self, node: Node, opening: bytes, closing: bytes) -> Iterator[None]:
        """Meanwhile the source is what a node holds, between other brackets, to be parsed on its own."""
        source, unread = self.source, self._unread
        inside = slice(node.start_byte + 1, node.end_byte - 1)
        opening = b"\n" * (line_of(node) - 1) + opening
        self.source = opening + source[inside] + closing
        self._unread = bytearray(self.source)
        yield
        unread[inside] = self._unread[len(opening) : -len(closing)]
        self.source, self._unread = source, unread

    # Scopes

    @property
    def current(self) -> Scope:
        return self.facts.scopes[self.scope]

    def new_scope(self, kind: ScopeKind, node: Node, definition: int = -1) -> int:
        self.facts.scopes.append(Scope(kind, self.scope, definition, line=line_of(node)))
        self._nodes[len(self.facts.scopes) - 1] = node
        return len(self.facts.scopes) - 1

    @contextmanager
    def inside(self, scope: int) -> Iterator[Scope]:
        outer = self.scope, self.guard, self._until
        self.scope = scope
        entered = self.current
        if entered.kind != "block":
            self._until = 0
        if entered.definition >= 0:
            self.guard = -1
        yield entered
        guard = self.guard
        self.scope, self.guard, self._until = outer
        if entered.kind == "block":  # An early exit in it still holds after it.
            self.guard = guard

    def nearest(self, *kinds: ScopeKind) -> int:
        """The innermost scope of one of these kinds; -1 when there is none."""
        index = self.scope
        while index >= 0 and self.facts.scopes[index].kind not in kinds:
            index = self.facts.scopes[index].parent
        return index

    # Definitions

    def define(
        self,
        name: str,
        kind: str,
        node: Node,
        *,
        name_node: Node | None = None,
        outer: Node | None = None,
        body: Node | None = None,
        doc: str | None = None,
        traits: Iterable[Trait] = (),
        owner: str = "",
    ) -> int:
        """Add a symbol. `outer` is the node with its decorators; `owner` a class that it is outside of."""
        parent = self.enclosing_definition(self.scope)
        prefix = self.facts.definitions[parent].qualified_name if parent >= 0 else ""
        comment, start_line = self.leading_comment(outer or node)
        doc = (doc or comment).strip()
        marks: list[Trait] = list(traits)
        if "deprecated" not in marks and _DEPRECATED.search(doc):
            marks.append("deprecated")
        self.facts.definitions.append(
            code.Definition(
                name,
                ".".join(filter(None, (prefix, owner, name))),
                kind,
                line_of(name_node or node),
                start_line,
                last_line_of(node),
                parent,
                self._signature(node, body),
                doc[:MAX_DOC],
                marks,
            )
        )
        return len(self.facts.definitions) - 1

    def declare(self, kind: ScopeKind, node: Node, definition: int, holder: int | None = None) -> int:
        """Make the scope of a class or a function, and bind its name to it."""
        scope = self.new_scope(kind, node, definition)
        name = self.facts.definitions[definition].name
        self.bind(name, node, ex.Defined(scope), definition=definition, holder=holder)
        return scope

    def enclosing_definition(self, index: int) -> int:
        while index >= 0 and self.facts.scopes[index].definition < 0:
            index = self.facts.scopes[index].parent
        return self.facts.scopes[index].definition if index >= 0 else -1

    def _signature(self, node: Node, body: Node | None) -> str:
        end = min(body.start_byte if body else node.end_byte, node.start_byte + 3 * MAX_SIGNATURE)
        written = self.source[node.start_byte : end].decode(errors="ignore")
        return " ".join((written if body else written.partition("\n")[0]).split())[:MAX_SIGNATURE]

    def leading_comment(self, node: Node) -> tuple[str, int]:
        """The comment that ends just above a node, and the line on which the two start."""
        lines: list[str] = []
        first = line_of(node)
        previous = node.prev_named_sibling
        while previous and previous.type in self.COMMENTS and last_line_of(previous) == first - 1:
            before = previous.prev_named_sibling
            if before and before.type not in self.COMMENTS and last_line_of(before) == line_of(previous):
                break  # It trails the code before it.
            lines.append(self.text(previous))
            first, previous = line_of(previous), before
        cleaned = _COMMENT_MARKS.sub("", "\n".join(reversed(lines))) if lines else ""
        return "\n".join(line.strip() for line in cleaned.splitlines() if line.strip()), first

    # Facts

    def bind(
        self,
        name: str,
        node: Node,
        value: Expr | None = None,
        type: Expr | None = None,
        *,
        holder: int | None = None,
        definition: int = -1,
        decorators: Sequence[Expr] = (),
    ) -> None:
        """Give a name a value from the last line of a node on."""
        scope = self.scope if holder is None else holder
        self._declared.setdefault(name, set()).add(scope)
        self.facts.bindings.append(
            code.Binding(
                name,
                scope,
                self.scope,
                last_line_of(node),
                value,
                type,
                definition,
                [*decorators],
                self._until,
            )
        )

    def assign(self, target: Expr, node: Node, value: Expr, type: Expr | None = None) -> None:
        """Assign to a member or a subscript. A member of the receiver becomes a field of its class."""
        owner = self.nearest("class", "extension")
        self.fields.access(target, node, "write")
        if isinstance(target, ex.Attr) and isinstance(target.base, ex.Receiver) and owner >= 0:
            self.bind(target.name, node, value, type, holder=owner)
            if self.IMPLIES_FIELDS:
                self.fields.imply(owner, target.name.lstrip("@"), node, node.child_by_field_name("type"))
        elif isinstance(target, ex.Attr | ex.Index):
            self.facts.stores.append(code.Store(self.scope, line_of(node), target, value))
            if isinstance(target.base, _READS):
                self.use(target.base, node)

    def holder_of(self, name: str) -> int:
        """The innermost scope that has declared a name so far, for an assignment that declares nothing."""
        declared = self._declared.get(name, ())
        index = self.scope
        while index > 0 and index not in declared:
            scope = self.facts.scopes[index]
            if any(parameter.name == name for parameter in scope.parameters):
                break
            index = scope.parent
        return index

    def is_declared(self, name: str) -> bool:
        """Whether a scope around this one has bound a name so far."""
        return self.holder_of(name) > 0 or 0 in self._declared.get(name, ())

    def call(
        self,
        node: Node,
        callee: Expr,
        arguments: Sequence[Expr] = (),
        keywords: Sequence[tuple[str, Expr]] = (),
        type_arguments: Sequence[Expr] = (),
        form: Literal["call", "new", "literal", "annotation"] = "call",
    ) -> ex.Result:
        """Record a call on the first line of a node, which should be the name that is called."""
        number = len(self.facts.calls)
        for position, argument in enumerate(arguments):
            if isinstance(argument, ex.Defined):
                self.facts.scopes[argument.scope].passed_to = (number, position)
        if arguments and isinstance(arguments[-1], ex.Defined):
            self._name_handler(callee, arguments[0], arguments[-1].scope)
        self.facts.calls.append(
            code.Call(
                self.scope,
                line_of(node),
                callee,
                tuple(arguments),
                tuple(keywords),
                tuple(type_arguments),
                self.guard,
                form,
            )
        )
        return ex.Result(number)

    def _name_handler(self, callee: Expr, path: Expr, scope: int) -> None:
        """A lambda that serves a route is a symbol, so that paths through the graph can start at it."""
        verb, handler = _ROUTING.fullmatch(ex.last_name(callee)), self.facts.scopes[scope]
        written = path.value if isinstance(path, ex.Text) else ex.last_name(path)
        is_on_router = isinstance(callee, ex.Attr) and _ROUTER.search(
            f"{ex.last_name(callee.base)}.{callee.name}"
        )
        is_route = _ROUTE.fullmatch(written) or (is_on_router and _RELATIVE_ROUTE.fullmatch(written))
        if verb and is_route and handler.definition < 0:
            name = f"{(verb[1] or '').upper()} {written}".strip()
            handler.definition = self.define(name, "function", self._nodes[scope])

    def use(self, expression: Expr, node: Node) -> None:
        self.facts.uses.append(code.Use(self.scope, line_of(node), expression))

    def add_import(self, spec: str, node: Node, names: Sequence[str] = ()) -> ex.Module:
        self.facts.imports.append(code.Import(spec, line_of(node), tuple(names)))
        return ex.Module(spec)

    def returns(self, value: Expr) -> None:
        if (function := self.nearest("function")) >= 0 and value != OPAQUE:
            self.facts.scopes[function].results.append((self.scope, value))

    def literal(self, text: str) -> ex.Text:
        return ex.Text(text[:MAX_TEXT])

    def joined(self, parts: Iterable[Expr]) -> Expr:
        """A text of several parts, with neighbouring literals made one."""
        found: list[Expr] = []
        for part in (p for one in parts for p in (one.parts if isinstance(one, ex.Concat) else (one,))):
            if found and isinstance(part, ex.Text) and isinstance(found[-1], ex.Text):
                found[-1] = self.literal(found[-1].value + part.value)
            else:
                found.append(part)
        if len(found) == 1 and isinstance(found[0], ex.Text):
            return found[0]
        return ex.Concat(tuple(found)) if found else ex.Text("")

    def fallback(self, node: Node, first: Expr, otherwise: Expr) -> ex.Choice:
        """`a or b`. It is recorded as a use, so that a read on the left learns its default."""
        options = first.options if isinstance(first, ex.Choice) and first.fallback else (first,)
        found = ex.Choice((*options, otherwise), fallback=True)
        self.use(found, node)
        return found

    # Branches

    @contextmanager
    def branch(self, node: Node, condition: Expr = OPAQUE, outcome: bool = True) -> Iterator[None]:
        """Lower code that may not run: one arm of a conditional, the body of a loop, a handler."""
        outer = self.guard, self._until
        self._until = last_line_of(node)
        self._add_guard(node, condition, outcome)
        yield
        self.guard, self._until = outer

    def conditional(
        self, condition: Expr, then: Node | None, otherwise: Node | None, outcome: bool = True
    ) -> ex.Choice:
        """An `if` or a ternary. When only one arm exits, what follows runs under the other's condition."""
        arms = []
        for arm, when in ((then, outcome), (otherwise, not outcome)):
            if arm is not None:
                with self.branch(arm, condition, when):
                    arms.append(self.value(arm))
        exits = self.exits(then), self.exits(otherwise)
        if exits[0] != exits[1] and (written := then or otherwise):
            self._add_guard(written, condition, outcome == exits[1])
        return ex.Choice(tuple(arms))

    def both(self, left: Node | None, right: Node | None) -> Expr:
        """`a and b`, where b runs only if a holds."""
        first = self.value(left)
        if right is None:
            return first
        with self.branch(right, first):
            return ex.Operation("and", (first, self.value(right)))

    def exits(self, node: Node | None) -> bool:
        while node is not None and node.type in self.BLOCKS:
            node = next(reversed(self.parts(node)), None)
        return node is not None and node.type in self.EXITS

    def _add_guard(self, node: Node, condition: Expr, outcome: bool) -> None:
        if condition != OPAQUE:
            self.facts.guards.append(code.Guard(self.guard, self.scope, line_of(node), condition, outcome))
            self.guard = len(self.facts.guards) - 1

    def drop_local_uses(self) -> None:
        """Most uses and assignments are of a local variable, which leads to no edge."""
        scopes = self.facts.scopes
        local = {(index, p.name) for index, scope in enumerate(scopes) for p in scope.parameters}
        local.update(
            (binding.scope, binding.name)
            for binding in self.facts.bindings
            if scopes[binding.scope].kind in ("function", "block")
            and binding.definition < 0
            and not _is_imported(binding.value)
        )

        def is_local(expression: Expr, index: int) -> bool:
            if not isinstance(expression, ex.Name):
                return False
            while (index, expression.id) not in local and scopes[index].kind == "block":
                index = scopes[index].parent
            return (index, expression.id) in local

        facts = self.facts
        facts.uses = _merged(use for use in facts.uses if not is_local(use.expression, use.scope))
        facts.accesses = [access for access in facts.accesses if not is_local(access.target, access.scope)]


def _merged(uses: Iterable[code.Use]) -> list[code.Use]:
    """One for each expression in each scope. A statement may hand on the very object that its part gave."""
    firsts: dict[tuple[int, Expr], code.Use] = {}
    later: dict[int, list[int]] = {}
    recorded: set[int] = set()
    for use in uses:
        first = firsts.setdefault((use.scope, use.expression), use)
        if first is not use and id(use.expression) not in recorded:
            later.setdefault(id(first), []).append(use.line)
        recorded.add(id(use.expression))
    for use in firsts.values() if later else ():
        if id(use) in later:
            use.later_lines = tuple(sorted({*later[id(use)]} - {use.line}))
    return list(firsts.values())


def _is_imported(value: Expr | None) -> bool:
    while isinstance(value, ex.Attr):
        value = value.base
    return isinstance(value, ex.Module)
