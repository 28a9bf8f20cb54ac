"""Scores search on a set of repositories, and chooses its weights by leaving one repository out.

    python -m benchmarks.search SET --clones '../clones/{owner}/{name}' [--fit]

repositories.toml lists the sets. A repository needs a clone with its commit checked out, and is ingested as
the workspace `search-OWNER-NAME`. Beside its questions in plain words, the messages of its latest commits are
asked, as `kg eval` does. With `--cache FOLDER` the candidates are kept there, and a later run needs no
database: delete the folder when a signal changes.
"""

import argparse
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

import msgspec

import kg
from benchmarks.search.fitting import SIGNALS, Asked, Model, Scores
from query.search.evaluation import read_cases, unknown_answers
from query.search.run import Options, distinct, rank
from query.search.weights import STAGES, WEIGHTS

HERE = Path(__file__).parent
SETS = tomllib.loads((HERE / "repositories.toml").read_text())
COMMITS = 12
CANDIDATES = 150


def ask(name: str, commit: str, clone: Path, questions: Path) -> list[Asked]:
    head = subprocess.check_output(["git", "-C", clone, "rev-parse", "HEAD"], text=True).strip()
    if head != commit:
        sys.exit(f"Check out {commit} in {clone}.")
    workspace = kg.Workspace(
        kg.ingest(clone, workspace="search-" + re.sub(r"\W+", "-", name).lower()).workspace
    )
    plain = read_cases(questions)
    if unknown := unknown_answers(workspace.store, plain):
        sys.exit(f"{questions.name}: {unknown[0]}")
    asked = []
    for kind, cases in ("plain", plain), ("commit", workspace._from_history(COMMITS)):
        for case in cases:
            groups = distinct(rank(workspace.store, case.query, Options()).candidates)[:CANDIDATES]
            hits = [msgspec.structs.replace(best, terms="", doc=None, signature=None) for best, *_ in groups]
            asked.append(Asked(name, kind, case, hits, WEIGHTS))
    return asked


def collect(group: str, clones: str, cache: Path | None) -> list[Asked]:
    asked: list[Asked] = []
    for name, commit in SETS[group].items():
        owner, _, repository = name.partition("/")
        saved = cache and cache / f"{owner}+{repository}.msgpack"
        if saved and saved.exists():
            asked += msgspec.msgpack.decode(saved.read_bytes(), type=list[Asked])
            continue
        print("Asking", name, file=sys.stderr)
        clone = Path(clones.format(owner=owner, name=repository))
        some = ask(name, commit, clone, HERE / group / f"{owner}+{repository}.jsonl")
        if saved:
            saved.parent.mkdir(parents=True, exist_ok=True)
            saved.write_bytes(msgspec.msgpack.encode(some))
        asked += some
    return asked


def row(title: str, scored: Iterable[tuple[Asked, Scores]]) -> None:
    cells, pairs = [], list(scored)
    for kind in "plain", "commit":
        scores = [scores for asked, scores in pairs if asked.kind == kind]
        functions = [each.function_at_10 for each in scores if each.function_at_10 is not None]
        cells.append(f"{len(scores):6} {fmean(each.ndcg for each in scores):8.3f} {fmean(functions):12.3f}")
    print(f"{title:40}", *cells, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--clones", required=True, metavar="PATTERN")
    parser.add_argument("--cache", type=Path, metavar="FOLDER")
    parser.add_argument(
        "--fit", action="store_true", help="Choose weights, and leave out each stage in turn."
    )
    arguments = parser.parse_args()
    model = Model(collect(arguments.set, arguments.clones, arguments.cache))

    print(f"{'':40}", *(f"{kind:>6} {'NDCG@10':>8} {'function@10':>12}" for kind in ("plain", "commit")))
    scored = model.scored(WEIGHTS)
    for name in model.repositories:
        row(name, (pair for pair in scored if pair[0].repository == name))
    row("All, with today's weights", scored)
    if arguments.fit:
        row("Each left out of the fit", model.cross_validated(SIGNALS))
        # Which hits the second pass read tells it what the other stages thought, so it would hide their loss.
        first_pass = [name for name in SIGNALS if name not in STAGES["second pass"]]
        for stage, signals in reversed(STAGES.items()):
            title = f"  without the {stage}" if stage == "second pass" else f"    and without {stage}"
            row(title, model.cross_validated([name for name in first_pass if name not in signals]))
        print("Fitted to all:", {name: round(weight, 2) for name, weight in model.fit(SIGNALS).items()})


if __name__ == "__main__":
    main()
