"""What a change reaches, summed up by the services that run it, or else by folder."""

import posixpath
from collections import Counter

import numpy as np

from graph_model.adjacency import NONE, Numbers
from query.impact.answer import Folder, Service
from query.impact.arrays import looked_up
from query.impact.network import Network, Steps
from query.impact.spread import Spread


def running_services(
    spread: Spread, reached: Numbers, entries: Numbers, chosen: list[str], limit: int
) -> list[Service]:
    """Those of the chosen environments, the nearest first. `limit` is that of the answer's entry points."""
    if not chosen:
        return []
    network, nodes = spread.network, spread.network.nodes
    code = reached[network.is_code(reached) & ~nodes.role.among(reached, "test")]
    files = network.files(code)
    # A route is served where its handler runs, which need not be where it is declared.
    served = network.files(_handlers(network, entries))
    running = _running(network, files)
    deployed = np.union1d(running.node, reached[nodes.label.among(reached, "Service")])
    deployed = deployed[nodes.environment.among(deployed, *chosen)]
    services = []
    names = nodes.name.codes[deployed]
    for code_of_name in np.unique(names).tolist():
        copies = deployed[names == code_of_name]
        own_files = running.origin[np.isin(running.node, copies)]
        own_code = code[np.isin(files, own_files)]
        depth = spread.depth[np.append(own_code, copies[np.isin(copies, reached)])].min()
        environments = set(map(nodes.environment.of, copies.tolist()))
        is_served = np.isin(served, own_files)
        listed = entries[: limit or None][is_served[: limit or None]]
        services.append(
            Service(
                nodes.name.values[code_of_name],
                [environment for environment in chosen if environment in environments],
                int(depth),
                int((spread.before[own_code] != NONE).sum()),
                list(map(nodes.id, listed.tolist())),
                int(is_served.sum()),
            )
        )
    return sorted(services, key=lambda service: (service.depth, service.name))


def folders(network: Network, affected: Numbers) -> list[Folder]:
    """Of the code that no service is known to run, the fullest first."""
    nodes, code = network.nodes, affected[network.is_code(affected)]
    files = network.files(code)
    code = code[~np.isin(files, _running(network, files).origin)]
    counts = Counter(
        (nodes.repo.of(node), posixpath.dirname(nodes.path.of(node) or "")) for node in code.tolist()
    )
    return [Folder(repo, folder or ".", count) for (repo, folder), count in counts.most_common()]


def _running(network: Network, files: Numbers) -> Steps:
    return network.steps(np.setdiff1d(files, [NONE]), network.ways(outward=["RUNS_IN"]))


def _handlers(network: Network, routes: Numbers) -> Numbers:
    """One for each route that has any. Other entry points stand for themselves."""
    steps = network.steps(routes, network.ways(["HANDLES"]))
    handlers = looked_up(routes, steps.origin, steps.node)
    return np.where(handlers == NONE, routes, handlers)
