"""The tree as a step of linking sees it: each look at it is noted."""

from collections.abc import Iterable, Iterator, Mapping

from graph_model.tree import Checkout, Tree, folders_above
from ingest.resolve.reads import Key, Question, Questions, Reads, key_of, presence_key

_LISTING = key_of("\0listing")
_EXPRESSION = "/"  # Starts a question that is no list of globs: a name has no slash.


def listing_keys(came_or_went: Iterable[str]) -> Iterator[Key]:
    for file in came_or_went:
        yield from (_LISTING, presence_key(file), *map(presence_key, folders_above(file)))


class _Digests(Mapping[str, str]):
    def __init__(self, digests: Mapping[str, str], reads: Reads) -> None:
        self._digests = digests
        self._note = reads.note

    def __getitem__(self, file: str) -> str:
        self._note(key_of(file))
        return self._digests[file]

    def __contains__(self, file: object) -> bool:
        self._note(presence_key(str(file)))
        return file in self._digests

    def __iter__(self) -> Iterator[str]:
        self._note(_LISTING)
        return iter(self._digests)

    def __len__(self) -> int:
        self._note(_LISTING)
        return len(self._digests)


class NotedTree(Tree):
    """It lasts from one update to the next, since it has to ask its questions again."""

    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self.checkouts: dict[str, Checkout] = {}  # They have no keys, so only the joins may ask for them.
        self.questions = Questions(reads, "named", self._files_for)

    def show(self, tree: Tree) -> None:
        self._tree = tree
        self.roots = tree.roots
        self.digests = _Digests(tree.digests, self._reads)

    @property
    def files(self) -> list[str]:  # type: ignore[override]
        self._reads.note(_LISTING)
        return self._tree.files

    def text(self, file: str) -> str:
        self._reads.note(key_of(file))
        return self._tree.text(file)

    def data(self, file: str) -> bytes:
        self._reads.note(key_of(file))
        return self._tree.data(file)

    def checkout(self, repo: str) -> Checkout:
        return self.checkouts.setdefault(repo, self._tree.checkout(repo))

    def under(self, folder: str) -> list[str]:
        self._reads.note(presence_key(folder))
        return self._tree.under(folder)

    def is_folder(self, key: str) -> bool:
        self._reads.note(presence_key(key))
        return self._tree.is_folder(key)

    def named(self, *patterns: str) -> list[str]:
        return self.questions.ask(patterns)  # type: ignore[return-value]

    def matching(self, pattern: str) -> list[str]:
        return self.questions.ask((_EXPRESSION, pattern))  # type: ignore[return-value]

    def _files_for(self, question: Question) -> list[str]:
        return self._tree.matching(question[1]) if question[0] == _EXPRESSION else self._tree.named(*question)
