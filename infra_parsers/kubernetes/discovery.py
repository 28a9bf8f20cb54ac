"""Which plain manifests are applied together."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from graph_model.deployment import Candidate, Part
from graph_model.place import Place, Problem, split_key
from graph_model.tree import folders_above
from infra_parsers.documents import dig
from infra_parsers.kubernetes import kinds
from infra_parsers.kubernetes.layout import files_to_render
from infra_parsers.kubernetes.manifests import EXTENSIONS, Manifest, looks_like_manifest, read_file, scalars
from infra_parsers.kubernetes.releases import Renderer
from infra_parsers.kubernetes.workloads import pod_template
from infra_parsers.naming import is_scaffolding, stage_of, words_in

NAME = "kubernetes"

_HOME_WORDS = frozenset(
    ["k8s", "k3s", "kube", "kubernetes", "openshift", "manifests", "deploy", "deployment", "deployments"]
)
_SNAPSHOT = re.compile(r"(?i)[/._-](snapshots?|goldens?|expected)_*/|[._-](golden|expected)\.\w+$")
_FROM_CHART = re.compile(r"^# Source: \S+/templates/|helm\.sh/chart: ", re.MULTILINE)
_SEPARATOR = re.compile(r"[-_.]")
_WORD = re.compile(r"[a-z0-9][a-z0-9-]*")


@dataclass(frozen=True)
class _File:
    key: str
    stage: str
    runs: frozenset[tuple[str, str, str]]  # The namespace, kind and name of each workload.
    offers: frozenset[str]  # The names of its Services, ConfigMaps and Secrets.
    mentions: frozenset[str]

    @property
    def stem(self) -> str:
        return posixpath.splitext(posixpath.basename(self.key))[0]


def discover(renderer: Renderer, problems: list[Problem]) -> list[Candidate]:
    tree = renderer.tree
    rendered = files_to_render(tree)
    homes: dict[str, list[_File]] = {}
    for key in tree.named(*EXTENSIONS):
        if key not in rendered and looks_like_manifest(source := tree.text(key)):
            if _SNAPSHOT.search(key) and _FROM_CHART.search(source):
                message = "it seems to be the expected output of a chart's test"
                problems.append(Problem(Place(key), "deployment left out", message))
                continue
            faults: list[Problem] = []
            if manifests := read_file(key, source, faults):
                homes.setdefault(_home(key), []).append(_summary(key, manifests))
            if not is_scaffolding(key):
                problems += faults
    running = _joined([files for files in homes.values() if _runs(files)])
    supporting = [files for files in homes.values() if not _runs(files)]
    return [
        Candidate(
            Part(NAME, tuple(file.key for file in _supported(chosen, supporting))),
            folder,
            variant,
            is_one_off=all(kind == "Job" for file in chosen for _, kind, _ in file.runs),
        )
        for files in running
        for stage, staged in _by_stage(files)
        for folder, variant, chosen in _alternatives(staged, _common_folder(files), stage)
    ]


def _home(key: str) -> str:
    """The outermost folder that is named for holding manifests, else the file's own."""
    home = posixpath.dirname(key)
    for folder in folders_above(key):
        is_named = "/" in folder and not _HOME_WORDS.isdisjoint(words_in(posixpath.basename(folder)))
        if is_named and is_scaffolding(folder) == is_scaffolding(key):
            home = folder
    return home


def _summary(key: str, manifests: list[Manifest]) -> _File:
    running = [each for each in manifests if pod_template(each) or (each.group, each.kind) in kinds.OPERATED]
    used = [dig(pod_template(each), "spec", field) for each in running for field in ("containers", "volumes")]
    used += [each.body.get("data") for each in manifests if each.kind == "ConfigMap"]
    return _File(
        key,
        _stage(key),
        frozenset((each.namespace, each.kind, each.name) for each in running),
        frozenset(each.name for each in manifests if each.kind in ("Service", "ConfigMap", "Secret")),
        frozenset(word for value in scalars(used) for word in _WORD.findall(value)),
    )


def _stage(key: str) -> str:
    folder, name = posixpath.split(split_key(key)[1])
    # In a file's name these words more often describe the object: a local volume, a live feed.
    words = [word for word in words_in(name) if word not in ("local", "live", "preview")]
    return stage_of(folder, *words)


def _runs(files: Iterable[_File]) -> Counter[tuple[str, ...]]:
    return Counter((file.stage, *workload) for file in files for workload in file.runs)


def _needs(files: list[_File]) -> set[str]:
    return {word for file in files for word in file.mentions} - _offers(files)


def _offers(files: list[_File]) -> set[str]:
    return {name for file in files for name in file.offers}


def _joined(homes: list[list[_File]]) -> list[list[_File]]:
    """Folders are one deployment if one names what only the other offers, or each is one service's `k8s`."""
    real = [files for files in homes if not is_scaffolding(files[0].key)]
    offers, needs = list(map(_offers, real)), list(map(_needs, real))
    counts = Counter(name for names in offers for name in names)
    places = [_home(files[0].key).split("/") for files in real]
    layouts = list(map(_layout, real))
    groups = [[at] for at in range(len(real))]
    for one, other in combinations(range(len(real)), 2):
        is_parallel = _are_parallel(places[one], places[other])
        # `environments_of` groups these, and does so also where only one of the roots is there to be read.
        if is_parallel and places[one][0] != places[other][0] and layouts[one] == layouts[other] != "mixed":
            continue
        named = (needs[one] & offers[other]) | (needs[other] & offers[one])
        related = is_parallel or any(counts[name] == 1 for name in named)
        if related and groups[one] is not groups[other]:
            first, second = (_runs(file for at in groups[end] for file in real[at]) for end in (one, other))
            if not first.keys() & second.keys():
                merged = groups[one] + groups[other]
                groups = [merged if at in merged else group for at, group in enumerate(groups)]
    joined = [[file for at in group for file in real[at]] for group in sorted({*map(tuple, groups)})]
    return joined + [files for files in homes if is_scaffolding(files[0].key)]


def _layout(files: list[_File]) -> Literal["staged", "plain", "mixed"]:
    """Whether all its workloads are for a stage, or no file is. With alternatives, it is mixed."""
    if max(_runs(files).values()) > 1:
        return "mixed"
    if all(file.stage for file in files if file.runs):
        return "staged"
    return "mixed" if any(file.stage for file in files) else "plain"


def _are_parallel(one: list[str], other: list[str]) -> bool:
    is_alike = len(one) == len(other) and one[-1] == other[-1]
    return is_alike and sum(mine != theirs for mine, theirs in zip(one, other, strict=True)) == 1


def _by_stage(files: list[_File]) -> Iterator[tuple[str, list[_File]]]:
    """Each stage gets the files that name no stage, and then its own, which replace what those declare."""
    shared = [file for file in files if not file.stage]
    stages = sorted({file.stage for file in files} - {""})
    if len(stages) < 2 and _runs(shared):
        yield "", shared
    for stage in stages:
        yield stage, shared + [file for file in files if file.stage == stage]


def _alternatives(files: list[_File], folder: str, stage: str) -> Iterator[tuple[str, str, list[_File]]]:
    """Files or folders that declare the same workload are choices. The others go with each choice."""
    twice = {workload for workload, count in _runs(files).items() if count > 1}
    if not twice:
        if _runs(files):
            yield folder, stage, files
        return
    rivals = [file for file in files if twice & _runs([file]).keys()]
    parent = posixpath.commonpath([posixpath.dirname(file.key) for file in rivals])
    branches = {_branch(file.key, parent) for file in rivals}
    common = [file for file in files if _branch(file.key, parent) not in branches]
    loose = [file for file in rivals if posixpath.dirname(file.key) == parent]
    variants = _by_suffix(loose, [file for file in common if posixpath.dirname(file.key) == parent])
    varying = {file for own in variants.values() for file in own}
    common, loose = ([file for file in some if file not in varying] for some in (common, loose))
    branches -= {_branch(file.key, parent) for file in varying}
    choices = {name: [file for file in files if _branch(file.key, parent) == name] for name in branches}
    chosen = {name: common + own for name, own in _merged_loose(choices, loose).items()}
    plain = chosen.get("", common)
    for name, own in variants.items():
        chosen[name if name not in chosen else own[0].stem] = _laid_over(plain, own)
    for name, own in chosen.items():
        yield from _alternatives(own, folder, "-".join(filter(None, [stage, name])))


def _by_suffix(rivals: list[_File], others: list[_File]) -> dict[str, list[_File]]:
    """`web-mesh` and `api-mesh` are the variant `mesh`. A suffix of one file keeps the whole name."""
    groups: dict[str, list[_File]] = {}
    for file in rivals:
        if suffix := _suffix(file, rivals):
            groups.setdefault(suffix, []).append(file)
    variants: dict[str, list[_File]] = {}
    for suffix, own in sorted(groups.items()):
        if len(own) > 1 and max(_runs(own).values()) == 1:
            variants[suffix] = own + [file for file in others if _has_suffix(file.stem, suffix)]
        else:
            variants |= {file.stem: [file] for file in own if _replaces_one(file, rivals)}
    return variants


def _suffix(file: _File, rivals: list[_File]) -> str:
    """What its name adds to that of a file it replaces, or the last word, if only that differs."""
    clashing = [other for other in rivals if other is not file and _clash([file], [other])]
    if bases := [other.stem for other in clashing if _extends(file, other)]:
        return file.stem[len(min(bases, key=len)) + 1 :]
    if any(_extends(other, file) for other in clashing):
        return ""
    *base, last = _SEPARATOR.split(file.stem)
    return last if base and any(_SEPARATOR.split(other.stem)[:-1] == base for other in clashing) else ""


def _replaces_one(file: _File, rivals: list[_File]) -> bool:
    return any(_extends(file, other) and _clash([file], [other]) for other in rivals)


def _extends(file: _File, base: _File) -> bool:
    return file.stem.startswith(base.stem) and bool(_SEPARATOR.match(file.stem, len(base.stem)))


def _has_suffix(stem: str, suffix: str) -> bool:
    return stem.endswith(suffix) and bool(_SEPARATOR.fullmatch(stem.removesuffix(suffix)[-1:]))


def _clash(one: list[_File], other: list[_File]) -> bool:
    return not _runs(one).keys().isdisjoint(_runs(other))


def _laid_over(plain: list[_File], own: list[_File]) -> list[_File]:
    """A variant's files, after the plain ones that they do not replace."""

    def is_replaced(file: _File) -> bool:
        if file.runs:
            return _clash([file], own)
        return any(_extends(one, file) and not one.runs and file.offers <= one.offers for one in own)

    return [file for file in plain if not is_replaced(file)] + own


def _merged_loose(choices: dict[str, list[_File]], loose: list[_File]) -> dict[str, list[_File]]:
    """Single files that do not clash with each other make one choice, as the parts of a bundle do."""
    together: list[_File] = []
    for file in sorted(loose, key=lambda file: (len(file.runs), len(file.key))):
        if not _clash(together, [file]):
            together.append(file)
    others = {posixpath.splitext(name)[0]: own for name, own in choices.items() if own[0] not in together}
    return ({"": together} if together else {}) | dict(sorted(others.items()))


def _branch(key: str, folder: str) -> str:
    return key.removeprefix(f"{folder}/").split("/")[0] if key.startswith(f"{folder}/") or not folder else ""


def _common_folder(files: list[_File]) -> str:
    return posixpath.commonpath([posixpath.dirname(file.key) for file in files]) or min(
        split_key(file.key)[0] for file in files
    )


def _supported(files: list[_File], supporting: list[list[_File]]) -> list[_File]:
    """Adds the files, from folders that run nothing, that alone offer something that these name."""
    stages = {"", *(file.stage for file in files)}
    scaffolding = {False, is_scaffolding(files[0].key)}
    others = [
        file
        for home in supporting
        for file in home
        if file.stage in stages and is_scaffolding(file.key) in scaffolding
    ]
    counts = Counter(name for file in others for name in file.offers)
    wanted = {name for name in _needs(files) if counts[name] == 1}
    return files + [file for file in others if file.offers & wanted]
