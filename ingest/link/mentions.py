"""Records of the code that was not read, each with the symbols and variables that it may use."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from fnmatch import translate
from functools import cached_property
from typing import Literal, NamedTuple

from graph_model.code import FIELD_KINDS
from graph_model.graph import Edge, Node, lines_of
from graph_model.ids import file_id, make_id, symbol_id
from graph_model.place import Place, Problem, split_key
from graph_model.tree import Tree
from graph_model.unseen import ANY, Kind, Scope, Unseen
from ingest.extract.mentions import Dialect, Mentions, dialect_of, digest, is_compound
from ingest.languages import language_of, languages
from ingest.languages.language import extension_of
from ingest.link.symbol_index import Projects, SourceFiles, SymbolIndex, file_of, last_words, module_of

_MOST_NAMESAKES = 12  # With more, a record keeps their name in place of their ids.
_OF_OTHERS = re.compile(
    r"/(vendor(ed)?|third[_-]?party|node_modules|static|public|dist|docs?|wwwroot)/", re.I
)
_SOURCING = re.compile(r"(?:\bsource|(?<!\S)\.) +\S*?([\w.-]+\.(?:ba)?sh)\b")
_PATH = re.compile(r"[\w./-]+")
_USES = ("CALLS", "REFERENCES", "EXTENDS", "IMPLEMENTS", "CONTAINS", "READS_FIELD", "WRITES_FIELD")
_CHECK = "Check the use by hand."


class Unread(NamedTuple):
    """What the files hold beyond their facts."""

    texts: Mapping[str, Mentions] = {}
    skipped: Iterable[Problem] = ()


class Uses(NamedTuple):
    """What one file may use."""

    ids: Set[str]
    records: list[Unseen]


NO_USES = Uses(frozenset(), [])


class MentionLinker:
    """It serves one update. `mention_records.py` must know all that a result depends on."""

    def __init__(self, tree: Tree, code: SymbolIndex, projects: Projects, sources: SourceFiles) -> None:
        self._graph = code.graph
        self._tree = tree
        self._code = code
        self._projects = projects
        self._sources = sources
        self._project_of = projects.of
        self.variables = {
            digest(name): node
            for node in self._graph.labelled("EnvVar")
            if is_compound(name := str(node.properties["name"]))
        }

    def _symbols(self, name: int) -> Iterator[Node]:
        return map(self._graph.nodes.__getitem__, self._code.symbols.get(name, ()))

    def _edges_of(self, file: str) -> Iterable[Edge]:
        return self._graph.share(file_id(file)).edges.values()

    @cached_property
    def _shell_functions(self) -> dict[str, list[Node]]:
        """By their file's name."""
        functions: dict[str, list[Node]] = defaultdict(list)
        for file in sorted(self._sources.shell_scripts):
            if "calls" in self._graph.nodes[file_id(file)].properties:
                nodes = self._graph.owned_by(file_id(file))
                functions[posixpath.basename(file)] += (
                    n for n in nodes if n.properties.get("kind") == "function"
                )
        return functions

    def link_text(self, file: str, mentions: Mentions) -> Uses:
        role, form = self._graph.nodes[file_id(file)].properties.get("role"), mentions.dialect.form
        if not _counts(mentions, str(role)):
            return NO_USES
        template = self._graph.nodes.get(symbol_id(file, posixpath.basename(file)))
        if template and template.properties["language"] == "typescript":  # Angular's facts are whole.
            return NO_USES
        possible = [*self._named(file, mentions)]
        likely = [
            *self._likely(file, mentions, possible),
            *self._qualified(mentions),
            *self._sourced(file, mentions),
        ]
        used: set[str] = set()
        if role != "test":
            named = (symbol for symbol, _ in (*possible, *likely))
            used.update(symbol.id for symbol in named if symbol.properties["kind"] not in FIELD_KINDS)
            used.update(
                file_id(one) for name in mentions.modules for one in self._sources.by_module.get(name, ())
            )
        if form == "configuration":
            used.update(self._named_by_path(file, mentions))
            # A command that names its entry point is understood.
            likely = [use for use in likely if use[0].properties.get("entry") not in ("command", "script")]
        variables = {
            str(variable.properties["name"]): line
            for name, line in mentions.names.items()
            if (variable := self.variables.get(name))
            and (file_id(file), "READS_ENV", variable.id, "") not in self._graph.edges
        }
        kind = extension_of(file) or posixpath.basename(file)
        reason = "Its parser failed." if language_of(file) else f"kg does not read the code in {kind} files."
        if "calls" in self._graph.nodes[file_id(file)].properties:
            reason = "It names this in a way that kg does not follow in a template."
            own, linked = file_id(file), self._linked_by(file)
            likely = [
                (symbol, line)
                for symbol, line in likely
                if symbol.owner != own and linked.isdisjoint([symbol.id, (symbol.properties["name"], line)])
            ]
        return Uses(used, _records(file, "text", reason, likely, variables))

    def link_source(self, file: str, unread: Mapping[str, int], keys: Mapping[str, int]) -> Uses:
        return Uses(NO_USES.ids, self._link_code(file, unread) + self._link_keys(file, keys))

    def _link_code(self, file: str, lines: Mapping[str, int]) -> list[Unseen]:
        variables = {name: line for name, line in lines.items() if digest(name) in self.variables}
        reason = (
            "kg could not read the code on this line, such as a macro's body or syntax that is new to it."
        )
        # A common word there is more often a local variable or a label than some class's field.
        uses = [
            (symbol, line)
            for symbol, line in self._in_source(file, lines)
            if symbol.properties["kind"] not in ("variable", *FIELD_KINDS)
            or is_compound(str(symbol.properties["name"]))
        ]
        return _records(file, "code", reason, uses, variables)

    def _link_keys(self, file: str, lines: Mapping[str, int]) -> list[Unseen]:
        references = (edge for edge in self._edges_of(file) if edge.type == "REFERENCES")
        linked = {(edge.target, line) for edge in references for line in lines_of(edge)}
        uses = [
            (symbol, line)
            for symbol, line in self._in_source(file, lines)
            if (symbol.id, line) not in linked
            and (symbol.owner, symbol.properties["line"]) != (file_id(file), line)
        ]
        return _records(file, "code", "It reads a setting by a key, which kg does not follow.", uses, {})

    def _in_source(self, file: str, lines: Mapping[str, int]) -> list[tuple[Node, int]]:
        dialect = dialect_of(file) or Dialect("code")
        names = {digest(name): line for name, line in lines.items()}
        mentions = Mentions(Dialect("code", dialect.hosts), names)
        return self._likely(file, mentions, self._named(file, mentions))

    def link_skipped(self, problem: Problem) -> Uses:
        """Nothing is known of its text, so it may use any symbol of its root that its language can."""
        file = problem.place.file
        dialect = dialect_of(file)
        is_folder = problem.kind == "unreadable" and not extension_of(file)
        # A Dockerfile, a Makefile or a Procfile may start any code.
        can_use = dialect is not None and bool(dialect.hosts or not extension_of(file))
        is_code = problem.kind in ("too large", "unreadable") and can_use
        if not (is_code or is_folder) or _OF_OTHERS.search(file):
            return NO_USES
        hosts = dialect.hosts if dialect else ()
        root = make_id("sym", problem.place.repo)
        patterns = [f"{root}:*{suffix}:*" for host in hosts for suffix in languages()[host].grammars]
        scope = Scope(symbols=tuple(patterns or [f"{root}:{ANY}"]))
        remedy = "Make it readable" if problem.kind == "unreadable" else "Raise `max_file_bytes`"
        remedy += ", or list it in `exclude` under [scan] if it uses none of your code."
        record = Unseen(problem.place, "file", f"It was skipped as {problem.kind}.", remedy, scope)
        matches = re.compile("|".join(map(translate, scope.symbols))).match
        return Uses(set(filter(matches, self._graph.nodes)), [record])

    def _named(self, file: str, mentions: Mentions) -> Iterator[tuple[Node, int]]:
        repo, hosts = split_key(file)[0], mentions.dialect.hosts
        for name, line in mentions.names.items():
            for symbol in self._symbols(name):
                if symbol.properties["language"] in hosts if hosts else symbol.properties["repo"] == repo:
                    yield symbol, line

    def _likely(
        self, file: str, mentions: Mentions, uses: Iterable[tuple[Node, int]]
    ) -> list[tuple[Node, int]]:
        """Of the symbols that share a name, those that are nearest to the file."""
        ranked = [
            (distance, symbol, line)
            for symbol, line in uses
            if (distance := self._distance(file, mentions, symbol)) is not None
        ]
        near = {symbol.properties["name"] for distance, symbol, _ in ranked if distance == "near"}
        return [
            (symbol, line)
            for distance, symbol, line in ranked
            if distance == "near" or symbol.properties["name"] not in near
        ]

    def _distance(self, file: str, mentions: Mentions, symbol: Node) -> Literal["near", "far"] | None:
        """None if the name is likely a coincidence, as a common word that another project defines is."""
        properties = symbol.properties
        holder = self._graph.nodes.get(symbol.id.rpartition(".")[0])
        is_local = holder is not None and holder.properties.get("kind") in ("function", "method")
        if (is_local or properties.get("role") == "test") and symbol.owner != file_id(file):
            return None
        own, home = self._project_of(file), self._project_of(file_of(symbol))
        is_telling = is_compound(str(properties["name"]))
        is_member = "." in str(properties["qualified_name"])
        names_holder = digest(_holder_of(symbol)) in mentions.names
        if own == home or (
            self._projects.imports(own, home) and (is_telling or names_holder or not is_member)
        ):
            return "near"
        # A file among no source files belongs to some project that kg cannot tell.
        is_adrift = not self._projects.has_source(own)
        return (
            "far" if (is_member and names_holder) or (is_telling and (is_adrift or not is_member)) else None
        )

    def _linked_by(self, file: str) -> set[object]:
        """Each symbol that a file uses or declares: its id, and its name with the line."""
        return {
            key
            for edge in self._edges_of(file)
            if edge.type in _USES and (target := self._graph.nodes.get(edge.target))
            for key in (edge.target, *((target.properties["name"], line) for line in lines_of(edge)))
        }

    def _qualified(self, mentions: Mentions) -> Iterator[tuple[Node, int]]:
        for qualifier, name, line in mentions.qualified:
            for symbol in self._symbols(name):
                if qualifier in map(digest, _qualifiers_of(symbol)):
                    yield symbol, line

    def _named_by_path(self, file: str, mentions: Mentions) -> Iterator[str]:
        """A tool may use anything in a file that its configuration names, and that no code leads to."""
        pairs = {(stem, suffix) for stem, suffix, _ in mentions.qualified}
        sources = [source for pair in pairs for source in self._sources.by_last_words.get(pair, ())]
        written = set(_PATH.findall(self._tree.text(file))) if sources else ()
        folders = (posixpath.dirname(file), self._project_of(file), split_key(file)[0])
        paths = {posixpath.normpath(f"{folder}/{path}") for path in written for folder in folders}
        for source in paths.intersection(sources):
            id = file_id(source)
            if "entry" not in self._graph.nodes[id].properties and not self._code.importers[id]:
                yield from (node.id for node in self._graph.owned_by(id))

    def _sourced(self, file: str, mentions: Mentions) -> Iterator[tuple[Node, int]]:
        """A workflow or a Makefile that sources a script can call its functions by any plain word."""
        if self._script_names.isdisjoint((stem, suffix) for stem, suffix, _ in mentions.qualified):
            return
        text = self._tree.text(file)
        for script in dict.fromkeys(_SOURCING.findall(text)):
            for function in self._shell_functions.get(script, ()):
                name = re.escape(str(function.properties["name"]))
                if call := re.search(rf"(?<![\w./-]){name}(?![\w./-])", text):
                    yield function, text.count("\n", 0, call.start()) + 1

    @cached_property
    def _script_names(self) -> set[tuple[int, ...]]:
        return set(map(last_words, self._shell_functions))


def _counts(mentions: Mentions, role: str) -> bool:
    is_configuration = mentions.dialect.form == "configuration"
    return role == "production" or not (is_configuration or role in ("vendored", "example"))


def keys_in(mentions: Mentions, role: str) -> Iterator[str]:
    """By which `link_text` finds a use of another root's code. They are compared with `keys_to`."""
    if role != "test" and _counts(mentions, role):
        yield from (f"{host} {name}" for host in mentions.dialect.hosts for name in mentions.names)
        yield from (f"{qualifier} {name}" for qualifier, name, _ in mentions.qualified)
        yield from (f"module {module}" for module in mentions.modules)


def keys_to(node: Node) -> list[str]:
    """Of a file or a symbol."""
    if node.label == "File":
        return [f"module {digest(module_of(file_of(node)))}"]
    name = digest(str(node.properties["name"]))
    return [f"{one} {name}" for one in (node.properties["language"], *map(digest, _qualifiers_of(node)))]


def _records(
    file: str, kind: Kind, reason: str, uses: Iterable[tuple[Node, int]], names: dict[str, int]
) -> list[Unseen]:
    """One, or none if the file names nothing."""
    namesakes: dict[str, dict[str, int]] = defaultdict(dict)
    for symbol, line in uses:
        lines = namesakes[str(symbol.properties["name"])]
        lines[symbol.id] = min(line, lines.get(symbol.id, line))
    symbols: dict[str, int] = {}
    for name, lines in namesakes.items():
        if len(lines) > _MOST_NAMESAKES:
            names[name] = min(lines.values())
        else:
            symbols |= lines
    if not (names or symbols):
        return []
    scope = Scope(names=tuple(sorted(names)), symbols=tuple(sorted(symbols)))
    name_lines = tuple(map(names.__getitem__, scope.names))
    symbol_lines = tuple(map(symbols.__getitem__, scope.symbols))
    return [Unseen(Place(file), kind, reason, _CHECK, scope, name_lines, symbol_lines)]


def _holder_of(symbol: Node) -> str:
    """Its class, or else its module."""
    *holders, _ = str(symbol.properties["qualified_name"]).split(".")
    return holders[-1] if holders else module_of(file_of(symbol))


def _qualifiers_of(symbol: Node) -> list[str]:
    """What may stand before its name in a full one. A package or a namespace is named like its folder."""
    if "." in str(symbol.properties["qualified_name"]):
        return [_holder_of(symbol)]
    folder = posixpath.basename(posixpath.dirname(str(symbol.properties["path"])))
    return [_holder_of(symbol), folder.rpartition(".")[2]]
