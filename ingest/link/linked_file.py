"""All that linking one file gave, and what it read."""

from typing import Any

import msgspec

from graph_model.graph import Graph
from graph_model.place import Problem
from ingest.link.roles import Judgement
from ingest.resolve.index import Entry


class Output(msgspec.Struct, gc=False):
    """Of one phase."""

    entries: list[Entry] = []
    contributed: dict[str, list[Any]] = {}  # By each finder that found something.
    problems: list[Problem] = []
    failures: list[str] = []


NO_OUTPUT = Output()


class LinkedFile(msgspec.Struct):
    outputs: list[Output]
    judgement: Judgement
    graph: Graph = msgspec.field(default_factory=Graph)  # Its nodes, and the edges that start at them.
    # Edges from another file's symbols, such as a method that this file adds to a class.
    lent: Graph = msgspec.field(default_factory=Graph)
    guessed_calls: list[int] = []
    keys_read: bytes = b""  # As 32-bit numbers.
