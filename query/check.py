"""Where code and deployment disagree. The findings are made when the workspace is linked."""

import re

import msgspec

from cypher.store import Store
from graph_model.errors import UnknownNameError
from graph_model.findings import RULES, SEVERITIES, Severity
from graph_model.unseen import Scope
from graph_model.unseen_terms import FLAGS, NEEDS, SETTINGS
from query import completeness, environments
from query.completeness import Answer
from query.unseen import touching

# Files that set a variable, or may. That one of them has its name is no sign of a read.
_SETTERS = (".yaml", ".yml", ".json", ".toml", ".tf", ".tpl", ".gotmpl", ".env", "Dockerfile")


class Finding(msgspec.Struct):
    id: str
    rule: str
    severity: Severity
    message: str
    subject: str
    environments: list[str]
    repo: str
    path: str
    line: int | None
    service: str | None
    accepted: str | None  # The reason that kg.toml gives.
    services: list[str] = []  # All that it holds for. `service` is the first of them.
    ids: list[str] = []  # Its id for each of those.

    @property
    def pattern(self) -> str:
        """What accepts it, under [check.accept] in kg.toml."""
        rule, _, rest = self.id.removeprefix("finding:").partition(":")
        return f"{rule}:*:{rest.partition(':')[2]}" if len(self.ids) > 1 else f"{rule}:{rest}"


class Report(Answer):
    findings: list[Finding]  # The worst first.
    accepted: list[Finding]
    counts: dict[Severity, int]  # Of the findings that are not accepted, before the list is cut.
    environments: list[str]  # Those that were checked.

    def fails(self, level: Severity = "error") -> bool:
        """Whether any finding is of this level or worse."""
        return any(self.counts[severity] for severity in SEVERITIES[: SEVERITIES.index(level) + 1])


def check(store: Store, environment: str | None, rules: tuple[str, ...], limit: int) -> Report:
    if unknown := sorted(set(rules) - set(RULES)):
        raise UnknownNameError(f"No rule is named {unknown[0]!r}. The rules are: {', '.join(RULES)}.")
    names = environments.chosen(store, environment)
    asked = [finding for finding in findings(store, names) if not rules or finding.rule in rules]
    mentioned = _mentioned(store, {finding.subject for finding in asked if finding.rule == "unread-variable"})
    found = by_cause([one for one in asked if one.rule != "unread-variable" or one.subject not in mentioned])
    current = [finding for finding in found if finding.accepted is None]
    accepted = [finding for finding in found if finding.accepted is not None]
    counts = {severity: sum(finding.severity == severity for finding in current) for severity in SEVERITIES}
    is_of_flags = bool(rules) and all("flag" in rule for rule in rules)
    aspects = (FLAGS,) if is_of_flags else (NEEDS, SETTINGS, FLAGS)
    unseen = completeness.of_environments(store, completeness.with_others(names, environment), *aspects)
    return Report(current[: limit or None], accepted, counts, names, unseen=unseen)


def _mentioned(store: Store, variables: set[str]) -> set[str]:
    """Those that a template, a script or some code that kg could not read has the name of."""
    items = touching(store, Scope(names=tuple(variables))) if variables else []
    return {name for item in items if not (item.path or "").endswith(_SETTERS) for name in item.names}


def findings(store: Store, names: list[str], rule: str | None = None) -> list[Finding]:
    """Those that hold in one of these environments, or in none in particular."""
    found = [msgspec.convert(row["finding"], Finding) for row in store.rows("check/findings", rule=rule)]
    held = [
        finding for finding in found if not finding.environments or set(finding.environments) & set(names)
    ]
    return sorted(held, key=lambda finding: SEVERITIES.index(finding.severity))


def by_cause(findings: list[Finding]) -> list[Finding]:
    """One absent object, or one line that several services share, is one finding."""
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        # Each service names an absent object in a line of its own.
        line = None if finding.rule == "missing-reference" else (finding.repo, finding.path, finding.line)
        cause = finding.rule, finding.subject, finding.severity, finding.accepted, line, _told_of(finding, "")
        groups.setdefault(cause if finding.service else finding.id, []).append(finding)
    return list(map(_merged, groups.values()))


def _merged(group: list[Finding]) -> Finding:
    first = group[0]
    return msgspec.structs.replace(
        first,
        message=_told_of(first, f"each of {len(group)} services") if len(group) > 1 else first.message,
        environments=sorted({name for finding in group for name in finding.environments}),
        services=[finding.service for finding in group if finding.service],
        ids=[finding.id for finding in group],
    )


def _told_of(finding: Finding, services: str) -> str:
    """Its message with other words for its service, which starts it or follows "of"."""
    name = re.compile(rf"(?:^|(?<= of )){re.escape(finding.service or '')}(?= )")
    return name.sub(lambda at: services if at.start() else services.capitalize(), finding.message, count=1)
