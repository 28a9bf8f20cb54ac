"""From the objects of one cluster to its facts, however they were rendered."""

import re
from collections import Counter
from collections.abc import Iterator

from graph_model.deployment import Deployment, Link, Resource
from graph_model.place import Problem
from infra_parsers.documents import Scalar, mapping, text
from infra_parsers.flags import read_embedded
from infra_parsers.kubernetes import kinds
from infra_parsers.kubernetes.cloud_resources import cloud_services
from infra_parsers.kubernetes.endpoints import read_endpoints, selected
from infra_parsers.kubernetes.manifests import Manifest, scalars
from infra_parsers.kubernetes.policies import read_policies
from infra_parsers.kubernetes.releases import Rendered
from infra_parsers.kubernetes.routes import add_routes
from infra_parsers.kubernetes.scaling import add_scaling
from infra_parsers.kubernetes.stand_ins import add_stand_ins
from infra_parsers.kubernetes.workloads import Workload, pod_template, read_workloads
from infra_parsers.programs import NOT_RENDERED

DEFAULT_NAMESPACE = "default"

_FULL_HOST = re.compile(r"(?<![\w-])([a-z0-9-]+)\.([a-z0-9-]+)\.svc\b")


def describe(parts: list[Rendered]) -> Deployment:
    """The facts of what the parts of one environment rendered."""
    problems = [problem for part in parts for problem in part.problems]
    unplaced = [manifest for part in parts for manifest in part.manifests if not manifest.namespace]
    objects, namespace = _applied(parts, problems)
    assumed = set(unplaced) if namespace == DEFAULT_NAMESPACE else set()
    deployment = Deployment(problems=problems)
    workloads = read_workloads(objects, deployment.missing)
    add_scaling(objects, workloads)
    deployment.services = [workload.service for workload in workloads] + cloud_services(objects)
    declared = {service.resource: service.address for service in deployment.services}
    deployment.links = [
        Link(link.source, declared[link.target], link.via, link.place)
        for workload in workloads
        for link in workload.links
        if link.target in declared
    ]
    deployment.endpoints = read_endpoints(objects, workloads)
    add_stand_ins([one for part in parts for one in part.stand_ins], objects, namespace, deployment)
    deployment.policies = read_policies(objects, workloads, assumed)
    deployment.resources = _resources(objects, workloads)
    add_routes(objects, deployment)
    for manifest in objects:
        if (manifest.group, manifest.kind) in kinds.UNREAD_RELEASES:
            message = (
                f"{manifest.kind} {manifest.name} is rendered in the cluster; what it deploys is not seen"
            )
            problems.append(Problem(manifest.place, NOT_RENDERED, message))
        elif manifest.kind == "ConfigMap":
            for content in scalars(mapping(manifest.body, "data")):
                deployment.flags += read_embedded(manifest.origin.start(content), str(content), problems)
    missing = {(each.service, each.resource, each.key): each for each in reversed(deployment.missing)}
    deployment.missing = list(reversed(missing.values()))
    return deployment


def _applied(parts: list[Rendered], problems: list[Problem]) -> tuple[list[Manifest], str]:
    """One object of each name, and the namespace of those that stated none."""
    manifests = [manifest for part in parts for manifest in part.manifests]
    namespace = _implied_namespace(manifests)
    for manifest in manifests:
        manifest.namespace = manifest.namespace or namespace
    objects: dict[tuple[str, str], Manifest] = {}
    for part in parts:
        # As with `kubectl apply`, a part's later definition replaces its earlier one.
        for key, manifest in {(one.group, one.address): one for one in part.manifests}.items():
            if objects.setdefault(key, manifest) is not manifest and pod_template(manifest):
                message = f"another part also deploys {manifest.name}, and that one is used"
                problems.append(Problem(manifest.place, "declared twice", message))
    return list(objects.values()), namespace


def _implied_namespace(manifests: list[Manifest]) -> str:
    """Where objects that state no namespace go: where the others dial or expect them, else the default."""
    unplaced = {(each.kind, each.name) for each in manifests if not each.namespace}
    placed = {(each.kind, each.name, each.namespace) for each in manifests}
    votes: Counter[str] = Counter()
    for manifest in manifests if unplaced else ():
        values = (value for value in scalars(manifest.body) if ".svc" in value)
        dialled = (host for value in values for host in _FULL_HOST.findall(value))
        expected = [("Service", name, namespace) for name, namespace in dialled]
        if manifest.namespace:
            expected += [
                (kind, name, space or manifest.namespace) for kind, name, space in _named(manifest.spec)
            ]
        votes.update(each[2] for each in expected if each[:2] in unplaced and each not in placed)
    return str(min(votes, key=lambda each: (-votes[each], each), default=DEFAULT_NAMESPACE))


def _resources(manifests: list[Manifest], workloads: list[Workload]) -> list[Resource]:
    resources = {
        each.address: Resource(each.address, each.name, each.kind, each.place, each.end_line)
        for each in manifests
    }
    for manifest in manifests:
        named = {
            f"{namespace or manifest.namespace}/{kind}/{name}"
            for kind, name, namespace in _named(manifest.body)
        }
        if manifest.kind == "Service":
            named.update(workload.manifest.address for workload in selected(manifest, workloads))
        resources[manifest.address].references = sorted((named & resources.keys()) - {manifest.address})
    return list(resources.values())


def _named(node: object, field: str = "") -> Iterator[tuple[str, str, str]]:
    """The kind, name and stated namespace of each object that a value refers to."""
    kind = kinds.REFERENCE_FIELDS.get(field)
    if isinstance(node, Scalar):
        if kind and node:
            yield kind, node, ""
    elif isinstance(node, dict):
        if (kind := text(node, "kind") or kind) and (name := text(node, "name")):
            yield kind, name, text(node, "namespace")
        for key, item in node.items():
            yield from _named(item, key)
    elif isinstance(node, list):
        for item in node:
            yield from _named(item, field)
