"""The environments that Argo CD deploys, found with no configuration."""

import hashlib
import posixpath
from collections.abc import Iterator

import msgspec

from graph_model.deployment import Candidate, Part
from graph_model.place import Problem, split_key
from infra_parsers.argocd.application_sets import GeneratedApplication
from infra_parsers.argocd.entry_points import entry_points
from infra_parsers.argocd.placement import Placed, only_holds, place
from infra_parsers.argocd.sources import sources_of
from infra_parsers.argocd.stages import paths_of, words_of
from infra_parsers.documents import mapping, sequence, text
from infra_parsers.helm import discovery as helm
from infra_parsers.kubernetes.manifests import scalars
from infra_parsers.kubernetes.releases import Release, Renderer
from infra_parsers.kustomize import discovery as kustomize
from infra_parsers.naming import is_scaffolding, stage_of

NAME = "argocd"


def discover(renderer: Renderer, problems: list[Problem]) -> list[Candidate]:
    entries, unusable = entry_points(renderer, problems)
    environments = place(entries)
    if _adds_nothing(environments, renderer):
        return []
    spent = {key for entry in unusable for key in (entry.path, *entry.inputs)}
    candidates = [_candidate(name, members, spent, renderer) for name, members in environments.items()]
    # What no environment has could not report its faults there.
    kept = {release for members in environments.values() for release in _with_holders(members)}
    for entry in entries:
        problems += [
            one
            for release in entry.expansion
            if release not in kept
            for one in entry.expansion[release].problems
        ]
    return _with_other_stages(candidates, renderer) if candidates else []


def identity(release: Release) -> str:
    """Tells an environment's Applications from those of others. A digest, since a URL may hold a token."""
    words = [release.destination, release.namespace, release.place.file]
    if owner := release.owner:
        words += [
            owner.name,
            *paths_of(owner),
            owner.stage if isinstance(owner, GeneratedApplication) else "",
        ]
    return hashlib.sha256("\n".join(words).encode()).hexdigest()[:16]


def _adds_nothing(environments: dict[str, list[Placed]], renderer: Renderer) -> bool:
    """Whether there is one Application, and it only points at what is found without it."""
    members = [one for members in environments.values() for one in members]
    if len(members) != 1 or "" not in environments or not (owner := members[0].release.owner):
        return False
    source = sources_of(owner.spec)[0]
    options = {key for tool in ("helm", "kustomize", "plugin") for key in mapping(source, tool)}
    files = {*scalars(sequence(source, "helm", "valueFiles"))} - {"values.yaml"}
    is_plain = not files and options <= {"valueFiles", "releaseName"} and not text(source, "chart")
    return is_plain and any(members[0].release.source.inputs(renderer))


def _candidate(name: str, members: list[Placed], spent: set[str], renderer: Renderer) -> Candidate:
    entries = list(dict.fromkeys(one.entry for one in members))
    kept = _with_holders(members)
    others = {identity(release) for entry in entries for release in entry.releases} - set(map(identity, kept))
    options = {"entries": [msgspec.to_builtins(entry.part) for entry in entries], "others": sorted(others)}
    paths = tuple(dict.fromkeys(entry.path for entry in entries))
    value_files = tuple(file for entry in entries for file in entry.part.value_files)
    # A file of Applications may lie among manifests that are a deployment of their own.
    roots = [(entry.path, next(iter(entry.expansion.values()))) for entry in entries]
    files = {path for path, rendered in roots if path in renderer.tree and only_holds(rendered)}
    uses = {key for release in kept for key in release.source.inputs(renderer)} - files
    folder = posixpath.dirname(paths[0]) if paths[0] in renderer.tree else paths[0]
    # The folder must not pass for an example's, as `clusters/test` would, nor lend a nameless one its words.
    folder = split_key(folder)[0] if is_scaffolding(folder) or not name else folder
    return Candidate(
        Part(NAME, paths, value_files, options), folder, environment=name, uses=tuple(sorted(uses | spent))
    )


def _with_holders(members: list[Placed]) -> set[Release]:
    """A holder that runs something on another cluster, such as Argo CD itself, stays there."""
    kept = {one.release for one in members}
    for one in members:
        kept |= {
            holder
            for holder in _lineage(one.release.parent)
            if not holder.parent
            or holder.destination == one.cluster
            or only_holds(one.entry.expansion[holder])
        }
    return kept


def _with_other_stages(candidates: list[Candidate], renderer: Renderer) -> list[Candidate]:
    """Argo CD may deploy only some stages of a chart or an overlay. The others are still environments."""
    stages = {stage_of(candidate.environment) for candidate in candidates}
    used = {key for candidate in candidates for key in candidate.uses}
    beside = {posixpath.dirname(key) for key in used}
    others = []
    for other in (*helm.discover(renderer, []), *kustomize.discover(renderer, [])):
        path = other.part.paths[0]
        words = words_of(other.variant or posixpath.basename(path))
        if len(words) != 1 or not (stage := stage_of(*words)) or is_scaffolding(path):
            continue
        if (other.part.value_files[-1] if other.variant else path) in used:
            continue
        if stage not in stages and (path in used if other.variant else posixpath.dirname(path) in beside):
            others.append(msgspec.structs.replace(other, environment=stage, uses=(path,)))
        elif path not in used:
            # An Application whose sources are all elsewhere leaves the name to what can be read.
            candidates = [
                msgspec.structs.replace(one, environment=f"{stage}-{NAME}")
                if one.environment == stage and not one.uses
                else one
                for one in candidates
            ]
    return candidates + others


def _lineage(release: Release | None) -> Iterator[Release]:
    while release:
        yield release
        release = release.parent
