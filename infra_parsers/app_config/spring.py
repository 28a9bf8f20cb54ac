"""Spring Boot's profiles."""

import re
from collections.abc import Callable, Iterable, Mapping

from infra_parsers.app_config.model import ConfigFile, Entry, canonical

_MAX_TOKENS = 200  # Of a profile expression.
_ACTIVATION_KEYS = ("spring.config.activate.onprofile", "spring.profiles")
_PLATFORM_KEY = "spring.config.activate.oncloudplatform"
_PLATFORM_VARIABLES = {
    "kubernetes": "KUBERNETES_SERVICE_HOST",
    "heroku": "DYNO",
    "cloud_foundry": "VCAP_APPLICATION",
}
_JAVA_OPTIONS = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "JAVA_OPTS", "_JAVA_OPTIONS")
_OPTION = re.compile(r"""(?<![\w-])(?:-D|--)([\w.\[\]-]+)=["']?([^\s"']*)""")


def activation_of(entries: list[Entry]) -> str:
    """The profile expression under which a document applies."""
    return ",".join(entry.value for entry in entries if _without_index(entry.key) in _ACTIVATION_KEYS)


def options(variables: Mapping[str, str], command: Iterable[str]) -> dict[str, tuple[str, str]]:
    """By canonical key, the value of each `-Dkey=value` or `--key=value`, and the variable that holds it."""
    sources = [*((name, variables.get(name, "")) for name in _JAVA_OPTIONS), ("", " ".join(command))]
    return {canonical(key): (value, name) for name, text in sources for key, value in _OPTION.findall(text)}


def select(
    files: list[ConfigFile],
    variables: Mapping[str, str],
    values_in: Callable[[list[ConfigFile], str], list[str]],
) -> list[ConfigFile]:
    """The documents that apply, lowest precedence first. `values_in` gives a key's effective values."""
    files = [file for file in files if _suits_platform(file, variables)]
    files.sort(key=lambda file: (file.external, file.rank))
    common = [file for file in files if not (file.profile or file.activation or file.served)]

    def names(key: str) -> list[str]:
        values = values_in(common, f"spring.profiles.{key}")
        return [name for value in values for name in re.findall(r"[^,\s]+", value)]

    pending = names("include") + names("active") or names("default") or ["default"]
    active: list[str] = []
    while pending:
        if (name := pending.pop(0)) not in active:
            active.append(name)
            pending[:0] = names(f"group.{name}")
    order = ["", *active]
    chosen = [file for file in files if file.profile in order and _holds(file.activation, active)]
    return sorted(chosen, key=lambda file: (file.served, file.external, order.index(file.profile)))


def _suits_platform(file: ConfigFile, variables: Mapping[str, str]) -> bool:
    platforms = [entry.value.lower() for entry in file.entries if canonical(entry.key) == _PLATFORM_KEY]
    return all(_PLATFORM_VARIABLES.get(platform) in variables for platform in platforms)


def _holds(expression: str, active: list[str]) -> bool:
    tokens = re.findall(r"[()!&|,]|[^\s()!&|,]+", expression)[:_MAX_TOKENS][::-1]

    def operand() -> bool:
        token = tokens.pop() if tokens else ""
        return not operand() if token == "!" else group() if token == "(" else token in active

    def group() -> bool:
        value = operand()
        while tokens and (operator := tokens.pop()) != ")":
            other = operand()
            value = (value and other) if operator == "&" else (value or other)
        return value

    return not tokens or group()


def _without_index(key: str) -> str:
    return canonical(re.sub(r"\[\d+\]$", "", key))
