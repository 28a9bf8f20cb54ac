"""flagd: a map or a list of flags, whose targeting is JsonLogic."""

import math
from collections.abc import Iterator

from graph_model.deployment import FlagDefinition
from graph_model.place import Place, Problem
from infra_parsers.documents import Mapping, mapping, text
from infra_parsers.flags.values import (
    Shares,
    as_json,
    listed,
    number,
    rollout,
    rule_in_words,
    split_in_words,
    weighted,
)

MARKS = (("variants", "ENABLED"), ("variants", "DISABLED"), ("variants", "defaultVariant", "state"))

_STATES = ("ENABLED", "DISABLED")


def read(file: str, document: Mapping) -> Iterator[FlagDefinition]:
    body = _body(document)
    evaluators = mapping(body, "$evaluators")
    for key, line, flag in _flags(body):
        if text(flag, "state") not in _STATES or not mapping(flag, "variants"):
            continue
        enabled = text(flag, "state") == "ENABLED"
        variants = {str(name): as_json(value) for name, value in mapping(flag, "variants").items()}
        default = str(text(flag, "defaultVariant")) or None
        targeting = _expand(mapping(flag, "targeting") or None, evaluators)
        yield FlagDefinition(
            str(key),
            "flagd",
            Place(file, line),
            enabled,
            variants,
            default if enabled else None,
            rollout(_shares(targeting, default), variants) if enabled else None,
            list(_rules(targeting, default, "")),
            str(text(flag, "description") or text(flag, "metadata", "description")),
        )


def faults(file: str, document: Mapping) -> Iterator[Problem]:
    """What has the shape of a flag and is left out for its state."""
    for key, _, flag in _flags(_body(document)):
        if {"state", "variants"} <= mapping(flag).keys() and text(flag, "state") not in _STATES:
            message = f"{key} is left out: its state must be ENABLED or DISABLED, in capitals"
            yield Problem(Place(file, mapping(flag).line_of("state")), "invalid flag", message)


def _flags(body: Mapping) -> Iterator[tuple[str, int, object]]:
    """Each with its key and its line, from a map or from a list of flags that hold their own keys."""
    by_key, as_list = mapping(body, "flags"), body.get("flags")
    yield from ((key, by_key.line_of(key), flag) for key, flag in by_key.items())
    for flag in as_list if isinstance(as_list, list) else ():
        if key := text(flag, "key"):
            yield key, mapping(flag).line_of("key"), flag


def _body(document: Mapping) -> Mapping:
    # The OpenFeature operator's FeatureFlag resource wraps the same map.
    return mapping(document, "spec", "flagSpec") or document


def _expand(rule: object, evaluators: Mapping) -> object:
    """Puts shared rules in place of their references. They cannot refer to each other."""
    if isinstance(rule, list):
        return [_expand(item, evaluators) for item in rule]
    if not isinstance(rule, dict):
        return rule
    if text(rule, "$ref") in evaluators:
        return evaluators[text(rule, "$ref")]
    return {operator: _expand(operands, evaluators) for operator, operands in rule.items()}


def _operation(rule: object) -> tuple[str, list[object]]:
    if not isinstance(rule, dict) or not rule:
        return "", []
    operator, operands = next(iter(rule.items()))
    return operator, operands if isinstance(operands, list) else [operands]


def _shares(rule: object, default: str | None) -> Shares:
    """What a user gets whom no condition singles out."""
    operator, operands = _operation(rule)
    if rule is None or isinstance(rule, str):
        return {str(rule) if rule else default: 1}
    if operator == "if":
        for condition, outcome in zip(operands[::2], operands[1::2], strict=False):
            if _is_undecidable(condition):
                return {default: math.nan}
            if _holds_for_most(condition):
                return _shares(outcome, default)
        return _shares(operands[-1] if len(operands) % 2 else None, default)
    if operator in ("fractional", "fractionalEvaluation"):
        buckets = [bucket for bucket in operands if isinstance(bucket, list) and bucket]
        return weighted(
            (variant, share * number(bucket[1] if bucket[1:] else None, default=1))
            for bucket in buckets
            for variant, share in _shares(bucket[0], default).items()
        )
    # A bare condition selects the variant "true" or "false".
    return {str(_holds_for_most(rule)).lower(): math.nan if _is_undecidable(rule) else 1}


def _is_undecidable(condition: object) -> bool:
    """A test of the clock or of a random bucket singles nobody out, and may hold for any share of users."""
    operator, operands = _operation(condition)
    is_chance = operator.startswith("fractional")
    return is_chance or condition == "$flagd.timestamp" or any(map(_is_undecidable, operands))


def _holds_for_most(condition: object) -> bool:
    """A test for a value singles users out, and so its negation holds for all the rest."""
    operator, operands = _operation(condition)
    if operator in ("and", "or", "!", "!!"):
        held = [_holds_for_most(operand) for operand in operands]
        return all(held) if operator == "and" else any(held) != (operator == "!")
    return operator in ("!=", "!==") or condition == "true"


def _rules(rule: object, default: str | None, within: str) -> Iterator[str]:
    operator, operands = _operation(rule)
    if operator == "if":
        for condition, outcome in zip(operands[::2], operands[1::2], strict=False):
            yield from _rules(outcome, default, " and ".join(filter(None, [within, _in_words(condition)])))
        if len(operands) % 2 and operands[-1] is not None:
            yield from (f"otherwise {words}" for words in _rules(operands[-1], default, within))
    elif operator and not operator.startswith("fractional"):
        yield rule_in_words(" and ".join(filter(None, [within, _in_words(rule)])), "true")
    elif rule is not None or within:
        yield rule_in_words(within, split_in_words(_shares(rule, default)))


def _in_words(rule: object) -> str:
    operator, operands = _operation(rule)
    if not operator:
        return listed(rule)
    words = [f"({_in_words(item)})" if _operation(item)[0] == "or" else _in_words(item) for item in operands]
    if operator in ("var", "!!", "sem_ver"):
        return " ".join(words if operator == "sem_ver" else words[:1])
    return f"not {' '.join(words)}" if operator == "!" else f" {operator.replace('_', ' ')} ".join(words)
