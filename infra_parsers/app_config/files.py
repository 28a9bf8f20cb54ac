"""Telling configuration files by their names and shapes, and reading them."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from graph_model.place import Place, Problem
from graph_model.tree import Tree
from infra_parsers import dotenv
from infra_parsers.app_config import hocon, maven, spring, syntax
from infra_parsers.app_config.model import ConfigFile, Entry, Kind, Read, canonical, variable_names
from infra_parsers.app_config.placeholders import placeholders
from infra_parsers.app_config.profiles import ENVIRONMENT_WORDS
from infra_parsers.app_config.proxies import caddy, envoy, haproxy, nginx, traefik

_READERS = {
    "yaml": syntax.read_yaml,
    "yml": syntax.read_yaml,
    "json": syntax.read_json,
    "jsonc": syntax.read_json,
    "json5": syntax.read_json,
    "toml": syntax.read_toml,
    "properties": syntax.read_properties,
}
_PROXY_READERS = {"caddy": caddy.upstreams, "haproxy": haproxy.servers}
_TEMPLATE_MARK = re.compile(r"[.-](?:template|tmpl|tpl|envsubst|erb)(?=\.|$)", re.IGNORECASE)
_EXAMPLE_MARK = re.compile(r"[._-](?:example|sample|dist)(?=\.|$)", re.IGNORECASE)
_SPRING_NAME = re.compile(r"(application|bootstrap)(?:-(.+))?\.(ya?ml|properties)", re.IGNORECASE)
_APPSETTINGS_NAME = re.compile(r"appsettings(?:\.(.+))?\.json", re.IGNORECASE)
_LAYERED_STEM = re.compile(r"(?:app[._-]?)?(?:config|configuration|settings)(?:[._-](.+))?")
_CADDY_NAME = re.compile(r"(?:(.+)\.)?caddy(?:file)?|caddyfile[._-](.+)", re.IGNORECASE)
_CLASSPATH = re.compile(r"/(classes|src/main/resources)/")
_OCELOT_NAME = re.compile(r"ocelot(?:\.(.+))?\.json", re.IGNORECASE)
_CONFIG_FOLDERS = ("config", "configs", "conf", "configuration", "settings")
_NGINX_FOLDERS = ("sites-enabled", "sites-available", "conf.d")
_BASE_STEMS = ("default", "defaults", "base", "common")
_BINDINGS_STEM = "custom-environment-variables"
_NOT_SHIPPED = re.compile(
    r"/(?:tests?|__tests__|testdata|fixtures|e2e|docs?|examples?|node_modules|\.[^/]+)/"
)


class _Name(NamedTuple):
    """What a file's path says about it."""

    kind: Kind
    extension: str = ""
    profile: str = ""
    rank: int = 0
    expected: bool = True  # Whether it is configuration even though no deployment mounts it.


def find(tree: Tree, folder: str, problems: list[Problem]) -> list[ConfigFile]:
    """The configuration in a service's source folder, at any depth."""
    files = tree.select(folder, lambda file: is_expected(file, folder))
    found = [
        config for file in files for config in parse(file, Place(file), maven.filtered(tree, file), problems)
    ]
    found += [hocon.read(file, tree.text(file)) for file in tree.select(folder, hocon.is_hocon)]
    _drop_reads_of_keys(found)
    return found


def is_readable(path: str) -> bool:
    """Whether `parse` knows the format of a file with this path."""
    return _name_of(path) is not None


def is_expected(file: str, folder: str) -> bool:
    """Whether a file in a source folder is its configuration, and not data or a tool's settings."""
    name = _name_of(file)
    return bool(name and name.expected and not _NOT_SHIPPED.search(file[len(folder) :]))


def read_mount(
    target: str, place: Place, text: str, problems: list[Problem], is_whole: bool = False
) -> list[ConfigFile]:
    """With `is_whole`, the text is all of the file at that place, whose own name may tell its format."""
    name = place.file if is_whole and not _name_of(target) else target
    files = parse(name, place, text, problems)
    for file in files:
        file.external = file.kind == "spring" and not _CLASSPATH.search(target)
    # Mounting a file is choosing it, unless a framework picks among those of a folder.
    if len(files) == 1 and not _is_picked_by_framework(name, files[0]):
        files[0].profile = ""
    return files


def read_local(tree: Tree, file: str, problems: list[Problem]) -> list[ConfigFile]:
    """A file that a program is taken to be started with, though it be an example."""
    name, place = without_example_mark(file), Place(file)
    if name.endswith((".ini", ".cfg", ".conf")):
        entries = syntax.read_ini(place, tree.text(file))
        return [ConfigFile(place, "plain", entries=entries, reads=_reads(entries, "plain"))]
    return parse(name, place, tree.text(file), problems)


def without_example_mark(file: str) -> str:
    folder, base = posixpath.split(file)
    return posixpath.join(folder, _EXAMPLE_MARK.sub("", _TEMPLATE_MARK.sub("", base)))


def _is_picked_by_framework(name: str, file: ConfigFile) -> bool:
    is_named_for_profile = posixpath.basename(name).lower().startswith(f"{file.profile}.")
    return file.kind in ("dotenv", "spring", "appsettings") or (
        file.kind == "layered" and is_named_for_profile
    )


def parse(name: str, place: Place, text: str, problems: list[Problem]) -> list[ConfigFile]:
    """Read a text that starts at `place` as the file at the path `name`. Other formats give nothing."""
    named = _name_of(name)
    if not named:
        return []
    if named.kind == "dotenv":
        files = [_dotenv(place, text, named, problems)]
    elif named.kind == "nginx":
        files = _nginx(name, place, text, named.profile)
    elif named.kind in _PROXY_READERS:
        servers = _PROXY_READERS[named.kind](place, text)
        files = [ConfigFile(place, named.kind, named.profile, False, servers, _reads(servers, named.kind))]
    else:
        documents = _READERS[named.extension](place, text, problems)
        files = [file for entries in documents for file in _document(name, place, named, entries)]
    base = posixpath.basename(name)
    for file in files:
        file.example = dotenv.is_example(base) if named.kind == "dotenv" else bool(_EXAMPLE_MARK.search(base))
    _drop_reads_of_keys(files)
    return files


@lru_cache(maxsize=1 << 17)  # The joins ask it of every file, after many edits.
def _name_of(path: str) -> _Name | None:
    folder, base = posixpath.split(path)
    if (variant := dotenv.variant_of(base)) is not None:
        return _Name("dotenv", profile="" if variant in _BASE_STEMS or dotenv.is_example(base) else variant)
    base = _EXAMPLE_MARK.sub("", _TEMPLATE_MARK.sub("", base))
    if match := _SPRING_NAME.fullmatch(base):
        extension = match[3].lower()
        rank = 4 * (match[1].lower() == "application") + (extension == "properties")
        rank += 2 * (posixpath.basename(folder) == "config")
        return _Name("spring", extension, match[2] or "", rank)
    if match := _APPSETTINGS_NAME.fullmatch(base):
        return _Name("appsettings", "json", match[1] or "")
    if match := _OCELOT_NAME.fullmatch(base):
        # `ocelot.Development.json` is for one environment, and `ocelot.orders.json` is merged into all.
        is_profile = (match[1] or "").lower() in ENVIRONMENT_WORDS
        return _Name("appsettings", "json", match[1]) if is_profile else _Name("plain", "json")
    stem, _, extension = base.lower().rpartition(".")
    if extension in _READERS:
        return _structured_name(posixpath.basename(folder).lower(), stem, extension)
    if match := _CADDY_NAME.fullmatch(base):
        variant = _last_environment_word((match[1] or match[2] or "").lower())
        return (
            None if extension in ("md", "dockerfile") or stem == "dockerfile" else _Name("caddy", "", variant)
        )
    if extension in ("cfg", "conf") and "haproxy" in f"{posixpath.basename(folder)} {stem}":
        return _Name("haproxy", profile=_last_environment_word(stem))
    if extension in ("conf", "nginx") or (not stem and posixpath.basename(folder) in _NGINX_FOLDERS):
        return _Name("nginx", profile=_last_environment_word(stem))
    return None


def _structured_name(folder: str, stem: str, extension: str) -> _Name:
    in_config_folder = folder in _CONFIG_FOLDERS
    if in_config_folder and stem in (*_BASE_STEMS, _BINDINGS_STEM):
        return _Name("layered", extension)
    if in_config_folder and stem in ENVIRONMENT_WORDS:
        return _Name("layered", extension, stem)
    if match := _LAYERED_STEM.fullmatch(stem):
        profile = match[1] or ""
        return _Name("layered", extension, "" if profile in _BASE_STEMS else profile)
    expected = (
        in_config_folder
        or (folder == "etc" and extension in ("yaml", "yml"))
        or "envoy" in stem
        or folder == "envoy"
    )
    return _Name("plain", extension, _last_environment_word(stem), expected=expected)


def _last_environment_word(stem: str) -> str:
    last = re.split(r"[._-]", stem)[-1]
    return last if last in ENVIRONMENT_WORDS else ""


def _dotenv(place: Place, text: str, named: _Name, problems: list[Problem]) -> ConfigFile:
    assignments = dotenv.read(place, text, problems)
    entries = [Entry(one.name, one.value, one.place) for one in assignments if one.value is not None]
    return ConfigFile(place, "dotenv", named.profile, entries=entries, reads=_reads(entries, "dotenv"))


def _nginx(name: str, place: Place, text: str, profile: str) -> list[ConfigFile]:
    if "nginx" not in f"{name} {place.file}".lower() and not nginx.MARK.search(text):
        return []
    directives = nginx.directives(place, text)
    entries = nginx.targets(directives)
    return [ConfigFile(place, "nginx", profile, entries=entries, reads=_reads(directives, "nginx"))]


def _document(name: str, place: Place, named: _Name, entries: list[Entry]) -> Iterator[ConfigFile]:
    kind, profile = named.kind, named.profile
    sections = {entry.key.partition(".")[0] for entry in entries}
    if kind == "spring":
        activation = spring.activation_of(entries)
        yield ConfigFile(place, kind, profile, False, entries, _reads(entries, kind), activation, named.rank)
    elif kind == "appsettings":
        yield ConfigFile(place, kind, profile, entries=[_with_colons(entry) for entry in entries])
    elif "static_resources" in sections:
        clusters = envoy.clusters(entries)
        yield ConfigFile(place, "envoy", profile, entries=clusters, reads=_reads(entries, "envoy"))
    elif posixpath.basename(name).startswith(_BINDINGS_STEM):
        yield ConfigFile(place, kind, reads=list(_bindings(entries)))
    elif not profile and {"development", "production"} <= sections:
        yield from _sections(place, kind, entries)
    elif not _is_for_another_tool(entries):
        entries = traefik.with_routes(entries) if "http" in sections else entries
        # Dashboards and the like use `${NAME}` for variables of their own.
        is_data = kind == "plain" and named.extension == "json" and not _TEMPLATE_MARK.search(name)
        yield ConfigFile(
            place, kind, profile, entries=entries, reads=[] if is_data else _reads(entries, kind)
        )


def _is_for_another_tool(entries: list[Entry]) -> bool:
    keys = {entry.key for entry in entries}
    return {"apiVersion", "kind"} <= keys or not keys.isdisjoint(("openapi", "swagger"))


def _with_colons(entry: Entry) -> Entry:
    return Entry(re.sub(r"[.\[]", ":", entry.key.replace("]", "")), entry.value, entry.place)


def _bindings(entries: list[Entry]) -> Iterator[Read]:
    """node-config's file in which each value is the name of a variable."""
    for entry in entries:
        if not entry.key.endswith(".__format"):
            yield Read(entry.value, "", entry.place, entry.key.removesuffix(".__name"), overrides=True)


def _sections(place: Place, kind: Kind, entries: list[Entry]) -> Iterator[ConfigFile]:
    """A file with one top-level key for each environment, as Rails and Dynaconf have."""
    sections: dict[str, list[Entry]] = {}
    for entry in entries:
        section, _, key = entry.key.partition(".")
        sections.setdefault(section, []).append(Entry(key or section, entry.value, entry.place))
    for section, own in sections.items():
        # In YAML the shared section is an anchor, which counts only where it is merged in.
        is_shared = section == "shared" or (section == "default" and kind == "layered")
        yield ConfigFile(place, kind, "" if is_shared else section, entries=own, reads=_reads(own, kind))


def _reads(entries: list[Entry], kind: Kind) -> list[Read]:
    return [read for entry in entries for read in _reads_in(entry.value, entry, kind)]


def _reads_in(text: str, entry: Entry, kind: Kind, is_fallback: bool = False) -> Iterator[Read]:
    for found in placeholders(text, kind):
        # A Spring name with dots is a property, which other sources than variables usually give.
        if found.name and "." not in found.name:
            name = variable_names(found.name, kind)[0] if kind == "spring" else found.name
            default = "" if found.default is None and is_fallback else found.default
            yield Read(name, default, entry.place, entry.key)
        yield from _reads_in(found.default or "", entry, kind, is_fallback=True)


def _drop_reads_of_keys(files: list[ConfigFile]) -> None:
    """A placeholder that names another key of these files needs no variable."""
    for kind in ("spring", "dotenv"):
        own = [file for file in files if file.kind == kind and not file.example]
        keys = {canonical(entry.key) for file in own for entry in file.entries}
        for file in own:
            file.reads = [
                read for read in file.reads if canonical(read.name) not in keys - {canonical(read.key)}
            ]
