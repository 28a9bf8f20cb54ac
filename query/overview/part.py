"""What an overview is of: the whole workspace, a folder, a file or a service."""

from typing import Any, NamedTuple

from cypher.channel import Row
from cypher.store import Store
from graph_model.errors import UnknownNameError
from graph_model.ids import make_id
from query import completeness, names
from query.names import Found

_LABELS = ("Service", "Repo", "Directory", "File")
_AFTER_ALL = "\U0010ffff"


class Files(NamedTuple):
    """The files whose ids lie in a range, which the index finds at once."""

    store: Store
    first: str = "file:"
    last: str = f"file:{_AFTER_ALL}"
    service: str | None = None  # The id of a service that they must run in.
    roles: tuple[str, ...] = ("production",)

    def rows(self, query: str, **parameters: Any) -> list[Row]:
        return self.store.rows(
            f"overview/{query}",
            first=self.first,
            last=self.last,
            service=self.service,
            roles=list(self.roles),
            **parameters,
        )


def files_of(store: Store, node: Found) -> Files:
    if node.label == "Service":
        return Files(store, service=node.id)
    if node.label == "File":
        return Files(store, node.id, node.id)
    prefix = make_id("file", node.repo or node.name, f"{node.path}/" if node.path else "")
    return Files(store, prefix, prefix + _AFTER_ALL)


def is_under(part: Found, repo: str | None, path: str | None) -> bool:
    return repo == part.repo and (not part.path or f"{path}/".startswith(f"{part.path}/"))


def meant(store: Store, name: str) -> list[Found]:
    """A folder or a file, or a service in each environment that has it. `name/` is never a service."""
    try:
        nodes = names.find_all(store, name, _LABELS)
    except UnknownNameError as error:
        raise completeness.doubted(error, completeness.of_search(store, [name], ())) from None
    if services := [node for node in nodes if node.label == "Service"]:
        return services
    # Of the many folders named `src`, the one at that path is meant.
    return nodes if len(nodes) == 1 else [names.find(store, f"{name}/", _LABELS)]
