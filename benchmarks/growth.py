"""Times the same work on one copy of a tree, and on many copies as the roots of one workspace.

    python -m benchmarks.growth FOLDER --edit PATH --symbol PATH:NAME --question TEXT [--copies 10]

The edits and the times are those of `benchmarks.speed`. Only the first copy is edited, and impact is asked
of the symbol there. Each size gets a new local Neo4j.
"""

import argparse
import os
import shutil
import subprocess
from pathlib import Path

from benchmarks.peer import copy_of
from benchmarks.speed import KG, new_server, print_residents, time_commands
from graph_model.ids import symbol_id
from ingest.scan.roots import add_roots


def run_kg(*words: str) -> None:
    subprocess.run([*KG, *words, "--workspace", "growth"], check=True, stdout=subprocess.DEVNULL)


def measure(copies: int, given: argparse.Namespace) -> dict[str, float]:
    with copy_of(given.folder) as first, new_server():
        others = [shutil.copytree(first, f"{first}-{number}", symlinks=True) for number in range(1, copies)]
        (repo,), (path, _, name) = add_roots({}, [first]), given.symbol.rpartition(":")
        impact = ["impact", symbol_id(f"{repo}/{path}", name)]
        commands = [["ingest", str(first), *others], ["ingest"], impact, ["search", given.question]]
        seconds = time_commands(f"kg on {copies}", run_kg, commands, first, given)
        print_residents()
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    for option in "--edit", "--symbol", "--question":
        parser.add_argument(option, required=True)
    parser.add_argument("--import-in", metavar="PATH", help="by default, the file of --edit")
    parser.add_argument("--edits", type=int, default=5, help="how many edits to time")
    parser.add_argument("--copies", type=int, default=10)
    given = parser.parse_args()
    # Without its bytecode, Python would compile kg and its libraries in every command.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    small, large = measure(1, given), measure(given.copies, given)
    for work, seconds in small.items():
        later = large[work]
        print(f"{work}: {seconds:.2f} s on 1, {later:.2f} s on {given.copies}, ratio {later / seconds:.1f}")


if __name__ == "__main__":
    main()
