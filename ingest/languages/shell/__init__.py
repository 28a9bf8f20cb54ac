"""Shell scripts: their functions, what they source, and the variables that they expect to be given."""

import posixpath
import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.language import Language
from ingest.languages.syntax import Syntax, child, field
from ingest.resolve.modules import ModuleSystem, Outside
from ingest.resolve.semantics import Semantics
from ingest.resolve.units import Unit

_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]+")
_SHELLS_OWN = re.compile(
    r"BASH\w*|PWD|OLDPWD|IFS|RANDOM|LINENO|SECONDS|OPTARG|OPTIND|E?UID|PPID|REPLY|PIPESTATUS|FUNCNAME"
)
_COMPUTED = re.compile(r"([\w:-]*)\$\{?([\w@*]+)[^/]*")
_RUNNING = ("eval", "time")  # Unlike `exec` and `command`, they can run a function.
_OPTIONAL, _REQUIRED = "$", "$?"


class ShellLowering(Syntax):
    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self._assigned: set[str] = set()

    def lower(self, root: Node) -> FileFacts:
        self.facts.traits.append("entry")
        return super().lower(root)

    def on_function_definition(self, node: Node) -> None:
        definition = self.define(self.name_of(node), "function", node, body=field(node, "body"))
        with self.inside(self.declare("function", node, definition)):
            self.children(field(node, "body"))

    def on_command(self, node: Node) -> None:
        name, words = (
            self.name_of(node),
            [self.text(part) for part in node.children_by_field_name("argument")],
        )
        self.children(node)
        if name in ("source", ".") and words:
            self.facts.scopes[0].opens.append(self.add_import(words[0].replace('"', ""), node))
        elif name == "read":
            self._assigned.update(words)
        elif re.fullmatch(r"[\w:-]+", name):
            self.call(
                node,
                ex.Name(name),
                [OPAQUE if "$" in word else self.literal(word.strip("\"'")) for word in words],
            )
        if name not in ("source", "."):
            self._dispatch(node, words[0] if name in _RUNNING and words else name)

    def _dispatch(self, node: Node, command: str) -> None:
        """A command whose name is computed, as in `"$@"` or `cmd_$1`, may be any function that fits."""
        computed = _COMPUTED.fullmatch(command.replace('"', ""))
        # A variable of the environment, such as `$PYTHON`, names a program.
        if computed and (computed[2] in self._assigned or not _VARIABLE.fullmatch(computed[2])):
            self.use(ex.Index(ex.Module(""), ex.Concat((ex.Text(computed[1]), OPAQUE))), node)

    def on_variable_assignment(self, node: Node) -> None:
        self.value(field(node, "value"))
        self._assigned.add(self.name_of(node))

    def on_for_statement(self, node: Node) -> None:
        self._assigned.add(self.text(field(node, "variable")))
        self.children(node)

    def on_expansion(self, node: Node) -> Expr:
        variable, operator = child(node, "variable_name"), self.text(field(node, "operator")).lstrip(":")
        name = self.text(variable)
        self.children(node)
        if (
            variable is None
            or name in self._assigned
            or not _VARIABLE.fullmatch(name)
            or _SHELLS_OWN.fullmatch(name)
        ):
            return OPAQUE
        read = ex.Index(ex.Name(_REQUIRED if operator == "?" else _OPTIONAL), ex.Text(name))
        self.use(read, node)
        if operator in ("-", "="):
            default = self.text(node)[:-1].partition(operator)[2].strip("\"'")
            self.fallback(node, read, OPAQUE if "$" in default else self.literal(default))
        return OPAQUE

    on_simple_expansion = on_expansion


class ShellModules(ModuleSystem):
    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        """What a variable or a command gives before the path is taken for the script's own folder."""
        if not spec:
            return unit.file
        path = re.sub(r"^.*(?:\$\w+|[)}])/", "", spec)
        found = self.tree.join(posixpath.dirname(unit.file), path)
        return found if any(other.file == found for other in self.units) else Outside(spec)


LANGUAGE = Language(
    name="shell",
    title="Shell",
    grammars={".sh": "bash", ".bash": "bash"},
    lowering=ShellLowering,
    semantics=Semantics(),
    modules=ShellModules,
    is_auxiliary=True,
    test_files=("test_*", "*_test.sh"),
)
