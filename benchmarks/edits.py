"""Counts the real edits for which kg links only the edited file, and checks each against a whole link.

    python -m benchmarks.edits CLONE '*.py' [--edits N]

An edit undoes what one of the latest commits did to one file, in a copy. No database is needed.
"""

import argparse
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.peer import copy_of
from cypher.progress import silent
from ingest.build import build
from ingest.cache import Cache
from ingest.plan import Shares
from ingest.relink import record
from ingest.relink.earlier import recall
from ingest.relink.refusal import WiderEffectError
from ingest.relink.update import Update
from ingest.survey import Survey

FILES_A_COMMIT = 2


def git(folder: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True).stdout


def edits(clone: Path, copy: Path, pattern: str) -> Iterator[str]:
    """The copy has each edit while its file is yielded."""
    for commit in git(clone, "log", "--no-merges", "--format=%H", "--", pattern).decode().split():
        show = ("show", "--format=", "--diff-filter=M", commit)
        for file in git(clone, *show, "--name-only", "--", pattern).decode().splitlines()[:FILES_A_COMMIT]:
            patch = git(clone, *show, "--", file)
            undo = subprocess.run(
                ["git", "apply", "-R"], cwd=copy, input=patch, capture_output=True, check=False
            )
            if undo.returncode == 0:
                yield file
                shutil.copyfile(clone / file, copy / file)


def outcome(survey: Survey) -> str:
    if (earlier := recall(survey)) is None:
        return "all files, since no earlier link applies"
    try:
        alone = Update(survey, earlier, silent, 0).link()
    except WiderEffectError as refusal:
        return f"all files, since {refusal}"
    is_same = Shares(alone.graph).digests == Shares(build(survey, silent, 0).graph).digests
    return "the file alone" if is_same else "WRONG"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("pattern")
    parser.add_argument("--edits", type=int, default=50)
    arguments = parser.parse_args()
    outcomes: Counter[str] = Counter()
    with copy_of(arguments.clone.resolve()) as copy:
        roots, cache = {copy.name: copy}, copy.parent / "cache.sqlite"
        survey = Survey(roots, None, Cache(cache))
        built = build(survey, silent)
        assert built.record
        record.save(survey, built.record, Shares(built.graph))
        unedited = cache.read_bytes()
        for _ in islice(edits(arguments.clone, copy, arguments.pattern), arguments.edits):
            outcomes[outcome(Survey(roots, None, Cache(cache)))] += 1
            cache.write_bytes(unedited)
    for text, count in outcomes.most_common():
        print(f"{count:4} {text}")


if __name__ == "__main__":
    main()
