"""From evaluated stacks to the facts of a deployment."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import cast

from graph_model.deployment import (
    UNKNOWN,
    Deployment,
    Reference,
    Resource,
    Service,
    ServiceKind,
    StoredValue,
    StoreName,
    distinct_links,
)
from graph_model.holes import HOLE
from graph_model.place import Place
from infra_parsers.cloudformation import values as v
from infra_parsers.cloudformation.cross_stack import Stacks
from infra_parsers.cloudformation.programs import add_programs
from infra_parsers.cloudformation.routes import Routes
from infra_parsers.cloudformation.stacks import Declaration, Stack
from infra_parsers.cloudformation.values import Value
from infra_parsers.cloudformation.wiring import Wiring
from infra_parsers.naming import stage_of

_ENGINES = re.compile(r"postgres|mysql|mariadb|sqlserver|oracle|redis|valkey|memcached|\w+mq")
_MOST_NAMED = 5


def deployment_of(account: Stacks) -> Deployment:
    wiring = Wiring(account)
    routes = Routes(wiring)
    services = [
        _service(wiring.declarations[one], wiring) for one in wiring.parts if one in wiring.declarations
    ]
    links = {(link.source, link.target): link for link in distinct_links((*routes.links(), *wiring.links()))}
    endpoints = routes.endpoints()
    stored = list(_stored(account, wiring))
    stages = {stack.stage for stack in account.stacks}
    services += [
        Service(address, _shortened(name, stages) or address.partition("/")[2], cast(ServiceKind, entry.kind),
                place, technology=entry.technology, identifiers=[name], borrowed=True)
        for address, (entry, name, place) in wiring.outsiders.items()
    ]  # fmt: skip
    optional = {one.address for one in services if one.borrowed or wiring.entry(one.address).only_if_used}
    used = {address for service in services for setting in service.settings for address in setting.refers_to}
    used |= {target for source, target in links if source not in optional}
    used |= {source for source, _ in links if source in wiring.outsiders}
    services = [service for service in services if service.address not in optional - used]
    _tell_apart(services)
    kept = {service.address for service in services}
    for value in stored:
        value.refers_to = [address for address in value.refers_to if address in kept]
    resources = [_resource(declaration) for declaration in wiring.declarations.values()]
    for stack in account.walk():
        _report_doubt(stack)
    return Deployment(
        services,
        endpoints,
        [link for link in links.values() if {link.source, link.target} <= kept],
        resources,
        stored=stored,
        problems=sorted(set(account.problems)),
    )


def _service(declaration: Declaration, wiring: Wiring) -> Service:
    entry = declaration.entry
    engine = _ENGINES.search(declaration.first(entry.engine).lower())
    service = Service(
        declaration.address,
        _shortened(declaration.name, {declaration.stack.stage}) or _label(declaration),
        cast(ServiceKind, entry.kind),
        declaration.place,
        resource=declaration.address,
        technology=engine[0] if engine else entry.technology,
        identifiers=[] if UNKNOWN in declaration.name else [str(declaration.name)],
    )
    for part in wiring.parts[declaration.address]:
        add_programs(service, part, wiring)
        if re.fullmatch(r"[0-9]{1,6}", replicas := part.first(part.entry.replicas)):
            service.replicas = int(replicas)
        for figures, templates in (
            (service.resources, part.entry.resources),
            (service.autoscaling, part.entry.autoscaling),
        ):
            filled = ((v.known(part.fill(name)), part.fill(figure)) for name, figure in templates.items())
            figures |= {str(name): str(figure) for name, figure in filled if name and figure}
    return service


def _shortened(name: str, stages: set[str]) -> str:
    """A name that is the same in every environment: `orders` for `prod-orders`. Empty if none is left."""
    if "." in name and v.known(name) and not name.endswith(".fifo"):
        return str(name)  # A domain.
    for stage in sorted(filter(None, stages), key=lambda stage: (-len(stage), stage)):
        name = re.sub(rf"(?i)(?<![^\W_]){re.escape(stage)}(?![^\W_])", "", name)
    own = set(map(stage_of, stages)) - {""}
    name = HOLE.sub("", re.sub(r"(?<![^\W_])[a-z]{2}(-gov)?-[a-z]{4,9}-\d(?![^\W_])", "", name))
    name = re.sub(r"[^\W_]+", lambda word: "" if stage_of(word[0]) in own else word[0], name)
    name = re.sub(r"([-_/.])[-_/.]+", r"\1", name).strip("-_/. ")
    return name if re.search(r"[^\W\d_]{2}", name) else ""


def _label(declaration: Declaration) -> str:
    """The CDK puts a hash after a logical id, and keeps the names that its author gave in the metadata."""
    constructs = v.text_at(declaration.body, "Metadata", "aws:cdk:path").split("/")[1:]
    path = "-".join(name for name in constructs if name not in ("Resource", "Default"))
    return str(declaration.alias or path or declaration.logical_id)


def _tell_apart(services: list[Service]) -> None:
    """Of several with one name, each gets as much of its address as it needs."""
    for depth in (1, 2, 0):
        counts = Counter(service.name for service in services)
        for service in services:
            if counts[service.name] > 1:
                service.name = "/".join(service.address.split("/")[-depth:])


def _resource(declaration: Declaration) -> Resource:
    references = v.resources_in(map(declaration.get, declaration.written))
    references += [f"{declaration.stack.label}/{name}" for name in v.list_at(declaration.body, "DependsOn")]
    place = declaration.place
    return Resource(declaration.address, str(declaration.logical_id), declaration.type, place, 0, references)


def _stored(account: Stacks, wiring: Wiring) -> Iterator[StoredValue]:
    def stored(store: StoreName, name: str, key: str, value: Value, place: Place) -> Iterator[StoredValue]:
        text = value if isinstance(value, str) else v.unknown(value)
        is_secret = store == "aws-secrets-manager" or v.origin_of(text).secret
        if UNKNOWN not in name:
            reference = Reference(store, str(name), str(key), place)
            content = None if text == UNKNOWN or v.is_doubtful(text) else str(text)
            yield StoredValue(reference, content, wiring.services_in(text, place), is_secret)

    for stack in account.walk():
        for name, key in stack.exports():
            yield from stored("cloudformation-export", name, "", stack.output(key), stack.place(key))
        for key in stack.outputs if v.known(stack.name) else ():
            if (value := stack.output(key)) is not None:
                yield from stored("cloudformation-export", stack.name, key, value, stack.place(key))
    for one in wiring.declarations.values():
        if one.type == "AWS::SSM::Parameter":
            yield from stored("aws-ssm", one.name, "", one.get("Value"), one.place)
        elif one.type == "AWS::SecretsManager::Secret":
            content = one.first("SecretString GenerateSecretString.SecretStringTemplate")
            fields = v.map_at(v.from_json(content))
            whole = v.unknown(content) if fields or not content else content
            yield from stored("aws-secrets-manager", one.name, "", whole, one.place)
            for key, field in fields.items():
                # Each has the origin of the whole secret, but a known field is made from no resource.
                plain = v.known(field)
                value = v.without_resources(plain) if plain is not None else field
                yield from stored("aws-secrets-manager", one.name, key, value, one.place)
        elif one.type == "AWS::SecretsManager::SecretTargetAttachment":
            for secret in wiring.referred_to(one.select("SecretId")):
                yield from stored(
                    "aws-secrets-manager", secret.name, "host", one.select("TargetId"), one.place
                )


def _report_doubt(stack: Stack) -> None:
    services = [one for one in stack.declarations.values() if one.entry.kind not in ("", "role", "policy")]
    doubtful = [one for one in services if stack.allows(one.body) is None and not one.entry.only_if_used]
    if doubtful:
        names = ", ".join(one.logical_id for one in doubtful[:_MOST_NAMED])
        more = f" and {len(doubtful) - _MOST_NAMED} more" if doubtful[_MOST_NAMED:] else ""
        message = f"{names}{more} may not be deployed; give the condition's parameters values in kg.toml"
        stack.account.report(doubtful[0].place, "unknown condition", message)
