"""The repositories, charts and networks that a repository's deployment files name, told from their text.

Until those are there to be read, the files deploy nothing from which their names could be taken.
"""

import posixpath
import re
from collections.abc import Iterator

from graph_model.place import split_key
from graph_model.published import Names
from graph_model.tree import Tree
from infra_parsers.compose.halves import networks_in

SOURCE, CHART, NETWORK = "source", "chart", "network"

_DEPLOYING = re.compile(r"\.(ya?ml|gotmpl|tf|tofu|hcl|properties|sh)$|/(kg\.toml|makefile)$", re.IGNORECASE)
_REMOTE = re.compile(r"[\w-]\.[a-z]{2,}(?::\d+)?[:/]([\w.-]+(?:/[\w.-]+)+)")
_CHECKED_OUT = re.compile(r"""\b(?:repository|repo|project):\s*["']?[\w.-]+/([\w.-]+)""")
_REGISTRY_MODULE = re.compile(r'\bsource\s*=\s*"(?:tfr://)?(?:[\w.-]*/)?[\w-]+/([\w-]+)/(\w+)(?://|"|\?)')
_RELATIVE = re.compile(r"(?<![\w.])(?:\.\./)+[\w./-]+")
_CHART = re.compile(r"""(?i)chart\w*["']?\s*[:=]\s*["']?(?:\S*/)?([\w.-]+)""")
_HELM_COMMAND = re.compile(r"\bhelm (?:upgrade|install|template|pull)\b(?:.*\\\n)*.*")
_NAME = re.compile(r"""(?m)(^[ -]*|[{,] *)name:\s*["']?([\w.-]+)""")
_COMPOSE = re.compile(r"compose[^/]*\.ya?ml$")


def source_names(tree: Tree, repo: str) -> Names:
    offers = {f"{SOURCE}:{posixpath.basename(name).lower()}" for name in (repo, *tree.checkout(repo).remotes)}
    needs: set[str] = set()
    for file in filter(_DEPLOYING.search, tree.under(repo)):
        text = tree.text(file)
        needs.update(f"{SOURCE}:{name.lower().removesuffix('.git')}" for name in _repositories(file, text))
        needs.update(f"{CHART}:{name}" for name in _charts(text))
        if posixpath.basename(file).lower() in ("chart.yaml", "requirements.yaml"):
            for margin, name in _NAME.findall(text):
                (needs if margin else offers).add(f"{CHART}:{name}")
    return Names(frozenset(offers), frozenset(needs - offers)) | _networks(tree, repo)


def _networks(tree: Tree, repo: str) -> Names:
    """A Compose project needs those that it calls external, and may be the one that makes any."""
    networks = [
        (f"{NETWORK}:{name}", is_external)
        for file in filter(_COMPOSE.search, tree.under(repo))
        for name, is_external in networks_in(tree, file).items()
    ]
    return Names(frozenset(dict(networks)), frozenset(name for name, is_external in networks if is_external))


def _repositories(file: str, text: str) -> Iterator[str]:
    for path in _REMOTE.findall(text):
        names = path.split("/")
        yield from (names[1], names[-1], *(name for name in names if name.endswith(".git")))
    yield from _CHECKED_OUT.findall(text)
    yield from (f"terraform-{provider}-{name}" for name, provider in _REGISTRY_MODULE.findall(text))
    for path in _RELATIVE.findall(text):
        yield split_key(posixpath.normpath(posixpath.join(file, "..", path)))[0]


def _charts(text: str) -> Iterator[str]:
    yield from _CHART.findall(text)
    for command in _HELM_COMMAND.findall(text):
        yield from re.findall(r"/([\w-]+)(?![\w./-])", command)
