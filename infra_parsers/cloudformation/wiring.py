"""Which resources are services, which are parts of them, and which service needs which."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graph_model.deployment import UNKNOWN, Link, event_types
from graph_model.holes import HOLE, has_hole, holes_in
from graph_model.place import Place
from infra_parsers.cloudformation import sam
from infra_parsers.cloudformation import values as v
from infra_parsers.cloudformation.catalog import Entry, entries
from infra_parsers.cloudformation.cross_stack import Stacks
from infra_parsers.cloudformation.intrinsics import secret_reference
from infra_parsers.cloudformation.stacks import Declaration
from infra_parsers.cloudformation.values import Value
from infra_parsers.references import ARN, Mention, reach

_IDENTITIES = ("role", "policy")
# The keys under which SAM's policy templates take a plain name, each with the technology that it names.
_NAMED_IN_POLICIES = {
    "TableName": "dynamodb", "BucketName": "s3", "QueueName": "sqs", "TopicName": "sns",
    "StreamName": "kinesis", "DeliveryStreamName": "firehose", "FunctionName": "lambda",
    "StateMachineName": "step-functions", "EventBusName": "eventbridge", "DomainName": "opensearch",
    "IdentityName": "ses", "ParameterName": "parameter-store",
}  # fmt: skip


class Outsider(NamedTuple):
    """A resource that no stack here makes, known by its name or by the hole that stands for it."""

    entry: Entry
    name: str
    place: Place


_Stated = tuple[str, Mention, str, tuple[str, ...]]  # A link's source, target, `via` and keys.


def _event_types(pattern: Value) -> tuple[str, ...]:
    return event_types(
        v.list_at(v.from_json(pattern) if isinstance(pattern, str) else pattern, "detail-type")
    )


class Wiring:
    def __init__(self, account: Stacks) -> None:
        declared = (one for stack in account.walk() for one in stack.declarations.values())
        self.declarations = {one.address: one for one in declared if one.exists}
        self.outsiders: dict[str, Outsider] = {}
        self._by_name: dict[str, list[Declaration]] = defaultdict(list)
        for declaration in self.declarations.values():
            if UNKNOWN not in declaration.name:
                self._by_name[declaration.name.strip("/")].append(declaration)
        self._means: dict[str, list[str]] = defaultdict(list)
        self._fronts: list[tuple[str, Mention, str]] = []
        for declaration in self.declarations.values():
            for left, right in self._arrows(declaration, declaration.entry.means):
                if self.entry(left.address).kind == "gateway":
                    # It stays a service of its own, whatever is put behind it.
                    self._fronts.append((left.address, right, declaration.type))
                elif not self.entry(right.address).only_if_used:
                    self._means[left.address].append(right.address)
        self.parts: dict[str, list[Declaration]] = defaultdict(list)
        for declaration in self.declarations.values():
            for service in self.services(declaration.address):
                self.parts[service].append(declaration)

    def entry(self, address: str) -> Entry:
        known = self.declarations.get(address) or self.outsiders.get(address)
        return known.entry if known else Entry()

    def services(self, address: str) -> list[str]:
        """The services that a reference to this resource means."""
        return [
            current
            for current in reach([address], self._means)
            if self._is_service(current) and not any(map(self._is_service, self._means.get(current, ())))
        ]

    def services_in(self, value: Value, place: Place, technology: str = "") -> list[str]:
        mentions = self._mentions(value, place, technology)
        return list(dict.fromkeys(one for mention in mentions for one in self.services(mention.address)))

    def named(self, name: str, technology: str = "") -> list[Declaration]:
        alike = self._by_name.get(name.strip("/"), ())
        return [one for one in alike if not technology or one.entry.technology == technology]

    def referred_to(self, values: Iterable[Value]) -> list[Declaration]:
        return [self.declarations[one] for one in v.resources_in(values) if one in self.declarations]

    def links(self) -> Iterator[Link]:
        stated: list[_Stated] = [(*front, ()) for front in self._fronts]
        for declaration in self.declarations.values():
            is_rule = declaration.type == "AWS::Events::Rule"
            keys = _event_types(declaration.get("EventPattern")) if is_rule else ()
            for left, right in self._arrows(declaration, declaration.entry.needs):
                place = (left if right.address == declaration.address else right).place
                stated.append((left.address, Mention(right.address, place), declaration.type, keys))
            stated += self._triggers(declaration)
        stated += ((*grant, ()) for grant in self._granted())
        for holder, mention, via, keys in stated:
            for source in self.services(holder):
                for target in self.services(mention.address):
                    # To run a task in a cluster is not to make the cluster depend on anything.
                    if source != target and self.entry(source).technology != "ecs-cluster":
                        yield Link(source, target, via, mention.place, keys)

    def _is_service(self, address: str) -> bool:
        return self.entry(address).kind not in ("", *_IDENTITIES)

    def _triggers(self, declaration: Declaration) -> Iterator[_Stated]:
        for name, event in v.map_at(declaration.get("Events")).items():
            kind, place = v.text_at(event, "Type"), v.place_of(name) or declaration.place
            properties = v.at(event, "Properties")
            paths = f"{sam.EVENT_SOURCES.get(kind, '')} {sam.EVENT_FAILURES}"
            is_rule = kind in ("EventBridgeRule", "CloudWatchEvent")
            keys = _event_types(v.at(properties, "Pattern")) if is_rule else ()
            for path, _, technology in (one.partition(":") for one in paths.split()):
                for mention in self._mentions(v.select(properties, path.split(".")), place, technology):
                    yield declaration.address, Mention(mention.address, place), f"{kind} event", keys
            for pool in self._mentions(v.at(properties, "UserPool"), place, "cognito"):
                yield pool.address, Mention(declaration.address, place), f"{kind} event", ()

    def _granted(self) -> Iterator[tuple[str, Mention, str]]:
        """A shared role or policy has what any holder needs, so it tells nothing about one of them."""
        holds: dict[str, list[str]] = defaultdict(list)
        grants: dict[str, list[Mention]] = {}
        for address, declaration in self.declarations.items():
            for left, right in self._arrows(declaration, declaration.entry.holds):
                holds[left.address].append(right.address)
            policies = declaration.select(declaration.entry.grants)
            grants[address] = list(self._allowed(policies, declaration.place))
            holds[address] += [one for one, _ in grants[address] if self.entry(one).kind == "policy"]
        holders: dict[str, set[str]] = defaultdict(set)
        for service, parts in self.parts.items():
            for address in reach([part.address for part in parts], holds):
                holders[address].add(service)
        shared = {
            address
            for address, services in holders.items()
            if len(services) > 1
            and self.entry(address).kind in _IDENTITIES
            # To attach a policy for one resource is to say that this one is needed.
            and (self.entry(address).kind == "role" or len({one for one, _ in grants.get(address, ())}) > 1)
        }
        sole = {holder: [one for one in held if one not in shared] for holder, held in holds.items()}
        for service, parts in self.parts.items():
            for address in reach([part.address for part in parts], sole):
                yield from ((service, mention, "IAM policy") for mention in grants.get(address, ()))

    def _allowed(self, policy: Value, place: Place, key: str = "") -> Iterator[Mention]:
        if isinstance(policy, list):
            yield from (mention for member in policy for mention in self._allowed(member, place, key))
        elif not isinstance(policy, dict):
            yield from self._mentions(policy, place, _NAMED_IN_POLICIES.get(key, ""))
        elif "Effect" not in policy:
            yield from (one for name, member in policy.items() for one in self._allowed(member, place, name))
        elif policy["Effect"] == "Allow":
            actions = {action.partition(":")[0].lower() for action in v.leaves(policy.get("Action"))}
            # The ARN of a log group or a role often has the name of a function in it.
            if not actions <= {"logs", "iam", "kms", "cloudwatch", "xray", "sts"}:
                yield from self._mentions(policy.get("Resource"), place, "")

    def _arrows(self, declaration: Declaration, arrows: Iterable[str]) -> Iterator[tuple[Mention, Mention]]:
        for arrow in arrows:
            lefts, rights = (self._side(declaration, side) for side in arrow.split("->"))
            yield from ((left, right) for left in lefts for right in rights if left.address != right.address)

    def _side(self, declaration: Declaration, side: str) -> list[Mention]:
        mentions = []
        for path, _, technology in (one.partition(":") for one in side.split()):
            if path == ".":
                mentions.append(Mention(declaration.address, declaration.place))
            else:
                mentions += self._mentions(declaration.select(path), declaration.place, technology)
        return mentions

    def _mentions(self, value: Value, near: Place, technology: str) -> Iterator[Mention]:
        for text in v.leaves(value):
            # Most of a text may be written in another stack, while a mention belongs where it is made.
            place = next((one for one in v.origin_of(text).places[:1] if one.file == near.file), near)
            addresses = list(v.origin_of(text).resources)
            arns = ARN.findall(text)
            if not addresses or len(arns) > 1:
                addresses += [
                    one for arn in arns for one in self._by_arn(":".join(arn), place, not addresses)
                ]
            if not addresses and not arns and technology and text != "default":
                entry = next(one for one in entries().values() if one.technology == technology)
                addresses = self._by_physical_name(entry, text, place, may_be_outside=True)
            yield from (Mention(address, place) for address in addresses)

    def _by_arn(self, arn: str, place: Place, may_be_outside: bool) -> list[str]:
        """`arn` lacks its partition, region and account."""
        entry = next((one for one in entries().values() if one.arn and arn.startswith(one.arn)), None)
        if entry is None:
            return []
        name = arn.removeprefix(entry.arn).partition(":")[0]
        if entry.kind == "role":
            name = name.rpartition("/")[2]
        elif entry.kind != "secret":
            name = name.partition("/")[0]
        elif entry.technology == "secrets-manager" and not self.named(name):
            name = secret_reference(f"arn::secretsmanager:::secret:{name}", place).name
        return self._by_physical_name(entry, name, place, may_be_outside and entry.kind != "role")

    def _by_physical_name(self, entry: Entry, name: str, place: Place, may_be_outside: bool) -> list[str]:
        made = [one for one in self.named(name) if one.entry.technology == entry.technology]
        made = [one for one in made if one.entry.technology or one.entry.kind == entry.kind]
        label = holes_in(name)[0] if HOLE.fullmatch(name) and name != UNKNOWN else HOLE.sub("", name)
        is_name = re.fullmatch(r"[\w./@+=-]*[^\W\d_]{2}[\w./@+=-]*", label) and UNKNOWN not in name
        if made or not may_be_outside or not is_name:
            return [one.address for one in made] if len(made) == 1 else []
        spelt = HOLE.sub(lambda hole: hole[1], name) if has_hole(name) else name
        address = f"{entry.technology}/{spelt.strip('/')}"
        self.outsiders.setdefault(address, Outsider(entry, str(name), place))
        return [address]
