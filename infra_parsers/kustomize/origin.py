"""Leads from a built object back to the base, generator or patch that wrote each of its values."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from graph_model.place import Place
from graph_model.tree import Tree
from infra_parsers import dotenv
from infra_parsers.documents import Mapping, Scalar, line_of, load, mapping, sequence, text
from infra_parsers.kubernetes.manifests import Manifest, Origin, mappings, objects_in, scalars
from infra_parsers.kustomize.copying import GENERATORS, Layer

Fact = tuple[str, str, str]  # The name of the nearest named mapping, a field and its value.


@dataclass
class Statement:
    """What one document or generator says about the objects that it applies to."""

    kind: str  # A regular expression for a patch. Empty for any.
    name: str
    place: Place
    facts: dict[Fact, Place] = field(default_factory=dict)
    starts: dict[str, Place] = field(default_factory=dict)  # Where the text of each generated key starts.

    def add(self, origin: Origin, node: object) -> "Statement":
        for fact, scalar in facts_of(node):
            is_variable = fact[:2] == (scalar, "name")
            self.facts.setdefault(
                fact, origin.trace(scalar, None)[0] if is_variable else origin.place(scalar)
            )
        return self


def facts_of(node: object, owner: str = "", key: str = "") -> Iterator[tuple[Fact, Scalar]]:
    if isinstance(node, Scalar):
        yield (owner, key, node), node
    elif isinstance(node, list):
        for item in node:
            yield from facts_of(item, text(item, "name") or owner, key)
    elif isinstance(node, dict):
        for own, item in node.items():
            yield from facts_of(item, owner, own)


def _statement(manifest: Manifest) -> Statement:
    return Statement(manifest.kind, manifest.name, manifest.place).add(manifest.origin, manifest.body)


@lru_cache(maxsize=1024)
def _declared_in(file: str, source: str) -> list[Statement]:
    """The overlays of all clusters share their bases."""
    return [_statement(one) for body in load(file, source, []) for one in objects_in(body, Origin(file))]


class Statements:
    def __init__(self, layers: list[Layer], tree: Tree) -> None:
        self._tree = tree
        self._files: dict[str, list[Statement]] = {}
        self.generators = [each for layer in layers for each in self._generators(layer)]
        self._changes = [
            each for layer in layers for each in (*self._generators(layer), *self._patches(layer))
        ]

    def declared(self, file: str, kind: str, name: str, rendered: list[Manifest] | None) -> Statement | None:
        """The object of a file, or of a rendered chart, that a name was made from by adding to its ends."""
        if file not in self._files:
            source = self._tree.text(file) if file in self._tree else ""
            self._files[file] = list(map(_statement, rendered)) if rendered else _declared_in(file, source)
        generators = [each for each in self.generators if each.place.file == file]
        own = [each for each in self._files[file] + generators if each.kind == kind]
        return max(own, key=lambda each: (each.name in name, len(each.name)), default=None)

    def changes(self, base: Statement, kind: str, name: str) -> list[Statement]:
        return [
            change
            for change in self._changes
            if _matches(change.kind, kind)
            and (
                _matches(change.name, base.name)
                or _matches(change.name, name)
                or base.name in change.name in name
            )
        ]

    def _generators(self, layer: Layer) -> Iterator[Statement]:
        for section, kind in GENERATORS.items():
            for entry in mappings(layer.body, section):
                source = Statement(kind, text(entry, "name"), Place(layer.file, entry.line))
                for literal in scalars(sequence(entry, "literals")):
                    source.starts[literal.partition("=")[0]] = Place(layer.file, literal.line + literal.block)
                for written in scalars([entry.get("envs"), entry.get("env")]):
                    if (file := self._tree.join(layer.folder, written)) and file in self._tree:
                        source.starts |= {
                            a.name: a.place for a in dotenv.read_raw(file, self._tree.text(file))
                        }
                for written in scalars(sequence(entry, "files")):
                    name, _, path = written.rpartition("=")
                    if file := self._tree.join(layer.folder, path):
                        source.starts[name or posixpath.basename(path)] = Place(file, 1)
                yield source

    def _patches(self, layer: Layer) -> Iterator[Statement]:
        for section in ("patchesStrategicMerge", "patches", "patchesJson6902"):
            for entry in layer.body.get(section) or []:
                written = text(entry) or text(entry, "path") or text(entry, "patch")
                file = self._tree.join(layer.folder, written)
                if file and file in self._tree:
                    content = self._tree.text(file)
                else:
                    file, content = layer.file, "\n" * (written.line - 1 + written.block) + written
                for body in load(file, content, []):
                    target = mapping(entry, "target")
                    kind = text(target or body, "kind")
                    name = text(target, "name") if target else text(body, "metadata", "name")
                    yield Statement(kind, name, Place(file, line_of(body))).add(Origin(file), _as_merge(body))


class BuiltOrigin(Origin):
    """The last source that states a value is the one that set it."""

    def __init__(self, body: Mapping, base: Statement, changes: list[Statement]) -> None:
        super().__init__(base.place.file)
        self._base = base
        self._sources = [*reversed(changes), base]
        self._facts = {id(scalar): fact for fact, scalar in facts_of(body)}

    def place(self, node: object) -> Place:
        return self._stated(node) or self._similar(node) or self._base.place

    def trace(self, name: Scalar, value: object) -> list[Place]:
        own = self._facts.get(id(name))
        if own is None:  # The key of a ConfigMap or a Secret.
            return [self._generated(value) or self.place(value)]
        given = [self._facts[id(each)] for each in scalars(value) if id(each) in self._facts]
        for source in self._sources:
            for fact in given:
                if place := source.facts.get(fact) or source.facts.get(("", *fact[1:])):
                    return [source.facts[own]] if own in source.facts else [place, self.place(name)]
        return [self.place(name)]

    def start(self, content: Scalar) -> Place:
        return self._generated(content) or super().start(content)

    def _generated(self, value: object) -> Place | None:
        """Where a generator gave a key, unless a patch changed it later."""
        if fact := self._facts.get(id(value)):
            for source in self._sources:
                if fact in source.facts or fact[1] in source.starts:
                    return source.starts.get(fact[1])
        return None

    def _stated(self, node: object) -> Place | None:
        fact = self._facts.get(id(node))
        return next((source.facts[fact] for source in self._sources if fact in source.facts), None)

    def _similar(self, node: object) -> Place | None:
        """The same field with another value, as before a transformer changed an image or a name."""
        owner, key, value = self._facts.get(id(node), ("", "", ""))
        same = [
            (fact, at)
            for each in self._sources
            for fact, at in each.facts.items()
            if fact[:2] == (owner, key)
        ]
        return max(same, key=lambda each: each[0][2] in value, default=(None, None))[1]


def _as_merge(patch: object) -> object:
    """The operations of a JSON patch, each as the field that it sets."""
    if not isinstance(patch, list):
        return patch
    fields = [(text(each, "path").rpartition("/")[2], mapping(each).get("value")) for each in patch]
    return [{name: [value]} for name, value in fields]


def _matches(pattern: str, name: str) -> bool:
    try:
        return not pattern or re.fullmatch(pattern, name) is not None
    except re.error:
        return False
