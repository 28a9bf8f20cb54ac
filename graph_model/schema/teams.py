"""The part of the schema that says who looks after what."""

from graph_model.schema.terms import EdgeType, NodeType

NODES = [
    NodeType(
        "Team",
        "A team or a person, in lower case: `@org/team`, `@user` or an email address from CODEOWNERS, "
        "and `group:name` or `user:name` from Backstage.",
        "team:@shop/payments",
    ),
]

EDGES = [
    EdgeType(
        "MAINTAINED_BY",
        ("File", "Service"),
        ("Team",),
        "Its [owners](owners.md). The edge's place is the line that says so.",
        {
            "via": "`CODEOWNERS` or `Backstage`.",
            "section": "That of the rule, in GitLab's CODEOWNERS.",
            "optional": "True when that section needs no approval.",
        },
    ),
]
