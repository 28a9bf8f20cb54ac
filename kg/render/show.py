"""The output of `kg show`."""

from typing import Any

from kg.render.callers import render_possible_callers, render_users
from kg.render.plain import location, where
from kg.render.teams import render_teams
from kg.render.terminal import Cell, Styled, cut, heading, line, table
from kg.render.unseen import render_unseen
from query.names import Found
from query.neighbours import Neighbour
from query.show import Group, Section, Shown
from query.values import HOW_TO_FILL

# How an edge type reads from its source, and from its target.
_TITLES = {
    "CALLS": ("Calls", "Called by"),
    "REFERENCES": ("Refers to", "Referred to by"),
    "READS_FIELD": ("Reads fields", "Read by"),
    "WRITES_FIELD": ("Writes fields", "Written by"),
    "CONTAINS": ("Contains", "Inside"),
    "IMPORTS": ("Imports", "Imported by"),
    "EXTENDS": ("Extends", "Extended by"),
    "IMPLEMENTS": ("Implements", "Implemented by"),
    "OVERRIDES": ("Overrides", "Overridden by"),
    "READS_ENV": ("Reads variables", "Read by"),
    "USES_ENV": ("Uses variables", "Used by"),
    "CHECKS_FLAG": ("Checks flags", "Checked by"),
    "GATED_BY": ("Gated by", "Gates"),
    "HANDLES": ("Handles", "Handled by"),
    "REQUESTS": ("Requests", "Requested by"),
    "PUBLISHES": ("Publishes to", "Published to by"),
    "BOUND_TO": ("Bound to", "Feeds"),
    "CONSUMES": ("Consumes", "Consumed by"),
    "READS_TABLE": ("Reads tables", "Read by"),
    "WRITES_TABLE": ("Writes tables", "Written by"),
    "HAS_COLUMN": ("Columns", "Column of"),
    "READS_COLUMN": ("Reads columns", "Read by"),
    "WRITES_COLUMN": ("Writes columns", "Written by"),
    "SPECIFIES": ("Specifies", "Specified by"),
    "MAPS": ("Maps", "Mapped by"),
    "OWNS": ("Owns", "Owned by"),
    "MAINTAINED_BY": ("Maintained by", "Maintains"),
    "HOSTED_BY": ("Hosted by", "Hosts"),
    "RUNS_IN": ("Runs in", "Runs"),
    "READS_SETTING": ("Reads settings", "Read by"),
    "OBSERVED": ("Observed", "Observed in"),
    "EXERCISES": ("Exercises", "Exercised by"),
    "CHANGES_WITH": ("Changes with", "Changes with"),
    "DEPLOYS": ("Deploys", "Deployed in"),
    "BUILT_FROM": ("Built from", "Built into"),
    "DECLARED_BY": ("Declared by", "Declares"),
    "HAS_SETTING": ("Settings", "Setting of"),
    "SETS": ("Sets", "Set by"),
    "POINTS_TO": ("Points to", "Pointed to by"),
    "DEFINES_FLAG": ("Defines flags", "Defined by"),
    "DEPENDS_ON": ("Depends on", "Depended on by"),
}


def render_shown(shown: Shown) -> None:
    node = shown.node
    place = where(node)
    line(Styled(node.qualified_name or node.name, "bold"), f"  {_kind(node)}", f"  {place}" if place else "")
    facts = [("id", other.id) for other in (node, *shown.namesakes)]
    facts += [(name, _text(value)) for name, value in _properties(shown.properties).items()]
    table(((Styled(name, "dim"), text) for name, text in facts if text), indent=2)
    if "holes" in shown.properties:
        line(Styled(f"  {HOW_TO_FILL}", "dim"))
    render_teams(shown.teams, "Maintained by")
    for section in shown.sections:
        _section(section)
    for group in shown.groups:
        heading(f"{_title(group)} ({group.total:,})")
        if group.is_of_users:
            told = {name for user in group.neighbours for name in user.properties} - {"lines"}
            render_users(group.neighbours, sorted(told), indent=2)
        else:
            table(map(_neighbour, group.neighbours), indent=2)
        cut(len(group.neighbours), group.total, indent=2)
    render_possible_callers(node, shown.possible_callers, shown.possible_callers_total)
    render_unseen(shown.unseen, total=shown.unseen_total)


def _section(section: Section) -> None:
    heading(section.title)
    columns = list(
        dict.fromkeys(key for row in section.rows for key in row if key not in ("line", "repo", "holes"))
    )
    rows = [
        [_place(row) if key == "path" else _text(row.get(key)) for key in columns] for row in section.rows
    ]
    filled = [key if any(row[index] for row in rows) else "" for index, key in enumerate(columns)]
    table(rows, [key.replace("path", "where").replace("_", " ") for key in filled], indent=2)
    if not rows:
        line("  None found.")
    cut(len(rows), section.total, indent=2)
    if any(row.get("holes") for row in section.rows):
        line(Styled(f"  {HOW_TO_FILL}", "dim"))


def _place(row: dict[str, Any]) -> str:
    return location(row.get("repo"), row.get("path"), row.get("line"))


def _properties(properties: dict[str, Any]) -> dict[str, Any]:
    """Lists of paths have their repositories in a property beside them."""
    shown = dict(properties)
    for paths, repos in (("via", "via_repos"), ("inputs", "input_repos")):
        if repos in shown:
            shown[paths] = list(map(location, shown.pop(repos), shown[paths]))
    return shown


def _title(group: Group) -> str:
    words = group.type.replace("_", " ").capitalize()
    return _TITLES.get(group.type, (words, f"{words} (inbound)"))[not group.outgoing]


def _neighbour(neighbour: Neighbour) -> list[Cell]:
    node = neighbour.node
    details = "  ".join(f"{name}={_text(value)}" for name, value in sorted(neighbour.properties.items()))
    return [
        # Only the id of a deployed thing says which environment it is in.
        node.id if node.label in ("Service", "Setting", "Resource") else node.qualified_name or node.name,
        Styled(_kind(node), "dim"),
        where(neighbour),
        Styled("" if neighbour.confidence == "exact" else neighbour.confidence or "", "yellow"),
        Styled(details, "dim"),
    ]


def _kind(node: Found) -> str:
    kind = node.kind or node.label
    return kind if node.role in (None, "production") else f"{kind}, {node.role}"


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value).replace("\n", " ")
