"""The `kg` command. It hands most commands to a resident process, and so imports next to nothing itself."""

import gc
import os
import sys

from graph_model.errors import INTERRUPTED, KgError
from kg.resident import client
from kg.resident.slots import QUESTIONS, UPDATES

# The other commands have nothing to keep, or stay and hand over their work piece by piece.
_LANES = {
    **dict.fromkeys(("ingest", "observe", "remove", "diff"), UPDATES),  # `diff` needs the linker's state.
    **dict.fromkeys(("callers", "check", "context", "cypher", "deps", "envs", "eval", "explain"), QUESTIONS),
    **dict.fromkeys(("flags", "impact", "overview", "search", "show", "status"), QUESTIONS),
}
_OPTIONS_RUN_HERE = ("-h", "--help", "--watch")
_PATHS_OF_THIS_PROCESS = ("/dev/std", "/dev/fd/", "/dev/tty", "/proc/self/")  # As from a shell's `<(...)`.


def main() -> None:
    try:
        sys.exit(_run(sys.argv[1:]))
    except KgError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED)


def _run(arguments: list[str]) -> int:
    if lane := lane_of(arguments):
        try:
            exit_code: int = client.call(lane, "kg.commands:run", arguments, title=f"kg {arguments[0]}")
            return exit_code
        except client.UnavailableError:
            pass
    tune_process()
    from kg.commands import run

    return run(None, arguments)


def lane_of(arguments: list[str]) -> str | None:
    """None for a command that runs in this process."""
    needs_this_process = "_KG_COMPLETE" in os.environ or any(
        word in _OPTIONS_RUN_HERE or any(path in word for path in _PATHS_OF_THIS_PROCESS)
        for word in arguments
    )
    return _LANES.get(arguments[0]) if arguments and not needs_this_process else None


def tune_process() -> None:
    # numpy's idle threads would spin for 2**26 cycles or more, on the cores that Neo4j needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
