"""The shapes that an OpenAPI operation gives its request and its response."""

from typing import cast

from graph_model.payloads import ITEM, ROOT, JsonType, Need, Part, Payload, Shape, below
from infra_parsers import documents
from infra_parsers.documents import Mapping
from ingest.link.wire.payloads.types import KEY, MAX_DEPTH, MAX_PARTS

_MAX_REFERENCES = 8  # From one to the next.
_MAX_MERGED = 32


def of_operation(document: Mapping, operation: Mapping) -> Payload:
    """As its server has it. Swagger 2 has the body among the parameters."""
    parameters = (_resolved(document, one) for one in documents.sequence(operation, "parameters"))
    body = next((one for one in parameters if one.get("in") == "body"), operation.get("requestBody"))
    responses = documents.mapping(operation, "responses")
    successes = [responses[status] for status in responses if status.startswith("2")]
    answers = (_Schema(document, "writeOnly").of_body(response) for response in successes)
    return Payload(next(filter(None, answers), None), _Schema(document, "readOnly").of_body(body))


def _resolved(document: Mapping, value: object) -> Mapping:
    """Empty for what is in another file."""
    for _ in range(_MAX_REFERENCES):
        if not (reference := documents.text(value, "$ref")):
            return documents.mapping(value)
        steps = (step.replace("~1", "/").replace("~0", "~") for step in reference.split("/")[1:])
        value = documents.mapping(document, *steps) if reference.startswith("#/") else None
    return documents.mapping(None)


class _Schema:
    """Properties that have the mark `left_out` go only in the other direction."""

    def __init__(self, document: Mapping, left_out: str) -> None:
        self._document = document
        self._left_out = left_out
        self._parts: dict[str, Part] = {}

    def of_body(self, body: object) -> Shape | None:
        body = _resolved(self._document, body)
        contents = (one for media, one in documents.mapping(body, "content").items() if "json" in media)
        self._add(documents.mapping(next(contents, body), "schema"), ROOT, "", 0)
        return Shape(tuple(self._parts.values())) if len(self._parts) > 1 else None

    def _add(self, written: object, path: str, need: Need, depth: int) -> None:
        schemas = self._merged(written)
        properties = {str(k): v for one in schemas for k, v in documents.mapping(one, "properties").items()}
        required = {str(key) for one in schemas for key in documents.sequence(one, "required")}
        stated = next(filter(None, (str(documents.text(one, "type")) for one in schemas)), "")
        is_within_limits = depth <= MAX_DEPTH and len(self._parts) < MAX_PARTS
        if properties and is_within_limits:
            is_open = any(not one or "oneOf" in one or "anyOf" in one or _has_more(one) for one in schemas)
            self._parts[path] = Part(path, "map" if is_open else "object", need=need)
            for key, inner in properties.items():
                if KEY.fullmatch(key) and not _is_true(_resolved(self._document, inner), self._left_out):
                    self._add(
                        inner, below(path, key), "required" if key in required else "optional", depth + 1
                    )
        elif stated == "array" and is_within_limits:
            self._parts[path] = Part(path, "array", need=need)
            items = next((one["items"] for one in schemas if "items" in one), None)
            self._add(items, below(path, ITEM), "", depth + 1)
        else:
            type = stated.replace("integer", "number")
            known = cast(JsonType, type if type in ("string", "number", "boolean") else "")
            self._parts[path] = Part(path, known, need=need)

    def _merged(self, written: object) -> list[Mapping]:
        """It with all that its `allOf` lists. An empty one stands for what is not known."""
        merged = [_resolved(self._document, written)]
        for schema in merged:  # It grows meanwhile.
            if len(merged) > _MAX_MERGED:
                return [*merged, documents.mapping(None)]
            merged += (_resolved(self._document, one) for one in documents.sequence(schema, "allOf"))
        return merged


def _has_more(schema: Mapping) -> bool:
    return bool(documents.mapping(schema, "additionalProperties")) or _is_true(schema, "additionalProperties")


def _is_true(schema: Mapping, key: str) -> bool:
    return documents.text(schema, key).lower() == "true"
