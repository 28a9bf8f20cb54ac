"""Protocol Buffers: messages, services and their methods."""

import posixpath

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter
from graph_model.expressions import Expr
from ingest.languages.language import Language
from ingest.languages.syntax import Syntax, all_of, child, field, has_token
from ingest.resolve.modules import GLOBAL, GlobalSystem, Outside
from ingest.resolve.semantics import Semantics
from ingest.resolve.units import Slot, Unit

_KINDS = {"service": "interface", "message": "class", "enum": "enum"}


class ProtoLowering(Syntax):
    def on_source_file(self, node: Node) -> None:
        package = self.text(self.first(child(node, "package")))
        self.open_namespace(f"{GLOBAL}.{package}".rstrip("."), node)
        self.children(node)

    def on_import(self, node: Node) -> None:
        self.add_import(self.text(field(node, "path"))[1:-1], node)

    def on_message(self, node: Node) -> None:
        definition = self.define(self.text(self.first(node)), _KINDS[node.type], node, traits=["public"])
        with self.inside(self.declare("class", node, definition)):
            self.children(node)

    on_service = on_enum = on_message

    def on_field(self, node: Node) -> None:
        """Its type ends in its number. A message depends on its fields, since it is sent with them all."""
        named, number = child(node, "identifier"), child(node, "field_number", "int_lit")
        if named is None:
            return
        name, is_member = self.text(named), node.type == "enum_field"
        type = (
            "enum" if is_member else self.source[node.start_byte : named.start_byte].decode(errors="replace")
        )
        options = {
            self.text(self.first(option)): self.text(self.last(option))
            for option in self.parts(child(node, "field_options"))
        }
        self.values(all_of(node, "type"))
        self.fields.declare(
            name,
            node,
            f"{type} = {self.text(number)}",
            kind="enum_member" if is_member else "field",
            wire_name=options.get("json_name", "")[1:-1],
            required=None if is_member else has_token(node, "required"),
        )
        self.fields.access(ex.Attr(ex.SELF, name), node, "read")

    on_map_field = on_oneof_field = on_enum_field = on_field

    def on_message_or_enum_type(self, node: Node) -> Expr:
        return ex.dotted(*map(self.text, self.parts(node) or [node]))

    def on_rpc(self, node: Node) -> None:
        definition = self.define(self.text(self.first(node)), "method", node, traits=["abstract", "public"])
        types = [ex.Typed(self.visit(part)) for part in all_of(node, "message_or_enum_type")]
        taken = [Parameter("request", type) for type in types[:1]]
        self.fill_function(
            self.declare("function", node, definition), taken, types[-1] if types else None, None
        )


class ProtoModules(GlobalSystem):
    """Services often keep their own copy of a file, and each copy means itself."""

    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        matching = [other.file for other in self.units if other.file.endswith("/" + spec)]
        return max(
            matching, key=lambda file: len(posixpath.commonpath([file, unit.file])), default=Outside(spec)
        )

    def view_of(self, unit: Unit) -> set[str]:
        imported = (self.resolve(unit, written.spec) for written in unit.facts.imports)
        return {file for file in imported if isinstance(file, str)}

    def choose(self, unit: Unit, slots: list[Slot]) -> list[Slot]:
        imported = self.view_of(unit)
        return [slot for slot in slots if slot.unit is unit or slot.unit.file in imported]


class ProtoSemantics(Semantics):
    implicit_members = True


LANGUAGE = Language(
    name="proto",
    title="Protocol Buffers",
    grammars={".proto": "proto"},
    lowering=ProtoLowering,
    semantics=ProtoSemantics(),
    modules=ProtoModules,
    is_auxiliary=True,
    loaded_files=("*",),
)
