"""Findings and breaks as SARIF 2.1.0, in the part of it that GitHub's code scanning reads."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from graph_model.findings import RULES
from ingest.scan.git import top_of
from kg.render.plain import Located, listed
from kg.render.unseen import told
from query.check import Finding, Report
from query.unseen import UnseenItem

if TYPE_CHECKING:
    from query.diff.answer import Diff

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_HELP = "To accept a finding, add its id and a reason under [check.accept] in kg.toml."
_HELP_WITH_BREAKS = "Mend this line in the same change, or keep the old form until it is mended."


def to_sarif(report: Report, roots: Mapping[str, Path]) -> dict[str, Any]:
    """Accepted findings are left out, since GitHub ignores suppressions."""
    rules = [_rule(rule, text, _HELP) for rule, text in RULES.items()]
    return _log(rules, [_result(finding, roots) for finding in report.findings], report.unseen, roots)


def diff_to_sarif(diff: "Diff", roots: Mapping[str, Path]) -> dict[str, Any]:
    """Each line that breaks is a result."""
    from query.diff.answer import KINDS

    rules = [_rule(f"broken-{kind}", text, _HELP_WITH_BREAKS) for kind, text in KINDS.items()]
    results = [
        {
            "ruleId": f"broken-{one.kind}",
            "level": user.level,
            "message": {"text": one.message},
            "locations": [_location(user, roots)],
            "partialFingerprints": {"breakId/v1": f"{one.id} {user.id}"},
            "properties": {"environments": one.environments, "services": user.services},
        }
        for one in diff.breaks
        for user in one.users
    ]
    return _log(rules, results, diff.unseen, roots)


def _log(
    rules: list[dict[str, Any]],
    results: list[dict[str, Any]],
    unseen: Sequence[UnseenItem],
    roots: Mapping[str, Path],
) -> dict[str, Any]:
    run = {
        "tool": {"driver": {"name": "kg", "rules": rules}},
        "originalUriBaseIds": {
            repo: {"uri": f"{_top(root).as_uri().removesuffix('/')}/"} for repo, root in roots.items()
        },
        "invocations": [
            {"executionSuccessful": True, "toolExecutionNotifications": list(map(_notification, unseen))}
        ],
        "properties": {"complete": not unseen},
        "results": results,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _top(root: Path) -> Path:
    return top_of(root) or root


def _notification(item: UnseenItem) -> dict[str, Any]:
    return {"level": "warning", "message": {"text": f"{told(item)} {item.remedy}"}}


def _rule(rule: str, text: str, help: str) -> dict[str, Any]:
    return {
        "id": rule,
        "shortDescription": {"text": text},
        "fullDescription": {"text": text},
        "help": {"text": f"{text} {help}"},
    }


def _location(place: Located, roots: Mapping[str, Path]) -> dict[str, Any]:
    # GitHub refuses a result with no file. A finding that has none is put where it can be accepted.
    repo, path = (place.repo or "", place.path) if place.path else (next(iter(roots)), "kg.toml")
    uri = quote((roots[repo].relative_to(_top(roots[repo])) / path).as_posix())
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": uri, "uriBaseId": repo},
            "region": {"startLine": place.line or 1},
        }
    }


def _result(finding: Finding, roots: Mapping[str, Path]) -> dict[str, Any]:
    services = f" ({listed(finding.services)})" if finding.services[1:] else ""
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": finding.message + services},
        "locations": [_location(finding, roots)],
        "partialFingerprints": {"findingId/v1": finding.id},
        "properties": {"environments": finding.environments, "services": finding.services},
    }
