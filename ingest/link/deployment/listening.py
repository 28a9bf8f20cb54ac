"""The ports of a service that runs on a developer's machine."""

import re
from collections.abc import Iterable, Iterator

from graph_model.deployment import Setting
from ingest.link.deployment.model import Deployed
from ingest.link.deployment.names import relax, words
from ingest.link.deployment.products import PRODUCTS, library_of

_KEYS = (
    "server.port", "port", "http.port", "app.port", "api.port", "quarkus.http.port", "micronaut.server.port",
    "ktor.deployment.port", "grpc.server.port", "grpc.port", "server.http.addr", "server.grpc.addr",
    "server.address", "http.server.port",
    "listen.on", "listen.addr", "http.addr", "urls", "kestrel.endpoints.http.url",
    "kestrel.endpoints.https.url",
)  # fmt: skip
_PORT = re.compile(r"(?:^|:)(\d{2,5})(?=$|[;/])")
# A key of these words alone is about the program itself, and not about something that it calls.
_OWN_WORDS = {
    "server", "http", "https", "rpc", "grpc", "tcp", "ws", "websocket", "socket", "web", "listen", "bind",
    "on", "addr", "address", "port", "udp", "thrift", "jsonrpc", "quic", "tls",
}  # fmt: skip
_LISTENS = re.compile(r"\b(listen|bind)( (on|addr|address|port))?$")  # In whatever section.
_IN_BROWSER = "react-dom vue @angular/core svelte solid-js preact"


def listen(deployed: Deployed) -> None:
    """Tells the environment's machine of it, once its configuration is known."""
    service, machine = deployed.service, deployed.site.hosts.machine
    if library_of(deployed, _IN_BROWSER):
        machine.browsers.add(service.address)
    if not service.on_host:
        return
    keys = {*map(relax, _KEYS), relax(f"{service.name} port"), relax(f"{service.name} service port")}
    settings = (deployed.setting(key, relaxed=True) for key in sorted(keys))
    stated = (
        _ports(setting.value for setting in (*settings, *_own_addresses(deployed)) if setting)
        or _ports(read.default for read in deployed.reads if relax(read.name) in keys)
        or service.containers[0].ports
        or _ports(example.value for name, example in deployed.examples.items() if relax(name) in keys)
    )
    # A port in a file that the workspace lacks is likelier the product's usual one than the framework's.
    usual = [one.port for one in PRODUCTS.values() if one.port and one.is_run_by(deployed)]
    assumed = [] if deployed.unseen_config or not service.default_port else [service.default_port]
    deployed.ports = stated or assumed
    machine.listen(service, stated)
    machine.listen(service, [] if stated else usual or assumed, is_assumed=True)


def _own_addresses(deployed: Deployed) -> Iterator[Setting]:
    name = set(words(deployed.name))
    for setting in deployed.config:
        said = set(words(setting.name))
        is_bound = not said.isdisjoint(("listen", "bind")) or (setting.value or "").startswith(
            (":", "0.0.0.0:")
        )
        has_host = deployed.setting(re.sub(r"(?i)port$", "host", setting.name), relaxed=True)
        is_own = said <= _OWN_WORDS | name and (is_bound or ("port" in said and not has_host))
        if is_own or _LISTENS.search(" ".join(words(setting.name))):
            yield setting


def _ports(values: Iterable[str | None]) -> list[int]:
    return sorted({int(port) for value in values for port in _PORT.findall((value or "").strip())} - {0})
