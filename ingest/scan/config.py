"""Reading kg.toml."""

import difflib
import re
import tomllib
from pathlib import Path

import msgspec

from graph_model.content import text_of
from graph_model.errors import KgError
from graph_model.settings import Settings

FILE_NAME = "kg.toml"


def read_settings(path: Path) -> Settings:
    try:
        text = text_of(path.read_bytes())
        settings = msgspec.convert(tomllib.loads(text), Settings)
    except OSError as error:
        raise KgError(f"Cannot read the configuration {path}: {error.strerror}. Check the path.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise KgError(f"{path} is not valid TOML: {error}.") from None
    except msgspec.ValidationError as error:
        raise KgError(f"{path} has a wrong setting: {_explain(str(error))}") from None
    if settings.libraries:
        _check_rows(settings, path, text)
    return settings


def _check_rows(settings: Settings, path: Path, text: str) -> None:
    from ingest.link.libraries.loading import RowError, line_of, read_tables  # The linker is slow to import.

    try:
        read_tables(settings.libraries)
    except RowError as error:
        line = line_of(text, ("libraries", *error.keys))
        raise KgError(
            f"{path}:{line} has a wrong row in [libraries.{error.keys[0]}]: {error.reason}"
        ) from None


def _explain(message: str) -> str:
    unknown = re.fullmatch(r"Object contains unknown field `(.*?)`(?: - at `\$\.(\w+).*`)?", message)
    if not unknown:
        return message.replace(" - at `$.", " at `").replace("`$.", "`") + "."
    key, table = unknown.groups()
    keys = _keys_of(table)
    near = difflib.get_close_matches(key, keys, n=1)
    advice = f"Did you mean `{near[0]}`?" if near else f"The keys there are {', '.join(keys)}."
    return f"there is no key `{key}` {f'in [{table}]' if table else 'at the top level'}. {advice}"


def _keys_of(table: str | None) -> tuple[str, ...]:
    if table is None:
        return Settings.__struct_fields__
    kind = Settings.__annotations__[table]
    # A table of tables, such as [services.NAME], is a dict of structs.
    keys: tuple[str, ...] = getattr(kind, "__args__", [kind])[-1].__struct_fields__
    return keys
