"""Well-known servers: how to tell a service that is one, and one that needs one."""

from __future__ import annotations

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Protocol

import msgspec

from graph_model.deployment import Service, ServiceKind
from graph_model.place import Place
from infra_parsers import images
from infra_parsers.app_config import canonical


class Program(Protocol):
    """What shows which product a service is, or needs."""

    service: Service
    libraries: dict[str, Place]
    is_implied: bool


class Product(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A row of products.toml. Lists have spaces between their items, and names of libraries may have `*`."""

    name: str  # For a store, also its technology.
    kind: ServiceKind = "workload"
    port: int = 0  # On which its clients look for it unless they are told otherwise.
    schemes: str = ""  # Besides its name.
    images: str = ""
    marks: str = ""  # Annotations and libraries that make a program such a server.
    clients: str = ""  # Those that make a program need one.
    keys: str = ""  # Sections of Spring's configuration that only its client reads.
    readers: str = ""  # Libraries that read these without needing the server.
    switches: str = ""  # Keys that turn its client off.
    auto_configuration: str = ""  # The class of Spring Boot that makes its client.
    is_registry: bool = False
    is_essential: bool = False  # Its client does not start without it.
    is_driver: bool = False  # Programs ship the clients of several such, and use one.
    is_telemetry: bool = False

    def is_run_by(self, deployed: Program) -> bool:
        if deployed.service.technology == self.name or (
            deployed.is_implied and deployed.service.name == self.name
        ):
            return True
        if deployed.libraries:
            return bool(library_of(deployed, self.marks))
        own = (one.image for one in deployed.service.containers if one.role == "main" and one.image)
        return any(_matcher(self.images).fullmatch(images.bare_name(image).lower()) for image in own)

    def client_library(self, deployed: Program) -> str:
        return library_of(deployed, self.clients)

    def owns_key(self, key: str) -> bool:
        return f"{canonical(key)}.".startswith(_sections(self.keys))


def library_of(deployed: Program, names: str) -> str:
    """The first of a service's libraries and annotations that has one of these names."""
    return next(filter(_matcher(names).fullmatch, deployed.libraries), "") if names else ""


@cache
def _matcher(names: str) -> re.Pattern[str]:
    return re.compile("|".join(re.escape(name).replace(r"\*", ".*") for name in names.split()))


@lru_cache
def _sections(keys: str) -> tuple[str, ...]:
    return tuple(f"{canonical(key)}." for key in keys.split())


_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
PRODUCTS = {product.name: product for product in msgspec.convert(_TABLE["product"], list[Product])}
CONFIG_SERVER = PRODUCTS["config-server"]


def drivers_of(deployed: Program) -> list[Product]:
    return [
        product for product in PRODUCTS.values() if product.is_driver and product.client_library(deployed)
    ]


def unnamed_lookups(deployed: Program) -> str:
    """A registry that it uses through a plain client, where code alone says what is looked up."""
    libraries = (PRODUCTS[name].client_library(deployed) for name in ("zookeeper", "etcd", "consul"))
    return next((one for one in libraries if one and not re.search("spring-cloud|dubbo|steeltoe", one)), "")
