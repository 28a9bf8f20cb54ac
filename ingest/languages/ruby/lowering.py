"""Ruby's declarations, some of which are written as calls."""

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Base, FileFacts, Trait
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.parsing import line_of
from ingest.languages.ruby.expressions import Expressions
from ingest.languages.ruby.type_tests import CORE_CLASSES
from ingest.languages.syntax import Keywords, field
from ingest.resolve.modules import GLOBAL

_CLASS = ex.Receiver("class")
EXTENDED = "(extended)"  # The member that holds the modules whose methods are the class's own.
_CALLBACKS = ("before_", "after_", "around_", "validate", "helper_method", "rescue_from")


class RubyLowering(Expressions):
    _in_singleton = -1  # The class whose `class << self` is being lowered.

    def lower(self, root: Node) -> FileFacts:
        self.open_namespace(GLOBAL, root)
        if self.source.startswith(b"#!") or self.file.endswith(".ru") or b"__FILE__ == $" in self.source:
            self.facts.traits.append("entry")
        return super().lower(root)

    def on_class(self, node: Node) -> None:
        written = field(node, "name")
        if self.current.kind == "namespace" and self.text(written) in CORE_CLASSES:
            self._reopen(node, self.text(written))
            return
        if written is None or (outer := field(written, "scope")) is None:
            self._class(node, self.text(written).lstrip(":"), "")
            return
        target = ex.Typed(self.visit(outer))
        with self.inside(self.new_scope("extension", node)) as extension:
            extension.extends = target
            self._class(node, self.name_of(written), self.text(outer).strip(":").replace("::", "."))

    on_module = on_class

    def _reopen(self, node: Node, name: str) -> None:
        """Its methods are added to those that Ruby gives the class."""
        around, self.receiver = self.receiver, _CLASS
        with self.inside(
            self.new_scope("extension", node, self.define(name, "class", node, traits=["public"]))
        ):
            self.current.extends = ex.Typed(ex.Name(name))
            self.children(field(node, "body"))
        self.receiver = around

    def _class(self, node: Node, name: str, owner: str) -> None:
        parent, body = self.first(field(node, "superclass")), field(node, "body")
        bases = [(ex.Typed(self.visit(parent)), parent)] if parent else []
        definition = self.define(name, node.type, node, traits=["public"], owner=owner)
        around, self.receiver = self.receiver, _CLASS
        with self.inside(self.declare("class", node, definition)):
            self.add_bases(bases)
            self.children(body)
        self.receiver = around

    def on_singleton_class(self, node: Node) -> None:
        around, self._in_singleton = self._in_singleton, self.scope
        self.children(field(node, "body"))
        self._in_singleton = around

    def on_method(self, node: Node) -> None:
        name, cls = self.name_of(node), self.nearest("class", "extension")
        in_class = cls >= 0
        is_static = node.type == "singleton_method" or self._in_singleton == cls or _is_class_method(node)
        marks: dict[Trait, bool] = {
            "public": True, "static": is_static, "constructor": name == "initialize",
            "test": name.startswith("test_") and "test" in self.file.rpartition("/")[2],
        }  # fmt: skip
        traits = [trait for trait, holds in marks.items() if holds]
        outer = node.parent if node.parent and node.parent.start_byte == node.start_byte else node
        definition = self.define(name, "method" if in_class else "function", node, outer=outer, traits=traits)
        around = self.receiver, self.method_name
        self.receiver, self.method_name = (_CLASS if is_static else ex.SELF) if in_class else None, name
        scope = self.declare("function", node, definition, cls if in_class else None)
        self.fill_function(scope, self.parameters(node), None, field(node, "body"))
        self.receiver, self.method_name = around

    on_singleton_method = on_method

    def send(
        self, node: Node, owner: Expr | None, name: str, arguments: list[Expr], keywords: Keywords
    ) -> Expr:
        texts = [argument.value for argument in arguments if isinstance(argument, ex.Text)]
        if owner is None and name in ("require", "require_relative") and texts:
            return self.add_import("./" * (name != "require") + texts[0], node)
        if owner is not None or self.current.kind != "class":
            return super().send(node, owner, name, arguments, keywords)
        if name in ("include", "prepend", "extend"):
            modules = [Base(ex.Typed(module), line_of(node)) for module in arguments if ex.last_name(module)]
            if name == "extend" or self._in_singleton == self.scope:
                self.current.bases += modules  # Last, since its instances do not get their methods.
                for module in reversed(modules):
                    self.bind(EXTENDED, node, module.type)
            else:
                self.current.bases[:0] = modules
        elif name == "alias_method" and len(texts) == 2:
            self._alias(node, *texts)
        elif name in ("attr_reader", "attr_writer", "attr_accessor"):
            for text in texts:
                self.fields.declare(text, node)
                for suffix in {"attr_reader": ("",), "attr_writer": ("=",)}.get(name, ("", "=")):
                    self._accessor(node, text + suffix)
        else:
            for text in texts if name.startswith(_CALLBACKS) else ():
                self.use(ex.Attr(ex.SELF, text), node)
            return super().send(node, owner, name, arguments, keywords)
        return OPAQUE

    def on_alias(self, node: Node) -> None:
        if self.current.kind == "class":
            self._alias(node, self.name_of(node).strip(":"), self.text(field(node, "alias")).strip(":"))

    def _alias(self, node: Node, name: str, original: str) -> None:
        """One that saves a method before it is defined again does not stand for the new one."""
        bound = [b for b in self.facts.bindings if (b.scope, b.name) == (self.scope, original)]
        self.use(method := ex.Attr(ex.SELF, original), node)
        self.bind(name, node, bound[-1].value if bound else method)

    def _accessor(self, node: Node, name: str) -> None:
        scope = self.new_scope("function", node)
        self.bind(name, node, ex.Defined(scope))
        with self.inside(scope):
            self.returns(ex.Attr(ex.SELF, f"@{name}"))


def _is_class_method(node: Node) -> bool:
    """Whether it is in the `class_methods do ... end` of a Rails concern."""
    block = node.parent and node.parent.parent
    name = field(block.parent, "method") if block and block.type == "do_block" else None
    return name is not None and name.text == b"class_methods"
