"""Where Argo CD is first told what to deploy: the Applications that no other one leads to."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from graph_model.deployment import Part
from graph_model.place import Place, Problem, split_key
from graph_model.tree import Tree, folders_above
from infra_parsers import apps_chart, format_named
from infra_parsers.argocd.applications import Noted
from infra_parsers.argocd.charts import MISSING_VALUES
from infra_parsers.argocd.destinations import ANY_CLUSTER
from infra_parsers.argocd.sources import GROUP
from infra_parsers.documents import Mapping
from infra_parsers.expansion import expand
from infra_parsers.format import ClusterFormat
from infra_parsers.helm import discovery as helm
from infra_parsers.helm.sources import LocalChart
from infra_parsers.kubernetes.layout import (
    chart_file,
    charts,
    kustomization_file,
    kustomizations,
    paths_named,
)
from infra_parsers.kubernetes.manifests import read_file
from infra_parsers.kubernetes.releases import Release, Rendered, Renderer, Unavailable
from infra_parsers.kustomize.building import Overlay
from infra_parsers.kustomize.discovery import outermost
from infra_parsers.naming import is_scaffolding, stage_of

LEFT_OUT = "deployment left out"

_RETIRED = re.compile(r"/[._]*(disabled|archived?|deprecated|retired|unused|old|attic)(?=/)", re.IGNORECASE)
_APPLICATION = re.compile(r"""kind["']?: *["']?Application(Set)?\b""")


@dataclass(eq=False)
class EntryPoint:
    part: Part  # As the format that reads it has it.
    renderer: Renderer
    variant: str = ""  # Of a chart: "prod" for values-prod.yaml.

    @property
    def path(self) -> str:
        return self.part.paths[0]

    @property
    def is_bare_chart(self) -> bool:
        """Whoever installs it may well give it values that no file has."""
        return self.part.format == helm.NAME and not self.part.value_files

    @cached_property
    def expansion(self) -> dict[Release, Rendered]:
        return expand(releases_of(self.part, self.renderer, []), self.renderer, keeps=lambda _: False)

    @cached_property
    def releases(self) -> list[Release]:
        return [release for release in self.expansion if release.owner and release.owner.group == GROUP]

    @cached_property
    def inputs(self) -> set[str]:
        """What its Applications deploy."""
        asked = [release for release in self.expansion if release.owner]
        return {key for release in asked for key in release.source.inputs(self.renderer)}

    @cached_property
    def definitions(self) -> dict[tuple[str, str], Mapping]:
        """The spec of each Application, by its name and its cluster, where that is known."""
        placed = [one for one in self.releases if one.destination != ANY_CLUSTER]
        return {(one.owner.name, one.destination): one.owner.spec for one in placed if one.owner}

    def clashes_with(self, other: "EntryPoint") -> bool:
        """Whether both define one Application, and so cannot be applied to one cluster."""
        shared = self.definitions.keys() & other.definitions.keys()
        if self.part.format == other.part.format == "kustomize":
            # Overlays of one base are alternatives, even where they leave it as it is.
            return bool(shared)
        return any(self.definitions[name] != other.definitions[name] for name in shared)

    @cached_property
    def lacks_values(self) -> bool:
        """Whether a bare chart names values files by values that it was not given."""
        if not self.is_bare_chart:
            return False
        children = [release for release in self.releases if release.parent and not release.parent.parent]
        return bool(children) and all(map(_lacks_values, children))


def _lacks_values(release: Release) -> bool:
    source = release.source
    return (
        isinstance(source, Noted)
        and isinstance(source.source, Unavailable)
        and (source.source.problem.kind == MISSING_VALUES)
    )


def releases_of(part: Part, renderer: Renderer, problems: list[Problem]) -> list[Release]:
    format = format_named(part.format)
    assert isinstance(format, ClusterFormat)
    return list(format.releases(part, renderer, problems))


def entry_points(renderer: Renderer, problems: list[Problem]) -> tuple[list[EntryPoint], list[EntryPoint]]:
    """The outermost ones, and the bootstrap charts that say nothing without values from elsewhere."""
    possible = list(_possible(renderer))
    idle = [entry for entry in possible if _is_idle(entry, possible)]
    entries: list[EntryPoint] = []
    unusable: list[EntryPoint] = []
    for entry in possible:
        if entry in idle or any(_leads_to(outer, entry, possible) for outer in entries):
            continue
        if entry.lacks_values:
            unusable.append(entry)
        else:
            entries = [inner for inner in entries if not _leads_to(entry, inner, possible)] + [entry]
    unusable += [entry for entry in entries if _is_unconfigured(entry, entries)]
    entries = [entry for entry in entries if entry not in unusable]
    deployed = {key for entry in entries for key in (entry.path, *entry.inputs)}
    for left_out, reason in (
        (idle, "it seems not to be in use"),
        (unusable, "its values seem to be given elsewhere"),
    ):
        message = f"{reason}; list it under [environments] in kg.toml to read it"
        problems += [
            Problem(Place(one.path), LEFT_OUT, message) for one in left_out if one.path not in deployed
        ]
    return entries, unusable


def _is_idle(entry: EntryPoint, possible: list[EntryPoint]) -> bool:
    """An example, a dump from a cluster, or what the overlay around it no longer lists."""
    tree, path = entry.renderer.tree, entry.path
    if _is_example(tree, path) or _RETIRED.search(f"/{split_key(path)[1]}/"):
        return True
    if _is_dump(entry) and not all(map(_is_dump, possible)):
        return True
    folder, name = posixpath.split(path)
    if not (file := kustomization_file(tree, folder)) or stage_of(name):
        return False
    is_commented_out = re.search(rf"#[ -]*(\./)?{re.escape(name)}/? *$", tree.text(file), re.MULTILINE)
    is_nested = (
        entry.part.format == "kustomize" and "/" in folder and any(one.path == folder for one in possible)
    )
    return bool(is_commented_out) or is_nested


def _is_dump(entry: EntryPoint) -> bool:
    return entry.path in entry.renderer.tree and "reconciledAt" in entry.renderer.tree.text(entry.path)


def _is_example(tree: Tree, path: str) -> bool:
    """Beside `prod`, a folder named `test` is a stage."""
    before, test, after = f"{path}/".partition("/test/")
    is_stage = test and any(
        tree.is_folder(f"{before}/{stage}") for stage in ("prod", "production", "staging", "dev")
    )
    return is_scaffolding(f"{before}/{after}" if is_stage else path)


def _is_unconfigured(entry: EntryPoint, entries: list[EntryPoint]) -> bool:
    """A chart with its defaults alone, where others deploy the same Applications with real values."""
    return entry.is_bare_chart and any(
        not other.is_bare_chart and (other.path == entry.path or entry.clashes_with(other))
        for other in entries
    )


def _leads_to(outer: EntryPoint, inner: EntryPoint, possible: list[EntryPoint]) -> bool:
    if inner.path not in outer.inputs:
        return False
    if not inner.variant or inner.part.value_files[-1] in outer.inputs:
        return True
    # A chart that is installed with one of its variants is installed with the others by someone else.
    variants = [
        other.part.value_files[-1] for other in possible if other.path == inner.path and other.variant
    ]
    return outer.inputs.isdisjoint(variants) and not outer.is_bare_chart and outer.path != inner.path


def _possible(renderer: Renderer) -> Iterator[EntryPoint]:
    """The cheapest to expand come first."""
    tree = renderer.tree
    files = _files_with_applications(tree)
    holding_charts = {
        folder for folder in charts(tree) if apps_chart.CHART in tree.text(chart_file(tree, folder) or "")
    }
    if not (files or holding_charts):
        return
    named = {
        key
        for folder, body in kustomizations(tree).items()
        for key in paths_named(tree, folder, body)
        if is_scaffolding(key) or not is_scaffolding(folder)
    }
    chart_folders = set(charts(tree))
    for file in sorted(files, key=lambda file: (file.count("/"), file)):
        chart = next((folder for folder in folders_above(file) if folder in chart_folders), None)
        if chart and file.removeprefix(chart).startswith(("/templates/", "/values")):
            holding_charts.add(chart)
        elif file not in named and not _only_quotes(file, tree):
            yield EntryPoint(Part("kubernetes", (file,)), renderer)
    for folder in renderer.once(outermost):
        if not (files | holding_charts).isdisjoint(Overlay(folder).inputs(renderer)):
            yield EntryPoint(Part("kustomize", (folder,)), renderer)
    for candidate in helm.discover(renderer, []) if holding_charts else ():
        if not holding_charts.isdisjoint(LocalChart(candidate.folder).inputs(renderer)):
            yield EntryPoint(candidate.part, renderer, candidate.variant)


def _only_quotes(file: str, tree: Tree) -> bool:
    """Whether its Applications are inside something else, such as another chart's values."""
    faults: list[Problem] = []
    return (
        all(manifest.group != GROUP for manifest in read_file(file, tree.text(file), faults)) and not faults
    )


def _files_with_applications(tree: Tree) -> set[str]:
    texts = ((file, tree.text(file)) for file in tree.named("*.yaml", "*.yml", "*.json", "*.tpl"))
    return {file for file, content in texts if f"{GROUP}/" in content and _APPLICATION.search(content)}
