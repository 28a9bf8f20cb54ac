"""From a scanned checkout to its summary, and from summaries back to a tree of files."""

import gzip
import io
import re
import tarfile
import tomllib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from cypher.storable import valid_texts
from graph_model.content import digest_of
from graph_model.errors import KgError
from graph_model.place import Problem, split_key
from graph_model.published import SUMMARY_FORMAT, PublishedFile, RepositorySummary
from graph_model.secrets import REDACTED
from graph_model.settings import RenderSettings, Settings
from graph_model.tree import Checkout, Tree
from graph_model.whereabouts import NOWHERE
from infra_parsers.redacted_files import redact_configuration
from infra_parsers.redaction import redact_problem
from ingest.history import read_history
from ingest.publish.texts import published_files
from ingest.scan import Scan
from ingest.scan.config import FILE_NAME
from ingest.state import State

_LEAVES_ITS_FOLDER = re.compile(r"/\.{0,2}/|\0")


def summarise(scan: Scan) -> RepositorySummary:
    """Of a scan of one root."""
    ((repo, root),) = scan.roots.items()
    checkout, config = scan.tree.checkout(repo), f"{repo}/{FILE_NAME}"
    commits = read_history(scan, State()).get(repo, [])

    def portable(problems: list[Problem]) -> list[Problem]:
        moved = (Problem(one.place, one.kind, one.message.replace(str(root), repo)) for one in problems)
        return list(map(redact_problem, moved))

    return RepositorySummary(
        SUMMARY_FORMAT,
        repo,
        published_files(scan.tree),
        redact_configuration(config, scan.tree.text(config)) if config in scan.tree else "",
        [valid_texts([split_key(file)[1] for file in commit]) for commit in commits],
        portable(scan.skipped),
        portable(scan.problems),
        *checkout,
    )


def settings_of(summary: RepositorySummary) -> Settings:
    """No repository may have another's publisher download something."""
    try:
        settings = msgspec.convert(tomllib.loads(summary.config), Settings)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise KgError(f"This kg cannot read the kg.toml that {summary.repo} published: {error}.") from None
    return msgspec.structs.replace(settings, render=RenderSettings(fetch=False))


def tree_of(summaries: Iterable[RepositorySummary]) -> Tree:
    """Its roots are in the order of their names. A file whose text was not published reads as REDACTED."""
    by_repo = {summary.repo: summary for summary in sorted(summaries, key=lambda summary: summary.repo)}
    # Helm and Kustomize are given copies of these files, and anyone may have written a stored summary.
    files = {
        f"{repo}/{path}": file
        for repo, summary in by_repo.items()
        for path, file in summary.files.items()
        if not _LEAVES_ITS_FOLDER.search(f"/{repo}/{path}/")
    }

    def text(key: str) -> str:
        return REDACTED if (published := files[key].text) is None else published

    def checkout(repo: str) -> Checkout:
        return Checkout(by_repo[repo].remotes, by_repo[repo].revisions, by_repo[repo].prefix)

    return Tree(
        {repo: NOWHERE / repo for repo in by_repo},
        {key: file.digest for key, file in files.items()},
        text,
        checkout,
        lambda key: _package(files[key]) if files[key].members else text(key).encode(),
    )


class PublishedScan(Scan):
    """Stands for the scan of published files. Parsers, which are other processes, read copies in `folder`."""

    def __init__(self, tree: Tree, folder: Path) -> None:
        self._written = dict(tree.digests)
        self.roots, self.tree, self.digests = tree.roots, tree, self._written
        self.unsettled = set()
        self._folder = folder

    def path_of(self, file: str) -> Path:
        data = self.tree.data(file)
        self._written[file] = digest = digest_of(data)  # The parser's digest is compared with this.
        (self._folder / digest).write_bytes(data)
        return self._folder / digest


def _package(chart: PublishedFile) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, text in (chart.members or {}).items():
            member, data = tarfile.TarInfo(path), text.encode()
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return gzip.compress(packed.getvalue(), 1, mtime=0)
