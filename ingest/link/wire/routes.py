"""Route nodes for HTTP, and HANDLES."""

import re
from collections import defaultdict
from collections.abc import Sequence

from graph_model.deployment import UNKNOWN
from graph_model.graph import Graph, located
from graph_model.ids import file_id, make_id
from graph_model.place import split_key
from ingest.link.deployment import Topology
from ingest.link.libraries import HOLE
from ingest.link.wire.clients.index import Target
from ingest.link.wire.paths import normal
from ingest.link.wire.servers.facts import Controller, Endpoint, FileRoutes
from ingest.link.wire.servers.prefixes import Prefixes, shared_folders

_SETTING = re.compile(r"\$\{([\w.-]+)(?::([^{}]*))?\}")
_MAX_NESTING = 4


def link_routes(graph: Graph, topology: Topology, files: Sequence[FileRoutes]) -> list[Target]:
    prefixes, controllers = Prefixes(files), _Controllers(files)
    routes: dict[str, Target] = {}
    for file in (file for file in files if file.role != "generated"):
        contexts = _context_paths(topology, file)
        context = min(contexts) if len(contexts) == 1 else ""
        for endpoint in file.endpoints:
            handlers = controllers.handlers(endpoint, file)
            if handlers is None:
                continue
            for written, is_sure in prefixes.paths(endpoint, file):
                path, place = normal(context, _with_settings(written, topology, file.file)), endpoint.place
                id = make_id(
                    "route", *split_key(place.file), endpoint.method, path.replace("{", ":").replace("}", "")
                )
                if id in routes and routes[id].role != file.role:
                    continue  # A test in the same file repeats the route.
                names = (*routes[id].names, *endpoint.names) if id in routes else endpoint.names
                route = Target(
                    id,
                    endpoint.method,
                    path,
                    place.file,
                    place.line,
                    file.role,
                    file.project,
                    file.language,
                    handlers=tuple(handlers),
                )
                routes[id] = routes.get(id, route)._replace(names=tuple(dict.fromkeys(names)))
                is_exact = is_sure and endpoint.is_sure and bool(handlers) and HOLE not in path
                _add(graph, route, endpoint, handlers, is_exact and len(contexts) < 2)
    return list(routes.values())


def _add(graph: Graph, route: Target, endpoint: Endpoint, handlers: Sequence[str], is_exact: bool) -> None:
    where = located(endpoint.place)
    graph.add_node(
        "Route",
        route.id,
        file_id(route.file),
        f"{route.method} {route.path}",
        kind="http",
        method=route.method,
        template=route.path,
        role=route.role,
        **where,
    )
    for source in handlers or [endpoint.actor]:
        graph.add_edge(source, "HANDLES", route.id, "exact" if is_exact else "inferred", distinct="", **where)
        if graph.nodes[source].properties["role"] != "test":
            graph.nodes[source].properties["entry"] = "handler"


def _context_paths(topology: Topology, file: FileRoutes) -> set[str]:
    """What the services that run a file put before its routes. Where they differ, routes go without."""
    is_jvm = file.endpoints and file.language in ("java", "kotlin")
    paths = {deployed.context_path for deployed in topology.running(file.file)} if is_jvm else set()
    return paths | {""} if any(UNKNOWN in path for path in paths) else paths


def _with_settings(path: str, topology: Topology, file: str) -> str:
    """A setting has the value that all services which run the file agree on."""

    def value(reference: re.Match[str]) -> str:
        settings = (deployed.setting(reference[1], relaxed=True) for deployed in topology.running(file))
        values = {setting.value if setting else reference[2] for setting in settings} or {reference[2]}
        only = values.pop() if len(values) == 1 else None
        return HOLE if only is None or "<" in only else only

    for _ in range(_MAX_NESTING if "${" in path else 0):
        path = _SETTING.sub(value, path)
    return path


class _Controllers:
    """For routes that give their controller by name."""

    def __init__(self, files: Sequence[FileRoutes]) -> None:
        self._by_name: dict[tuple[bool, str], list[tuple[FileRoutes, Controller]]] = defaultdict(list)
        for file in files:
            for controller in file.controllers:
                self._by_name[file.language == "php", controller.name.rpartition(".")[2]].append(
                    (file, controller)
                )

    def handlers(self, endpoint: Endpoint, file: FileRoutes) -> Sequence[str] | None:
        """None when the route does not exist."""
        if endpoint.action is None:
            return endpoint.handlers
        name, action = re.sub(r"[\\/]", ".", endpoint.action[0]).strip("."), endpoint.action[1]
        alike = self._by_name.get((file.language == "php", name.rpartition(".")[2]), [])
        path = endpoint.under.path.lower().split("/")
        ranked = [
            (
                shared_folders(other.file, file.file),
                f".{controller.name}".endswith(f".{name}"),
                action in dict(controller.actions),
                controller.name.split(".")[-2].lower() in (*path, *re.split(r"\W", file.file.lower())),
                -len(controller.name),
                dict(controller.actions).get(action, ""),
            )
            for other, controller in alike
            if shared_folders(other.file, file.file)
        ]
        handler = max(ranked)[-1] if ranked else ""
        return [handler] if handler else None if ranked and endpoint.is_optional else []
