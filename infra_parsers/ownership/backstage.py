"""Backstage's descriptor files: each component with its owner, its folder and its workloads."""

import posixpath
import re
from typing import NamedTuple

from graph_model.deployment import Service
from graph_model.place import Place, Problem
from graph_model.remotes import remote_name
from graph_model.tree import Tree
from infra_parsers import documents
from infra_parsers.documents import Scalar, mapping, sequence, text
from infra_parsers.ownership.claim import Claim
from infra_parsers.ownership.patterns import matches, segments_of
from infra_parsers.ownership.selectors import Requirement, parse_selector

NAMES = ("catalog-info.yaml", "catalog-info.yml")
_INVALID = "invalid catalog entry"
_ID = "backstage.io/kubernetes-id"
_REFERENCE = re.compile(r"(?:(?P<kind>\w+):)?(?:(?P<namespace>[\w-]+)/)?(?P<name>[\w.@-]+)")
_IN_REPOSITORY = re.compile(r"(?:/-)?/(?:tree|blob|src)/")
_SLUGS = ("github.com/project-slug", "gitlab.com/project-slug")
_TEMPLATE_HOLE = re.compile(r"\{\{|\{%")


class Component(NamedTuple):
    """Or a resource, such as a database."""

    name: str
    claim: Claim
    folder: str | None  # The key of its source.
    selector: tuple[Requirement, ...]
    namespace: str  # In Kubernetes. Empty for any.

    def selects(self, service: Service) -> bool:
        """By the labels of its pods, or by those of the object that declares it."""
        return bool(self.selector) and any(
            labels and all(requirement.holds_for(labels) for requirement in self.selector)
            for labels in (service.labels, service.object_labels)
        )


class Catalog:
    def __init__(self, tree: Tree, problems: list[Problem]) -> None:
        self.components: list[Component] = []
        self.names = set(NAMES)  # Globs for the names of all the files that it may be read from.
        self._tree = tree
        self._problems = problems
        files = tree.named(*NAMES)
        listed = set(files)
        for file in files:  # It grows.
            files += (target for target in self._read(file) if target not in listed)
            listed.update(files)

    def _read(self, file: str) -> list[str]:
        """Gives the files that its Location entities name."""
        source, faults, targets = self._tree.text(file), list[Problem](), set[str]()
        entities = documents.load(file, source, faults)
        # The skeleton of a software template is not YAML until it is filled in.
        self._problems += () if _TEMPLATE_HOLE.search(source) else faults
        for entity in (one for one in entities if text(one, "apiVersion").startswith("backstage.io/")):
            kind, spec = text(entity, "kind").lower(), mapping(entity, "spec")
            if kind == "location":
                written = (text(spec, "target"), *map(text, sequence(spec, "targets")))
                targets.update(target for glob in written for target in self._targets(file, glob))
            elif kind in ("component", "resource") and (component := self._component(file, entity)):
                self.components.append(component._replace(folder=None) if kind == "resource" else component)
        return sorted(targets)

    def _targets(self, file: str, glob: str) -> list[str]:
        key = self._tree.join(posixpath.dirname(file), glob) if glob and "://" not in glob else None
        if not key:
            return []
        name, pattern = posixpath.basename(key).lower(), segments_of(key)
        self.names.add(name)
        return [other for other in self._tree.named(name) if matches(pattern, other.split("/"))]

    def _component(self, file: str, entity: object) -> Component | None:
        metadata, owner = mapping(entity, "metadata"), text(entity, "spec", "owner")
        name, annotations = text(metadata, "name"), mapping(metadata, "annotations")
        if _TEMPLATE_HOLE.search(name + owner) or (metadata.get("name") and not name):
            return None
        place = Place(file, owner.line or documents.line_of(entity))
        if not (team := _team(owner, text(metadata, "namespace"))):
            self._report(place, "`spec.owner` must name a group or a user, as `[kind:][namespace/]name`.")
            return None
        return Component(
            name.lower(),
            Claim(team, place, "Backstage"),
            self._folder(file, annotations),
            self._selector(file, annotations),
            str(text(annotations, "backstage.io/kubernetes-namespace")),
        )

    def _selector(self, file: str, annotations: object) -> tuple[Requirement, ...]:
        if written := text(annotations, "backstage.io/kubernetes-label-selector"):
            if (selector := parse_selector(written[:1000])) is None:
                self._report(Place(file, written.line), "This is no Kubernetes label selector.")
            return selector or ()
        id = str(text(annotations, _ID))
        return (Requirement(_ID, (id,)),) if id else ()

    def _folder(self, file: str, annotations: object) -> str | None:
        """By default it is that of the descriptor. A central catalog says where else the source is."""
        repo, here = Place(file).repo, posixpath.dirname(file)
        if location := text(annotations, "backstage.io/source-location"):
            return self._located(file, location)
        slug = next(filter(None, (text(annotations, key).lower() for key in _SLUGS)), "")
        if slug and not self._is_clone_of(repo, slug):
            if elsewhere := [other for other in self._tree.roots if self._is_clone_of(other, slug)]:
                return None if self._tree.checkout(elsewhere[0]).prefix else elsewhere[0]
            if here != repo and self._tree.checkout(repo).remotes:
                return None
        return here.removesuffix("/.backstage") if posixpath.basename(file).lower() in NAMES else None

    def _located(self, file: str, location: Scalar) -> str | None:
        kind, _, target = location.partition(":")
        if kind not in ("url", "dir", "file"):
            self._report(Place(file, location.line), "A source location starts with its type, as in `url:`.")
            return None
        if not (kind == "url" and "://" in target):
            return self._tree.join(posixpath.dirname(file), target)
        address, *inside = _IN_REPOSITORY.split(target, maxsplit=1)
        path = "".join(inside).partition("/")[2].strip("/")  # After the branch.
        for repo in self._tree.roots:
            if self._is_clone_of(repo, remote_name(address).partition("/")[2]):
                relative = posixpath.relpath(f"/{path}", f"/{self._tree.checkout(repo).prefix}")
                if not relative.startswith(".."):
                    return self._tree.join(repo, relative)
        return None

    def _is_clone_of(self, repo: str, slug: str) -> bool:
        """A fork or a copy has only the name in common."""
        names = {repo.lower(), *map(posixpath.basename, self._tree.checkout(repo).remotes)}
        return posixpath.basename(slug) in names

    def _report(self, place: Place, message: str) -> None:
        self._problems.append(Problem(place, _INVALID, message))


def _team(owner: str, namespace: str) -> str | None:
    """An owner is a group unless it says otherwise, and is in its entity's namespace."""
    reference = _REFERENCE.fullmatch(owner.strip().lower())
    if not reference or reference["kind"] not in (None, "group", "user"):
        return None
    namespace = reference["namespace"] or namespace.lower() or "default"
    prefix = "" if namespace == "default" else f"{namespace}/"
    return f"{reference['kind'] or 'group'}:{prefix}{reference['name']}"
