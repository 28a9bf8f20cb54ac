"""The configuration that one service ends up with."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import get_args

from msgspec.structs import replace

from graph_model.deployment import UNKNOWN
from infra_parsers.app_config import profiles, spring
from infra_parsers.app_config.model import ConfigFile, Entry, Kind, canonical, host_of, variable_names
from infra_parsers.app_config.placeholders import substitute
from infra_parsers.app_config.proxies.nginx import resolve_upstreams

_MAX_CHAIN = 20  # Of keys that refer to one another.
_LAID_OVER: tuple[Kind, ...] = ("dotenv", "spring", "appsettings", "layered")


def effective(
    files: Sequence[ConfigFile],
    variables: Mapping[str, str | None],
    environment: str,
    command: Sequence[str] = (),
) -> list[Entry]:
    """Profiles chosen, overrides applied and placeholders expanded. Among equals, a later file wins.

    A variable whose value is None is set to something unknown. `command` may hold Spring's options.
    """
    known = {name: UNKNOWN if value is None else value for name, value in variables.items()}
    found: list[Entry] = []
    for kind in get_args(Kind):
        own = [file for file in files if file.kind == kind and not file.example]
        entries = _Layers(kind, known, command).entries(own, environment) if own else []
        if kind == "dotenv":
            known = {entry.key: entry.value for entry in entries} | known
        found += resolve_upstreams(entries) if kind == "nginx" else entries
    return found


def spring_values(
    files: list[ConfigFile], variables: Mapping[str, str | None], command: Sequence[str], keys: Set[str]
) -> list[Entry]:
    """As `effective`, for Spring's files and only these canonical keys."""
    known = {name: UNKNOWN if value is None else value for name, value in variables.items()}
    return _Layers("spring", known, command).entries(files, "", keys)


class _Layers:
    """The files of one kind, under one service's variables."""

    def __init__(self, kind: Kind, variables: Mapping[str, str], command: Sequence[str]) -> None:
        self._kind = kind
        self._variables = variables
        self._any_case = (
            {name.upper(): name for name in variables} if kind in ("spring", "appsettings") else {}
        )
        self._options = spring.options(variables, command) if kind == "spring" else {}
        self._bound: dict[str, str] = {}  # Variables that a file binds to keys.
        self._merged: dict[str, Entry] = {}
        self._resolved: dict[Entry, Entry] = {}

    def entries(self, files: list[ConfigFile], environment: str, keys: Set[str] | None = None) -> list[Entry]:
        if self._kind == "spring":
            files = spring.select(files, self._variables, self._values_in)
        elif self._kind == "appsettings":
            files = profiles.by_dotnet_environment(files, self._variables)
        else:
            files = profiles.by_selector(files, self._variables, environment)
        if self._kind not in _LAID_OVER:
            return [self._resolve(entry) for file in files for entry in file.entries]
        self._merge(files)
        return [
            self._resolve(entry)
            for entry in self._merged.values()
            if keys is None or self._list_of(entry.key) in keys
        ]

    def _merge(self, files: Iterable[ConfigFile]) -> None:
        self._merged, self._resolved = {}, {}
        for file in files:
            # A list replaces an earlier one whole. appsettings keys have no brackets: .NET merges by index.
            lists = {self._list_of(entry.key) for entry in file.entries}
            self._merged = {
                key: entry for key, entry in self._merged.items() if self._list_of(entry.key) not in lists
            }
            self._merged.update((self._identity(entry.key), entry) for entry in file.entries)
        for read in (read for file in files for read in file.reads):
            if read.overrides and read.name in self._variables:
                self._bound[read.key] = read.name
                self._merged.setdefault(read.key, Entry(read.key, "", read.place))

    def _values_in(self, files: list[ConfigFile], key: str) -> list[str]:
        if override := self._override(key):
            return [override[0]]
        self._merge(files)
        wanted = self._identity(key)
        return [
            self._resolve(entry).value
            for entry in self._merged.values()
            if self._list_of(entry.key) == wanted
        ]

    def _resolve(self, entry: Entry, chain: tuple[str, ...] = ()) -> Entry:
        if override := self._override(entry.key):
            return Entry(
                entry.key, override[0], entry.place, tuple(filter(None, override[1:])), overridden=True
            )
        used: list[str] = []
        chain = (*chain, self._identity(entry.key))

        def lookup(name: str) -> str | None:
            if given := self._override(name) or self._variable([name]):
                used.append(given[1])
                return given[0]
            key = self._identity(name)
            if key not in self._merged or key in chain or len(chain) > _MAX_CHAIN:
                return None
            other = self._resolve(self._merged[key], chain)
            used.extend(other.variables)
            return other.value

        if entry not in self._resolved:
            value = substitute(entry.value, self._kind, lookup)
            variables = tuple(dict.fromkeys(filter(None, used)))
            routes = (
                replace(route, host=host_of(substitute(route.host, self._kind, lookup)))
                for route in entry.routes
            )
            self._resolved[entry] = Entry(entry.key, value, entry.place, variables, routes=tuple(routes))
        return self._resolved[entry]

    def _override(self, key: str) -> tuple[str, str] | None:
        """The value that is given to a key from outside, and the variable that gives it."""
        names = [self._bound[key]] if key in self._bound else variable_names(key, self._kind)
        return self._options.get(canonical(key)) or self._variable(names)

    def _variable(self, names: Sequence[str]) -> tuple[str, str] | None:
        spellings = (self._any_case.get(name.upper(), name) for name in names)
        return next(((self._variables[name], name) for name in spellings if name in self._variables), None)

    def _identity(self, key: str) -> str:
        return (
            canonical(key) if self._kind == "spring" else key.lower() if self._kind == "appsettings" else key
        )

    def _list_of(self, key: str) -> str:
        return self._identity(re.split(r"\[\d", key)[0] if "[" in key else key)
