"""The shapes of requests, responses and messages, and the properties that hold them on an edge."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from graph_model.graph import Property
from graph_model.place import Place

ROOT = "$"
ITEM = "[]"
# All keys of an `object` are known, and a `map` may have others. The empty type is not known.
JsonType = Literal["", "string", "number", "boolean", "array", "object", "map"]
# Decoding fails without a `required` key. Code counts on a `declared` one, and nothing checks it.
Need = Literal["", "required", "declared", "optional"]
Trait = Literal["ignores_case", "checks_types", "rejects_unknown"]


class Part(msgspec.Struct, frozen=True, array_like=True):
    path: str  # ROOT, `status`, `items[]` or `items[].sku`.
    type: JsonType = ""
    symbol: str = ""  # The id of the field that declares it.
    need: Need = ""
    reads: tuple[Place, ...] = ()  # Those that were followed from the decoding.


class Shape(msgspec.Struct, frozen=True, array_like=True):
    parts: tuple[Part, ...]
    traits: tuple[Trait, ...] = ()  # Of the decoder.


class Payload(msgspec.Struct, frozen=True, array_like=True):
    """What one side of a route or a topic writes, and what it expects of the other."""

    sends: Shape | None = None
    expects: Shape | None = None


NO_PAYLOAD = Payload()


def below(path: str, key: str) -> str:
    return key if path == ROOT else path + key if key == ITEM else f"{path}.{key}"


def parent_of(path: str) -> str:
    return (path.removesuffix(ITEM) if path.endswith(ITEM) else path.rpartition(".")[0]) or ROOT


def as_properties(payload: Payload) -> dict[str, Property]:
    properties: dict[str, Property] = {}
    for side, shape in (("sends", payload.sends), ("expects", payload.expects)):
        if shape:
            properties[side] = [part.path for part in shape.parts]
            properties[f"{side}_types"] = [str(part.type) for part in shape.parts]
            properties[f"{side}_fields"] = [part.symbol for part in shape.parts]
    if shape := payload.expects:
        properties["expects_needs"] = [str(part.need) for part in shape.parts]
        if reads := [f"{part.path} {at.file}:{at.line}" for part in shape.parts for at in part.reads]:
            properties["reads"] = reads
        if shape.traits:
            properties["decoder"] = list(map(str, shape.traits))
    return properties


def shape_in(properties: Mapping[str, Any], side: str) -> Shape | None:
    """`side` is `sends` or `expects`."""
    if side not in properties:
        return None
    columns = [properties[side], properties[f"{side}_types"], properties[f"{side}_fields"]]
    if side == "sends":
        return Shape(tuple(map(Part, *columns)))
    reads: dict[str, list[Place]] = {path: [] for path in properties[side]}
    for entry in properties.get("reads", ()):
        path, _, place = entry.partition(" ")
        file, _, line = place.rpartition(":")
        reads[path].append(Place(file, int(line)))
    parts = map(Part, *columns, properties["expects_needs"], map(tuple, reads.values()))
    return Shape(tuple(parts), tuple(properties.get("decoder", ())))
