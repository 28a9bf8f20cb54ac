"""CloudFormation and SAM, read with no credentials and no call to AWS."""

import posixpath
from typing import Any

import msgspec

from graph_model.deployment import Deployment, Part
from graph_model.errors import KgError
from graph_model.holes import filled
from graph_model.place import Place
from graph_model.settings import Settings
from graph_model.tree import Tree
from infra_parsers.cloudformation import values as v
from infra_parsers.cloudformation.cross_stack import Stacks
from infra_parsers.cloudformation.discovery import NAME, discover
from infra_parsers.cloudformation.launches import Launch, launches_in, part_of
from infra_parsers.cloudformation.parameters import inputs_in
from infra_parsers.cloudformation.services import deployment_of
from infra_parsers.cloudformation.stacks import Stack
from infra_parsers.format import Format, Locate, read_entry
from infra_parsers.naming import STAGES


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    template: str | list[str]
    parameter_files: list[str] = []
    parameters: dict[str, str | int | float | bool] = {}
    samconfig: str = ""
    config_env: str = "default"
    stack_name: str = ""
    region: str = ""


def _configure(written: Any, locate: Locate) -> Part:
    entry = read_entry(written, _Entry, "cloudformation takes templates")
    templates = [entry.template] if isinstance(entry.template, str) else entry.template
    if not templates or (entry.stack_name and len(templates) > 1):
        raise KgError("cloudformation needs a template, and only one if it has a stack_name")
    sources = [(locate(entry.samconfig), entry.config_env)] if entry.samconfig else []
    sources += [(locate(path), "") for path in entry.parameter_files]
    given = {
        name: msgspec.json.encode(x).decode() if not isinstance(x, str) else x
        for name, x in entry.parameters.items()
    }
    launches = [
        Launch(
            locate(path),
            sources=tuple(sources),
            stack_name=entry.stack_name,
            region=entry.region,
            given=given,
        )
        for path in templates
    ]
    return part_of(NAME, launches)


def _assemble(part: Part, tree: Tree, settings: Settings) -> Deployment:
    account = Stacks(tree, part.holes)
    for label, launch in launches_in(part):
        template = account.read(launch.file) if launch.file in tree else None
        if v.map_at(template, "Resources"):
            account.stacks.append(_stack(account, label, launch, template, part))
        else:
            account.report(
                Place(launch.file), "not read", "this is no CloudFormation template with Resources"
            )
    return deployment_of(account)


def _stack(account: Stacks, label: str, launch: Launch, template: v.Value, part: Part) -> Stack:
    values: dict[str, v.Value] = {}
    by_commands: dict[str, v.Value] = {}
    name, region = "", ""
    for file, section in launch.sources:
        matching = (
            [one for one in inputs_in(account, file) if one.section == section]
            if file in account.tree
            else []
        )
        if not matching:
            account.report(Place(file), "not read", f"it gives no parameters{section and f' for {section}'}")
        for inputs in matching:
            values |= inputs.values
            # Of two commands that disagree, either may be the one that is run.
            for key, value in inputs.values.items() if inputs.is_command else ():
                if by_commands.setdefault(key, value) != value:
                    values[key] = by_commands[key] = account.hole(key)
            name, region = inputs.stack_name or name, inputs.region or region
    values = {
        key: v.map_texts(value, lambda t: v.made_from(filled(t, part.holes), t))
        for key, value in values.items()
    }
    if (parameter := launch.stage_parameter) and not v.known(values.get(parameter)):
        values[parameter] = launch.stage or account.hole(parameter)
    values |= launch.given
    if launch.file.endswith(".template.json") and f"{posixpath.dirname(launch.file)}/cdk.out" in account.tree:
        name = posixpath.basename(launch.file).removesuffix(".template.json")
    name = launch.stack_name or filled(name, part.holes) or account.hole(f"{label}-stack-name")
    region = launch.region or filled(region, part.holes)
    stack = Stack(account, launch.file, template, label, name, region, values)
    stack.stage = v.known(values.get(launch.stage_parameter)) or launch.environment or _stage_given(values)
    return stack


def _stage_given(values: dict[str, v.Value]) -> str:
    return next((text for text in v.leaves(values) if text in STAGES), "")


FORMAT = Format(NAME, discover, _configure, _assemble)
