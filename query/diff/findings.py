"""What `kg check` finds after a change, and did not before."""

from collections.abc import Iterator

from graph_model.graph import Node
from graph_model.ids import env_var_id
from graph_model.unseen_terms import VERSION
from query.diff.answer import Break, User, merged
from query.diff.comparison import Comparison
from query.diff.deployment import evidence_of
from query.diff.version import is_exact, place_of, text, texts

# The rules whose new findings are breaks, with the kind of each.
_RULES = {
    "unset-variable": "variable",
    "unset-address": "variable",
    "unknown-address": "service",
    "wrong-port": "port",
    "missing-reference": "secret",
    "blocked-dependency": "dependency",
    "undefined-flag": "flag",
    "unserved-request": "route",
    "unmade-table": "table",
}


def finding_breaks(comparison: Comparison) -> Iterator[Break]:
    return merged([*_new_findings(comparison), *_newly_required(comparison)])


def _new_findings(comparison: Comparison) -> Iterator[Break]:
    earlier = [*comparison.removed("Finding"), *(old for old, _ in comparison.changed("Finding"))]
    for finding in [*comparison.added("Finding"), *(new for _, new in comparison.changed("Finding"))]:
        twins = [old for old in earlier if _is_same(comparison, old, finding)]
        environments = set(texts(finding, "environments")).difference(
            *(texts(one, "environments") for one in twins)
        )
        if (
            text(finding, "name") in _RULES
            and "accepted" not in finding.properties
            and (environments or not twins)
        ):
            yield _break_of(comparison, finding, sorted(environments))


def _is_same(comparison: Comparison, old: Node, new: Node) -> bool:
    """Its id has its service's name, which the change may have changed."""
    is_alike = all(text(old, name) == text(new, name) for name in ("name", "subject"))
    return old.id == new.id or (is_alike and comparison.edits.kept(place_of(old)) == place_of(new))


def _break_of(comparison: Comparison, finding: Node, environments: list[str]) -> Break:
    rule, subject, severity, message = (
        text(finding, key) for key in ("name", "subject", "severity", "message")
    )
    place, kind = place_of(finding), _RULES[rule]
    is_new = comparison.edits.is_new(place)
    # A Secret that is not in the files is usually made elsewhere, but this one was in them.
    removed = [
        one for one in comparison.removed("Resource") if kind == "secret" and one.id.endswith(f":{subject}")
    ]
    if removed:
        name = subject.partition("/")[2]
        message = f"{name} is no longer defined in {place_of(removed[0]).path}."
        return Break(
            removed[0].id, kind, "removed", name, message, [comparison.user(place)], environments=environments
        )
    # That the deployed image may be older does not save code which is yet to be built.
    is_sure = severity == "error" or (
        rule == "unset-variable" and severity == "warning" and is_new and _is_demanded(comparison, finding)
    )
    users = [
        comparison.user(place, is_sure),
        *(_blocked_code(comparison, finding, is_sure) if kind == "dependency" else ()),
    ]
    return Break(
        finding.id, kind, "added" if is_new else "changed", subject, message, users, environments=environments
    )


def _is_demanded(comparison: Comparison, finding: Node) -> bool:
    after = comparison.after
    reads = after.incoming(env_var_id(text(finding, "subject")), "READS_ENV")
    return any(is_exact(read) and place_of(finding) in after.places(read) for read in reads)


def _blocked_code(comparison: Comparison, finding: Node, is_sure: bool) -> Iterator[User]:
    after = comparison.after
    for service in after.labelled("Service"):
        if text(service, "name") == text(finding, "service") and text(service, "environment") in texts(
            finding, "environments"
        ):
            for edge in after.outgoing(service.id, "DEPENDS_ON"):
                if text(after.nodes[edge.target], "name") == text(finding, "subject"):
                    steps = evidence_of(edge)
                    yield from (
                        comparison.user(at, is_sure) for step, at in steps if step in ("read", "literal")
                    )


def _newly_required(comparison: Comparison) -> Iterator[Break]:
    """New reads of variables that `kg check` sees unset, and leaves in doubt."""
    after = comparison.after
    for record in comparison.added("Unseen"):
        names = texts(record, "settings") if len(texts(record, "services")) == 1 else []
        for read in (read for name in names for read in after.incoming(env_var_id(name), "READS_ENV")):
            name, [service] = text(after.nodes[read.target], "name"), texts(record, "services")
            users = [
                comparison.user(place, VERSION in names and is_exact(read))
                for place in after.places(read)
                if comparison.edits.is_new(place)
                and any(text(one, "name") == service for one in after.services(place.file))
            ]
            if users and read.properties.get("required"):
                message = f"New code requires {name}, which is not set."
                yield Break(
                    read.target,
                    "variable",
                    "added",
                    name,
                    message,
                    users,
                    environments=texts(record, "environments"),
                    services=[service],
                )
