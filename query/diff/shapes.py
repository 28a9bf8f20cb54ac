"""Where what one side writes does not fit what the other expects."""

from typing import Literal, NamedTuple

from graph_model.payloads import ITEM, ROOT, Part, Shape, parent_of

_URGENCY = {"": 0, "optional": 0, "declared": 1, "required": 2}


class Misfit(NamedTuple):
    fault: Literal["missing", "retyped", "unknown"]  # An `unknown` key is sent and not expected.
    part: Part  # The reader's, or for an unknown key the writer's.
    sent: Part = Part("")  # The writer's, for one that is retyped.


class Fit:
    """A serializer's naming may be set where kg does not look, so `order_id` passes for `orderId`.

    With the `earlier` fit of the same sides, the keys that were spelled alike then must be so still.
    """

    def __init__(self, sent: Shape, expected: Shape, earlier: "Fit | None" = None) -> None:
        self.sent = {loose(part.path): part for part in sent.parts}
        self.expected = {loose(part.path): part for part in expected.parts}
        self.traits = expected.traits
        shared = self.sent.keys() & self.expected.keys()
        self._alike = {
            key for key in shared if self._spelling(self.sent[key]) == self._spelling(self.expected[key])
        }
        self.matched = shared - ((earlier._alike - self._alike) if earlier else set())

    def new_misfits(self, *others: "Fit") -> list[Misfit]:
        """Those that no other fit has, or has with a lesser need."""
        known = [other._misfits() for other in others]
        return [
            misfit
            for key, misfit in self._misfits().items()
            if all(
                key not in one or _URGENCY[one[key].part.need] < _URGENCY[misfit.part.need] for one in known
            )
        ]

    def _misfits(self) -> dict[tuple[str, str], Misfit]:
        """By fault and loose path. What is inside a part that does not fit is left out."""
        misfits = []
        for key, part in self.expected.items():
            if key in self.matched:
                types = [type.replace("map", "object") for type in (self.sent[key].type, part.type)]
                if all(types) and types[0] != types[1]:
                    misfits.append(Misfit("retyped", part, self.sent[key]))
            elif self._is_closed(self.sent, key):
                misfits.append(Misfit("missing", part))
        for key, part in self.sent.items():
            if key not in self.matched and self._is_closed(self.expected, key):
                misfits.append(Misfit("unknown", part))
        return {(misfit.fault, loose(misfit.part.path)): misfit for misfit in misfits}

    def _is_closed(self, parts: dict[str, Part], key: str) -> bool:
        """Whether a side's keys are all known at this key's level."""
        parent = parent_of(key)
        return not key.endswith(ITEM) and parent in self.matched and parts[parent].type == "object"

    def _spelling(self, part: Part) -> str:
        key = part.path.rpartition(".")[2]
        return key.lower() if "ignores_case" in self.traits else key


def loose(path: str) -> str:
    """A leading `_` is kept, since `_id` often stands beside `id`."""
    keys = path.lower().split(".")
    return ".".join(key[:1] + key[1:].replace("_", "").replace("-", "") for key in keys)


def successor(gone: str, old: dict[str, Part], new: dict[str, Part]) -> Part | None:
    """What one side has in place of a part: the same field under another key, or its only new key there."""
    if gone not in old or gone == ROOT:
        return None
    if gone in new:
        return new[gone] if new[gone].path != old[gone].path else None
    added, removed = (
        [part for key, part in ours.items() if key not in theirs and parent_of(key) == parent_of(gone)]
        for ours, theirs in ((new, old), (old, new))
    )
    same_field = [part for part in added if part.symbol and part.symbol == old[gone].symbol]
    is_swap = len(added) == len(removed) == 1 and added[0].type == old[gone].type
    return same_field[0] if same_field else added[0] if is_swap else None
