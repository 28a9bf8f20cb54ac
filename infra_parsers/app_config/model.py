"""What every configuration file is reduced to. Values here are not redacted."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import msgspec

from graph_model.place import Place

# Files of the first four kinds are laid over others of their kind. The rest stand alone.
Kind = Literal["dotenv", "spring", "appsettings", "layered", "nginx", "caddy", "haproxy", "envoy", "plain"]
PathMatch = Literal["exact", "prefix", "regex"]


class Route(msgspec.Struct, frozen=True):
    """Some of the requests that come to a reverse proxy."""

    host: str = ""  # Empty for any.
    path: str = "/"
    match: PathMatch = "prefix"


class Entry(msgspec.Struct, frozen=True):
    key: str  # `a.b[0].c`, or `A:B:0:C` in appsettings.
    value: str
    place: Place
    variables: tuple[str, ...] = ()  # The environment variables that an effective value came from.
    overridden: bool = False  # Whether a variable replaced what the file says.
    routes: tuple[Route, ...] = ()  # The requests that a reverse proxy sends to this address.


class Read(msgspec.Struct, frozen=True):
    """An environment variable that a file names."""

    name: str
    default: str | None
    place: Place
    key: str
    overrides: bool = False  # Whether, when set, it replaces the value that other files give the key.


class ConfigFile(msgspec.Struct):
    """A file, or one document or section of it that has a condition of its own."""

    place: Place
    kind: Kind
    profile: str = ""  # Empty when it always applies.
    example: bool = False  # It shows what to set, and sets nothing.
    entries: list[Entry] = []
    reads: list[Read] = []
    activation: str = ""  # A Spring document's profile expression, such as `prod & !eu`.
    rank: int = 0  # Among files of one kind and profile, the higher wins.
    external: bool = False  # It lies outside the program's package, so it wins over what is packaged.
    served: bool = False  # A configuration server hands it over, so it wins over the service's own.


def host_of(address: str) -> str:
    """Of one that a proxy serves. Empty for `:80`, which takes any host."""
    return re.sub(r"^\w+://|:(\d+|<unknown>)$", "", address)


@lru_cache(maxsize=1 << 14)
def canonical(key: str) -> str:
    """The form in which spellings of one key are equal: `a.myKey[0]`, `a.my-key.0` and `A:My_Key:0`."""
    return re.sub(r"[-_\]]", "", re.sub(r"__|[:\[]", ".", key)).lower()


@lru_cache(maxsize=1 << 14)
def variable_names(key: str, kind: Kind) -> Sequence[str]:
    """The environment variables that the framework lets override a key, the usual spelling first."""
    if kind == "appsettings":
        return [prefix + key.replace(":", "__") for prefix in ("", "ASPNETCORE_", "DOTNET_")] + [key]
    if kind == "spring":
        name = re.sub(r"[.\[]", "_", key.replace("]", ""))
        dashed = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", name)
        return list(dict.fromkeys([name.replace("-", "").upper(), dashed.replace("-", "_").upper(), key]))
    return [key] if kind == "dotenv" else []
