"""One Compose file as plain values, with each attribute in a single form, and the rules for merging them."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from graph_model.place import Place
from infra_parsers.compose.variables import Scope, Text
from infra_parsers.documents import Scalar, line_of

Model = dict[str, Any]  # Keys and scalars are Texts.
Path = tuple[str, ...]

_REPLACED = ("command", "entrypoint")
_SERVICE_KEYS = {"image", "build", "extends", "links", "ports", "environment", "volumes", "command"}
_DRIVE = re.compile(r"^[A-Za-z]:(?=[\\/].*:)")


def table(value: object, *keys: str) -> dict[Any, Any]:
    """The mapping under these keys. Whatever is absent or of another shape reads as empty."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """An attribute that may be one value or a list."""
    return value if isinstance(value, list) else [] if value is None else [value]


def texts(value: object) -> list[Text]:
    return [item for item in items(value) if isinstance(item, Text)]


def scalar(value: object, key: str) -> Text | None:
    found = table(value).get(key)
    return found if isinstance(found, Text) else None


def convert(file: str, document: object, scope: Scope) -> tuple[Model, list[Path]]:
    """The interpolated model, and the paths at which `!reset` or `!override` discards what came before."""
    cleared: list[Path] = []

    def walk(value: object, path: Path) -> Any:
        if isinstance(value, Scalar):
            return scope.interpolate(value, Place(file, value.line + value.block))
        if isinstance(value, list):
            return [walk(item, (*path, "[]")) for item in value if _tag(item) != "!reset"]
        if not isinstance(value, dict):
            return None
        cleared.extend((*path, key) for key in value if _tag(value[key]) in ("!reset", "!override"))
        return {
            scope.literal(key, Place(file, line_of(key))): walk(inner, (*path, key))
            for key, inner in value.items()
            if _tag(inner) != "!reset" and (path or not key.startswith("x-"))
        }

    model = table(walk(document, ()))
    if _is_first_format(model):
        model = {"services": {name: _from_first_format(table(own)) for name, own in model.items()}}
    model["services"] = {name: _service(table(own)) for name, own in table(model, "services").items()}
    return model, cleared


def _is_first_format(model: Model) -> bool:
    """In Compose's first format, the services are the keys at the top."""
    is_later = "version" in model or "include" in model or table(model, "services")
    return not is_later and any(not _SERVICE_KEYS.isdisjoint(table(own)) for own in model.values())


def _from_first_format(service: Model) -> Model:
    if "build" in service and "dockerfile" in service:
        service["build"] = {"context": service["build"], "dockerfile": service["dockerfile"]}
    if net := scalar(service, "net"):
        service["network_mode"] = net.derive(net.replace("container:", "service:"))
    if "log_opt" in service:
        service["logging"] = {"options": service["log_opt"]}
    return service


def merge(base: Any, over: Any, cleared: Iterable[Path] = ()) -> Any:
    """Mappings are merged, lists appended and the rest replaced. Neither side is changed."""
    for path in cleared:
        base = _without(base, path)
    return _merge(base, over)


def _merge(base: Any, over: Any) -> Any:
    if isinstance(base, list) and isinstance(over, list):
        return base + over
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return base if over is None else over
    return base | {key: _merge(base.get(key), value) for key, value in over.items()}


def _without(value: Any, path: Path) -> Any:
    if not isinstance(value, dict) or not path or path[0] not in value:
        return value
    if len(path) == 1:
        return {key: inner for key, inner in value.items() if key != path[0]}
    return value | {path[0]: _without(value[path[0]], path[1:])}


def _tag(value: object) -> str:
    return getattr(value, "tag", "")


def _service(service: Model) -> Model:
    for key, normalise in _FORMS.items():
        if service.get(key) is not None:
            service[key] = normalise(service[key])
    for key in _REPLACED:
        # A tuple is replaced whole, and an explicit null undoes an earlier command.
        if key in service and not isinstance(service[key], Text):
            service[key] = tuple(texts(service[key]))
    return service


def _variables(value: object) -> Model:
    """`NAME=value` items or a mapping. Each value is placed where its name is written."""
    found = {}
    for name, given in table(value).items():
        if isinstance(given, Text):
            found[name] = own = given.derive(given)
            own.place, own.unmasked = name.place, given.unmasked
        else:
            found[name] = name.scope.passed_through(name, name.place)
    for item in texts(value):
        key, equals, rest = item.partition("=")
        found[key] = item.derive(rest) if equals else item.scope.passed_through(key, item.place)
        if equals:
            found[key].unmasked = item.unmasked.partition("=")[2]
    return found


def _labels(value: object) -> Model:
    listed = {item.partition("=")[0]: item.derive(item.partition("=")[2]) for item in texts(value)}
    return table(value) | listed


def _names(value: object) -> Model:
    """A list of names, or a mapping from names to their options."""
    return {name: table(value, name) for name in (*table(value), *texts(value))}


def _build(value: object) -> Model:
    build = {"context": value} if isinstance(value, Text) else table(value)
    return build | {"args": _variables(build.get("args"))}


def _volumes(value: object) -> Model:
    """From each target to its source. Only a bind mount has one."""
    found: Model = {}
    for item in items(value):
        if isinstance(item, Text):
            source, target = [*_DRIVE.sub("", item).split(":"), ""][:2]
            is_bind = target and source.startswith((".", "/", "~", "<"))
            found[target or source] = item.derive(source if is_bind else "")
        elif mounted_at := scalar(item, "target"):
            bound = scalar(item, "source") if item.get("type") == "bind" else None
            found[mounted_at] = bound or mounted_at.derive("")
    return found


def _configs(value: object) -> Model:
    """From each target to the name of a top-level config."""
    sources = ((item, item if isinstance(item, Text) else scalar(item, "source")) for item in items(value))
    return {scalar(item, "target") or f"/{source}": source for item, source in sources if source}


_FORMS: dict[str, Callable[[object], Any]] = {
    "environment": _variables,
    "labels": _labels,
    "deploy": lambda value: table(value) | {"labels": _labels(table(value).get("labels"))},
    "depends_on": _names,
    "networks": _names,
    "models": _names,
    "build": _build,
    "volumes": _volumes,
    "configs": _configs,
    "env_file": items,
    "extends": lambda value: {"service": value} if isinstance(value, Text) else value,
}
