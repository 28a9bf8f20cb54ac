"""The part of the schema that comes from source files."""

from graph_model.schema.terms import EdgeType, NodeType
from graph_model.schema.wire import BRANCHES

_CODE = ("File", "Symbol")
_ROLE = "`production`, `test`, `example`, `migration`, `generated`, `vendored` or `legacy`."
_LINES = {"lines": "The line of each use, when there are several."}
_SHARED = {
    "role": _ROLE,
    "language": "Absent for a file that is not source code.",
    "entry": "As an entry point: `main`, `script`, `handler`, `framework`, `command`, `public` or `test`.",
    "reachable": "Whether an entry point other than a test leads to it. Absent when kg cannot tell.",
    "unresolved": "Each call in it that was not resolved, as `name:line:reason`.",
    "unmatched_requests": "Each HTTP request in it that no known route serves, as `METHOD path:line`.",
    "messages": "Each text that it logs or raises, as `line:text`, with `{}` for what is filled in.",
}

NODES = [
    NodeType("Repo", "A root of the workspace.", "repo:shop"),
    NodeType("Directory", "A folder that holds scanned files.", "dir:shop:src"),
    NodeType(
        "File",
        "A scanned file.",
        "file:shop:src/cart.py",
        {
            **_SHARED,
            "role_reason": "The evidence for a role other than `production`.",
            "digest": "A hash of its content when it was ingested.",
            "calls": "How many calls it makes.",
            "calls_resolved": "How many of them lead into the workspace or to a known outside name.",
            "imports": "How many imports it has.",
            "unresolved_imports": "Each import that leads nowhere, as `name:line`.",
        },
    ),
    NodeType(
        "Symbol",
        "A definition or a field.",
        "sym:shop:src/cart.py:Cart.add",
        {
            **_SHARED,
            "kind": "`function`, `method`, `class`, `interface`, `type`, `constant`, `variable`, `field`, "
            "`property`, `enum_member`, ...",
            "qualified_name": "Dotted within the file: `Cart.add`.",
            "start_line": "Its first line, with its decorators and leading comment.",
            "signature": "Its declaration on one line. That of a field is `name: type`, if it has a type.",
            "wire_name": "The name that a tag or an annotation gives a field in JSON; `-` if it is left out.",
            "required": "Whether a field must be given a value. Absent when its declaration does not say.",
            "doc": "The start of its documentation.",
            "ran": "True when coverage shows that it ran.",
            "deprecated": "True when it is marked so.",
        },
    ),
    NodeType(
        "Package",
        "A third-party dependency.",
        "pkg:pypi:requests",
        {"ecosystem": "`pypi`, `npm`, `go`, `maven`, ...", "versions": "As the manifests ask for it."},
    ),
    NodeType("EnvVar", "The name of an environment variable.", "var:PAYMENT_URL"),
    NodeType(
        "Unresolved",
        "A name that some calls, or some accesses to a field, have and kg could not resolve.",
        "unresolved:save",
        {
            "calls": "The first such call or access in each symbol, as `id line:reason`.",
            "omitted": "How many there are, where a published workspace has over 500 and so lists none.",
            "kind": "`access` for accesses, whose id is like `unresolved:field:total`.",
        },
    ),
]

EDGES = [
    EdgeType(
        "CONTAINS",
        ("Repo", "Directory", *_CODE),
        ("Directory", *_CODE),
        "Nesting, from a root down to a method.",
    ),
    EdgeType(
        "IMPORTS",
        ("File",),
        ("File", "Package"),
        "An import, or a use of another file that needs none, as within a Go or Java package.",
        {"version": "The package's version in the importer's manifest.", **_LINES},
    ),
    EdgeType(
        "CALLS",
        _CODE,
        ("Symbol",),
        "A call. Top-level code calls from its file, and a lambda from the symbol around it. "
        "Construction calls the constructor, or the class when it has none.",
        {
            "lines": "The line of each call, when there are several.",
            "gates": "What must hold for any of them to happen: `flag NAME on`.",
        },
    ),
    EdgeType(
        "REFERENCES",
        _CODE,
        ("Symbol",),
        "A function used as a value, a decorator, a use of a type, a constant or an enum's member, "
        "or a method that syntax runs with no call written, such as a property.",
        _LINES,
    ),
    EdgeType("READS_FIELD", _CODE, ("Symbol",), "Code reads a field or a property.", _LINES),
    EdgeType(
        "WRITES_FIELD",
        _CODE,
        ("Symbol",),
        "Code assigns to a field or a property, or names it in a literal or a construction.",
        _LINES,
    ),
    EdgeType(
        "EXTENDS", ("Symbol",), ("Symbol",), "A class and its base, or an interface and its base.", _LINES
    ),
    EdgeType(
        "IMPLEMENTS", ("Symbol",), ("Symbol",), "A class and an interface, declared or implicit.", _LINES
    ),
    EdgeType(
        "OVERRIDES", ("Symbol",), ("Symbol",), "A method or a field, and the one it replaces or implements."
    ),
    EdgeType(
        "CHANGES_WITH",
        ("File",),
        ("File",),
        "The two change in the same commits. It is stored in both directions.",
        {"count": "Commits that changed both.", "share": "That count over the commits of the source."},
    ),
    EdgeType(
        "READS_ENV",
        _CODE,
        ("EnvVar",),
        "Code reads a variable. Through a helper, the read belongs to the place that names it.",
        {
            "default": "What the code uses when it is unset; empty when that is not known.",
            "required": "True when the code fails without it.",
            "via": "The helper or binding that does the reading.",
            **BRANCHES,
        },
    ),
    EdgeType(
        "USES_ENV",
        _CODE,
        ("EnvVar",),
        "Code uses a variable's value that was read elsewhere, through a constant or a settings object.",
        {"via": "The name that holds the value.", **BRANCHES},
    ),
]
