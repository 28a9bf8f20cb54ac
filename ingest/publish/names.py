"""The names that each repository of a join offers and needs.

They must bring together all repositories between which the join could find something. A name too many costs
only time. Their spelling is part of the stored format.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from graph_model.deployment import Container, Environment, Service
from graph_model.graph import Edge, Node
from graph_model.holes import unnamed
from graph_model.ids import file_id, service_id
from graph_model.place import split_key
from graph_model.published import Listing, Names
from graph_model.usage import CodeUsage
from infra_parsers import FORMATS, Platform, images, skaffold
from ingest.link.address_literals import ADDRESSES
from ingest.link.deployment.addresses import addresses_in
from ingest.link.deployment.code import Code
from ingest.link.deployment.guessing import BY_VARIABLES, Guesser, image_name
from ingest.link.deployment.projects import Projects, cores_of
from ingest.link.deployment.vendors import READ_BY_LIBRARIES
from ingest.link.finders import Contributions
from ingest.link.wire.clients import REQUESTS
from ingest.link.wire.clients.index import HOLE
from ingest.link.wire.graphql import DOCUMENTS
from ingest.link.wire.graphql.model import key_of
from ingest.link.wire.servers import ROUTES
from ingest.publish.company import Company
from ingest.publish.joining import Joined
from ingest.publish.route_names import requested_names, served_names

FLAGS = "flags:"  # A flag file is for every environment, unless its name says otherwise.
_LONGEST = 300
_WITHIN_CODE = ("CALLS", "CONTAINS", "REFERENCES", "IMPORTS", "EXTENDS", "READS_FIELD", "WRITES_FIELD")


def names_of(joined: Joined, company: Company) -> dict[str, Names]:
    """What an outline's own files name is the same in any join, and so is left out."""
    names = _Namer(joined, company.listings).names() if joined.links else {}
    return {repo: own | company.sources(repo) if repo in joined.whole else own for repo, own in names.items()}


class _Namer:
    def __init__(self, joined: Joined, listings: dict[str, Listing]) -> None:
        self._joined, self._nodes, self._listings = joined, joined.graph.nodes, listings
        self._offers: dict[str, set[str]] = defaultdict(set)
        self._needs: dict[str, set[str]] = defaultdict(set)
        self._edges: dict[str, list[Edge]] = defaultdict(list)
        for share in joined.graph.shares.values():
            for edge in share.edges.values():
                self._edges[edge.type].append(edge)
        files = (
            linked
            for link in joined.links.values()
            for linked in (*link.files.values(), *link.in_libraries.values())
        )
        self._contributions = Contributions(
            output.contributed for linked in files for output in linked.outputs
        )
        self._built_from = self._targets("BUILT_FROM")
        self._known_by_name = {
            edge.source
            for edge in self._edges["BUILT_FROM"]
            if BY_VARIABLES not in str(edge.properties["via"])
        }
        self._settings = self._targets("HAS_SETTING")
        self._depends_on = self._targets("DEPENDS_ON")
        self._literals: dict[str, set[str]] = defaultdict(set)  # The hosts in the code of each repository.
        for literal in self._contributions.of(ADDRESSES):
            self._literals[literal.place.repo].update(_hosts_in(literal.text, literal.context or "url"))

    def names(self) -> dict[str, Names]:
        self._projects()
        self._routes()
        self._requests()
        self._wire()
        for environment in self._joined.environments:
            self._environment(environment)
        return {
            repo: link.packages | Names(_short(self._offers[repo]), _short(self._needs[repo]))
            for repo, link in self._joined.links.items()
        }

    def _offer(self, repos: Iterable[str], names: Iterable[str], *, also_need: bool = False) -> None:
        names = list(names)
        for repo in repos:
            self._offers[repo].update(names)
            self._needs[repo].update(names * also_need)

    def _need(self, repos: Iterable[str], names: Iterable[str]) -> None:
        names = list(names)
        for repo in repos:
            self._needs[repo].update(names)

    def _targets(self, type: str) -> dict[str, list[Node]]:
        targets: dict[str, list[Node]] = defaultdict(list)
        for edge in self._edges[type]:
            targets[edge.source].append(self._nodes[edge.target])
        return targets

    def _repo(self, id: str) -> str:
        return str(self._nodes[id].properties.get("repo", "")) if id in self._nodes else ""

    def _projects(self) -> None:
        """All by which a container may be taken for a repository's."""
        tree = self._joined.tree
        code = Code(self._joined.linked, tree)
        projects = Projects(code)
        projects.add_programs()
        for core, folders in projects.cores.items():
            self._offer((split_key(folder)[0] for folder in folders), [f"project:{core}"])
        for image, repos in Guesser(code, projects, CodeUsage()).builders.items():
            self._offer(repos, _project_names(image, False))
        for artifact in skaffold.artifacts(tree, []):
            self._offer([artifact.place.repo], _project_names(images.bare_name(artifact.image), False))
        for name, service in self._joined.settings.services.items():
            home = tree.join(next(iter(tree.roots)), service.source) or ""
            self._offer([split_key(home)[0]], [f"service:{name}"])
        runnable = {split_key(folder)[0] for folder in projects.folders}
        for edge in self._edges["READS_ENV"]:
            if self._nodes[edge.source].properties.get("role") != "test":
                self._offer({self._repo(edge.source)} & runnable, _variables([self._nodes[edge.target]]))

    def _environment(self, environment: Environment) -> None:
        name, deployment = environment.name, environment.deployment
        for part in environment.parts:
            repos = {split_key(key)[0] for key in (*part.paths, *part.value_files)}
            if FORMATS[part.format] == Platform.FLAGS:
                self._offer(repos, [FLAGS])
            elif part.format != "projects":
                self._need(repos, [FLAGS, f"environment:{name}"])
                self._offer(
                    (repo for repo in repos if self._listings[repo].is_deployment), [f"environment:{name}"]
                )
        involved = {service.address: self._service(name, service) for service in deployment.services}
        for endpoint in deployment.endpoints:
            hosts = [key for host in (*endpoint.hosts, *endpoint.local_hosts) for key in _host_keys(host)]
            targets = [*endpoint.targets, *(target for rule in endpoint.rules for target in rule.targets)]
            repos = {endpoint.place.repo}.union(*(involved.get(target, ()) for target in targets))
            self._offer(repos, (f"host:{name}:{host}" for host in hosts))
        # What two repositories give one address is one thing, or has to be told apart.
        of_services = {one.rpartition("/")[2] for one in involved} | involved.keys()
        for resource in deployment.resources:
            address = (
                resource.address.rpartition("/")[2]
                if "." in resource.address and resource.type.islower()
                else resource.address
            )
            kind = "address" if address in of_services else "resource"
            self._offer([resource.place.repo], [f"{kind}:{name}:{address}"], also_need=True)
            if resource.type in ("Secret", "ConfigMap"):
                self._offer([resource.place.repo], [f"stored:{name}:{resource.name}"])
        for stored in deployment.stored:
            self._offer(
                [stored.reference.place.repo], [f"stored:{name}:{stored.reference.name.rpartition('/')[2]}"]
            )
        for missing in deployment.missing:
            self._need(
                involved.get(missing.service, ()), [f"stored:{name}:{missing.resource.rpartition('/')[2]}"]
            )

    def _service(self, environment: str, service: Service) -> set[str]:
        """Gives the repositories that have a part in it, each of which has its names."""
        id = service_id(environment, service.address)
        settings = self._settings[id]
        sources = {str(folder.properties["repo"]) for folder in self._built_from[id]}
        repos = sources | service.repos()
        if len(repos) > 1:
            self._offer(repos, [f"part:{environment}:{service.address}"], also_need=True)
        self._offer([service.place.repo], [f"address:{environment}:{service.address}"], also_need=True)
        known_as = [service.name, *service.registered_names, *service.identifiers]
        self._offer(repos, (f"host:{environment}:{key}" for name in known_as for key in _host_keys(name)))
        hosts = {key for other in self._depends_on[id] for key in _host_keys(str(other.properties["name"]))}
        hosts.update(*(self._literals[repo] for repo in sources))
        hosts.update(
            *(
                _hosts_in(str(one.properties.get("value", "")), str(one.properties["name"]))
                for one in settings
            )
        )
        self._need(repos, (f"host:{environment}:{host}" for host in hosts))
        references = [
            *(one for setting in service.settings for one in setting.references),
            *(one.reference for one in service.intakes),
        ]
        self._need(repos, (f"stored:{environment}:{one.name.rpartition('/')[2]}" for one in references))
        self._need(repos, [f"environment:{environment}", f"service:{service.name}", FLAGS])
        for container in service.containers:
            if container.context:
                self._offer([split_key(container.context)[0]], _project_names(image_name(container), False))
            elif not images.classify(container.image) and not images.is_telemetry(container.image):
                variables = () if id in self._known_by_name else _variables(settings)
                self._need(repos - sources or repos, (*_wanted_projects(service, container), *variables))
        return repos

    def _routes(self) -> None:
        """An operation that nothing serves, in a repository with routes, is in a client's copy of a file."""
        routes = [
            node
            for node in self._joined.graph.labelled("Route")
            if node.properties["kind"] == "http" and node.properties.get("role") != "test"
        ]
        handled = {edge.target for edge in self._edges["HANDLES"]}
        serving = {route.properties["repo"] for route in routes if route.id in handled}
        projects = {file_id(file.file): file.project for file in self._contributions.of(ROUTES)}
        for route in routes:
            repo, method, path = (str(route.properties[key]) for key in ("repo", "method", "template"))
            if route.id in handled or repo not in serving:
                self._offer([repo], served_names(method, path, projects.get(route.owner, repo)))

    def _requests(self) -> None:
        """Of a request that a route of its own repository serves, nothing is needed."""
        served = {
            (edge.source, edge.properties.get("line"))
            for edge in self._edges["REQUESTS"]
            if self._repo(edge.source) == self._repo(edge.target)
            and edge.properties["confidence"] != "ambiguous"
        }
        for request in self._contributions.of(REQUESTS):
            sender = request.sender
            if (sender.id, sender.place.line) not in served:
                url = "".join(part if isinstance(part, str) else HOLE for part in request.url)
                path = re.sub(r"^[^/]*//[^/]*|[?#].*", "", url)
                self._need([sender.place.repo], requested_names(request.method, path))
        for document in self._contributions.of(DOCUMENTS):
            fields = (one.field for definition in document.definitions for one in definition.selection.inner)
            self._need([document.place.repo], (f"graphql:{key_of(field)}" for field in fields if field))

    def _wire(self) -> None:
        for type, edges in self._edges.items():
            for edge in edges if type not in _WITHIN_CODE else ():
                target, repo = self._nodes[edge.target], self._repo(edge.source)
                name, kind = str(target.properties["name"]).lower(), target.properties.get("kind")
                if target.label == "Topic":
                    side = self._offer if type == "CONSUMES" else self._need
                    side([repo], [f"topic:{name}"])
                elif target.label == "Table" and type != "OWNS":
                    # A model with no migration stands for any other repository's table of that name.
                    is_model = target.properties.get("path") == self._nodes[edge.source].properties.get(
                        "path"
                    )
                    self._need([repo] * (repo != self._repo(edge.target) or is_model), [f"table:{name}"])
                elif target.label == "Flag" and type == "CHECKS_FLAG":
                    self._need([repo], [FLAGS])
                elif target.label == "Route" and kind == "rpc":
                    self._need([repo], [f"rpc:{name.partition('/')[0]}"])
                    self._offer([repo] * (type != "REQUESTS"), [f"rpc:{name.partition('/')[0]}"])
                elif target.label == "Route" and kind == "graphql" and type != "REQUESTS":
                    self._offer([repo], [f"graphql:{key_of(name.rpartition('.')[2])}"])
        for node in self._joined.graph.labelled("Table"):
            self._offer([self._repo(node.id)], [f"table:{str(node.properties['name']).lower()}"])


def _short(names: set[str]) -> frozenset[str]:
    return frozenset(name[:_LONGEST] for name in names if not name.endswith(":") or name == FLAGS)


def _project_names(name: str, suffix: bool) -> list[str]:
    return [f"project:{core}" for core in cores_of(name, suffix)]


def _wanted_projects(service: Service, container: Container) -> list[str]:
    image = image_name(container)
    own = service.name if container.role == "main" else container.name
    return _project_names(image, True) + _project_names(own, not image)


def _variables(nodes: Iterable[Node]) -> list[str]:
    names = (str(node.properties["name"]) for node in nodes)
    return [f"variable:{name}" for name in names if not READ_BY_LIBRARIES.fullmatch(name)]


def _hosts_in(text: str, name: str) -> Iterator[str]:
    return (key for address in addresses_in(text, name) for key in _host_keys(address.host))


def _host_keys(host: str) -> list[str]:
    """A name in a cluster goes by its first label, however it is qualified."""
    labels = unnamed(host).lower().split(".")
    is_inner = len(labels) < 3 or not {"svc", "local", "internal"}.isdisjoint(labels)
    return [".".join(labels), *(cores_of(labels[0], False) if is_inner else ())]
