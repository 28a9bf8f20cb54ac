"""GraphQL: a field with a resolver is a route, which the operations that select it request."""

from ingest.link.finders import Finder
from ingest.link.wire.graphql.model import Document, FieldResolver, OperationUse
from ingest.link.wire.graphql.operations import find_documents, find_uses
from ingest.link.wire.graphql.resolvers import find_resolvers

DOCUMENTS = Finder("GraphQL documents", Document, find_documents)
OPERATION_USES = Finder("GraphQL operations", OperationUse, find_uses)
RESOLVERS = Finder("GraphQL resolvers", FieldResolver, find_resolvers)
