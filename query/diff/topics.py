"""Topics that have lost their last publisher or their last consumer."""

from collections.abc import Iterator

from graph_model.graph import Edge
from query.diff.answer import Break, How
from query.diff.comparison import Comparison
from query.diff.version import Version, is_exact, text, texts

# A job with no worker fails. An event that nobody follows is only dropped.
_NEEDS_A_CONSUMER = ("celery", "sidekiq", "activejob", "bullmq", "bull", "rq", "sqs")


def topic_breaks(comparison: Comparison) -> Iterator[Break]:
    before, after = comparison.before, comparison.after
    for side, other in (("CONSUMES", "PUBLISHES"), ("PUBLISHES", "CONSUMES")):
        lost: dict[str, list[Edge]] = {}
        for edge in comparison.lost(side):
            if _is_shipped(before, edge):
                lost.setdefault(edge.target, []).append(edge)
        for id, edges in sorted(lost.items()):
            remaining = [edge for edge in after.incoming(id, other) if _is_shipped(after, edge)]
            if not remaining or _has(after, id, side):
                continue
            name, sources = text(before.nodes[id], "name"), {edge.source for edge in edges}
            moved = [edge.target for edge in comparison.gained(side) if edge.source in sources]
            # One that is named for a variable may be this very topic.
            successors = sorted({text(after.nodes[topic], "name") for topic in moved})
            is_sure = any(map(is_exact, edges)) and not any(one.startswith("$") for one in successors)
            is_sure &= bool(moved) or (
                side == "CONSUMES" and text(before.nodes[id], "kind") in _NEEDS_A_CONSUMER
            )
            users = [
                comparison.user(at, is_sure and is_exact(e)) for e in remaining for at in after.places(e)
            ]
            who, verb = ("consumer", "consumes") if side == "CONSUMES" else ("publisher", "publishes to")
            message = f"Nothing {verb} {name} any more."
            message += f" Its {who} now uses {', '.join(successors)}." if moved else ""
            environments = sorted({one for edge in edges for one in texts(edge, "environments")})
            change: How = "renamed" if moved else "removed"
            yield Break(id, "topic", change, name, message, users, environments=environments)


def _has(version: Version, id: str, side: str) -> bool:
    """Directly, or through a binding."""
    if side == "CONSUMES":
        bound = [edge.source for edge in version.incoming(id, "BOUND_TO")]
    else:
        bound = [edge.target for edge in version.outgoing(id, "BOUND_TO")]
    return any(_is_shipped(version, edge) for topic in (id, *bound) for edge in version.incoming(topic, side))


def _is_shipped(version: Version, edge: Edge) -> bool:
    return text(version.nodes[edge.source], "role") not in ("test", "example")
