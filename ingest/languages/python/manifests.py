"""What a Python project's manifests say: its name, import roots, dependencies and scripts."""

import configparser
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from graph_model.place import Place, Problem
from graph_model.tree import Tree

_SCRIPT = re.compile(r"[\w.-]+\s*=\s*([\w.]+):([\w.]+)")


@dataclass
class Project:
    name: str = ""
    is_installable: bool = False
    source_folders: list[str] = field(default_factory=lambda: [".", "src"])
    dependencies: dict[str, str] = field(default_factory=dict)
    scripts: list[tuple[str, str]] = field(default_factory=list)  # A module, and a name in it.

    def require(self, lines: Iterable[object]) -> None:
        for line in lines:
            with suppress(InvalidRequirement):
                found = Requirement(re.split(r"\s[#\\]|\s--", str(line))[0].strip())
                name = canonicalize_name(found.name)
                self.dependencies[name] = self.dependencies.get(name) or str(found.specifier)


_Reader = Callable[[Project, str], None]


def read_projects(tree: Tree, problems: list[Problem]) -> dict[str, Project]:
    """By folder."""
    manifests: dict[str, list[tuple[_Reader, str, str]]] = {}
    readers = (
        (_requirements, ("requirements*.txt", "requirements*.in", "*-requirements.txt")),
        (_pyproject, ("pyproject.toml",)),
        (_pipfile, ("pipfile",)),
        (_setup_cfg, ("setup.cfg",)),
        (_setup_py, ("setup.py",)),
    )
    for read, patterns in readers:
        for file in tree.named(*patterns):
            text = tree.text(file)
            if read is not _setup_py or "setup(" in text:
                manifests.setdefault(posixpath.dirname(file), []).append((read, file, text))
    projects: dict[str, Project] = {}
    for folder, own in manifests.items():
        projects[folder], faults = _project(*own)
        problems += faults
    return projects


@lru_cache(maxsize=1024)  # Each new file makes the module system read all projects again.
def _project(*manifests: tuple[_Reader, str, str]) -> tuple[Project, list[Problem]]:
    project, problems = Project(), []
    for read, file, text in manifests:
        try:
            read(project, text)
        except (ValueError, TypeError, AttributeError, RecursionError, configparser.Error) as error:
            message = f"Its dependencies and import roots are not used: {error}"
            problems.append(Problem(Place(file), "unreadable manifest", message))
    return project, problems


def _requirements(project: Project, text: str) -> None:
    project.require(text.splitlines())


def _pipfile(project: Project, text: str) -> None:
    data = tomllib.loads(text)
    _table_of_versions(project, data.get("packages", {}) | data.get("dev-packages", {}))


def _pyproject(project: Project, text: str) -> None:
    data = tomllib.loads(text)
    own, tool = data.get("project", {}), data.get("tool", {})
    poetry, setuptools = tool.get("poetry", {}), tool.get("setuptools", {})
    project.name = canonicalize_name(own.get("name") or poetry.get("name", ""))
    project.is_installable = bool(project.name) and "build-system" in data
    groups = (*own.get("optional-dependencies", {}).values(), *data.get("dependency-groups", {}).values())
    for group in (own.get("dependencies", ()), *groups):
        project.require(group)
    for group in (poetry, *poetry.get("group", {}).values()):
        _table_of_versions(project, group.get("dependencies", {}))
    for name, target in (
        own.get("scripts", {}) | own.get("gui-scripts", {}) | poetry.get("scripts", {})
    ).items():
        project.scripts += _SCRIPT.findall(f"{name}={target}")
    packages = setuptools.get("packages")
    wheel = tool.get("hatch", {}).get("build", {}).get("targets", {}).get("wheel", {})
    paths = tool.get("pytest", {}).get("ini_options", {}).get("pythonpath", [])
    folders = [
        setuptools.get("package-dir", {}).get("", "."),
        *(packages.get("find", {}).get("where", ()) if isinstance(packages, dict) else ()),
        *(package.get("from", ".") for package in poetry.get("packages", ())),
        *map(posixpath.dirname, wheel.get("packages", ())),
        *(paths.split() if isinstance(paths, str) else paths),
    ]
    project.source_folders += map(str, folders)


def _table_of_versions(project: Project, table: dict[str, Any]) -> None:
    for name, asked in table.items():
        version = asked.get("version", "") if isinstance(asked, dict) else asked
        project.dependencies[canonicalize_name(name)] = version if isinstance(version, str) else ""


def _setup_cfg(project: Project, text: str) -> None:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    if name := parser.get("metadata", "name", fallback=""):
        project.name, project.is_installable = canonicalize_name(name), True
    project.require(parser.get("options", "install_requires", fallback="").splitlines())
    project.source_folders += re.findall(
        r"(?m)^\s*=\s*(\S+)", parser.get("options", "package_dir", fallback="")
    )
    project.scripts += _SCRIPT.findall(parser.get("options.entry_points", "console_scripts", fallback=""))


def _setup_py(project: Project, text: str) -> None:
    """It is a program, which kg does not run: only what it writes out is seen."""
    project.is_installable = True
    if name := re.search(r"""\bname\s*=\s*["']([\w.-]+)["']""", text):
        project.name = canonicalize_name(name[1])
    for listed in re.findall(r"install_requires\s*=\s*\[(.*?)\]\s*[,)]", text, re.DOTALL):
        project.require(re.findall(r"""["']([^"']+)["']""", listed))
    project.source_folders += re.findall(r"""package_dir\s*=\s*\{\s*["']{2}\s*:\s*["']([^"']+)""", text)
    project.scripts += _SCRIPT.findall(text)
