"""Topics, with the code that publishes to them and consumes them.

`topic_uses` and `streams` find those that a text names, and `topics` joins them. `jobs` and `events` find
those that a class or a function stands for, and `messages` joins them.
"""

from graph_model.findings import Finding
from graph_model.graph import Graph
from ingest.link.deployment import Topology
from ingest.link.finders import Contributions
from ingest.link.wire.messaging.events import EVENTS
from ingest.link.wire.messaging.jobs import JOBS
from ingest.link.wire.messaging.messages import link_messages
from ingest.link.wire.messaging.streams import STREAM_FUNCTIONS
from ingest.link.wire.messaging.topic_uses import TOPIC_USES
from ingest.link.wire.messaging.topics import link_topics

MESSAGING_FINDERS = (TOPIC_USES, STREAM_FUNCTIONS, JOBS, EVENTS)


def link_messaging(graph: Graph, topology: Topology, contributions: Contributions) -> list[Finding]:
    link_messages(graph, topology, [*contributions.of(JOBS), *contributions.of(EVENTS)])
    return link_topics(graph, topology, [*contributions.of(TOPIC_USES), *contributions.of(STREAM_FUNCTIONS)])
