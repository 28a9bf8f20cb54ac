"""Every reason to believe that one service needs another."""

import re
from collections.abc import Iterable, Iterator

from graph_model.deployment import Link, Setting
from graph_model.place import Place
from graph_model.secrets import redact_arguments, redact_text
from graph_model.usage import AddressLiteral, EnvRead
from infra_parsers import images
from ingest.link.deployment.addresses import Address, addresses_in
from ingest.link.deployment.awareness import Awareness, receivers
from ingest.link.deployment.code import Code
from ingest.link.deployment.entries import command_of, split_words
from ingest.link.deployment.hosts import Match
from ingest.link.deployment.model import Deployed, Lead, Step, Use
from ingest.link.deployment.names import names_address, words
from ingest.link.deployment.vendors import (
    CONNECTING_CALL,
    HOST_TAKING_CALL,
    MENTIONED_HOSTS,
    READ_BY_LIBRARIES,
    TALKING_CALL,
)

_MOST_READERS = 3  # Shown as evidence for one setting.
_SHORT_OPTIONS = {"-h": "host", "-H": "host"}
_DIRECTIVE = re.compile(r"\s*([\w.-]+)\s*[=:\s]\s*[\"']?(.*?)[\"';]*\s*")


class Leads:
    def __init__(
        self, deployed: Deployed, code: Code, awareness: Awareness, literals: dict[str, list[AddressLiteral]]
    ) -> None:
        self._deployed = deployed
        self._code = code
        self._awareness = awareness
        self._literals = literals
        self._hosts = deployed.site.hosts

    def find(self) -> list[Lead]:
        deployed = self._deployed
        links = [link for link in deployed.site.deployment.links if link.source == deployed.service.address]
        return [
            *(lead for setting in deployed.settings.values() for lead in self._from_variable(setting)),
            *self._from_config(),
            *self._from_defaults(),
            *self._from_literals(),
            *self._from_commands(),
            *self._from_other_files(),
            *map(self._from_link, links),
        ]

    def _matches(self, text: str, name: str, outside: bool) -> Iterator[tuple[Address, Match]]:
        """With `outside`, a host beyond the environment counts too."""
        for address in addresses_in(text, name):
            match = self._hosts.resolve(address, self._deployed.service)
            is_called = outside and not MENTIONED_HOSTS.fullmatch(match.outside)
            if match.targets or match.missing or (match.outside and (is_called or match.endpoint)):
                yield address, match

    def _from_variable(self, setting: Setting) -> Iterator[Lead]:
        found: list[tuple[Address | None, Match]] = [
            (self._with_port(address, setting.name), match)
            for address, match in self._matches(
                setting.value or "", setting.name, names_address(setting.name)
            )
        ]
        made_from = [target for resource in setting.refers_to for target in self._hosts.declared_by(resource)]
        if made_from:
            found = [(None, Match(tuple(dict.fromkeys(made_from))))]
        readers = self._deployed.readers(setting)
        steps = [*_where_set(setting), *self._where_read(readers)]
        for address, match in found:
            yield Lead(address, match, self._use(setting, readers), steps, setting, self._counts(setting))

    def _with_port(self, address: Address, name: str) -> Address:
        """`DB_PORT` completes `DB_HOST`."""
        partner = re.sub(r"(?i)(host(name)?|addr(ess)?|server|url|endpoint)$", "PORT", name)
        port = self._deployed.setting(partner, relaxed=True) if partner != name else None
        if address.port is None and port:
            is_number = re.fullmatch(r"[0-9]{1,5}", port.value or "")
            return address._replace(port=int(is_number[0]) if is_number else 0)
        return address

    def _where_read(self, readers: list[EnvRead]) -> list[Step]:
        ranked = sorted(
            set(readers), key=lambda read: (not self._code.is_source(read.place.file), read.place)
        )
        return [Step("read", read.name, read.place) for read in ranked[:_MOST_READERS]]

    def _use(self, setting: Setting, readers: list[EnvRead]) -> Use:
        if any(self._code.is_source(read.place.file) for read in readers):
            return "code"
        return "config" if readers or READ_BY_LIBRARIES.fullmatch(setting.name) else "declared"

    def _counts(self, setting: Setting) -> bool:
        """An address that all services are handed is a dependency only of those that may use it."""
        if self._deployed.readers(setting) or len(receivers(self._deployed, setting)) < 2:
            return True
        containers = self._deployed.service.containers
        bases = [
            *(c.image for c in containers if c.role == "main"),
            *(s.image.base for s in self._deployed.sources),
        ]
        is_store = any(kind and kind[0] != "broker" for kind in map(images.classify, bases))
        return not is_store and not self._awareness.ignores(self._deployed, setting)

    def _from_config(self) -> Iterator[Lead]:
        for setting in self._deployed.config:
            readers = self._deployed.readers(setting)
            steps = [
                Step("config", setting.name, setting.place, setting.value or ""),
                *self._where_read(readers),
            ]
            for address, match in self._matches(
                setting.value or "", setting.name, names_address(setting.name)
            ):
                yield Lead(address, match, "code" if readers else "config", steps, setting)
        for entry in self._deployed.derived:
            given = [one for name in entry.variables if (one := self._deployed.setting(name, True))]
            for address, match in self._matches(entry.value, entry.key, names_address(entry.key)):
                cause = next((s for s in given if address.host in (s.value or "").lower()), None)
                steps = [
                    *(_where_set(cause) if cause else ()),
                    Step("config", entry.key, entry.place, entry.value),
                ]
                yield Lead(address, match, "config", steps, cause)

    def _from_defaults(self) -> Iterator[Lead]:
        for read in self._deployed.reads:
            is_script = read.via == "shell"
            if not read.default or not (is_script or self._is_live(read.place.file)):
                continue
            if all(setting.origin == "shell" for setting in self._deployed.settings_for(read)):
                step = Step("default", read.name, read.place, read.default)
                for address, match in self._matches(read.default, read.name, names_address(read.name)):
                    yield Lead(address, match, "config" if is_script else "code", [step])

    def _from_literals(self) -> Iterator[Lead]:
        defaults = {(read.place.file, read.default) for read in self._deployed.reads}
        for file in filter(self._is_live, self._deployed.files):
            for literal in self._literals.get(file, ()):
                call, name = _call_and_name(literal)
                if (file, literal.text) in defaults or TALKING_CALL.search(call):
                    continue
                is_called = bool(CONNECTING_CALL.search(call)) or (not call and _names_api(literal.context))
                step = Step(
                    "literal", literal.context or literal.callee, literal.place, redact_text(literal.text)
                )
                for address, match in self._matches(literal.text, name, is_called):
                    yield Lead(address, _doubted(match) if address.form == "word" else match, "code", [step])

    def _is_live(self, file: str) -> bool:
        return self._code.is_source(file) and self._code.role(file) not in (
            "generated",
            "vendored",
            "migration",
        )

    def _from_commands(self) -> Iterator[Lead]:
        sources = {id(source.container): source for source in self._deployed.sources}
        for container in self._deployed.service.containers:
            own = [*container.entrypoint, *container.command]
            source = sources.get(id(container))
            place = container.place or self._deployed.service.place
            if source and not own:
                own, place = redact_arguments(command_of(source)), Place(source.dockerfile)
            for name, value in _options(split_words(own)):
                for address, match in self._matches(value, name, names_address(name)):
                    yield Lead(address, match, "config", [Step("command", name or "command", place, value)])

    def _from_other_files(self) -> Iterator[Lead]:
        """In a format that kg does not know, only what names a deployed service counts."""
        for mount in self._deployed.other_files:
            text = self._code.tree.text(mount.place.file) if mount.text is None else mount.text
            for number, line in enumerate(text.split("\n"), max(mount.place.line, 1)):
                if len(line) > 500 or line.lstrip().startswith(("#", ";", "//", "echo ")):
                    continue
                directive = _DIRECTIVE.fullmatch(line)
                name, value = directive.groups() if directive else ("", line)
                for address, match in self._matches(value, name, outside=False):
                    step = Step("config", name or mount.target, Place(mount.place.file, number), address.host)
                    if match.targets:
                        yield Lead(address, _doubted(match), "config", [step])

    def _from_link(self, link: Link) -> Lead:
        targets = self._hosts.declared_by(link.target)
        return Lead(None, Match(tuple(targets)), "declared", [Step("declared", link.via, link.place)])


def may_lead(literal: AddressLiteral) -> bool:
    """In any deployment. Most words are given to nothing that takes an address."""
    return bool(addresses_in(literal.text, _call_and_name(literal)[1]))


def _call_and_name(literal: AddressLiteral) -> tuple[str, str]:
    """The words of the call that it is given to, and the name that says what it is."""
    call = " ".join(words(literal.callee.rpartition(".")[2]))
    takes_host = HOST_TAKING_CALL.search(call) and not names_address(literal.context)
    return call, "endpoint" if takes_host and literal.context in ("", "name", "value") else literal.context


def _where_set(setting: Setting) -> list[Step]:
    given = Step("set", setting.name, setting.place, setting.value or "")
    return [given, *(Step("value", setting.name, place) for place in setting.via)]


def _doubted(match: Match) -> Match:
    return match._replace(confidence="inferred") if match.confidence == "exact" else match


def _names_api(name: str) -> bool:
    """A URL that is only stored somewhere is as likely a link for a person to follow."""
    return names_address(name) and not {"api", "base", "endpoint", "host", "server", "service"}.isdisjoint(
        words(name)
    )


def _options(arguments: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each value on a command line, with the option that it is given to."""
    option = ""
    for argument in arguments:
        if named := re.fullmatch(r"(-{0,2}[\w.-]+)=(.*)", argument):
            yield named[1], named[2]
        elif not argument.startswith("-"):
            yield _SHORT_OPTIONS.get(option, option), argument
        option = argument if argument.startswith("-") and not named else ""
