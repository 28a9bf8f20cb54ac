"""What all kinds of lead share: the addresses in a text, and the steps that show them."""

import re
from collections.abc import Iterator

from graph_model.deployment import Reference, Setting
from graph_model.holes import unnamed
from graph_model.usage import EnvRead
from ingest.link.deployment import backing
from ingest.link.deployment.addresses import Address, addresses_in
from ingest.link.deployment.code import Code
from ingest.link.deployment.hosts import Match
from ingest.link.deployment.machine import implied_by, is_this_machine
from ingest.link.deployment.model import Deployed, Step
from ingest.link.deployment.names import port_name, relax, words
from ingest.link.deployment.products import drivers_of
from ingest.link.deployment.undeclared import Undeclared, undeclared
from ingest.link.deployment.vendors import (
    MENTIONED_HOSTS,
)

# Unlike a web address, this is never a link for a person, whatever it is kept under.
_SERVER_URL = re.compile(
    r"(jdbc:\w+|postgres(ql)?|mysql|mongodb|rediss?|amqps?|ldaps?|smtps?|nats)(\+\w+)?://"
)
_PRIVATE = re.compile(r"(10|192\.168|172\.(1[6-9]|2\d|3[01]))\.[\d.]+$")
_REGISTRY = {"discovery", "registry"}
_COORDINATORS = {
    "zk": "zookeeper",
    "zookeeper": "zookeeper",
    "etcd": "etcd",
    "consul": "consul",
    "nacos": "nacos",
}
_MOST_READERS = 3  # Shown as evidence for one setting.


def matches(deployed: Deployed, text: str, name: str, outside: bool) -> Iterator[tuple[Address, Match]]:
    """With `outside`, a host beyond the environment counts too."""
    for address in addresses_in(text, name):
        dialled = _with_local_port(address, name, deployed)
        match = deployed.site.hosts.resolve(dialled, deployed.service)
        if (
            deployed.service.on_host
            and is_this_machine(address.host)
            and not (match.targets or match.undeclared)
        ):
            # Its port is given on the command line, but the name that holds the address may tell.
            match = deployed.site.hosts.spoken_of(name) if address.port else match
            if address.port and not match.targets and (registry := _REGISTRY.intersection(words(name)[-2:])):
                match = Match(confidence="inferred", undeclared=Undeclared("workload", min(registry), ""))
        elif deployed.service.on_host and _PRIVATE.match(match.outside) and (server := implied_by(dialled)):
            match = Match(confidence="inferred", undeclared=server)
        elif deployed.service.on_host and address.host == "0.0.0.0":
            match = _dialled_anywhere(deployed, address, name)
        is_called = outside and not MENTIONED_HOSTS.fullmatch(match.outside)
        if (
            match.targets
            or match.missing
            or match.undeclared
            or (match.outside and (is_called or match.endpoint))
        ):
            yield address, match


def _dialled_anywhere(deployed: Deployed, address: Address, name: str) -> Match:
    """To dial `0.0.0.0` is to dial this machine. Mostly it is listened on, unless its key names a peer."""
    listeners = deployed.site.at([deployed.site.hosts.machine.listener(address)])
    named = [one.service.address for one in listeners if relax(one.name) in map(relax, words(name))]
    return Match(tuple(named), "inferred") if named else Match()


def configured(deployed: Deployed, text: str, name: str, outside: bool) -> Iterator[tuple[Address, Match]]:
    """The matches of a setting, which may also name a cloud resource that nothing declares."""
    if not (addresses := addresses_in(text, name)):
        return
    known = dict(matches(deployed, text, name, outside or _SERVER_URL.match(text) is not None))
    for address in addresses:
        match = known.get(address)
        is_declared = match and (match.targets or match.endpoint)
        if not is_declared and (resource := undeclared(address, name, deployed.service)):
            yield address, Match(confidence="inferred", undeclared=resource)
        elif match:
            yield address, match


def local_servers(deployed: Deployed) -> dict[str, Step]:
    """The well-known servers that its configuration looks for on `localhost`, by technology."""
    steps = [Step("config", one.name, one.place, one.value or "") for one in deployed.config]
    return {
        server.technology: step
        for step in steps
        for address in addresses_in(step.value, step.via)
        if is_this_machine(address.host)
        if (server := implied_by(_with_local_port(address, step.via, deployed)))
    }


def _with_local_port(address: Address, name: str, deployed: Deployed) -> Address:
    """Only the port tells what `localhost` means, and that is often a setting of its own."""
    if not (is_this_machine(address.host) or (deployed.service.on_host and _PRIVATE.match(address.host))):
        return address
    partner = port_name(name)
    given = deployed.setting(partner, relaxed=True) or deployed.examples.get(partner)
    defaults = (read.default for read in deployed.reads if relax(read.name) == relax(partner))
    port = (given.value if given else next(defaults, None)) or ""
    if not address.port and partner != name and re.fullmatch(r"[0-9]{1,5}", port):
        address = address._replace(port=int(port))
    if not address.scheme and (named := _COORDINATORS.keys() & words(name)):
        return address._replace(scheme=_COORDINATORS[min(named)])
    if address.scheme or not (store := backing.by_name(name) or backing.mentioned_in(name)):
        return address
    drivers = drivers_of(deployed) if store.kind == "database" else []
    return address._replace(scheme=store.technology or (drivers[0].name if len(drivers) == 1 else ""))


def where_read(code: Code, readers: list[EnvRead]) -> list[Step]:
    ranked = sorted(set(readers), key=lambda read: (not code.is_source(read.place.file), read.place))
    return [Step("read", read.name, read.place) for read in ranked[:_MOST_READERS]]


def where_set(setting: Setting) -> list[Step]:
    given = Step("set", setting.name, setting.place, setting.value or "")
    hops = [Step("reference", title(one), one.place) for one in setting.references]
    # The lines that only pass a secret's name along would hide the hops.
    places = (
        [] if hops and setting.value is None else [p for p in setting.via if all(h.place != p for h in hops)]
    )
    return [given, *(Step("value", setting.name, place) for place in places), *hops]


def title(reference: Reference) -> str:
    return unnamed(f"{reference.name}#{reference.key}" if reference.key else reference.name)


def doubted(match: Match) -> Match:
    return match._replace(confidence="inferred") if match.confidence == "exact" else match
