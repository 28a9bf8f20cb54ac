"""Takes the secrets out of a deployment's facts, before anything keeps them."""

import json
import re
from collections.abc import Callable
from functools import cache

import msgspec

from graph_model.deployment import Container, Deployment, FlagDefinition, Service
from graph_model.place import Problem
from graph_model.secrets import REDACTED, redact_arguments, redact_text, redact_value

_WEB_ADDRESS = re.compile(r"(https?://[^\s/?#]+)/?(\S*)")
_ADDRESS = re.compile(r"([\w+:-]+://[^\s?#]+)\S*")


def redact_deployment(deployment: Deployment) -> None:
    redacted_value = cache(redact_value)  # A chart gives its jobs the variables of its server.
    for service in deployment.services:
        _redact_service(service, redacted_value)
    for stored in deployment.stored:
        if stored.value:
            redacted = redact_value(stored.reference.key or stored.reference.name, stored.value)
            stored.value = _address_only(redacted) if stored.secret else redacted
    for flag in deployment.flags:
        redact_flag(flag)
    for link in deployment.links:
        link.via = redact_text(link.via)
    deployment.problems = [redact_problem(problem) for problem in deployment.problems]


def redact_problem(problem: Problem) -> Problem:
    return msgspec.structs.replace(problem, message=redact_text(problem.message))


def _redact_service(service: Service, redacted_value: Callable[[str, str], str]) -> None:
    for setting in (*service.settings, *service.example_settings):
        if setting.value:
            redacted = redacted_value(setting.name, setting.value)
            setting.value = _address_only(redacted) if setting.secret else redacted
            setting.secret |= redacted == REDACTED
    for mount in service.mounts:
        mount.text = mount.text and redact_text(mount.text)
    for container in service.containers:
        _redact_container(container)


def address_of_secret(name: str, value: str) -> str:
    return _address_only(redact_value(name, value))


def _address_only(value: str) -> str:
    """Of a value that was declared secret, only an address is kept. A web path may itself be the secret."""
    if site := _WEB_ADDRESS.fullmatch(value):
        return site[1] + (f"/{REDACTED}" if site[2] else "")
    if address := _ADDRESS.fullmatch(value):
        return address[1]
    is_connection_string = REDACTED in value and not re.search(r"[\n{]", value)
    return value if is_connection_string else REDACTED


def _redact_container(container: Container) -> None:
    arguments = redact_arguments([*container.entrypoint, *container.command])
    split = len(container.entrypoint)
    container.entrypoint, container.command = arguments[:split], arguments[split:]
    container.build_args = {name: redact_value(name, value) for name, value in container.build_args.items()}
    container.context = redact_text(container.context) if "://" in container.context else container.context


def redact_flag(flag: FlagDefinition) -> None:
    flag.variants = {
        name: json.dumps(_redact_json(flag.key, json.loads(value)), ensure_ascii=False)
        for name, value in flag.variants.items()
    }
    flag.targeting = [redact_text(rule) for rule in flag.targeting]
    flag.description = redact_text(flag.description)


def _redact_json(name: str, value: object) -> object:
    if isinstance(value, dict):
        return {key: _redact_json(key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_redact_json(name, item) for item in value]
    return redact_value(name, value) if isinstance(value, str) else value
