"""Services as linking knows them: each with its source, its effective settings and what they name."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import msgspec

from graph_model.deployment import UNKNOWN, Environment, Link, Mount, Service, Setting
from graph_model.findings import Finding, Severity
from graph_model.graph import Confidence
from graph_model.ids import service_id
from graph_model.place import Place
from graph_model.usage import EnvRead
from infra_parsers.app_config import Entry
from ingest.link.deployment.addresses import Address, addresses_in
from ingest.link.deployment.entries import command_of, split_words
from ingest.link.deployment.hosts import Hosts, Match
from ingest.link.deployment.names import relax
from ingest.link.deployment.references import Kept, References
from ingest.link.deployment.sources import Source

Use = Literal["code", "config", "declared"]
_CONTEXT_KEYS = (
    "server.servlet.context-path", "spring.mvc.servlet.path", "spring.webflux.base-path",
    "micronaut.server.context-path", "quarkus.http.root-path",
)  # fmt: skip
_BULK_ORIGINS = ("configmap", "secret", "env_file")


class Step(msgspec.Struct, frozen=True):
    """One link in a chain of evidence."""

    step: Literal[
        "set", "value", "reference", "stored", "route", "read", "default", "literal", "config", "command",
        "declared",
    ]  # fmt: skip
    via: str
    place: Place
    value: str = ""


@dataclass
class Lead:
    """One reason to believe that a service needs another."""

    address: Address | None  # None when the deployment names the target outright.
    match: Match
    use: Use
    steps: list[Step]
    setting: Setting | None = None
    counts: bool = True  # False when the service is merely handed the address along with others.
    kept: Kept | None = None  # When its target is known only by the secret that holds its address.
    is_telemetry: bool = False

    @property
    def via(self) -> str:
        return self.steps[0].via


@dataclass(eq=False)
class Deployed:
    """A service in one environment."""

    site: Site
    service: Service
    sources: list[Source] = field(default_factory=list)
    files: dict[str, Confidence] = field(default_factory=dict)  # The keys of what it runs.
    entries: list[str] = field(default_factory=list)  # Those that it starts in.
    arguments: list[str] = field(default_factory=list)  # The words that may choose a subcommand.
    script_arguments: dict[str, list[str]] = field(default_factory=dict)  # Of each shell script among them.
    settings: dict[str, Setting] = field(default_factory=dict)  # Effective and redacted, by name.
    config: list[Setting] = field(default_factory=list)  # What its files say, unless a variable decides it.
    derived: list[Entry] = field(default_factory=list)  # What they make from variables.
    proxied: list[Entry] = field(default_factory=list)  # The servers behind it, if it is a reverse proxy.
    other_files: list[Mount] = field(default_factory=list)  # Scripts, and configuration of no known format.
    reads: list[EnvRead] = field(default_factory=list)
    leads: list[Lead] = field(default_factory=list)
    unseen_config: bool = False  # A configuration server gives it files that the workspace lacks.
    has_unjudged_addresses: bool = False  # Many are handed them, and its source cannot say if it uses them.
    examples: dict[str, Setting] = field(default_factory=dict)  # What examples of absent env files say.
    example_config: list[Setting] = field(default_factory=list)  # And those of absent mounted files.
    ports: list[int] = field(default_factory=list)  # On the host, for one that runs there.
    libraries: dict[str, Place] = field(default_factory=dict)  # With its annotations, in lower case.
    exclusions: set[str] = field(default_factory=set)  # The auto-configurations that its code turns off.
    follows_imports: bool = False  # It runs only what its entries lead to.
    is_implied: bool = False  # No file declares it. It exists because something needs it.
    is_backdrop: bool = False  # It is there only so that others can lead to it. See `Backdrop`.

    @cached_property
    def id(self) -> str:
        return service_id(self.site.name, self.service.address)

    @property
    def name(self) -> str:
        return self.service.name

    @property
    def may_have_unseen_addresses(self) -> bool:
        """In a cluster, what is not seen is a Secret, which as often leads to something elsewhere."""
        return self.unseen_config or (self.service.unseen_settings and self.site.is_local)

    @cached_property
    def started_symbols(self) -> set[str]:
        """The `handler` of `app.handler`, and the `api` of `app:api`."""
        words = [word for s in self.sources for word in split_words([s.container.handler, *command_of(s)])]
        return {named[1] for word in words if (named := re.search(r"\w(?:\.|:+)(\w+)$", word))}

    @cached_property
    def context_path(self) -> str:
        """What its server puts before every route."""
        derived = {relax(entry.key): entry.value for entry in self.derived}
        given = ((self.setting(key, relaxed=True), derived.get(relax(key), "")) for key in _CONTEXT_KEYS)
        paths = (
            path or (setting and (UNKNOWN if setting.value is None else setting.value))
            for setting, path in given
        )
        return "".join(f"/{path.strip('/')}" for path in paths if path and path.strip("/"))

    def setting(self, name: str, relaxed: bool = False) -> Setting | None:
        """The variable of this name; with relaxed binding, any spelling of it, or else a key of its files."""
        return self.settings.get(name) or (self._spellings.get(relax(name)) if relaxed else None)

    def settings_for(self, read: EnvRead) -> list[Setting]:
        if read.prefix:
            start = read.name.upper()
            return [setting for name, setting in self.settings.items() if name.upper().startswith(start)]
        setting = self.setting(read.name, read.relaxed)
        return [setting] if setting else []

    def readers(self, setting: Setting) -> list[EnvRead]:
        return self._readers.get((setting.container, setting.name), [])

    def points_to(self, name: str, relaxed: bool = False) -> list[Deployed]:
        """The services that a variable's value names, or its default in code when it is unset."""
        return self.site.at(
            [target for lead in self.leads_of(name, relaxed) for target in lead.match.targets]
        )

    def leads_of(self, name: str, relaxed: bool = False) -> list[Lead]:
        setting = self.setting(name, relaxed)
        return [lead for lead in self.leads if (lead.setting is setting if setting else lead.via == name)]

    def named_by(self, text: str, name: str = "address") -> list[Deployed]:
        """The services that a URL, host, ARN or queue name means from here. `name` is what holds the text."""
        matches = [self.site.hosts.resolve(address, self.service) for address in addresses_in(text, name)]
        return self.site.at([target for match in matches for target in match.targets])

    def finding(self, rule: str, severity: Severity, subject: str, message: str, place: Place) -> Finding:
        return Finding(rule, severity, self.name, subject, message, place, self.site.name)

    @cached_property
    def _spellings(self) -> dict[str, Setting]:
        return {relax(setting.name): setting for setting in (*self.config, *self.settings.values())}

    @cached_property
    def _readers(self) -> dict[tuple[str, str], list[EnvRead]]:
        found: dict[tuple[str, str], list[EnvRead]] = {}
        for read in self.reads:
            for setting in self.settings_for(read):
                found.setdefault((setting.container, setting.name), []).append(read)
        return found


class Site:
    """An environment with its services, by address. Outside hosts join them as they are met."""

    def __init__(self, environment: Environment) -> None:
        self.name = environment.name
        self.parts = environment.parts
        self.deployment = environment.deployment
        self.hosts = Hosts(self.deployment)
        self.references = References(self.deployment)
        self.links: dict[str, list[Link]] = {}  # By their source.
        for link in self.deployment.links:
            self.links.setdefault(link.source, []).append(link)
        self.services = {service.address: Deployed(self, service) for service in self.deployment.services}

    @property
    def is_local(self) -> bool:
        """Whether it is one system on one machine, and no cluster or account that many share."""
        return all(part.format in ("compose", "projects", "flags") for part in self.parts)

    def at(self, addresses: list[str]) -> list[Deployed]:
        return [self.services[address] for address in dict.fromkeys(addresses) if address in self.services]

    @cached_property
    def built_from(self) -> dict[str, list[Deployed]]:
        """By each folder, the services whose source it is. To be asked for only once those are known."""
        services: dict[str, list[Deployed]] = {}
        for deployed in self.services.values():
            for source in deployed.sources:
                services.setdefault(source.home, []).append(deployed)
        return services

    @cached_property
    def handouts(self) -> dict[object, list[tuple[Deployed, Setting]]]:
        """All effective settings by `handout`. To be asked for only once they are known."""
        receivers: dict[object, list[tuple[Deployed, Setting]]] = {}
        for deployed in self.services.values():
            for name, setting in deployed.settings.items():
                if name == setting.name:
                    receivers.setdefault(handout(setting), []).append((deployed, setting))
        return receivers


def origin_of(setting: Setting) -> Place:
    """The line that a user would change."""
    return setting.via[0] if setting.via and setting.origin in _BULK_ORIGINS else setting.place


def handout(setting: Setting) -> object:
    """What the settings have in common that one line gives to several services."""
    sources = (*setting.refers_to, *(reference.name for reference in setting.references))
    return setting.name, origin_of(setting), setting.value, sources


@dataclass
class Topology:
    """What later linking stages ask of the deployment."""

    sites: list[Site]

    @property
    def services(self) -> list[Deployed]:
        return [deployed for site in self.sites for deployed in site.services.values()]

    @property
    def examined(self) -> list[Deployed]:
        return [deployed for deployed in self.services if not deployed.is_backdrop]

    def running(self, file: str) -> list[Deployed]:
        """The services that run the file with this key, in every environment."""
        return self._running.get(file, [])

    @cached_property
    def _running(self) -> dict[str, list[Deployed]]:
        found: dict[str, list[Deployed]] = {}
        for deployed in self.services:
            for file in deployed.files:
                found.setdefault(file, []).append(deployed)
        return found
