"""The Serverless Framework. A service becomes a template, which the CloudFormation reader evaluates."""

import posixpath
from collections.abc import Iterator
from typing import Any

import msgspec

from graph_model.deployment import Deployment, Part
from graph_model.errors import KgError
from graph_model.place import Place
from graph_model.settings import Settings
from graph_model.tree import Tree
from infra_parsers.cloudformation import values as v
from infra_parsers.cloudformation.cross_stack import Stacks
from infra_parsers.cloudformation.launches import Launch, launches_in, part_of
from infra_parsers.cloudformation.services import deployment_of
from infra_parsers.cloudformation.stacks import Stack
from infra_parsers.format import Format, Locate, read_entry
from infra_parsers.serverless.compose import COMPOSE_NAMES, members_of, pass_parameters
from infra_parsers.serverless.discovery import CONFIG_NAMES, DEFAULT_STAGE, NAME, discover
from infra_parsers.serverless.translation import Translation
from infra_parsers.serverless.variables import Config


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    services: str | list[str]
    stage: str = DEFAULT_STAGE
    region: str = ""
    params: dict[str, str] = {}


def _configure(written: Any, locate: Locate) -> Part:
    entry = read_entry(written, _Entry, "serverless takes files or folders")
    paths = [entry.services] if isinstance(entry.services, str) else entry.services
    if not paths:
        raise KgError("serverless needs a service")
    launches = [
        Launch(locate(path), stage=entry.stage, region=entry.region, given=entry.params) for path in paths
    ]
    return part_of(NAME, launches)


def _assemble(part: Part, tree: Tree, settings: Settings) -> Deployment:
    account = Stacks(tree, part.holes)
    launches = [one for _, launch in launches_in(part) for one in _located(account, launch)]
    configs = {}
    for label, launch in launches_in(part_of(NAME, launches)):
        config = Config(account, launch)
        if config.service:
            configs[config] = _stack(config, label)
        else:
            account.report(Place(launch.file), "not read", "this names no service, or only code can tell it")
    account.stacks += configs.values()
    pass_parameters(account, configs)
    return deployment_of(account)


def _located(account: Stacks, launch: Launch) -> Iterator[Launch]:
    """A path may be that of a service's folder, or of a Compose file."""
    is_compose = posixpath.basename(launch.file) in COMPOSE_NAMES
    for path in members_of(account, launch.file).values() if is_compose else [launch.file]:
        files = (path, *(f"{path}/{name}" for name in CONFIG_NAMES))
        if file := next((one for one in files if one in account.tree), ""):
            yield msgspec.structs.replace(launch, file=file)
        else:
            account.report(Place(launch.file), "not read", f"{Place(path).path} has no serverless.yml")


def _stack(config: Config, label: str) -> Stack:
    account, launch = config.account, config.launch
    name = v.text_at(config.root, "provider", "stackName") or f"{config.service}-{launch.stage}"
    # Its functions may need the outputs of services that are not yet known.
    template = v.Deferred(lambda: account.once(config, Place(launch.file), Translation(config).template))
    inputs = {
        v.text_at(one, "ParameterKey"): v.map_at(one).get("ParameterValue")
        for one in v.list_at(config.root, "provider", "stackParameters")
    }
    stack = Stack(account, launch.file, template, label, name, config.region, inputs)
    stack.stage = launch.stage
    return stack


FORMAT = Format(NAME, discover, _configure, _assemble)
