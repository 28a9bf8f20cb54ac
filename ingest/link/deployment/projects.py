"""The folders that could be a service's source, and the names that they go by."""

import posixpath
import re
from collections.abc import Iterable, Mapping

from graph_model.tree import Tree
from infra_parsers import dockerfile
from ingest.link.deployment.code import Code
from ingest.link.deployment.names import numbered_words

# Each manifest with the pattern of the name that it gives its project.
_MANIFESTS = {
    "pom.xml": r"(?s)^(?:.*?</parent>)?.*?<artifactId>\s*([\w.-]+)",
    "settings.gradle*": r"""rootProject\.name\s*=\s*["']([\w.-]+)""",
    "package.json": r'"name"\s*:\s*"(?:@[\w.-]+/)?([\w.-]+)',
    "pyproject.toml": r"""(?m)^name\s*=\s*["']([\w.-]+)""",
    "cargo.toml": r'(?m)^name\s*=\s*"([\w.-]+)',
    "go.mod": r"(?m)^module\s+\S*?([\w.-]+)(?:/v\d+)?$",
    **dict.fromkeys(
        ("build.gradle*", "build.sbt", "requirements.txt", "setup.py", "pipfile", "*.csproj", "*.fsproj",
         "gemfile", "composer.json", "mix.exs", "cmakelists.txt", "package.swift"),
        "",
    ),
}  # fmt: skip
_FINAL_NAME = re.compile(r"<finalName>(?!app<)([\w.-]+)<")
_APPLICATION_NAME = re.compile(r"(?m)\bapplication(?:\.|:\s*\n(?:\s*#.*\n)*\s+)name\s*[:=] *([\w.-]+)\s*$")
_FILLERS = {
    "service",
    "svc",
    "server",
    "srv",
    "app",
    "lambda",
    "function",
    "fn",
    "func",
    "microservice",
    "image",
}
# A folder of such a name stands for the one above it.
_INNER_FOLDERS = {"src", "source", "docker", "build", "container", "deploy", "deployment", "deployments"}
_PACKAGING_FOLDERS = _INNER_FOLDERS - {"src", "source"} | {"ci", ".docker", "dockerfiles", "packaging"}
# A Dockerfile for a developer's editor builds no service.
_WORKSTATION = re.compile(r"/\.(devcontainer|gitpod|codesandbox|idx)\b")
_DEVELOPMENT_FOLDERS = {"dev", "local", "development"}
_SHORTEST_STEM = 4  # That `notify` and `notification` have in common.


class Projects:
    def __init__(self, code: Code) -> None:
        self._tree: Tree = code.tree
        self._code = code
        self.dockerfiles: dict[str, list[str]] = {}
        self._names: dict[str, set[str]] = {}
        self._by_core: dict[str, set[str]] = {}
        files = list(filter(self._counts, dockerfile.find(self._tree)))
        built = set(map(posixpath.dirname, files))
        for file in files:
            folder = posixpath.dirname(file)
            parent, name = posixpath.split(folder)
            # It may tell what the project is called, but what is deployed is built from the project's own.
            if name in _DEVELOPMENT_FOLDERS and parent in built:
                self._add(parent, _variant(file))
                continue
            if posixpath.basename(folder) in _PACKAGING_FOLDERS and not self.has_code(folder):
                folder = posixpath.dirname(folder) or folder
            self.dockerfiles.setdefault(folder, []).append(file)
            self._add(folder, _variant(file))
        for pattern, name in _MANIFESTS.items():
            for file in filter(self._counts, self._tree.named(pattern)):
                given = re.search(name, self._tree.text(file)[:20_000]) if name else None
                self._add(posixpath.dirname(file), given[1] if given else "")
        for file in self._tree.named("pom.xml"):
            if (final := _FINAL_NAME.search(self._tree.text(file))) and self._counts(file):
                self._add(posixpath.dirname(file), final[1])
        for file in self._tree.named("application.*", "bootstrap.*"):
            folder = file.partition("/src/main/resources/")[0]
            if self.has(folder) and (given := _APPLICATION_NAME.search(self._tree.text(file))):
                self._add(folder, given[1])
        self.folders = sorted(self._names)

    def add_programs(self) -> None:
        """A folder with a main file may be a service's source too, though it has no manifest."""
        for file in filter(self._code.is_program, self._tree.named("main.*", "__main__.*", "program.*")):
            if self._counts(file):
                self._add(posixpath.dirname(file), "")

    def has_code(self, folder: str) -> bool:
        return any(map(self._code.is_source, self._tree.under(folder)))

    def has(self, folder: str) -> bool:
        return folder in self._names

    @property
    def cores(self) -> Mapping[str, set[str]]:
        """The folders, by what `cores_of` must give for a name to fit them."""
        return self._by_core

    def named(self, name: str, *, suffix: bool) -> list[str]:
        """The folders that best fit a name. With `suffix`, the name may have more words in front."""
        folders = {folder for core in cores_of(name, suffix) for folder in self._by_core.get(core, ())}
        fits = {folder: _fit(name, self._names[folder], suffix) for folder in folders}
        best = max(fits.values(), default=0)
        # `worker-2` is a copy of `worker`, unless a folder has its number.
        if not best and (copy := re.fullmatch(r"(.*[^\W\d])[-_]?(?<!\bv)(?<!_v)\d+", name)):
            return self.named(copy[1], suffix=suffix)
        return sorted(folder for folder, fit in fits.items() if fit == best > 0)

    def roots_named_like(self, name: str) -> set[str]:
        """The repositories that are a project, and whose name differs only a little from this one."""
        return {
            root
            for root in self._tree.roots
            if any(_are_alike(name, other) for other in self._names.get(root, ()))
        }

    def dockerfile_for(self, folder: str, names: Iterable[str]) -> str:
        """`Dockerfile.worker` for a worker, else the plain one."""
        files = self.dockerfiles.get(folder, [])
        own = [file for file in files for name in names if _fit(name, {_variant(file)}, suffix=True)]
        plain = [file for file in files if not _variant(file)]
        return next(iter(own or plain or (files if len(files) == 1 else [])), "")

    def _counts(self, file: str) -> bool:
        return self._code.role(file) not in ("test", "vendored", "generated") and not _WORKSTATION.search(
            file
        )

    def _add(self, folder: str, name: str) -> None:
        parent, own = posixpath.split(folder)
        names = {posixpath.basename(parent) if own in _INNER_FOLDERS and parent else own}
        names.add(re.sub(r"^\d+[-_.]", "", own) if own not in _INNER_FOLDERS else "")  # As in `01-cart`.
        if name not in ("dev", "local", "prod", "test", "debug", "ci"):
            names.add(name)
        for known in names - {""}:
            self._names.setdefault(folder, set()).add(known)
            self._by_core.setdefault(_core(numbered_words(known)), set()).add(folder)


def cores_of(name: str, suffix: bool) -> list[str]:
    return list(map(_core, _tails(numbered_words(name), suffix)))


def _variant(dockerfile_key: str) -> str:
    return re.sub(r"(?i)[._-]?(docker|container)file[._-]?", "", posixpath.basename(dockerfile_key))


def _fit(name: str, candidates: set[str], suffix: bool) -> int:
    """Higher for a closer match, and 0 for none."""
    wanted = numbered_words(name)
    best = 0
    for candidate in filter(None, map(numbered_words, candidates)):
        for tail in _tails(wanted, suffix):
            if tail == wanted == candidate:
                best = max(best, 1000)
            elif (core := _core(tail)) and core == _core(candidate):
                best = max(best, 2 * len(core) + (tail == candidate))
    return best


def _tails(name: list[str], suffix: bool) -> list[list[str]]:
    """A version alone names nothing."""
    starts = range(1, len(name)) if suffix else ()
    return [name, *(name[at:] for at in starts if not re.fullmatch(r"v?\d*", "".join(name[at:])))]


def _are_alike(name: str, other: str) -> bool:
    """They end alike, and the shorter one's other words are in the longer, whole or by their stems."""
    short, long = sorted(
        ([word for word in numbered_words(text) if word not in _FILLERS] for text in (name, other)), key=len
    )
    if not short or [*filter(str.isdigit, short)] != [*filter(str.isdigit, long)]:
        return False
    return _have_one_stem(short[-1], long[-1]) and all(
        any(_have_one_stem(word, candidate) for candidate in long[:-1]) for word in short[:-1]
    )


def _have_one_stem(word: str, other: str) -> bool:
    length = max(_SHORTEST_STEM, min(len(word), len(other)) - 2)
    return word[:length] == other[:length]


def _core(name: list[str]) -> str:
    """`cart` for `carts`, `cart-service` and `cartservice`."""
    joined = "".join(word for word in name if word not in _FILLERS)
    return joined.removesuffix("service").removesuffix("s")
