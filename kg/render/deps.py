"""The output of `kg deps`."""

from kg.render.plain import count, listed, where
from kg.render.teams import render_teams
from kg.render.terminal import Cell, Styled, cut, line, table
from kg.render.unseen import render_unseen
from query.deps import Dependencies, Dependency, Evidence, Service
from query.environments import NONE_FOUND

_MOST_STEPS = 6
_LONGEST_VALUE = 70
STEPS = {"value": "value from", "literal": "in code", "default": "default", "config": "in config"}


def render_dependencies(found: Dependencies) -> None:
    if not found.environments:
        line(NONE_FOUND)
        render_unseen(found.unseen)
        return
    line(Styled(_title(found), "bold"), Styled(f"  in {listed(found.environments)}", "dim"))
    if found.service:
        for dependency in found.dependencies:
            _with_evidence(dependency, found)
    else:
        table((_row(dependency) for dependency in found.dependencies), indent=2)
    cut(len(found.dependencies), found.total)
    if found.telemetry_folded:
        line()
        folded = count(found.telemetry_folded, "telemetry dependency", "telemetry dependencies")
        line(Styled(f"{folded} not shown; --telemetry shows all.", "dim"))
    render_teams(found.teams)
    reasons: dict[str, list[str]] = {}
    for gap in found.gaps:
        reasons.setdefault(gap.reason, []).append(gap.service)
    # A gap of many services takes one line, in place of a record for each.
    told = {f"{gap.service}: {gap.reason}." for gap in found.gaps}
    render_unseen(
        [item for item in found.unseen if item.reason not in told],
        [f"{listed(services)}: {reason}" for reason, services in reasons.items()],
    )


def shortened(value: str, longest: int = _LONGEST_VALUE) -> str:
    return value if len(value) <= longest else value[: longest - 3] + "..."


def _title(found: Dependencies) -> str:
    way = f" {'to' if found.reverse else 'from'} {found.service}" if found.service else ""
    if not (found.total or found.complete):
        return f"No dependency{way} is known"
    if not found.service or any(dependency.depth > 1 for dependency in found.dependencies):
        return count(found.total, "dependency", "dependencies") + way
    return (
        f"{found.service} {'is needed by' if found.reverse else 'depends on'} {count(found.total, 'service')}"
    )


def _row(dependency: Dependency) -> list[Cell]:
    first = dependency.evidence[0]
    return [
        dependency.source.name,
        f"-> {dependency.target.name}",
        first.via,
        Styled(where(first), "dim"),
        Styled(remarks_on(dependency), "yellow"),
    ]


def _with_evidence(dependency: Dependency, found: Dependencies) -> None:
    other = dependency.source if found.reverse else dependency.target
    name = other.name if dependency.depth == 1 else f"{dependency.source.name} -> {dependency.target.name}"
    line()
    remarks = remarks_on(dependency)
    line(
        "  ",
        Styled(name, "bold"),
        Styled(f"  {_kind(other)}", "dim"),
        Styled(remarks and f"  {remarks}", "yellow"),
    )
    table(map(_step, dependency.evidence[:_MOST_STEPS]), indent=4)
    if rest := dependency.evidence[_MOST_STEPS:]:
        line(Styled(f"    {len(rest)} more in --json", "dim"))


def _step(evidence: Evidence) -> list[Cell]:
    said = "=".join(filter(None, (evidence.via, shortened(evidence.value))))
    return [
        Styled(f"{STEPS.get(evidence.step, evidence.step):<10}", "dim"),
        said,
        where(evidence),
    ]


def _kind(service: Service) -> str:
    return f"{service.kind} ({service.technology})" if service.technology else service.kind


def remarks_on(dependency: Dependency) -> str:
    remarks = [
        "" if dependency.confidence == "exact" else dependency.confidence,
        "declared only" if dependency.use == "declared" else "",
        "telemetry" if dependency.telemetry else "",
        dependency.observed or "",
    ]
    if len(dependency.absent_from) >= len(dependency.environments) and not dependency.unknown_in:
        remarks.append(f"only in {listed(dependency.environments)}")
    elif dependency.absent_from:
        remarks.append(f"not in {listed(dependency.absent_from)}")
    if dependency.unknown_in:
        remarks.append(f"not seen in {listed(dependency.unknown_in)}")
    return "; ".join(filter(None, remarks))
