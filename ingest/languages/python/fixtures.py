"""The pytest fixture that a parameter names."""

from graph_model import expressions as ex
from graph_model.tree import folders_above
from ingest.resolve.resolver import Resolver
from ingest.resolve.units import Body


def fixture_for(resolver: Resolver, body: Body, name: str) -> Body | None:
    """The nearest: in its class or file, and then in each conftest.py above it."""
    if not body.has("test"):
        return None
    holders = [Body(body.unit, index) for index in body.unit.enclosing(body.facts.parent)]
    conftests = (resolver.unit_of(f"{folder}/conftest.py") for folder in folders_above(body.unit.file))
    holders += [Body(conftest, 0) for conftest in conftests if conftest]
    for holder in holders:
        for slot in holder.unit.slots(holder.scope, name):
            value = slot.binding.value
            if (
                isinstance(value, ex.Defined)
                and (found := Body(holder.unit, value.scope)) != body
                and found.has("test")
            ):
                return found
    return None
