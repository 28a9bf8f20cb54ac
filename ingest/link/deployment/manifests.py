"""The dependencies that a package manifest lists. Lock files name too much to tell anything."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from graph_model.place import Place
from graph_model.tree import Tree


class _Manifest(NamedTuple):
    path: str  # A pattern, from the project's folder.
    dependency: str  # A pattern, one of whose groups is the name.
    is_precise: bool = True  # False if the pattern also takes tools, extras, or what only other targets use.


_QUOTED = r"""["']([@\w][^"'\s]*)"""
_LINE_START = r"(?m)^([A-Za-z][\w.-]*)(?:\[([\w,-]+)\])?"
_MANIFESTS = (
    _Manifest(r"pom\.xml", r"(?s)<dependency>(?:(?!</dependency>).)*?<artifactId>\s*([\w.-]+)"),
    _Manifest(
        r"build\.gradle(\.kts)?",
        r"""["'][\w.-]+:([\w.-]+)|\bname\s*:\s*["']([\w.-]+)|\blibs\.([\w.]+)|"""
        r"""(?:\(\s*|\w )project\(["'](?:[\w:-]*:)?([\w.-]+)""",
    ),
    _Manifest(r"(package|composer|deno)\.json", r'"([@\w./-]+)"\s*:\s*"(?:[\^~<>=*\d]|[\w+]+:|dev-|latest)'),
    _Manifest(r"requirements\.txt", _LINE_START),
    _Manifest(r"gemfile", r"""(?m)^[ \t]*gem[ (]+["']([\w-]+)"""),
    _Manifest(r"mix\.exs", r"\{:(\w+),"),
    _Manifest(
        r"[^/]*\.[cf]sproj",
        r'<PackageReference\s+Include="([\w.-]+)"|<ProjectReference\s+Include="[^"]*?([\w.-]+)\.[cf]sproj"',
    ),
    _Manifest(r".*requirements.*\.(txt|in)|pipfile|cargo\.toml", _LINE_START, False),
    _Manifest(
        r"pyproject\.toml|setup\.(py|cfg)",
        r"""(?m)(?:^\s*["']?|[\[,]\s*["'])([\w.\[\],-]+)(?=\s*[<>=~!"']|$)""",
        False,
    ),
    _Manifest(r"[^/]*\.gemspec", rf"dependency[ (]+{_QUOTED}", False),
    _Manifest(r"go\.mod", r"(?m)^(?:require)?\s+[\w.-]+/(\S+) v\S+$", False),
    _Manifest(r"build\.sbt|libs\.versions\.toml", _QUOTED, False),
    _Manifest(r"directory\.packages\.props", r'Include="([^"]+)', False),
)
# What a manifest says that adds no library to the running program.
_NOT_BUILT_IN = re.compile(
    r"<!--.*?-->|<(dependencyManagement|build|exclusions|profiles)>.*?</\1>|"
    r"<dependency>(?:(?!</dependency>).)*?<scope>\s*(?:test|import)\s*<.*?</dependency>|"
    r'"devDependencies"\s*:\s*\{.*?\}|"require-dev"\s*:\s*\{.*?\}|'
    r"^[ \t]*(?://|#|test|exclude|classpath)[^\n]*|^[ \t]+gem [^\n]*",
    re.DOTALL | re.MULTILINE,
)


def built_in(file: str, text: str) -> dict[str, Place]:
    """What the running program surely has, in lower case. Nothing for any other file."""
    manifest = _manifest(posixpath.basename(file))
    if not (manifest and manifest.is_precise):
        return {}
    text = _NOT_BUILT_IN.sub(lambda skipped: "\n" * skipped[0].count("\n"), text)
    libraries = {}
    for listed in re.finditer(manifest.dependency, text):
        name = next(filter(None, listed.groups())).lower()
        name = name.replace(".", "-") if listed[0].startswith("libs.") else name
        libraries[name] = Place(file, text.count("\n", 0, listed.end()) + 1)
    return libraries


def manifests_in(tree: Tree, folder: str) -> list[str]:
    files = (*tree.inside(folder), *tree.inside(f"{folder}/requirements"))
    return [file for file in files if _manifest(file.removeprefix(f"{folder}/"))]


def all_listed(tree: Tree, folder: str) -> Iterator[str]:
    """With tools and extras."""
    for file in manifests_in(tree, folder):
        if manifest := _manifest(file.removeprefix(f"{folder}/")):
            for listed in re.finditer(manifest.dependency, tree.text(file)):
                yield from filter(None, listed.groups())


def _manifest(path: str) -> _Manifest | None:
    return next((one for one in _MANIFESTS if re.fullmatch(one.path, path.lower())), None)
