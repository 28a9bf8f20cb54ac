"""Prints what kg makes of a folder, as JSON. It uses only the public API, so any revision can run it."""

import json
import sys

import kg


def snapshot(folder: str) -> dict[str, list[str]]:
    built = kg.build_graph(folder)
    lines: dict[str, list[str]] = {}
    for edge in built.graph.edges.values():
        text = f"{edge.source} -> {edge.target} ({edge.properties['confidence']})"
        lines.setdefault(edge.type, []).append(text)
    for node in built.graph.nodes.values():
        properties = node.properties
        if node.label == "Finding":
            lines.setdefault("findings", []).append(f"{node.id}: {properties.get('message')}")
        elif node.label == "Unseen":
            lines.setdefault("unseen", []).append(f"{properties.get('path')}: {properties.get('reason')}")
        elif properties.get("reachable") is False:
            lines.setdefault("unreachable", []).append(node.id)
    for problem in built.problems:
        subject = "crashes" if problem.kind in ("linking failed", "parser failed") else "problems"
        lines.setdefault(subject, []).append(f"{problem.place.file}: {problem.kind}: {problem.message}")
    return lines


if __name__ == "__main__":
    json.dump(snapshot(sys.argv[1]), sys.stdout)
