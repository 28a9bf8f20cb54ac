"""Finds the templates that are deployed, their inputs, and the environments that those make."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from graph_model.deployment import Candidate
from graph_model.holes import HOLE
from graph_model.place import Place, Problem, split_key
from graph_model.tree import Tree, folders_above
from infra_parsers.cloudformation import sceptre, scripts, stages
from infra_parsers.cloudformation import values as v
from infra_parsers.cloudformation.cross_stack import Stacks
from infra_parsers.cloudformation.launches import Launch, candidates_of, environment_key, stands_in
from infra_parsers.cloudformation.parameters import Inputs, deploying_calls, deploys, inputs_in, is_samconfig
from infra_parsers.cloudformation.stacks import NESTING_TYPES, Stack
from infra_parsers.cloudformation.templates import looks_like_template
from infra_parsers.naming import is_scaffolding, stage_of, words_in

NAME = "cloudformation"
DEFAULT_TEMPLATES = ("template.yaml", "template.yml", "template.json")
_OF_SERVERLESS = re.compile(r"\$\{(self|opt|sls|env|param|ssm|cf):|\$\{file\(")
_HEADER = re.compile(r"AWSTemplateFormatVersion|AWS::Serverless-")
_SAM_SECTION = re.compile(r"\b(deploy|global)(\.parameters\]|:)")
_PARAMETER_WORDS = {"param", "params", "parameter", "parameters"}


def discover(tree: Tree, problems: list[Problem]) -> list[Candidate]:
    account = Stacks(tree, {})
    stacks = {}
    for file in tree.named("*.yaml", "*.yml", "*.json", "*.template", "*.cfn"):
        if _is_template(tree, file) and v.map_at(template := account.read(file), "Resources"):
            stacks[file] = Stack(account, file, template, file, account.hole("AWS::StackName"), "", {})
    problems += [one for one in account.problems if not is_scaffolding(one.place.file)]
    problems += _unsynthesised(tree, list(stacks))
    by_repo: dict[str, list[Stack]] = defaultdict(list)
    for stack in _outermost(stacks):
        by_repo[Place(stack.file).repo].append(stack)
    launches = {
        repo: _launches(repo, own, Stacks(tree, {}), problems)
        for repo, own in by_repo.items()
        if any(map(_has_services, own))
    }
    everywhere = _environments([one for own in launches.values() for one in own])
    spread: list[Launch] = []
    for repo, own in launches.items():
        hints = scripts.stages_named(tree, scripts.scripts_of(tree, repo))
        environments = _environments(own) or everywhere or _environments([Launch(repo, one) for one in hints])
        spread += _spread(own, environments)
    return candidates_of(NAME, spread)


def _is_template(tree: Tree, file: str) -> bool:
    source = tree.text(file)
    if not looks_like_template(source) or "/.aws-sam/" in file or _OF_SERVERLESS.search(source):
        return False
    configs = (
        f"{folder}/serverless.{end}" for folder in folders_above(file) for end in ("yml", "yaml", "ts")
    )
    return bool(_HEADER.search(source)) or not any(config in tree for config in configs)


def _has_services(stack: Stack) -> bool:
    kinds = {one.entry.kind for one in stack.declarations.values()}
    return bool(kinds - {"", "role", "policy"} or stack.of_type(*NESTING_TYPES))


def _outermost(stacks: dict[str, Stack]) -> list[Stack]:
    """Those that no other nests. Of templates that nest one another, the first."""
    nested = {
        file: {one.template_file() for one in stack.of_type(*NESTING_TYPES)} for file, stack in stacks.items()
    }
    inner = {file for files in nested.values() for file in files}
    reached: set[str | None] = set()
    outermost = []
    for file in sorted(stacks, key=lambda file: file in inner):
        pending = [] if file in reached else [file]
        outermost += [stacks[one] for one in pending]
        while pending:
            reached.add(current := pending.pop())
            pending += [one for one in nested.get(current, ()) if one and one not in reached]
    return outermost


def _unsynthesised(tree: Tree, templates: list[str]) -> Iterator[Problem]:
    for file in tree.named("cdk.json"):
        folder = posixpath.dirname(file)
        is_built = any(one.startswith(f"{folder}/") and one.endswith(".template.json") for one in templates)
        # An assembly that is a root of its own has the marker file at its top.
        is_built |= any(f"{repo}/cdk.out" in tree for repo in tree.roots)
        if not is_built and not is_scaffolding(file):
            message = (
                "this CDK app is only source, which kg does not run; run `cdk synth --output DIR` with a "
                "folder that git does not ignore, or add that folder with `kg ingest`"
            )
            yield Problem(Place(file), "CDK app not synthesised", message)


def _launches(repo: str, stacks: list[Stack], account: Stacks, problems: list[Problem]) -> list[Launch]:
    own_scripts = scripts.scripts_of(account.tree, repo)
    given: dict[Stack, list[Inputs]] = defaultdict(list)
    for file in _input_files(account.tree, repo, stacks, own_scripts):
        before = len(account.problems)
        for inputs in inputs_in(account, file):
            is_example = {"example", "sample"} & set(
                words_in(f"{inputs.config_env} {posixpath.basename(file)}")
            )
            for stack in [] if is_example else _meant(inputs, stacks, account.tree):
                given[stack].append(inputs)
        if (
            is_samconfig(file)
            or sceptre.is_config(account.tree, file)
            or "ParameterKey" in account.tree.text(file)
        ):
            problems += account.problems[before:]
    hints = scripts.stages_named(account.tree, own_scripts)
    return [launch for stack in stacks for launch in stages.launches_of(stack, given[stack], hints)]


def _environments(launches: list[Launch]) -> dict[tuple[str, ...], Launch]:
    """Each with its first launch."""
    real = (one for one in reversed(launches) if one.environment and not is_scaffolding(one.file))
    return {environment_key(one.environment): one for one in real}


def _spread(launches: list[Launch], environments: dict[tuple[str, ...], Launch]) -> Iterator[Launch]:
    """What does not say where it goes is taken to be in every environment."""
    present: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for launch in (one for one in launches if one.environment):
        present[launch.file].add(environment_key(launch.environment))
        yield launch
    for launch in (one for one in launches if not one.environment):
        # `sandbox_template.yaml` stands in for `template.yaml`, and is not deployed with it.
        replaced = {environment_key(other.environment) for other in launches if stands_in(other, launch)}
        if is_scaffolding(launch.file) or not environments.keys() - replaced:
            yield from [] if present[launch.file] else [launch]
            continue
        for key in sorted(environments.keys() - present[launch.file] - replaced):
            other = environments[key]
            stage = other.stage if other.stage_parameter == launch.stage_parameter else ""
            yield replace(launch, environment=other.environment, stage=stage)


def _input_files(tree: Tree, repo: str, stacks: list[Stack], own_scripts: list[str]) -> Iterator[str]:
    """Lowest precedence first."""
    files = tree.named("*.json", "*.yaml", "*.yml", "*.toml", "*.properties", "*.params", "*.parameters")
    files = [file for file in files if Place(file).repo == repo and file not in own_scripts]
    homes = {posixpath.dirname(stack.file) for stack in stacks}
    yield from (file for file in files if is_samconfig(file) and _SAM_SECTION.search(tree.text(file)))
    for file in files:
        path = split_key(file)[1]
        if is_samconfig(file) or looks_like_template(source := tree.text(file)):
            continue
        is_near = not homes.isdisjoint(list(folders_above(file))[:2])
        is_marked = re.search(r"ParameterKey|template-file-path|(?m:^\W*Parameters\W*:)", source)
        if (
            is_marked
            or sceptre.is_config(tree, file)
            or (is_near and stage_of(path))
            or not _PARAMETER_WORDS.isdisjoint(words_in(path))
        ):
            yield file
    workflows = {call.workflow for call in deploying_calls(tree, repo)}
    yield from (file for file in own_scripts if file in workflows or deploys(tree.text(file)))


def _meant(inputs: Inputs, stacks: list[Stack], tree: Tree) -> list[Stack]:
    """The template that inputs name, or else those that declare their keys and are most like them by path."""
    folder, repo = posixpath.dirname(inputs.file), Place(inputs.file).repo
    names = [inputs.template] if inputs.template else []
    # SAM deploys what `sam build` made of the default template, unless it is told of another.
    is_default = not inputs.template or ".aws-sam" in inputs.template
    names += DEFAULT_TEMPLATES if is_samconfig(inputs.file) or (inputs.is_command and is_default) else ()
    names = [HOLE.split(name)[-1].lstrip("/") for name in names]
    starts = list(folders_above(inputs.file))[:2] if is_samconfig(inputs.file) else [folder, repo]
    starts = [posixpath.normpath(f"{repo}/{inputs.folder}"), *starts] if inputs.folder else starts
    for key in (tree.join(start, name) for name in names for start in starts):
        if named := [stack for stack in stacks if stack.file == key]:
            return named
    alike = [stack for stack in stacks if inputs.template.endswith(f"/{split_key(stack.file)[1]}")]
    if len(alike) == 1 or (inputs.section and len(stacks) == 1 and not inputs.values):
        return alike or stacks

    def likeness(stack: Stack) -> tuple[bool, int, int]:
        shared = len(inputs.values.keys() & v.map_at(stack.template, "Parameters").keys())
        stem = set(words_in(posixpath.basename(stack.file))[:-1]) - {"template"}
        is_named = bool(stem) and stem <= set(
            words_in(f"{inputs.file} {inputs.template} {inputs.stack_name}")
        )
        nearness = posixpath.commonpath([stack.file, inputs.file]).count("/")
        fits = shared * 4 >= len(inputs.values) * 3 or (is_named and shared * 2 >= len(inputs.values))
        # One script may deploy several templates, since a parameter that is not declared is passed over.
        fits |= inputs.is_command and bool(stem) and stem <= set(words_in(inputs.stack_name))
        return (is_named, nearness, shared) if shared and fits else (False, -1, 0)

    stacks = [
        one for one in stacks if is_scaffolding(one.file) == is_scaffolding(inputs.file) or inputs.section
    ]
    best = max(map(likeness, stacks), default=(False, -1, 0))
    alike = [stack for stack in stacks if best[2] and likeness(stack) == best]
    # A file may serve several templates, but a command deploys one.
    return [] if inputs.section and len(alike) > 1 else alike
