"""Rust's items."""

import re
from collections.abc import Iterator
from itertools import takewhile

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter, Trait
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.parsing import spaces
from ingest.languages.rust import serde
from ingest.languages.rust.expressions import Expressions
from ingest.languages.syntax import all_of, child, field, members

_ONLY_IN_TESTS = re.compile(r"#\[cfg\(\s*(all\(([^()]*,)?\s*)?test\s*[,)]")
_BEFORE_ITEM = ("attribute_item", "line_comment", "block_comment")
_TRAITS: dict[str, Trait] = {"test": "test", "rstest": "test", "bench": "test", "deprecated": "deprecated"}
_SAFETY = re.compile(rb'unsafe(?= extern (?:"[\w-]+" )?\{)|safe(?<=\ssafe)(?= (?:fn|static) )')
_KINDS = {"trait_item": "interface", "enum_item": "enum"}


class RustLowering(Expressions):
    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self._in_tests = False
        self._serde_of_type: dict[str, str] = {}  # The options of the struct or enum that is being lowered.

    @staticmethod
    def mask(source: bytes) -> bytes:
        """The 2024 edition writes `unsafe extern "C" { safe fn ... }`."""
        return _SAFETY.sub(lambda match: spaces(match[0]), source)

    on_attribute_item = on_inner_attribute_item = Expressions.nothing

    def _above(self, node: Node) -> list[Node]:
        """An item's attributes, the nearest first."""
        found = []
        while (before := node.prev_named_sibling) and before.type in _BEFORE_ITEM:
            found.append(node := before)
        return [part for part in found if part.type == "attribute_item"]

    def _is_for_tests(self, node: Node) -> bool:
        return self._in_tests or any(_ONLY_IN_TESTS.match(self.text(item)) for item in self._above(node))

    def _attributes(self, node: Node) -> list[Expr]:
        written = (part for item in self._above(node) for part in all_of(item, "attribute"))
        return [
            self.call(part, self.inner(part), *self.tokens(field(part, "arguments")), form="annotation")
            for part in written
            if self.text(self.first(part))
            not in ("derive", "cfg", "cfg_attr", "allow", "doc", "inline", "serde")
        ]

    def _serde_options(self, node: Node) -> dict[str, str]:
        """Not through `text`, since the functions that they name still count as unread."""
        written = b"".join(self.source[item.start_byte : item.end_byte] for item in self._above(node))
        return serde.options_in(written.decode(errors="replace"))

    def _item(self, node: Node, kind: str, attributes: list[Expr], *more: Trait, owner: str = "") -> int:
        traits = [*more, *self.traits_of(map(self.called_name, attributes), _TRAITS)]
        marks: dict[Trait, bool] = {
            "public": self.text(child(node, "visibility_modifier")) == "pub",
            "test": self._is_for_tests(node),
        }
        traits += [trait for trait, holds in marks.items() if holds]
        follows_doc = self.text(node.prev_named_sibling).startswith(("///", "/**"))
        outer = node if follows_doc else [node, *self._above(node)][-1]
        return self.define(
            self.name_of(node), kind, node, outer=outer, body=field(node, "body"), traits=traits, owner=owner
        )

    def _type_parameters(self, node: Node) -> list[Parameter]:
        clauses = self.parts(child(node, "where_clause"))
        bounds = {
            self.text(field(clause, "left")): self.declared_type(clause, "bounds") for clause in clauses
        }
        return [
            Parameter(
                self.name_of(part), self.declared_type(part, "bounds") or bounds.get(self.name_of(part))
            )
            for part in all_of(field(node, "type_parameters"), "type_parameter")
        ]

    # Modules

    def on_mod_item(self, node: Node) -> None:
        name, body, above = (
            self.name_of(node),
            field(node, "body"),
            "".join(map(self.text, self._above(node))),
        )
        inline = self.facts.scopes[self.nearest("namespace", "file")].name
        if body is None:
            path = above.partition('path = "')[2].partition('"')[0] or f"{inline}/{name}".lstrip("/")
            self.bind(name, node, self.add_import(f"./{path}", node))
            return
        scope = self.new_scope("namespace", node)
        self.bind(name, node, ex.Defined(scope))
        around, self._in_tests = self._in_tests, self._is_for_tests(node)
        with self.inside(scope) as module:
            module.name = f"{inline}/{name}".lstrip("/")
            self.children(body)
        self._in_tests = around

    def on_use_declaration(self, node: Node) -> None:
        for words, alias in self._used(field(node, "argument"), []):
            own = sum(1 for _ in takewhile(("self", "super").__contains__, words))
            target = self.module_above(words.count("super")) if own else ex.Module(words[0])
            if not own and words[0] != "crate":
                self.add_import(words[0], node)
                target = target if alias == words[0] else ex.Name(words[0])
            target = members(target, words[own or 1 :])
            if alias == "*":
                self.current.opens.append(target)
            else:
                self.bind(alias, node, target)

    def _used(self, node: Node | None, prefix: list[str]) -> Iterator[tuple[list[str], str]]:
        """Each path, with the name that it gets."""
        if node is None:
            return
        if node.type in ("use_list", "scoped_use_list"):
            for part in self.parts(field(node, "list") or node):
                yield from self._used(part, prefix + re.findall(r"\w+", self.text(field(node, "path"))))
            return
        words = prefix + re.findall(r"\w+", self.text(field(node, "path") if field(node, "alias") else node))
        words = words[:-1] if words[1:] and words[-1] == "self" else words
        if words:
            yield words, "*" if node.type == "use_wildcard" else self.text(field(node, "alias")) or words[-1]

    def on_extern_crate_declaration(self, node: Node) -> None:
        name = self.name_of(node)
        self.bind(self.text(field(node, "alias")) or name, node, self.add_import(name, node))

    # Types

    def on_struct_item(self, node: Node) -> None:
        kind, attributes = _KINDS.get(node.type, "class"), self._attributes(node)
        definition = self._item(node, kind, attributes, *self.traits_of([kind], {"interface": "interface"}))
        with self.inside(self.declare("class", node, definition)) as cls:
            cls.type_parameters = self._type_parameters(node)
            self.add_bases((self.type_of(part), part) for part in self.parts(field(node, "bounds")))
            self._serde_of_type = self._serde_options(node)
            self.visit(field(node, "body"))

    on_enum_item = on_trait_item = on_union_item = on_struct_item

    def on_field_declaration(self, node: Node) -> None:
        name, type, options = self.name_of(node), self.declared_type(node), self._serde_options(node)
        self.bind(name, node, None, type, decorators=self._attributes(node))
        is_optional = ex.last_name(type or OPAQUE) == "Option" or "default" in options | self._serde_of_type
        wire_name = serde.wire_name(name, options, self._serde_of_type)
        self.fields.declare(name, node, field(node, "type"), wire_name=wire_name, required=not is_optional)

    def on_ordered_field_declaration_list(self, node: Node) -> None:
        for index, part in enumerate(node.children_by_field_name("type")):
            self.bind(str(index), part, None, self.type_of(part))

    def on_enum_variant(self, node: Node) -> None:
        """One with a tuple is a function, and the named fields of one are the enum's."""
        body, options, of_enum = field(node, "body"), self._serde_options(node), self._serde_of_type
        wire_name = serde.wire_name(self.name_of(node), options, of_enum)
        self.fields.declare(self.name_of(node), node, body, kind="enum_member", wire_name=wire_name)
        if body is None or body.type == "field_declaration_list":
            self.bind(self.name_of(node), node, ex.SELF)
            self._serde_of_type = {"rename_all": of_enum.get("rename_all_fields", "")} | options
            self.visit(body)
            self._serde_of_type = of_enum
        else:
            taken = [Parameter("_", self.type_of(part)) for part in body.children_by_field_name("type")]
            self.bind(
                self.name_of(node),
                node,
                self.fill_function(self.new_scope("function", node), taken, ex.SELF, None),
            )

    def on_impl_item(self, node: Node) -> None:
        with self.inside(self.new_scope("extension", node)) as extension:
            extension.type_parameters, extension.extends = (
                self._type_parameters(node),
                self.declared_type(node),
            )
            self.add_bases([(self.type_of(field(node, "trait")), node)])
            self.children(field(node, "body"))

    def on_type_item(self, node: Node) -> None:
        is_member = self.current.kind in ("class", "extension")
        type = self.use_type(self.type_of(field(node, "type") or field(node, "bounds")), node)
        self.bind(
            self.name_of(node), node, type, definition=-1 if is_member else self._item(node, "type", [])
        )

    on_associated_type = on_type_item

    def on_const_item(self, node: Node) -> None:
        definition = self._item(node, "constant", [], owner=self._owner)
        self.bind(
            self.name_of(node),
            node,
            self.value(field(node, "value")),
            self.declared_type(node),
            definition=definition,
        )

    on_static_item = on_const_item

    # Functions

    @property
    def _owner(self) -> str:
        return ex.last_name(self.current.extends or OPAQUE)

    def on_function_item(self, node: Node) -> None:
        attributes, is_member = self._attributes(node), self.current.kind in ("class", "extension")
        first = self.first(field(node, "parameters"))
        takes_self = first is not None and "self" in (first.type[:4], self.text(field(first, "pattern")))
        marks: dict[Trait, bool] = {
            "static": is_member and not takes_self, "abstract": field(node, "body") is None,
            "override": self.current.kind == "extension" and bool(self.current.bases),
            "public": self.current.kind == "class", "entry": self.name_of(node) == "main" and self.scope == 0,
        }  # fmt: skip
        traits = [trait for trait, holds in marks.items() if holds]
        definition = self._item(
            node, "method" if is_member else "function", attributes, *traits, owner=self._owner
        )
        scope = self.declare("function", node, definition)
        self.facts.scopes[scope].type_parameters = self._type_parameters(node)
        self.function(node, scope, attributes)

    on_function_signature_item = on_function_item

    def on_macro_definition(self, node: Node) -> None:
        definition = self.define(self.name_of(node) + "!", "macro", node)
        self.declare("function", node, definition)
