"""Which files apply, for frameworks that choose them by the name of an environment."""

import re
from collections.abc import Mapping

from infra_parsers.app_config.model import ConfigFile
from infra_parsers.naming import STAGES

# A profile may also be named after something that is no stage of a deployment.
ENVIRONMENT_WORDS = STAGES | {
    "test": "test",
    "testing": "test",
    "ci": "ci",
    "demo": "demo",
    "docker": "docker",
}

# The more particular come first: NODE_ENV is `production` in staging too.
_SELECTORS = (
    "NODE_CONFIG_ENV", "ENV_FOR_DYNACONF", "APP_ENV", "APP_ENVIRONMENT", "DEPLOY_ENV", "RUN_MODE",
    "ENVIRONMENT", "ENV", "STAGE", "RAILS_ENV", "RACK_ENV", "MIX_ENV", "GO_ENV", "FLASK_ENV", "DJANGO_ENV",
    "NODE_ENV",
)  # fmt: skip

_OWN_SELECTOR = re.compile(r"(^|_)(CONFIG|CONF|CFG|MODE|PROFILE)(_|$)", re.IGNORECASE)


def by_selector(files: list[ConfigFile], variables: Mapping[str, str], environment: str) -> list[ConfigFile]:
    """A variable such as NODE_ENV decides. Only when none is set does the environment's own name."""
    names = [variables[name] for name in _SELECTORS if variables.get(name)]
    # A program's own switch may name a profile, or the file itself.
    own = {value.lower() for name, value in variables.items() if _OWN_SELECTOR.search(name)}
    names += [
        file.profile
        for file in files
        if file.profile and not own.isdisjoint((file.profile, *_path_endings(file.place.file)))
    ]
    wanted = map(_usual, names or [environment, *re.split(r"[^A-Za-z0-9]+", environment)])
    offered = {_usual(file.profile) for file in files}
    return _with_profile(files, next((name for name in wanted if name and name in offered), ""))


def _path_endings(file: str) -> list[str]:
    parts = file.lower().split("/")
    return [start + "/".join(parts[-count:]) for count in (1, 2) for start in ("", "./", "/", "/app/")]


def by_dotnet_environment(files: list[ConfigFile], variables: Mapping[str, str]) -> list[ConfigFile]:
    """.NET puts the name into a path as it is, and Linux tells letter cases apart."""
    name = variables.get("DOTNET_ENVIRONMENT") or variables.get("ASPNETCORE_ENVIRONMENT") or "Production"
    return _with_profile([file for file in files if file.profile in ("", name)], _usual(name))


def _with_profile(files: list[ConfigFile], profile: str) -> list[ConfigFile]:
    chosen = [file for file in files if _usual(file.profile) in ("", profile)]
    return sorted(chosen, key=lambda file: (bool(file.profile), file.rank))


def _usual(name: str) -> str:
    return ENVIRONMENT_WORDS.get(name.lower(), name.lower())
