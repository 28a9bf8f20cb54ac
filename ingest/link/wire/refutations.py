"""Drops a finding that something is absent where the text shows that kg may only have failed to read it."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from graph_model.findings import Finding
from graph_model.graph import Graph
from graph_model.ids import file_id
from graph_model.tree import Tree
from ingest.languages import language_of
from ingest.link.deployment import Topology
from ingest.link.parsed_files import ParsedFiles
from ingest.link.wire.clients.index import HOLE, Target, segments
from ingest.link.wire.contracts import Contract
from ingest.link.wire.paths import ANY

_SCHEMA_FILE = r"(?i)migrat|schema|changelog|liquibase|flyway|alembic"
_QUOTED = ParsedFiles(lambda _, text, __: set(re.findall(r"""["'`:]([\w-]+)""", text.lower())))
_BINDINGS = re.compile(r"/(application|bootstrap|appsettings)[\w.-]*\.(ya?ml|properties|json)$")
# Libraries serve these, and a folder of static files serves the last kind, with no route in the source.
_SERVED_BY_LIBRARIES = re.compile(
    r"/(actuator|health\w*|metrics|(liveness|readiness|ready|live)z?|\.well-known|oauth2?|graphql|swagger[\w-]*|"
    r"api-docs|socket\.io|(log|sign)[-_]?(in|out))(/|$)|\.(html|js|css|png|svg|ico|txt|xml|json)$"
)
_UPDATES = {"PUT", "PATCH"}


class Refutations:
    def __init__(
        self,
        graph: Graph,
        tree: Tree,
        topology: Topology,
        routes: Sequence[Target],
        contracts: list[Contract],
    ) -> None:
        self._graph, self._tree, self._topology = graph, tree, topology
        self._routes = [route for route in routes if route.role == "production"]
        self._served = {(route.method, tuple(segments(route.path))) for route in self._routes if contracts}
        self._contracts = {contract.file: contract for contract in contracts}
        self._text = cache(lambda file: tree.text(file).lower())
        self._rules = {
            "unmade-table": self._may_be_made,
            "unconsumed-topic": self._may_have_other_side,
            "unfed-topic": self._may_have_other_side,
            "unserved-request": self._may_be_served,
            "contract-drift": self._may_agree,
        }

    def survivors(self, findings: list[Finding]) -> list[Finding]:
        standing = [one for one in findings if not ((rule := self._rules.get(one.rule)) and rule(one))]
        # The line that spells an operation which kg found no route for is one that kg has misread.
        misread = {
            _last_word(one.subject) for one in {*findings} - {*standing} if one.place.file in self._contracts
        }
        return [one for one in standing if not (misread and self._is_at_line_with(one, misread - {""}))]

    def _may_be_made(self, finding: Finding) -> bool:
        """kg reads all of SQL that makes a table, but not every call of every migration library."""
        name = re.split(r"[^\w-]", finding.subject.lower())[0]
        others = (file for file in self._schema_files if file != finding.place.file)
        return any(name in _QUOTED.of(self._tree, file, []) for file in others)

    @cached_property
    def _schema_files(self) -> list[str]:
        files = self._tree.matching(_SCHEMA_FILE)
        return [file for file in files if not file.endswith(".sql") and self._is_live(file)]

    def _may_have_other_side(self, finding: Finding) -> bool:
        """Another program's code, or a framework's settings, may hand the name to an unknown client."""
        file = finding.place.file
        own = {file}.union(*(deployed.files for deployed in self._topology.running(file)))
        others = (
            other
            for other in self._tree.files
            if other not in own and (language_of(other) or _BINDINGS.search(other)) and self._is_live(other)
        )
        name = re.escape(finding.subject.lower())
        quoted = re.compile(rf"""["'`]{name}["'`]|[:=] *{name}$""", re.MULTILINE)
        return any(
            finding.subject.lower() in (text := self._text(one)) and quoted.search(text) for one in others
        )

    def _may_be_served(self, finding: Finding) -> bool:
        path = finding.subject.partition(" ")[2]
        files = {route.file for route in self._routes} - {finding.place.file}
        if not any(_last_word(path) in segments(route.path) for route in self._routes):
            senders = self._topology.running(finding.place.file)
            files |= self._sources(self._routes).difference(
                {finding.place.file}, *(one.files for one in senders)
            )
        return bool(_SERVED_BY_LIBRARIES.search(path)) or self._is_spelt_unread(finding.subject, files)

    def _may_agree(self, finding: Finding) -> bool:
        """A gateway or a server's URL may add a prefix to either side."""
        method, _, path = finding.subject.partition(" ")
        if finding.place.file in self._contracts:
            routes = [route for route in self._routes if finding.place.file.startswith(f"{route.project}/")]
            return (
                bool(_SERVED_BY_LIBRARIES.search(path))
                or any(_are_alike(method, path, route) for route in routes)
                # Another service may serve it, or a method that is known by the operation's id.
                or (method, tuple(segments(path))) in self._served
                or self._is_spelt_unread(path, self._sources(routes))
            )
        if finding.severity != "note":  # It is about a request, and an outside API's contract.
            return False
        operations = [operation for contract in self._contracts.values() for operation in contract.operations]
        # One declaration often serves both verbs of an update, and every GET answers HEAD.
        return method in ("HEAD", "OPTIONS") or any(
            _are_alike(method, path, operation)
            or (
                {method, operation.method} == _UPDATES
                and (operation.file, operation.line) == _position(finding)
            )
            for operation in operations
        )

    def _sources(self, routes: Sequence[Target]) -> set[str]:
        """The files that could declare more routes beside these, in a way that kg does not know."""
        kinds = {(route.project, posixpath.splitext(route.file)[1]) for route in routes}
        return {route.file for route in routes} | {
            file
            for project, extension in kinds
            for file in self._tree.under(project)
            if file.endswith(extension) and self._role(file) == "production"
        }

    def _is_spelt_unread(self, path: str, files: Iterable[str]) -> bool:
        """Whether a file of routes has the path's last word, and what kg read of it lacks that word."""
        if not (word := _last_word(path)):
            return False
        spelling = {file for file in files if _spells(self._text(file), word)}
        if not any(word in segments(route.path) for route in self._routes if word in route.path.lower()):
            return bool(spelling)
        return any(
            word not in route.path.lower() and _spells(self._line(route.file, route.line), word)
            for route in self._routes
            if route.file in spelling
        )

    def _line(self, file: str, number: int) -> str:
        return "".join(self._text(file).split("\n")[number - 1 : number])

    def _is_at_line_with(self, finding: Finding, words: set[str]) -> bool:
        if (finding.rule, finding.severity) != ("contract-drift", "note"):
            return False
        line = self._line(*_position(finding))
        return any(_spells(line, word) for word in words)

    def _is_live(self, file: str) -> bool:
        return self._role(file) not in ("", "test", "example")

    def _role(self, file: str) -> str:
        return self._graph.role_of(file_id(file))


def _position(finding: Finding) -> tuple[str, int]:
    return finding.place.file, finding.place.line


def _last_word(path: str) -> str:
    return next(
        (segment for segment in reversed(segments(path[path.find("/") :])) if HOLE not in segment), ""
    )


def _spells(text: str, word: str) -> bool:
    return word in text and re.search(rf"""["'`/:]{re.escape(word)}["'`/,]""", text) is not None


def _are_alike(method: str, path: str, other: Target) -> bool:
    """Whether the one path is the other behind a prefix."""
    if other.method not in (method, ANY) or other.path == path:
        return False
    shorter, longer = sorted((segments(re.split(r"[?#]", one)[0]) for one in (path, other.path)), key=len)
    return any(HOLE not in segment for segment in shorter) and longer[-len(shorter) :] == shorter
