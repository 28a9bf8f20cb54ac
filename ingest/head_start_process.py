"""What the process that writes ahead of linking does."""

import gc
import os
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from cypher.fast_import import skip_driver_extras
from embedding.document import Document
from graph_model.errors import KgError
from graph_model.graph import Node

if TYPE_CHECKING:
    from cypher.search_index import Space


class Written(NamedTuple):
    elements: dict[str, str]
    space: "Space | None"


def write_ahead(parent: Connection) -> None:
    """Takes a warrant, the nodes, and the documents to train on and embed.

    Sends the name of each task, and last what was written. The parent meets any failure again itself.
    """
    # Threads of these libraries would spin on the cores that the linker and the server need.
    os.environ.update(OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    gc.disable()
    skip_driver_extras()
    from cypher.channel import Channel
    from cypher.store import Store
    from cypher.writer import Writer
    from ingest import search_index

    named = set()

    def progress(task: str, done: int = 0, total: int = 0) -> None:
        if task not in named:
            named.add(task)
            parent.send(task)

    warrant = parent.recv()
    nodes = [Node(**fields) for fields in msgspec.msgpack.decode(parent.recv_bytes())]
    encoded = parent.recv_bytes()
    with suppress(KgError), closing(Channel(warrant.address)) as channel:
        store = Store(channel, warrant.workspace, warrant.server_version)
        writer = Writer(store, progress, token=warrant.token)
        writer.replace_nodes({node.owner for node in nodes}, nodes)
        del nodes  # The documents take their room.
        documents = msgspec.msgpack.decode(encoded, type=list[Document])
        del encoded
        parent.send(Written(writer.element_ids, search_index.start(writer, documents, progress)))
