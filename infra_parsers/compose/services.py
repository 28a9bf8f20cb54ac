"""From a loaded project to services, their settings, host names and stated dependencies."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from graph_model.deployment import UNKNOWN, Container, Deployment, Endpoint, Link, Part, Service, Setting
from graph_model.place import Problem
from graph_model.secrets import redact_value
from graph_model.settings import Settings
from graph_model.tree import Tree
from infra_parsers import dockerfile, dotenv, flags, images
from infra_parsers.compose.examples import env_examples, filled_in, mount_examples, with_example_env
from infra_parsers.compose.halves import container_names
from infra_parsers.compose.model import Model, items, merge, scalar, table, texts
from infra_parsers.compose.mounts import mounted_source, mounts_of
from infra_parsers.compose.project import Loader, default_profiles, existing_file, path_of
from infra_parsers.compose.proxies import add_proxy_routes
from infra_parsers.compose.variables import Text

_MAX_PORTS_IN_RANGE = 100
_TARGET_PORTS = re.compile(r"(?:^|:)(\d{1,5})(?:-(\d{1,5}))?(?:/\w+)?$")

_DAPR_OPTION = re.compile(r"-(app-id|app-channel-address)[ =]+([\w.-]+)")
_LOCAL_PORT = re.compile(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0):(\d{1,5})$")


def assemble(part: Part, tree: Tree, settings: Settings) -> Deployment:
    deployment = Deployment()
    beside = part.options.get("beside", [])
    paths = part.paths[: len(part.paths) - sum(len(files) for files, _ in beside)]
    project: Model = {}
    active: dict[Any, Model] = {}
    examples: Model = {}
    containers: dict[str, str] = {}  # The service of each container's name.
    for files, env_files in ((paths, part.value_files), *beside):
        model, scope = Loader(tree, deployment.problems).load(files, env_files)
        project = merge(project, model)
        examples |= {} if env_files else with_example_env(tree, files)
        profiles = part.options.get("profiles") or default_profiles(scope.variables)
        for name, own in table(model, "services").items():
            if _is_active(own, profiles):
                active[name] = own
                names = (name, *container_names(name, own, scope.variables["COMPOSE_PROJECT_NAME"]))
                containers |= dict.fromkeys(names, name)
    defined = table(project, "services")
    active = {name: _with_external_links(own, containers) for name, own in active.items()}
    jobs = _run_to_completion(active)
    products: dict[str, str] = {}
    for name, own in active.items():
        service = _service(tree, name, own, project)
        products[name] = _product_image(tree, service.containers[0], name.scope.problems)
        if known := images.classify(products[name]):
            service.kind, service.technology = known
        if name in jobs:
            service.kind, service.technology = "job", ""
        service.example_settings = [
            _setting(*one, "example") for one in filled_in(own, table(examples, name))
        ]
        deployment.services.append(service)
        service.settings += _injected(own, {setting.name for setting in service.settings})
        deployment.endpoints.append(Endpoint(_hosts(name, own, active), [service.address], name.place))
        for via, target in _dependencies(own):
            if target in active:
                deployment.links.append(Link(service.address, str(target), via, target.place))
            elif target not in defined:
                message = f"{via} of {name} names {target}, which is not a service"
                deployment.problems.append(Problem(target.place, "invalid Compose file", message))
    _register_dapr_ids(active, deployment.services)
    deployment.links += _log_links(active, deployment.services)
    add_proxy_routes(deployment, active, products)
    _read_flags(deployment, tree)
    deployment.problems = list(dict.fromkeys(deployment.problems))
    return deployment


def _with_external_links(service: Model, containers: dict[str, str]) -> Model:
    """A link to a container of this environment is one to its service."""
    links = [
        link.derive(f"{containers[container]}:{link.partition(':')[2] or container}")
        for link in texts(service.get("external_links"))
        if (container := link.partition(":")[0]) in containers
    ]
    return service | {"links": [*texts(service.get("links")), *links]}


def _is_active(service: Model, profiles: list[str]) -> bool:
    own = texts(service.get("profiles"))
    return not own or "*" in profiles or any(name in profiles for name in own)


def _run_to_completion(services: Model) -> set[str]:
    return {
        name
        for service in services.values()
        for name, options in table(service, "depends_on").items()
        if options.get("condition") == "service_completed_successfully"
    }


def _service(tree: Tree, name: Text, own: Model, project: Model) -> Service:
    container = _container(tree, name, own)
    service = Service(str(name), str(name), "workload", name.place, containers=[container])
    service.unseen_settings |= any(
        "provider" in table(project, "services", other) for other in table(own, "depends_on")
    )  # A provider's plugin decides which variables its dependents get.
    service.labels = {str(key): str(value or "") for key, value in table(own, "labels").items()}
    service.on_host_network = scalar(own, "network_mode") == "host"
    service.host_ports = list(dict.fromkeys(_published(own)))
    service.mounts = mounts_of(tree, own, project)
    service.is_sealed = not any(map(own.get, ("volumes", "volumes_from", "configs", "secrets")))
    given = table(own, "environment")
    from_files, has_unseen_file = _env_files(tree, own)
    service.unseen_settings |= has_unseen_file
    service.example_files = env_examples(tree, own)
    service.example_mounts = list(mount_examples(tree, own))
    service.settings = [
        _setting(key, value, "env" if key in given else "env_file")
        for key, value in (from_files | given).items()
    ]
    return service


def _product_image(tree: Tree, container: Container, problems: list[Problem]) -> str:
    """A database that is built with its schema is still that database."""
    if container.dockerfile not in tree:
        return container.image
    return dockerfile.read(tree, container.dockerfile, problems, container.target, container.build_args).base


def _container(tree: Tree, name: Text, own: Model) -> Container:
    container = Container(
        name=str(name),
        image=str(scalar(own, "image") or ""),
        entrypoint=_words(own.get("entrypoint")),
        command=_words(own.get("command")),
        ports=list(dict.fromkeys(_ports(own))),
        place=name.place,
    )
    if build := table(own, "build"):
        written = scalar(build, "context") or name.derive(".")
        context = path_of(tree, written)
        if context and tree.is_folder(context):
            container.context = context
            file = tree.join(context, scalar(build, "dockerfile") or "Dockerfile")
            container.dockerfile = file if file and file in tree and "dockerfile_inline" not in build else ""
        container.target = str(scalar(build, "target") or "")
        container.build_args = {
            str(key): str(value) for key, value in table(build, "args").items() if value != UNKNOWN
        }
    elif not images.classify(container.image):
        container.context = mounted_source(tree, own)
    return container


def _words(command: object) -> list[str]:
    if isinstance(command, tuple):
        return [str(word) for word in command]
    if not isinstance(command, Text):
        return []
    try:
        return shlex.split(command)
    except ValueError:
        command.scope.problems.append(
            Problem(command.place, "invalid Compose file", "a quote is never closed")
        )
        return []


def _ports(service: Model) -> Iterator[int]:
    for port in (*items(service.get("ports")), *items(service.get("expose"))):
        written = port if isinstance(port, Text) else scalar(port, "target") or ""
        if match := _TARGET_PORTS.search(written):
            yield from range(int(match[1]), int(match[2] or match[1]) + 1)[:_MAX_PORTS_IN_RANGE]


def _published(service: Model) -> Iterator[int]:
    """Its ports on the host."""
    if scalar(service, "network_mode") == "host":
        yield from _ports(service)
    for port in items(service.get("ports")):
        written = port.rpartition(":")[0] if isinstance(port, Text) else scalar(port, "published") or ""
        if match := _TARGET_PORTS.search(written):
            yield from range(int(match[1]), int(match[2] or match[1]) + 1)[:_MAX_PORTS_IN_RANGE]


def _injected(service: Model, given: set[str]) -> Iterator[Setting]:
    """Compose gives a service the address and the name of each of its models."""
    for model, options in table(service, "models").items():
        prefix = model.upper().replace("-", "_")
        for option, ending in (("endpoint_var", "URL"), ("model_var", "MODEL")):
            if (name := str(scalar(options, option) or f"{prefix}_{ending}")) not in given:
                yield Setting(name, None, model.place, "reference")


def _register_dapr_ids(defined: Model, services: list[Service]) -> None:
    """Dapr's sidecar is a service of its own, which shares the network of its application or names it."""
    by_name = {service.name: service for service in services}
    for service in services:
        container = service.containers[0]
        options = dict(_DAPR_OPTION.findall(" ".join((*container.entrypoint, *container.command))))
        shared = (scalar(defined[service.name], "network_mode") or "").removeprefix("service:")
        if "app-id" in options:
            application = by_name.get(options.get("app-channel-address", shared), service)
            application.registered_names = [*application.registered_names, options["app-id"]]


def _log_links(defined: Model, services: list[Service]) -> Iterator[Link]:
    """The daemon sends a container's logs from the host, to a port that a collector publishes."""
    publishers = {port: service.address for service in services for port in service.host_ports}
    for name, own in defined.items():
        for option, address in table(own, "logging", "options").items():
            local = _LOCAL_PORT.search(address) if isinstance(address, Text) else None
            if local and option.endswith("-address") and int(local[1]) in publishers:
                yield Link(str(name), publishers[int(local[1])], "logging", address.place)


def _env_files(tree: Tree, service: Model) -> tuple[dict[str, Text], bool]:
    """Their values, and whether one of them is not in the workspace, as when git ignores it."""
    values: dict[str, Text] = {}
    any_unseen = False
    given = {key: value for key, value in table(service, "environment").items() if value != UNKNOWN}
    for entry in items(service.get("env_file")):
        if not (path := entry if isinstance(entry, Text) else scalar(entry, "path")):
            continue
        is_optional = (scalar(entry, "required") or "").lower() == "false"
        file = path_of(tree, path) if is_optional else existing_file(tree, path)
        if not file or file not in tree:
            any_unseen = True
            continue
        if scalar(entry, "format") == "raw":
            assignments = dotenv.read_raw(file, tree.text(file))
        else:
            assignments = dotenv.read_as_compose(file, tree.text(file), path.scope.problems)
        scope = replace(path.scope, variables={**given, **path.scope.variables})
        values = scope.evaluate(assignments, earlier=values)
    return values, any_unseen


def _setting(name: str, value: Text, origin: str) -> Setting:
    if value == UNKNOWN:
        return Setting(str(name), None, value.place, "shell")
    # Masking has hidden something that redaction of the finished value would have left.
    secret = redact_value(name, value) != redact_value(name, value.unmasked)
    return Setting(str(name), str(value), value.place, origin, list(value.via), secret=secret)


def _hosts(name: str, own: Model, services: Model) -> list[str]:
    aliases = [
        alias for network in table(own, "networks").values() for alias in texts(network.get("aliases"))
    ]
    links = [link.partition(":") for other in services.values() for link in texts(other.get("links"))]
    linked_as = [alias for target, _, alias in links if target == name]
    hosts = [name, scalar(own, "container_name"), scalar(own, "hostname"), *aliases, *linked_as]
    return list(dict.fromkeys(str(host) for host in hosts if host and UNKNOWN not in host))


def _dependencies(service: Model) -> Iterator[tuple[str, Text]]:
    for name in table(service, "depends_on"):
        yield "depends_on", name
    for link in texts(service.get("links")):
        yield "links", link.derive(link.partition(":")[0])
    if (mode := scalar(service, "network_mode")) and mode.startswith("service:"):
        yield "network_mode", mode.derive(mode.removeprefix("service:"))


def _read_flags(deployment: Deployment, tree: Tree) -> None:
    mounts = {mount.place: mount for service in deployment.services for mount in service.mounts}
    for place, mount in mounts.items():
        text = tree.text(place.file) if mount.text is None else mount.text
        deployment.flags += flags.read_embedded(place, text, deployment.problems)
