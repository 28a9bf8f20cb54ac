"""What changes in the records of the repositories that were joined, and in the workspace's own."""

from collections import Counter
from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from graph_model.place import Problem
from graph_model.published import Listing, Names
from graph_model.summary import LanguageCoverage, Summary
from ingest.publish.scope import Prepared
from ingest.write.plan import Share
from ingest.write.summary import Tally, coverage_of


def changed_records(
    prepared: Prepared, own: Mapping[str, object]
) -> dict[str, tuple[Listing, Names, dict[str, object]]]:
    """Those of the context that change."""
    company, work, records = prepared.company, prepared.company.work, {}
    renderings = work.renderings.encode()
    for repo in sorted(prepared.context):
        listing = replace(company.listings[repo], deploying=prepared.planned.deploying[repo])
        old_names, old_problems = prepared.stored.index.stored(repo), set(work.repositories.problems(repo))
        names, problems = prepared.names[repo], _placed_in(repo, prepared.after.problems)
        if repo in prepared.complete:
            listing = _with_coverage(listing, prepared)
        elif prepared.before:
            names_before = prepared.before.names[repo]
            problems_before = _placed_in(repo, prepared.before.problems)
            names = (old_names - (names_before - names)) | (names - names_before)
            problems = (old_problems - (problems_before - problems)) | (problems - problems_before)
        properties: dict[str, object] = (
            {"problems": msgspec.json.encode(sorted(problems)).decode()} if problems != old_problems else {}
        )
        properties |= work.unstored_links.get(company.stamp(repo), {})
        if repo in prepared.complete and renderings:
            properties["renderings"] = renderings
        if repo == prepared.change.repo:
            passed_over = company.index.passed_over(repo, names, prepared.context)
            properties |= {**own, "passed_over": msgspec.json.encode(passed_over).decode()}
        if properties or names != old_names or listing != prepared.stored.listings.get(repo):
            records[repo] = listing, names, properties
    return records


def _placed_in(repo: str, problems: list[Problem]) -> set[Problem]:
    return {problem for problem in problems if problem.place.repo == repo}


def _with_coverage(listing: Listing, prepared: Prepared) -> Listing:
    nodes = prepared.after.graph.nodes.values()
    files = [node for node in nodes if node.label == "File" and node.properties["repo"] == listing.repo]
    tally = Tally()
    tally.replace(listing.repo, Share(files))
    totals = tally.totals
    return replace(
        listing,
        languages=coverage_of(tally),
        uncovered=dict(totals["uncovered"]),
        templates=dict(totals["templates"]),
    )


def workspace_summary(
    listings: Mapping[str, Listing], environments: list[str], unseen_digest: str
) -> Summary:
    """`kg status` counts the nodes and edges itself, since no publisher has them all."""
    totals: dict[str, list[int]] = {}
    for language in (language for listing in listings.values() for language in listing.languages):
        name, *counts = msgspec.structs.astuple(language)
        totals[name] = [a + b for a, b in zip(totals.get(name, [0] * len(counts)), counts, strict=True)]
    return Summary(
        commits={repo: one.provenance.commit for repo, one in listings.items() if one.provenance.commit},
        environments=environments,
        languages=sorted(
            (LanguageCoverage(name, *counts) for name, counts in totals.items()),
            key=lambda language: (-language.files, language.language),
        ),
        uncovered=dict(
            sum((Counter(one.uncovered) for one in listings.values()), Counter[str]()).most_common()
        ),
        templates=dict(
            sum((Counter(one.templates) for one in listings.values()), Counter[str]()).most_common()
        ),
        unseen_digest=unseen_digest,
    )
