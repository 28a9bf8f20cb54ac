"""Follows a setting through the secrets and parameters that it is taken from, to what is written there."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graph_model.deployment import Deployment, Reference, Service, Setting, StoredValue
from graph_model.secrets import REDACTED
from ingest.link.deployment import backing
from ingest.link.deployment.backing import Backing
from ingest.link.deployment.undeclared import by_key

_SPELLINGS = (
    re.compile(r"arn:[^:]*:secretsmanager:[^:]*:[^:]*:secret:([^:]+)"),
    re.compile(r"arn:[^:]*:ssm:[^:]*:[^:]*:parameter(/.+)"),
    re.compile(r"projects/[^/]+/secrets/([^/]+)"),
    re.compile(r"https://[^/]+\.vault\.azure\.net/secrets/([^/]+)"),
)
_RANDOM_ENDING = re.compile(r"-[A-Za-z0-9]{6}$")  # Of a secret's ARN.
_NAMES_ENTRY = re.compile(r"(?i)(?:^|_)(?:ssm|param|parameter|secret)(?:_|$)")
_ENTRY_ENDING = re.compile(r"(?i)(?:_(?:ssm|param|parameter|name|arn|id|path))+$")


class Written(NamedTuple):
    """Something that the deployment writes where a setting is taken from."""

    chain: tuple[StoredValue, ...]  # Each names the next, and the last holds the value.
    is_sure: bool  # False when the store, or the part of the value that is meant, is not known.


class Kept(NamedTuple):
    """A store that is known only by where its address is kept."""

    entry: Reference  # The farthest from the service.
    secret: str  # The Kubernetes Secret that hands it out, if one does.
    backing: Backing
    purpose: str


class References:
    def __init__(self, deployment: Deployment) -> None:
        self._stored: dict[str, list[StoredValue]] = {}
        for stored in deployment.stored:
            self._stored.setdefault(_name(stored.reference.name), []).append(stored)
        self._secrets = {
            address: service
            for service in deployment.services
            if service.kind == "secret"
            for address in (service.address, service.resource)
        }

    def written(self, setting: Setting) -> Iterator[Written]:
        """All but passwords and the like, which may be made by a store without being a way to it."""
        for reference in setting.references:
            for stored in self._under(reference.name):
                writer = stored.reference
                stores, keys = {reference.store, writer.store}, {reference.key, writer.key}
                is_same_store = len(stores) == 1 or ("unknown" in stores and "kubernetes" not in stores)
                if not is_same_store or len(keys - {""}) > 1:
                    continue
                if _may_hold_address(max(keys) or setting.name, stored):
                    yield from self._onward(Written((stored,), len(stores) == len(keys) == 1), {id(stored)})

        # The program is told only where a value is kept, and fetches it itself.
        names = [name for secret in self._secrets_among(setting.refers_to) for name in secret.identifiers]
        if _NAMES_ENTRY.search(setting.name):
            names.append(setting.pattern or setting.value or "")
        for stored in {id(one): one for name in filter(None, names) for one in self._under(name)}.values():
            held = stored.reference.key or _ENTRY_ENDING.sub("", setting.name)
            if (
                not setting.references
                and stored.reference.store != "kubernetes"
                and _may_hold_address(held, stored)
            ):
                yield from self._onward(Written((stored,), False), {id(stored)})

    def _onward(self, written: Written, seen: set[int]) -> Iterator[Written]:
        """A stored value may itself be made from a secret, or name one."""
        yield written
        last = written.chain[-1]
        names = [name for secret in self._secrets_among(last.refers_to) for name in secret.identifiers]
        if last.value and any(spelling.match(last.value) for spelling in _SPELLINGS):
            names.append(last.value)
        for stored in (stored for name in names for stored in self._under(name)):
            if id(stored) not in seen and _may_hold_address(stored.reference.key, stored):
                seen.add(id(stored))
                yield from self._onward(written._replace(chain=(*written.chain, stored)), seen)

    def _secrets_among(self, addresses: list[str]) -> list[Service]:
        return [self._secrets[address] for address in addresses if address in self._secrets]

    def _under(self, name: str) -> list[StoredValue]:
        spelt = _name(name)
        is_arn = ":secretsmanager:" in name and spelt not in self._stored
        return self._stored.get(_RANDOM_ENDING.sub("", spelt) if is_arn else spelt, [])


def kept_by(setting: Setting, value: str) -> Kept | None:
    """The store that a setting must lead to, when nothing says where it is. `value` may hold its scheme."""
    # A key that was redacted may be any detail.
    references = [
        one for one in setting.references if one.key != REDACTED and not backing.is_other_detail(one.key)
    ]
    if not references:
        return None
    # Of the fields that a template joins, the host says most.
    entry = max(
        reversed(references), key=lambda one: (one.store != "kubernetes", backing.is_address(one.key))
    )
    names = [*(one.key for one in reversed(references)), setting.name]
    named = [found for name in names if (found := backing.by_name(name))]
    mentioned = [found for one in references if (found := backing.mentioned_in(one.name))]
    scheme = backing.by_scheme(value)
    if not scheme and backing.is_other_detail(setting.name):
        return None
    # In a secret `orders-postgres`, a plain `host` is that of the database.
    is_plain = backing.is_address(entry.key) and not backing.purpose(entry.key)
    is_plain &= all(found.technology for found in mentioned)
    signs = [*filter(None, [scheme]), *named, *(mentioned if scheme or named or is_plain else ())]
    if not signs:
        return None
    kind = signs[0].kind
    technology = next((sign.technology for sign in signs if sign.kind == kind and sign.technology), "")
    secret = references[0].name if references[0].store == "kubernetes" else ""
    return Kept(entry, secret, Backing(kind, technology), backing.purpose(entry.key))


def kept_resource(setting: Setting) -> Kept | None:
    """The bucket, queue or topic whose name a Kubernetes Secret holds, when its value is not known."""
    references = setting.references
    if not references or references[0].store != "kubernetes":
        return None
    secret = references[0]
    resource = by_key(secret.key or setting.name, [setting.name, secret.name.rpartition("/")[2]])
    return Kept(references[-1], secret.name, *resource) if resource else None


def _may_hold_address(name: str, stored: StoredValue) -> bool:
    """`DB_SECRET` is a store's whole record, and `DB_PASSWORD` is not."""
    is_record = name.lower().endswith("secret") and backing.mentioned_in(name) is not None
    return is_record or not backing.is_credential(name) or backing.by_scheme(stored.value or "") is not None


def _name(name: str) -> str:
    spelt = next((found[1] for spelling in _SPELLINGS if (found := spelling.match(name))), name)
    return spelt.strip("/")


def entry_of(kept: Kept) -> tuple[str, str]:
    return kept.entry.store, _name(kept.entry.name)
