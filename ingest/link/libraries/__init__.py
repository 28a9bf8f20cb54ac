"""Libraries as data: rows that say what a library's calls, decorators and base classes do.

A role is a subclass of `Row` in any module of `roles/`:

    class NamesHost(Row, frozen=True):
        role: ClassVar[str] = "names_host"
        host: Argument = 0

Its rows are in any file of `rows/`, or under `[libraries]` in kg.toml. docs/libraries.md has the format.

    [consul]
    language = "python"
    types."consul.Consul()" = ["consul.std.Consul()"]
    names_host = [{ call = "consul.Consul().{health,catalog}.service", host = [0, "service"] }]

A finder asks for the matches in one file, and reads their arguments:

    code = Matcher(program)
    for match in code.matches(unit, NamesHost):
        host = code.text(code.argument(match, match.row.host), match.at)

`Matcher.call`, `.decorators` and `.bases` ask the same of one call or declaration, in any file.
"""

from ingest.link.libraries.arguments import HOLE, Arguments, chain, name_of, plain, receiver_of
from ingest.link.libraries.matcher import Match, Matcher
from ingest.link.libraries.row import Argument, Row

__all__ = [
    "HOLE", "Argument", "Arguments", "Match", "Matcher", "Row", "chain", "name_of", "plain", "receiver_of",
]  # fmt: skip
