"""The project behind an archive that is built before its image."""

import posixpath
import re

from graph_model.tree import Tree
from ingest.link.deployment.projects import Projects

_ARCHIVE = re.compile(r"(?<![^\s\"'=])[\w./*${}-]+\.[jw]ar\b")
_OUTPUT = re.compile(r"(.+)/(?:target|build/libs)/[^/]+")
_VERSION = re.compile(r"([-_.]?(\*|\$\{?\w+\}?)|[-_]v?\d+\.\d|-exec$|-all$|-runner$|-SNAPSHOT).*")
_NAMELESS = ("", "app", "application", "root", "service", "server")


def project_of(tree: Tree, projects: Projects, context: str, words: list[str], names: list[str]) -> str:
    """By the archive's folder, by its name, or else by the service's `names`. Empty with no archive."""
    archives = _ARCHIVE.findall(" ".join(words))
    outputs = (
        tree.join(context, path[1]) for one in archives if context and (path := _OUTPUT.fullmatch(one))
    )
    stems = [_VERSION.sub("", posixpath.basename(archive)[:-4]) for archive in archives]
    choices = [[folder for folder in outputs if folder]]
    choices += [projects.named(stem, suffix=False) for stem in stems if stem.lower() not in _NAMELESS]
    if any(stem.lower() in _NAMELESS for stem in stems):
        choices += [projects.named(name, suffix=False) for name in names if name]
    for folders in choices:
        built = {folder for folder in folders if tree.is_folder(f"{folder}/src/main")}
        if len(built) == 1:
            return built.pop()
    return ""
