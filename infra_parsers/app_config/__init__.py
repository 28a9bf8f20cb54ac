"""An application's own configuration files, reduced to entries and the variables that they read."""

from infra_parsers.app_config.config_server import CloudConfig, read_served
from infra_parsers.app_config.files import (
    find,
    is_expected,
    is_readable,
    parse,
    read_local,
    read_mount,
    without_example_mark,
)
from infra_parsers.app_config.layers import effective
from infra_parsers.app_config.model import ConfigFile, Entry, Read, canonical, variable_names

__all__ = [
    "CloudConfig",
    "ConfigFile",
    "Entry",
    "Read",
    "canonical",
    "effective",
    "find",
    "is_expected",
    "is_readable",
    "parse",
    "read_local",
    "read_mount",
    "read_served",
    "variable_names",
    "without_example_mark",
]
