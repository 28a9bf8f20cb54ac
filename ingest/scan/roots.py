"""The roots of a workspace, and their names."""

import os
import re
from collections.abc import Callable, Container, Iterable, Mapping
from itertools import chain, combinations, count
from pathlib import Path

from graph_model.errors import KgError

_LONGEST_STEM = 58  # With its number, it still fits a workspace's name.


def resolve_root(path: str | os.PathLike[str]) -> Path:
    root = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 - pathlib raises on `~unknown`.
    require_readable(root, "Check the path and its permissions.")
    return root


def require_readable(root: Path, advice: str) -> None:
    try:
        str(root).encode()
        os.scandir(root).close()
    except NotADirectoryError:
        raise KgError(f"{root} is a file. Give the folder that holds it.") from None
    except OSError as error:
        raise KgError(f"Cannot read the folder {root}: {error.strerror}. {advice}") from None
    except UnicodeEncodeError:
        raise KgError(f"The name of the folder {root} is not valid UTF-8. Rename it.") from None


def add_roots(known: Mapping[str, Path], added: Iterable[Path]) -> dict[str, Path]:
    """Known roots keep their names and their order, so their ids never change."""
    roots = dict(known)
    for root in added:
        if root not in roots.values():
            roots[unique_name(root, roots, repo_name)] = root
    for other, root in combinations(roots.values(), 2):
        if root.is_relative_to(other) or other.is_relative_to(root):
            raise KgError(
                f"{root} overlaps the root {other}, so files would be read twice. "
                "Give only one of them, or use another --workspace."
            )
    return roots


def unique_name(folder: Path, taken: Container[str], spell: Callable[[str], str]) -> str:
    """The folder's name; if that is taken, with its parent's before it; then with a number."""
    own = spell(folder.name)
    numbered = (f"{own[:_LONGEST_STEM]}-{number}" for number in count(2))
    names = chain([own, spell(f"{folder.parent.name}-{folder.name}")], numbered)
    return next(name for name in names if name not in taken)


def repo_name(name: str) -> str:
    return re.sub(r"[^\w.@+-]+", "-", name).strip("-") or "root"
