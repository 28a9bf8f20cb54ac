"""The contents of kg.toml. Its paths are relative to the first root."""

from typing import Any, Literal

import msgspec

Role = Literal["production", "test", "example", "migration", "generated", "vendored", "legacy"]


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class ScanSettings(_Table, frozen=True):
    include: list[str] = []  # Patterns, as in .gitignore, of files to read although git ignores them.
    exclude: list[str] = []
    follow_links: bool = False
    max_file_bytes: int = 2_000_000


class RenderSettings(_Table, frozen=True):
    fetch: bool = False  # Whether Helm and Kustomize may download what a chart or an overlay names.


class ServiceSettings(_Table, frozen=True):
    source: str  # The folder that the service is built from.
    entry: str = ""  # The file that it starts in.


class FlagSettings(_Table, frozen=True):
    helpers: list[str] = []  # A team's own functions that take a flag's key first.


class CheckSettings(_Table, frozen=True):
    accept: dict[str, str] = {}  # A finding's id, or a glob of ids, with the reason for accepting it.


class DependencySettings(_Table, frozen=True):
    declare: list[str] = []  # Services or hosts that it needs, although no file shows it.
    deny: list[str] = []
    environments: list[str] = []  # Where this holds. Empty for all.


class Settings(_Table, frozen=True):
    environments: dict[str, dict[str, Any]] = {}  # Each format reads its own entry.
    roles: dict[Role, list[str]] = {}  # Patterns, as in .gitignore.
    services: dict[str, ServiceSettings] = {}
    dependencies: dict[str, DependencySettings] = {}
    # Values for all environments, and a table of them under the name of each that has its own.
    holes: dict[str, str | dict[str, str]] = {}
    libraries: dict[str, dict[str, Any]] = {}  # Each role reads its own rows.
    scan: ScanSettings = ScanSettings()
    render: RenderSettings = RenderSettings()
    flags: FlagSettings = FlagSettings()
    check: CheckSettings = CheckSettings()
