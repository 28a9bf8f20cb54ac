"""Servers that a client library needs, where no setting that kg can see says where they are."""

import posixpath
import re

from graph_model.deployment import Setting
from ingest.link.deployment import backing
from ingest.link.deployment.addresses import Address
from ingest.link.deployment.evidence import local_servers
from ingest.link.deployment.hosts import Match
from ingest.link.deployment.model import Deployed, Lead, Step
from ingest.link.deployment.products import PRODUCTS, Product, drivers_of
from ingest.link.deployment.sharing import is_framework_key

_SELECTORS = ("_DRIVER", "_CONNECTION", "_STORE")
_EMBEDDED_DATABASE = ("jdbc:h2", "jdbc:hsqldb", "jdbc:derby", "jdbc:sqlite", "sqlite:")


def add_product_leads(services: list[Deployed]) -> None:
    clients = [deployed for deployed in services if deployed.libraries and not deployed.is_backdrop]
    # An address left over from a developer's machine still tells which of Compose's servers it needs.
    left = {one: local_servers(one) for one in clients if one.site.is_local and not one.service.on_host}
    for product in PRODUCTS.values() if clients else ():
        servers = [deployed for deployed in services if product.is_run_by(deployed)]
        for client in clients:
            library = product.client_library(client)
            stated = left.get(client, {}).get(product.name)
            if not library or client in servers or not _is_open(client, product, servers, bool(stated)):
                continue
            if match := _meant(client, product, servers):
                if not stated and _is_left_out(client, product, clients):
                    match = match._replace(confidence="ambiguous")
                step = stated or Step("default", library, client.libraries[library])
                client.leads.append(Lead(None, match, "config", [step], is_telemetry=product.is_telemetry))


def drop_unselected_stores(deployed: Deployed) -> None:
    """Laravel's files give a default address for every store, and variables choose the drivers."""
    if "laravel/framework" not in deployed.libraries:
        return
    selectors = {read.name: read.default for read in deployed.reads if read.name.endswith(_SELECTORS)}
    given = (
        deployed.setting(name) or deployed.examples.get(name) or default
        for name, default in selectors.items()
    )
    drivers = {one.value if isinstance(one, Setting) else one for one in given}
    for lead in deployed.leads:
        store = backing.by_name(lead.via)
        if lead.steps[0].step == "default" and store and store.kind == "cache":
            lead.counts &= store.technology in drivers


def _is_open(client: Deployed, product: Product, servers: list[Deployed], is_stated: bool) -> bool:
    """Whether it may use such a server, and nothing says which."""
    is_partly_seen = is_stated or client.may_have_unseen_addresses
    if not (is_partly_seen or product.is_registry or product.is_essential) or is_switched_off(
        client, product
    ):
        return False
    # A program with several data sources turns Spring's own off, and then states where they are.
    if not is_stated and _is_excluded(client, product):
        return False
    if product.is_driver and not is_stated and _has_other_database(client, product):
        return False
    addresses = {server.service.address for server in servers}
    return not any(
        not addresses.isdisjoint(lead.match.targets)
        or (lead.match.undeclared and lead.match.undeclared.technology == product.name)
        or (lead.kept and lead.kept.backing.kind == product.kind)
        or (lead.match.outside and not lead.match.outside[0].isdigit() and _is_about(lead, product))
        or (lead.match.outside and not servers and _is_about(lead, product))
        for lead in client.leads
        if lead.counts
    )


def _is_excluded(client: Deployed, product: Product) -> bool:
    listed = (one.value or "" for one in client.config if one.name.startswith("spring.autoconfigure.exclude"))
    return product.auto_configuration in {*client.exclusions, *re.findall(r"\w+", " ".join(listed))}


def _is_left_out(client: Deployed, product: Product, clients: list[Deployed]) -> bool:
    """Whether the file of another program says where the server is, and its own beside that does not."""
    files = {setting.place.file for setting in client.config}
    folders = set(map(posixpath.dirname, files))
    return (
        client.service.on_host
        and any(
            step.step == "config"
            and step.place.file not in files
            and posixpath.dirname(step.place.file) in folders
            and not is_framework_key(step.via)  # A framework has a default for it.
            and _is_about(lead, product)
            for other in clients
            for lead in other.leads
            if lead.address
            for step in lead.steps[:1]
        )
    )


def _is_about(lead: Lead, product: Product) -> bool:
    scheme = lead.address.scheme.partition("+")[0] if lead.address else ""
    is_named = product.name[:5] in lead.via.lower() or scheme in (product.name, *product.schemes.split())
    return is_named or product.owns_key(lead.via)


def is_switched_off(client: Deployed, product: Product) -> bool:
    return any(is_false(client, key) for key in product.switches.split()) or (
        product.name == "eureka"
        and all(
            is_false(client, f"eureka.client.{key}") for key in ("register-with-eureka", "fetch-registry")
        )
    )


def is_false(deployed: Deployed, key: str) -> bool:
    setting = deployed.setting(key, relaxed=True)
    return setting is not None and (setting.value or "").strip().lower() == "false"


def _has_other_database(client: Deployed, product: Product) -> bool:
    is_embedded = any((setting.value or "").startswith(_EMBEDDED_DATABASE) for setting in client.config)
    has_embedded = not {"h2", "hsqldb", "sqlite3"}.isdisjoint(client.libraries)
    return drivers_of(client) != [product] or is_embedded or (has_embedded and not client.unseen_config)


def _meant(client: Deployed, product: Product, servers: list[Deployed]) -> Match | None:
    """The only such server, or on a developer's machine the one at the usual port."""
    if len(servers) == 1 and (
        product.is_registry or servers[0].service.namespace == client.service.namespace
    ):
        return Match((servers[0].service.address,), "inferred")
    if not (client.service.on_host and product.port):
        return None
    match = client.site.hosts.resolve(Address("localhost", "url", product.port, product.name), client.service)
    return match if (match.targets if servers else match.undeclared) else None
