"""Links to the lines of published repositories, in the JSON of an answer."""

from collections.abc import Mapping
from typing import Any

from graph_model.remotes import link_to


def with_urls(result: object, links: Mapping[str, str]) -> Any:
    """As plain values, with a `url` beside each `repo` and `path`."""
    import msgspec

    plain = msgspec.to_builtins(result, enc_hook=str)
    pending = [plain]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += value.values()
            repo, path = value.get("repo"), value.get("path")
            if isinstance(repo, str) and isinstance(path, str) and path and links.get(repo):
                value.setdefault("url", link_to(links[repo], path, value.get("line")))
        elif isinstance(value, list | tuple):
            pending += value
    return plain
