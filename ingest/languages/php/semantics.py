"""PHP's rules of resolution."""

import re

from ingest.resolve.semantics import Semantics


class PhpSemantics(Semantics):
    separate_methods = True
    untyped_parameters = True
    call_member = "__invoke"
    implicit_methods = re.compile(r"__\w+")
    literal_types = {
        "text": "string",
        "integer": "int",
        "number": "float",
        "boolean": "bool",
        "list": "array",
    }
    any_types = frozenset({"mixed", "object", "callable", "null", "void", "false"})
    looping_over_map = "values"
