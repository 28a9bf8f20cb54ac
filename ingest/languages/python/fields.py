"""What a line of a class body says about its field: in a dataclass, a pydantic model, an ORM or a form."""

import re
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.code import Call
from graph_model.expressions import OPAQUE, Expr

_DESCRIBING = re.compile(r"\w*Field|field|ib|attrib|ForeignKey|Column|mapped_column|relationship")
_DEFAULTS = frozenset({"default", "default_factory", "factory", "server_default", "load_default", "auto_now",
                       "auto_now_add"})  # fmt: skip
_ALIASES = ("alias", "serialization_alias", "validation_alias", "data_key")
_TRUE, _FALSE = ex.Scalar("true"), ex.Scalar("false")
_OPTIONAL = (("null", _TRUE), ("blank", _TRUE), ("nullable", _TRUE), ("required", _FALSE), ("init", _FALSE))
_REQUIRED = (("required", _TRUE), ("nullable", _FALSE))
_NOT_REQUIRED = re.compile(r"(\w+\.)?(NotRequired|ClassVar)\b")


class Description(NamedTuple):
    type: str
    wire_name: str = ""
    required: bool | None = None


def describes_field(call: Call) -> bool:
    return _DESCRIBING.fullmatch(ex.last_name(call.callee)) is not None


def described(annotation: str, value: Expr | None, call: Call | None) -> Description:
    """`call` is the `Field(...)` or its like, in the value or in an `Annotated`."""
    has_default = value is not None or _NOT_REQUIRED.match(annotation) is not None
    if call is None:
        return Description(annotation, "", not has_default if annotation else None)
    options = dict(call.keywords)
    aliases = (given.value for key in _ALIASES if isinstance(given := options.get(key), ex.Text))
    maker, first = ex.last_name(call.callee), next(iter(call.arguments), OPAQUE)  # `...` is opaque too.
    required: bool | None = None
    if not _DEFAULTS.isdisjoint(options) or any(option in call.keywords for option in _OPTIONAL):
        required = False
    elif any(option in call.keywords for option in _REQUIRED):
        required = True
    elif annotation and maker in ("Field", "field"):
        required = first == OPAQUE and not has_default
    column_type = ex.last_name(first) if maker == "Column" else ""
    return Description(
        annotation or (f"{maker}({column_type})" if column_type else maker), next(aliases, ""), required
    )
