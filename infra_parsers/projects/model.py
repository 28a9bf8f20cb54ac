"""What the finders of runnable projects share."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from graph_model.deployment import Setting
from graph_model.place import split_key
from graph_model.tree import Tree, folders_above
from infra_parsers.naming import is_scaffolding

_NOT_SERVED = re.compile(
    r"(^|/)(_*(tests?|specs?|mocks?|fixtures?|templates?|stubs?|skeletons?|demos?|bench(marks?)?|playgrounds?|"
    r"sandbox|scripts?|tools?|website|third[_-]party|node_modules|archetype-resources|tutorials?)_*|"
    r"[^/]*[._-](tests?|e2e|docs|examples|samples|benchmarks?)|(test|docs?|example|sample|dummy)[_-]?(apps?|src|project|image)?|"
    r"[^/]*[{$][^/]*|\.[^/]+)(/|$)",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"^\s*(?://|#|/?\*).*", re.MULTILINE)
# A port that is written where a server starts, or as the fallback of a variable.
_PORT = re.compile(
    r"""(?:listen\w*|\.(?:run|start|serve|bind)|_insecure_port)\s*\((?:\s*"tcp\d?",)?\s*\(?"""
    r"""(?:["'][\w.:\[\]]*?(?::|["'],\s*))?(\d{4,5})\b"""
    r"""|(?<![a-z0-9_])(?<!\w-)(?:(?:http|app|server|grpc|web|api|default|listen)[_-]?)?(?:port|addr)\b"""
    r"""[^\n\d]{0,60}?(?:0\.0\.0\.0:|127\.0\.0\.1:)?(\d{4,5})\b""",
    re.IGNORECASE,
)
_STORE_PORTS = {1433, 3306, 4222, 5432, 5672, 6379, 8500, 8761, 9092, 9200, 11211, 27017}


@dataclass
class Program:
    folder: str
    manifest: str  # The file that shows that it can be run.
    name: str = ""  # Where its folder's will not do.
    entry: str = ""
    ports: list[int] = field(default_factory=list)
    default_port: int = 0  # Its framework's.
    settings: list[Setting] = field(default_factory=list)


def shipped(tree: Tree, *names: str) -> list[str]:
    """The files with these names, but for those of tests, examples, templates and tools."""
    return [file for file in tree.named(*names) if is_shipped(posixpath.dirname(file))]


def is_shipped(folder: str) -> bool:
    return not is_scaffolding(folder) and not _NOT_SERVED.search(split_key(folder)[1])


def code_of(tree: Tree, file: str) -> str:
    return _COMMENT.sub("", tree.text(file))


def ports_in(code: str) -> list[int]:
    """The one that a program's main file listens on. A call says more than a constant's name."""
    written = sorted(_PORT.findall(code), key=lambda pair: not pair[0])
    ports = (int(called or named) for called, named in written)
    return [port for port in ports if port not in _STORE_PORTS and port < 65536][:1]


def nearest(folders: set[str], file: str) -> str:
    return next((folder for folder in folders_above(file) if folder in folders), "")


def apart(project: str, entries: list[str]) -> Iterator[tuple[str, str, str]]:
    """The entry, folder and name of each program of a project. Its folder is the widest that it has alone."""
    holding = Counter(folder for entry in entries for folder in folders_above(entry))
    for entry in entries:
        if len(entries) == 1:
            yield entry, project, ""
            continue
        inside = [folder for folder in folders_above(entry) if folder.startswith(f"{project}/")]
        own = [folder for folder in inside if holding[folder] == 1]
        if not own:
            yield entry, project, posixpath.splitext(posixpath.basename(entry))[0]
        elif posixpath.basename(parent := posixpath.dirname(own[-1])) == "cmd":
            yield entry, posixpath.dirname(parent), posixpath.basename(own[-1])
        else:
            yield entry, own[-1], ""
