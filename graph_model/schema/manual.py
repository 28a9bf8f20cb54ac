"""The schema as a page of Markdown."""

from graph_model.schema import code, deployment, search, teams, unseen, wire

NODES = [*code.NODES, *deployment.NODES, *wire.NODES, *teams.NODES, *search.NODES, *unseen.NODES]
EDGES = [*code.EDGES, *deployment.EDGES, *wire.EDGES, *teams.EDGES, *search.EDGES]

_INTRODUCTION = """# Graph schema

Every node has the label `Kg` beside its own, and the properties `workspace`, `id`, `name` and `owner` (the
file or environment that it is rewritten with). Match on `workspace`, since many share a database. A node from
a file has `repo` and `path`, and inside a file `line` and `end_line`. Ids
hold no line number and no absolute path.

Every edge has a `confidence`, and a `line` where it has one. That line is in its source's file, unless the
edge has its own `repo` and `path`.

| Confidence | Means |
|---|---|
| `exact` | Scope, an import, a declared type or an address decides it. |
| `inferred` | It rests on a convention or on what callers pass, or several targets can all be real. |
| `ambiguous` | kg cannot tell which of several is meant. |
| `observed` | Traces or coverage show it. |
"""


def manual() -> str:
    lines = [_INTRODUCTION, "## Nodes"]
    for node in NODES:
        lines += [f"\n**{node.label}**: {node.meaning} `{node.example_id}`", *_listed(node.properties)]
    lines += [
        "\nSearchable nodes also have these, which answers leave out:",
        *_listed(search.PROPERTIES),
        "\n## Edges",
    ]
    for edge in EDGES:
        ends = f"{' | '.join(edge.sources)} -> {' | '.join(edge.targets)}"
        lines += [f"\n**{edge.type}** (`{ends}`): {edge.meaning}", *_listed(edge.properties)]
    return "\n".join(lines) + "\n"


def _listed(properties: dict[str, str]) -> list[str]:
    return [f"- `{name}`: {meaning}" for name, meaning in properties.items()]
