"""Failures that a user can act on. Each message names the cause and what to do."""

INTERRUPTED = 130  # The exit code after Ctrl-C.


class KgError(Exception):
    """The base of every error that kg reports without a traceback."""

    exit_code = 1


class NotIngestedError(KgError):
    """There is no such workspace in the database."""

    exit_code = 3


class UnknownNameError(KgError):
    """Nothing in the workspace has this name."""

    exit_code = 4

    def __init__(self, message: str, suggestions: list[str] | None = None) -> None:
        super().__init__(message)
        self.suggestions = suggestions or []


class AmbiguousNameError(KgError):
    """Several nodes have this name. The candidates are their ids."""

    exit_code = 5

    def __init__(self, message: str, candidates: list[str]) -> None:
        super().__init__(message)
        self.candidates = candidates


class DatabaseError(KgError):
    """Neo4j cannot be installed, started, reached or used."""

    exit_code = 6
