"""The stacks of one environment, which see one another's exports, outputs and parameters."""

import re
from collections.abc import Iterator, Mapping

from graph_model.deployment import UNKNOWN, Reference
from graph_model.holes import HOLE, has_hole
from graph_model.place import Place
from graph_model.tree import Tree
from infra_parsers.cloudformation.account import Account
from infra_parsers.cloudformation.stacks import Declaration, Stack
from infra_parsers.cloudformation.values import Value
from infra_parsers.naming import stage_of, words_in


class Stacks(Account):
    def __init__(self, tree: Tree, holes: Mapping[str, str]) -> None:
        super().__init__(tree, holes)
        self.stacks: list[Stack] = []  # Those that are not nested.
        self._exports: dict[str, list[tuple[Stack, str]]] | None = None
        self._parameters: dict[str, list[Declaration]] | None = None

    def walk(self) -> Iterator[Stack]:
        return (nested for stack in self.stacks for nested in stack.walk())

    def imported(self, name: str, place: Place, importer: object) -> Value:
        if self._exports is None:
            # The name of an export may itself need an import, which sees the exports before it.
            self._exports = {}
            for stack in self.walk():
                for export, output in stack.exports():
                    self._exports.setdefault(export, []).append((stack, output))
        outputs = [] if UNKNOWN in name else self._exports.get(name, [])
        outputs = outputs or [
            (stack, output)
            for export, makers in self._exports.items()
            for stack, output in makers
            if stack is not importer and _may_mean(name, export, stack)
        ]
        reference = Reference("cloudformation-export", str(name), "", place)
        return self.through(reference, outputs[0][0].output(outputs[0][1]) if len(outputs) == 1 else None)

    def output(self, stack_name: str, key: str, place: Place) -> Value:
        """None when the stack is here and has no such output."""
        stacks = [stack for stack in self.stacks if stack.name == stack_name]
        value = stacks[0].output(key) if len(stacks) == 1 else None
        if value is None and len(stacks) == 1:
            return None
        return self.through(Reference("cloudformation-export", str(stack_name), str(key), place), value)

    def parameter(self, name: str, place: Place) -> Value:
        """From the Parameter Store."""
        if self._parameters is None:
            self._parameters = {}
            for stack in self.walk():
                for declaration in stack.of_type("AWS::SSM::Parameter"):
                    self._parameters.setdefault(declaration.name, []).append(declaration)
        writers = [one for one in self._parameters.get(name, ()) if UNKNOWN not in name and one.exists]
        # A stack may write back what a parameter already holds, which is no fault.
        value = (
            self.once(("ssm", name), place, lambda: writers[0].get("Value")) if len(writers) == 1 else None
        )
        return self.through(Reference("aws-ssm", str(name), "", place), value)


def _may_mean(imported: str, export: str, exporter: Stack) -> bool:
    """Whether two names differ only in that of the exporting stack, which one side does not know."""
    before, found, after = export.partition(exporter.name)
    if not found or not imported.endswith(after) or not imported.startswith(before):
        return False
    if not re.search("[A-Za-z]{3}", HOLE.sub("", before + after)):
        return False
    stack_name = imported[len(before) : len(imported) - len(after)]
    if not has_hole(exporter.name) and not HOLE.fullmatch(stack_name):
        return False
    # The name, or the parameter that stands for it, has to speak of that stack.
    words = set(words_in(re.sub("(?<=[a-z])(?=[A-Z])", " ", stack_name))) - {"unknown", "stack", "name"}
    own = words_in(f"{exporter.label} {HOLE.sub('', exporter.name)}")
    return any(word in words and not stage_of(word) for word in own)
