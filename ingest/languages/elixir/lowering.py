"""Elixir, in which every declaration is a call. The clauses and arities of a name are one symbol."""

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import FileFacts, Mode, Parameter, Trait
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.parsing import last_line_of
from ingest.languages.syntax import Syntax, all_of, child, field
from ingest.resolve.modules import GLOBAL

_FUNCTIONS = ("def", "defp", "defmacro", "defmacrop", "defguard", "defguardp", "defdelegate")
_FORMS = ("case", "cond", "with", "for", "try", "receive", "quote")
_ECTO_FIELDS = ("field", "belongs_to", "has_one", "has_many", "many_to_many", "embeds_one", "embeds_many")
_DESCRIPTIONS = ("doc", "moduledoc", "spec", "type", "typep", "typedoc", "impl", "deprecated")


class ElixirLowering(Syntax):
    TEXT_PARTS = frozenset({"quoted_content", "escape_sequence"})
    JOINS = "<>"
    FALLS_BACK = frozenset({"||"})

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self._module = ""
        self._in_schema = False  # Of Ecto.
        self._aliases: dict[str, str] = {}
        self._functions: dict[tuple[int, str], int] = {}
        self._described: dict[str, str] = {}  # The attributes above the next function.
        self._enforced: list[str] = []  # The keys that the next struct requires.

    def lower(self, root: Node) -> FileFacts:
        self.open_namespace(GLOBAL, root)
        return super().lower(root)

    on_string = on_sigil = Syntax.string
    on_integer = on_float = on_boolean = Syntax.scalar
    on_nil = Syntax.null
    on_interpolation = on_struct = Syntax.inner_value
    on_list = on_tuple = Syntax.listed

    def on_identifier(self, node: Node) -> Expr:
        return ex.Name(self._module) if self.text(node) == "__MODULE__" else self.name(node)

    def on_atom(self, node: Node) -> Expr:
        return self.literal(self.text(node)[1:])

    def on_alias(self, node: Node) -> Expr:
        return ex.Name(self._expanded(self.text(node)))

    def _expanded(self, name: str) -> str:
        first, dot, rest = name.partition(".")
        return (self._module if first == "__MODULE__" else self._aliases.get(first, first)) + dot + rest

    def on_dot(self, node: Node) -> Expr:
        left, right = field(node, "left"), field(node, "right")
        if right is not None and right.type == "alias":
            return self.on_alias(node)
        owner = ex.Name(self.text(left)) if left is not None and left.type == "atom" else self.visit(left)
        return ex.Attr(owner, self.text(right)) if right else owner

    def on_keywords(self, node: Node) -> Expr:
        return ex.Entries(tuple((key, self.value(value)) for key, value in self._options(node).items()))

    def _options(self, keywords: Node | None) -> dict[str, Node | None]:
        return {self.text(field(p, "key")).strip(": \n"): field(p, "value") for p in self.parts(keywords)}

    def on_map(self, node: Node) -> Expr:
        self.children(node)
        return self._struct(node, "write")

    def _struct(self, node: Node | None, mode: Mode) -> Expr:
        """`%Cart{total: 1}` or `%{cart | total: 1}`, with an access to each key."""
        named, content = child(node, "struct"), child(node, "map_content")
        update = child(content, "binary_operator")
        owner: Expr | None = ex.Typed(self.inner(named)) if named else None
        if update is not None and self.text(field(update, "operator")) == "|":
            original = field(update, "left")
            owner = owner or (self.name(original) if original and original.type == "identifier" else OPAQUE)
        for key, value in self._options(child(update or content, "keywords")).items() if owner else ():
            if owner and value:
                self.fields.access(ex.Attr(owner, key), value, mode)
        return owner if isinstance(owner, ex.Typed) else OPAQUE

    def _declare_fields(self, listed: Node | None) -> None:
        """Those of `defstruct [:id, total: 0]`."""
        for part in self.parts(listed):
            if part.type in ("list", "keywords"):
                self._declare_fields(part)
            elif part.type in ("atom", "pair"):
                name = self.text(field(part, "key") or part).strip(": \n")
                self.fields.declare(name, part, required=name in self._enforced)

    def on_body(self, node: Node) -> Expr:
        return (OPAQUE, *self.values(node.named_children))[-1]

    on_block = on_else_block = on_body

    def on_do_block(self, node: Node) -> Expr:
        with self.block(node):
            return (OPAQUE, *self.values(part for part in node.named_children if part.type != "else_block"))[
                -1
            ]

    def on_unary_operator(self, node: Node) -> Expr:
        operator, operand = self.text(field(node, "operator")), field(node, "operand")
        if operator == "&" and self.text(field(operand, "operator")) == "/":
            named = field(operand, "left")
            return self.visit(field(named, "target") or named)
        if operator != "@":
            return self.unary(node)
        name, given = self.text(field(operand, "target")), self.first(child(operand, "arguments"))
        if name in _DESCRIPTIONS:
            self._described[name] = "".join(map(self.text, all_of(given, "quoted_content")))
        elif name == "behaviour":
            self.add_bases([(ex.Typed(self.visit(given)), node)])
        elif name == "callback" and self.current.kind == "class":
            self.facts.definitions[self.current.definition].traits.append("interface")
            self._function_scope(
                node, self.text(field(field(given, "left"), "target")), ["abstract", "public"]
            )
        elif name:
            if name == "enforce_keys":
                self._enforced = [self.text(atom)[1:] for atom in all_of(given, "atom")]
            self.bind(
                f"@{name}", node, self.value(given), definition=self.define(f"@{name}", "constant", node)
            )
        return OPAQUE if name else ex.Name(self.text(node))

    def on_binary_operator(self, node: Node) -> Expr:
        operator, left, right = self.text(field(node, "operator")), field(node, "left"), field(node, "right")
        if operator == "|>" and right is not None:
            piped = self.value(left)
            return (
                self._call(right, piped)
                if right.type == "call"
                else self.call(right, self.visit(right), [piped])
            )
        if operator not in ("=", "<-"):
            return self.binary(node)
        value = self.value(right)
        self._unpack(left, node, value if operator == "=" else OPAQUE)
        return value

    def _unpack(self, pattern: Node | None, node: Node, value: Expr = OPAQUE) -> None:
        if pattern is not None and pattern.type == "identifier":
            self.bind(self.text(pattern), node, value)
        elif pattern is not None and pattern.type in ("struct", "call", "unary_operator"):
            self.value(pattern)
        else:
            # In `%Cart{} = cart`, the variable is such a struct.
            is_match = self.text(field(pattern, "operator")) == "="
            named = child(child(pattern, "map"), "struct") if is_match else None
            if pattern is not None and pattern.type == "map":
                self._struct(pattern, "read")
            for part in self.parts(pattern):
                self._unpack(part, node, ex.Typed(self.inner(named)) if named else OPAQUE)

    def on_stab_clause(self, node: Node) -> Expr:
        with self.block(node), self.branch(node):
            self._unpack(field(node, "left"), field(node, "left") or node)
            return self.value(field(node, "right"))

    def on_anonymous_function(self, node: Node) -> Expr:
        with self.inside(scope := self.new_scope("function", node)):
            self.children(node)
        return ex.Defined(scope)

    # Calls and declarations

    def on_call(self, node: Node) -> Expr:
        name, listed = self.text(field(node, "target")), child(node, "arguments")
        first, options = self.first(listed), self._options(child(listed, "keywords"))
        body = child(node, "do_block") or options.get("do")
        if name in ("defstruct", "defexception"):
            self._declare_fields(listed)
            self._enforced = []
        elif name in _ECTO_FIELDS and self._in_schema and first is not None and first.type == "atom":
            self.fields.declare(
                self.text(first)[1:], node, next(iter(all_of(listed, "atom", "alias", "tuple")[1:]), None)
            )
        if name in ("defmodule", "defprotocol", "defimpl"):
            self._define_module(node, first, options, name)
        elif name in _FUNCTIONS and self._module:
            self._define_function(node, first, body, options, name)
        elif name in ("alias", "import", "require", "use") and first is not None:
            self._import(node, first, options, name)
        elif name in ("if", "unless"):
            otherwise = child(body, "else_block") or options.get("else")
            return self.conditional(self.value(first), body, otherwise, name == "if")
        elif name in _FORMS:
            self.values(self.parts(node)[1:])
            self.value(child(body, "else_block"))
        elif name in ("schema", "embedded_schema"):
            self._in_schema = True
            result, self._in_schema = self._call(node), False
            return result
        else:
            return self._call(node)
        return OPAQUE

    def _call(self, node: Node, *piped: Expr) -> Expr:
        target, listed = field(node, "target"), child(node, "arguments")
        callee = self.visit(target)
        if target is not None and target.type == "dot" and field(target, "right") is None:
            callee = ex.Choice((callee,))  # `f.()` calls the variable, and not the function of its name.
        if listed is None and isinstance(callee, ex.Attr) and not self.text(target)[:1].isupper():
            return callee  # A map's field.
        arguments = [*piped, *self.values(self.parts(listed))]
        block, bodies = len(self.facts.scopes), all_of(node, "do_block")
        result = self.call(field(target, "right") or node, callee, [*arguments, *self.values(bodies)])
        if bodies:  # A macro gives its block a meaning, as a router's `scope` does.
            self.facts.scopes[block].passed_to = (result.call, len(arguments))
        return result

    def _import(self, node: Node, written: Node, options: dict[str, Node | None], form: str) -> None:
        several = child(written, "tuple")
        prefix = self.text(field(written, "left")) + "." if several else ""
        for part in self.parts(several) or [written]:
            name = self._expanded(prefix + self.text(part))
            self.add_import(name, node)
            if form == "alias":
                self._aliases[self.text(options.get("as")) or name.rpartition(".")[2]] = name
            elif form == "import":
                self.current.opens.append(ex.Name(name))
            elif form == "use" and self.current.kind == "class":
                given = [(key, self.value(value)) for key, value in options.items()]
                self.current.decorators.append(self.call(node, ex.Name(name), (), given, form="annotation"))

    def _define_module(
        self, node: Node, written: Node | None, options: dict[str, Node | None], form: str
    ) -> None:
        own = self.text(written)
        name = f"{self._module}.{own}".lstrip(".")
        if form == "defimpl":
            name = f"{self._expanded(own)}.{self._expanded(self.text(options.get('for')) or '__MODULE__')}"
        elif self._module:
            self._aliases[own] = name
        around = self._module, dict(self._aliases)
        traits: list[Trait] = ["public", "interface"] if form == "defprotocol" else ["public"]
        with self.inside(self.nearest("namespace")):
            self._module, definition = name, self.define(name, "module", node, traits=traits)
            with self.inside(self.declare("class", node, definition)):
                self.add_bases([(ex.Typed(self.visit(written)), node)] if form == "defimpl" else [])
                self.children(child(node, "do_block"))
        self._module, self._aliases = around

    def _define_function(
        self, node: Node, head: Node | None, body: Node | None, options: dict[str, Node | None], form: str
    ) -> None:
        guard = field(head, "right") if self.text(field(head, "operator")) == "when" else None
        head = field(head, "left") if guard else head
        name = self.text(field(head, "target") or head)
        marks: dict[Trait, bool] = {
            "public": not form.endswith("p"),
            "override": "impl" in self._described,
            "deprecated": "deprecated" in self._described,
            "entry": name in ("start", "main") and form == "def",
        }
        with self.inside(
            self._function_scope(node, name, [t for t, holds in marks.items() if holds])
        ) as function:
            for part in self.parts(child(head, "arguments")):
                has_default = self.text(field(part, "operator")) == "\\\\"
                default = self.value(field(part, "right")) if has_default else None
                function.parameters.append(
                    Parameter(self.text(field(part, "left") if default else part), None, default)
                )
                if part.type != "identifier" and not has_default:
                    self._unpack(part, part)
            self.value(guard)
            if delegate := options.get("to"):
                self.call(
                    node, ex.Attr(self.visit(delegate), self.text(options.get("as")).lstrip(":") or name)
                )
            self.returns(self.on_body(body) if body and body.type == "do_block" else self.value(body))

    def _function_scope(self, node: Node, name: str, traits: list[Trait]) -> int:
        module = max(self.nearest("class"), 0)
        if (module, name) not in self._functions:
            doc = self._described.get("doc")
            self._functions[module, name] = self.define(name, "function", node, doc=doc, traits=traits)
        definition, self._described = self._functions[module, name], {}
        self.facts.definitions[definition].end_line = last_line_of(node)
        return self.declare("function", node, definition, module)
