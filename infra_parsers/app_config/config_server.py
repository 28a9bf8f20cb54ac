"""Spring Cloud Config: what a server hands out, and what a client asks for."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from glob import escape

from graph_model.deployment import UNKNOWN, Mount
from graph_model.place import Place, Problem
from graph_model.tree import Tree
from infra_parsers.app_config.files import parse
from infra_parsers.app_config.layers import spring_values
from infra_parsers.app_config.model import ConfigFile, Entry, canonical
from infra_parsers.repositories import root_of

_LOCATIONS = "spring.cloud.config.server.native.search-locations"
_GIT = "spring.cloud.config.server.git.uri"
_SEARCH_PATHS = "spring.cloud.config.server.git.search-paths"
_PROFILES = "spring.profiles.active"
_URI = "spring.cloud.config.uri"
_IMPORT = "spring.config.import"
_ENABLED = "spring.cloud.config.enabled"
_DISCOVERY = "spring.cloud.config.discovery.enabled"
_CONFIG_NAME = "spring.cloud.config.name"
_NAME = "spring.application.name"
_KEYS = (_LOCATIONS, _GIT, _SEARCH_PATHS, _PROFILES, _URI, _IMPORT, _ENABLED, _DISCOVERY, _CONFIG_NAME, _NAME)
_RESOURCES = "src/main/resources"
_SERVED_NAME = re.compile(r"(.+)\.(ya?ml|properties)")
_OWN_NAME = re.compile(rf".*/{_RESOURCES}/(?:application|bootstrap)[^/]*")


class CloudConfig:
    """One service's part in it, going by its own files and variables."""

    def __init__(
        self, files: Sequence[ConfigFile], variables: Mapping[str, str | None], command: Sequence[str]
    ) -> None:
        # A variable or an option may set a key that no file has.
        blanks = ConfigFile(Place(""), "spring", entries=[Entry(k, "", Place("")) for k in _KEYS], rank=-1)
        own = [file for file in files if file.kind == "spring" and not file.example]
        self._values: dict[str, list[str]] = {}
        for entry in spring_values([blanks, *own], variables, command, set(map(canonical, _KEYS))):
            key = canonical(re.sub(r"\[\d+\]$", "", entry.key))
            self._values.setdefault(key, []).extend(re.findall(r"[^,\s]+", entry.value))

    def _get(self, key: str) -> list[str]:
        return self._values.get(canonical(key), [])

    @property
    def is_enabled(self) -> bool:
        return "false" not in self._get(_ENABLED)

    @property
    def addresses(self) -> list[str]:
        """Where it looks for a server: none if it is no client, and UNKNOWN if discovery decides."""
        if not self.is_enabled:
            return []
        if "true" in self._get(_DISCOVERY):
            return [UNKNOWN]
        imports = [value.partition("configserver:") for value in self._get(_IMPORT)]
        given = [address for _, marked, address in imports if marked]
        return [*filter(None, given)] or self._get(_URI) or ["http://localhost:8888" for _ in given]

    @property
    def names(self) -> list[str]:
        """Those whose files it is given, lowest precedence first."""
        return list(dict.fromkeys(["application", *(self._get(_CONFIG_NAME) or self._get(_NAME))]))

    @property
    def serves_files(self) -> bool:
        return bool(self._locations or self._get(_GIT))

    @property
    def _is_native(self) -> bool:
        return "native" in self._get(_PROFILES)

    @property
    def _locations(self) -> list[str]:
        if self._get(_GIT) and not self._is_native:
            return []
        return self._get(_LOCATIONS) or (["classpath:/config"] if self._is_native else [])

    def _in_workspace(self, tree: Tree, name: str) -> list[Mount]:
        """The files of a git repository or a folder of the host, where the workspace holds it."""
        is_git = bool(self._get(_GIT)) and not self._is_native
        searched = ["", *self._get(_SEARCH_PATHS)] if is_git else [""]
        held = []
        for location in self._get(_GIT) if is_git else self._locations:
            if (root := _folder_for(tree, location)) is not None:
                paths = (f"{root}/{path.strip('/')}".rstrip("/") for path in searched)
                patterns = [path.replace("{application}", name) for path in paths]
                held += [
                    Mount(file, Place(file))
                    for file in tree.under(root)
                    if _SERVED_NAME.fullmatch(file) and not _OWN_NAME.fullmatch(file)
                    if any(fnmatchcase(posixpath.dirname(file), pattern) for pattern in patterns)
                ]
        return held

    def held(self, tree: Tree, homes: list[str], mounts: list[Mount], name: str = "*") -> list[Mount]:
        """The files in its search locations, for the client of this name or else for any."""
        found: list[Mount] = []
        for location in self._locations:
            scheme, _, path = location.removeprefix("optional:").rpartition(":")
            if scheme != "classpath" and path.startswith("/"):
                folders, offered = ["/" + path.lstrip("/")], mounts
            else:
                roots = [f"{home}/{_RESOURCES}" if scheme == "classpath" else home for home in homes]
                folders = [f"{root}/{path}" for root in roots]
                offered = [Mount(file, Place(file)) for root in roots for file in tree.under(root)]
            patterns = [escape(posixpath.normpath(one)).replace("{application}", name) for one in folders]
            found += [
                mount
                for mount in offered
                if _SERVED_NAME.fullmatch(mount.target) and not _OWN_NAME.fullmatch(mount.target)
                if any(fnmatchcase(posixpath.dirname(mount.target), pattern) for pattern in patterns)
            ]
        return found or self._in_workspace(tree, name)


def _folder_for(tree: Tree, location: str) -> str | None:
    """A root by its remote, or else the only folder that is named like the end of a path."""
    if re.match(r"(https?|ssh|git)://|\w+@", location):
        return root_of(tree, location)
    if "classpath:" in location:
        return None
    ending = "/" + posixpath.basename(location.replace("\\", "/").rstrip("/"))
    served = tree.named("*.yml", "*.yaml", "*.properties")
    folders = {folder for folder in map(posixpath.dirname, served) if f"/{folder}".endswith(ending)}
    return folders.pop() if len(folders) == 1 else None


def read_served(
    tree: Tree, held: list[Mount], names: list[str], problems: list[Problem]
) -> Iterator[ConfigFile]:
    """`NAME.yml` and `NAME-PROFILE.yml`, for each of a client's names."""
    for mount in held:
        stem, extension = posixpath.splitext(posixpath.basename(mount.target))
        fitting = [name for name in names if f"{stem}-".startswith(f"{name}-")]
        if name := max(fitting, key=len, default=""):
            text = tree.text(mount.place.file) if mount.text is None else mount.text
            for file in parse(
                f"application{stem.removeprefix(name)}{extension}", mount.place, text, problems
            ):
                file.served, file.rank = True, 2 * names.index(name) + (extension == ".properties")
                yield file
