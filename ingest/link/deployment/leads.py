"""Every reason to believe that one service needs another."""

import re
from collections.abc import Iterator

from graph_model.deployment import UNKNOWN, Link
from graph_model.place import Place
from graph_model.secrets import redact_text
from graph_model.usage import AddressLiteral
from ingest.link.deployment.addresses import addresses_in
from ingest.link.deployment.api_clients import client_leads
from ingest.link.deployment.awareness import Awareness
from ingest.link.deployment.code import Code
from ingest.link.deployment.command_leads import CommandLeads
from ingest.link.deployment.evidence import configured, doubted, matches, where_read, where_set
from ingest.link.deployment.hosts import Match
from ingest.link.deployment.model import Deployed, Lead, Step
from ingest.link.deployment.names import names_address, relax, words
from ingest.link.deployment.proxies import through_proxies
from ingest.link.deployment.secret_leads import whole_secret_leads
from ingest.link.deployment.variable_leads import VariableLeads
from ingest.link.deployment.vendors import (
    CONNECTING_CALL,
    HOST_TAKING_CALL,
    TALKING_CALL,
)

_READ_BY_ORMS = ("DATABASE_URL", "REDIS_URL", "DB_HOST")
_DIRECTIVE = re.compile(r"""[\s-]*["']?([\w.-]+)["']?\s*(?:=>|[=:\s])\s*["']?(.*?)["';,]*\s*""")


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
        leads = [
            *VariableLeads(deployed, self._code, self._awareness).find(),
            *whole_secret_leads(deployed),
            *self._from_config(),
            *self._from_defaults(),
            *self._from_examples(),
            *self._from_literals(),
            *client_leads(deployed, self._code),
            *CommandLeads(deployed, self._code).find(),
            *self._from_other_files(),
            *map(self._from_link, deployed.site.links.get(deployed.service.address, ())),
        ]
        leads = list(through_proxies(deployed, leads))
        for lead in leads:
            if rule := lead.match.rule:
                lead.steps = [*lead.steps, Step("route", rule.path or "/", rule.place)]
        return leads

    def _from_config(self) -> Iterator[Lead]:
        for setting in self._deployed.config:
            readers = self._deployed.readers(setting)
            steps = [
                Step("config", setting.name, setting.place, setting.value or ""),
                *where_read(self._code, readers),
            ]
            for address, match in configured(
                self._deployed, setting.value or "", setting.name, names_address(setting.name)
            ):
                yield Lead(address, match, "code" if readers else "config", steps, setting)
        for setting in self._deployed.example_config:
            steps = [Step("config", setting.name, setting.place, setting.value or "")]
            for address, match in matches(self._deployed, setting.value or "", setting.name, outside=False):
                if match.targets:
                    yield Lead(address, doubted(match), "config", steps)
        for entry in self._deployed.derived:
            given = [one for name in entry.variables if (one := self._deployed.setting(name, True))]
            for address, match in configured(
                self._deployed, entry.value, entry.key, names_address(entry.key)
            ):
                cause = next((s for s in given if address.host in (s.value or "").lower()), None)
                steps = [
                    *(where_set(cause) if cause else ()),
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
                for address, match in matches(
                    self._deployed, read.default, read.name, names_address(read.name)
                ):
                    yield Lead(address, match, "config" if is_script else "code", [step])

    def _from_examples(self) -> Iterator[Lead]:
        """Developers copy an example to the env file that git ignores, and mostly leave its hosts alone."""
        deployed = self._deployed
        names = {relax(read.name) for read in deployed.reads}
        for name, example in deployed.examples.items():
            is_read = relax(name) in names or (deployed.service.on_host and name in _READ_BY_ORMS)
            given = deployed.setting(name)
            is_open = given is None or UNKNOWN in (UNKNOWN if given.value is None else given.value)
            if is_open and example.value and (self._awareness.may_use(deployed, given) if given else is_read):
                step = Step("default", name, example.place, example.value)
                for address, match in matches(deployed, example.value, name, outside=False):
                    if match.targets or match.undeclared:
                        yield Lead(address, doubted(match), "code", [step])

    def _from_literals(self) -> Iterator[Lead]:
        defaults = {(read.place.file, read.default) for read in self._deployed.reads}
        for file in filter(self._is_live, self._deployed.files):
            for literal in self._literals.get(file, ()):
                call, name = _call_and_name(literal)
                if literal.kind != "address" or (file, literal.text) in defaults or TALKING_CALL.search(call):
                    continue
                is_called = bool(CONNECTING_CALL.search(call)) or (not call and _names_api(literal.context))
                for address, match in matches(self._deployed, literal.text, name, is_called):
                    # Like an outside host, the system's own public one is often just a link for a person.
                    if not is_called and self._is_public(match):
                        continue
                    if not self._is_unused_constant(literal) and not self._is_page(literal, match):
                        via, text = literal.context or literal.callee, redact_text(literal.text)
                        step = Step("literal", via, literal.place, text)
                        yield Lead(
                            address, doubted(match) if address.form == "word" else match, "code", [step]
                        )

    def _is_page(self, literal: AddressLiteral, match: Match) -> bool:
        """Whether it is the address of a front end's development server, which only browsers open."""
        is_front_end = bool(match.targets) and self._hosts.machine.browsers.issuperset(match.targets)
        return is_front_end and not match.endpoint and "/api" not in literal.text

    def _is_unused_constant(self, literal: AddressLiteral) -> bool:
        """A shared module lists the names of all services, of which this one uses a few."""
        file, deployed = literal.place.file, self._deployed
        is_own = any(file.startswith(f"{source.home}/") for source in deployed.sources)
        if is_own or literal.callee or not literal.context.isupper():
            return False
        texts = map(self._code.tree.text, filter(self._code.is_source, deployed.files))
        return sum(text.count(literal.context) for text in texts) < 2

    def _is_public(self, match: Match) -> bool:
        targets = self._deployed.site.at(list(match.targets))
        is_named_outside = match.endpoint is not None and not match.endpoint.local_hosts
        return bool(match.rule) or (is_named_outside and any(t.service.kind == "gateway" for t in targets))

    def _is_live(self, file: str) -> bool:
        return self._code.is_source(file) and self._code.role(file) not in (
            "generated",
            "vendored",
            "migration",
        )

    def _from_other_files(self) -> Iterator[Lead]:
        """In an unknown format, an outside host counts only if it is mounted, under a telling key."""
        for mount in self._deployed.other_files:
            text = self._code.tree.text(mount.place.file) if mount.text is None else mount.text
            is_script = (
                mount.place.file in self._deployed.script_arguments
            )  # Its queues are read with the command.
            is_mounted = mount in self._deployed.service.mounts
            for number, line in enumerate(text.split("\n"), max(mount.place.line, 1)):
                if len(line) > 500 or line.lstrip().startswith(("#", ";", "//", "echo ")):
                    continue
                directive = _DIRECTIVE.fullmatch(line)
                name, value = directive.groups() if directive else ("", line)
                outside = is_mounted and not is_script and names_address(name)
                search = configured if outside else matches
                for address, match in search(self._deployed, value, name, outside):
                    step = Step("config", name or mount.target, Place(mount.place.file, number), address.host)
                    is_outside = outside and (match.outside or match.undeclared) and address.form != "word"
                    if is_outside or (match.targets and not (is_script and "queue" in address.kinds)):
                        yield Lead(address, doubted(match), "config", [step])

    def _from_link(self, link: Link) -> Lead:
        targets = self._hosts.declared_by(link.target)
        return Lead(None, Match(tuple(targets)), "declared", [Step("declared", link.via, link.place)])


def may_lead(literal: AddressLiteral) -> bool:
    """In any deployment. Most words are given to nothing that takes an address."""
    return literal.kind != "address" or bool(addresses_in(literal.text, _call_and_name(literal)[1]))


def _call_and_name(literal: AddressLiteral) -> tuple[str, str]:
    """The words of the call that it is given to, and the name that says what it is."""
    call = " ".join(words(literal.callee.rpartition(".")[2]))
    takes_host = HOST_TAKING_CALL.search(call) and not names_address(literal.context)
    return call, "endpoint" if takes_host and literal.context in ("", "name", "value") else literal.context


def _names_api(name: str) -> bool:
    """A URL that is only stored somewhere is as likely a link for a person to follow."""
    return names_address(name) and not {"api", "base", "endpoint", "host", "server", "service"}.isdisjoint(
        words(name)
    )
