"""Which resources are services, which are parts of them, and which service needs which."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from graph_model.deployment import UNKNOWN, Link, distinct_links, event_types
from graph_model.place import Place
from infra_parsers.references import ARN, Mention, reach
from infra_parsers.terraform import paths
from infra_parsers.terraform.catalog import Entry, entries, entry_of, type_of
from infra_parsers.terraform.language import values as v
from infra_parsers.terraform.language.scopes import Instance, Scope
from infra_parsers.terraform.language.values import Value
from infra_parsers.terraform.members import instances_in, members_of
from infra_parsers.terraform.paths import Found

_SECRET_SUFFIX = re.compile(r"-?(\*|\?{6})$|-(?=\w*[A-Z])[a-zA-Z0-9]{6}$")
# To copy one of these from a resource is not to use it.
_INCIDENTAL = re.compile(
    r"region|location|project|zone|tags|tags_all|labels|resource_group_name|tenant_id|kms_key_id|vpc_id|"
    r"zone_id|hosted_zone_id|timeout|runtime|memory_size|engine|engine_version|.*security_group.*"
)


class Outsider(NamedTuple):
    """A resource that is known only by its ARN."""

    entry: Entry
    name: str
    place: Place


class Wiring:
    def __init__(self, roots: list[Scope], opened: Collection[Scope]) -> None:
        """`opened` grows by the root modules that these read from, as they are evaluated."""
        self.own = [one for root in roots for one in instances_in(root)]
        self.instances = {one.address: one for one in self.own}
        for instance in self.own:
            # This opens the roots whose state is read.
            for name in instance.arguments:
                instance.argument(name)
        for root in [root for root in opened if root not in roots]:
            self.instances |= {one.address: one for one in instances_in(root)}
        self.outsiders: dict[str, Outsider] = {}
        self._by_name: dict[str, list[Instance]] = defaultdict(list)
        for instance in self.instances.values():
            for name in self.names_of(instance) if instance.block.type != "data" else ():
                self._by_name[name.strip("/")].append(instance)
        self._means: dict[str, list[str]] = defaultdict(list)
        self._routes: list[tuple[str, Mention, str]] = []
        for instance in self.instances.values():
            self._add_meanings(instance)
        self.parts: dict[str, list[Instance]] = defaultdict(list)
        for instance in self.instances.values():
            for service in self.services(instance.address):
                self.parts[service].append(instance)

    def names_of(self, instance: Instance) -> list[str]:
        return [name for name in paths.strings(instance, entry_of(instance).names) if UNKNOWN not in name]

    def services(self, address: str) -> list[str]:
        """The services that a reference to this resource means."""
        found, seen = [], {address}
        pending = [address]
        while pending:
            current = pending.pop()
            further = [one for one in dict.fromkeys(self._means.get(current, ())) if one not in seen]
            seen.update(further)
            pending += further
            is_absorbed = any(self._kind(one) for one in self._means.get(current, ()) if one != current)
            if self._kind(current) not in ("", "identity") and not is_absorbed:
                found.append(current)
        return found

    def services_in(self, found: Found, kind: str = "") -> list[str]:
        mentions = self._mentions(found, kind)
        return list(dict.fromkeys(one for mention in mentions for one in self.services(mention.address)))

    def referred_to(self, value: Value) -> list[Instance]:
        addresses = sorted({ref.address for ref in v.refs_of(value)})
        return [self.instances[address] for address in addresses if address in self.instances]

    def links(self, pointing: dict[str, set[str]]) -> list[Link]:
        """`pointing` has, for each service, those that its settings name."""
        stated = list(self._routes)
        keys: dict[Mention, tuple[str, ...]] = {}
        permitted = []
        for instance in self.own:
            entry = entry_of(instance)
            arrows = [*entry.needs, *([f". -> {entry.content}"] if entry.content else [])]
            if entry.kind == "gateway":
                behind = [Mention(one.address, one.block.place) for one in members_of(instance).values()]
                stated += [(instance.address, mention, type_of(instance)) for mention in behind]
            for left, right in self._arrows(instance, arrows):
                mention = Mention(right.address, (left if right.address == instance.address else right).place)
                stated.append((left.address, mention, type_of(instance)))
                if type_of(instance) == "aws_cloudwatch_event_target":
                    keys[mention] = self._event_types(instance)
            for left, right in self._arrows(instance, entry.admits):
                if any(self._kind(service) == "gateway" for service in self.services(left.address)):
                    permitted.append((left.address, right, type_of(instance)))
        links = []
        for holder, mention, via in (*stated, *permitted, *self._granted(pointing)):
            for source in self.services(holder):
                for target in self.services(mention.address):
                    links.append(Link(source, target, via, mention.place, keys.get(mention, ())))
        return [link for link in distinct_links(links) if link.source != link.target]

    def _event_types(self, target: Instance) -> tuple[str, ...]:
        rules = (rule for named in paths.select(target, "rule") for rule in self.referred_to(named.value))
        types = (one for rule in rules for one in paths.members(rule, "event_pattern.detail-type"))
        return event_types([one.value for one in types])

    def _kind(self, address: str) -> str:
        if address in self.outsiders:
            return self.outsiders[address].entry.kind
        instance = self.instances.get(address)
        if instance is None or (instance.block.type == "module" and _is_switched_off(instance)):
            return ""
        return entry_of(instance).kind

    def _made_as(self, address: str) -> list[str]:
        """The resources that a data source looks up."""
        source = self.instances.get(address)
        if source is None or source.block.type != "data":
            return []
        arn = entry_of(source).arn
        named = [one for name in self.names_of(source) for one in self._by_name.get(name.strip("/"), ())]
        return [
            one.address
            for one in named
            if type_of(one) == type_of(source) or (arn and arn == entry_of(one).arn)
        ]

    def _add_meanings(self, instance: Instance) -> None:
        entry = entry_of(instance)
        self._means[instance.address] += self._made_as(instance.address)
        for left, right in self._arrows(instance, entry.means):
            if self._kind(left.address) == "gateway":
                # It stays a service of its own, whatever is put behind it.
                self._routes.append((left.address, Mention(right.address, left.place), type_of(instance)))
            else:
                for part in self._made_as(left.address) or [left.address]:
                    self._means[part].append(right.address)

    def _granted(self, pointing: dict[str, set[str]]) -> Iterator[tuple[str, Mention, str]]:
        holds: dict[str, list[str]] = defaultdict(list)
        for instance in self.instances.values():
            for left, right in self._arrows(instance, entry_of(instance).holds):
                # A policy's text also refers to the services that it covers, whose permissions stay theirs.
                if right.address == instance.address or not self.services(right.address):
                    holds[left.address].append(right.address)
            if self._kind(instance.address) == "identity":
                holds[instance.address] += self._means.get(instance.address, ())
        held = {
            service: reach([one.address for one in parts], holds) for service, parts in self.parts.items()
        }
        holders: dict[str, list[str]] = defaultdict(list)
        for service, addresses in held.items():
            for address in addresses:
                holders[address].append(service)
        for service, addresses in held.items():
            roles = [address for address in addresses if self._kind(address) == "identity"]
            # A shared role has what any of its holders needs. Their settings tell whose need it is.
            theirs = {one for role in roles for holder in holders[role] for one in pointing.get(holder, ())}
            theirs -= pointing.get(service, set())
            for grant in (self.instances[address] for address in addresses if address in self.instances):
                for mention in self._side(grant, entry_of(grant).grants):
                    if theirs.isdisjoint(self.services(mention.address)):
                        yield service, mention, type_of(grant)

    def _arrows(self, instance: Instance, arrows: Iterable[str]) -> Iterator[tuple[Mention, Mention]]:
        for arrow in arrows:
            lefts, rights = (self._side(instance, side) for side in arrow.split("->"))
            yield from ((left, right) for left in lefts for right in rights if left.address != right.address)

    def _side(self, instance: Instance, side: str) -> list[Mention]:
        mentions = []
        for path, _, kind in (one.partition(":") for one in side.split()):
            if path == ".":
                mentions.append(Mention(instance.address, instance.block.place))
            else:
                mentions += [
                    one for found in paths.select(instance, path) for one in self._mentions(found, kind)
                ]
        return mentions

    def _mentions(self, found: Found, kind: str) -> Iterator[Mention]:
        for item in paths.items(found):
            if inside := paths.fields(item):
                yield from (one for member in inside.values() for one in self._mentions(member, kind))
                continue
            value, text = item.value, v.shown(item.value) or ""
            pieces = value.pieces if isinstance(value, v.Unknown) else ()
            # In a long text, such as a template's, the line of the reference tells more than its first.
            spots = {ref: v.place_of(piece) for piece in pieces if "\n" in text for ref in v.refs_of(piece)}
            refs = sorted(ref for ref in v.refs_of(value) if not _INCIDENTAL.fullmatch(ref.attribute))
            yield from (Mention(ref.address, spots.get(ref) or item.place) for ref in refs)
            named = [one for arn in ARN.findall(text) for one in self._by_arn(arn, item.place, bool(refs))]
            if kind and not refs:
                same = self._by_name.get(text.strip("/")) or self._by_name.get(_without_version(text), [])
                same = [one for one in same if self._kind(one.address) == kind]
                named += [same[0].address] if len(same) == 1 else []
            yield from (Mention(address, item.place) for address in named)

    def _by_arn(self, service_and_rest: tuple[str, str], place: Place, has_refs: bool) -> list[str]:
        whole = ":".join(service_and_rest)
        entry = next((one for one in entries().values() if one.arn and whole.startswith(one.arn)), None)
        if entry is None:
            return []
        name = whole.removeprefix(entry.arn).partition(":")[0]
        if entry.kind == "identity":
            name = name.rpartition("/")[2]
        elif entry.kind != "secret":
            name = name.partition("/")[0]
        elif name.strip("/") not in self._by_name and not name.endswith("/*"):
            name = _SECRET_SUFFIX.sub("", name)
        made = [
            one.address for one in self._by_name.get(name.strip("/"), ()) if entry_of(one).arn == entry.arn
        ]
        if made or has_refs or entry.kind == "identity" or not re.fullmatch(r"[\w./@+=-]+", name):
            return made
        address = f"{entry.technology}/{name.strip('/')}"
        self.outsiders.setdefault(address, Outsider(entry, name, place))
        return [address]


def _without_version(text: str) -> str:
    """The name in `task-definition/web:3`."""
    return text.rpartition("/")[2].partition(":")[0]


def _is_switched_off(call: Instance) -> bool:
    return any(
        call.argument(name) is False
        for name in ("create", "enabled", "create_bucket", "create_table", "create_db_instance")
    )
