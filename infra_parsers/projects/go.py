"""Go programs that serve or consume, as against command-line tools."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from graph_model.place import Problem, split_key
from graph_model.tree import Tree
from infra_parsers.projects.model import Program, apart, code_of, is_shipped, nearest, ports_in, shipped

_SERVES = re.compile(
    r"\.ListenAndServe\w*\(|\bnet\.Listen(TCP)?\(|"
    r"\bgrpc\.NewServer\(|\b(gin\.(Default|New)|echo\.New|fiber\.New|"
    r"micro\.NewService|kratos\.New|(rest|zrpc)\.MustNewServer|beego\.Run|iris\.New|daprd\.NewService)\(|"
    r"\.(Consume|QueueSubscribe|ConsumePartition)\(|\bkafka\.New(Reader|Consumer)\(|\.NewConsumerGroup\("
)
_MAIN = re.compile(r"^package main\b.*^func main\(", re.MULTILINE | re.DOTALL)
_MOST_PACKAGES = 60  # Searched for a server, nearest to the main package first.


def find(tree: Tree, _: list[Problem]) -> Iterator[Program]:
    modules = {
        posixpath.dirname(file): named[1]
        for file in shipped(tree, "go.mod")
        if (named := re.search(r"(?m)^module\s+\"?([^\s\"]+)", tree.text(file)))
    }
    modules = modules or _without_modules(tree)
    folders = set(modules)
    entries: dict[str, list[str]] = defaultdict(list)
    for file in filter(_may_be_main, tree.named("*.go") if modules else ()):
        module, folder = nearest(folders, file), posixpath.dirname(file)
        if module and is_shipped(folder) and _MAIN.search(tree.text(file)) and _serves(tree, folder, modules):
            entries[module].append(file)
    for module, files in entries.items():
        for entry, folder, name in apart(module, files):
            yield Program(folder, entry, name, entry, ports_in(code_of(tree, entry)))


def _without_modules(tree: Tree) -> dict[str, str]:
    """Before go.mod, a repository's import path ended in its own name."""
    paths = dict.fromkeys((split_key(file)[0] for file in tree.named("*.go")), "")
    for file in filter(_may_be_main, tree.named("*.go")):
        root = split_key(file)[0]
        if imported := re.search(rf'"([\w./-]+/{re.escape(root)})/', tree.text(file)):
            paths[root] = imported[1]
    return {root: path or root for root, path in paths.items()}


def _may_be_main(file: str) -> bool:
    *folders, name = file.removesuffix(".go").split("/")
    is_usual = name in ("main", "server", "app", *folders[-2:]) or "cmd" in folders[-2:] or len(folders) == 1
    return is_usual and not name.endswith("_test")


def _serves(tree: Tree, start: str, modules: dict[str, str]) -> bool:
    packages = [start]
    for folder in packages:
        for file in tree.inside(folder):
            code = code_of(tree, file) if file.endswith(".go") and not file.endswith("_test.go") else ""
            if _SERVES.search(code):
                return True
            for root, path in modules.items():
                for rest in re.findall(rf'"{re.escape(path)}(/[^"\n]*)?"', code):
                    if root + rest not in packages and len(packages) < _MOST_PACKAGES:
                        packages.append(root + rest)
    return False
