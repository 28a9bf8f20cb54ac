"""What may give a process a variable beyond its deployment: a dotenv file, its own code, or a launcher."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, partial

from graph_model.place import Place
from graph_model.usage import EnvRead
from infra_parsers import dotenv
from infra_parsers.naming import stage_of
from ingest.link.deployment.code import Code
from ingest.link.deployment.entries import command_of
from ingest.link.deployment.libraries import Libraries
from ingest.link.deployment.model import Deployed
from ingest.link.deployment.names import relax
from ingest.link.parsed_files import ParsedFiles

# Libraries that load a `.env` file, and frameworks that do so unasked.
_DOTENV_LOADERS = re.compile(
    r"dotenvy?|godotenv|phpdotenv|dotnetenv|decouple|environs?|pydantic|dynaconf|figaro|laravel|symfony|"
    r"next|nuxt|vite|nestjs|adonisjs|strapi|prisma|bun"
)
_ENVIRONMENT = r"(?:\benviron|\bprocess\.env|\bENV|\$_ENV)"
_SETTER = r"\b(?:environ\.setdefault|[sS]et[eE]nv|put_?env|set_var|SetEnvironmentVariable|setProperty)\(\s*"
_ASSIGNS = r"\s*(?:\|\||\?\?)?=(?![=~>])"
_NAMED_WRITE = re.compile(
    rf"""{_ENVIRONMENT}(?:\.(\w+)|\[["']([\w.-]+)["']\]){_ASSIGNS}|{_SETTER}["']([\w.:-]+)[="']"""
)
_ANY_WRITE = re.compile(
    rf"""{_ENVIRONMENT}(?:\[[^\]"'\n]+\]{_ASSIGNS}|\.(?:update|merge!)\(|{_ASSIGNS})|{_SETTER}[a-z$&]|"""
    r"Object\.assign\(\s*process\.env\b"
)
# Frameworks that bind keys loosely also take them from stores, when one of these is there.
_KEY_STORE = re.compile(
    r"\b(aws-(parameterstore|secretsmanager)|vault|consul|kubernetes):[/\w]|keyvault\.secret|"
    r"\bAdd(AzureKeyVault|AzureAppConfiguration|SystemsManager|SecretsManager|UserSecrets)\b"
)
_MOUNTED_KEYS = re.compile(r"\bconfigtree:[/\w]|\bAddKeyPerFile\b")
_LAUNCHER = re.compile(
    r"\b(?:(?:chamber|aws-vault|sops) exec|(?:doppler|op|infisical|dotenvx|teller) run|envconsul|berglas|"
    r"secrets-init|(?:aws|ssm|vault)-env|envdir|env-cmd)\b|--env-file\b|"
    r"""\b(?:eval|export|env)\s+["']?(?:\$\(|`)|(?:^|[;&"']|\bthen|-c)\s*(?:source|\.)\s+(?!\S*activate\b)[\w"$./~]""",
    re.MULTILINE,
)
_ASSIGNMENT = re.compile(r"""(?:^|[\s"';])([A-Za-z_][\w.-]*) ?=""", re.MULTILINE)
_ASSIGNING_FILE = re.compile(r"\.(sh|bash|properties|ini|conf)$|/(package\.json|Procfile)$")
# Each match has one of these, which are found many times faster.
_OF_WRITES = ("env", "Env", "ENV", "set_var", "setProperty")
_SIGNS = {
    _ANY_WRITE: _OF_WRITES,
    _KEY_STORE: ("aws-", "vault", "consul:", "kubernetes:", "AddAzure", "Manager", "AddUserSecrets"),
    _MOUNTED_KEYS: ("configtree:", "AddKeyPerFile"),
}


def _written_in(file: str, text: str, problems: object) -> set[str]:
    writes = _NAMED_WRITE.findall(text) if any(word in text for word in _OF_WRITES) else ()
    return {"".join(groups) for groups in writes}


def _first(pattern: re.Pattern[str], file: str, text: str, problems: object) -> Place | None:
    match = pattern.search(text) if any(word in text for word in _SIGNS.get(pattern, ("",))) else None
    return Place(file, text.count("\n", 0, match.end()) + 1) if match else None


_FIRST = {
    one: ParsedFiles(partial(_first, one)) for one in (_LAUNCHER, _ANY_WRITE, _KEY_STORE, _MOUNTED_KEYS)
}
_WRITTEN = ParsedFiles(_written_in)
_ASSIGNED = ParsedFiles(lambda _, text, __: set(_ASSIGNMENT.findall(text)))


class OtherSetters:
    def __init__(self, code: Code, libraries: Libraries) -> None:
        self._code, self._libraries = code, libraries
        self._dotenv_files = cache(self._dotenv_files_under)
        self._assigned = cache(self._assigned_by)
        self._loadable = cache(self._loadable_by)

    def may_set(self, deployed: Deployed, read: EnvRead) -> bool:
        """Whether something that the service runs or loads gives this very name a value."""
        is_derived = read.relaxed and any(
            entry.value and relax(entry.key) == relax(read.name) for entry in deployed.derived
        )
        return is_derived or read.name in self._assigned(deployed) or self.may_load(deployed, read.name)

    def may_load(self, deployed: Deployed, name: str) -> bool:
        names = self._loadable(deployed)
        return names is None or name in names

    def _loadable_by(self, deployed: Deployed) -> set[str] | None:
        """None for any name: Compose runs from a checkout, where each developer keeps an untracked `.env`."""
        homes = [source.home for source in deployed.sources]
        files = [file for home in homes for file in self._dotenv_files(home)]
        if not any(map(_DOTENV_LOADERS.fullmatch, self._libraries.words(deployed))):
            return set()
        is_checkout = any(part.format == "compose" for part in deployed.site.parts)
        if not is_checkout or any(f"{home}/.env" in self._code.tree for home in homes):
            stages = {"prod", stage_of(deployed.site.name)} - {""}
            files = [file for file in files if stage_of(posixpath.basename(file)) in stages]
        elif files and not any(dotenv.is_example(posixpath.basename(file)) for file in files):
            return None
        return {name for file in files for name in self._assigned_in(file)}

    def loader(self, deployed: Deployed, read: EnvRead) -> Place | None:
        """Where the service takes variables whose names only its run would show."""
        commands = (" ".join(command_of(source)) for source in deployed.sources)
        if any(map(_LAUNCHER.search, commands)) or "AWS_LAMBDA_EXEC_WRAPPER" in deployed.settings:
            return deployed.service.place
        if read.relaxed:
            for setting in deployed.settings.values():
                if _KEY_STORE.search(setting.value or "") or _MOUNTED_KEYS.search(setting.value or ""):
                    return setting.place
        places = (
            _FIRST[pattern].of(self._code.tree, file, []) for pattern, file in self._searches(deployed, read)
        )
        return next(filter(None, places), None)

    def _searches(self, deployed: Deployed, read: EnvRead) -> Iterator[tuple[re.Pattern[str], str]]:
        yield from ((_LAUNCHER, file) for file in deployed.entries if not self._code.is_source(file))
        for file in deployed.files:
            if self._code.is_source(file):
                yield _ANY_WRITE, file
            if read.relaxed and (
                self._code.is_source(file) or file.endswith((".properties", ".yml", ".yaml"))
            ):
                yield _KEY_STORE, file
                if not deployed.service.is_sealed:
                    yield _MOUNTED_KEYS, file

    def _assigned_by(self, deployed: Deployed) -> set[str]:
        commands = " ".join(word for source in deployed.sources for word in command_of(source))
        # A script that is only shipped along sets nothing, but what starts the service may call any.
        has_script = any(not self._code.is_source(file) for file in deployed.entries)
        files = [
            file
            for file in deployed.files
            if self._code.is_source(file)
            or file in deployed.entries
            or (_ASSIGNING_FILE.search(file) and (has_script or not file.endswith("sh")))
        ]
        return set(_ASSIGNMENT.findall(commands)).union(*map(self._assigned_in, files))

    def _assigned_in(self, file: str) -> set[str]:
        return (_WRITTEN if self._code.is_source(file) else _ASSIGNED).of(self._code.tree, file, [])

    def _dotenv_files_under(self, home: str) -> list[str]:
        files = self._code.tree.inside(home)
        return [file for file in files if "env" in re.split(r"[._-]", posixpath.basename(file))]
