"""Programs that no file deploys, as a developer runs them: all on one machine, each from its own folder."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from graph_model.deployment import Candidate, Container, Deployment, Part, Service
from graph_model.place import Place, Problem
from graph_model.settings import Settings
from graph_model.tree import Tree, folders_above
from infra_parsers import dotenv
from infra_parsers.format import Format, Locate, table_of
from infra_parsers.projects import dotnet, frameworks, go, jvm, node, python
from infra_parsers.projects.model import Program

NAME = "projects"

_FINDERS = (jvm.find, dotnet.find, frameworks.find, python.find, go.find, node.find)
_GENERIC_FOLDERS = {"src", "app", "cmd", "main", "source"}


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    folders: list[str]


def _programs(tree: Tree, problems: list[Problem]) -> Iterator[Program]:
    """A package.json beside another language's program only builds its assets."""
    taken: set[str] = set()
    for find in _FINDERS:
        folders = set()
        for program in find(tree, problems):
            if program.folder not in taken:
                folders.add(program.folder)
                yield program
        taken |= folders


def _discover(tree: Tree, _: list[Problem]) -> list[Candidate]:
    roots = tuple(tree.roots)
    names = _names(list(_programs(tree, [])))
    return [Candidate(Part(NAME, roots), roots[0], programs=tuple(names))] if names else []


def _configure(written: Any, locate: Locate) -> Part:
    entry = msgspec.convert(table_of(written, "folders"), _Entry)
    return Part(NAME, tuple(map(locate, entry.folders or ["."])))


def _assemble(part: Part, tree: Tree, _: Settings) -> Deployment:
    deployment = Deployment()
    wanted = tuple(f"{path}/" for path in part.paths)
    programs = [one for one in _programs(tree, deployment.problems) if f"{one.folder}/".startswith(wanted)]
    for name, program in sorted(zip(_names(programs), programs, strict=True), key=lambda pair: pair[0]):
        place = Place(program.manifest)
        command = [program.entry.removeprefix(f"{program.folder}/")] if program.entry else []
        container = Container(name, context=program.folder, command=command, ports=program.ports, place=place)
        service = Service(name, name, "workload", place, containers=[container], settings=program.settings)
        service.on_host = service.unseen_settings = True  # The shell may set any variable.
        service.default_port = program.default_port
        service.registered_names = [program.name] if program.name else []
        examples = (
            dotenv.example_for(tree, f"{folder}/.env") for folder in folders_above(f"{program.folder}/")
        )
        service.example_files = list(filter(None, examples))[:1]
        deployment.services.append(service)
    return deployment


def _names(programs: list[Program]) -> list[str]:
    """Each program's own name, or else its folder's, with as many folders before it as make it unique."""
    paths = [_name_parts(program) for program in programs]
    names = [path[-1] for path in paths]
    for length in range(2, max(map(len, paths), default=0) + 1):
        uses = Counter(names)
        names = [
            "-".join(path[-length:]) if uses[name] > 1 else name
            for name, path in zip(names, paths, strict=True)
        ]
    seen: Counter[str] = Counter()
    for at, name in enumerate(names):
        seen[name] += 1
        names[at] = name if seen[name] == 1 else f"{name}-{seen[name]}"
    return names


def _name_parts(program: Program) -> list[str]:
    root, *folders = program.folder.split("/")
    parts = [root, *(folder for folder in folders if folder.lower() not in _GENERIC_FOLDERS)]
    if program.name and program.name.lower() != posixpath.basename(program.folder).lower():
        parts.append(program.name)
    return [part.lower().replace(" ", "-") for part in parts]


FORMAT = Format(NAME, _discover, _configure, _assemble)
