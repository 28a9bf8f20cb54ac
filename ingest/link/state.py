"""What the linker keeps from one update to the next."""

from collections.abc import Mapping, Set
from typing import NamedTuple

from ingest.link.final_roles import FinalRoles
from ingest.link.linked_file import LinkedFile
from ingest.link.readers import Readers
from ingest.link.sources import Sources
from ingest.resolve.index import Index
from ingest.resolve.reads import Reads


class Saved(NamedTuple):
    """What the cache had when this process last loaded or saved it."""

    head: bytes = b""  # The stamps of the two records that list the rest.
    stamps: Mapping[str, str] = {}  # Of each file's record.
    digests: Mapping[str, str] = {}
    recent: Set[str] = frozenset()  # The files that the second of the two records has.


class LinkState:
    def __init__(self, basis: str) -> None:
        self.basis = basis  # A digest of what all links depend on: kg's code, the settings and the roots.
        reads = Reads()
        self.sources = Sources(reads)
        self.index = Index(reads, self.sources.units)
        self.linked: dict[str, LinkedFile] = {}
        self.readers, self.roles = Readers(), FinalRoles()
        self.is_deployed = False
        self.unsaved: set[str] = set()  # Files that were linked while the cache was only read.
        self.saved = Saved()
