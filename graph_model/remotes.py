"""One spelling for the many ways to write a git repository's address."""

import re
from urllib.parse import quote

_ADDRESS = re.compile(r"(?:git::)?(?:[\w+]+://)?(?:.*@)?([^/:]*)(?::\d+(?=/))?[:/]*([^?#]*).*", re.DOTALL)


def remote_name(url: str) -> str:
    """`github.com/acme/shop` for `git@github.com:Acme/shop.git`. Credentials are left out."""
    address = _ADDRESS.fullmatch(url.strip())
    assert address  # Each piece of the pattern may be empty.
    return f"{address[1]}/{address[2]}".strip("/").removesuffix(".git").lower()


def line_url(remote: str, commit: str, path: str, line: int | None) -> str | None:
    """None unless the remote's host is named for GitHub or GitLab."""
    host = remote.partition("/")[0]
    blobs = "blob" if "github" in host else "-/blob" if "gitlab" in host else None
    anchor = f"#L{line}" if line else ""
    return blobs and f"https://{quote(remote)}/{blobs}/{commit}/{quote(path)}{anchor}"
