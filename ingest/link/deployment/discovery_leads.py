"""Services that are asked for by the names under which they register."""

import re
from collections.abc import Iterator

from graph_model.deployment import Setting
from graph_model.usage import AddressLiteral
from infra_parsers.app_config import canonical
from ingest.link.deployment.addresses import Address
from ingest.link.deployment.evidence import doubted
from ingest.link.deployment.hosts import Match
from ingest.link.deployment.model import Deployed, Lead, Step
from ingest.link.deployment.names import is_dialled, names_address
from ingest.link.deployment.product_leads import is_false, is_switched_off
from ingest.link.deployment.products import PRODUCTS, library_of

# Canonical keys whose values are registered names: of Turbine, Ocelot, and any client's `service-id`.
_NAMING_KEY = re.compile(
    r"turbine\.appconfig|(re)?routes\.\d+\.servicename|.*\.(serviceid|vipaddress|daprappid)"
)
_ZUUL_ROUTE = re.compile(r"zuul\.routes\.([^.]+)(\.path)?", re.IGNORECASE)
_LOCATORS = (
    "spring.cloud.gateway.discovery.locator.enabled",
    "spring.cloud.gateway.server.webflux.discovery.locator.enabled",
)
_PLACEHOLDER = re.compile(r"\$\{([^:}]+)(?::(.*))?\}")
_INFRASTRUCTURE = "enable*server enableturbine* enablehystrixdashboard enablezuulproxy *-gateway *-gateway-*"


def leads_by_name(deployed: Deployed, literals: dict[str, list[AddressLiteral]]) -> list[Lead]:
    """After its other leads, which may already tell what a variable means."""
    return [*_from_code(deployed, literals), *_from_config(deployed), *_from_unknown_values(deployed)]


def add_leads_to_registered(services: list[Deployed]) -> None:
    clients = list(filter(_uses_registry, services))
    registered = [one for one in clients if not is_false(one, "eureka.client.register-with-eureka")]
    for deployed in clients:
        deployed.leads += _to_all(deployed, registered)


def _from_code(deployed: Deployed, literals: dict[str, list[AddressLiteral]]) -> Iterator[Lead]:
    for literal in (one for file in deployed.files for one in literals.get(file, ()) if one.kind == "name"):
        name = literal.text
        if placeholder := _PLACEHOLDER.fullmatch(name):
            setting = deployed.setting(placeholder[1], relaxed=True)
            name = (setting.value if setting else placeholder[2]) or ""
        if match := _registered_as(name, deployed):
            yield Lead(None, match, "code", [Step("literal", literal.callee, literal.place, name)])


def _from_config(deployed: Deployed) -> Iterator[Lead]:
    for setting in deployed.config:
        for name in _names_in(setting, deployed):
            if match := _registered_as(name, deployed):
                step = Step("config", setting.name, setting.place, setting.value or "")
                yield Lead(None, match, "config", [step], setting, is_telemetry="turbine" in setting.name)


def _from_unknown_values(deployed: Deployed) -> Iterator[Lead]:
    """An address whose value is in a file that the workspace lacks is often named for its service."""
    settled = {lead.via for lead in deployed.leads if lead.match.targets or lead.match.outside}
    for read in deployed.reads if deployed.may_have_unseen_addresses else ():
        is_given = any(setting.origin != "shell" for setting in deployed.settings_for(read))
        if not is_given and read.name not in settled and names_address(read.name) and is_dialled(read.name):
            match = deployed.site.hosts.spoken_of(read.name)
            if any(target.sources for target in deployed.site.at(list(match.targets))):
                yield Lead(None, match, "code", [Step("default", read.name, read.place)])


def _names_in(setting: Setting, deployed: Deployed) -> list[str]:
    if route := _ZUUL_ROUTE.fullmatch(setting.name):  # It is named for its service, unless it names another.
        targets = (deployed.setting(f"zuul.routes.{route[1]}.{key}", True) for key in ("service-id", "url"))
        return [] if any(targets) else [route[1]]
    key = canonical(setting.name)
    is_off = key.startswith("spring.cloud.config.") and not _is_true(
        deployed, "spring.cloud.config.discovery.enabled"
    )
    return re.findall(r"[\w.-]+", setting.value or "") if _NAMING_KEY.fullmatch(key) and not is_off else []


def _registered_as(name: str, deployed: Deployed) -> Match | None:
    match = deployed.site.hosts.resolve(Address(name.lower(), "discovery"), deployed.service)
    return doubted(match)._replace(endpoint=None) if name and match.targets else None


def _uses_registry(deployed: Deployed) -> bool:
    registries = (product for product in PRODUCTS.values() if product.is_registry)
    return any(one.client_library(deployed) and not is_switched_off(deployed, one) for one in registries)


def _to_all(deployed: Deployed, registered: list[Deployed]) -> Iterator[Lead]:
    """Boot Admin polls whatever registers. A gateway may give each a route, where its files name none."""
    is_admin = PRODUCTS["boot-admin"].is_run_by(deployed)
    locator = next((key for key in _LOCATORS if _is_true(deployed, key)), "")
    if is_admin:
        step = Step("default", "EnableAdminServer", deployed.libraries["enableadminserver"])
    elif setting := deployed.setting(locator, relaxed=True) if locator else None:
        step = Step("config", setting.name, setting.place, "true")
    elif place := deployed.libraries.get("enablezuulproxy"):
        step = Step("default", "EnableZuulProxy", place)
    else:
        return
    ignored = [s.value or "" for s in deployed.config if canonical(s.name).startswith("zuul.ignoredservices")]
    names = {name.lower() for value in ignored for name in re.findall(r"[^,\s]+", value)}
    for other in registered if "*" not in names else ():
        # Nobody calls the registry or the configuration server through a gateway.
        if other.name.lower() not in names and (is_admin or not library_of(other, _INFRASTRUCTURE)):
            match = Match((other.service.address,), "inferred")
            yield Lead(None, match, "config", [step], is_telemetry=is_admin)


def _is_true(deployed: Deployed, key: str) -> bool:
    setting = deployed.setting(key, relaxed=True)
    return setting is not None and (setting.value or "").strip().lower() == "true"
