"""GraphQL text as operations, fragments and the fields of a schema."""

from typing import TYPE_CHECKING

from graph_model.place import Place
from ingest.link.wire.graphql.model import Definition, Document, SchemaField, Selection

if TYPE_CHECKING:
    from graphql import Node, SelectionSetNode, TypeNode


def parse_document(text: str, place: Place, source: str) -> Document:
    """`place` is where the text starts."""
    import graphql  # It takes long to load, and most workspaces have no use for it.

    def line(node: "Node") -> int:
        return max(place.line, 1) + (node.loc.start_token.line - 1 if node.loc else 0)

    try:
        nodes = graphql.parse(text).definitions
    except graphql.GraphQLSyntaxError as error:
        # The error's own text quotes the source, which may hold a secret.
        at = max(place.line, 1) + (error.locations[0].line - 1 if error.locations else 0)
        return Document(Place(place.file, at), source, fault="It has a syntax error.")
    except RecursionError:
        return Document(place, source, fault="It is nested too deep.")
    roots = {
        root.type.name.value: root.operation.value.title()
        for node in nodes
        if isinstance(node, graphql.SchemaDefinitionNode)
        for root in node.operation_types
    }
    definitions, fields = [], []
    for node in nodes:
        if isinstance(node, graphql.OperationDefinitionNode):
            selection = Selection(on=node.operation.value.title(), inner=_selections(node.selection_set))
            definitions.append(Definition(node.name.value if node.name else "", selection, line(node)))
        elif isinstance(node, graphql.FragmentDefinitionNode):
            selection = Selection(on=node.type_condition.name.value, inner=_selections(node.selection_set))
            definitions.append(Definition(node.name.value, selection, line(node), is_fragment=True))
        elif isinstance(node, graphql.ObjectTypeDefinitionNode | graphql.ObjectTypeExtensionNode):
            owner = roots.get(node.name.value, node.name.value)
            fields += [
                SchemaField(owner, field.name.value, _named(field.type), line(field.name))
                for field in node.fields or ()
            ]
    return Document(place, source, tuple(definitions), tuple(fields))


def _selections(selected: "SelectionSetNode | None") -> tuple[Selection, ...]:
    import graphql

    selections = []
    for node in selected.selections if selected else ():
        if isinstance(node, graphql.FieldNode):
            # Apollo answers a field with `@client` from its cache.
            if all(directive.name.value != "client" for directive in node.directives or ()):
                selections.append(Selection(field=node.name.value, inner=_selections(node.selection_set)))
        elif isinstance(node, graphql.FragmentSpreadNode):
            selections.append(Selection(spread=node.name.value))
        elif isinstance(node, graphql.InlineFragmentNode):
            on = node.type_condition.name.value if node.type_condition else ""
            selections.append(Selection(on=on, inner=_selections(node.selection_set)))
    return tuple(selections)


def _named(type: "TypeNode") -> str:
    import graphql

    while isinstance(type, graphql.ListTypeNode | graphql.NonNullTypeNode):
        type = type.type
    return type.name.value if isinstance(type, graphql.NamedTypeNode) else ""
