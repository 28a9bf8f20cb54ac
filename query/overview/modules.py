"""Divides source into a few modules, each a folder or a file, and finds which uses which.

A key is `repo/path`, and that of a folder ends in a slash.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from graph_model.place import split_key
from query.overview.answer import Dependency, Module
from query.overview.part import Files

_LARGEST_SHARE = 0.4  # A module with more of the code is divided.
_CALLS_A_FILE = 10  # What a file counts for beside its calls, since one of declarations has none.
_FEWEST_SERVICES = 3  # With that many, the source of each service stays one module.


class Tally(NamedTuple):
    """The source files of one role and language that are directly in a folder, or a single file."""

    key: str
    role: str
    language: str
    files: int
    calls: int
    public: int  # Those that a library offers, and no service runs.

    @property
    def size(self) -> int:
        """Shell scripts are seldom what a project is about, and each line of one is a call."""
        return self.files if self.language == "shell" else self.calls + _CALLS_A_FILE * self.files


def tallies_of(files: Files, opened: Collection[str] = ()) -> list[Tally]:
    return sorted(Tally(**row) for row in files.rows("folders", opened=list(opened)))


class Modules:
    def __init__(self, files: Files, tallies: Sequence[Tally], service_folders: Collection[str]) -> None:
        kept_whole = service_folders if len(service_folders) >= _FEWEST_SERVICES else ()
        self._members = _divided([tally for tally in tallies if tally.role in files.roles], kept_whole)
        total = sum(map(_size, self._members.values()))
        opened = [
            key.removesuffix("*")
            for key, members in self._members.items()
            if key.endswith("*") and _size(members) > _LARGEST_SHARE * total
        ]
        for folder in opened:
            del self._members[f"{folder}*"]
        for tally in tallies_of(files, opened) if opened else ():
            if tally.role in files.roles and not tally.key.endswith("/"):
                self._members[tally.key] = [tally]
        self._uses: dict[str, dict[str, Dependency]] = defaultdict(dict)
        self.packages: Counter[str] = Counter()  # How many files import each.
        for row in files.rows("imports", opened=opened):
            if row["package"]:
                self.packages[row["package"]] += row["files"]
            elif use := self._use(row["source"], row["target"]):
                use.imports += row["files"]

    def add_request(self, client: str, server: str) -> None:
        """Between two files."""
        if use := self._use(client, server):
            use.requests += 1

    def ranked(self) -> list[Module]:
        """By their share of the code, and of the uses that modules make of each other."""
        used: Counter[str] = Counter()
        for uses in self._uses.values():
            used.update({key: _strength(use) for key, use in uses.items()})
        size, uses_made = sum(map(_size, self._members.values())), used.total() or 1
        weights = {
            key: _size(members) / size + used[key] / uses_made / 2 for key, members in self._members.items()
        }
        return [self._module(key) for key in sorted(weights, key=lambda key: (-weights[key], key))]

    def _module(self, key: str) -> Module:
        languages: Counter[str] = Counter()
        for tally in self._members[key]:
            languages[tally.language] += tally.size
        uses = sorted(self._uses[key].values(), key=lambda use: (-_strength(use), use.repo, use.path))
        files = sum(tally.files for tally in self._members[key])
        return Module(*place_of(key), files, languages.most_common(1)[0][0], uses)

    def _use(self, source: str, target: str) -> Dependency | None:
        user = self._holder(source)
        used = self._holder(target) or _folder(target)
        if user is None or user == used:
            return None
        return self._uses[user].setdefault(used, Dependency(*place_of(used)))

    def _holder(self, key: str) -> str | None:
        """The module that has this file, or the files directly in this folder."""
        above = (key[: end + 1] for end, char in enumerate(key) if char == "/")
        holders = (key, f"{_folder(key)}*", *above)
        return next((holder for holder in holders if holder in self._members), None)


def place_of(key: str) -> tuple[str, str]:
    return split_key(key.removesuffix("/"))


def _divided(tallies: list[Tally], kept_whole: Collection[str]) -> dict[str, list[Tally]]:
    """Splits each folder that is too large, or that holds services, into its subfolders and its own files."""
    modules: dict[str, list[Tally]] = {}
    pending = list(_children("", tallies).items())
    largest = _LARGEST_SHARE * _size(tallies)
    while pending:
        folder, members = pending.pop()
        children = {} if folder.endswith("*") or folder in kept_whole else _children(folder, members)
        holds_services = any(source.startswith(folder) for source in kept_whole)
        is_passage = len(children) == 1 and f"{folder}*" not in children
        if children and (is_passage or holds_services or _size(members) > largest):
            pending += children.items()
        else:
            modules[folder] = members
    return modules


def _children(folder: str, members: Iterable[Tally]) -> dict[str, list[Tally]]:
    children = defaultdict(list)
    for tally in members:
        name = tally.key.removeprefix(folder).partition("/")[0]
        children[f"{folder}{name}/" if name else f"{folder}*"].append(tally)
    return children


def _folder(key: str) -> str:
    return key[: key.rfind("/") + 1]


def _size(members: Iterable[Tally]) -> int:
    return sum(tally.size for tally in members)


def _strength(use: Dependency) -> int:
    return use.imports + use.requests
