"""One spelling for the many ways to write a git repository's address."""

import re
from typing import Literal
from urllib.parse import quote

Forge = Literal["github", "gitlab"]
_BLOBS = {"github": "blob", "gitlab": "-/blob"}
_ADDRESS = re.compile(r"(?:git::)?(?:[\w+]+://)?(?:.*@)?([^/:]*)(?::\d+(?=/))?[:/]*([^?#]*).*", re.DOTALL)


def remote_name(url: str) -> str:
    """`github.com/acme/shop` for `git@github.com:Acme/shop.git`. Credentials are left out."""
    address = _ADDRESS.fullmatch(url.strip())
    assert address  # Each piece of the pattern may be empty.
    return f"{address[1]}/{address[2]}".strip("/").removesuffix(".git").lower()


def line_url(remote: str, commit: str, path: str, line: int | None) -> str | None:
    """None unless the remote's host is named for GitHub or GitLab."""
    links = links_of(remote, commit)
    return link_to(links, path, line) if links else None


def links_of(remote: str, commit: str, forge: Forge | None = None) -> str:
    """The address of a commit's files. Empty if no `forge` is given, and the host is named for none."""
    host = remote.partition("/")[0]
    blobs = next((path for name, path in _BLOBS.items() if name in (forge or host)), "")
    return remote and blobs and f"https://{quote(remote)}/{blobs}/{commit}"


def link_to(links: str, path: str, line: int | None = None) -> str:
    return f"{links}/{quote(path, errors='replace')}" + (f"#L{line}" if line else "")
