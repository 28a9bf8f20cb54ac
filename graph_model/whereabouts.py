"""What a workspace's record has for a published repository in place of its folder."""

from pathlib import Path
from typing import NamedTuple

# The folder that published repositories would lie in. Nothing is read there, and `../other` leads to another.
NOWHERE = Path("/kg-published")

_MARK = "published:"  # No absolute path starts so.


class Whereabouts(NamedTuple):
    links: str  # The address of its files at the published commit, if it has one.
    identity: str

    def encode(self) -> str:
        return f"{_MARK}{self.links} {self.identity}"


def whereabouts_in(root: str) -> Whereabouts | None:
    return Whereabouts(*root.removeprefix(_MARK).split(" ", 1)) if root.startswith(_MARK) else None
