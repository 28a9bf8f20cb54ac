"""What the linker keeps from one update to the next."""

from ingest.link.linked_file import LinkedFile
from ingest.link.sources import Sources
from ingest.resolve.index import Index
from ingest.resolve.reads import Reads


class LinkState:
    def __init__(self, basis: str) -> None:
        self.basis = basis  # A digest of what all links depend on: kg's code, the settings and the roots.
        reads = Reads()
        self.sources = Sources(reads)
        self.index = Index(reads, self.sources.units)
        self.linked: dict[str, LinkedFile] = {}
        self.is_deployed = False
        self.stamps: dict[str, str] = {}  # Of each file's record in the cache.
        self.unsaved: set[str] = set()  # Files that were linked while the cache was only read.
        self.saved_as = ""  # The stamp of the whole that was last loaded or saved.
