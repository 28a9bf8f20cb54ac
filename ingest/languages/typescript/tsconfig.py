"""The tsconfig that owns a file, and where it sends an import."""

import json
import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

import json5

from graph_model.place import Problem
from graph_model.tree import Tree, folders_above
from ingest.languages.manifests import read_manifest, table, texts

_OWN_FOLDER = "${configDir}"
Located = tuple[str, str]  # A path, and the folder of the config that it is written in.


@dataclass
class Config:
    folder: str
    folders: dict[str, Located] = field(default_factory=dict)  # baseUrl, outDir and rootDir.
    paths: dict[str, list[str]] = field(default_factory=dict)
    paths_folder: str = ""
    include: list[Located] | None = None
    references: list[str] = field(default_factory=list)


def matched(pattern: str, spec: str) -> str | None:
    """What the star of a pattern stands for."""
    before, star, after = pattern.partition("*")
    if not star:
        return "" if pattern == spec else None
    fits = spec.startswith(before) and spec.endswith(after) and len(spec) >= len(pattern) - 1
    return spec[len(before) : len(spec) - len(after)] if fits else None


def best_match(patterns: dict[str, object], spec: str) -> list[str]:
    """The targets of the most specific pattern."""
    for pattern in sorted(patterns, key=lambda found: ("*" in found, -found.find("*"))):
        if (star := matched(pattern, spec)) is not None:
            return [target.replace("*", star) for target in texts(patterns[pattern])]
    return []


class Configs:
    def __init__(self, tree: Tree, problems: list[Problem], in_package: Callable[[str], str | None]) -> None:
        self._tree = tree
        self._problems = problems
        self._in_package = in_package
        self._read: dict[str, Config] = {}

    def owning(self, file: str) -> Config | None:
        """The nearest config, or the one of its references that includes the file."""
        for folder in folders_above(file):
            for name in ("tsconfig.json", "jsconfig.json"):
                if f"{folder}/{name}" in self._tree:
                    config = self._config(f"{folder}/{name}")
                    candidates = (config, *map(self._config, config.references))
                    return next((found for found in candidates if self._includes(found, file)), config)
        return None

    def aliases(self, config: Config, spec: str) -> list[str]:
        base = self.folder(config, "baseUrl") or config.paths_folder
        return list(filter(None, (self._at(config, (t, base)) for t in best_match({**config.paths}, spec))))

    def folder(self, config: Config, option: str) -> str | None:
        return self._at(config, config.folders[option]) if option in config.folders else None

    def _at(self, config: Config, located: Located) -> str | None:
        path, folder = located
        if path.startswith(_OWN_FOLDER):
            path, folder = "." + path.removeprefix(_OWN_FOLDER), config.folder
        return self._tree.join(folder, path.replace("\\", "/"))

    def _includes(self, config: Config, file: str) -> bool:
        if config.include is None:
            return file.startswith(config.folder + "/")
        starts = (self._at(config, (path.partition("*")[0], folder)) for path, folder in config.include)
        return any(start and f"{file}/".startswith(start + "/") for start in starts)

    def _config(self, file: str) -> Config:
        if file not in self._read:
            self._read[file] = Config(posixpath.dirname(file))  # Stands in if it extends itself.
            self._read[file] = self._merged(
                file, table(read_manifest(self._tree, file, _parse, self._problems))
            )
        return self._read[file]

    def _merged(self, file: str, content: dict[str, object]) -> Config:
        folder, options = posixpath.dirname(file), table(content, "compilerOptions")
        config = Config(folder)
        for parent in map(self._config, self._files(folder, texts(content.get("extends")))):
            paths = parent if parent.paths else config
            config = replace(
                paths, folder=folder, folders=config.folders | parent.folders, include=parent.include
            )
        for option in ("baseUrl", "outDir", "rootDir"):
            config.folders.update((option, (path, folder)) for path in texts(options.get(option)))
        if "paths" in options:
            config.paths, config.paths_folder = (
                {k: texts(v) for k, v in table(options, "paths").items()},
                folder,
            )
        if "include" in content or "files" in content:
            config.include = [
                (path, folder) for path in texts([content.get("include"), content.get("files")])
            ]
        config.references = list(self._files(folder, texts(content.get("references"))))
        return config

    def _files(self, folder: str, written: list[str]) -> Iterator[str]:
        for path in written:
            places = filter(None, (self._tree.join(folder, path), self._in_package(path)))
            candidates = (place + end for place in places for end in ("", ".json", "/tsconfig.json"))
            if found := next((file for file in candidates if file in self._tree), None):
                yield found


@lru_cache(maxsize=1024)  # The modules are loaded again after each edit.
def _parse(text: str) -> object:
    with suppress(ValueError):  # json5 is a hundred times slower.
        return json.loads(text)
    return json5.loads(text)
