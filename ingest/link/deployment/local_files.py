"""The configuration files of a program that no file deploys, which only their names and folders give away."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, cached_property

from graph_model.place import split_key
from graph_model.tree import folders_above
from infra_parsers.app_config import without_example_mark
from ingest.link.deployment.code import Code
from ingest.link.deployment.model import Deployed
from ingest.link.deployment.names import numbered_words

_EXTENSIONS = ("toml", "ini", "json", "yaml", "yml", "properties", "conf", "cfg")
_CONFIG_WORDS = {"config", "conf", "cfg", "configuration", "settings"}
_CONFIG_FOLDERS = _CONFIG_WORDS | {"configs", "etc", "resources"}
_STAGE_WORDS = {"dev", "development", "local", "default"}
_QUOTED_FILE = re.compile(rf"""["']([\w./-]+\.(?:{"|".join(_EXTENSIONS)}))["']""")
_NOT_SETTINGS = re.compile(
    r"(?i)\b(test|prod\w*|staging|docker|package|composer|cargo|pyproject|tsconfig|swagger|openapi)\b"
)
_NOT_SHIPPED = re.compile(r"/(tests?|testdata|fixtures|e2e|docs?|node_modules|vendor|\.[^/]+)/")


class LocalFiles:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._tree = code.tree
        self._quoted = cache(lambda file: _QUOTED_FILE.findall(code.tree.text(file)))

    def of(self, deployed: Deployed) -> list[str]:
        """Those named for it or by its code, and those beside it. An example stands in for an absent one."""
        start, home = _start(deployed), deployed.sources[0].home
        own = "".join(numbered_words(deployed.name))
        files = [
            file
            for file, folder, subject in self._candidates
            if (
                subject in ("", "app", "application", "appsettings")
                and folder in (start, home, f"{home}/src/main")
            )
            or (subject == own and (f"{start}/".startswith(f"{folder}/") or folder == f"{home}/src/main"))
        ]
        files += self._named_in_code(deployed)
        chosen = {without_example_mark(file): file for file in files}
        return [file for real, file in chosen.items() if real == file or real not in self._tree] + [
            real for real, file in chosen.items() if real != file and real in self._tree
        ]

    def _named_in_code(self, deployed: Deployed) -> Iterator[str]:
        """From where it may be started, or from the code that embeds it. Only code about settings is read."""
        starts = list(folders_above(f"{_start(deployed)}/"))
        for file in filter(self._code.is_source, deployed.files):
            is_about_settings = file in deployed.entries or not _CONFIG_WORDS.isdisjoint(numbered_words(file))
            for path in self._quoted(file) if is_about_settings else ():
                keys = (self._tree.join(folder, path) for folder in (*starts, posixpath.dirname(file)))
                if key := next((key for key in keys if key in self._by_real_name), None):
                    yield self._by_real_name[key]

    @cached_property
    def _by_real_name(self) -> dict[str, str]:
        files = (file for file, *_ in self._candidates if not _NOT_SETTINGS.search(posixpath.basename(file)))
        return {without_example_mark(file): file for file in files}

    def is_anothers(self, file: str, deployed: Deployed) -> bool:
        """Programs that share a folder do not share what is named for one, or lies beside its entry."""
        start = _start(deployed)
        return any(
            _subject(file) == "".join(numbered_words(other.name))
            or (file.startswith(f"{_start(other)}/") and not f"{start}/".startswith(f"{_start(other)}/"))
            for other in deployed.site.built_from.get(deployed.sources[0].home, ())
            if other is not deployed
        )

    @cached_property
    def _candidates(self) -> list[tuple[str, str, str]]:
        """Each file with the folder that it configures, and what it is named for."""
        patterns = [f"*.{extension}{mark}" for extension in _EXTENSIONS for mark in ("", ".*")]
        candidates = []
        for file in sorted(set(self._tree.named(*patterns))):
            if without_example_mark(file).endswith(_EXTENSIONS) and not _NOT_SHIPPED.search(file):
                folder = posixpath.dirname(file)
                is_inner = posixpath.basename(folder) in _CONFIG_FOLDERS and split_key(folder)[1]
                candidates.append((file, posixpath.dirname(folder) if is_inner else folder, _subject(file)))
        return candidates


def _start(deployed: Deployed) -> str:
    return posixpath.dirname(deployed.entries[0]) if deployed.entries else deployed.sources[0].home


def _subject(file: str) -> str:
    """`relay` for `relay-config.sample.toml`, and nothing for `cfg.json`."""
    said = numbered_words(posixpath.basename(without_example_mark(file)).rpartition(".")[0])
    if _CONFIG_WORDS.isdisjoint(said) and _STAGE_WORDS.issuperset(said):
        return "".join(said) or "."
    return "".join(word for word in said if word not in _CONFIG_WORDS | _STAGE_WORDS)
