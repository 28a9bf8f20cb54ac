"""Which charts are installed, and with which values files."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from graph_model.deployment import Candidate, Part
from graph_model.place import Place, Problem, split_key
from graph_model.tree import Tree, folders_above
from infra_parsers.documents import Mapping, text
from infra_parsers.helm.charts import Chart, read_chart
from infra_parsers.helm.commands import Command, commands_in
from infra_parsers.helm.shared import NAME, shared_releases
from infra_parsers.helm.values_paths import ADDITIONS, SHARED
from infra_parsers.kubernetes.layout import charts, first_mapping
from infra_parsers.kubernetes.releases import Renderer
from infra_parsers.naming import is_scaffolding, is_tooling, stage_of, telling_words, words_in

__all__ = ["NAME", "discover"]

_NOT_A_VARIANT = frozenset({"example", "sample", "template", "schema", "test", "tests", "ci", "lint"})
_FILLERS = ("values", "override", "overrides", "config")
_FEWEST_TELLING_KEYS = 4  # For a file such as config/prod.yaml, which could as well be an application's.
_ENTRY_POINT = re.compile(r"^(kind: *(Application(Set)?|HelmRelease)|releases:)\s*$", re.MULTILINE)
_OTHER_FORMATS = re.compile(r"compose|^application|^bootstrap|/templates/|/\.github/|/\.circleci/")


def discover(renderer: Renderer, problems: list[Problem]) -> list[Candidate]:
    """Argo CD's discovery asks too."""
    candidates, left_out = renderer.shared(_discovered)
    problems += left_out
    return list(candidates)


def _discovered(renderer: Renderer) -> tuple[list[Candidate], list[Problem]]:
    problems: list[Problem] = []
    tree = renderer.tree
    found = [read_chart(tree, folder, []) for folder in charts(tree)]
    if not found:
        return [], []
    commands = renderer.once(commands_in)
    shared = shared_releases(tree, found, commands)
    included = shared.charts | {
        member.folder
        for chart in found
        for scope, member in chart.family()
        if scope and (not is_scaffolding(chart.folder) or is_scaffolding(member.folder))
    }
    installable = [chart for chart in found if text(chart.body, "type") != "library"]
    files = _values_files(tree, installable, {chart.folder for chart in found})
    lenders = _roots_of_shared_charts(found, shared.candidates)
    if lenders and _has_entry_points(tree):
        lenders = set()
    names = Counter(chart.name for chart in installable if _is_wrapper(chart))
    candidates = list(shared.candidates)
    for chart in installable:
        if chart.folder in included:
            continue
        own = list(
            _candidates(chart, [file for file in files.get(chart.folder, []) if file not in shared.files])
        )
        is_staged = any(stage_of(candidate.variant) for candidate in own) and not is_scaffolding(chart.folder)
        if split_key(chart.folder)[0] in lenders and not is_staged:
            message = "no other root installs it; list it under [environments] in kg.toml to read it"
            problems.append(Problem(Place(chart.file), "deployment left out", message))
        elif _is_wrapper(chart):
            candidates += [_as_installed(one, tree, commands, names[chart.name] > 1) for one in own]
        else:
            candidates += own
    return candidates, problems


def _borrowed(chart: Chart) -> set[str]:
    """The folders of the charts that it takes from other roots."""
    repo = split_key(chart.folder)[0]
    return {member.folder for _, member in chart.family() if split_key(member.folder)[0] != repo}


def _is_wrapper(chart: Chart) -> bool:
    return bool(_borrowed(chart)) and not is_scaffolding(chart.folder)


def _roots_of_shared_charts(found: list[Chart], releases: list[Candidate]) -> set[str]:
    """Those with a chart that several services of other roots are made from."""
    users = Counter(folder for chart in found if _is_wrapper(chart) for folder in _borrowed(chart))
    users.update(one.part.paths[0] for one in releases if split_key(one.part.paths[0])[0] != one.folder)
    return {split_key(folder)[0] for folder, count in users.items() if count > 1}


def _has_entry_points(tree: Tree) -> bool:
    """Whether Argo CD, Flux or Helmfile may install the charts that seem to be unused."""
    files = (file for file in tree.named("*.yaml", "*.yml", "*.gotmpl") if not is_scaffolding(file))
    return any(_ENTRY_POINT.search(tree.text(file)) for file in files)


def _as_installed(candidate: Candidate, tree: Tree, commands: list[Command], has_namesake: bool) -> Candidate:
    """A wrapper chart's release, as its repository's CI installs it."""
    part, repo = candidate.part, split_key(candidate.folder)[0]
    # Wrappers that were copied from one starter often keep its name.
    options: dict[str, object] = {"release": "-".join(words_in(repo))[:53].strip("-")} if has_namesake else {}
    files = part.value_files
    for command in commands if candidate.variant else ():
        if (bindings := command.bindings(files[-1])) is not None:
            given = command.files(tree, bindings)
            # Beside other charts, `-f values-prod.yaml` alone does not say which is meant.
            has_rivals = sum(file.startswith(f"{repo}/") for file in tree.named("chart.yaml")) > 1
            if has_rivals and files[-1] not in given:
                continue
            options |= command.options(bindings)
            files = tuple(filter(None, given)) if all(given) and files[-1] in given else files
            break
    # A stage with a name of the team's own is still one stage across its repositories.
    name = "" if stage_of(candidate.variant) else "-".join(telling_words(candidate.variant))
    return replace(candidate, part=replace(part, value_files=files, options=options), environment=name)


def _candidates(chart: Chart, files: list[str]) -> Iterator[Candidate]:
    variants: dict[str, list[str]] = {}
    shared = []
    # Where each stage's folder has a file of one name, that name is the release's and no variant's.
    names = {posixpath.basename(file) for file in files}
    is_by_folder = len(names) == 1 and len({stage_of(*_words(file, chart)) for file in files}) > 1
    idle = {*ADDITIONS, *(words_in(*names) if is_by_folder else ())}
    for file in sorted(files, key=lambda file: not ADDITIONS.isdisjoint(_words(file, chart))):
        words = [word for word in _words(file, chart) if word not in idle]
        if {*words} <= SHARED:
            shared.append(file)
        else:
            variants.setdefault("-".join(words), []).append(file)
    # Where the stages have files of their own, the defaults alone are deployed nowhere.
    if len({*map(stage_of, variants)} - {""}) < 2:
        yield Candidate(Part(NAME, (chart.folder,), tuple(shared)), chart.folder)
    for variant, own in variants.items():
        yield Candidate(Part(NAME, (chart.folder,), (*shared, *own)), chart.folder, variant)


def _words(file: str, chart: Chart) -> list[str]:
    """What a values file's path says beyond naming the chart."""
    path = posixpath.splitext(file)[0].removeprefix(posixpath.commonpath([file, chart.folder]))
    # Of another repository's name, only a stage tells its files apart.
    if (repo := split_key(file)[0]) != split_key(chart.folder)[0] and not stage_of(repo):
        path = path.removeprefix(repo)
    said = {*words_in(f"{chart.name} {posixpath.basename(chart.folder)}"), *_FILLERS}
    return list(dict.fromkeys(word for word in words_in(path) if word not in said))


def _values_files(tree: Tree, found: list[Chart], folders: set[str]) -> dict[str, list[str]]:
    keys = {chart.folder: _known_keys(chart, tree) for chart in found}
    files: dict[str, list[str]] = {}
    candidates = tree.named("*.yaml", "*.yml")
    staged = {posixpath.dirname(file) for file in candidates if stage_of(posixpath.basename(file))}
    for file in candidates:
        home = next((folder for folder in folders_above(file) if folder in folders), None)
        path = file.removeprefix(home) if home else "/" + split_key(file)[1]
        is_likely = _is_named_as_values(path, is_inside=bool(home))
        is_among_stages = not home and posixpath.dirname(file) in staged and not is_scaffolding(path)
        if (
            (home and path == "/values.yaml")
            or _is_something_else(path)
            or not (is_likely or is_among_stages)
        ):
            continue
        body = first_mapping(tree, file)
        if not body or "sops" in body or ("kind" in body and "apiVersion" in body):
            continue
        is_named = bool(home) and "values" in words_in(path)
        fitting = [
            chart
            for chart in found
            if home in (None, chart.folder) and (is_named or _fits(body, keys[chart.folder]))
            if is_likely or len(keys[chart.folder] & body.keys()) >= _FEWEST_TELLING_KEYS
        ]
        fitting = [chart for chart in fitting if split_key(chart.folder)[0] == split_key(file)[0]] or fitting
        named = [chart for chart in fitting if _names(path, chart)]
        beside = [
            chart
            for chart in fitting
            if _is_wrapper(chart) and file.startswith(posixpath.dirname(chart.folder) + "/")
        ]
        # A file named after no chart may be for one that is installed from elsewhere.
        if len(owners := named or beside or fitting) == 1:
            files.setdefault(owners[0].folder, []).append(file)
    return files


def _is_something_else(path: str) -> bool:
    if any(_OTHER_FORMATS.search(each) for each in (path, posixpath.basename(path))) or is_tooling(path):
        return True
    return not _NOT_A_VARIANT.isdisjoint(words_in(path)) and not re.search(r"values[.-]test\.", path)


def _is_named_as_values(path: str, is_inside: bool) -> bool:
    words = words_in(path)
    if is_inside:
        return "values" in words or (bool(stage_of(path)) and "files" not in words)
    return not is_scaffolding(path) and ("values" in words or ("helm" in words and bool(stage_of(path))))


def _known_keys(chart: Chart, tree: Tree) -> set[str]:
    own = first_mapping(tree, f"{chart.folder}/values.yaml")
    return {*own, *(dependency.alias for dependency in chart.dependencies), "global"}


def _fits(body: Mapping, known: set[str]) -> bool:
    return 3 * len(known & body.keys()) >= 2 * len(body)


def _names(path: str, chart: Chart) -> bool:
    words = f"-{'-'.join(words_in(path))}-"
    return any(
        f"-{'-'.join(words_in(name))}-" in words for name in (chart.name, posixpath.basename(chart.folder))
    )
