"""Fields on which the two sides of a request, a response or a message agreed, and no longer do."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, cast

from msgspec.structs import replace

from graph_model.graph import Edge
from graph_model.payloads import ROOT, Part, Shape, shape_in
from graph_model.place import Place
from query.diff.answer import Break, How, Order, User
from query.diff.comparison import Comparison
from query.diff.order import ordered, services_of
from query.diff.payload_reads import reads_of
from query.diff.shapes import Fit, Misfit, loose, successor
from query.diff.version import Version, file_of, is_exact, text

_SERVERS = ("HANDLES", "SPECIFIES")
# For each thing that crosses, the edges of its writers and of its readers.
_DIRECTIONS = {
    "request": (("REQUESTS",), _SERVERS),
    "response": (_SERVERS, ("REQUESTS",)),
    "message": (("PUBLISHES",), ("CONSUMES",)),
}


class _Side(NamedTuple):
    edge: Edge  # After the change.
    old: Shape
    new: Shape

    @property
    def is_changed(self) -> bool:
        return _outline(self.old) != _outline(self.new)


def _outline(shape: Shape) -> list[tuple[str, str, str]]:
    return [(part.path, part.type, part.need) for part in shape.parts]


def payload_breaks(comparison: Comparison) -> Iterator[Break]:
    """What one field does to all the pairs that it is in is one break, named for the surest."""
    groups: dict[tuple[str, ...], list[Break]] = {}
    for pair in _pairs(comparison):
        for one in pair.breaks():
            key = (one.id, pair.what, one.change) if one.id.startswith("sym:") else (one.name,)
            groups.setdefault(key, []).append(one)
    for group in groups.values():
        first = min(group, key=lambda one: (one.level, len(one.name)))
        others = len({one.name for one in group}) - 1
        message = first.message + f" The same holds in {others} more." * bool(others)
        yield replace(first, message=message, users=[user for one in group for user in one.users])


def payload_orders(comparison: Comparison) -> Iterator[Order]:
    return (order for pair in _pairs(comparison) for order in pair.orders())


def _pairs(comparison: Comparison) -> Iterator["_Pair"]:
    for what, (writing, reading) in _DIRECTIONS.items():
        for target in sorted({edge.target for edge in comparison.later_edges(*writing, *reading)}):
            writers = list(_sides(comparison, target, writing, "sends"))
            for reader in _sides(comparison, target, reading, "expects") if writers else ():
                for writer in writers:
                    if writer.is_changed or reader.is_changed:
                        yield _Pair(comparison, what, writer, reader, writers)


def _sides(comparison: Comparison, target: str, types: tuple[str, ...], side: str) -> Iterator[_Side]:
    """Those whose shape is known before and after. A function may have been renamed or moved."""
    earlier, later = (version.incoming(target, *types) for version in (comparison.before, comparison.after))
    for edge in later:
        twins = [old for old in earlier if old.source == edge.source] or [
            old for old in earlier if old.type == edge.type and old.source not in comparison.after.nodes
        ]
        old = shape_in(twins[0].properties, side) if len(twins) == 1 else None
        if old and (new := shape_in(edge.properties, side)):
            yield _Side(edge, old, new)


class _Pair:
    def __init__(
        self, comparison: Comparison, what: str, writer: _Side, reader: _Side, writers: list[_Side]
    ) -> None:
        self._comparison, self._after = comparison, comparison.after
        self.what, self._writer, self._reader, self._writers = what, writer, reader, writers
        self._target = self._after.nodes[reader.edge.target]
        self._old = Fit(writer.old, reader.old)
        self._new = Fit(writer.new, reader.new, self._old)

    def breaks(self) -> Iterator[Break]:
        for misfit in self._new.new_misfits(self._old):
            if (one := self._break(misfit)) and one.users:
                yield one

    def orders(self) -> Iterator[Order]:
        """While one side is deployed and the other is not, an old shape meets a new one."""
        writer, reader = self._writer, self._reader
        for first, then, fit, version in (
            (writer, reader, Fit(writer.old, reader.new, self._old), self._after),
            (reader, writer, Fit(writer.new, reader.old, self._old), self._comparison.before),
        ):
            misfits = fit.new_misfits(self._old, self._new)
            for misfit in (misfit for misfit in misfits if self._is_fatal(misfit, fit, version)):
                earlier, later = (services_of(self._after, [side.edge]) for side in (first, then))
                yield from ordered(earlier, later, f"{misfit.part.path} changes in {self._subject}")

    def _is_fatal(self, misfit: Misfit, fit: Fit, version: Version) -> bool:
        if misfit.fault == "unknown":
            return "rejects_unknown" in fit.traits
        key, part = loose(misfit.part.path), misfit.part
        is_counted_on = part.need == "declared" or key in self._old.matched or self._former(key) is not None
        is_read = (
            is_counted_on and part.need != "optional" and bool(reads_of(version, self._reader.edge, part))
        )
        return part.need == "required" or is_read

    @property
    def _subject(self) -> str:
        name = text(self._target, "name")
        return f"the messages of {name}" if self.what == "message" else f"the {self.what} of {name}"

    def _break(self, misfit: Misfit) -> Break | None:
        key = loose(misfit.part.path)
        if misfit.fault == "unknown":
            return self._unexpected(misfit.part, key)
        if misfit.fault == "retyped":
            return self._retyped(misfit, key)
        if key in self._old.matched and self._new.sent.get(key) != self._old.sent[key]:
            return self._no_longer_sent(misfit.part, key)
        return self._newly_expected(misfit.part, key)

    def _no_longer_sent(self, part: Part, key: str) -> Break | None:
        gone, renamed = self._old.sent[key], successor(key, self._old.sent, self._new.sent)
        # A client may choose to leave out what a server can do without.
        if self.what == "request" and not renamed and part.need == "optional":
            return None
        is_sure = part.need in ("required", "declared") or bool(renamed)
        users = self._readers(part, is_sure or (self.what != "request" and part.need != "optional"))
        if part.need == "required":
            users += [self._sender(True)] if self.what == "request" else self._decoder(users)
        if renamed:
            return self._told(gone, "renamed", f"is now sent as {renamed.path}, and is still read", users)
        return self._told(gone, "removed", "is no longer sent, and is still needed", users)

    def _newly_expected(self, part: Part, key: str) -> Break | None:
        former = self._former(key)
        if not former and part.need not in ("required", "declared"):
            return None
        is_required, readers = part.need == "required", self._readers(part, True)
        is_sure = is_required or any(user.level == "error" for user in readers)
        if not former and not is_required:
            # An error's body, or another publisher's message, may have it.
            is_elsewhere = any(key in map(loose, (p.path for p in side.new.parts)) for side in self._writers)
            is_sure &= not is_elsewhere and (self.what != "response" or bool(part.symbol))
        if self.what == "response":
            users = self._readers(part, is_sure) or self._decoder([]) * is_required
        else:
            users = [self._sender(is_sure)] * (is_required or bool(readers))
        if former:
            return self._told(former, "renamed", f"is now read as {part.path}, and is not sent so", users)
        return self._told(part, "added", "is now needed, and is not sent", users)

    def _former(self, key: str) -> Part | None:
        """The part that the reader has renamed to this key."""
        old, new = self._old.expected, self._new.expected
        renamed = (
            gone for gone in sorted(self._old.matched) if successor(gone, old, new) is new.get(key, False)
        )
        return next((old[gone] for gone in renamed), None)

    def _unexpected(self, part: Part, key: str) -> Break | None:
        old, is_refused = self._old.expected.get(key), "rejects_unknown" in self._new.traits
        if old is None:
            users = [self._sender(True)] * is_refused
            return self._told(part, "added", "is now sent, and its reader refuses unknown keys", users)
        if key in self._new.expected or successor(key, self._old.expected, self._new.expected):
            return None  # It is told as the key that is missing.
        if is_refused:
            return self._told(old, "removed", "is still sent, and is now refused", [self._sender(True)])
        was_used = self.what != "response" and bool(reads_of(self._comparison.before, self._reader.edge, old))
        return self._told(
            old, "removed", "is still sent, and is now ignored", [self._sender(False)] * was_used
        )

    def _retyped(self, misfit: Misfit, key: str) -> Break | None:
        part, old = misfit.part, self._old.expected.get(key)
        is_checked = "checks_types" in self._new.traits
        # Many decoders turn one simple type into another.
        is_sure = is_checked or not {part.type, misfit.sent.type}.isdisjoint(("array", "object", "map"))
        is_decoded = is_checked or part.need == "required"
        users = self._readers(part, is_sure)
        if self.what != "response" and (old is None or old.type != part.type):
            users = [self._sender(is_sure)] * (is_decoded or bool(users))
        elif is_decoded or part.path == ROOT:
            users += self._decoder(users, is_sure)
        return self._told(
            misfit.sent, "changed", f"is sent as {misfit.sent.type}, and read as {part.type}", users
        )

    def _told(self, part: Part, change: How, fault: str, users: list[User]) -> Break:
        subject, name = self._subject, "The body" if part.path == ROOT else part.path
        id = part.symbol or self._target.id
        return Break(
            id, "payload", change, f"{part.path} in {subject}", f"{name} in {subject} {fault}.", users
        )

    @cached_property
    def _is_sure(self) -> bool:
        """A specification gives way to a handler whose own shape is known."""
        edges = (self._writer.edge, self._reader.edge)
        side = "expects" if self.what == "request" else "sends"
        is_overruled = any(edge.type == "SPECIFIES" for edge in edges) and any(
            side in handler.properties for handler in self._after.incoming(self._target.id, "HANDLES")
        )
        return all(map(is_exact, edges)) and not is_overruled

    def _at(self, edge: Edge, is_sure: bool) -> User:
        written = edge.properties if "path" in edge.properties else self._after.nodes[edge.source].properties
        place = Place(file_of(written), cast(int, edge.properties["line"]))
        return self._comparison.user(place, is_sure and self._is_sure)

    def _sender(self, is_sure: bool) -> User:
        return self._at(self._writer.edge, is_sure)

    def _decoder(self, readers: list[User], is_sure: bool = True) -> list[User]:
        """For a field that fails the decoding, though nothing is sure to read it."""
        return (
            [] if any(user.level == "error" for user in readers) else [self._at(self._reader.edge, is_sure)]
        )

    def _readers(self, part: Part, is_sure: bool) -> list[User]:
        return [
            self._comparison.user(place, is_sure and is_of_payload and self._is_sure)
            for place, is_of_payload in reads_of(self._after, self._reader.edge, part).items()
        ]
