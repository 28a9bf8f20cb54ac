"""Which environments a workspace has, and the facts of each."""

import posixpath
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from graph_model.deployment import Candidate, Deployment, Part
from graph_model.errors import KgError
from graph_model.place import Place, Problem, split_key
from graph_model.settings import Settings
from graph_model.tree import Tree
from infra_parsers import FORMATS, Platform, format_named
from infra_parsers.clusters import assemble_cluster
from infra_parsers.combining import SHARED, combine
from infra_parsers.compose.backing import starts_only_backing
from infra_parsers.discovery import environments_of
from infra_parsers.format import ClusterFormat, failure
from infra_parsers.holes import fill_holes, unname_holes, values_for
from infra_parsers.kubernetes.releases import Renderer
from infra_parsers.naming import is_scaffolding, stage_of, telling_words, words_in
from infra_parsers.redaction import redact_deployment, redact_problem
from infra_parsers.render_cache import RenderCache
from infra_parsers.unread_tools import unread_files
from infra_parsers.workflows import cut_short

__all__ = ["assemble", "combine", "plan", "units_of"]

WITHOUT_DEPLOYMENT = "default"
UNDEPLOYED = "undeployed"
DEPLOYMENTS, PROJECTS, FLAG_FILES = "deployments", "projects", "flags"
_GROUPS = {
    DEPLOYMENTS: [name for name in FORMATS if name not in ("flags", "projects")],
    PROJECTS: ["projects"],
    FLAG_FILES: [name for name, platform in FORMATS.items() if platform == Platform.FLAGS],
}


class Census:
    """What there is to deploy. A subclass adds that of repositories which are not in the tree."""

    def candidates(self, group: str, discover: Callable[[], list[Candidate]]) -> list[Candidate]:
        """The groups are DEPLOYMENTS, PROJECTS and FLAG_FILES."""
        return discover()

    def listed(self) -> dict[str, list[Part]]:
        """More parts, by environment."""
        return {}


def plan(
    tree: Tree,
    settings: Settings,
    problems: list[Problem],
    cache: RenderCache | None = None,
    census: Census | None = None,
) -> dict[str, list[Part]]:
    """The parts of each environment: those of kg.toml if it has any, and else those that are found."""
    renderer = Renderer(tree, settings.render.fetch, cache or RenderCache(), values_for("", settings))
    census = census or Census()

    def candidates(group: str) -> list[Candidate]:
        return census.candidates(group, lambda: list(_discover(_GROUPS[group], renderer, problems)))

    if settings.environments:
        root = next(iter(tree.roots))
        environments = {
            name: configure(name, entry, tree, root) for name, entry in settings.environments.items()
        }
    else:
        found = environments_of(candidates(DEPLOYMENTS), problems)
        for name, parts in census.listed().items():
            found.setdefault(name, []).extend(parts)
        environments = {name: _merged(parts) for name, parts in found.items()}
        _add_projects(environments, renderer, candidates)
    flag_files = candidates(FLAG_FILES)
    if not settings.environments:
        environments |= {name: [] for name in _known_by_flags_alone(flag_files, environments)}
    _attach(flag_files, environments, problems)
    in_cloud = [
        part for parts in environments.values() for part in parts if FORMATS[part.format] == Platform.CLOUD
    ]
    for repo in sorted({split_key(part.paths[0])[0] for part in in_cloud} & tree.roots.keys()):
        try:
            problems += cut_short(tree, repo)
        except Exception as error:
            problems.append(failure(repo, "workflow", error))
    problems += unread_files(renderer.tree, environments, problems, is_listed=bool(settings.environments))
    return {
        name: [msgspec.structs.replace(part, holes=values_for(name, settings)) for part in parts]
        for name, parts in environments.items()
    }


def _add_projects(
    environments: dict[str, list[Part]], renderer: Renderer, candidates_of: Callable[[str], list[Candidate]]
) -> None:
    """Where nothing deploys the workspace's programs, they run on the host, beside what Compose starts."""
    real = [
        parts for parts in environments.values() if not all(is_scaffolding(part.paths[0]) for part in parts)
    ]
    if any(part.format != "compose" for parts in real for part in parts):
        return
    candidates = candidates_of(PROJECTS)
    projects = [candidate.part for candidate in candidates]
    programs = [name for candidate in candidates for name in candidate.programs]
    backing = (
        parts for parts in real if all(starts_only_backing(one, renderer.tree, programs) for one in parts)
    )
    if projects and real:
        next(backing, []).extend(projects)
    elif projects:
        examples = dict(environments)
        environments.clear()
        environments |= {UNDEPLOYED: projects} | examples


def units_of(parts: list[Part]) -> list[list[Part]]:
    """The parts that are read together: all those of the cluster, and each other one alone."""
    units: dict[int, list[Part]] = {}
    for at, part in enumerate(parts):
        units.setdefault(-1 if FORMATS[part.format] == Platform.CLUSTER else at, []).append(part)
    return list(units.values())


def assemble(
    unit: list[Part], tree: Tree, settings: Settings, cache: RenderCache | None = None
) -> Deployment:
    """The facts of one of `units_of`, with no secret in them."""
    part, format = unit[0], format_named(unit[0].format)
    try:
        if isinstance(format, ClusterFormat):
            renderer = Renderer(tree, settings.render.fetch, cache or RenderCache(), part.holes)
            deployment = assemble_cluster(unit, renderer)
        else:
            deployment = format.assemble(part, tree, settings)
    except Exception as error:
        deployment = Deployment(problems=[failure(part.paths[0], part.format, error)])
    fill_holes(deployment, part.holes)
    redact_deployment(deployment)
    unname_holes(deployment)
    return deployment


def _merged(parts: list[Part]) -> list[Part]:
    merged: dict[object, Part] = {}
    for at, part in enumerate(parts):
        key = part.format if format_named(part.format).joins_paths else at
        earlier = merged[key].paths if key in merged else ()
        merged[key] = msgspec.structs.replace(part, paths=tuple(dict.fromkeys(earlier + part.paths)))
    return list(merged.values())


def _discover(formats: list[str], renderer: Renderer, problems: list[Problem]) -> Iterator[Candidate]:
    for format in map(format_named, formats):
        found: list[Problem] = []
        try:
            if isinstance(format, ClusterFormat):
                yield from format.discover(renderer, found)
            else:
                yield from format.discover(renderer.tree, found)
        except Exception as error:
            found.append(failure(next(iter(renderer.tree.roots)), format.name, error))
        problems += [problem for problem in map(redact_problem, found) if problem not in problems]


def configure(name: str, entry: dict[str, Any], tree: Tree, root: str) -> list[Part]:
    """An entry of [environments] in the kg.toml of a root."""

    def locate(path: str) -> str:
        key = tree.join(root, path.replace("\\", "/")) if isinstance(path, str) else None
        if key is None or not (key in tree or tree.is_folder(key)):
            raise KgError(f"{path!r} is not among the files that kg read (paths start at the first root)")
        return key

    if not entry or entry.keys() - FORMATS.keys():
        fault = f"has the unknown key {min(entry.keys() - FORMATS.keys())!r}" if entry else "is empty"
        raise KgError(f"kg.toml: environments.{name} {fault}. Use any of: {', '.join(sorted(FORMATS))}.")
    parts = []
    for format_name, value in entry.items():
        is_several = isinstance(value, list) and value and all(isinstance(item, dict) for item in value)
        try:
            parts += [
                format_named(format_name).configure(item, locate)
                for item in (value if is_several else [value])
            ]
        except (KgError, msgspec.ValidationError) as error:
            raise KgError(f"kg.toml: environments.{name}.{format_name}: {error}") from error
    return parts


def _stage_of_file(flag_file: Candidate) -> str:
    return stage_of(split_key(flag_file.folder)[1], flag_file.variant)


def _known_by_flags_alone(flag_files: list[Candidate], environments: dict[str, list[Part]]) -> list[str]:
    real = [file for file in flag_files if not is_scaffolding(file.folder)]
    stages = {_stage_of_file(file) for file in real} - {"", *map(stage_of, environments)}
    return sorted(stages) or ([WITHOUT_DEPLOYMENT] if flag_files and not environments else [])


def _attach(
    flag_files: list[Candidate], environments: dict[str, list[Part]], problems: list[Problem]
) -> None:
    """An environment's own flag files come first, then those that all share."""
    unset = {
        name: parts
        for name, parts in environments.items()
        if all(FORMATS[part.format] != Platform.FLAGS for part in parts)
    }
    shared = []
    for file in sorted(flag_files, key=lambda file: (file.folder.count("/"), len(file.variant))):
        owners = _owners(file, environments)
        if owners is None:
            shared.append(msgspec.structs.replace(file.part, options={SHARED: True}))
        elif not owners and is_scaffolding(file.folder) and unset:
            message = (
                "it seems to serve tests or examples; list it under [environments] in kg.toml to read it"
            )
            problems.append(Problem(Place(file.part.paths[0]), "flag file left out", message))
        for name in unset.keys() & (owners or set()):
            unset[name].append(file.part)
    for parts in unset.values():
        parts += shared


def _owners(file: Candidate, environments: dict[str, list[Part]]) -> set[str] | None:
    """The environments that a flag file is meant for. None for all of them."""
    stage = _stage_of_file(file)
    words = {*telling_words(posixpath.basename(split_key(file.folder)[1])), *telling_words(file.variant)}
    names = {name for name in environments if not stage or stage_of(name) == stage}
    if is_scaffolding(file.folder):
        top = "/".join(file.folder.split("/")[:2]) + "/"
        return {
            name
            for name in names
            if all(part.paths[0].startswith(top) for part in environments[name])
            or FORMATS[environments[name][0].format] == Platform.FLAGS
        }
    matching = {name for name in names if {*words_in(name)} <= words}
    if stage:
        return {name for name in matching if name != stage} or names
    return matching or None
