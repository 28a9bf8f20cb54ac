"""Each service's effective settings, and all that reads them."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import msgspec

from graph_model.deployment import UNKNOWN, Mount, Setting
from graph_model.ids import file_id
from graph_model.place import Place, Problem
from graph_model.secrets import redact_value
from graph_model.usage import CodeUsage, EnvRead
from infra_parsers import app_config
from infra_parsers.app_config import CloudConfig, ConfigFile, Entry, nacos
from infra_parsers.naming import is_translation
from ingest.link.deployment.addresses import addresses_in
from ingest.link.deployment.code import Code
from ingest.link.deployment.entries import command_of, is_shell_script
from ingest.link.deployment.listening import listen
from ingest.link.deployment.local_files import LocalFiles
from ingest.link.deployment.model import Deployed
from ingest.link.deployment.names import relax
from ingest.link.deployment.products import CONFIG_SERVER, library_of
from ingest.link.deployment.proxies import is_for_other_image
from ingest.link.deployment.shell import dockerfile_reads, script_reads
from ingest.link.parsed_files import ParsedFiles

# Files that a build names for its own sake.
_BUILD_INPUT = re.compile(
    r"(.*\.(md|txt|sum|mod|in|proto|gradle|kts|\w\wproj|sln|props|html|css|sql|svg)|pom\.xml|"
    r"(package|composer|deno|tsconfig.*)\.json|(pyproject|cargo)\.toml|gemfile|(mvn|gradle)w.*|licen[cs]e.*|\..*)",
    re.IGNORECASE,
)
# Clients of servers that keep configuration in a store of their own.
_REMOTE_CONFIGURATION = "*-nacos-config *-consul-config *-zookeeper-config"
_LOCK_FILE = re.compile(r"[.-]lock(\.(json|ya?ml|hcl))?$", re.IGNORECASE)
_LONGEST_JSON = 250_000  # A longer file that is mounted holds data.
_PROXY_FOLDER = re.compile(r"(/usr/local)?/etc/(nginx|caddy|haproxy|envoy|traefik)\b")
_SERVICE_NAME_KEYS = ("spring.application.name", "quarkus.application.name", "micronaut.application.name")
_IS_LONG = ParsedFiles(lambda _, text, __: len(text) > _LONGEST_JSON)


class Configuration:
    def __init__(self, code: Code, usage: CodeUsage, problems: list[Problem]) -> None:
        self._code = code
        self._tree = code.tree
        self._problems = problems
        self._nacos = nacos.Seeds(code.tree, problems)
        self._local_files = LocalFiles(code)
        self._found: dict[str, list[ConfigFile]] = {}
        self._mounted: dict[object, list[ConfigFile]] = {}
        self._safe_entries: dict[Entry, Entry] = {}
        self._code_reads: dict[str, list[EnvRead]] = {}
        for read in usage.env_reads:
            self._code_reads.setdefault(read.place.file, []).append(read)

    def reads_under(self, folder: str) -> list[EnvRead]:
        """What the configuration of a project reads, whether or not it is deployed."""
        return list(_reads_of(self._in_folder(folder)))

    def apply(self, services: list[Deployed]) -> None:
        """To all of one environment at once, since one of them may hold the files of others."""
        own: dict[Deployed, list[ConfigFile]] = {}
        clouds: dict[Deployed, CloudConfig] = {}
        for deployed in services:
            deployed.settings = _variables(deployed)
            own[deployed] = self._files(deployed, [])
            clouds[deployed] = CloudConfig(own[deployed], _known(deployed), _command(deployed))
            if held := self._held(deployed, clouds[deployed]):
                own[deployed] = self._files(deployed, held)
        servers = {
            deployed: cloud
            for deployed, cloud in clouds.items()
            if cloud.serves_files or CONFIG_SERVER.is_run_by(deployed)
        }
        # Clients find a server by its name and port, which its own configuration decides.
        for deployed in sorted(services, key=lambda deployed: deployed not in servers):
            cloud = clouds[deployed]
            is_client = deployed not in servers and (
                cloud.addresses or (cloud.is_enabled and CONFIG_SERVER.client_library(deployed))
            )
            served = self._served(deployed, cloud, servers) if is_client else []
            seeded = self._seeded(deployed, own[deployed])
            self._apply(deployed, own[deployed] + served + seeded)
            deployed.unseen_config |= not seeded and bool(library_of(deployed, _REMOTE_CONFIGURATION))
            self._read_examples(deployed)
            listen(deployed)

    def _seeded(self, deployed: Deployed, own: list[ConfigFile]) -> list[ConfigFile]:
        if not library_of(deployed, "*-nacos-config"):
            return []
        entries = app_config.effective(own, _known(deployed), _stages(deployed), _command(deployed))
        return self._redacted(list(self._nacos.read(entries)))

    def _on_host(self, deployed: Deployed, files: list[ConfigFile]) -> list[ConfigFile]:
        """With no deployment to say which files it is given."""
        files = [file for file in files if not self._local_files.is_anothers(file.place.file, deployed)]
        known = {file.place.file for file in files if not file.example}
        for file in self._local_files.of(deployed):
            if file not in known:
                files += self._redacted(app_config.read_local(self._tree, file, self._problems))
        return files

    def _read_examples(self, deployed: Deployed) -> None:
        for file in deployed.service.example_files:
            for example in self._redacted(app_config.parse(".env", Place(file), self._tree.text(file), [])):
                entries = app_config.effective([example], {}, "")
                deployed.examples |= {entry.key: _setting(entry, "example") for entry in entries}
        deployed.examples |= {setting.name: setting for setting in deployed.service.example_settings}
        mounted = [file for mount in deployed.service.example_mounts for file in self._in_mount(mount)]
        entries = app_config.effective(mounted, _known(deployed), _stages(deployed))
        deployed.example_config = [_setting(self._without_secret(entry), "example") for entry in entries]

    def _held(self, server: Deployed, cloud: CloudConfig, name: str = "*") -> list[Mount]:
        homes = [source.home for source in server.sources]
        return cloud.held(self._tree, homes, server.service.mounts, name)

    def _served(
        self, client: Deployed, cloud: CloudConfig, servers: dict[Deployed, CloudConfig]
    ) -> list[ConfigFile]:
        named = [other for address in cloud.addresses for other in client.named_by(address)]
        if len(servers) == 1 and servers.keys().isdisjoint(named) and not _is_elsewhere(client, cloud):
            named = list(servers)
        server = next((one for one in named if one in servers and self._held(one, servers[one])), None)
        if server is None:
            client.unseen_config = True
            return []
        held = self._held(server, servers[server], cloud.names[-1])
        files = self._redacted(list(app_config.read_served(self._tree, held, cloud.names, self._problems)))
        whole = {mount.place.file for mount in held if mount.text is None}
        client.files |= {file.place.file: "exact" for file in files if file.place.file in whole}
        return files

    def _apply(self, deployed: Deployed, files: list[ConfigFile]) -> None:
        known = _known(deployed)
        entries = app_config.effective(files, known, _stages(deployed), _command(deployed))
        applied = {entry.place for entry in entries}
        deployed.reads = [
            *(
                read
                for file in filter(self._code.is_source, deployed.files)
                for read in self._code_reads.get(file, ())
            ),
            *(_optional(read, applied) for read in _reads_of(files)),
            *(_override(entry) for entry in entries if entry.overridden and entry.variables),
            *self._script_reads(deployed),
        ]
        dotenv = {file.place.file for file in files if file.kind == "dotenv"}
        wanted = {relax(read.name) for read in deployed.reads}
        for entry in map(self._without_secret, entries):
            if entry.place.file not in dotenv:
                _add_entry(deployed, entry)
            # The file may serve other programs, and a dotenv library never replaces a variable that is set.
            elif relax(entry.key) in wanted and entry.key not in known:
                deployed.settings[entry.key] = _setting(entry, "dotenv")

    def _in_folder(self, folder: str) -> list[ConfigFile]:
        if folder not in self._found:
            self._found[folder] = self._redacted(app_config.find(self._tree, folder, self._problems))
        return self._found[folder]

    def _in_mount(self, mount: Mount) -> list[ConfigFile]:
        key = (mount.target, mount.place, mount.text)
        if key not in self._mounted:
            parsed, file = _mounted_at(mount.target, mount.place.line, mount.text is None), mount.place.file
            if mount.text is None:
                self._mounted[key] = parsed.of(self._tree, file, self._problems)
            else:
                self._mounted[key] = parsed.of_text(file, mount.text, self._problems)
            self._safe_entries.update((one, one) for file in self._mounted[key] for one in file.entries)
        return self._mounted[key]

    def _redacted(self, files: list[ConfigFile]) -> list[ConfigFile]:
        return _with_entries(files, self._without_secret)

    def _without_secret(self, entry: Entry) -> Entry:
        if entry not in self._safe_entries:
            safe = _safe(entry)
            self._safe_entries[entry] = self._safe_entries[safe] = safe
        return self._safe_entries[entry]

    def _files(self, deployed: Deployed, held: list[Mount]) -> list[ConfigFile]:
        """What is baked into the image, then what is mounted over it, but for what it holds for others."""
        for_others = {mount.place.file for mount in held if mount.text is None}
        deployed.other_files = []
        files = [
            file
            for source in deployed.sources
            for file in self._in_folder(source.home)
            if file.place.file in deployed.files and file.place.file not in for_others
            if not is_for_other_image(file, deployed, self._tree)
        ]
        if deployed.service.on_host and deployed.sources:
            files = self._on_host(deployed, files)
        known = {file.place.file for file in files}
        for mount in (
            *(m for m in self._baked(deployed) if m.place.file not in known),
            *deployed.service.mounts,
        ):
            if mount in held or mount.place.file in for_others or self._is_data(mount):
                continue
            if parsed := self._in_mount(mount):
                files += parsed
            elif mount.text is not None or not self._code.is_source(mount.place.file):
                deployed.other_files.append(mount)
        listed = {mount.place.file for mount in deployed.other_files}
        scripts = [file for file in deployed.entries if not self._code.is_source(file) and file not in listed]
        deployed.other_files += [Mount(file, Place(file)) for file in scripts]
        return files

    def _is_data(self, mount: Mount) -> bool:
        file = mount.place.file
        if is_translation(file) or _LOCK_FILE.search(file):
            return True
        return mount.text is None and file.endswith(".json") and _IS_LONG.of(self._tree, file, [])

    def _baked(self, deployed: Deployed) -> Iterator[Mount]:
        """The files that a Dockerfile takes by name, or all that it takes when it holds no code."""
        for source in deployed.sources:
            has_code = any(map(self._code.is_source, source.copied))
            for file, copy in source.copied.items():
                name = posixpath.basename(file)
                is_named = file.endswith("/" + copy.source)
                # `COPY . .` also takes the file that deploys it, with the addresses of all other services.
                is_config = is_named or not (has_code or file == deployed.service.place.file)
                is_config |= _PROXY_FOLDER.match(copy.destination) is not None
                if copy.final and is_config and not _BUILD_INPUT.fullmatch(name):
                    is_renamed = is_named and "." in posixpath.basename(copy.destination)
                    yield Mount(copy.destination if is_renamed else file, Place(file))

    def _script_reads(self, deployed: Deployed) -> Iterator[EnvRead]:
        for source in deployed.sources:
            if source.dockerfile and not source.container.entrypoint:
                yield from dockerfile_reads(source.dockerfile, self._tree.text(source.dockerfile))
        for mount in deployed.other_files:
            text = self._tree.text(mount.place.file) if mount.text is None else mount.text
            if is_shell_script(mount.target, text):
                yield from script_reads(mount.place.file, text, max(mount.place.line, 1))


@lru_cache(maxsize=1 << 12)
def _mounted_at(target: str, line: int, is_whole: bool) -> ParsedFiles[list[ConfigFile]]:
    """What a file means depends on where it is mounted."""

    def parse(file: str, text: str, problems: list[Problem]) -> list[ConfigFile]:
        return _with_entries(
            app_config.read_mount(target, Place(file, line), text, problems, is_whole), _safe
        )

    return ParsedFiles(parse)


def _with_entries(files: list[ConfigFile], safe: Callable[[Entry], Entry]) -> list[ConfigFile]:
    """Secrets go before placeholders are filled, which could carry one to a key with a harmless name."""
    return [msgspec.structs.replace(file, entries=list(map(safe, file.entries))) for file in files]


def _safe(entry: Entry) -> Entry:
    return msgspec.structs.replace(entry, value=redact_value(entry.key, entry.value))


def _stages(deployed: Deployed) -> str:
    """The words that choose among its files where no variable does, the likeliest first."""
    if deployed.service.on_host:
        return "development local"
    is_composed = any(part.format == "compose" for part in deployed.site.parts)
    return "docker local" if is_composed and deployed.site.name == "local" else deployed.site.name


def _is_elsewhere(client: Deployed, cloud: CloudConfig) -> bool:
    addresses = (address for text in cloud.addresses for address in addresses_in(text, "uri"))
    return any(client.site.hosts.resolve(address, client.service).outside for address in addresses)


def _variables(deployed: Deployed) -> dict[str, Setting]:
    """The image's, beneath the deployment's. A sidecar's is `container/NAME` if the name is taken."""
    found = {
        setting.name: msgspec.structs.replace(setting, value=redact_value(setting.name, setting.value or ""))
        for source in deployed.sources
        if source.container.role == "main"
        for setting in source.image.settings
    }
    for setting in sorted(deployed.service.settings, key=lambda setting: bool(setting.container)):
        if setting.container and setting.name in found:
            found[f"{setting.container}/{setting.name}"] = setting
        elif setting.origin != "shell" or setting.name not in found:
            found[setting.name] = setting
    return found


def _known(deployed: Deployed) -> dict[str, str | None]:
    return {name: setting.value for name, setting in deployed.settings.items() if setting.origin != "shell"}


def _command(deployed: Deployed) -> list[str]:
    return [word for source in deployed.sources for word in command_of(source)]


def _add_entry(deployed: Deployed, entry: Entry) -> None:
    if entry.variables:
        deployed.derived.append(entry)
    else:
        deployed.config.append(_setting(entry, "config"))
    if entry.routes:
        deployed.proxied.append(entry)
    if entry.key in _SERVICE_NAME_KEYS:
        deployed.site.hosts.register(entry.value, deployed.service)


def _setting(entry: Entry, origin: str) -> Setting:
    return Setting(entry.key, None if entry.value == UNKNOWN else entry.value, entry.place, origin)


def _reads_of(files: Iterable[ConfigFile]) -> Iterator[EnvRead]:
    for file in files:
        for read in () if file.example else file.reads:
            default = read.default and redact_value(read.name, read.default)
            # Spring refuses to start on a placeholder that it cannot fill; templates leave it empty.
            is_spring = file.kind == "spring"
            yield EnvRead(
                read.name, file_id(read.place.file), read.place, default, is_spring and default is None,
                via=read.key, relaxed=is_spring,
            )  # fmt: skip


def _optional(read: EnvRead, applied: set[Place]) -> EnvRead:
    """A line of a profile that is not active requires nothing."""
    return read if read.place in applied else msgspec.structs.replace(read, required=False)


def _override(entry: Entry) -> EnvRead:
    return EnvRead(entry.variables[0], file_id(entry.place.file), entry.place, "", via=entry.key)
