"""What `kg show` says of variables, services, resources and flags."""

from collections.abc import Iterable, Sequence
from itertools import starmap, zip_longest
from typing import Any

from cypher.store import Store
from query import deps, environments
from query.names import Found
from query.paths import PathWriter, path_writer
from query.show import Section, Value
from query.values import absence, shown_value

_MOST_NAMED = 4  # Environments in one cell, before "all but" is tried.
Rows = list[dict[str, Value]]


def variable_sections(store: Store, nodes: Sequence[Found], environment: str | None) -> list[Section]:
    write = path_writer(store)
    readers = store.rows("describe/variable_readers", id=nodes[0].id)
    for reader in readers if environment else ():
        reader["services"] = [
            service for service in reader["services"] if service["environment"] == environment
        ]
    values: Rows = [
        {
            "service": row["service"],
            "environment": row["environment"],
            **_value(row),
            "points_to": ", ".join(row["targets"]),
            **_place(row),
            "value_from": ", ".join(starmap(write, zip_longest(row["via_repos"] or (), row["via"] or ()))),
        }
        for row in store.rows("describe/variable_values", id=nodes[0].id)
        if environment in (None, row["environment"])
    ]
    lacking = {
        (s["name"], s["environment"], absence(s["unseen"]))
        for row in readers
        for s in row["services"]
        if not s["has"]
    }
    values += [
        {"service": name, "environment": where, "value": f"({state})"}
        for name, where, state in sorted(lacking)
    ]
    return [
        Section("Read by", [_reader(row) for row in readers], ("READS_ENV",)),
        Section(f"Value in {environment or 'each environment'}", _gathered(values), ("SETS",)),
    ]


def service_sections(store: Store, nodes: Sequence[Found], _environment: str | None) -> list[Section]:
    ids, write = [node.id for node in nodes], path_writer(store)
    deployments = store.rows("describe/services", ids=ids)
    everywhere = [row["environment"] for row in deployments]
    _, edges = deps.load(store, everywhere)
    settings: Rows = [
        {
            "name": row["name"],
            **_value(row),
            "environment": row["environment"],
            **_place(row),
            "read_at": write(*row["readers"][0]) if row["readers"] else "",
        }
        for row in store.rows("describe/service_settings", ids=ids)
    ]
    needs = [_edge(edge, edge.target) for edge in edges if edge.source.id in ids]
    needed = [_edge(edge, edge.source) for edge in edges if edge.target.id in ids]
    return [
        Section(
            "Deployed",
            _gathered([_deployment(row, write) for row in deployments]),
            ("DEPLOYS", "BUILT_FROM", "RUNS_IN"),
        ),
        Section("Depends on", _across(needs, everywhere), ("DEPENDS_ON",)),
        Section("Depended on by", _across(needed, everywhere), ("POINTS_TO",)),
        Section("Settings", _across(settings, everywhere), ("HAS_SETTING",)),
    ]


def resource_sections(store: Store, nodes: Sequence[Found], _environment: str | None) -> list[Section]:
    rows: Rows = [
        {
            "service": row["name"],
            "kind": row["kind"],
            "depended_on_by": ", ".join(row["dependents"]),
            "id": row["id"],
        }
        for row in store.rows("describe/resource_services", id=nodes[0].id)
    ]
    return [Section("Declares", rows, ("DECLARED_BY",))] if rows else []


def _value(row: dict[str, Any]) -> dict[str, Value]:
    shown: dict[str, Value] = {"value": shown_value(row["value"], row["secret"], row["holes"])}
    return shown | ({"holes": ", ".join(row["holes"])} if row["holes"] else {})


def _place(row: dict[str, Any]) -> dict[str, Value]:
    return {key: row.get(key) for key in ("repo", "path", "line")}


def _reader(row: dict[str, Any]) -> dict[str, Value]:
    fallback = (
        "fails" if row["required"] else row["default"] or ("has a default" if row["default"] == "" else "")
    )
    return {
        "code": row["name"] if row["role"] in (None, "production") else f"{row['name']} ({row['role']})",
        **_place(row),
        "runs_in": ", ".join(sorted({service["name"] for service in row["services"]})),
        "if_unset": fallback,
        "via": row["via"],
    }


def _deployment(row: dict[str, Any], write: PathWriter) -> dict[str, Value]:
    sources = [
        f"{write(source['repo'], source['path']) or source['name']} ({source['confidence']}: {source['via']})"
        for source in row["sources"]
    ]
    return {
        "environment": row["environment"],
        **_place(row),
        "source": ", ".join(sources),
        "starts_in": ", ".join(starmap(write, row["entries"])),
        "files": row["files"] or None,
    }


def _edge(edge: deps.Dependency, other: deps.Service) -> dict[str, Value]:
    first = edge.evidence[0]
    return {
        "name": other.name,
        "kind": "telemetry" if edge.telemetry else other.kind,
        "via": first.via,
        "environment": other.environment,
        "repo": first.repo,
        "path": first.path,
        "line": first.line,
    }


def _gathered(rows: Rows) -> Rows:
    """One row for what is the same in several environments."""
    return [{**row, "environment": ", ".join(names)} for row, names in _groups(rows, ())]


def _across(rows: Rows, everywhere: list[str]) -> Rows:
    """The same, even if each environment has its own file. The first one's place is given."""
    groups = _groups(rows, ("repo", "path", "line"))
    return [{**row, "environment": _briefly(names, everywhere)} for row, names in groups]


def _groups(rows: Rows, ignored: tuple[str, ...]) -> Iterable[tuple[dict[str, Value], list[str]]]:
    groups: dict[object, Rows] = {}
    for row in rows:
        alike = tuple(value for key, value in row.items() if key not in ("environment", *ignored))
        groups.setdefault(alike, []).append(row)
    for group in groups.values():
        group.sort(key=lambda row: environments.rank(str(row["environment"])))
        yield group[0], [str(row["environment"]) for row in group]


def _briefly(names: list[str], everywhere: list[str]) -> str:
    others = [name for name in everywhere if name not in names]
    if not others:
        return "all" if len(everywhere) > 1 else ""
    return f"all but {', '.join(others)}" if len(names) > max(_MOST_NAMED, len(others)) else ", ".join(names)
