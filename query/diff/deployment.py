"""What an environment no longer gives: variables, flags, services and resources."""

import json
from collections.abc import Iterator
from itertools import chain

from graph_model.graph import Edge, Node
from graph_model.place import Place
from graph_model.unseen import Scope, unseen_among
from graph_model.unseen_terms import FLAGS, NEEDS, OTHERS
from query.diff.answer import Break, How, User, merged
from query.diff.comparison import Comparison
from query.diff.edits import word
from query.diff.terraform import resource_breaks
from query.diff.version import Version, file_of, is_exact, place_of, text, texts, value_places

_ADDRESS_STEPS = ("literal", "default", "config", "command")  # Those of evidence whose line has the address.


def deployment_breaks(comparison: Comparison) -> Iterator[Break]:
    dangling = list(resource_breaks(comparison))
    explained = {(user.repo, user.path) for one in dangling for user in one.users}
    unreadable = (
        one for one in _unreadable_parts(comparison) if (one.users[0].repo, one.name) not in explained
    )
    checks = (_unset_variables, _undefined_flags, _lost_services)
    return merged(chain(dangling, unreadable, *(check(comparison) for check in checks)))


def _unset_variables(comparison: Comparison) -> Iterator[Break]:
    before, after = comparison.before, comparison.after
    for setting in comparison.removed("Setting"):
        name, environment = text(setting, "name"), text(setting, "environment")
        services = [after.nodes.get(edge.source) for edge in before.incoming(setting.id, "HAS_SETTING")]
        if not (service := services[0]) or any(
            text(one, "name") == name for one in settings_of(after, service)
        ):
            continue
        is_hidden = any("settings" in reason for reason in texts(service, "unseen")) or bool(
            after.unseen.touching(Scope((environment,), (text(service, "name"),), (name,)))
        )
        users: list[User] = []
        for variable in (edge.target for edge in before.outgoing(setting.id, "SETS")):
            readers = {edge.source for edge in before.incoming(setting.id, "READS_SETTING")}
            for read in after.incoming(variable, "READS_ENV"):
                if read.source in readers and _lacks(after, read, service):
                    is_sure = bool(read.properties.get("required")) and is_exact(read) and not is_hidden
                    # Under a flag or another variable, it may never run there.
                    is_sure &= not _is_gated(after, read) or _is_error(after, service, name, environment)
                    users += (comparison.user(place, is_sure) for place in after.places(read))
        if users:
            message = f"{name} is no longer set, and code needs it."
            yield Break(
                setting.id,
                "variable",
                "removed",
                name,
                message,
                users,
                environments=[environment],
                services=[text(service, "name")],
            )


def settings_of(version: Version, service: Node) -> list[Node]:
    return [version.nodes[edge.target] for edge in version.outgoing(service.id, "HAS_SETTING")]


def _lacks(version: Version, read: Edge, service: Node) -> bool:
    """Whether the service still runs a read that has no default, and gives it no setting of another name."""
    if "default" in read.properties or service not in version.services(
        place_of(version.nodes[read.source]).file
    ):
        return False
    own, lines = {setting.id for setting in settings_of(version, service)}, set(version.places(read))
    return not any(
        edge.target in own and any(one.target == read.target for one in version.outgoing(edge.target, "SETS"))
        for edge in version.outgoing(read.source, "READS_SETTING")
        if lines.intersection(version.places(edge))
    )


def _is_gated(version: Version, read: Edge) -> bool:
    holders = [read.source, *(edge.source for edge in version.incoming(read.source, "CONTAINS"))]
    is_in_branch = any(
        "branches" in edge.properties for edge in version.outgoing(read.source, "READS_ENV", "CHECKS_FLAG")
    )
    return is_in_branch or any(version.outgoing(holder, "GATED_BY") for holder in holders)


def _is_error(version: Version, service: Node, variable: str, environment: str) -> bool:
    finding = version.nodes.get(f"finding:unset-variable:{text(service, 'name')}:{variable}")
    return bool(
        finding and text(finding, "severity") == "error" and environment in texts(finding, "environments")
    )


def _undefined_flags(comparison: Comparison) -> Iterator[Break]:
    after = comparison.after
    for edge in comparison.lost("DEFINES_FLAG"):
        if edge.source not in after.nodes or edge.target not in after.nodes:
            continue
        environment, name = (text(after.nodes[id], "name") for id in (edge.source, edge.target))
        is_hidden = bool(after.unseen.touching(Scope((environment,), (OTHERS,), (FLAGS,))))
        users = [
            comparison.user(place, is_exact(check) and not is_hidden)
            for check in after.incoming(edge.target, "CHECKS_FLAG")
            if text(after.nodes[check.source], "role") != "test"
            for place in after.places(check)
        ]
        if users:
            message = f"The flag {name} is no longer defined, so the default in code applies."
            yield Break(edge.target, "flag", "removed", name, message, users, environments=[environment])


def _lost_services(comparison: Comparison) -> Iterator[Break]:
    before, after = comparison.before, comparison.after
    for edge in comparison.lost("DEPENDS_ON"):
        target, source = before.nodes[edge.target], after.nodes.get(edge.source)
        if source is None or text(target, "kind") == "external" or edge.properties.get("telemetry"):
            continue
        environment, name = text(target, "environment"), text(target, "name")
        is_hidden = bool(after.unseen.touching(Scope((environment,), (OTHERS,), (NEEDS,))))
        is_sure = is_exact(edge) and text(edge, "use") != "declared" and not is_hidden
        if places := list(_still_naming(comparison, edge)):
            told = "no longer has this address" if target.id in after.nodes else "is no longer deployed"
            users = [comparison.user(place, is_sure) for place in places]
            message = f"{name} {told}."
            change: How = "changed" if target.id in after.nodes else "removed"
            yield Break(
                target.id,
                "service",
                change,
                name,
                message,
                users,
                environments=[environment],
                services=[text(source, "name")],
            )


def _still_naming(comparison: Comparison, dependency: Edge) -> Iterator[Place]:
    """The settings, their readers and the addresses in code that led to a service, and now do not."""
    before, after = comparison.before, comparison.after
    pointing = {edge.source for edge in before.incoming(dependency.target, "POINTS_TO")}
    settings = [one for one in settings_of(before, before.nodes[dependency.source]) if one.id in pointing]
    for old in settings:
        new = after.nodes.get(old.id)
        if new is None or _leads_to_declared(after, after.outgoing(new.id, "POINTS_TO")):
            continue
        # A reference to a resource that is gone has no value.
        is_dangling = (
            dependency.target not in after.nodes and not _is_known(new) and _is_unedited(comparison, old)
        )
        if is_dangling or (_is_known(old) and text(old, "value") == text(new, "value")):
            yield value_places(new)[-1]
            yield from (
                place for edge in after.incoming(new.id, "READS_SETTING") for place in after.places(edge)
            )
    alike = [
        edge
        for edge in after.outgoing(dependency.source, "DEPENDS_ON")
        if text(edge, "via") == text(dependency, "via")
    ]
    if settings or dependency.target in after.nodes or _leads_to_declared(after, alike):
        return
    named = word(text(before.nodes[dependency.target], "name"))
    for step, written in evidence_of(dependency):
        place = comparison.edits.kept(written) if written.line else None
        if place and (
            step in _ADDRESS_STEPS or (step == "declared" and named.search(comparison.edits.text(place)))
        ):
            yield place


def evidence_of(dependency: Edge) -> list[tuple[str, Place]]:
    steps = map(json.loads, texts(dependency, "evidence"))
    return [(step["step"], Place(file_of(step), step["line"] or 0)) for step in steps]


def _is_known(setting: Node) -> bool:
    return "value" in setting.properties and "<unknown>" not in text(setting, "value")


def _is_unedited(comparison: Comparison, setting: Node) -> bool:
    """The last of its places may be the resource that is gone."""
    places = value_places(setting)
    return all(map(comparison.edits.kept, places[:-1] or places))


def _leads_to_declared(version: Version, edges: list[Edge]) -> bool:
    return any(text(version.nodes[edge.target], "kind") != "external" for edge in edges)


def _unreadable_parts(comparison: Comparison) -> Iterator[Break]:
    known = {(record.place.file, record.reason) for record in unseen_among(comparison.removed("Unseen"))}
    for node in comparison.added("Unseen"):
        [record] = unseen_among([node])
        is_edited = (
            record.place.file in comparison.edits.changed and (record.place.file, record.reason) not in known
        )
        if record.kind == "deployment" and is_edited and _has_lost_services(comparison, record.scope):
            users, environments = [comparison.user(record.place, False)], list(record.scope.environments)
            yield Break(
                node.id,
                "deployment",
                "changed",
                record.place.path,
                record.reason,
                users,
                environments=environments,
            )


def _has_lost_services(comparison: Comparison, scope: Scope) -> bool:
    environments = {text(service, "environment") for service in comparison.removed("Service")}
    return bool(environments) and scope.shares_deployment(Scope(tuple(environments)))
