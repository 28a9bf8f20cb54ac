"""The words in the names of the libraries and tools that a service is built with."""

import re
from functools import cache

from graph_model.tree import folders_above
from ingest.link.deployment.code import Code
from ingest.link.deployment.entries import command_of
from ingest.link.deployment.model import Deployed

_QUOTED = r"""["']([@\w][^"'\s]*)"""
# Each manifest, with the pattern of a dependency's name in it. Lock files name too much to tell anything.
_MANIFESTS = {
    r"(package|composer|deno)\.json": r'"([@\w./-]+)"\s*:\s*"(?:[\^~<>=*\d]|[\w+]+:|dev-|latest)',
    r".*requirements.*\.(txt|in)|Pipfile|Cargo\.toml": r"(?m)^([\w.\[\],-]+)",
    r"pyproject\.toml|setup\.(py|cfg)": r"""(?m)(?:^\s*["']?|[\[,]\s*["'])([\w.\[\],-]+)(?=\s*[<>=~!"']|$)""",
    r"Gemfile|.*\.gemspec": rf"(?:\bgem|dependency)[ (]+{_QUOTED}",
    r"go\.mod": r"(?m)^(?:require)?\s+[\w.-]+/(\S+) v\S+$",
    r"pom\.xml": r"<artifactId>([^<]+)",
    r"build\.(gradle(\.kts)?|sbt)|libs\.versions\.toml": _QUOTED,
    r".*\.[cf]sproj|Directory\.Packages\.props": r'Include="([^"]+)',
    r"mix\.exs": r"\{:(\w+),",
}
_BUILD_STEP = re.compile(r"(?im)^(?:FROM|RUN)\s(?:.*\\\n)*.*")


class DependencyNames:
    def __init__(self, code: Code) -> None:
        self._code = code
        self.of = cache(self._of_service)
        self._of_folder = cache(self._in_manifests)

    def _of_service(self, deployed: Deployed) -> set[str]:
        """In lower case: what it imports, what its manifests list, and what its image installs or starts."""
        code = self._code
        names = {
            str(one.properties["name"]) for file in deployed.files for one, _ in code.packages.get(file, ())
        }
        for source in deployed.sources:
            names.update(
                command_of(source), *map(self._of_folder, (source.home, *folders_above(source.home)))
            )
            if source.dockerfile:
                names.update(_BUILD_STEP.findall(code.tree.text(source.dockerfile)))
        return set(re.findall(r"[a-z][a-z\d]*", " ".join(names).lower()))

    def _in_manifests(self, folder: str) -> list[str]:
        tree = self._code.tree
        return [
            name
            for file in (*tree.inside(folder), *tree.inside(f"{folder}/requirements"))
            for manifest, pattern in _MANIFESTS.items()
            if re.fullmatch(manifest, file.removeprefix(f"{folder}/"))
            for name in re.findall(pattern, tree.text(file))
        ]
