"""The files in which a container or a function starts."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from ingest.link.deployment.code import Code
from ingest.link.deployment.shell import run_lines
from ingest.link.deployment.sources import Source

_SCRIPT_RUNNERS = {"npm", "yarn", "pnpm", "bun"}
_BUILD_FOLDERS = {"dist", "build", "out", "lib"}
# After these options comes a file that the program loads, not one that it starts in.
_LOADING_OPTIONS = {"--config", "--require", "--import", "-r", "--log-config"}
_MODULE_FILES = ("", "/__main__", "/celery", "/index", "/main", "/Program", "/__init__")
_PLAIN_WORD = re.compile(r"[a-z][\w:-]*")
_CONSOLE_SCRIPT = re.compile(r"""([\w-]+)["']? *= *["']?([\w.]+):\w+["',\]]* *$""", re.MULTILINE)
_MOST_SCRIPTS = 5  # That lead one to another.


class _Package(msgspec.Struct):
    scripts: dict[str, str] = {}


def command_of(source: Source) -> list[str]:
    """A deployment that replaces the image's entry point drops the image's command too."""
    container, image = source.container, source.image
    if container.entrypoint:
        return [*container.entrypoint, *container.command]
    return [*image.entrypoint, *(container.command or image.command)]


def split_words(command: list[str]) -> list[str]:
    return [word for item in command for word in re.findall(r"""[^\s"';&|()]+""", item)]


@dataclass
class Start:
    """How a container starts."""

    entries: list[str] = field(default_factory=list)  # Programs, and the scripts that lead to them.
    loaded: list[str] = field(default_factory=list)  # Code that an option names, such as a server's settings.
    words: list[str] = field(default_factory=list)  # Those that no option takes, also from scripts.
    arguments: dict[str, list[str]] = field(default_factory=dict)  # Those of each shell script.


class Entries:
    """Finds starts among the files of one image. `source` is any that has that image."""

    def __init__(self, code: Code, source: Source, files: list[str]) -> None:
        self._code = code
        self._source = source
        self._by_name: dict[str, list[str]] = {}
        self._programs: dict[str, list[str]] = {}
        for file in files:
            self._by_name.setdefault(posixpath.basename(_stem(file)), []).append(file)
            if code.is_program(file):
                self._programs.setdefault(posixpath.basename(posixpath.dirname(file)), []).append(file)

    def find(self, source: Source) -> Start:
        start = Start()
        if entry := source.entry or self._handler(source.container.handler):
            start.entries = [entry]
        else:
            words = split_words([source.container.handler, *command_of(source)])
            start.entries = list(dict.fromkeys(self._started_by(words, start, _MOST_SCRIPTS)))
        return start

    def _handler(self, handler: str) -> str:
        """`path/file.function` and `package.module.function` start at the function's own folder."""
        if handler.count("::") == 2:  # .NET's `Assembly::Namespace.Class::Method`.
            named = self._by_name.get(handler.split("::")[1].rpartition(".")[2], ())
            return self._nearest(list(filter(self._code.is_source, named)))
        module = handler.rpartition(".")[0]
        for path in (module, module.replace(".", "/"), f"{module}/index") if module else ():
            key = self._code.tree.join(self._source.context, path) or ""
            beside = self._code.tree.under(posixpath.dirname(key)) if ".." in path else None
            named = beside or self._by_name.get(posixpath.basename(key), ())
            if files := [file for file in named if _stem(file) == key and self._code.is_source(file)]:
                return files[-1]  # TypeScript, where it stands beside the JavaScript made from it.
        return ""

    def _started_by(self, words: list[str], start: Start, depth: int) -> Iterator[str]:
        for position, word in enumerate(words if depth else ()):
            rest = words[position + 1 :]
            option, _, value = word.partition("=") if "=" in word else (words[position - 1], "", word)
            if _PLAIN_WORD.fullmatch(word) and not (position and re.fullmatch(r"--?\w[\w-]*", option)):
                start.words.append(word)
            if option in _LOADING_OPTIONS and position:
                start.loaded += filter(None, [self._program(value)])
            elif word in _SCRIPT_RUNNERS:
                yield from self._started_by(self._package_script(rest), start, depth - 1)
            elif module := self._console_scripts.get(posixpath.basename(word)):
                yield from filter(None, [self._program(module)])
            elif script := self._shell_script(word):
                yield script
                start.arguments.setdefault(script, rest)
                inner = [
                    file
                    for _, line in run_lines(self._code.tree.text(script), rest, {})
                    for file in self._started_by(split_words([line]), start, depth - 1)
                ]
                # A script that can start several programs chooses among them by its arguments.
                yield from [file for file in inner if posixpath.basename(_stem(file)) in rest] or inner
            elif file := self._program(value if word.startswith("--app") else word):
                yield file

    @cached_property
    def _console_scripts(self) -> dict[str, str]:
        """The module of each command that its Python package installs."""
        manifests = (f"{self._source.home}/{name}" for name in ("pyproject.toml", "setup.py", "setup.cfg"))
        texts = (self._code.tree.text(file) for file in manifests if file in self._code.tree)
        return dict(_CONSOLE_SCRIPT.findall("\n".join(texts)))

    def _package_script(self, arguments: list[str]) -> list[str]:
        manifest = f"{self._source.home}/package.json"
        if manifest not in self._code.tree:
            return []
        try:
            scripts = msgspec.json.decode(self._code.tree.text(manifest), type=_Package).scripts
        except msgspec.DecodeError:
            return []
        return split_words([next((scripts[word] for word in arguments if word in scripts), "")])

    def _shell_script(self, word: str) -> str:
        name = posixpath.basename(word)
        named = [file for file in self._by_name.get(_stem(name), ()) if file.endswith(f"/{name}")]
        scripts = [file for file in named if not self._code.is_source(file)]
        return self._nearest([file for file in scripts if is_shell_script(file, self._code.tree.text(file))])

    def _program(self, word: str) -> str:
        if word.startswith(("-", "$")) or "=" in word:
            return ""
        target = word.partition(":")[0].removeprefix("./")
        path = "/".join(part for part in target.split("/") if part not in _BUILD_FOLDERS)
        readings = [path.replace(".", "/"), _stem(target), _stem(path), _stem(path).replace(".", "/")]
        for reading in dict.fromkeys(filter(None, readings)):
            if file := self._module(reading, is_path="/" in target):
                return file
        return self._binary(posixpath.basename(target))

    def _module(self, path: str, is_path: bool) -> str:
        """A path in the image may start with folders that the source lacks, such as `/app`."""
        parts = path.strip("/").split("/")
        for start in range(len(parts) if is_path else 1):
            for ending in _MODULE_FILES:
                tail = "/" + "/".join(parts[start:]) + ending
                named = self._by_name.get(posixpath.basename(tail), ())
                found = [f for f in named if _stem(f).endswith(tail) and self._code.is_source(f)]
                # One word is more often a subcommand or a program from elsewhere than a module deep inside.
                if len(parts[start:]) == 1:
                    found = [f for f in found if self._code.is_program(f) or self._is_at_top(f, tail)]
                if file := self._nearest(found):
                    return file
        return ""

    def _is_at_top(self, file: str, tail: str) -> bool:
        folder = _stem(file).removesuffix(tail).removesuffix("/src")
        return folder in (self._source.home, self._source.context) or tail.count("/") > 1

    def _binary(self, name: str) -> str:
        """A compiled program is named after the folder of its main file."""
        return self._nearest(
            [file for folder in {name, _stem(name)} for file in self._programs.get(folder, ())]
        )

    def _nearest(self, files: list[str]) -> str:
        own = [file for file in files if file.startswith(self._source.home + "/")] or files
        least = min((file.count("/") for file in own), default=0)
        nearest = [file for file in own if file.count("/") == least]
        return nearest[0] if len(nearest) == 1 else ""


def is_shell_script(file: str, text: str) -> bool:
    return file.endswith((".sh", ".bash")) or bool(re.match(r"#!.*\b(ba|a|da|z)?sh\b", text))


def _stem(path: str) -> str:
    return posixpath.splitext(path)[0]
