"""Channels, which a service's configuration binds to topics."""

import re

from ingest.link.deployment import Deployed
from ingest.link.deployment.names import relax
from ingest.link.wire.messaging.records import Name, TopicUse
from ingest.resolve.flow import Env


def configured(deployed: Deployed | None, variable: Env) -> str | None:
    """A variable's value in a service, or that of a key of its files, or else the default."""
    if deployed is not None and (setting := deployed.setting(variable.name, variable.relaxed)):
        return setting.value or None
    derived = deployed.derived if deployed and variable.relaxed else ()
    values = (entry.value for entry in derived if relax(entry.key) == relax(variable.name))
    return next(values, variable.default or None)


def destinations(use: TopicUse, deployed: Deployed | None) -> list[Name]:
    """A channel with no destination has a topic of its own name."""

    def value(key: str) -> str | None:
        return configured(deployed, Env(key, None, True))

    if len(use.topic) != 1 or not isinstance(channel := use.topic[0], str):
        return [use.topic]
    functions = value("spring.cloud.function.definition") or value("spring.cloud.stream.function.definition")
    function, _, side = channel.rpartition("-")[0].rpartition("-")
    # Composed functions share the channels of `a|b`: the first has the input, and the last the output.
    chains = [re.split(r"\s*[|,]\s*", chain.strip()) for chain in (functions or "").split(";")]
    chain = next((chain for chain in chains if function in chain), None)
    if chain and chain[1:] and use.needs_setting:
        if function != chain[0 if side == "in" else -1]:
            return []
        channel = "".join(chain) + channel.removeprefix(function)
    alias = value(f"spring.cloud.stream.function.bindings.{channel}")
    destination = value(use.setting.replace("{}", alias or channel))
    if use.needs_setting and not (destination or alias or chain):
        return []
    return [(name.strip(),) for name in (destination or alias or channel).split(",")]
