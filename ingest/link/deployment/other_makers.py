"""What in the workspace may make a Secret or a ConfigMap without a manifest: Terraform, or a command."""

import re
from functools import cached_property

from graph_model.tree import Tree
from infra_parsers.naming import is_scaffolding

_TERRAFORM_BLOCK = re.compile(r'(?ms)^resource\s+"kubernetes_(secret|config_map)(?:_v1)?"\s.*?^\}')
_COMMAND = re.compile(r"\bcreate\s+(secret|configmap|cm)\b((?:.*\\\n)*.*)")
_SCRIPTS = (
    "*.sh",
    "*.bash",
    "*.ps1",
    "*.mk",
    "makefile",
    "justfile",
    "tiltfile",
    "*.yaml",
    "*.yml",
    "*.gotmpl",
)


class OtherMakers:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def may_make(self, kind: str, name: str) -> bool:
        return (kind == "Secret", name) in self._made

    @cached_property
    def _made(self) -> set[tuple[bool, str]]:
        """Each word that could be the name, with whether the object is a Secret."""
        tree = self._tree
        made: set[tuple[bool, str]] = set()
        for file in tree.named("*.tf", "*.tofu"):
            for block in _TERRAFORM_BLOCK.finditer(tree.text(file)):
                made.update((block[1] == "secret", name) for name in re.findall(r'= *"([\w.-]+)"', block[0]))
        for file in tree.named(*_SCRIPTS):
            if "/.github/" in file or not is_scaffolding(file):
                for kind, arguments in _COMMAND.findall(tree.text(file)):
                    made.update((kind == "secret", word.strip("\"'")) for word in arguments.split())
        return made
