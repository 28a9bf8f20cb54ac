"""What comes out of a list, a map or another outside container whose contents are known."""

from ingest.resolve.rules import Rules, Yield
from ingest.resolve.values import External, Listed, Values, union


def as_container(listed: Listed, semantics: Rules) -> External:
    return holding(union(listed.items), semantics)


def holding(elements: Values, semantics: Rules) -> External:
    return External(semantics.literal_types.get("list", "list") + "()", (elements,))


def looped(container: External, semantics: Rules) -> Values:
    arguments = container.arguments
    if len(arguments) == 2:
        return _view(arguments, semantics.looping_over_map)
    return arguments[0] if arguments else ()


def yielded(method: External, what: Yield, mapped: Values, semantics: Rules) -> Values:
    """The result of calling a method of a container."""
    arguments = method.arguments
    container = method.path.rpartition(".")[0]
    if what == "element":
        return arguments[-1]
    if what == "same":
        return (External(container, arguments),)
    if what == "mapped":
        return (External(container, (mapped,)),)
    return (holding(_view(arguments, what), semantics),)


def _view(arguments: tuple[Values, ...], what: str) -> Values:
    keys = arguments[0] if len(arguments) == 2 else ()
    if what == "pairs":
        return (Listed((keys, arguments[-1])),)
    return keys if what == "keys" else arguments[-1]
