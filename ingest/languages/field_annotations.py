"""What the annotations of serializers and validators say about a field."""

from collections.abc import Iterable

from graph_model import expressions as ex
from graph_model.code import NOT_SERIALIZED, Call
from graph_model.expressions import Expr

# Jackson, Gson, Moshi, JSON-B, kotlinx.serialization, System.Text.Json, Json.NET, WCF, class-transformer,
# and Symfony's serializer.
_RENAMING = frozenset({
    "JsonProperty", "SerializedName", "Json", "JsonbProperty", "SerialName", "JsonPropertyName", "DataMember",
    "JsonStringEnumMemberName", "EnumMember", "Expose",
})  # fmt: skip
_NAME_KEYWORDS = ("", "value", "name", "propertyname", "serializedname")
_IGNORING = frozenset({"JsonIgnore", "JsonbTransient", "IgnoreDataMember", "Exclude", "Ignore"})
_REQUIRED = {
    **dict.fromkeys(("NotNull", "NonNull", "Nonnull", "NotBlank", "NotEmpty"), True),
    **dict.fromkeys(("Required", "JsonRequired", "BindRequired", "IsDefined"), True),
    **dict.fromkeys(("Nullable", "IsOptional"), False),
}
_TRUE = ex.Scalar("true")


def annotated_wire_name(annotations: Iterable[Call]) -> str:
    for annotation in annotations:
        name, options = _name_of(annotation), _options_of(annotation)
        if name in _IGNORING and not options:  # With a condition, it is left out only sometimes.
            return NOT_SERIALIZED
        for keyword in _NAME_KEYWORDS if name in _RENAMING else ():
            if isinstance(given := options.get(keyword), ex.Text):
                return given.value
    return ""


def annotated_requirement(annotations: Iterable[Call]) -> bool | None:
    for annotation in annotations:
        name = _name_of(annotation)
        if name in _REQUIRED:
            return _REQUIRED[name]
        options = _options_of(annotation) if name in _RENAMING else {}
        if _TRUE in (options.get("required"), options.get("isrequired")):
            return True
    return None


def _name_of(annotation: Call) -> str:
    return ex.last_name(annotation.callee).removesuffix("Attribute")


def _options_of(annotation: Call) -> dict[str, Expr]:
    """By lower-case keyword. The first argument has an empty one, unless it is an object of options."""
    options = list(annotation.keywords)
    for argument in annotation.arguments[:1]:
        options += argument.entries if isinstance(argument, ex.Entries) else [("", argument)]
    return {keyword.lower(): value for keyword, value in options}
