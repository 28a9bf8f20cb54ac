"""What a page shows. Every string is plain text."""

from typing import Literal

import msgspec

Mark = Literal["changed", "error", "warning"]


class Row(msgspec.Struct, frozen=True, omit_defaults=True):
    label: str
    values: tuple[str, ...] = ()  # One for each column, if its section has any.
    places: tuple[str, ...] = ()  # Likewise.
    node: str | None = None  # The id of the node that a click on the label selects.
    url: str | None = None  # Of its place.


class Section(msgspec.Struct, omit_defaults=True):
    """A part of the side panel. One without rows is left out."""

    title: str
    rows: list[Row]
    columns: list[str] = []
    searched: bool = False  # Find looks at its rows' labels.
    folded: bool = False  # It starts closed if it is long.


class Node(msgspec.Struct, omit_defaults=True):
    id: str  # The same in every view, so that it stays selected.
    name: str
    kind: str  # Chooses its shape and colour, in script/shapes.js.
    caption: str = ""  # Drawn under the name.
    mark: Mark | None = None
    home: str = ""  # A group that is always drawn around it.
    folds: list[str] = []  # Groups within that, the outermost first, which are drawn only to save room.
    teams: list[str] = []
    sections: list[Section] = []  # What it leads to is listed after the first.


class Arrow(msgspec.Struct, omit_defaults=True):
    source: str
    target: str
    rows: list[Row] = []  # Its evidence.
    remark: str = ""
    dashed: bool = False
    mark: Mark | None = None
    terms: list[str] = []  # By which Find finds its source.


class View(msgspec.Struct, omit_defaults=True):
    name: str  # Empty for a page that has no switch.
    nodes: list[Node]
    arrows: list[Arrow]
    summary: list[str] = []  # With the caveats and the sections, the panel while nothing is selected.
    caveats: list[str] = []
    sections: list[Section] = []
    aside: list[str] = []  # Outermost folds whose arrows are drawn only around a chosen node.


class Words(msgspec.Struct):
    forward: str  # The heading of what a node's arrows lead to.
    backward: str
    switch: str = "Environment"


class Legend(msgspec.Struct):
    arrow: str
    dashed: str = "not certain"
    changed: str = "changed"
    error: str = "breaks"
    warning: str = "may break"


class Page(msgspec.Struct, omit_defaults=True):
    title: str
    views: list[View]
    words: Words
    legend: Legend
    start: dict[str, str] = {}  # The state in which it opens. See script/state.js.
    leads_to_change: bool = False  # A selected node is always drawn with all that its arrows lead to.
