"""`python -m tests.support.signalled SIGNAL STAGE ARGUMENTS` is kg, with a signal as that stage begins.

With KG_TEST_DRAFTS set, even a small first ingest writes drafts.
"""

import os
import signal
import sys

from ingest.write import drafts
from kg.cli import main
from kg.render.progress import Notes


def report(_notes, task, done=0, total=0):
    if task != stage:
        return
    if name == "SIGINT":
        os.killpg(0, signal.SIGINT)  # A terminal sends it to the workers too.
    else:
        os.kill(os.getpid(), signal.Signals[name])


if __name__ == "__main__":
    name, stage = sys.argv.pop(1), sys.argv.pop(1)
    if os.environ.get("KG_TEST_DRAFTS"):
        drafts.FEWEST_FILES = 0
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    Notes.__call__ = report
    main()
