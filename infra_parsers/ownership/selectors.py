"""Kubernetes label selectors in their text form: `app=web,tier in (a, b),!canary`."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_COMMA = re.compile(r",(?![^(]*\))")
_REQUIREMENT = re.compile(
    r"(?P<absent>!\s*)?(?P<key>[\w./-]+)"
    r"(?:\s*(?P<operator>!=|==?)\s*(?P<value>[\w.-]*)|\s+(?P<among>in|notin)\s*\((?P<values>[\w.,\s-]*)\))?"
)


class Requirement(NamedTuple):
    key: str
    values: tuple[str, ...] | None  # None for any.
    is_negated: bool = False

    def holds_for(self, labels: Mapping[str, str]) -> bool:
        is_met = self.key in labels and (self.values is None or labels[self.key] in self.values)
        return is_met != self.is_negated


def parse_selector(text: str) -> tuple[Requirement, ...] | None:
    """None if it is not one."""
    requirements = []
    for part in _COMMA.split(text):
        term = _REQUIREMENT.fullmatch(part.strip())
        if not term:
            return None
        listed = term["value"] if term["operator"] else term["values"]
        values = None if listed is None else tuple(map(str.strip, listed.split(",")))
        is_negated = bool(term["absent"]) or term["operator"] == "!=" or term["among"] == "notin"
        requirements.append(Requirement(term["key"], values, is_negated))
    return tuple(requirements)
