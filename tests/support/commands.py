"""Running the command line in the test's own process."""

import gc
import json

from click.testing import CliRunner

from kg.commands import cli


def run(*arguments, **options):
    """The result has `exit_code`, `stdout` and `stderr`. What would be a traceback is raised."""
    try:
        return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False, **options)
    finally:
        gc.enable()  # A command expects to end its process.


def run_json(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)
