"""A Terragrunt file, merged with those that it includes."""

import posixpath
from functools import partial
from typing import NamedTuple

from graph_model.place import Place, Problem
from infra_parsers.terraform.language import functions
from infra_parsers.terraform.language import values as v
from infra_parsers.terraform.language.files import key_of
from infra_parsers.terraform.language.modules import literal
from infra_parsers.terraform.language.syntax import Block
from infra_parsers.terraform.language.values import EvaluationError, Unknown, Value
from infra_parsers.terragrunt.builtins import Builtins
from infra_parsers.terragrunt.config_file import ConfigFile, Lazy
from infra_parsers.terragrunt.context import MISSING_FILE, UNIT_FILE, Context, unit_folder
from infra_parsers.terragrunt.merging import deep_merge

_SECTIONS = ("locals", "inputs", "dependency", "terraform", "remote_state", "generate", "feature")


class Include(NamedTuple):
    config: "Config | None"  # None when it cannot be read.
    strategy: str


class Config(ConfigFile):
    def __init__(
        self,
        context: Context,
        file: str,
        folder: str,
        values: Value = None,
        child: "Config | None" = None,
        reader: "Config | None" = None,
    ) -> None:
        super().__init__(context, file, folder, child, reader)
        self.values, self.child = values, child
        user = child or reader
        self.read: dict[str, Config] = user.read if user else {}
        self.overrides: Value = {}  # Inputs that its stack lays over its own.
        self._includes: dict[str, Include] | None = None
        self._builtins = Builtins(self, self._parent_folder, lambda file: self.other(file).as_value())

    def resolve(self, name: str) -> Value:
        top = self.child or self
        match name:
            case "local":
                return Lazy(name, self.locals, self.local)
            case "dependency" | "feature":
                return top.section(name)
            case "values" if top.values is not None:
                return top.values
            case "include" if "" in self.includes and len(self.includes) == 1:
                return self._exposed("")
            case "include":
                return Lazy(name, self.includes, self._exposed)
        raise EvaluationError(f"{name} is not declared")

    def call(self, function: str, arguments: list[Value]) -> Value:
        return self._builtins.call(function, arguments)

    # Other files

    @property
    def includes(self) -> dict[str, Include]:
        if self._includes is None:
            self._includes = {}
            for block in self.blocks("include"):
                strategy = self.value_of(block, "merge_strategy") or "shallow"
                self._includes["".join(block.labels)] = Include(self._included(block), str(strategy))
        return self._includes

    def _included(self, block: Block) -> "Config | None":
        path = self.value_of(block, "path")
        file = self.context.locate(self.folder, path) if isinstance(path, str) else None
        if self.child:
            kind, message = "not evaluated", "Terragrunt does not let an included file include another."
        elif file == self.file:
            kind, message = "reference cycle", "The file includes itself."
        elif file and file in self.context.tree:
            return Config(self.context, file, self.folder, child=self)
        else:
            kind, message = MISSING_FILE, "The included file is not in the workspace, or its path is unknown."
        self.context.problems.append(Problem(block.place, kind, message))
        return None

    def _parent_folder(self, label: Value = None) -> str:
        if self.child:
            return self.home
        includes = list(self.includes.values())
        include = includes[0] if len(includes) == 1 else self.includes.get(label)
        if includes and not (include and include.config):
            raise EvaluationError("it is not known which included file is meant")
        return include.config.home if include and include.config else self.folder

    def _exposed(self, label: str) -> Value:
        config = self.includes[label].config
        return config.as_value() if config else Unknown()

    def other(self, file: str) -> "Config":
        """As `read_terragrunt_config` reads it."""
        if file not in self.read:
            self.read[file] = Config(self.context, file, posixpath.dirname(file), reader=self)
        return self.read[file]

    def as_value(self) -> Value:
        names = dict.fromkeys([*_SECTIONS, *self.body.attributes])
        return Lazy(posixpath.basename(self.file), names, self.section) if self.is_readable else Unknown()

    # The merged configuration

    @property
    def layers(self) -> list["Config"]:
        """This file and those that are merged into it, lowest precedence first."""
        merged = [one.config for one in self.includes.values() if one.strategy != "no_merge"]
        return [*filter(None, merged), self]

    def section(self, name: str) -> Value:
        match name:
            case "locals":
                return {local: self.local(local) for local in self.locals}
            case "inputs":
                return self.inputs()
            case "terraform":
                return {"source": self.source()[0]}
            case "generate":
                return self.generated()
            case "dependency":
                return Lazy(name, self.dependencies, self._dependency)
            case "feature":
                return Lazy(name, self._labelled(name), self._feature)
        return self.table(name)

    def inputs(self) -> Value:
        inputs = self._own_inputs()
        for config, strategy in reversed(self.includes.values()):
            if strategy != "no_merge":
                inherited = config._own_inputs() if config else Unknown()
                inputs = (deep_merge if strategy == "deep" else functions.merge)(inherited, inputs)
        return functions.merge(inputs, self.overrides)

    def _own_inputs(self) -> Value:
        inputs = self.value_of(self.body, "inputs") if self.is_readable else Unknown()
        inputs = inputs.whole() if isinstance(inputs, v.Entity) else inputs
        if isinstance(inputs, Unknown) and not isinstance(inputs.known, dict):
            return Unknown(absent=inputs.absent)
        return inputs if isinstance(inputs, dict | Unknown) else {}

    def source(self) -> tuple[Value, Place]:
        for config in reversed(self.layers):
            for block in config.blocks("terraform"):
                if (source := config.value_of(block, "source")) is not None:
                    return source, block.attributes["source"].place
        return None, Place(self.file, 1)

    def table(self, name: str) -> Value:
        """A block without a label, or an attribute. The last one replaces the others."""
        for config in reversed(self.layers):
            for block in config.blocks(name):
                return config.attributes_of(block)
            if name in config.body.attributes:
                return config.value_of(config.body, name)
        return None

    def generated(self) -> dict[str, Value]:
        tables: dict[str, Value] = {}
        for config in self.layers:
            given = config.value_of(config.body, "generate")
            tables |= given if isinstance(given, dict) else {}
            tables |= {"".join(one.labels): config.attributes_of(one) for one in config.blocks("generate")}
        return tables

    def extra_arguments(self) -> list[dict[str, Value]]:
        blocks = {
            block.labels: (config, block)
            for config in self.layers
            for terraform in config.blocks("terraform")
            for block in terraform.blocks
            if block.type == "extra_arguments"
        }
        return [config.attributes_of(block) for config, block in blocks.values()]

    def is_excluded(self) -> bool:
        # A parent named terragrunt.hcl skips itself so as not to be run as a unit.
        layers = [
            one
            for one in self.layers
            if one is self or not (one.file.endswith(f"/{UNIT_FILE}") and literal(one.body, "skip"))
        ]
        skips = [one.value_of(one.body, "skip") for one in layers if "skip" in one.body.attributes]
        exclude = self.table("exclude")
        exclude = exclude if isinstance(exclude, dict) and exclude.get("if") is True else {}
        actions = list(v.leaves(exclude.get("actions")))
        return skips[-1:] == [True] or any(one in actions for one in ("all", "apply", "all_except_output"))

    def _labelled(self, kind: str) -> dict[str, list[tuple["Config", Block]]]:
        labelled: dict[str, list[tuple[Config, Block]]] = {}
        for config in self.layers:
            for block in config.blocks(kind):
                labelled.setdefault("".join(block.labels), []).append((config, block))
        return labelled

    def _setting(self, kind: str, label: str, name: str) -> Value:
        written = [
            (config, block) for config, block in self._labelled(kind)[label] if name in block.attributes
        ]
        return written[-1][0].value_of(written[-1][1], name) if written else None

    def _feature(self, label: str) -> Value:
        return {"value": self.context.features.get(label, self._setting("feature", label, "default"))}

    @property
    def dependencies(self) -> dict[str, Place]:
        return {label: blocks[-1][1].place for label, blocks in self._labelled("dependency").items()}

    def dependency_folder(self, label: str) -> str | None:
        """None when the path is unknown, or Terragrunt would not ask that unit for its outputs."""
        setting = partial(self._setting, "dependency", label)
        path = setting("config_path")
        if not isinstance(path, str) or setting("enabled") is False or setting("skip_outputs") is True:
            return None
        key = key_of(self.context.tree, self.folder, path)
        return key and unit_folder(key)

    def _dependency(self, label: str) -> Value:
        def member(name: str) -> Value:
            if name == "config_path":
                return self._setting("dependency", label, name)
            folder = self.dependency_folder(label)
            # Mock outputs are for a plan before the first apply, and say nothing of what is deployed.
            return self.context.outputs(folder) if folder and name == "outputs" else Unknown()

        return Lazy(f"dependency.{label}", ("outputs", "inputs", "config_path"), member)
