"""Finds the services, and the stages that their repository deploys them to."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from graph_model.deployment import UNKNOWN, Candidate
from graph_model.place import Place, Problem
from graph_model.tree import Tree
from infra_parsers.cloudformation import scripts
from infra_parsers.cloudformation import values as v
from infra_parsers.cloudformation.cross_stack import Stacks
from infra_parsers.cloudformation.launches import Launch, candidates_of, environment_key
from infra_parsers.cloudformation.stages import MAX_STAGES
from infra_parsers.cloudformation.values import Value
from infra_parsers.naming import STAGES, is_scaffolding
from infra_parsers.serverless.compose import COMPOSE_NAMES
from infra_parsers.serverless.files import CODE_ENDINGS, read_config
from infra_parsers.serverless.pipelines import deploying_calls

NAME = "serverless"
DEFAULT_STAGE = "dev"
CONFIG_NAMES = tuple(f"serverless{ending}" for ending in (".yml", ".yaml", ".json", *CODE_ENDINGS))
_DEPLOY_COMMAND = re.compile(r"\b(?:serverless|sls)\b(?=[^;&|\n]* deploy\b)")
_STAGE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]{0,39}")
# A variable that stands for the stage.
_STAGE = r"\$\{\s*(?:sls:stage|opt:stage|self:(?:provider|custom)\.(?:stage|currentStage|env))\b"


def discover(tree: Tree, problems: list[Problem]) -> list[Candidate]:
    account = Stacks(tree, {})
    groups: dict[str, list[str]] = defaultdict(list)
    for file in _services(account):
        groups[file if is_scaffolding(file) else Place(file).repo].append(file)
    problems += [one for one in account.problems if not is_scaffolding(one.place.file)]
    launches = []
    for files in groups.values():
        own_scripts = [] if is_scaffolding(files[0]) else scripts.scripts_of(tree, Place(files[0]).repo)
        scripted = "\n".join(map(tree.text, own_scripts))
        stages = _stages(account, files, own_scripts, problems)
        read = {name for file in files for name in _shell_variables(tree, file)}
        # A script may put the name together from a prefix, so any mention counts.
        shell = tuple(sorted(name for name in read if name in scripted))
        launches += [Launch(file, stage, stage, shell=shell) for stage in stages for file in files]
    return candidates_of(NAME, launches)


def _services(account: Stacks) -> Iterator[str]:
    tree = account.tree
    folders: dict[str, str] = {}
    for file in sorted(tree.named(*CONFIG_NAMES), key=lambda file: file.endswith(CODE_ENDINGS)):
        folders.setdefault(posixpath.dirname(file), file)
    others = tree.named("serverless[.-]*.yml", "serverless[.-]*.yaml", "*.serverless.yml")
    seen = set()
    for file in [*sorted(folders.values()), *others]:
        # A module of this name may also be a mere adapter from a web framework to Lambda.
        if "-compose." in file or not re.search(r"\b(service|provider|functions)\b", tree.text(file)):
            continue
        config = read_config(account, file)
        provider = v.text_at(config, "provider", "name") or v.text_at(config, "provider")
        is_opaque = not isinstance(config, dict) or (UNKNOWN in config and "service" not in config)
        if is_opaque and file.endswith(CODE_ENDINGS):
            message = "kg runs no code; save `serverless print --stage STAGE` as a serverless.yml beside it"
            account.report(Place(file), "configuration is code", message)
        elif re.fullmatch(r"\w+", provider) and provider != "aws":
            account.report(Place(file), "not read", f"kg reads services for AWS, and this is for {provider}")
        elif v.at(config, "service"):
            # Beside a service, a file with the same service name is a variant of it, as for a laptop.
            service = posixpath.dirname(file), v.text_at(config, "service")
            if service in seen:
                message = "it is a variant of a service; list it under [environments] in kg.toml to read it"
                account.report(Place(file), "deployment left out", message)
                continue
            seen.add(service)
            yield file


def _shell_variables(tree: Tree, file: str) -> list[str]:
    """Those of the file and of the files that it includes by a fixed path."""
    paths = re.findall(r"""file\(['"]?([^$)'"]+)['"]?\)""", tree.text(file))
    files = [
        file,
        *(key for path in paths if (key := tree.join(posixpath.dirname(file), path)) and key in tree),
    ]
    return [name for one in files for name in re.findall(r"\b(?:env:|process\.env\.)(\w+)", tree.text(one))]


def _stages(account: Stacks, files: list[str], own_scripts: list[str], problems: list[Problem]) -> list[str]:
    """Of several spellings of one stage, the one with the best evidence."""
    tree = account.tree
    commands = [one for script in own_scripts for one in scripts.commands(tree, script, _DEPLOY_COMMAND)]
    calls = deploying_calls(tree, Place(files[0]).repo) if own_scripts else []
    commands += [scripts.Command(call.place, [], scripts.options_of(call.words)) for call in calls]
    given = [v.written(command.option("--stage", "-s"), command.place) for command in commands]
    configs = [read_config(account, file) for file in files]
    configs += [
        account.read(file, False)
        for file in tree.named(*COMPOSE_NAMES)
        if Place(file).repo == Place(files[0]).repo
    ]
    stated = [
        *given,
        *(_default_stage(config) for config in configs),
        *(stage for config in configs for key in ("stages", "params") for stage in v.map_at(config, key)),
    ]
    implied = [stage for file in files for stage in _looked_up(account, file)]
    if not given or not all(map(v.known, given)):
        implied += scripts.stages_named(tree, own_scripts)
    stages: dict[tuple[str, ...], str] = {}
    for stage in dict.fromkeys([*stated, *implied]):
        if not _STAGE_NAME.fullmatch(stage) or stage == "default":
            continue
        first = stages.setdefault(environment_key(stage), stage) if len(stages) < MAX_STAGES else ""
        if first != stage and stage in stated:
            reason = f"is another name for {first}" if first else f"is past the limit of {MAX_STAGES}"
            message = f"the stage {stage} {reason}; list it under [environments] in kg.toml to read it"
            problems.append(Problem(v.place_of(stage) or Place(files[0]), "deployment left out", message))
    return [str(stage) for stage in stages.values()] or [DEFAULT_STAGE]


def _default_stage(config: Value) -> str:
    written = v.text_at(config, "provider", "stage") or v.text_at(config, "custom", "stage")
    for _ in range(2):
        if last := re.search(r"""(?:['"]([\w-]+)['"]|self:custom\.(\w+))[\s}]*$""", written):
            written = last[1] or v.text_at(config, "custom", last[2])
    return written if _STAGE_NAME.fullmatch(written) else DEFAULT_STAGE


def _looked_up(account: Stacks, file: str) -> Iterator[str]:
    """The keys and the names of files that the stage picks from, and the texts it is compared with."""
    tree, folder = account.tree, posixpath.dirname(file)
    source, config = tree.text(file), read_config(account, file)

    def included(path: str) -> Value:
        key = tree.join(folder, path.strip("'\" "))
        return read_config(account, key) if key and key in tree else None

    def keys(value: Value, address: str) -> list[str]:
        for key in [*filter(None, address.split(".")), ""]:
            if whole := re.fullmatch(r"\$\{file\(([^$)]+)\)(?::([\w.]+))?\}", v.text_at(value)):
                value = v.at(included(whole[1]), *filter(None, (whole[2] or "").split(".")))
            value = v.at(value, key) if key else value
        names = list(v.map_at(value))
        # A map may hold other things beside its stages, as `custom` itself does.
        is_mixed = address.strip(".") == "custom" or not any(name.lower() in STAGES for name in names)
        return [
            name for name in names if name.lower() in STAGES or not (is_mixed or name in ("other", "common"))
        ]

    for address in re.findall(rf"self:([\w.-]+\.){_STAGE}", source):
        yield from keys(config, address)
    for path, address in re.findall(rf"file\(([^$)]+)\):([\w.-]*){_STAGE}", source):
        yield from keys(included(path), address)
    for before, after in re.findall(rf"file\(([^$)]*){_STAGE}[^)]*\}}([^$)]*)\)", source):
        start = tree.join(folder, f"{before}_")
        pattern = re.compile(rf"{re.escape((start or '_')[:-1])}([\w-]+){re.escape(after)}")
        names = [
            match[1]
            for one in tree.under(posixpath.dirname(start or folder))
            if (match := pattern.fullmatch(one))
        ]
        yield from (name for name in names if name.lower() in STAGES or name == "test")
    for comparison in re.findall(r"(?s)Equals\b.{0,120}", source):
        words = re.findall(
            r"(?<![\w.:])[a-z]+\b", re.sub(r"\$\{.*\}", "", "\n".join(comparison.split("\n")[:3]))
        )
        yield from (word for word in words if word in STAGES and re.search(_STAGE, comparison))
    names = [posixpath.basename(one).removeprefix(".env.") for one in tree.inside(folder)]
    yield from (name for name in names if name in STAGES and name != "local" and "otenv" in source)
