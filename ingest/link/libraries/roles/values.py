"""The roles by which a library gives code a value: a variable, a setting or an injected object.

Their arguments are positions and keywords only. For an object, `call` is the path of the object itself.
"""

from typing import ClassVar

from ingest.link.libraries.row import Argument, Row


class ReadsVariable(Row, frozen=True):
    role: ClassVar[str] = "reads_variable"

    name: Argument = (0, "key", "name")
    default: Argument | None = "default"
    required: bool = False  # It fails if the variable is not set and there is no default.
    relaxed: bool = False  # Any spelling of the name will do, as will a key of a configuration file.
    prefix: str = ""  # What it puts before the name.
    capitals_only: bool = False  # Other names are keys of something else.


class BindsVariables(Row, frozen=True):
    """It fills fields or keys from all the variables whose names start alike."""

    role: ClassVar[str] = "binds_variables"

    prefix: Argument | None = None
    default_prefix: str = ""
    separator: str = ""  # What it puts after the prefix.


class HoldsVariables(Row, frozen=True):
    """An object whose subscripts are environment variables."""

    role: ClassVar[str] = "holds_variables"

    members: bool = False  # So are its members.
    required: bool = False
    relaxed: bool = False


class GivesInstance(Row, frozen=True):
    role: ClassVar[str] = "gives_instance"

    type: Argument = 0


class SettingsRow(Row, frozen=True):
    store: str = ""  # Whose settings they are. The default is the name of the row's table.


class HoldsSettings(SettingsRow, frozen=True):
    """An object whose members and subscripts are settings."""

    role: ClassVar[str] = "holds_settings"


class ReadsSetting(SettingsRow, frozen=True):
    role: ClassVar[str] = "reads_setting"

    key: Argument = 0  # Dots in it lead into nested settings.
    section: Argument | None = None


class LoadsSettings(SettingsRow, frozen=True):
    role: ClassVar[str] = "loads_settings"

    source: Argument = 0  # A class, a module, a map, a function that gives one, or a list of those.
    sections: bool = False  # The arguments before the last name the section that it fills.
