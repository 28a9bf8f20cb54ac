"""NetworkPolicies, with their selectors resolved to services."""

from graph_model.deployment import NetworkPolicy, Peer
from infra_parsers.documents import Mapping, mapping, sequence, text
from infra_parsers.kubernetes.manifests import Manifest, labels_of, mappings, number
from infra_parsers.kubernetes.workloads import Workload

_NAME_LABEL = "kubernetes.io/metadata.name"


def read_policies(
    manifests: list[Manifest], workloads: list[Workload], unplaced: set[Manifest]
) -> list[NetworkPolicy]:
    """`unplaced` are the objects that get their namespace only when they are applied."""
    namespaces = {
        each.name: labels_of(each.body, "metadata", "labels")
        for each in manifests
        if each.kind == "Namespace"
    }
    return [
        _Reader(manifest, workloads, namespaces, unplaced).policy()
        for manifest in manifests
        # Calico has a kind of the same name, with another language of selectors.
        if manifest.kind == "NetworkPolicy" and manifest.group in ("networking.k8s.io", "extensions")
    ]


class _Reader:
    def __init__(
        self,
        manifest: Manifest,
        workloads: list[Workload],
        namespaces: dict[str, dict[str, str]],
        unplaced: set[Manifest],
    ) -> None:
        self._unplaced = unplaced
        self._manifest = manifest
        self._workloads = workloads
        self._namespaces = namespaces

    def policy(self) -> NetworkPolicy:
        spec = self._manifest.spec
        types = list(sequence(spec, "policyTypes")) or ["Ingress", "Egress" if spec.get("egress") else ""]
        own = [each for each in self._selected(spec) if each.service.containers]
        ingress = [self._peer(rule, "from", own) for rule in mappings(spec, "ingress")]
        egress = [self._peer(rule, "to", self._workloads) for rule in mappings(spec, "egress")]
        return NetworkPolicy(
            self._manifest.name,
            self._manifest.place,
            [workload.service.address for workload in own],
            ingress if "Ingress" in types else None,
            egress if "Egress" in types else None,
        )

    def _peer(self, rule: Mapping, direction: str, listeners: list[Workload]) -> Peer:
        peers = mappings(rule, direction)
        # Which addresses pods and outside hosts have is unknown, so a block of them may hold anyone.
        if not peers or any("ipBlock" in peer for peer in peers):
            return Peer(None, _ports(rule, listeners))
        addresses = {workload.service.address for peer in peers for workload in self._selected(peer)}
        return Peer(sorted(addresses), _ports(rule, listeners))

    def _selected(self, peer: Mapping) -> list[Workload]:
        return [
            workload
            for workload in self._workloads
            if self._admits_namespace(peer, workload.manifest)
            # The labels of an operator's pods are unknown, so any selector may match them.
            and (
                not workload.service.containers
                or _matches(mapping(peer, "podSelector"), workload.service.labels)
            )
        ]

    def _admits_namespace(self, peer: Mapping, workload: Manifest) -> bool:
        selector, namespace = peer.get("namespaceSelector"), workload.namespace
        if not isinstance(selector, Mapping):
            return namespace == self._manifest.namespace
        if workload in self._unplaced:
            return True
        keys = {*mapping(selector, "matchLabels")}
        keys |= {text(each, "key") for each in mappings(selector, "matchExpressions")}
        if namespace not in self._namespaces and keys - {_NAME_LABEL}:
            return True  # It is declared elsewhere, so it may have those labels.
        return _matches(selector, {**self._namespaces.get(namespace, {}), _NAME_LABEL: namespace})


def _matches(selector: Mapping, labels: dict[str, str]) -> bool:
    return labels_of(selector, "matchLabels").items() <= labels.items() and all(
        _holds(expression, labels) for expression in mappings(selector, "matchExpressions")
    )


def _holds(expression: Mapping, labels: dict[str, str]) -> bool:
    key, operator = text(expression, "key"), text(expression, "operator")
    if operator in ("In", "NotIn"):
        return (labels.get(key) in sequence(expression, "values")) == (operator == "In")
    return (key in labels) == (operator == "Exists")


def _ports(rule: Mapping, listeners: list[Workload]) -> list[int] | None:
    entries = mappings(rule, "ports")
    if not entries or not all(text(entry, "port") for entry in entries):
        return None
    ports: set[int] = set()
    for entry in entries:
        if first := number(entry, "port"):
            ports.update(range(first, min(number(entry, "endPort") or first, 65535) + 1))
        else:
            name = text(entry, "port")
            ports.update(each.named_ports[name] for each in listeners if name in each.named_ports)
    return sorted(ports)
