"""Which repositories have to do with each other, by the names that they offer and need."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Set

from cypher.repositories import Holders, Repositories
from graph_model.published import Names, PassedOver
from infra_parsers.discovery import MOST_SHARING_A_NAME
from ingest.link.deployment.guessing import rare_variables
from ingest.publish.route_names import words_of

_COINCIDING = ("project", "route", "ending", "table", "variable", "graphql", "proto", "network")
_WORDS = ("route", "ending", "table")  # The kinds of which a name may be one plain word.
_FEWEST_VARIABLES = _FEWEST_WORDS = 3

Ties = dict[str, set[str]]  # For each repository, the kinds of the names that lead to it.
_ByKind = dict[str, set[str]]  # Names, without their kind.


def kind_of(name: str) -> str:
    return name.partition(":")[0]


class StoredNames:
    """What has been read of the stored index. It holds for as long as nobody else writes."""

    def __init__(self, repositories: Repositories) -> None:
        self._repositories = repositories
        self._names: dict[str, Names] = {}
        self._holders: dict[str, Holders] = {}

    def of(self, repo: str) -> Names:
        if repo not in self._names:
            self._names |= self._repositories.names([repo])
        return self._names[repo]

    def holders(self, names: Iterable[str]) -> Mapping[str, Holders]:
        """Of at least these."""
        self._holders |= self._repositories.holders({name for name in names if name not in self._holders})
        return self._holders


class NameIndex:
    """The stored index, in which the repositories of `pinned` have other names."""

    def __init__(self, stored: StoredNames, count: int, pinned: Mapping[str, Names] = {}) -> None:
        """`count` is the number of repositories."""
        self._is_crowded = count > MOST_SHARING_A_NAME
        self.pinned: dict[str, Names] = {}
        self._stored = stored
        self._pinned_holders: dict[str, tuple[set[str], set[str]]] = {}
        for repo, names in pinned.items():
            self.pin(repo, names)

    def pin(self, repo: str, names: Names) -> None:
        """Adds to the names that were pinned for it before."""
        self.pinned[repo] = self.pinned.get(repo, Names()) | names
        for side, held in enumerate((names.offers, names.needs)):
            for name in held:
                self._pinned_holders.setdefault(name, (set(), set()))[side].add(repo)

    def stored(self, repo: str) -> Names:
        return self._stored.of(repo)

    def names(self, repo: str) -> Names:
        return self.pinned[repo] if repo in self.pinned else self.stored(repo)

    def neighbours(self, repo: str, names: Names | None = None) -> set[str]:
        names = names or self.names(repo)
        return (self.offering(names.needs).keys() | self.needing(names.offers).keys()) - {repo}

    def offering(self, names: Iterable[str], kinds: Collection[str] = ()) -> Ties:
        return self._repos(names, kinds, 0)

    def needing(self, names: Iterable[str], kinds: Collection[str] = ()) -> Ties:
        return self._repos(names, kinds, 1)

    def passed_over(self, repo: str, own: Names, joined: Set[str]) -> list[PassedOver]:
        """The names that would bring others than the `joined` to a repository, if there were fewer."""
        passed = []
        for side, names in enumerate((own.needs, own.offers) if self._is_crowded else ()):
            shared = self._shared(names, _WORDS, side)
            # What a joined repository offers has been looked for there.
            met = {name for other in shared.keys() & joined for name in _spelt(shared[other], _WORDS)}
            for other in shared.keys() - joined:
                kinds = [kind for kind in shared[other] if _are_enough(kind, shared[other], False)]
                for name in _spelt(shared[other], kinds):
                    if side:
                        passed.append(PassedOver(name, other, repo))
                    elif name not in met:
                        passed.append(PassedOver(name, repo, other))
        return sorted(passed)

    def _repos(self, names: Iterable[str], kinds: Collection[str], side: int) -> Ties:
        return {
            repo: enough
            for repo, shared in self._shared(names, kinds, side).items()
            if (enough := {kind for kind in shared if _are_enough(kind, shared, self._is_crowded)})
        }

    def _shared(self, names: Iterable[str], kinds: Collection[str], side: int) -> dict[str, _ByKind]:
        """By the repository that offers them, or on side 1 needs them."""
        wanted = [name for name in names if not kinds or kind_of(name) in kinds]
        held = self._stored.holders(wanted)
        shared: dict[str, _ByKind] = defaultdict(dict)
        for name in wanted:
            pinned = self._pinned_holders.get(name, (set(), set()))
            holders = [
                stored.difference(self.pinned) | own for stored, own in zip(held[name], pinned, strict=True)
            ]
            kind, _, rest = name.partition(":")
            if kind not in _COINCIDING or len(holders[0]) <= MOST_SHARING_A_NAME:
                for repo in holders[side]:
                    shared[repo].setdefault(kind, set()).add(rest)
        return shared


def _spelt(shared: _ByKind, kinds: Iterable[str]) -> list[str]:
    return [f"{kind}:{name}" for kind in kinds for name in shared.get(kind, ())]


def _are_enough(kind: str, shared: _ByKind, is_crowded: bool) -> bool:
    """Some names count only where several agree. In a crowd, a word such as `users` is one."""
    names = shared[kind]
    if kind == "variable":
        return len(names) >= _FEWEST_VARIABLES and bool(rare_variables(names))
    if kind == "table" and is_crowded:
        return len(names) >= _FEWEST_WORDS or any("_" in name for name in names)
    if kind not in ("route", "ending") or any(len(words_of(name)) > 1 for name in names):
        return True
    paths = {*shared.get("route", ()), *shared.get("ending", ())}
    if is_crowded:
        return len({word for path in paths for word in words_of(path)}) >= _FEWEST_WORDS
    return kind == "route" or len({path.partition(" ")[2] for path in paths}) > 1
