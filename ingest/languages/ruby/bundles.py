"""The gems that each project asks for, and which of them are in the workspace."""

import re
from functools import cache

from graph_model.place import Problem, split_key
from graph_model.tree import Tree
from ingest.languages.manifests import by_folder

GEM_NAME = r"""\.name\s*=\s*["']([^"']+)"""
_GEM = re.compile(
    r"""^\s*(?:gem|\w+\.add_\w*dependency)[ (]+["']([\w.-]+)["'](?:,\s*["']([^"']+)["'])?""", re.MULTILINE
)
_LOCKED = re.compile(r"^ {4}([\w.-]+) \(", re.MULTILINE)


class Bundles:
    def __init__(self, tree: Tree, problems: list[Problem]) -> None:
        self.gems = by_folder(tree, "*.gemspec", re.compile(GEM_NAME).findall, problems)  # Their names.
        # By folder, the version that is asked of each gem.
        self.projects = by_folder(tree, "*.gemspec", _versions, problems)
        for folder, listed in by_folder(tree, "gemfile", _versions, problems).items():
            self.projects[folder] = self.projects.get(folder, {}) | listed
        self._locked = by_folder(tree, "gemfile.lock", _LOCKED.findall, problems)
        self.gems_of = cache(self._gems_of)

    def required(self, project: str) -> dict[str, str]:
        return dict.fromkeys(self._locked.get(project, ()), "") | self.projects.get(project, {})

    def _gems_of(self, project: str) -> list[str]:
        """The folders of those that it can load: its root's, and those that it asks for at any depth."""
        root, wanted = split_key(project)[0], set(self.required(project))
        loaded: list[str] = []
        while added := [
            gem
            for gem, names in self.gems.items()
            if gem not in loaded
            and (project not in self.projects or split_key(gem)[0] == root or not wanted.isdisjoint(names))
        ]:
            loaded += added
            wanted.update(name for gem in added for name in self.projects[gem])
        return sorted(loaded)


def _versions(text: str) -> dict[str, str]:
    return dict(_GEM.findall(text))
