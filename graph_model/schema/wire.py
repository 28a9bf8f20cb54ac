"""The part of the schema for what happens between services, and for what was observed."""

from graph_model.schema.terms import EdgeType, NodeType

_CODE = ("File", "Symbol")
BRANCHES = {"branches": "The lines of the source that run only in one state, as `12-15 flag NAME on`."}
_MESSAGES = {"environments": "Where the name resolves to this topic.", "queue": "That of a job."}
_LINES = {"lines": "All of them, when there are several."}
_SENDS = {
    "sends": "The paths of the [payload](payloads.md) that it writes: `$` for all, `id`, `items[].sku`.",
    "sends_types": "The JSON type of each path, or empty if not known. A `map` may have more keys.",
    "sends_fields": "For each path, the id of the field that declares it, if any.",
}
_EXPECTS = {
    "expects": "The paths in the payload that it decodes.",
    "expects_types": "As `sends_types`.",
    "expects_fields": "As `sends_fields`.",
    "expects_needs": "For each path: `required` if decoding checks it, else `declared` or `optional`.",
    "reads": "The reads that kg followed from the decoding, each as `path repo/file:line`.",
    "decoder": "Any of `ignores_case`, `checks_types` and `rejects_unknown`.",
}
_DROPPED = {"dropped": "Each column that it names and a migration has dropped or renamed, as `name:line`."}
_TABLE_USE = {
    **_LINES,
    "whole": "True when it loads, adds or removes whole rows, or its columns cannot be told.",
    **_DROPPED,
}

NODES = [
    NodeType(
        "Route",
        "An HTTP route, an RPC or a GraphQL field: `POST /orders/{id}`, `Service/Method` or `Query.books`.",
        "route:shop:api.py:POST:/orders/:id",
        {
            "kind": "`http`, `rpc`, `graphql`, or `external` for an outside API that code calls.",
            "method": "The HTTP method, or `ANY`.",
            "template": "The path with its prefixes. `{}` is a part that is not known, and `{*}` any rest.",
            "host": "That of an outside API.",
            "package": "That of an RPC's .proto file.",
            "role": "That of its file.",
        },
    ),
    NodeType(
        "Topic",
        "A queue, topic, stream, channel, job or type of message. One whose name is not known is named for "
        "its variable: `$QUEUE`. `shop/order.*` is the part of a topic that has one key.",
        "topic:kafka:orders",
        {
            "kind": "The broker or the library, such as `kafka`, `sqs`, `celery`, `sidekiq` or `mediatr`.",
            "queues": "Those that a job is put on.",
        },
    ),
    NodeType(
        "Table",
        "A table of one project. One that code uses and nothing defines has no place.",
        "table:shop/orders:orders",
        {"columns": "After all migrations."},
    ),
    NodeType(
        "Column",
        "A column that a table has after all migrations. One that only code names has no place.",
        "col:shop/orders:orders.status",
        {
            "qualified_name": "With its table: `orders.status`.",
            "type": "In the words of the migration or the model that defines it.",
            "required": "Whether it is NOT NULL with no default in the database. Absent when not known.",
        },
    ),
    NodeType(
        "Observation",
        "A file of traces, coverage or live state that `kg observe` loaded.",
        "obs:3fa1c09b2e",
        {
            "kind": "`traces`, `coverage`, `cluster`, `terraform`, `flags` or `schema`.",
            "time": "Of the data if it says, and else of the file.",
            "environment": "Absent for coverage.",
        },
    ),
]

EDGES = [
    EdgeType(
        "CHECKS_FLAG",
        _CODE,
        ("Flag",),
        "Code asks for a flag's value. Through a helper, the check belongs to the place that names the key.",
        {"via": "The method or helper that it calls.", **BRANCHES},
    ),
    EdgeType(
        "GATED_BY",
        ("Symbol",),
        ("Flag", "EnvVar"),
        "A call of the symbol happens only in one state. The edge's place is that call.",
        {
            "when": "`on`, `off`, `equals` or `differs`.",
            "value": "What it is compared with.",
            "gate": "All of that as one text: `env PROVIDER equals adyen`.",
            "caller": "The id of the code that has the branch.",
            "only": "True when kg knows of no other way to the symbol.",
        },
    ),
    EdgeType("HANDLES", _CODE, ("Route",), "Code serves a route.", {**_SENDS, **_EXPECTS}),
    EdgeType(
        "REQUESTS",
        _CODE,
        ("Route",),
        "Code sends a request to a route. The payload is that of its first line.",
        {**_LINES, **_SENDS, **_EXPECTS},
    ),
    EdgeType(
        "SPECIFIES",
        _CODE,
        ("Route",),
        "An OpenAPI file, a .proto's method or a GraphQL schema promises a route.",
        {**_SENDS, **_EXPECTS},
    ),
    EdgeType(
        "PUBLISHES",
        _CODE,
        ("Topic",),
        "Code sends messages, also to each queue that they are routed to.",
        {
            **_MESSAGES,
            "key": "The routing key, the job's name or the event's type.",
            "via": "The exchange, topic or subclass that the code names.",
            **_SENDS,
        },
    ),
    EdgeType("CONSUMES", _CODE, ("Topic",), "Code receives messages.", {**_MESSAGES, **_EXPECTS}),
    EdgeType(
        "BOUND_TO",
        ("Topic",),
        ("Topic",),
        "A queue gets messages of an exchange, a topic or a bus.",
        {"keys": "The patterns that a key must match. Absent for all messages."},
    ),
    EdgeType("HOSTED_BY", ("Topic",), ("Service",), "The deployed queue, topic or stream."),
    EdgeType("READS_TABLE", _CODE, ("Table",), "By SQL or through a model.", _TABLE_USE),
    EdgeType(
        "WRITES_TABLE",
        _CODE,
        ("Table",),
        "By SQL or through a model.",
        {**_TABLE_USE, "inserts": "The lines that run an `INSERT` with a known list of columns."},
    ),
    EdgeType("HAS_COLUMN", ("Table",), ("Column",), "A table and its column."),
    EdgeType(
        "READS_COLUMN",
        _CODE,
        ("Column",),
        "By SQL, a query builder's argument or a model's field.",
        {**_LINES, "via": "`*` when the code does not name the column."},
    ),
    EdgeType("WRITES_COLUMN", _CODE, ("Column",), "In the same ways.", _LINES),
    EdgeType(
        "MAPS",
        _CODE,
        ("Table", "Column"),
        "A model class and its table, or a field and its column. A Prisma schema maps both.",
        _DROPPED,
    ),
    EdgeType("OWNS", ("Service",), ("Table",), "The service's own source defines the table."),
    EdgeType(
        "OBSERVED",
        ("Observation",),
        ("Symbol", "Service", "Route", "Flag", "Table"),
        "What an observation says of a node.",
        {"summary": "In words.", "count": "Requests to a route.", "errors": "Those of them that failed."},
    ),
    EdgeType("EXERCISES", ("File",), ("Symbol",), "Coverage shows that a test file runs a function."),
]
