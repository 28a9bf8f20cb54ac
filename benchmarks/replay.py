"""Replays a repository's latest commits through one linker, and checks each graph against a clean link.

    python -m benchmarks.replay CLONE [--revision REV] [--commits N] [--check-every N]

It works in a copy, and needs no database. Times are of an update, from the scan to the graph.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cypher.progress import silent
from graph_model.snapshot import changed_owners
from ingest.cache import Cache
from ingest.extract import EXTRACTED
from ingest.pipeline import build
from ingest.scan.survey import Survey
from ingest.state import State


def git(folder: Path, *arguments: str) -> str:
    command = ["git", "-c", "core.hooksPath=", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def replay(copy: Path, commits: list[str], check_every: int) -> int:
    """Gives the number of graphs that differ from a clean link."""
    roots, cache = {copy.name: copy}, Cache(copy.parent / "cache.sqlite")
    state = State()
    seconds, shares, wrong = [], [], 0
    for number, commit in enumerate(commits):
        git(copy, "checkout", "--quiet", "--force", commit)
        started = time.perf_counter()
        updated = build(Survey(roots, None, cache, state=state), silent, None, state)
        if not number:
            continue
        seconds.append(time.perf_counter() - started)
        linked, sources = len(updated.linked.files), len(updated.linked.symbol_ids)
        shares.append(linked / sources)
        print(f"{commit[:10]} {linked:5} of {sources} files {seconds[-1]:6.2f} s", flush=True)
        if number % check_every == 0:
            clean_state = State()
            EXTRACTED.set(clean_state, EXTRACTED.of(state) or {})  # It need not parse again.
            clean = build(Survey(roots, None, Cache(None)), silent, 0, clean_state)
            differing = changed_owners(clean.linked.graph, updated.linked.graph)
            if differing or clean.problems != updated.problems:
                wrong += 1
                print("  differs from a clean link in", *sorted(differing)[:5] or ["its problems"])
    for title, values, form in ("files linked again", shares, "{:.1%}"), ("seconds", seconds, "{:.2f}"):
        median, high = statistics.median(values), statistics.quantiles(values, n=20, method="inclusive")[-1]
        print(f"{title}: median {form.format(median)}, 95th percentile {form.format(high)}")
    print(f"{wrong} of {len(seconds) // check_every} checked graphs differ")
    return wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--revision", default="HEAD")
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--check-every", type=int, default=1)
    given = parser.parse_args()
    listed = git(given.clone, "rev-list", "--first-parent", f"-{given.commits + 1}", given.revision, "--")
    with tempfile.TemporaryDirectory() as scratch:
        git(
            Path(scratch), "clone", "--quiet", "--shared", "--no-checkout", str(given.clone.resolve()), "repo"
        )
        sys.exit(replay(Path(scratch, "repo"), listed.split()[::-1], given.check_every) > 0)


if __name__ == "__main__":
    main()
