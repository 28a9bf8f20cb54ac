"""What linking has read. A file is linked again when the digest of a key that it read has changed.

A key is the checksum of a name that is free of line numbers and positions. Two names with one key cost a
needless link and nothing else.
"""

from collections.abc import Callable, Iterable
from zlib import crc32

Key = int
Question = tuple[str, ...]
_FIRST_BUNDLE = 1 << 32  # Above every key.


def key_of(name: str, within: Key = 0) -> Key:
    return crc32(name.encode("utf-8", "replace"), within)


def presence_key(path: str) -> Key:
    """Of whether a file exists, or of which files a folder has. A file's content has `key_of(file)`."""
    return key_of(f"\0{path}")


class Reads:
    """The log of keys. The reads behind a remembered result are noted as one bundle."""

    def __init__(self) -> None:
        self.log: list[Key] = []
        self.note: Callable[[Key], None] = self.log.append
        self._bundles: dict[Key, tuple[Key, ...]] = {}

    def bundle(self, start: int) -> Key:
        """Puts one entry in place of the log from `start` on."""
        log = self.log
        distinct = set(log[start:])
        if len(distinct) == 1:
            [bundle] = distinct
        else:
            bundle = _FIRST_BUNDLE + len(self._bundles)
            self._bundles[bundle] = tuple(distinct)
        log[start:] = (bundle,)
        return bundle

    def collected(self, into: set[Key]) -> "_Collection":
        """What is read meanwhile goes there, and not to whoever is reading already."""
        return _Collection(self.log, into)

    def keys(self, noted: set[Key]) -> set[Key]:
        """With every bundle unpacked."""
        bundles = self._bundles
        seen, packed = set(noted), bundles.keys() & noted
        unpacked = set(packed)
        while packed:
            inner = set().union(*map(bundles.__getitem__, packed)) - seen
            seen |= inner
            packed = bundles.keys() & inner
            unpacked |= packed
        return seen - unpacked

    def holding(self, keys: set[Key]) -> set[Key]:
        """These, and the bundles that hold one at any depth. A bundle is made after those that it holds."""
        holding = set(keys)
        for bundle, inner in self._bundles.items():
            if not holding.isdisjoint(inner):
                holding.add(bundle)
        return holding

    def forget(self) -> None:
        self.log.clear()
        self._bundles = {}


class _Collection:
    """It is entered for every question, and `contextmanager` takes several times as long."""

    __slots__ = ("_into", "_log", "_start")

    def __init__(self, log: list[Key], into: set[Key]) -> None:
        self._log, self._into = log, into

    def __enter__(self) -> None:
        self._start = len(self._log)

    def __exit__(self, *error: object) -> None:
        if len(self._log) > self._start:
            self._into.update(self._log[self._start :])
            del self._log[self._start :]


class Questions:
    """Reads of something that cannot list its own keys. After a change, each is asked again.

    Answers are compared by their `repr`, which must therefore not show an address or the order of a set.
    """

    def __init__(self, reads: Reads, subject: str, answer: Callable[[Question], object]) -> None:
        self.checksums: dict[Question, int] = {}  # Of the answers. They are all that a cache must keep.
        self.unsaved: dict[Question, int] = {}  # Those that came or changed since a cache emptied this.
        self._answers: dict[Question, tuple[Key, object]] = {}
        self._note = reads.note
        self._subject = key_of(subject)
        self._answer = answer

    def ask(self, question: Question) -> object:
        key, answer = self._answers.get(question) or self._keep(question, self._answer(question))
        self._note(key)
        return answer

    def ask_again(self, questions: Iterable[Question] | None = None) -> set[Key]:
        """These, or all. Gives the keys of those whose answer has changed."""
        changed = set()
        for question in list(self.checksums if questions is None else questions):
            known, answer = self._answers.get(question), self._answer(question)
            if not known or known[1] != answer:
                checksum, (key, _) = self.checksums[question], self._keep(question, answer)
                if self.checksums[question] != checksum:
                    changed.add(key)
        return changed

    def drop(self, questions: Iterable[Question]) -> None:
        for question in list(questions):
            del self.checksums[question]
            self._answers.pop(question, None)
            self.unsaved.pop(question, None)

    def _keep(self, question: Question, answer: object) -> tuple[Key, object]:
        if self.checksums.get(question) != (checksum := key_of(repr(answer))):
            self.checksums[question] = self.unsaved[question] = checksum
        self._answers[question] = known = key_of("\0".join(question), self._subject), answer
        return known
