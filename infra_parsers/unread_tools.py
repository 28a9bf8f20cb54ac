"""Files that deploy something and give no environment: those of other tools, and those that yield nothing."""

import posixpath
import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import filterfalse
from pathlib import Path

import msgspec

from graph_model.deployment import Part
from graph_model.place import Place, Problem
from graph_model.tree import Tree, folders_above
from infra_parsers import documents
from infra_parsers.naming import is_scaffolding
from infra_parsers.redaction import redact_problem

# Kinds of problem.
DEPLOYMENT_TOOL = "deployment tool not read"
INFRASTRUCTURE_TOOL = "infrastructure tool not read"  # It may add to an environment that other files make.
YIELDS_NOTHING = "yields nothing"

# The names of the formats that kg reads, each with the keys of which such a file needs one. Empty for any.
KNOWN_FILES = {
    ("compose.y*ml", "docker-compose.y*ml"): ("services", "include"),
    ("chart.yaml",): ("name",),
    ("kustomization.y*ml",): (),
    ("serverless.y*ml",): ("service", "component", "services"),
    ("helmfile.yaml",): ("releases", "helmfiles", "bases"),
    ("fly.toml",): (),
    ("procfile",): (),
}
_PIPELINES = ("/.github/workflows/", "/.circleci/")


class Tool(msgspec.Struct, forbid_unknown_fields=True):
    """A row of unread_tools.toml."""

    name: str
    files: list[str]
    path: str = ""
    marks: list[str] = []
    shares: bool = False
    remedy: str = ""

    def owns(self, file: str, tree: Tree) -> bool:
        is_real = not is_scaffolding(file) or any(folder in file for folder in _PIPELINES)
        return bool(is_real and re.search(self.path, file)) and all(
            re.search(mark, tree.text(file), re.MULTILINE) for mark in self.marks
        )


@cache
def tools() -> list[Tool]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return msgspec.convert(table["tool"], list[Tool])


def unread_files(
    tree: Tree, environments: Mapping[str, list[Part]], known: list[Problem], *, is_listed: bool
) -> list[Problem]:
    """Beyond the `known` problems. Where kg.toml lists the environments, it has chosen among kg's formats."""
    barren = () if is_listed else _barren(tree, [part for parts in environments.values() for part in parts])
    explained = {problem.place.file for problem in known}
    unexplained = (one for one in barren if explained.isdisjoint(_with_folder(one.place.file)))
    return [*_other_tools(tree), *map(redact_problem, unexplained)]


def _other_tools(tree: Tree) -> Iterator[Problem]:
    """One for each tool in each root."""
    owned: dict[tuple[str, str], tuple[Tool, set[str]]] = {}
    for tool in tools():
        for file in tree.named(*tool.files):
            if tool.owns(file, tree):
                owned.setdefault((tool.name, Place(file).repo), (tool, set()))[1].add(file)
    for tool, files in owned.values():
        first = min(files, key=lambda file: (file.count("/"), file))
        others = f", here and in {len(files) - 1:,} more" if len(files) > 1 else ""
        remedy = f"; {tool.remedy}, and add that folder with `kg ingest`" if tool.remedy else ""
        message = f"kg does not read what {tool.name} deploys{others}{remedy}"
        yield Problem(Place(first), INFRASTRUCTURE_TOOL if tool.shares else DEPLOYMENT_TOOL, message)


def _barren(tree: Tree, parts: list[Part]) -> Iterator[Problem]:
    read = {key for part in parts for key in (*part.paths, *part.value_files)}
    composed = {key for part in parts if part.format == "compose" for key in part.paths}
    is_deployed = any(part.format not in ("flags", "projects") for part in parts)
    for names, keys in KNOWN_FILES.items():
        for file in filterfalse(is_scaffolding, tree.named(*names)):
            # Compose's first format has no key of its own.
            fault = _fault(file, tree.text(file), () if file in composed else keys)
            # A reader reports the syntax of its own files.
            if fault and (fault.kind == YIELDS_NOTHING or read.isdisjoint(_with_folder(file))):
                yield fault
            elif not is_deployed:  # Otherwise it may be a base, a library or an include of what is deployed.
                yield Problem(Place(file), YIELDS_NOTHING, "kg found nothing to deploy in it")
    # A broken file has no keys by which discovery could tell that it holds a chart's values.
    charts = set(map(posixpath.dirname, tree.named("chart.yaml")))
    for file in tree.named("values?*.y*ml", "*?values.y*ml"):
        if file not in read and not is_scaffolding(file) and not charts.isdisjoint(folders_above(file)):
            fault = _fault(file, tree.text(file), ())
            yield from [fault] if fault and fault.kind != YIELDS_NOTHING else ()
    if not any(part.format in ("terraform", "terragrunt") for part in parts):
        modules = [file for file in tree.named("*.tf", "*.tofu") if not is_scaffolding(file)]
        message = "kg found no root module to deploy; list one under [environments] in kg.toml"
        yield from (Problem(Place(file), YIELDS_NOTHING, message) for file in modules[:1])


def _fault(file: str, text: str, keys: tuple[str, ...]) -> Problem | None:
    faults: list[Problem] = []
    if file.lower().endswith(".toml"):
        stated = set(documents.load_toml(Place(file), text, faults))
    elif "{{" in text or file.lower().endswith("procfile"):  # Not YAML as it stands.
        return None if text.strip() else Problem(Place(file), YIELDS_NOTHING, "it is empty")
    else:
        stated = {key for page in documents.load(file, text, faults) for key in documents.mapping(page)}
    if faults or (stated.intersection(keys) if keys else stated):
        return next(iter(faults), None)
    return Problem(Place(file), YIELDS_NOTHING, f"it has no `{keys[0]}`" if keys else "it states nothing")


def _with_folder(file: str) -> tuple[str, str]:
    return file, posixpath.dirname(file)
