"""Prints how two revisions of kg differ on real applications: in edges, findings, unseen things and crashes.

    python -m benchmarks.primer OLD [NEW] --clones '../clones/{owner}/{name}' [--only PATTERN]

OLD and NEW are revisions of this repository, and NEW is the working tree by default. projects.toml lists the
applications. Each needs a clone that has its commit; files that a partial clone lacks are left out and named.
It ends with 1 if NEW crashes, or a clone is missing.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

HERE = Path(__file__).parent
WORKING_TREE = HERE.parent.parent
SECONDS_A_PROJECT = 900
Snapshot = dict[str, list[str]]


def git(repository: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", repository, *arguments], capture_output=True, check=True).stdout


def absent_files(repository: Path, revision: str) -> list[str]:
    """Those that a commit lists and whose contents the clone lacks, as a partial clone may."""
    objects = git(repository, "rev-list", "--objects", "--missing=print", f"{revision}^{{tree}}")
    absent = {line[1:] for line in objects.splitlines() if line.startswith(b"?")}
    entries = (entry.partition(b"\t") for entry in git(repository, "ls-tree", "-rz", revision).split(b"\0"))
    return [os.fsdecode(path) for head, _, path in entries if head.rpartition(b" ")[2] in absent]


def export(repository: Path, revision: str, folder: Path, without: Iterable[str] = ()) -> Path:
    archive = git(repository, "archive", revision, "--", *(f":(exclude,literal){path}" for path in without))
    folder.mkdir(parents=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def snapshot(source: Path, project: Path) -> Snapshot:
    command = [sys.executable, "-P", str(HERE / "snapshot.py"), str(project)]
    environment = {**os.environ, "PYTHONPATH": str(source)}
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=SECONDS_A_PROJECT, check=True
        )
    except subprocess.TimeoutExpired:
        return {"crashes": [f"No result in {SECONDS_A_PROJECT} s."]}
    except subprocess.CalledProcessError as error:
        return {"crashes": [" | ".join(error.stderr.splitlines()[-4:]) or f"Exit code {error.returncode}."]}
    lines: Snapshot = json.loads(done.stdout)
    return lines


def differences(old: Snapshot, new: Snapshot, examples: int) -> list[str]:
    """A crash of the new revision is shown even if the old one had it too."""
    report = []
    for subject in sorted(old.keys() | new.keys()):
        before, after = Counter(old.get(subject, ())), Counter(new.get(subject, ()))
        lost, gained = before - after, after if subject == "crashes" else after - before
        if lost or gained:
            report.append(
                f"  {subject}: {before.total()} to {after.total()} (-{lost.total()} +{gained.total()})"
            )
            for sign, lines in ("-", sorted(lost)), ("+", sorted(gained)):
                spread = lines[:: max(1, len(lines) // max(1, examples))][:examples]
                report += (f"    {sign} {line!a}" for line in spread)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("old")
    parser.add_argument("new", nargs="?")
    parser.add_argument("--clones", required=True, help="where each clone is, with {owner} and {name}")
    parser.add_argument("--only", default="", help="a pattern for the name or the language")
    parser.add_argument("--examples", type=int, default=3, help="of each kind of difference")
    given = parser.parse_args()
    projects = tomllib.loads((HERE / "projects.toml").read_text())
    is_sound = True
    with tempfile.TemporaryDirectory() as scratch:
        old = export(WORKING_TREE, given.old, Path(scratch, "old"))
        new = export(WORKING_TREE, given.new, Path(scratch, "new")) if given.new else WORKING_TREE
        for language, listed in projects.items():
            for repository, commit in listed.items():
                if not re.search(given.only, f"{language} {repository}"):
                    continue
                owner, name = repository.split("/")
                clone = Path(given.clones.format(owner=owner, name=name)).expanduser()
                with tempfile.TemporaryDirectory() as holder:
                    try:
                        absent = absent_files(clone, commit)
                        project = export(clone, commit, Path(holder, name), absent)
                    except subprocess.CalledProcessError:
                        print(f"{repository}: {clone} does not have {commit}")
                        is_sound = False
                        continue
                    before, after = snapshot(old, project), snapshot(new, project)
                is_sound &= "crashes" not in after
                report = differences(before, after, given.examples) or ["  no difference"]
                if absent:
                    report.insert(0, f"  read without what the clone lacks: {', '.join(map(ascii, absent))}")
                print(f"{repository} ({language})", *report, sep="\n", flush=True)
    sys.exit(not is_sound)


if __name__ == "__main__":
    main()
