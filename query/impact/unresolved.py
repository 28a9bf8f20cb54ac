"""Calls that could not be resolved, and have the name of something that a change reaches."""

import numpy as np

from graph_model.adjacency import NO_LINE, NONE, Mask, Numbers
from graph_model.code import FIELD_KINDS
from query.impact.arrays import looked_up
from query.impact.network import Network, Steps
from query.impact.spread import AMBIGUOUS, Spread
from query.walk import UnresolvedCall

_MOST_POSSIBLE = 200  # Unresolved calls of one name that are followed to find tests.
_MANY_RIVALS = 5  # Symbols of one name that a change does not reach.
_FAMILIES = (
    ("ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts"),
    ("java", "kt"),
    ("c", "h", "cc", "cpp", "hpp", "cxx"),
    ("ex", "exs"),
)
_FAMILY = {extension: family[0] for family in _FAMILIES for extension in family}


def hiding(spread: Spread, reached: Numbers) -> Numbers:
    """Their places in `Network.unresolved`, the nearest first. A caller that is affected hides nothing."""
    network = spread.network
    nodes, calls = network.nodes, network.unresolved
    symbols = reached[nodes.label.among(reached, "Symbol") & ~nodes.role.among(reached, "test")]
    names = nodes.name.codes[symbols]
    found = np.flatnonzero(np.isin(network.called_names, names, kind="table"))
    # An access cannot be a use of a method that only shares a field's name.
    field_names = names[nodes.kind.among(symbols, *FIELD_KINDS)]
    is_access = nodes.kind.among(calls.called[found], "access")
    found = found[~is_access | np.isin(network.called_names[found], field_names, kind="table")]
    found = found[~np.isin(calls.caller[found], reached, kind="table")]
    found = found[_is_in_language(network, found, reached)]
    name, caller = network.called_names[found], calls.caller[found]
    depth = looked_up(name, names, spread.depth[symbols])
    from_last = looked_up(name, names[::-1], np.arange(len(names)))
    is_aside = ~nodes.role.among(caller, "production")
    return found[np.lexsort((from_last, calls.line[found], caller, is_aside, depth))]


def possible(spread: Spread, found: Numbers) -> tuple[Steps, Steps]:
    """A step to each caller from what it may have called: the likely ones, and those that point elsewhere."""
    network = spread.network
    names = network.called_names[found]
    found = found[np.bincount(names)[names] <= _MOST_POSSIBLE]
    called = looked_up(network.called_names[found], network.nodes.name.codes[spread.reached], spread.reached)
    rest = (np.full(len(called), same) for same in (NONE, AMBIGUOUS, NO_LINE))
    steps = Steps(called, network.unresolved.caller[found].astype(np.intp), *rest)
    is_unlikely = _is_of_rival(spread, found)
    return steps.only(~is_unlikely), steps.only(is_unlikely)


def _is_of_rival(spread: Spread, found: Numbers) -> Mask:
    """Whether the caller's imports speak for a rival: a symbol of the same name that is not reached.

    Where each command class has a `call`, the test of one command is no test of the others.
    """
    network = spread.network
    nodes, names = network.nodes, network.called_names[found]
    namesakes = np.flatnonzero(np.isin(nodes.name.codes, names, kind="table"))
    namesakes = namesakes[nodes.label.among(namesakes, "Symbol")]
    is_reached = np.isin(namesakes, spread.reached, kind="table")
    is_base = is_reached & network.ways(outward=["OVERRIDES"])[spread.way[namesakes]]
    callers = names.astype(np.int64) * network.size + network.files(network.unresolved.caller[found])

    def imports(symbols: Numbers) -> Mask:
        """Whether each caller's file imports or holds one of these that has the called name."""
        files, codes = network.files(symbols), nodes.name.codes[symbols].astype(np.int64)
        pairs = np.unique((codes * network.size + files)[files != NONE])
        homes = pairs % network.size
        steps = network.steps(np.unique(homes), network.ways(["IMPORTS"]))
        first, last = (np.searchsorted(steps.origin, homes, side) for side in ("left", "right"))
        importers = [
            pair + steps.node[start:end] for pair, start, end in zip(pairs - homes, first, last, strict=True)
        ]
        return np.isin(callers, np.concatenate([pairs, *importers]))

    rivals = namesakes[~is_reached]
    is_common = np.bincount(nodes.name.codes[rivals], minlength=len(nodes.name.values))[names] >= _MANY_RIVALS
    is_doubted = imports(rivals) | (is_common & ~imports(namesakes[is_base]))
    is_of_rival: Mask = is_doubted & ~imports(namesakes[is_reached & ~is_base])
    return is_of_rival


def described(network: Network, call: int) -> UnresolvedCall:
    nodes, calls = network.nodes, network.unresolved
    caller = calls.caller[call]
    return UnresolvedCall(
        nodes.id(caller),
        nodes.title[caller],
        nodes.repo.of(caller),
        nodes.path.of(caller),
        int(calls.line[call]),
        calls.reason.of(call),
        nodes.name.of(calls.called[call]),
    )


def _is_in_language(network: Network, found: Numbers, reached: Numbers) -> Mask:
    """Whether something reached has the name in the caller's language, or in none."""
    nodes, calls = network.nodes, network.unresolved
    families = {"": 0}

    def family(path: str | None) -> int:
        extension = (path or "").rpartition(".")[2].lower()
        return families.setdefault(_FAMILY.get(extension, extension), len(families))

    names, size = network.called_names[found], len(nodes.name.values)
    namesakes = reached[np.isin(nodes.name.codes[reached], names, kind="table")]
    known = nodes.path.map(namesakes, family, np.intp) * size + nodes.name.codes[namesakes]
    called = nodes.path.map(calls.caller[found], family, np.intp) * size + names
    return np.isin(called, known, kind="table") | np.isin(names, known, kind="table")
