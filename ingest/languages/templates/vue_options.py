"""Vue's Options API. The object that a script exports holds the component's members."""

from tree_sitter import Node

from graph_model import code
from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.languages.markup import pascal_case
from ingest.languages.syntax import all_of, field, has_token
from ingest.languages.templates.components import ComponentLowering
from ingest.languages.typescript.definitions import FUNCTIONS
from ingest.languages.typescript.vue import MIXINS

_WRAPPERS = ("as_expression", "satisfies_expression", "parenthesized_expression")
_METHODS = (*FUNCTIONS, "method_definition")
_GIVING_STATE = ("data", "setup", "asyncData")
_REGISTRIES = ("components", "directives", "filters")


class OptionsLowering(ComponentLowering):
    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self.registered: dict[tuple[str, str], Expr] = {}  # By the option that lists it, and its name.
        self._exported: Node | None = None

    def lower_scripts(self, root: Node) -> None:
        default = next(
            (node for node in all_of(root, "export_statement") if has_token(node, "default")), None
        )
        self._exported = self._unwrapped(root, self.last(default))
        self.children(root)

    def _unwrapped(self, root: Node, node: Node | None) -> Node | None:
        """The object or the class inside `defineComponent(...)`, or behind a variable."""
        if node is not None and node.type == "identifier":
            declarators = (part for statement in root.named_children for part in self.parts(statement))
            named = (part for part in declarators if self.name_of(part) == self.text(node))
            node = field(next(named, None), "value")
        while node is not None and node.type in (*_WRAPPERS, "call_expression"):
            node = self.first(field(node, "arguments") or node)
        return node

    def on_class_declaration(self, node: Node, name: str = "", whole: Node | None = None) -> Expr:
        defined = super().on_class_declaration(node, name, whole)
        if node == self._exported and isinstance(defined, ex.Defined):
            self.component = defined.scope
            for decorator in self.facts.scopes[defined.scope].decorators:
                for options in (
                    self.facts.calls[decorator.call].arguments if isinstance(decorator, ex.Result) else ()
                ):
                    for option, value in options.entries if isinstance(options, ex.Entries) else ():
                        self._register(option, value)
        return defined

    def on_object(self, node: Node) -> Expr:
        if node != self._exported:
            return super().on_object(node)
        self.define_component()
        with self.given_to(""), self.inside(self.component):
            for part in self.parts(node):
                self._option(*self._key_and_value(part), part)
        return ex.Defined(self.component)

    def _key_and_value(self, part: Node) -> tuple[str, Node]:
        if part.type == "spread_element":
            return "", part
        return self.key_of(field(part, "key") or field(part, "name") or part), field(part, "value") or part

    def _option(self, option: str, value: Node, part: Node) -> None:
        if value.type in _METHODS and option:
            hook = self._method(option, part, value, is_hook=True)
            if option in _GIVING_STATE:
                self._add_state(hook)
        elif option in ("methods", "computed", "watch") and value.type == "object":
            for entry in self.parts(value):
                self._member_of(option, *self._key_and_value(entry), entry)
        elif option in ("mixins", "extends"):
            self.bind(
                MIXINS, part, ex.Element(self.value(value)) if option == "mixins" else self.value(value)
            )
        else:
            with self.given_to(option if option in _REGISTRIES else ""):
                self._register(option, self.value(value))

    def _register(self, option: str, value: Expr) -> None:
        if option in _REGISTRIES and isinstance(value, ex.Entries):
            for name, entry in value.entries:
                self.registered[option, pascal_case(name)] = (
                    entry if option == "components" else ex.Attr(value, name)
                )

    def _member_of(self, option: str, name: str, value: Node, entry: Node) -> None:
        owner = "watch" if option == "watch" else ""
        if name and value.type == "object":  # With `get` and `set`, or with `handler`.
            for inner in self.parts(value):
                key, function = self._key_and_value(inner)
                if function.type in _METHODS and key != "set":
                    self._method(name, inner, function, owner, bool(owner), is_property=not owner)
                elif function.type in _METHODS:
                    self._method(key, inner, function, name, is_hook=True)
        elif name and value.type in _METHODS:
            self._method(name, entry, value, owner, bool(owner), is_property=option == "computed")
        elif isinstance(given := self.value(value), ex.Text) and owner:
            self.use(ex.Attr(ex.SELF, given.value), entry)
        elif name and not owner:
            self.bind(name, entry, given)

    def _method(
        self,
        name: str,
        whole: Node,
        node: Node,
        owner: str = "",
        is_hook: bool = False,
        is_property: bool = False,
    ) -> int:
        method = self.named_function(name, "method", whole, node, ex.SELF, owner)
        definition, member = self.facts.scopes[method.scope].definition, f"{owner} {name}".strip()
        if is_property:
            self.facts.definitions[definition].traits.append("property")
        self.bind(member, whole, method, definition=definition)
        if is_hook:  # Vue calls it.
            self.use(ex.Attr(ex.SELF, member), whole)
        return method.scope

    def _add_state(self, function: int) -> None:
        last_line = self.facts.definitions[self.facts.scopes[function].definition].end_line
        for origin, result in self.facts.scopes[function].results:
            for name, value in result.entries if isinstance(result, ex.Entries) else ():
                self.facts.bindings.append(code.Binding(name, self.component, origin, last_line, value))
