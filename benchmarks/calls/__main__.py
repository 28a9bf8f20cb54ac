"""Scores call edges against a compiler's own resolution.

    python -m benchmarks.calls LANGUAGE FOLDER [--codegraph PROGRAM] [--show N] [--fields]

An edge is right when the compiler resolves a call on its line to its target. It is left out when that line
has a call that the compiler cannot tie to a named function, and wrong otherwise.

For Ruby and PHP the truth is a traced run of the repository's tests. An edge is then judged only if a
function of its target's name was called on its line, and it is right if that was its target or overrides it.
Those two run the repository's code, and so do Elixir's macros and Rust's build scripts.

With --fields, for Go, TypeScript and Java, the uses of fields and of enums' members take the place of calls.
"""

import argparse
import json
import random
import sqlite3
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import kg
from benchmarks.calls.traced import written_calls
from benchmarks.peer import codegraph, copy_of
from graph_model.code import FIELD_KINDS

HERE = Path(__file__).parent
COMPILERS = {
    "typescript": ["node", HERE / "truth.js"],
    "go": ["go", "run", HERE / "truth.go"],
    "java": ["java", HERE / "Truth.java"],
    "kotlin": ["java", HERE / "TruthKotlin.java"],
    "csharp": ["dotnet", "run", "--project", HERE / "truth_csharp"],
    "rust": ["python", HERE / "truth_rust.py"],
    "cpp": ["python", HERE / "truth_cpp.py"],
    "elixir": ["elixir", HERE / "truth.exs"],
}
TRACERS = {"ruby": ["ruby", HERE / "truth.rb"], "php": ["php", HERE / "truth.php"]}


class Edge(NamedTuple):
    path: str
    line: int
    target_path: str
    first: int
    last: int
    name: str
    overriding: tuple[
        tuple[str, int, int], ...
    ] = ()  # The path and lines of what may run in the target's place.

    def leads_to(self, call: dict) -> bool:
        spans = [(self.target_path, self.first, self.last), *(self.overriding if "targets" in call else ())]
        return any(
            path == own and first <= line <= last
            for path, line in targets_of(call)
            for own, first, last in spans
        )


def targets_of(call: dict) -> list:
    """Those that ran, the declarations of a member of a union, or else the one target."""
    several = call.get("targets") or call.get("declarations")
    return several or [(call.get("target_path"), call.get("target_line"))]


def _uses_field(type: str, target: dict) -> bool:
    is_constant = target.get("kind") == "constant" and "." in target["qualified_name"]
    is_member = is_constant or target.get("kind") == "enum_member"
    return (
        target.get("kind") in FIELD_KINDS if type.endswith("_FIELD") else type == "REFERENCES" and is_member
    )


def kg_edges(folder: Path, of_fields: bool) -> Iterator[Edge]:
    graph = kg.build_graph(folder, workers=0).graph
    overridden_by = defaultdict(list)
    for edge in graph.edges.values():
        if edge.type == "OVERRIDES":
            overridden_by[edge.target].append(edge.source)
    for edge in graph.edges.values():
        is_judged = (
            _uses_field(edge.type, graph.nodes[edge.target].properties) if of_fields else edge.type == "CALLS"
        )
        if is_judged and edge.properties["confidence"] != "ambiguous":
            path, target = graph.nodes[edge.source].properties["path"], graph.nodes[edge.target].properties
            methods = [*overridden_by[edge.target]]
            for method in methods:
                methods += set(overridden_by[method]).difference(methods)
            others = (graph.nodes[method].properties for method in sorted(methods))
            overriding = tuple((other["path"], other["start_line"], other["end_line"]) for other in others)
            for line in edge.properties.get("lines", [edge.properties["line"]]):
                yield Edge(
                    path,
                    line,
                    target["path"],
                    target["start_line"],
                    target["end_line"],
                    target["name"],
                    overriding,
                )


def peer_edges(program: str, folder: Path) -> list[Edge]:
    with copy_of(folder) as copy:
        codegraph(program, copy, "init", ".")
        rows = sqlite3.connect(copy / ".codegraph" / "codegraph.db").execute(
            "SELECT a.file_path, e.line, b.file_path, b.start_line, b.end_line, b.name FROM edges e "
            "JOIN nodes a ON a.id = e.source JOIN nodes b ON b.id = e.target WHERE e.kind IN ('calls', "
            "'instantiates')"
        )
        return [Edge(*row) for row in rows]


def score(tool: str, edges: set[Edge], calls: list[dict], show: int) -> None:
    at = defaultdict(list)
    for number, call in enumerate(calls):
        for line in {call.get("first_line", call["line"]), call["line"]}:
            at[call["path"], line].append(number)
    compiled = {call["path"] for call in calls}
    is_traced = "targets" in calls[0]
    found, right, wrong, left_out = set(), 0, [], 0
    for edge in (edge for edge in edges if edge.path in compiled):
        here = at[edge.path, edge.line]
        matching = [number for number in here if edge.leads_to(calls[number])]
        if is_traced:
            here = [number for number in here if calls[number]["name"] == edge.name]
        found.update(matching)
        if matching:
            right += 1
        elif (is_traced and not here) or any(calls[number]["outcome"] == "unknown" for number in here):
            left_out += 1
        else:
            wrong.append(edge[:6])
    missed = [
        (
            call["path"],
            call["line"],
            *targets_of(call)[0],
        )
        for number, call in enumerate(calls)
        if call["outcome"] == "inside" and number not in found
    ]
    for title, items in ("wrong", sorted(wrong)), ("missed", missed):
        for item in random.Random(0).sample(items, min(show, len(items))):
            print(title, *item)
    precision, recall = right / (right + len(wrong)), len(found) / (len(found) + len(missed))
    print(
        f"{tool}: precision={precision:.3f} recall={recall:.3f} calls={len(found) + len(missed)} "
        f"left_out={left_out}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("language", choices=[*COMPILERS, *TRACERS])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--codegraph", metavar="PROGRAM")
    parser.add_argument("--show", type=int, default=0, help="how many of kg's mistakes of each kind to print")
    parser.add_argument("--truth", type=Path, metavar="FILE", help="where the truth is kept between runs")
    parser.add_argument("--fields", action="store_true", help="judge the uses of fields, and not calls")
    arguments = parser.parse_args()
    if arguments.fields and (arguments.codegraph or arguments.language not in ("go", "typescript", "java")):
        parser.error("--fields is for kg alone, in go, typescript or java")
    folder = arguments.folder.resolve()
    if arguments.truth and arguments.truth.exists():
        truth = arguments.truth.read_text(encoding="utf-8")
    else:
        command = [*(COMPILERS | TRACERS)[arguments.language], folder, *["fields"] * arguments.fields]
        truth = subprocess.run(
            command, stdout=subprocess.PIPE, text=True, check=arguments.language in COMPILERS
        ).stdout
        if arguments.truth:
            arguments.truth.write_text(truth, encoding="utf-8")
    calls = [json.loads(line) for line in truth.splitlines()]
    if arguments.language in TRACERS:
        calls = list(written_calls(folder, calls))
    if not calls:
        parser.error("the truth has no calls; see what its program printed above")
    score("kg", set(kg_edges(folder, arguments.fields)), calls, arguments.show)
    if arguments.codegraph:
        score("codegraph", set(peer_edges(arguments.codegraph, folder)), calls, 0)


if __name__ == "__main__":
    main()
