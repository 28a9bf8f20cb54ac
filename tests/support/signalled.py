"""Running kg in a process of its own, which gets a signal as some stage begins."""

import multiprocessing
import os
import signal
import sys
import tempfile
from pathlib import Path

from ingest.write import drafts
from kg.cli import main
from kg.render.progress import Notes

# Forked from a process that has imported these, each starts in a fraction of the time.
_IMPORTED = [
    __name__,
    "kg.commands.ingest",
    "kg.api.workspace",
    "ingest.pipeline",
    "ingest.search.spaces",
    "embedding.training",
]
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(_IMPORTED)


def signalled(sent, stage, *arguments):
    """Gives its exit code and its standard error."""
    with tempfile.NamedTemporaryFile() as errors:
        setting = dict(os.environ), drafts.FEWEST_FILES, errors.name
        process = _PROCESSES.Process(target=_run, args=(sent, stage, list(map(str, arguments)), *setting))
        process.start()
        process.join(300)
        return process.exitcode, Path(errors.name).read_text()


def _run(sent, stage, arguments, variables, fewest_files, errors):
    def report(_notes, task, done=0, total=0):
        if task == stage and sent == signal.SIGINT:
            os.killpg(0, sent)  # A terminal sends it to the workers too.
        elif task == stage:
            os.kill(os.getpid(), sent)

    os.environ.clear()
    os.environ.update(variables)
    os.dup2(os.open(errors, os.O_WRONLY), 2)
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    Notes.__call__, drafts.FEWEST_FILES, sys.argv[1:] = report, fewest_files, arguments
    main()
