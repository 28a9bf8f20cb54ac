"""Terragrunt's own functions."""

import posixpath
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from graph_model.place import split_key
from infra_parsers.terraform.exports import ACCOUNT_HOLE
from infra_parsers.terraform.language import functions
from infra_parsers.terraform.language import values as v
from infra_parsers.terraform.language.files import Files
from infra_parsers.terraform.language.values import EvaluationError, Unknown, Value
from infra_parsers.terragrunt.config_file import ConfigFile
from infra_parsers.terragrunt.context import UNIT_FILE
from infra_parsers.terragrunt.merging import deep_merge
from infra_parsers.terragrunt.reading import Reader
from infra_parsers.terragrunt.shell import Shell

_WITH_VARIABLES = ["apply", "console", "destroy", "import", "plan", "push", "refresh"]
# kg reads what `apply` would deploy.
_CONSTANTS: dict[str, Value] = {
    "get_terraform_command": "apply",
    "get_terraform_cli_args": ["apply"],
    "get_terraform_commands_that_need_vars": _WITH_VARIABLES,
    "get_terraform_commands_that_need_input": ["apply", "import", "init", "plan", "refresh"],
    "get_terraform_commands_that_need_locking": [
        "apply", "destroy", "import", "plan", "refresh", "taint", "untaint",
    ],
    "get_terraform_commands_that_need_parallelism": ["apply", "plan", "destroy"],
    "get_terragrunt_source_cli_flag": "",
}  # fmt: skip
_HOLES = {
    "get_aws_account_id": ACCOUNT_HOLE,
    "get_aws_account_alias": "AWS_ACCOUNT_ALIAS",
    "get_aws_caller_identity_arn": "AWS_CALLER_ARN",
    "get_aws_caller_identity_user_id": "AWS_CALLER_USER_ID",
}


class Builtins:
    def __init__(
        self, config: ConfigFile, parent_folder: Callable[..., str], read_other: Callable[[str], Value]
    ) -> None:
        self._read_other = read_other
        self._config, self._context, self._tree = config, config.context, config.context.tree
        self._shell, self._reader = Shell(config.context, config.folder), Reader(config)
        self._functions: dict[str, Callable[..., Value]] = {
            "deep_merge": lambda *maps: reduce(deep_merge, maps, {}),
            "file": self._reader.file,
            "fileexists": self._reader.file_exists,
            "find_in_parent_folders": self._reader.find_in_parents,
            "get_env": self._shell.get_env,
            "get_original_terragrunt_dir": lambda: f"/{config.unit_folder}",
            "get_parent_terragrunt_dir": lambda *label: f"/{parent_folder(*label)}",
            "get_path_from_repo_root": self._path_in_repository,
            "get_path_to_repo_root": lambda: posixpath.relpath("/", f"/{self._path_in_repository()}"),
            "get_repo_root": self._repository_root,
            "get_terragrunt_dir": lambda: f"/{config.folder}",
            "get_working_dir": lambda: ".",
            "abspath": self._absolute,
            "jsondecode": partial(self._reader.decode, "jsondecode"),
            "mark_as_read": lambda path: path,
            "path_relative_from_include": lambda *label: _relative(parent_folder(*label), config.folder),
            "path_relative_to_include": lambda *label: _relative(config.folder, parent_folder(*label)),
            "read_terragrunt_config": self._read_config,
            "read_tfvars_file": self._reader.read_tfvars,
            "run_cmd": self._run_cmd,
            "sops_decrypt_file": self._sops,
            "yamldecode": partial(self._reader.decode, "yamldecode"),
        }

    def call(self, name: str, arguments: list[Value]) -> Value:
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name in _HOLES:
            return self._shell.hole(_HOLES[name])
        if name in self._functions:
            try:
                return self._functions[name](*arguments)
            except TypeError:
                raise EvaluationError(f"{name}() cannot take these arguments") from None
        if name == "lookup" and len(arguments) > 1:
            self._context.note_keys(*arguments[:2])
        if name == "lookup" and arguments and isinstance(arguments[0], v.Entity) and len(arguments) == 3:
            try:
                return v.index(*arguments[:2])
            except EvaluationError:
                return arguments[2]
        files = Files(self._tree, partial(self._context.locate, self._config.home))
        on_files = files.function(name, arguments, self._config.evaluate)
        return on_files() if on_files else functions.call(name, arguments)

    def _run_cmd(self, *arguments: Value) -> Value:
        if not v.is_known(list(arguments)):
            return Unknown()
        words = [word for word in map(v.to_string, arguments) if not word.startswith("--terragrunt-")]
        if words == ["git", "rev-parse", "--show-toplevel"]:
            return self._repository_root()
        return self._shell.run(words) if words else Unknown()

    def _sops(self, path: Value) -> Value:
        """sops encrypts the values of a file and leaves its keys, so it is known which inputs it gives."""
        text = self._reader.read(self._config.folder, path)
        if not isinstance(text, str):
            return replace(text, secret=True)
        try:
            document = self._reader.decode("yamldecode", text)
        except EvaluationError:
            document = None
        if not isinstance(document, dict) or {*document} == {"data", "sops"}:
            return Unknown(secret=True)
        content = {key: item for key, item in document.items() if key != "sops"}
        return Unknown(secret=True, encodes=self._shell.encrypted(content, posixpath.basename(path)))

    def _path_in_repository(self) -> str:
        repo, path = split_key(self._config.folder)
        return posixpath.normpath(posixpath.join(self._tree.checkout(repo).prefix, path))

    def _repository_root(self) -> str:
        repo = split_key(self._config.folder)[0]
        above = posixpath.relpath("/", f"/{self._tree.checkout(repo).prefix}")
        return f"/{repo}" if above == "." else f"/{repo}/{above}"

    def _absolute(self, path: Value) -> Value:
        if not isinstance(path, str):
            return path
        return posixpath.normpath(posixpath.join(f"/{self._config.folder}", path))

    def _read_config(self, path: Value, *default: Value) -> Value:
        folder = self._config.folder
        if isinstance(path, str):
            named = self._context.locate(folder, path)
            if path and named and self._tree.is_folder(named):
                path, named = f"{path}/{UNIT_FILE}", f"{named}/{UNIT_FILE}"
            if default and named not in self._tree:
                return default[0]
        key = self._reader.key(folder, path)
        if isinstance(key, Unknown):
            return key
        return self._reader.variables_in(key) if key.endswith(".values.hcl") else self._read_other(key)


def _relative(folder: str, start: str) -> str:
    return posixpath.relpath(f"/{folder}", f"/{start}")
