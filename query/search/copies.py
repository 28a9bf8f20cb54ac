"""Finds the candidates that are another form of what a reader wants: older, private or compiled."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from query.search.pool import Candidate
from query.search.question import Question

_VERSIONED = re.compile(r"(?P<parent>.*?/)(?P<name>v(?P<major>\d+)(?:(?P<stage>alpha|beta)(?P<n>\d*))?)/")
_FEWEST_REPLACED = 3
_LEAST_SHARE_REPLACED = 0.1
_PRIVATE = re.compile(r"/_(?!_)|/internals?/")
_NATIVE_LANGUAGES = ("c", "cpp", "rust")
# As search terms: the types by which Python, Node, Ruby, PHP, Java and Erlang call native code.
_BINDINGS = {
    "pyobject", "pyresult", "pyany", "pymethods", "pybind11", "napi", "rbdefinemethod", "qnil", "zval",
    "jnienv", "erlnifenv",
}  # fmt: skip


def copies(candidates: Collection[Candidate], question: Question) -> dict[str, str]:
    """Why each is one, by id. A question may ask for any of them by the name of its folder or language."""
    code = [each for each in candidates if each.label == "Symbol" and each.role == "production"]
    namesakes: dict[tuple[str | None, str], list[Candidate]] = defaultdict(list)
    for each in code:
        namesakes[each.repo, each.title.lstrip("_")].append(each)
    asked = set(re.findall(r"\w+", question.text.lower()))
    found: dict[str, str] = {}
    if asked.isdisjoint(("internal", "internals", "private")):
        found.update(_private(namesakes.values()))
    if asked.isdisjoint(("native", "extension", *_NATIVE_LANGUAGES)):
        found.update(_native(code))
    if "legacy" not in question.wants:
        found.update(_older(namesakes.values(), asked))
    return found


def _older(groups: Collection[list[Candidate]], asked: set[str]) -> Iterator[tuple[str, str]]:
    """A folder such as `v1` is an older copy when enough of its names are defined again in a later one."""
    members: dict[str, list[Candidate]] = defaultdict(list)
    replaced: dict[str, set[str]] = defaultdict(set)
    for group in groups:
        for each in group:
            folder = _VERSIONED.match(each.file)
            if folder and folder["name"] not in asked:
                members[folder[0]].append(each)
                if any(_replaces(other, each.file, folder) for other in group):
                    replaced[folder[0]].add(each.title)
    for key, names in replaced.items():
        is_whole = len(names) >= max(_FEWEST_REPLACED, _LEAST_SHARE_REPLACED * len(members[key]))
        for each in members[key]:
            if is_whole or each.title in names:
                yield each.id, "a later version stands beside it"


def _replaces(other: Candidate, file: str, folder: re.Match[str]) -> bool:
    if its_folder := _VERSIONED.match(other.file):
        return its_folder["parent"] == folder["parent"] and _version(its_folder) > _version(folder)
    # A `v1` is kept inside the package that replaced it, but a `v2` is put inside the one that it replaces.
    return int(folder["major"]) <= 1 and other.file == folder["parent"] + file[folder.end() :]


def _version(folder: re.Match[str]) -> tuple[int, str, int]:
    return int(folder["major"]), folder["stage"] or "stable", int(folder["n"] or 0)


def _private(groups: Collection[list[Candidate]]) -> Iterator[tuple[str, str]]:
    """Go is left out, since its programs keep all their code in `internal`."""
    for group in groups:
        if len(group) == 1:
            continue
        public = [each for each in group if not _PRIVATE.search(each.file)]
        for each in group:
            twin = next((other for other in public if other.language == each.language != "go"), None)
            if twin and _PRIVATE.search(each.file):
                yield each.id, f"{twin.path} has a public one"


def _native(code: list[Candidate]) -> Iterator[tuple[str, str]]:
    native = [each for each in code if each.language in _NATIVE_LANGUAGES]
    files = {each.file for each in native if not _BINDINGS.isdisjoint(each.distinct_terms)}
    return ((each.id, "in a native extension") for each in native if each.file in files)
