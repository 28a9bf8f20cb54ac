"""What differs in each environment after rendering, with the code that each difference reaches."""

from collections.abc import Iterator, Sequence

from graph_model.graph import Edge, Node
from graph_model.place import Place
from query.diff.answer import Change, ChangeKind, How, User
from query.diff.comparison import Comparison
from query.diff.version import Version, place_of, text, texts, value_places
from query.environments import rank
from query.flag_state import FlagState
from query.values import same_quantity, shown_value

_ORDER = ("environment", "service", "image", "value", "flag", "dependency", "scale")
_KINDS: dict[str, ChangeKind] = {"image": "image", "ports": "service"}  # Of what a service states.


def environment_changes(comparison: Comparison) -> list[Change]:
    """Of an environment or a service that came or went, the parts are not listed."""
    changes = [
        Change(text(node, "name"), "environment", "added" if new else "removed", None, text(node, "name"))
        for node, _, new in _pairs(comparison, "Environment")
        if node.id not in comparison.before.nodes or not new
    ]
    whole = {change.environment for change in changes}
    parts = (*_services(comparison), *_values(comparison), *_flags(comparison), *_dependencies(comparison))
    changes += (change for change in parts if change.environment not in whole)
    return sorted(changes, key=lambda c: (rank(c.environment), _ORDER.index(c.kind), c.service or "", c.name))


def _pairs(comparison: Comparison, label: str) -> Iterator[tuple[Node, Node | None, Node | None]]:
    """The nodes that differ: each in its latest form, then before and after."""
    yield from ((new, old, new) for old, new in comparison.changed(label))
    yield from ((new, None, new) for new in comparison.added(label))
    yield from ((old, old, None) for old in comparison.removed(label))


def _change(
    kind: ChangeKind,
    where: tuple[str, str | None, str],
    sides: Sequence[str | None],
    place: Place | None = None,
) -> Change:
    """`where` has its environment, its service and its name. A side is None where it is absent."""
    (environment, service, name), (before, after), place = where, sides, place or Place("")
    how: How = "added" if before is None else "removed" if after is None else "changed"
    return Change(
        environment,
        kind,
        how,
        service,
        name,
        before,
        after,
        place.repo or None,
        place.path or None,
        place.line or None,
    )


def _services(comparison: Comparison) -> Iterator[Change]:
    for service, old, new in _pairs(comparison, "Service"):
        environment, name, place = (
            text(service, "environment"),
            text(service, "name"),
            place_of(new) if new else None,
        )
        if old and new:
            was, now = _stated(old), _stated(new)
            for key in was | now:
                sides = was.get(key), now.get(key)
                if sides[0] != sides[1] and not same_quantity(sides[0] or "", sides[1] or ""):
                    yield _change(_KINDS.get(key, "scale"), (environment, name, key), sides, place)
        elif text(service, "kind") != "external":
            runs = [(text(one, "image") or text(one, "kind")) if one else None for one in (old, new)]
            yield _change("service", (environment, name, name), runs, place)


def _stated(service: Node) -> dict[str, str]:
    pairs = (f"{group}.{pair}" for group in ("autoscaling", "resources") for pair in texts(service, group))
    stated = {name: text(service, name) for name in ("image", "replicas") if name in service.properties}
    ports = {"ports": ", ".join(map(str, texts(service, "ports")))} if texts(service, "ports") else {}
    return stated | ports | dict(pair.split("=", 1) for pair in pairs)


def _values(comparison: Comparison) -> Iterator[Change]:
    for setting, old, new in _pairs(comparison, "Setting"):
        version = comparison.after if new else comparison.before
        service = version.incoming(setting.id, "HAS_SETTING")[0].source
        sides = [_shown(one) if one else None for one in (old, new)]
        if sides[0] != sides[1] and service in comparison.before.nodes and service in comparison.after.nodes:
            where = text(setting, "environment"), text(setting, "service"), text(setting, "name")
            change = _change("value", where, sides, value_places(new)[-1] if new else None)
            change.code = _readers(comparison, version, setting, service)
            yield change


def _shown(setting: Node) -> str:
    value = text(setting, "value") if "value" in setting.properties else None
    return shown_value(value, bool(setting.properties.get("secret")), texts(setting, "holes"))


def _readers(comparison: Comparison, version: Version, setting: Node, service: str) -> list[User]:
    """In that service, also through a constant or a settings object."""
    after = comparison.after
    edges = [
        edge
        for variable in version.outgoing(setting.id, "SETS")
        for edge in after.incoming(variable.target, "READS_ENV", "USES_ENV")
        if any(one.id == service for one in after.services(place_of(after.nodes[edge.source]).file))
    ]
    return _code(comparison, edges + after.incoming(setting.id, "READS_SETTING"))


def _code(comparison: Comparison, edges: list[Edge]) -> list[User]:
    after = comparison.after
    shipped = (edge for edge in edges if text(after.nodes[edge.source], "role") != "test")
    return [
        comparison.user(place, False) for place in sorted({at for e in shipped for at in after.places(e)})
    ]


def _flags(comparison: Comparison) -> Iterator[Change]:
    old, new = (
        {(edge.source, edge.target): FlagState.from_edge(edge.properties) for edge in edges}
        for edges in (comparison.earlier_edges("DEFINES_FLAG"), comparison.later_edges("DEFINES_FLAG"))
    )
    for ends in old | new:
        was, now = old.get(ends), new.get(ends)
        if not (was and now and was.behaves_like(now)):
            environment, name = (
                text((comparison.after if now else comparison.before).nodes[id], "name") for id in ends
            )
            place = Place(f"{now.repo}/{now.path}", now.line or 0) if now else None
            change = _change(
                "flag",
                (environment, None, name),
                [one.summary() if one else None for one in (was, now)],
                place,
            )
            change.code = _code(comparison, comparison.after.incoming(ends[1], "CHECKS_FLAG", "GATED_BY"))
            yield change


def _dependencies(comparison: Comparison) -> Iterator[Change]:
    before, after = comparison.before, comparison.after
    for version, edges in ((after, comparison.gained("DEPENDS_ON")), (before, comparison.lost("DEPENDS_ON"))):
        for edge in edges:
            if (
                edge.source in before.nodes
                and edge.source in after.nodes
                and not edge.properties.get("telemetry")
            ):
                source, target = version.nodes[edge.source], version.nodes[edge.target]
                where = text(source, "environment"), text(source, "name"), text(target, "name")
                sides = [None, text(edge, "via")]
                yield _change("dependency", where, sides if version is after else sides[::-1])
