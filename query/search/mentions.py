"""The nodes and files that a question names outright."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable

from cypher.channel import Row
from cypher.search_reader import IndexReader
from graph_model.code import FIELD_KINDS
from query.search.pool import Candidate
from query.search.question import Question

_MOST_NAMESAKES = 20  # A name that more definitions share points to none of them.
# In a sentence, `OAuth2` and `PostgreSQL` are words. These shapes can only be identifiers.
_SURELY_CODE = re.compile(r"_|^[a-z]{2,}[A-Z][a-z]")


class Mentions:
    def __init__(self, reader: IndexReader, question: Question) -> None:
        self._question = question
        dotted = [*question.identifiers, question.name]
        names = {
            part for name in dotted for part in (name, posixpath.basename(name), *name.split(".")) if part
        }
        self._named: dict[str, list[Row]] = defaultdict(list)
        self._fields: set[str] = set()  # A field is no hit: its class is.
        for row in reader.by_name(names | {question.text[:200]}):
            if row["kind"] in FIELD_KINDS:
                self._fields.add(row["name"])
            else:
                self._named[row["name"]].append(row)
        self.exact = {row["id"] for name in (question.name, question.text) for row in self._meant_by(name)}
        # By id: 1 for the only node that a name in the question can mean.
        self.strength: dict[str, float] = {}
        for identifier in question.identifiers:
            self._weigh(identifier.split("."))
        self._paths = [f"/{path}/" for path in question.paths]

    def names_file(self, path: str) -> bool:
        """By its folder and name, as in an import or a stack trace, or by its name and extension."""
        folder, name = posixpath.split(path)
        stem, extension = posixpath.splitext(name)
        in_folder = f"/{posixpath.basename(folder)}/{stem}/"
        return f"/{stem}/{extension[1:]}/" in self._paths or any(in_folder in path for path in self._paths)

    def missing(self, candidates: Iterable[Candidate]) -> list[str]:
        """The identifiers in a short question that nothing in the workspace is named."""
        question = self._question
        if question.text != question.headline:
            return []
        modules = {posixpath.splitext(each.name)[0] for each in candidates if each.label == "File"}
        return [
            name
            for name in question.identifiers
            if (name == question.name or _SURELY_CODE.search(name))
            and not self._meant_by(name)
            and name.rpartition(".")[2] not in modules | self._fields
        ]

    def _meant_by(self, name: str) -> list[Row]:
        """The nodes with this name, with this dotted name, or at this path."""
        files = self._named.get(posixpath.basename(name), [])
        symbols = self._named.get(name.rpartition(".")[2], [])
        return [
            *self._named.get(name, []),
            *(row for row in files if "/" in name and f"/{row['path']}".endswith(f"/{name}")),
            *(row for row in symbols if "." in name and _is_qualified_as(row, name)),
        ]

    def _weigh(self, parts: list[str]) -> None:
        for end, part in enumerate(parts, 1):
            rows = self._meant_by(".".join(parts[max(end - 2, 0) : end])) or self._named.get(part, [])
            rows = [row for row in rows if row["role"] in (None, "production")] or rows
            for row in rows if len(rows) <= _MOST_NAMESAKES else ():
                self.strength[row["id"]] = max(self.strength.get(row["id"], 0), len(rows) ** -0.5)


def _is_qualified_as(row: Row, dotted: str) -> bool:
    """Languages name a symbol after its file or after its folder."""
    if not row["qualified_name"]:
        return False
    modules = posixpath.splitext(row["path"])[0], posixpath.dirname(row["path"])
    return any(
        f".{module.replace('/', '.')}.{row['qualified_name']}".endswith(f".{dotted}") for module in modules
    )
