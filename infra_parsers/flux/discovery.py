"""Finds the folders that Flux starts from. Each cluster's is one environment."""

import posixpath
from collections.abc import Iterator

from graph_model.deployment import Candidate, Part
from graph_model.place import Place, Problem, split_key
from graph_model.tree import Tree, folders_above
from infra_parsers.documents import Mapping, mapping, text
from infra_parsers.expansion import expand
from infra_parsers.flux import helm_releases, kustomizations
from infra_parsers.flux.kustomizations import Substituted
from infra_parsers.flux.sources import BOOTSTRAP
from infra_parsers.flux.substitution import Variables
from infra_parsers.kubernetes.layout import charts, files_to_render, kustomization_file
from infra_parsers.kubernetes.manifests import Manifest, read_file
from infra_parsers.kubernetes.releases import Release, Renderer, Source
from infra_parsers.kustomize.building import Overlay
from infra_parsers.kustomize.copying import Additions
from infra_parsers.kustomize.discovery import outermost
from infra_parsers.naming import is_scaffolding, telling_words
from infra_parsers.repositories import in_root

NAME = "flux"

_HOMES = ("clusters", "cluster")
_SHARED = frozenset({"base", "bases", "common", "shared", "template", "templates", "components"})


def discover(renderer: Renderer, problems: list[Problem]) -> list[Candidate]:
    objects = renderer.once(_flux_objects)
    if not objects:
        return []
    synced = renderer.shared(_synced_folders)
    candidates: dict[str, list[Candidate]] = {}
    used: set[str] = set()
    entries = _entries(objects, renderer)
    clusters = [*synced, *(folder for folder in entries if _is_cluster(folder))]
    # Where clusters are described, what none of them deploys is not deployed.
    described = {split_key(folder)[0] for folder in clusters if not is_scaffolding(_home(folder))}
    others = [folder for folder in entries if split_key(folder)[0] not in described]
    for folder in dict.fromkeys([*clusters, *others]):
        if folder in synced or used.isdisjoint([folder, *folders_above(folder)]):
            candidates[folder] = list(_candidates(folder, folder in clusters, renderer))
            used.update(
                key for one in candidates[folder] for key in one.uses if not is_scaffolding(one.folder)
            )
    return [
        candidate
        for folder, own in candidates.items()
        if folder in synced
        or not any(
            folder in other.uses for key, some in candidates.items() if key != folder for other in some
        )
        for candidate in own
    ]


def releases_of(part: Part, renderer: Renderer, problems: list[Problem]) -> list[Release]:
    return [Release(NAME, Place(folder), _start(folder, renderer)) for folder in part.paths]


def _start(folder: str, renderer: Renderer) -> Source:
    """The folder as Flux first applies it."""
    file = kustomization_file(renderer.tree, folder) or folder
    overlay = Overlay(folder, Additions(file, Mapping()))
    if _is_cluster(folder) or folder in renderer.shared(_synced_folders):
        return overlay
    # Some Kustomization outside the workspace applies it, and may fill its variables.
    return Substituted(overlay, Variables(dict(renderer.holes), open=True))


def _candidates(folder: str, is_cluster: bool, renderer: Renderer) -> Iterator[Candidate]:
    releases = expand(releases_of(Part(NAME, (folder,)), renderer, []), renderer, keeps=lambda _: False)
    uses = tuple(sorted({key for release in releases for key in release.source.inputs(renderer)}))
    for cluster in sorted({release.destination for release in releases}):
        name = cluster or (_cluster_name(folder) if is_cluster else "")
        yield Candidate(
            Part(NAME, (folder,), options={"cluster": cluster}), _home(folder), environment=name, uses=uses
        )


def _home(folder: str) -> str:
    """`clusters/test` is a cluster like any other, so its name must not make it pass for a fixture."""
    above = (one for one in folders_above(folder) if posixpath.basename(one) in _HOMES)
    return next(above, folder) if is_scaffolding(folder) else folder


def _cluster_name(folder: str) -> str:
    names = split_key(folder)[1].split("/")
    below = names[max((at + 1 for at, name in enumerate(names) if name == "clusters"), default=0) :]
    return "-".join(name for name in below if {*telling_words(name)} - {NAME, "system"}) or NAME


def _flux_objects(tree: Tree) -> list[Manifest]:
    templates = {file for chart in charts(tree) for file in tree.under(f"{chart}/templates")}
    return [
        manifest
        for file in tree.named("*.yaml", "*.yml")
        if file not in templates
        and "fluxcd." in (source := tree.text(file))
        and "openAPIV3Schema" not in source
        for manifest in read_file(file, source, [])
        if (manifest.group, manifest.kind) in (kustomizations.KIND, helm_releases.KIND)
        or manifest.kind == "FluxInstance"
    ]


def _synced_folders(renderer: Renderer) -> list[str]:
    """Those that `flux bootstrap` or the Flux Operator points a cluster at."""
    tree, folders = renderer.tree, set[str | None]()
    for manifest in renderer.once(_flux_objects):
        spec, file = manifest.spec, manifest.place.file
        sync = mapping(spec, "sync") or mapping(spec, "values", "instance", "sync")
        if sync or (manifest.name == BOOTSTRAP and manifest.kind == "Kustomization" and "path" in spec):
            folders.add(in_root(tree, manifest.place.repo, text(sync or spec, "path")))
        if file.endswith(f"/{BOOTSTRAP}/gotk-sync.yaml") and folders.isdisjoint(folders_above(file)):
            folders.add(posixpath.dirname(posixpath.dirname(file)))
    return sorted(folder for folder in folders if folder and _SHARED.isdisjoint(folder.split("/")[-1:]))


def _entries(objects: list[Manifest], renderer: Renderer) -> list[str]:
    """The folders with Flux's objects that no overlay builds on. Those that others point at come last."""
    tree = renderer.tree
    files = {manifest.place.file for manifest in objects}
    overlays = [
        folder
        for folder in renderer.once(outermost)
        if not files.isdisjoint(Overlay(folder).inputs(renderer))
    ]
    loose = {posixpath.dirname(file) for file in files - files_to_render(tree)}
    targets = {in_root(tree, one.place.repo, text(one.spec, "path")) for one in objects if "path" in one.spec}
    folders = {*overlays, *loose}
    return sorted(folders, key=lambda folder: (folder in targets, folder.count("/"), folder))


def _is_cluster(folder: str) -> bool:
    names = split_key(folder)[1].split("/")
    return any(name in _HOMES for name in names[-3:]) and _SHARED.isdisjoint(names)
