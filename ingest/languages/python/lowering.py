"""Python's statements and definitions."""

import inspect
import posixpath
import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Base, FieldKind, FileFacts, Parameter, Trait
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.parsing import line_of
from ingest.languages.python.annotations import ALIAS_FORMS
from ingest.languages.python.expressions import Expressions
from ingest.languages.python.fields import described, describes_field

_TRAITS: dict[str, Trait] = {
    "staticmethod": "static", "classmethod": "static", "abstractmethod": "abstract",
    "overload": "declaration", "override": "override", "deprecated": "deprecated", "fixture": "test",
}  # fmt: skip
_CLASS_RECEIVERS = ("__new__", "__init_subclass__", "__class_getitem__")
_IS_MAIN = {ex.Name("__name__"), ex.Text("__main__")}
_ENUM = re.compile(r"\w*(Enum|Choices)|(Int)?Flag")
_TEST_FILE = re.compile(r"test_.*|.*_test\.py|tests\.py")
_TYPE_PARAMETERS = re.compile(rb"(?:def|class|type) \w+\[(?:[^\[\]]|\[[^\[\]]*\])*\]")
_BOUND_AND_DEFAULT = re.compile(rb"(:[^,=]*)=")


class PythonLowering(Expressions):
    BLOCKS = frozenset({"block", "else_clause"})
    EXITS = frozenset({"return_statement", "raise_statement", "continue_statement", "break_statement"})

    @staticmethod
    def mask(source: bytes) -> bytes:
        """The grammar lacks the default of a type parameter, and reads it well enough as a bound."""
        return _TYPE_PARAMETERS.sub(
            lambda match: _BOUND_AND_DEFAULT.sub(rb"\1|", match[0]).replace(b" = ", b" : "), source
        )

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self._variables: dict[tuple[int, str], int] = {}
        self._partial_classes: set[int] = set()  # TypedDicts whose keys may be missing.
        self._has_tests = bool(_TEST_FILE.fullmatch(posixpath.basename(file)))

    def lower(self, root: Node) -> FileFacts:
        if self.file.endswith("/__main__.py"):
            self.facts.traits.append("entry")
        return super().lower(root)

    # Imports

    def on_import_statement(self, node: Node) -> None:
        for part in node.children_by_field_name("name"):
            spec, alias = self._aliased(part)
            module = self.add_import(spec, part)
            top = spec.partition(".")[0]
            self.bind_name(alias or top, node, module if alias else ex.Module(top), None, imported=True)

    def on_import_from_statement(self, node: Node) -> None:
        names = [self._aliased(part) for part in node.children_by_field_name("name")]
        spec = "".join(self.text(node.child_by_field_name("module_name")).split())
        module = self.add_import(spec, node, [name for name, _ in names])
        for name, alias in names:
            self.bind_name(alias or name, node, ex.Attr(module, name), None, imported=True)
        if not names:
            self.current.opens.append(module)

    def on_future_import_statement(self, node: Node) -> None:
        """It binds nothing that code uses."""

    def _aliased(self, node: Node) -> tuple[str, str]:
        name = self.text(node.child_by_field_name("name") or node)
        return name, self.text(node.child_by_field_name("alias"))

    # Definitions

    def on_decorated_definition(self, node: Node) -> None:
        written = [self.parts(part) for part in node.named_children if part.type == "decorator"]
        decorators = [self.visit(parts[0]) for parts in written if parts]
        definition = node.child_by_field_name("definition")
        if definition is not None and definition.type == "class_definition":
            self._class(definition, node, decorators)
        elif definition is not None:
            self._function(definition, node, decorators)

    def on_function_definition(self, node: Node) -> None:
        self._function(node, node, [])

    def on_class_definition(self, node: Node) -> None:
        self._class(node, node, [])

    def _function(self, node: Node, outer: Node, decorators: list[Expr]) -> None:
        name = self.text(node.child_by_field_name("name"))
        marks = [self._decorator_name(decorator) for decorator in decorators]
        in_class = self.current.kind == "class"
        traits = self._traits(name, marks)
        if in_class and name == "__init__":
            traits.append("constructor")
        if in_class and any(mark.lower().endswith("property") for mark in marks):
            traits.append("property")
        if self._has_tests and name.startswith("test") and self.current.kind in ("file", "class"):
            traits.append("test")
        parameters = self.parameters(node.child_by_field_name("parameters"))
        definition = self._define(name, "method" if in_class else "function", node, outer, traits)
        # A setter has its getter's name, and reading that name still runs the getter.
        is_setter = "setter" in marks or "deleter" in marks
        scope = (
            self.new_scope("function", node, definition)
            if is_setter
            else self.declare("function", node, definition)
        )
        receivers = {
            name: view for name, view in self.receivers.items() if all(p.name != name for p in parameters)
        }
        if in_class and parameters and not parameters[0].variadic and "staticmethod" not in marks:
            of_class = "classmethod" in marks or name in _CLASS_RECEIVERS
            receivers[parameters.pop(0).name] = ex.Receiver("class" if of_class else "instance")
        returns = self.type_of(node.child_by_field_name("return_type"))
        variables = self._type_parameters(node, node.child_by_field_name("parameters"))
        around = self.receivers, self.catching
        self.receivers, self.catching = receivers, False
        with self.inside(scope) as function:
            function.parameters, function.returns = parameters, returns
            function.decorators, function.type_parameters = decorators, variables
            self.children(node.child_by_field_name("body"))
        self.receivers, self.catching = around

    def _class(self, node: Node, outer: Node, decorators: list[Expr]) -> None:
        name, listed = self.text(node.child_by_field_name("name")), node.child_by_field_name("superclasses")
        bases = []
        for part in self.parts(listed):
            if part.type in ("keyword_argument", "call"):
                self.value(part.child_by_field_name("value") or part)
            elif isinstance(base := self.type_of(part), ex.Typed) and ex.last_name(base) not in (
                "object",
                "Generic",
            ):
                bases.append(Base(base, line_of(part)))
        traits = self._traits(name, [self._decorator_name(decorator) for decorator in decorators])
        if any(ex.last_name(base.type) == "Protocol" for base in bases):
            traits.append("interface")
        variables = self._type_parameters(node, listed)
        kind = "interface" if "interface" in traits else "class"
        scope = self.declare("class", node, self._define(name, kind, node, outer, traits))
        around, self.receivers = self.receivers, {}
        with self.inside(scope) as cls:
            if "total=False" in self.text(listed).replace(" ", ""):
                self._partial_classes.add(scope)
            cls.bases, cls.decorators, cls.type_parameters = bases, decorators, variables
            self.children(node.child_by_field_name("body"))
        self.receivers = around

    def _define(self, name: str, kind: str, node: Node, outer: Node, traits: list[Trait]) -> int:
        body = node.child_by_field_name("body")
        first = next(iter(self.parts(body)), None)
        if first is not None and first.type == "expression_statement":
            first = first.named_children[0]
        contents = first.named_children if first is not None and first.type == "string" else []
        doc = "".join(self.text(part) for part in contents if part.type == "string_content")
        return self.define(name, kind, node, outer=outer, body=body, doc=inspect.cleandoc(doc), traits=traits)

    def _traits(self, name: str, marks: list[str]) -> list[Trait]:
        traits = [_TRAITS[mark] for mark in marks if mark in _TRAITS]
        return traits if name.startswith("_") and not name.endswith("__") else [*traits, "public"]

    def _decorator_name(self, decorator: Expr) -> str:
        return ex.last_name(
            self.facts.calls[decorator.call].callee if isinstance(decorator, ex.Result) else decorator
        )

    def _type_parameters(self, node: Node, header: Node | None) -> list[Parameter]:
        """Those in brackets, and the file's type variables that the header is the first to use."""
        written = (
            self.text(part).partition(":") for part in self.parts(node.child_by_field_name("type_parameters"))
        )
        found = [
            Parameter(name.strip(), ex.Typed(ex.Name(bound.strip())) if bound else None)
            for name, _, bound in written
        ]
        if self.type_variables:
            owner = self.nearest("class")
            taken = {p.name for p in self.facts.scopes[owner].type_parameters} if owner >= 0 else set()
            used = dict.fromkeys(re.findall(r"\w+", self.text(header)))
            found += [
                Parameter(n, self.type_variables[n])
                for n in used
                if n in self.type_variables and n not in taken
            ]
        return found

    # Assignments

    def on_assignment(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        value = self.value(right) if right else None
        first_call = len(self.facts.calls)
        type = self.type_of(node.child_by_field_name("type"))
        if isinstance(value, ex.Result) and self._decorator_name(value) == "TypeVar":
            bound = ex.last_name(dict(self.facts.calls[value.call].keywords).get("bound", OPAQUE))
            self.type_variables[self.text(left)] = ex.Typed(ex.Name(bound)) if bound else None
        is_alias = type is not None and ex.last_name(type) == "TypeAlias"
        if is_alias or (isinstance(value, ex.Index) and ex.last_name(value.base) in ALIAS_FORMS):
            value, type = self.type_of(right), None
        self.store(left, node, value, type)
        if self.current.kind == "class" and left is not None:
            self._fields(node, left, value, first_call)
        return value or OPAQUE

    def _fields(self, node: Node, left: Node, value: Expr | None, first_call: int) -> None:
        """The calls from `first_call` on are in the annotation. A name in capitals is a constant."""
        calls = self.facts.calls[first_call:]
        if isinstance(value, ex.Result) and describes_field(self.facts.calls[value.call]):
            calls, value = [self.facts.calls[value.call]], None
        annotation = self.text(node.child_by_field_name("type"))
        type, wire_name, required = described(annotation, value, next(filter(describes_field, calls), None))
        bases = [ex.last_name(base.type) for base in self.current.bases]
        is_enum = any(map(_ENUM.fullmatch, bases))
        if "TypedDict" in bases and required and self.scope in self._partial_classes:
            required = "Required[" in annotation
        targets = self.parts(left) if left.type in ("pattern_list", "tuple_pattern") else [left]
        for name in (self.text(target) for target in targets if target.type == "identifier"):
            if not (name.isupper() or name.endswith("__")):
                kind: FieldKind = "enum_member" if is_enum else "field"
                self.fields.declare(name, node, type, kind=kind, wire_name=wire_name, required=required)

    def on_type_alias_statement(self, node: Node) -> None:
        name = self.text(node.child_by_field_name("left")).partition("[")[0]
        self.bind_name(name, node, self.type_of(node.child_by_field_name("right")), None)

    def on_augmented_assignment(self, node: Node) -> None:
        left = node.child_by_field_name("left")
        operands = self.value(left), self.value(node.child_by_field_name("right"))
        if isinstance(operands[0], ex.Attr):
            self.fields.access(operands[0], node, "write")
        is_local = self.current.kind == "function" and isinstance(operands[0], ex.Name)
        if is_local and isinstance(operands[1], ex.Text | ex.Concat):
            self.store(left, node, self.joined(operands))
        elif isinstance(operands[0], ex.Name) and isinstance(operands[1], ex.Items):
            self.store(left, node, ex.Choice(operands))  # It holds the elements of both.

    def bind_name(
        self, name: str, node: Node, value: Expr | None, type: Expr | None, imported: bool = False
    ) -> None:
        holder = self.outer_names.get((self.scope, name), self.scope)
        kind = self.current.kind
        is_symbol = kind == "file" or (kind == "class" and name.isupper())
        is_declared = node.type in ("assignment", "type_alias_statement") and not name.startswith("__")
        if (
            is_symbol
            and is_declared
            and not imported
            and name != "_"
            and (holder, name) not in self._variables
        ):
            is_type = isinstance(value, ex.Typed | ex.Signature) or node.type == "type_alias_statement"
            what = "type" if is_type else "constant" if name.isupper() else "variable"
            statement = node.parent if node.parent and node.parent.type == "expression_statement" else node
            traits = self._traits(name, [])
            self._variables[holder, name] = self.define(name, what, node, outer=statement, traits=traits)
        definition = -1 if imported else self._variables.get((holder, name), -1)
        self.bind(name, node, value, type, holder=holder, definition=definition)

    def on_global_statement(self, node: Node) -> None:
        for name in map(self.text, self.parts(node)):
            self.outer_names[self.scope, name] = (
                0 if node.type == "global_statement" else self.holder_of(name)
            )

    on_nonlocal_statement = on_global_statement

    # Control

    def on_return_statement(self, node: Node) -> None:
        for value in self.values(node.named_children):
            self.returns(value)

    def on_if_statement(self, node: Node) -> None:
        self._arms(node, node.children_by_field_name("alternative"))

    def _arms(self, node: Node, others: list[Node]) -> None:
        condition, then = (
            self.value(node.child_by_field_name("condition")),
            node.child_by_field_name("consequence"),
        )
        if self.scope == 0 and isinstance(condition, ex.Operation) and set(condition.operands) == _IS_MAIN:
            self.facts.traits.append("entry")
        if then is None or not others or others[0].type == "else_clause":
            self.conditional(condition, then, others[0] if others else None)
            return
        with self.branch(then, condition):
            self.children(then)
        with self.branch(others[-1], condition, False):
            self._arms(others[0], others[1:])

    def on_for_statement(self, node: Node) -> None:
        right = node.child_by_field_name("right")
        self.store(node.child_by_field_name("left"), right or node, ex.Element(self.value(right)))
        self._maybe(node.child_by_field_name("body"), node.child_by_field_name("alternative"))

    def on_while_statement(self, node: Node) -> None:
        self.value(node.child_by_field_name("condition"))
        self._maybe(node.child_by_field_name("body"), node.child_by_field_name("alternative"))

    def on_try_statement(self, node: Node) -> None:
        body, *clauses = self.parts(node)
        around = self.catching
        self.catching = around or any(clause.type == "except_clause" for clause in clauses)
        self._maybe(body)
        self.catching = around
        self._maybe(*clauses)

    def on_case_clause(self, node: Node) -> None:
        with self.branch(node):
            self.children(node)

    def on_class_pattern(self, node: Node) -> None:
        cls, *_ = self.values(node.named_children)
        for pattern in (inner for part in self.parts(node)[1:] for inner in self.parts(part)):
            if pattern.type == "keyword_pattern":
                self.fields.access(ex.Attr(cls, self.text(pattern.named_children[0])), pattern, "read")

    def on_dotted_name(self, node: Node) -> Expr:
        return ex.dotted(*map(self.text, self.parts(node)))

    def _maybe(self, *nodes: Node | None) -> None:
        for node in filter(None, nodes):
            with self.branch(node):
                self.visit(node)

    def on_with_item(self, node: Node) -> None:
        written = node.child_by_field_name("value")
        is_named = written is not None and written.type == "as_pattern"
        manager = self.value(self.parts(written)[0] if is_named else written)
        awaited = node.parent and node.parent.parent and node.parent.parent.children[0].type == "async"
        for method in ("__aenter__", "__aexit__") if awaited else ("__enter__", "__exit__"):
            self.use(ex.Attr(manager, method), node)
        if written is not None and is_named:
            self.store(written.child_by_field_name("alias"), node, ex.Operation("enter", (manager,)))

    def on_as_pattern(self, node: Node) -> None:
        """Outside a `with`, it names a caught exception or a matched value."""
        caught = self.value(self.parts(node)[0])
        classes = caught.items if isinstance(caught, ex.Items) else (caught,)
        self.store(node.child_by_field_name("alias"), node, ex.Choice(tuple(map(ex.Typed, classes))))
