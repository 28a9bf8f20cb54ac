"""The reports of `kg ingest` and `kg status`."""

import shlex
from collections.abc import Mapping

from graph_model.summary import LanguageCoverage
from kg.api.ingestion import Ingested, Verified
from kg.render.plain import count, naming_repos, where
from kg.render.published import render_repositories, render_unaccounted
from kg.render.terminal import Styled, cut, heading, line, table
from query.status import Notices, Report, Status

_NOUNS = {
    "File": "file", "Symbol": "symbol", "Service": "service", "Resource": "resource",
    "EnvVar": "env var", "Flag": "flag", "Route": "route",
}  # fmt: skip
_MOST_NAMED = 12


def render_ingested(result: Ingested) -> None:
    name = Styled(result.workspace, "bold")
    if not result.changed:
        line(name, f" is up to date: {_found(result)}.")
        if result.skipped.total or result.problems.total:
            problems = count(result.problems.total, "problem")
            line(f"`kg status` lists {result.skipped.total:,} skipped and {problems}.")
        _incompleteness(result)
        return
    line("Ingested ", name, f" in {result.seconds:.1f} s, parsing {count(result.parsed, 'file')}.")
    languages = {language.language: language.files for language in result.languages}
    facts = [
        ("Roots", ", ".join(root.folder for root in result.roots)),
        ("Found", _found(result)),
        ("Languages", _counts(languages)),
        ("Not parsed", _counts(result.uncovered | result.templates)),
        ("Environments", _names(result.environments)),
    ]
    table([(Styled(label, "dim"), text) for label, text in facts if text], indent=2)
    _notices(result)
    heading("Try next")
    for suggestion in _suggestions(result):
        line(f"  {suggestion}")


def render_verified(result: Verified) -> None:
    if result.equal:
        line(Styled("The stored graph equals a clean build.", "green"))
        return
    heading(count(result.total, "difference"))
    table(([difference] for difference in result.differences), indent=2)
    cut(len(result.differences), result.total, indent=2)


def render_status(status: Status) -> None:
    verb = "last published to" if status.company else "ingested"
    line(Styled(status.workspace, "bold"), f", {verb} {status.ingested_at}" if status.ingested_at else "")
    if status.company:
        render_repositories(status.company, status.writer)
        render_unaccounted(status.company)
    else:
        roots = ((root.repo, root.folder, root.commit and f"at {root.commit[:12]}") for root in status.roots)
        table(roots, indent=2)
        _freshness(status)
    heading("Graph")
    facts = [("Nodes", _counts(status.nodes)), ("Edges", _counts(status.edges))]
    facts += [("Environments", ", ".join(status.environments) or "none found")]
    table([(Styled(label, "dim"), text) for label, text in facts], indent=2)
    if status.languages or status.uncovered:
        heading("Languages")
        headers = ("language", "files", "calls resolved", "imports resolved")
        table(map(_coverage, status.languages), headers, indent=2)
    if status.uncovered:
        line(f"  Files in languages that kg does not parse: {_counts(status.uncovered)}")
    if status.templates:
        line(f"  Templates, which kg only searches for names: {_counts(status.templates)}")
    _notices(status)


def _freshness(status: Status) -> None:
    freshness = status.freshness
    advice = "A watch is running." if status.watched else f"Run `kg ingest --workspace {status.workspace}`."
    if status.writer:
        line(Styled(f"An update is running ({status.writer}), so answers may be incomplete.", "yellow"))
    elif not status.finished:
        line(Styled(f"The last update was cut short, so answers may be incomplete. {advice}", "yellow"))
    if freshness.error:
        line(Styled(f"The files cannot be compared with the graph. {freshness.error}", "yellow"))
    elif not freshness.fresh:
        line(Styled(f"The graph is out of date. {advice}", "yellow"))
        differences = {"changed": freshness.changed, "added": freshness.added, "deleted": freshness.deleted}
        table(
            ((f"{len(files):,} {how}", _names(files)) for how, files in differences.items() if files),
            indent=2,
        )
        if freshness.settings_changed:
            line("  The configuration changed.")
    elif status.finished:
        line(Styled("Every file is as it was ingested.", "green"))


def _coverage(language: LanguageCoverage) -> tuple[str, ...]:
    return (
        language.language,
        f"{language.files:,}",
        _share(language.calls_resolved, language.calls),
        _share(language.imports_resolved, language.imports),
    )


def _share(part: int, whole: int) -> str:
    # Rounded down, so that 100% means all.
    return f"{100 * part // whole}% of {whole:,}" if whole else "-"


def _notices(report: Report) -> None:
    with naming_repos(report.roots):
        _notices_by_kind("Skipped", report.skipped)
        _notices_by_kind("Problems", report.problems)
    _incompleteness(report)


def _incompleteness(report: Report) -> None:
    if not report.complete:
        line()
        things = count(len(report.unseen), "thing")
        line(Styled(f"kg could not read {things}, and says so in each answer that one bears on.", "yellow"))
        line(Styled("`kg status --json` lists all, with remedies, under `unseen`.", "dim"))


def _notices_by_kind(title: str, notices: Notices) -> None:
    if notices.total:
        heading(title)
    for kind, total in notices.kinds.items():
        listed = [notice for notice in notices.listed if notice.kind == kind]
        places = [where(notice) for notice in listed]
        messages = [notice.message for notice in listed]
        if len(set(messages)) == 1:
            line("  ", Styled(f"{kind} ({total:,})", "yellow"), f": {messages[0]}")
            table(([place] for place in places if place), indent=4)
        else:
            line("  ", Styled(f"{kind} ({total:,})", "yellow"))
            table(zip(places, messages, strict=True), indent=4)
        cut(len(listed), total, indent=4)


def _found(report: Report) -> str:
    return ", ".join(
        count(report.nodes[label], noun) for label, noun in _NOUNS.items() if label in report.nodes
    )


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {number:,}" for name, number in counts.items())


def _names(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def _suggestions(result: Ingested) -> list[str]:
    verbs = {"Service": "deps", "EnvVar": "show", "Symbol": "impact"}
    commands = [["overview"]]
    commands += ([verb, result.examples[label]] for label, verb in verbs.items() if label in result.examples)
    commands += [["status"]][: max(0, 2 - len(commands))]
    return [shlex.join(["kg", *command, "--workspace", result.workspace]) for command in commands]
