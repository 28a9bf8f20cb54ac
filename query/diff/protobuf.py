"""Fields of .proto messages that are gone or changed, and the code that uses them through generated stubs."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from graph_model.graph import Node
from graph_model.ids import file_id, symbol_id
from graph_model.place import Place
from query.diff.answer import Break, How, Order, User
from query.diff.comparison import Comparison
from query.diff.order import ordered, services_of
from query.diff.stub_uses import schema_of, spellings, uses_in
from query.diff.version import Version, is_exact, place_of, text, title

# Types that have one encoding, so that a field may change among them.
_ALIKE = ("u?int(32|64)|bool", "sint(32|64)", "s?fixed32", "s?fixed64", "string|bytes")
_MAX_NESTING = 6


def protobuf_breaks(comparison: Comparison) -> Iterator[Break]:
    """Copies of a .proto give one break."""
    breaks: dict[str, Break] = {}
    for one in (*(change.as_break() for change in _changes(comparison)), *_withdrawn_rpcs(comparison)):
        if known := breaks.get(one.name):
            one = Break(
                known.id, known.kind, known.change, known.name, known.message, known.users + one.users
            )
        breaks[one.name] = one
    return (one for one in breaks.values() if one.users)


def protobuf_orders(comparison: Comparison) -> Iterator[Order]:
    return (order for change in _changes(comparison) for order in change.orders())


def is_proto_field(symbol: Node) -> bool:
    return text(symbol, "language") == "proto" and text(symbol, "kind") == "field"


def _withdrawn_rpcs(comparison: Comparison) -> Iterator[Break]:
    """Those that one copy has lost. Another keeps the route, so its requests are still joined."""
    before, after = comparison.before, comparison.after
    for lost in comparison.lost("SPECIFIES"):
        route, file = after.nodes.get(lost.target), place_of(before.nodes[lost.source]).file
        if route is None or text(route, "kind") != "rpc" or file not in after.tree:
            continue
        copies = [place_of(before.nodes[edge.source]).file for edge in before.incoming(route.id, "SPECIFIES")]
        handlers = (place_of(after.nodes[edge.source]).file for edge in after.incoming(route.id, "HANDLES"))
        is_source = file in (min(copies, key=len), *(_nearest_copy(copies, one) for one in handlers))
        users = [
            comparison.user(place, is_exact(edge))
            for edge in after.incoming(route.id, "REQUESTS")
            for place in after.places(edge)
            if is_source or _nearest_copy(copies, place.file) == file
        ]
        name = text(route, "name")
        yield Break(route.id, "rpc", "removed", name, f"{name} was removed from {Place(file).path}.", users)


def _nearest_copy(copies: list[str], file: str) -> str:
    """The one in a folder that it shares with no other copy. Without such a one, the common copy."""

    def shared(one: str, other: str) -> int:
        return len(posixpath.commonpath([one, other]))

    nearest = max(copies, key=lambda copy: shared(copy, file))
    is_own = all(shared(nearest, other) < shared(nearest, file) for other in copies if other != nearest)
    return nearest if is_own else min(copies, key=len)


def _changes(comparison: Comparison) -> Iterator["_FieldChange"]:
    removed = [(old, None) for old in comparison.removed("Symbol")]
    for old, new in (*removed, *comparison.changed("Symbol")):
        if is_proto_field(old):
            holders = comparison.before.incoming(old.id, "CONTAINS")
            is_same = new is not None and _declared(old) == _declared(new)
            if not is_same and holders[0].source in comparison.after.nodes:
                yield _FieldChange(comparison, old, new, comparison.after.nodes[holders[0].source])


def _declared(field: Node) -> tuple[str, str]:
    """Its type and its number."""
    type, _, number = text(field, "signature").partition(": ")[2].rpartition(" = ")
    return re.sub(r"\boptional |[\w.]*\.", "", type).strip(), number


class _FieldChange:
    def __init__(self, comparison: Comparison, old: Node, new: Node | None, message: Node) -> None:
        self._comparison, self._before, self._after = comparison, comparison.before, comparison.after
        self._old, self._message, self._file = old, message, place_of(old).file
        self._name, (self._type, self._number) = text(old, "name"), _declared(old)
        siblings = (self._after.nodes[edge.target] for edge in self._after.outgoing(message.id, "CONTAINS"))
        added = (field for field in siblings if field.id not in self._before.nodes)
        self._new = new or next((field for field in added if _declared(field)[1] == self._number), None)
        self._is_gone = new is None

    def as_break(self) -> Break:
        name, new = title(self._old), self._new
        change: How
        if new is None:
            change, told = "removed", f"was removed from {place_of(self._old).path}"
        elif self._is_gone:
            change, told = "renamed", f"was renamed to {text(new, 'name')}"
        else:
            change, told = (
                "changed",
                f"was {self._type} = {self._number}, and is {' = '.join(_declared(new))}",
            )
        return Break(self._old.id, "payload", change, name, f"{name} {told}.", list(self._users()))

    def orders(self) -> Iterator[Order]:
        """Who reads a field must stop before its writer does. No order mends a change of its encoding."""
        if self._is_compatible:
            return
        reason = f"{title(self._old)} {'is removed' if self._new is None else 'is encoded anew'}"
        users = {place.file for place in self._uses(self._before)} if self._new is None else set()
        using = {text(service, "name") for file in users for service in self._before.services(file)}
        for route, is_request in self._routes:
            servers, clients = (
                services_of(self._after, self._after.incoming(route, type))
                for type in ("HANDLES", "REQUESTS")
            )
            readers, writers = (servers, clients) if is_request else (clients, servers)
            if self._new:
                yield from (*ordered(servers, clients, reason), *ordered(clients - servers, servers, reason))
            elif not any(self._users()):
                yield from ordered(readers & using, writers, reason)

    @property
    def _is_compatible(self) -> bool:
        """Whether old and new code still understand each other."""
        if self._new is None:
            return False
        type, number = _declared(self._new)
        is_alike = any(re.fullmatch(names, type) and re.fullmatch(names, self._type) for names in _ALIKE)
        return number == self._number and (is_alike or type == self._type)

    def _users(self) -> Iterator[User]:
        is_renumbered = self._new is not None and _declared(self._new)[0] == self._type and not self._is_gone
        for place, is_sure in self._uses(self._after).items():
            copy = _nearest_copy(self._copies, place.file)
            if copy != self._file and (self._is_compatible or not self._is_source or self._is_edited(copy)):
                continue
            # Stubs that are made at each build all get a new number, and only the deployment suffers.
            is_stale = copy != self._file or self._has_stale_stub(place.file)
            if self._is_gone or (is_stale and not self._is_compatible):
                yield self._comparison.user(place, is_sure)
            elif not is_renumbered and not self._comparison.edits.is_new(place):
                yield self._comparison.user(place, is_sure=False)

    @cached_property
    def _copies(self) -> list[str]:
        files = (file for file in self._before.facts if file.endswith(".proto"))
        return [
            f for f in files if any(title(one) == title(self._message) for one in self._before.symbols(f))
        ]

    def _is_edited(self, copy: str) -> bool:
        """Whether another copy never had the field, or has a change of its own."""
        id = symbol_id(copy, title(self._old))
        old, new = (version.nodes.get(id) for version in (self._before, self._after))
        return old is None or new is None or _declared(old) != _declared(new)

    @cached_property
    def _is_source(self) -> bool:
        """Whether it is the copy that the others follow, or a server's own. A client may trim its copy."""
        handlers = (edge for route, _ in self._routes for edge in self._after.incoming(route, "HANDLES"))
        files = (place_of(self._after.nodes[edge.source]).file for edge in handlers)
        return self._file in (
            min(self._copies, key=len),
            *(_nearest_copy(self._copies, file) for file in files),
        )

    def _has_stale_stub(self, file: str) -> bool:
        return bool(self._stubs) and _nearest_copy(self._stubs, file) not in self._comparison.edits.changed

    @cached_property
    def _stubs(self) -> list[str]:
        files = self._comparison.lookups.files_naming(text(self._message, "name"))
        return [file for file in files if _role(self._after, file) == "generated"]

    @cached_property
    def _holders(self) -> set[str]:
        """The ids of its message, and of those that have that one inside."""
        holders = {self._message.id}
        for _ in range(_MAX_NESTING):
            edges = (edge for id in holders for edge in self._before.incoming(id, "REFERENCES"))
            holders |= {
                edge.source for edge in edges if text(self._before.nodes[edge.source], "kind") == "class"
            }
        return holders

    @cached_property
    def _routes(self) -> list[tuple[str, bool]]:
        """The RPCs that carry it, each with whether their request does."""
        routes = set()
        for use in (edge for id in self._holders for edge in self._before.incoming(id, "REFERENCES")):
            name = text(self._before.nodes[use.target], "name")
            halves = text(self._before.nodes[use.source], "signature").partition("returns")[::2]
            for edge in self._before.outgoing(use.source, "SPECIFIES"):
                sides = zip((True, False), halves, strict=True)
                routes |= {(edge.target, side) for side, half in sides if re.search(rf"\b{name}\s*\)", half)}
        return sorted(routes)

    def _uses(self, version: Version) -> dict[Place, bool]:
        """Each with whether it is surely of this message. A doubtful one counts only beside its RPCs."""
        comparison, name = self._comparison, text(self._message, "name")
        parties = {
            edge.source
            for route, _ in self._routes
            for edge in version.incoming(route, "HANDLES", "REQUESTS")
        }
        files = {
            file for spelling in spellings(self._name) for file in comparison.lookups.files_naming(spelling)
        }
        schema, uses = schema_of(self._before), dict[Place, bool]()
        for file in sorted(files.union(comparison.edits.changed) & version.facts.keys()):
            if not file.endswith(".proto") and _role(version, file) not in ("generated", "vendored"):
                for place, message in uses_in(version, schema, file, self._name):
                    code = version.code_at(place)
                    if message == name or (not message and code and code.id in parties):
                        uses[place] = (bool(message) and self._is_unique) or uses.get(place, False)
        return uses

    @cached_property
    def _is_unique(self) -> bool:
        """Whether no other package has a message of its name."""
        packages = {scope.name for copy in self._copies for scope in self._before.facts[copy].scopes}
        return len(packages - {""}) == 1


def _role(version: Version, file: str) -> str:
    return text(version.nodes[file_id(file)], "role")
