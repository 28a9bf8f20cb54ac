"""Node ids: readable, safe to paste in a shell, and free of line numbers and absolute paths."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import quote

from graph_model.code import Definition, Field
from graph_model.place import split_key

_UNSAFE = re.compile(r"[^\w./:@+,=~-]+")


def make_id(prefix: str, *parts: str) -> str:
    """The prefix stands for the label, so one id never has two labels."""
    return _UNSAFE.sub(lambda found: quote(found[0], errors="replace"), ":".join((prefix, *parts)))


def repo_id(repo: str) -> str:
    return make_id("repo", repo)


def folder_id(folder: str) -> str:
    """The Directory with this key, or the Repo when the key is a root."""
    repo, path = split_key(folder)
    return make_id("dir", repo, path) if path else repo_id(repo)


@lru_cache(maxsize=1 << 17)  # Each update asks for that of every file, several times.
def file_id(file: str) -> str:
    return make_id("file", *split_key(file))


def symbol_id(file: str, qualified_name: str, occurrence: int = 1) -> str:
    """Overloads and redefinitions after the first end in `~2`, `~3` and so on."""
    suffix = f"~{occurrence}" if occurrence > 1 else ""
    return make_id("sym", *split_key(file), qualified_name + suffix)


def symbol_ids(file: str, definitions: Sequence[Definition]) -> list[str]:
    """A signature whose one body is in the same file has none."""
    bodies = Counter(found.qualified_name for found in definitions if "declaration" not in found.traits)
    seen: Counter[str] = Counter()
    ids = []
    for definition in definitions:
        name = definition.qualified_name
        has_own = "declaration" not in definition.traits or bodies[name] != 1
        seen[name] += has_own
        ids.append(symbol_id(file, name, seen[name]) if has_own else "")
    return ids


def field_ids(file: str, fields: Sequence[Field], definitions: Sequence[Definition]) -> list[str]:
    """One that has the name of a method ends in `~field`."""
    taken = {definition.qualified_name for definition in definitions} if fields else set()
    seen: Counter[str] = Counter()
    ids = []
    for field in fields:
        name = field.qualified_name + "~field" * (field.qualified_name in taken)
        seen[name] += 1
        ids.append(symbol_id(file, name, seen[name]))
    return ids


def package_id(ecosystem: str, name: str) -> str:
    return make_id("pkg", ecosystem, name)


def env_var_id(name: str) -> str:
    return make_id("var", name)


def flag_id(key: str) -> str:
    return make_id("flag", key)


def team_id(name: str) -> str:
    return make_id("team", name)


def environment_id(name: str) -> str:
    return make_id("env", name)


def service_id(environment: str, address: str) -> str:
    return make_id("svc", environment, address)


@lru_cache(maxsize=1 << 16)  # Each join asks again, and quoting an address is slow.
def resource_id(environment: str, address: str) -> str:
    return make_id("res", environment, address)


def setting_id(environment: str, service_address: str, name: str) -> str:
    return make_id("set", environment, service_address, name)


def unresolved_id(name: str) -> str:
    return make_id("unresolved", name)


def unresolved_access_id(name: str) -> str:
    return make_id("unresolved", "field", name)
