"""A developer's machine, where the port alone tells what `localhost` means."""

import re

from graph_model.deployment import Service
from ingest.link.deployment.addresses import Address
from ingest.link.deployment.products import PRODUCTS, Product
from ingest.link.deployment.undeclared import Undeclared

_LOOPBACK = re.compile(r"(.*\.)?localhost|localhost\.localdomain|127\.0\.0\.1")
_FROM_CONTAINER = re.compile(r"(host|gateway)\.(docker|containers)\.internal")
_BY_SCHEME = {name: one for one in PRODUCTS.values() for name in (one.name, *one.schemes.split())}
_BY_PORT = {product.port: product for product in PRODUCTS.values() if product.port}


def is_this_machine(host: str) -> bool:
    return bool(_LOOPBACK.fullmatch(host) or _FROM_CONTAINER.fullmatch(host))


class Machine:
    def __init__(self) -> None:
        self.browsers: set[str] = set()  # The services whose code runs in a browser, wherever it is served.
        self._stated: dict[int, set[str]] = {}
        self._assumed: dict[int, set[str]] = {}

    def listen(self, service: Service, ports: list[int], is_assumed: bool = False) -> None:
        for port in ports:
            (self._assumed if is_assumed else self._stated).setdefault(port, set()).add(service.address)

    def is_reached(self, host: str, caller: Service) -> bool:
        """In a container, `localhost` is the container itself."""
        is_on_host = caller.on_host or caller.on_host_network
        return is_on_host or caller.address in self.browsers or bool(_FROM_CONTAINER.fullmatch(host))

    def listener(self, address: Address) -> str:
        """Empty when none, or several, may have the port."""
        port = _port_of(address)
        listeners = self._stated.get(port) or self._assumed.get(port, set())
        return min(listeners) if len(listeners) == 1 else ""


def implied_by(address: Address) -> Undeclared | None:
    """The well-known server that an address means, going by its scheme or else its port."""
    port = _port_of(address)
    if not (product := _by_scheme(address) or _BY_PORT.get(port)):
        return None
    name = product.name if port == product.port else f"{product.name}-{port}"
    return Undeclared(product.kind, name if is_this_machine(address.host) else address.host, product.name)


def _by_scheme(address: Address) -> Product | None:
    return _BY_SCHEME.get(address.scheme.partition("+")[0])


def _port_of(address: Address) -> int:
    product = _by_scheme(address)
    return address.dialled_port or (product.port if product else 0)
