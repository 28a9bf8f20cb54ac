"""Examples of the files that a project needs and the workspace lacks, from which developers copy them."""

import posixpath
from collections.abc import Iterator, Sequence

from graph_model.deployment import UNKNOWN, Mount
from graph_model.place import Place
from graph_model.tree import Tree
from infra_parsers import app_config, dotenv
from infra_parsers.compose.model import Model, items, scalar, table
from infra_parsers.compose.project import Loader, path_of
from infra_parsers.compose.variables import Text

# Beside the absent file, the likeliest first.
_FOLDERS = ("docker", "deploy", "config", "conf", "example", "examples")


def env_examples(tree: Tree, service: Model) -> list[str]:
    entries = items(service.get("env_file"))
    paths = (entry if isinstance(entry, Text) else scalar(entry, "path") for entry in entries)
    files = [file for path in paths if path and (file := path_of(tree, path))]
    return list(filter(None, (dotenv.example_for(tree, file) for file in files)))


def mount_examples(tree: Tree, service: Model) -> Iterator[Mount]:
    for target, source in table(service, "volumes").items():
        absent = path_of(tree, source) if source and app_config.is_readable(target) else None
        if absent and absent not in tree and not tree.is_folder(absent):
            folder, name = posixpath.split(absent)
            files = (
                file
                for place in (folder, *(f"{folder}/{inner}" for inner in _FOLDERS))
                for file in sorted(tree.inside(place), key=len)
                if posixpath.basename(app_config.without_example_mark(file)) == name
            )
            if example := next(files, None):
                yield Mount(str(target), Place(example))


def with_example_env(tree: Tree, files: Sequence[str]) -> Model:
    """The services as they would be if the example of `.env` were copied. None when there is no need."""
    example = dotenv.example_for(tree, f"{posixpath.dirname(files[0])}/.env")
    return table(Loader(tree, []).load(files, [example])[0], "services") if example else {}


def filled_in(service: Model, with_example: Model) -> Iterator[tuple[str, Text]]:
    """The variables that only the example makes known."""
    for name, value in table(with_example, "environment").items():
        if UNKNOWN in table(service, "environment").get(name, "") and value != UNKNOWN:
            yield name, value
