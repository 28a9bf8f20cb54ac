"""Two revisions of one repository, each joined with the published others. Nothing is written."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import msgspec

from cypher.progress import Progress
from cypher.store import Store
from graph_model.code import FileFacts
from graph_model.errors import DatabaseError
from graph_model.occurrences import Lookups
from graph_model.place import split_key
from graph_model.published import encode_summary
from ingest.build import Side, deep_stack
from ingest.link.lookups import lookups_in
from ingest.publish.company import Company, OvertakenError, Work
from ingest.publish.linking import Parsed
from ingest.publish.publisher import listed, working
from ingest.publish.scope import Change, Prepared, settle
from ingest.publish.summaries import settings_of, summarise
from ingest.scan import Scan

_MOST_TRIES = 5


@contextmanager
def joined_sides(
    store: Store, scans: Sequence[Scan], progress: Progress
) -> Iterator[tuple[list[Side], Lookups]]:
    """The scans are of the earlier and the later revision. The look-ups are in the later."""
    with working(store, progress, None) as work:
        before, after = _settled(work, scans)
        company, repo = after.company, after.change.repo
        users = [other for other in after.context if repo in company.libraries(other)[0]]
        linked = {*users, *(library for one in (repo, *users) for library in company.libraries(one)[0])}
        state, _ = company.parsed(repo).link_files(list(map(company.parsed, sorted(linked - {repo}))))
        with deep_stack(), lookups_in(state, settings_of(company.summary(repo))) as lookups:
            yield [_side(before), _side(after)], lookups


def _settled(work: Work, scans: Sequence[Scan]) -> tuple[Prepared, Prepared]:
    """With the same repositories beside both, or one that is on only one side would seem to be changed."""
    summaries = list(map(summarise, scans))
    repo = summaries[0].repo
    for _ in range(_MOST_TRIES):
        listings = work.listings()
        earlier, later = (
            Change(repo, listed(work, summary, listings[repo].provenance, encode_summary(summary)))
            for summary in summaries
        )
        try:
            after = settle(work, listings, later, is_whole=True)
            before = settle(work, listings, earlier, least=after.scope, is_whole=True)
            if before.context != after.context:
                after = settle(work, listings, later, least=before.scope, is_whole=True)
        except OvertakenError:
            continue
        return before, after
    raise DatabaseError("The repositories that this one is joined with keep being published. Ask again.")


def _side(prepared: Prepared) -> Side:
    joined, company = prepared.after, prepared.company
    skipped = [problem for repo in joined.links for problem in company.summary(repo).skipped]
    sources = [file for link in joined.links.values() for file in link.files]
    return Side(joined.linked, joined.tree, _Facts(company, sources), joined.problems, skipped)


class _Facts(Mapping[str, FileFacts]):
    """Of another repository, only the files that are asked for are parsed."""

    def __init__(self, company: Company, files: Sequence[str]) -> None:
        self._company = company
        self._facts: dict[str, FileFacts | None] = dict.fromkeys(files)

    def __getitem__(self, file: str) -> FileFacts:
        if (facts := self._facts[file]) is None:
            (repo, path), work = split_key(file), self._company.work
            summary = self._company.summary(repo)
            parsed = work.parsed.get(self._company.listings[repo].digest) or Parsed(
                msgspec.structs.replace(summary, files={path: summary.files[path]}),
                work.scratch,
                work.progress,
                0,
            )
            facts = self._facts[file] = parsed.extraction.facts[file]
        return facts

    def __contains__(self, file: object) -> bool:
        return file in self._facts

    def __iter__(self) -> Iterator[str]:
        return iter(self._facts)

    def __len__(self) -> int:
        return len(self._facts)
