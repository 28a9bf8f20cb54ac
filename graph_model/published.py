"""What is stored of a published repository beside its graph. docs/publishing.md describes the format.

A later release opens all of this. So a field may be added with a default, and any other change needs a new
SUMMARY_FORMAT and a decoder for the old one.
"""

import gzip
import zlib

import msgspec

from graph_model.deployment import Candidate, Part
from graph_model.errors import DatabaseError
from graph_model.place import Problem
from graph_model.summary import LanguageCoverage

SUMMARY_FORMAT = 1
PENDING_NOTE = "pending"  # The repositories whose parts are being written, as a JSON list.


class PublishedFile(msgspec.Struct, omit_defaults=True):
    digest: str  # Of the file in the checkout.
    text: str | None = None  # With secrets removed. None for a file of keys or of data.
    members: dict[str, str] | None = None  # The same for each file of a packaged chart.


class RepositorySummary(msgspec.Struct):
    """All that is needed to link a repository and to join it. It has no type of the linker's."""

    format: int
    repo: str
    files: dict[str, PublishedFile]  # By path.
    config: str = ""  # Its kg.toml, with secrets removed.
    history: list[list[str]] = []  # The paths of each commit, the newest first.
    skipped: list[Problem] = []
    problems: list[Problem] = []  # Of the scan.
    remotes: tuple[str, ...] = ()
    revisions: tuple[str, ...] = ()
    prefix: str = ""


class Provenance(msgspec.Struct, frozen=True):
    """Where a summary was taken from."""

    identity: str  # `host/owner/name` and any folder in it, or with no remote the name of the folder.
    commit: str = ""
    committed_at: int = 0  # In seconds since 1970.
    links: str = ""  # The address of its files at that commit.
    is_modified: bool = False  # Some files differed from the commit.


class Deploying(msgspec.Struct):
    """What a repository could deploy. Environments are named by what all repositories have of this."""

    candidates: dict[str, list[Candidate]] = {}  # By their group in `infra_parsers.environments`.
    listed: dict[str, list[Part]] = {}  # By the environments of its kg.toml.
    placement: str = ""  # A digest of the environments that these were last put in.


class Listing(msgspec.Struct):
    """The little that each publisher reads of every repository."""

    repo: str
    provenance: Provenance
    digest: str  # Of its summary.
    content: str  # The digest of its files, which unlike the summary's does not change with each commit.
    protos: str = ""  # The same of its .proto files.
    published_at: float = 0
    is_deployment: bool = False  # It has more deployment files than source files.
    has_programs: bool = False
    deploying: Deploying = msgspec.field(default_factory=Deploying)
    languages: list[LanguageCoverage] = []
    uncovered: dict[str, int] = {}
    templates: dict[str, int] = {}


class Names(msgspec.Struct, frozen=True):
    """Each is `kind:name`. Two repositories are joined if one needs a name that the other offers."""

    offers: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()

    def __or__(self, other: "Names") -> "Names":
        return Names(self.offers | other.offers, self.needs | other.needs)

    def __sub__(self, other: "Names") -> "Names":
        return Names(self.offers - other.offers, self.needs - other.needs)


class PassedOver(msgspec.Struct, frozen=True, order=True):
    """A name that two repositories have in common, and that was too plain to have them joined."""

    name: str
    needed_by: str
    offered_by: str


class _Header(msgspec.Struct):
    format: int


def encode_summary(summary: RepositorySummary) -> bytes:
    """The same summary gives the same bytes."""
    return gzip.compress(msgspec.json.encode(summary, order="deterministic"), 3, mtime=0)


def decode_summary(repo: str, data: bytes) -> RepositorySummary:
    try:
        text = gzip.decompress(data)
        require_known_format(repo, msgspec.json.decode(text, type=_Header).format)
        return msgspec.json.decode(text, type=RepositorySummary)
    except (OSError, EOFError, zlib.error, msgspec.DecodeError):
        raise DatabaseError(
            f"The stored summary of {repo} is damaged. Publish it again, or run `kg remove {repo}`."
        ) from None


def require_known_format(repo: str, format: int) -> None:
    if format > SUMMARY_FORMAT:
        raise DatabaseError(
            f"{repo} was published by a newer kg, in format {format}; "
            f"this one reads format {SUMMARY_FORMAT}. Upgrade kg."
        )
