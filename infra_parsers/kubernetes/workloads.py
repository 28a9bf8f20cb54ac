"""Objects that run containers, as services."""

import re
from dataclasses import dataclass, field

from graph_model.deployment import Container, Link, MissingReference, Service, ServiceKind
from infra_parsers.documents import Mapping, Scalar, mapping, sequence, text
from infra_parsers.images import classify
from infra_parsers.kubernetes import kinds
from infra_parsers.kubernetes.manifests import Manifest, labels_of, mappings, number, scalars
from infra_parsers.kubernetes.stores import Stores
from infra_parsers.kubernetes.variables import Pod, Variables, absent_mounts, mounts_of


@dataclass
class Workload:
    manifest: Manifest
    service: Service
    named_ports: dict[str, int] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)  # Their targets are the addresses of objects.


def pod_template(manifest: Manifest) -> Mapping | None:
    templates = (mapping(manifest.body, *path) for path in kinds.POD_TEMPLATES)
    return next((template for template in templates if mappings(template, "spec", "containers")), None)


def read_workloads(manifests: list[Manifest], missing: list[MissingReference]) -> list[Workload]:
    stores, links = Stores(manifests), _service_links(manifests)
    workloads: dict[str, Workload] = {}
    # Where two share a name, the one that keeps running gets the short address.
    for manifest in sorted(manifests, key=lambda each: each.kind in kinds.JOB_KINDS):
        short = f"{manifest.namespace}/{manifest.name}"
        address = manifest.address if short in workloads else short
        service = Service(address, manifest.name, "workload", manifest.place, manifest.address)
        service.namespace = manifest.namespace
        service.object_labels = labels_of(manifest.body, "metadata", "labels")
        if operated := kinds.OPERATED.get((manifest.group, manifest.kind)):
            service.kind, service.technology = operated.kind, operated.technology
            workloads[address] = Workload(manifest, service)
        elif template := pod_template(manifest):
            linked = text(template, "spec", "enableServiceLinks").lower() != "false"
            own_links = links.get(manifest.namespace, {}) if linked else {}
            workloads[address] = _workload(
                service, Pod(address, manifest, template, stores, own_links, missing)
            )
    return list(workloads.values())


def _workload(service: Service, pod: Pod) -> Workload:
    workload = Workload(pod.manifest, service)
    service.labels = labels_of(pod.template, "metadata", "labels")
    if app_id := text(pod.template, "metadata", "annotations", "dapr.io/app-id"):
        service.registered_names = [str(app_id)]
    regular = mappings(pod.template, "spec", "containers")
    main = max(regular, key=lambda each: _likeness_to_main(each, pod))
    _add_container(workload, pod, main, Container(role="main"))
    for body in regular:
        if body is not main:
            _add_container(workload, pod, body, Container(role="sidecar"))
    for body in mappings(pod.template, "spec", "initContainers"):
        stays = text(body, "restartPolicy") == "Always"
        _add_container(workload, pod, body, Container(role="sidecar" if stays else "init"))
    service.resources = {
        f"{bound}.{name}": amount
        for bound in ("requests", "limits")
        for name, amount in labels_of(main, "resources", bound).items()
    }
    searches = scalars(sequence(pod.template, "spec", "dnsConfig", "searches"))
    service.search_domains = [domain.rstrip(".") for domain in searches]
    service.kind, service.technology = _nature(pod.manifest, service.containers[0].image)
    return workload


def _nature(manifest: Manifest, image: str) -> tuple[ServiceKind, str]:
    # A job that runs a database's image is a client of one: a migration or a backup.
    if manifest.kind in kinds.JOB_KINDS or (manifest.kind == "Pod" and _runs_once(manifest)):
        return "job", ""
    return classify(image) or ("workload", "")


def _runs_once(pod: Manifest) -> bool:
    return text(pod.spec, "restartPolicy") in ("Never", "OnFailure")


def _likeness_to_main(container: Mapping, pod: Pod) -> tuple[bool, ...]:
    name = text(container, "name")
    default = text(pod.template, "metadata", "annotations", "kubectl.kubernetes.io/default-container")
    accompanies = not kinds.SIDECAR_WORDS.isdisjoint(name.split("-"))
    return name == default, name == pod.manifest.name, not accompanies, name in pod.manifest.name


def _add_container(workload: Workload, pod: Pod, body: Mapping, container: Container) -> None:
    service, variables = workload.service, Variables(pod, body)
    container.name, container.image = str(text(body, "name")), str(text(body, "image"))
    container.place = pod.manifest.origin.place(text(body, "image") or body)
    container.entrypoint, container.command = (
        [variables.expand(word) for word in sequence(body, key) if isinstance(word, Scalar)]
        for key in ("command", "args")
    )
    for port in mappings(body, "ports"):
        if value := number(port, "containerPort"):
            container.ports.append(value)
            workload.named_ports.setdefault(text(port, "name"), value)
    for setting in variables.settings.values():
        setting.container = "" if container.role == "main" else container.name
        service.settings.append(setting)
    service.unseen_settings |= variables.open or pod.manifest.open
    for intake in (*variables.intakes, *absent_mounts(pod, body)):
        intake.container = "" if container.role == "main" else container.name
        service.intakes.append(intake)
    workload.links += variables.links
    service.containers.append(container)
    service.mounts += [mount for mount in mounts_of(pod, body) if mount not in service.mounts]


def _service_links(manifests: list[Manifest]) -> dict[str, dict[str, str]]:
    """The variables that the kubelet gives each namespace. A Service's name stands in for its cluster IP."""
    links: dict[str, dict[str, str]] = {}
    for manifest in manifests:
        ports = mappings(manifest.spec, "ports")
        if manifest.kind == "Service" and ports and text(manifest.spec, "clusterIP") != "None":
            found = {"host": manifest.name, "port": str(text(ports[0], "port"))}
            found |= {f"port_{text(port, 'name')}": str(text(port, "port")) for port in ports}
            links.setdefault(manifest.namespace, {}).update(
                (re.sub(r"\W", "_", f"{manifest.name}_service_{key}").upper(), value)
                for key, value in found.items()
            )
    return links
