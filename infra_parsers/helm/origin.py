"""Leads from rendered text back to the template, helper or values file that it came from.

Helm names only the template of each document, so lines are matched by the text around their actions.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from threading import Lock

from graph_model.place import Place
from graph_model.tree import Tree
from infra_parsers.documents import Mapping, Scalar, line_of, text
from infra_parsers.helm.charts import Chart
from infra_parsers.helm.values import Keys, Leaf, Values
from infra_parsers.kubernetes.manifests import Origin, scalars
from infra_parsers.kubernetes.packages import SUFFIX
from infra_parsers.kubernetes.releases import Renderer
from infra_parsers.naming import words_in

_ACTION = re.compile(r"\{\{.*?\}\}")
_EMITS = re.compile(r"\{\{.*\b(include|template|toYaml|tpl|Files)\b")
_VALUE = re.compile(r"\.Values((?:\.\w+)+)")
_BLOCK_START = re.compile(r"\{\{-?\s*(with|if|range|define|block|end)\b(.*?)\}\}")


class Template:
    def __init__(self, tree: Tree, file: str) -> None:
        self.file = file
        self._fitting: dict[str, list[int]] = {}
        self._source = tree.text(file) if file in tree else ""
        self.lines = [line.strip() for line in self._source.split("\n")] if file in tree else []

    @cached_property
    def _patterns(self) -> dict[str, list[tuple[int, list[str]]]]:
        """The texts around each line's actions, by its first letter. A line of only actions is left out."""
        patterns: dict[str, list[tuple[int, list[str]]]] = {}
        for at, line in enumerate(self.lines, 1):
            if any(pieces := [piece.strip() for piece in _ACTION.split(line)]):
                patterns.setdefault(pieces[0][:1], []).append((at, pieces))
        return patterns

    @cached_property
    def _emitting(self) -> list[int]:
        return [at for at, line in enumerate(self.lines, 1) if _EMITS.search(line)]

    def align(self, rendered: list[str]) -> Iterator[int]:
        """For each rendered line, the line that most likely gave it."""
        last = 0
        for line in map(str.strip, rendered):
            if own := self._fits(line):
                last = next((at for at in own if at > last), own[-1] if len(own) == 1 else last)
            yield last if own else next((at for at in self._emitting if at > last), last)

    def _fits(self, line: str) -> list[int]:
        if line not in self._fitting:
            patterns = (pattern for start in {"", line[:1]} for pattern in self._patterns.get(start, ()))
            fitting = sorted(at for at, pieces in patterns if _is_made_of(line, pieces))
            # A line with a fixed value beats `name: {{ x }}`, which fits too many.
            self._fitting[line] = [at for at in fitting if self.lines[at - 1] == line] or fitting
        return self._fitting[line]

    def naming(self, name: str) -> list[int]:
        if name not in self._source:
            return []
        pattern = rf"""(- +)?(name: +["']?{re.escape(name)}["']?$|["']?{re.escape(name)}["']?:)"""
        return [at for at, line in enumerate(self.lines, 1) if name in line and re.match(pattern, line)]

    def values_at(self, line: int) -> Iterator[Keys]:
        """The values that a line reads, directly or through the `with` around it."""
        source = self.lines[line - 1] if 0 < line <= len(self.lines) else ""
        yield from (tuple(found[1:].split(".")) for found in _VALUE.findall(source))
        opened: list[tuple[str, str]] = []
        for word, subject in _BLOCK_START.findall("\n".join(self.lines[: line - 1])):
            opened = opened[:-1] if word == "end" else [*opened, (word, subject)]
        word, subject = next((block for block in reversed(opened) if block[0] != "if"), ("", ""))
        if word == "with" and (scope := _VALUE.search(subject)):
            for own in re.findall(r"[\s({](\.(?!Values\b)[\w.]*)", " ".join(_ACTION.findall(source))):
                yield tuple(filter(None, (scope[1] + own).split(".")))


class TemplateOrigin(Origin):
    """For one rendered document."""

    def __init__(
        self, template: Template, rendered: str, scope: Keys, chart: Chart, values: Values,
        renderer: Renderer, asked_at: Place | None = None,
    ) -> None:  # fmt: skip
        super().__init__(asked_at.file if asked_at else template.file)
        self.name = ""  # Of the object. It tells apart the values that one loop goes through.
        self._template, self._asked_at = template, asked_at
        # Lines are aligned only as far as they are asked for. Most of a ConfigMap may be one dashboard.
        self._unaligned, self._lines = template.align(rendered.split("\n")), list[int]()
        self._aligning = Lock()  # The releases that one object asks for are rendered in several threads.
        self._traces: dict[tuple[int, int], tuple[list[Place], object]] = {}
        self._scope, self._chart, self._values, self._renderer = scope, chart, values, renderer

    @cached_property
    def _helpers(self) -> list[Template]:
        folders = [f"{member.folder}/templates" for _, member in self._chart.family()]
        files = [file for folder in folders for file in self._renderer.tree.under(folder)]
        return [
            self._renderer.once(Template, file) for file in files if file.rpartition("/")[2].startswith("_")
        ]

    def place(self, node: object) -> Place:
        line = line_of(node)
        with self._aligning:
            self._lines += islice(self._unaligned, max(line - len(self._lines), 0))
        return self._asked_at or Place(
            self.file, self._lines[line - 1] if 0 < line <= len(self._lines) else 0
        )

    def trace(self, name: Scalar, value: object) -> list[Place]:
        key = id(name), id(value)  # They are kept with the result, so that no others get their ids.
        if key not in self._traces:
            self._traces[key] = self._trace(name, value), (name, value)
        return list(self._traces[key][0])

    def _trace(self, name: Scalar, value: object) -> list[Place]:
        here = self.place(name)
        if lines := self._template.naming(name):
            line = min(lines, key=lambda line: abs(line - here.line))
            return self._written(self._template, line, name, value)
        if leaf := self._listed(name, value):
            return [*leaf.places, here]
        for helper in self._helpers:
            if lines := helper.naming(name):
                return self._written(helper, lines[0], name, value)
        return [here, *self._sources(self._template, here.line, value)]

    def start(self, content: Scalar) -> Place:
        """The file that `.Files` read or the values entry that holds the text, else the template."""
        wanted = content.strip()
        if content.block:
            if file := self._renderer.once(_files_by_text, self._chart.folder).get(wanted):
                return Place(file, 1)
            for leaf in self._values.mentioning(f"{wanted}\n") + self._values.mentioning(wanted):
                return Place(leaf.places[0].file, leaf.places[0].line + 1)
        return super().start(content)

    def embedded(self, content: Scalar) -> tuple[Origin, int]:
        return self, content.line + content.block

    def _written(self, template: Template, line: int, name: Scalar, value: object) -> list[Place]:
        below = 0 if isinstance(value, Mapping) else max(line_of(value) - name.line, 0)
        return [Place(template.file, line), *self._sources(template, line + below, value)]

    def _sources(self, template: Template, line: int, value: object) -> list[Place]:
        """The values that a line reads and that show in its result."""
        if not isinstance(value, Scalar):
            return []
        found = (
            (keys[0] == "global" and self._values.get(keys)) or self._values.get(self._scope + keys)
            for keys in template.values_at(line)
        )
        shown = [leaf for leaf in found if leaf and _shows_in(leaf.owner[leaf.key], value)]
        used = [place for leaf in shown for place in leaf.places]
        is_computed = "{{" in "".join(template.lines[line - 1 : line]) and len(value) > len("false")
        same = [leaf for leaf in self._values.mentioning(value) if leaf.value == value and self._sees(leaf)]
        if not used and is_computed and len({leaf.keys for leaf in same}) == 1:
            return same[0].places[:1]
        return list(dict.fromkeys(used))

    def _listed(self, name: str, value: object) -> Leaf | None:
        """The entry of the values that gives both the name and the value, as under `env:`."""
        leaves = [leaf for leaf in self._values.mentioning(name) if leaf.keys[-1] in (name, "name")]
        if len(leaves := list(filter(self._sees, leaves))) < 2:
            return next(iter(leaves), None)
        words, given = {*words_in(self.name)}, {*scalars(value)}

        def fit(leaf: Leaf) -> tuple[bool, int, bool]:
            own = leaf.value if leaf.keys[-1] == name else text(leaf.owner, "value")
            return self.name in leaf.labels, len(words & {*words_in(" ".join(leaf.keys[:-1]))}), own in given

        return max(leaves, key=fit)

    def _sees(self, leaf: Leaf) -> bool:
        return leaf.keys[: len(self._scope)] == self._scope or leaf.keys[0] == "global"


def _is_made_of(line: str, pieces: list[str]) -> bool:
    """In this order, with anything between them."""
    if len(pieces) == 1 or not line.startswith(pieces[0]):
        return pieces == [line]
    at = len(pieces[0])
    for piece in pieces[1:-1]:
        if (at := line.find(piece, at)) < 0:
            return False
        at += len(piece)
    return line.endswith(pieces[-1], at)


def _files_by_text(tree: Tree, folder: str) -> dict[str, str]:
    return {
        tree.text(file).strip(): file for file in reversed(tree.under(folder)) if not file.endswith(SUFFIX)
    }


def _shows_in(own: object, value: str) -> bool:
    return isinstance(own, Scalar) and (own.lower() in value.lower() if own else not value)
