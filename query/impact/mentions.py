"""What kg could not read, and that may use something that a change reaches."""

import re

import numpy as np

from graph_model.adjacency import WHOLE, Nodes, Numbers
from graph_model.unseen import Scope
from graph_model.unseen_terms import NEEDS, OTHERS
from query.impact.answer import Service
from query.impact.spread import Spread
from query.impact.subject import Subject
from query.unseen import UnseenItem

_SETTING = re.compile(
    r"(?i:(config\w*|settings)(/\w+)?\.\w+:(\w+\.)?|:\w*(config|settings)\.)[A-Z][A-Z\d_]+$"
)


def unseen_users(subject: Subject, nodes: Nodes, changed: Numbers, reached: Numbers) -> list[UnseenItem]:
    symbols = reached[nodes.label.among(reached, "Symbol") & ~nodes.role.among(reached, "test")]
    variables = changed[nodes.label.among(changed, "EnvVar")]
    deployed = reached[nodes.label.among(reached, "Service", "Resource", "Setting")]
    scope = Scope(
        environments=tuple({nodes.environment.of(node) for node in deployed.tolist()} - {None}),
        routes=_ids(nodes, reached[nodes.label.among(reached, "Route")]),
        names=(*_names(nodes, symbols), *_names(nodes, variables)),
        symbols=_ids(nodes, symbols),
    )
    # What seems to be at the top of a broken file may be in a function that was lost with its callers.
    files = np.setdiff1d(reached[nodes.label.among(reached, "File")], changed)
    broken = subject.broken_files() if len(files) else {}
    return [*subject.unseen(scope), *(broken[id] for id in _ids(nodes, files) if id in broken)]


def unseen_services(
    subject: Subject, nodes: Nodes, reached: Numbers, services: list[Service], chosen: list[str]
) -> list[UnseenItem]:
    """What may deploy the reached code in the environments where no service is known to run it.

    `services` are those that run it in any environment.
    """
    is_code = nodes.label.among(reached, "Symbol") & nodes.role.among(reached, "production")
    running = {name for service in services for name in service.environments}
    elsewhere = tuple(name for name in chosen if name not in running)
    scope = Scope(elsewhere, (OTHERS, *(service.name for service in services)), (NEEDS,))
    return subject.unseen(scope) if is_code.any() and elsewhere else []


def unread_settings(spread: Spread, changed: Numbers, reached: Numbers) -> list[str]:
    """A note on the changed constants of a settings module or class that nothing is seen to use."""
    nodes = spread.network.nodes
    unused = changed[~np.isin(changed, spread.before[reached])]
    names = [nodes.name.of(node) for node in unused.tolist() if _SETTING.search(nodes.id(node))]
    named = ", ".join(names[:3]) + " and more" * (len(names) > 3)
    return [f"No code that kg read uses {named}. A library may read a setting by its name."] if names else []


def _names(nodes: Nodes, numbers: Numbers) -> list[str]:
    return [nodes.name.values[code] for code in set(nodes.name.codes.take(numbers).tolist())]


def _ids(nodes: Nodes, numbers: Numbers) -> tuple[str, ...]:
    """As `Nodes.id` gives them, with one pass over the arrays."""
    stems = map(nodes.stem.values.__getitem__, nodes.stem.codes.take(numbers).tolist())
    titles = map(nodes.title.__getitem__, numbers.tolist())
    return tuple(
        stem[:-1] if stem[-1:] == WHOLE else stem + title for stem, title in zip(stems, titles, strict=True)
    )
