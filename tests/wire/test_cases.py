"""Runs cases/*.txt. `=== title` starts a case, `--- path` a file, and `--> ` a line of what it must give.

`--> TYPE source > target` lists every edge of that type, and `--> TYPE none` says that there is none.
`~` marks one that is not exact. `--> FINDS rule subject` lists every finding,
and `--> ROLE route role` every route.
"""

import re
from pathlib import Path

import pytest

import kg
from tests.support.trees import files_of


def cases():
    for file in sorted((Path(__file__).parent / "cases").glob("*.txt")):
        pieces = re.split(r"^=== (.*)\n", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for title, text in zip(pieces[1::2], pieces[2::2], strict=True):
            wanted = set(re.findall(r"^--> (.*)", text, flags=re.MULTILINE))
            yield pytest.param(
                files_of(re.sub(r"(?m)^--> .*\n", "", text)), wanted, id=f"{file.stem}-{title}"
            )


def described(graph):
    for edge in graph.edges.values():
        source, target = (graph.nodes[id].properties for id in (edge.source, edge.target))
        given = edge.properties
        state = f" {given['when']} {given.get('value', '')}".rstrip() if edge.type == "GATED_BY" else ""
        doubt = "" if given["confidence"] == "exact" else " ~"
        yield f"{edge.type} {source.get('qualified_name', source['name'])} > {target['name']}{state}{doubt}"
    for node in graph.nodes.values():
        if node.label == "Finding":
            yield f"FINDS {node.properties['name']} {node.properties['subject']}"
        elif node.label == "Route":
            yield f"ROLE {node.properties['name']} {node.properties.get('role')}"
        elif node.label == "Table" and "columns" in node.properties:
            yield f"COLUMNS {node.properties['name']} {' '.join(node.properties['columns'])}"


@pytest.mark.parametrize(("files", "wanted"), list(cases()))
def test_case(files, wanted, tmp_path):
    for path, text in files.items():
        (tmp_path / "repo" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "repo" / path).write_text(text, encoding="utf-8")
    built = kg.build_graph(tmp_path / "repo", workers=0)
    types = {line.split()[0] for line in wanted}
    assert types and not built.problems
    found = {line for line in described(built.graph) if line.split()[0] in types}
    assert found == {line for line in wanted if not line.endswith(" none")}
