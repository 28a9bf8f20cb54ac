"""What the code asks of its deployment. The code linker finds these, and the deployment linker joins them."""

from typing import Literal

import msgspec

from graph_model.graph import Confidence
from graph_model.place import Place


class EnvRead(msgspec.Struct, frozen=True):
    name: str
    source: str  # The id of the symbol or file that names the variable.
    place: Place
    default: str | None = None  # Empty when there is one whose value is not known.
    required: bool = False  # The code fails when it is unset.
    confidence: Confidence = "exact"
    via: str = ""  # The helper or the binding that does the reading.
    relaxed: bool = False  # Letter case and separators in the name do not matter.
    prefix: bool = False  # It reads all variables whose names start so.


class AddressLiteral(msgspec.Struct, frozen=True):
    """A text in code that may name a host: a URL, a connection string, or an argument called `host`."""

    text: str
    source: str
    place: Place
    context: str = ""  # The keyword, parameter or variable that it is given to.
    callee: str = ""  # The call that it is given to.
    # A "name" is one for service discovery, a "key" is made for a look-up in configuration, and a "mark" is
    # an annotation that makes the program a certain kind of server or client.
    kind: Literal["address", "name", "key", "mark"] = "address"


class CodeUsage(msgspec.Struct):
    env_reads: list[EnvRead] = []
    addresses: list[AddressLiteral] = []
    dynamic_env_reads: list[Place] = []  # Reads of names that cannot be worked out.
