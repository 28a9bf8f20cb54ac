"""The services that a service's variables lead to."""

import re
from collections.abc import Iterator
from functools import cached_property

from graph_model.deployment import UNKNOWN, Setting
from graph_model.holes import unnamed
from graph_model.secrets import REDACTED
from graph_model.usage import EnvRead
from infra_parsers import app_config, images
from ingest.link.deployment import backing
from ingest.link.deployment.addresses import MAX_TEXT, Address, addresses_in
from ingest.link.deployment.awareness import Awareness, receivers
from ingest.link.deployment.code import Code
from ingest.link.deployment.evidence import configured, doubted, title, where_read, where_set
from ingest.link.deployment.hosts import Match
from ingest.link.deployment.model import Deployed, Lead, Step, Use
from ingest.link.deployment.names import is_dialled, names_address, port_name
from ingest.link.deployment.references import kept_by, kept_resource
from ingest.link.deployment.vendors import (
    READ_BY_LIBRARIES,
)

_FEW_IMAGES = 5
_SHOWN = re.compile(r"public|domain|site|page|image|scope|claim|contact|entity|agent|_id$", re.IGNORECASE)
_STORES = ("database", "cache", "broker")


class VariableLeads:
    def __init__(self, deployed: Deployed, code: Code, awareness: Awareness) -> None:
        self._deployed = deployed
        self._code = code
        self._awareness = awareness
        self._hosts = deployed.site.hosts

    def find(self) -> list[Lead]:
        return [lead for setting in self._deployed.settings.values() for lead in self._from_variable(setting)]

    def _from_variable(self, setting: Setting) -> Iterator[Lead]:
        found = list(self._meanings(setting))
        if not found:
            return
        readers = self._deployed.readers(setting)
        is_shared = len(receivers(self._deployed, setting)) > 1
        counts = not is_shared or self._may_use(setting)
        for lead in found:
            lead.steps = [*where_set(setting), *lead.steps, *where_read(self._code, readers)]
            lead.use, lead.setting, lead.counts = self._use(setting, readers), setting, counts
            if counts and is_shared and lead.use == "declared" and not self._deployed.sources:
                self._doubt_handout(lead, setting)
            yield lead

    def _doubt_handout(self, lead: Lead, setting: Setting) -> None:
        """With no source to tell, of the addresses that many programs are handed only a store's is likely."""
        lead.match = doubted(lead.match)
        targets = self._deployed.site.at(list(lead.match.targets))
        is_store = backing.by_name(setting.name) or any(t.service.kind in _STORES for t in targets)
        is_likely = is_store or setting.picked
        if not is_likely and self._awareness.images_given(self._deployed, setting) > _FEW_IMAGES:
            lead.counts = False
            self._deployed.has_unjudged_addresses = True

    def _meanings(self, setting: Setting) -> Iterator[Lead]:
        """From its own value, from what is written where it is taken from, or else from its kind alone."""
        value = setting.pattern or setting.value or ""
        is_address = names_address(setting.name)
        leads = list(self._in_value(setting, value, setting.refers_to, is_address))
        values = [value]
        for written in self._deployed.site.references.written(setting):
            last = written.chain[-1]
            values.append(last.value or "")
            steps = [
                Step("stored", title(one.reference), one.reference.place, unnamed(one.value or ""))
                for one in written.chain
            ]
            for lead in self._in_value(setting, values[-1], last.refers_to, is_address):
                lead.steps, lead.match = steps, lead.match if written.is_sure else doubted(lead.match)
                leads.append(lead)
        yield from leads
        targets = [target for lead in leads for target in lead.match.targets]
        is_found = not self._are_secrets(targets) or any(_has_host(text, setting.name) for text in values)
        if is_found:
            return
        kept = kept_by(setting, next(filter(backing.by_scheme, values), ""))
        if not kept and setting.value != "" and set(map(unnamed, values)) <= {"", UNKNOWN, REDACTED}:
            kept = kept_resource(setting)
        if kept:
            yield Lead(None, Match(confidence="inferred"), "declared", [], kept=kept)

    def _are_secrets(self, addresses: list[str]) -> bool:
        return all(target.service.kind == "secret" for target in self._deployed.site.at(addresses))

    def _in_value(self, setting: Setting, value: str, made_from: list[str], outside: bool) -> Iterator[Lead]:
        if targets := [target for resource in made_from for target in self._hosts.declared_by(resource)]:
            yield Lead(None, Match(tuple(dict.fromkeys(targets))), "declared", [])
            if not (setting.references and self._are_secrets(targets)):
                return
        if value == REDACTED:
            return
        is_guess = not outside and self._may_call(setting, value)
        whole = dict(configured(self._deployed, value, setting.name, outside or is_guess))
        for address, match in whole.items():
            match = doubted(match) if is_guess and match.outside and not match.endpoint else match
            yield Lead(self._with_port(address, setting.name), match, "declared", [])
        for entry in _entries_in(setting, value):
            for address, match in configured(
                self._deployed, entry.value, entry.key, names_address(entry.key)
            ):
                if address not in whole:
                    yield Lead(address, match, "declared", [])

    def _may_call(self, setting: Setting, value: str) -> bool:
        """With no source to say otherwise, a program is given a URL in order to call it."""
        is_url = re.fullmatch(r"https?://\S+", value) is not None
        return is_url and not self._deployed.sources and not _SHOWN.search(setting.name)

    def _with_port(self, address: Address, name: str) -> Address:
        """`DB_PORT` completes `DB_HOST`."""
        partner = port_name(name)
        port = self._deployed.setting(partner, relaxed=True) if partner != name else None
        if address.port is None and port:
            is_number = re.fullmatch(r"[0-9]{1,5}", port.value or "")
            return address._replace(port=int(is_number[0]) if is_number else 0)
        return address

    def _use(self, setting: Setting, readers: list[EnvRead]) -> Use:
        if any(self._code.is_source(read.place.file) for read in readers):
            return "code"
        return "config" if readers or READ_BY_LIBRARIES.fullmatch(setting.name) else "declared"

    def _may_use(self, setting: Setting) -> bool:
        """An address that all services are handed is a dependency only of those that may use it."""
        if self._is_store and not self._deployed.readers(setting):
            return False
        return self._awareness.may_use(self._deployed, setting)

    @cached_property
    def _is_store(self) -> bool:
        containers = self._deployed.service.containers
        bases = [
            *(c.image for c in containers if c.role == "main"),
            *(s.image.base for s in self._deployed.sources),
        ]
        return any(kind and kind[0] != "broker" for kind in map(images.classify, bases))


def _entries_in(setting: Setting, value: str) -> list[app_config.Entry]:
    """Of a value that is itself a JSON or YAML document. Any other text has none, and is no fault."""
    is_json = value.lstrip().startswith(("{", "["))
    if len(value) > MAX_TEXT or not (is_json or "\n" in value.strip()) or not is_dialled(setting.name):
        return []
    files = app_config.parse("value.json" if is_json else "value.yaml", setting.place, value, [])
    return [entry for file in files for entry in file.entries]


def _has_host(value: str, name: str) -> bool:
    addresses = addresses_in(unnamed(value), name)
    return any(address.form != "resource" and address.host != REDACTED.lower() for address in addresses)
