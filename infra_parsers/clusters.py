"""The facts of an environment's cluster: all its releases are rendered, and then read together."""

from functools import partial

from graph_model.deployment import Deployment, Part
from graph_model.place import Place, Problem
from infra_parsers import format_named
from infra_parsers.expansion import expand
from infra_parsers.format import ClusterFormat, failure
from infra_parsers.kubernetes.cluster import describe
from infra_parsers.kubernetes.releases import Rendered, Renderer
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
    format, whole = format_named(part.format), Rendered()
    assert isinstance(format, ClusterFormat)
    problems: list[Problem] = []
    try:
        releases = list(format.releases(part, renderer, problems))
    except Exception as error:
        return Rendered(problems=[*problems, failure(part.paths[0], part.format, error)])
    whole.problems += problems
    keeps = partial(format.keeps, part)
    for release, rendered in expand(releases, renderer, keeps).items():
        if keeps(release):
            whole.manifests += rendered.manifests
            whole.stand_ins += rendered.stand_ins
            whole.problems += rendered.problems
    return whole
