"""The facts of an environment's cluster: all its releases are rendered, and then read together."""

from copy import copy
from functools import partial
from hashlib import sha256

import msgspec

from graph_model.deployment import Deployment, Part
from graph_model.place import Place, Problem
from infra_parsers import format_named
from infra_parsers.expansion import expand, may_ask_for_releases
from infra_parsers.format import ClusterFormat, failure
from infra_parsers.helm.sources import LocalChart
from infra_parsers.kubernetes.cluster import describe
from infra_parsers.kubernetes.releases import Release, Rendered, Renderer
from infra_parsers.kubernetes.workloads import pod_template
from infra_parsers.unplaced import separate_secrets


def assemble_cluster(parts: list[Part], renderer: Renderer) -> Deployment:
    rendered = [_render(part, renderer) for part in parts]
    unplaced = {
        manifest.name: Place((*part.paths, *part.value_files)[-1]).repo
        for part, objects in zip(parts, rendered, strict=True)
        for manifest in objects.manifests
        if not manifest.namespace and pod_template(manifest)
    }
    deployment = describe(rendered)
    separate_secrets(deployment, unplaced)
    return deployment


def _render(part: Part, renderer: Renderer) -> Rendered:
    format = format_named(part.format)
    assert isinstance(format, ClusterFormat)
    problems: list[Problem] = []
    try:
        releases = list(format.releases(part, renderer, problems))
    except Exception as error:
        return Rendered(problems=[*problems, failure(part.paths[0], part.format, error)])
    kept = renderer.cache.parts if part.format == "helm" else None
    key = _input_of(part, releases, renderer) if kept is not None else b""
    if not (kept and (whole := kept.get(key))):
        keeps, whole = partial(format.keeps, part), Rendered()
        expanded = expand(releases, renderer, keeps)
        for rendered in (rendered for release, rendered in expanded.items() if keeps(release)):
            whole.manifests += rendered.manifests
            whole.stand_ins += rendered.stand_ins
            whole.problems += rendered.problems
        if kept is not None and key and len(expanded) == len(releases):
            kept[key] = whole
    # Each cluster gives its own namespace to the objects that state none.
    return Rendered(
        list(map(copy, whole.manifests)), list(map(copy, whole.stand_ins)), problems + whole.problems
    )


def _input_of(part: Part, releases: list[Release], renderer: Renderer) -> bytes:
    """Empty unless they are charts of the workspace that lead to no other release."""
    tree, charts = renderer.tree, [one.source for one in releases if isinstance(one.source, LocalChart)]
    keys = [key for chart in charts for key in chart.inputs(renderer)]
    if len(charts) < len(releases) or may_ask_for_releases(keys, renderer):
        return b""
    keys += (layer.origin.file for chart in charts for layer in chart.layers)
    files = [file for key in keys for file in ([key] if key in tree else tree.under(key))]
    return sha256(
        msgspec.msgpack.encode((part, [(file, tree.text(file)) for file in files]), enc_hook=str)
    ).digest()
