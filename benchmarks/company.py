"""Publishes a list of repositories through a Dask scheduler with worker processes, and measures the result.

    python -m benchmarks.company LIST [--workers N] [--compare]

LIST has one git URL on each line. The last is published alone to an empty workspace, and then after all the
others. Questions are timed in one warm process, as a resident answers them. --compare also ingests all
repositories together, in one process, and counts the ids and edges that differ.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

import kg
from benchmarks.speed import KG, PRODUCTION_FUNCTIONS
from cypher.connection import connect
from cypher.dump import dump, dump_of
from cypher.repositories import Repositories
from embedding.words import spaced
from ingest.languages import language_of

QUESTIONS = 40  # Of each kind, after a few that warm it up.
SERVICES = "MATCH (s:Service {workspace: $workspace})-[:DEPENDS_ON]->() RETURN DISTINCT s.name AS name, s.environment AS environment"  # noqa: E501


@contextmanager
def cluster(workers: int, folder: Path) -> Iterator[str]:
    """Gives the scheduler's address."""
    contact, dask = folder / "scheduler.json", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", str(contact)]
    commands = [
        [*dask, "scheduler", "--port", "0", *local],
        *[[*dask, "worker", "--nthreads", "1", "--no-nanny", *local]] * workers,
    ]
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    try:
        while not (contact.exists() and contact.stat().st_size):
            if processes[0].poll() is not None:
                sys.exit("The Dask scheduler did not start. Install kg[dask].")
            time.sleep(0.5)
        yield json.loads(contact.read_text())["address"]
    finally:
        for process in processes:
            process.terminate()
            process.wait()


@contextmanager
def peak_memory() -> Iterator[dict[int, int]]:
    """Of each `kg publish` that starts below this process, in bytes."""
    peaks: dict[int, int] = {}
    stop = threading.Event()

    def sample() -> None:
        while not stop.wait(1):
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if "publish" in process.cmdline():
                        peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield peaks
    finally:
        stop.set()
        thread.join()


def clone(url: str, folder: Path) -> Path:
    address, _, branch = url.partition("#")
    subprocess.run(
        ["git", "clone", "-q", *[f"--branch={branch}"] * bool(branch), "--", address, folder], check=True
    )
    return folder


def timed_publish(root: Path, workspace: str) -> str:
    started = time.perf_counter()
    process = subprocess.Popen([*KG, "publish", root, "-w", workspace, "--json"], stdout=subprocess.PIPE)
    assert process.stdout
    printed = process.stdout.read()
    _, _, usage = os.wait4(process.pid, 0)
    return (
        f"{time.perf_counter() - started:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
        f"{usage.ru_maxrss / 1024:.0f} MB, joined with {len(json.loads(printed)['joined'])}"
    )


def percentiles(questions: list[Callable[[], object]]) -> str:
    if len(questions) < 2:
        return "too few to ask about"
    seconds = []
    for question in (*questions[:3], *questions):
        started = time.perf_counter()
        with suppress(kg.AmbiguousNameError):
            question()
        seconds.append(time.perf_counter() - started)
    cuts = statistics.quantiles(seconds[3:], n=20, method="inclusive")
    return f"median {cuts[9] * 1000:.0f} ms, 95th percentile {cuts[18] * 1000:.0f} ms"


def time_questions(workspace: kg.Workspace) -> None:
    def sample(query: str) -> list[dict[str, str]]:
        rows = workspace.store.read(query)
        return random.Random(0).sample(rows, min(QUESTIONS, len(rows)))

    ids = [row["id"] for row in sample(PRODUCTION_FUNCTIONS)]
    kinds: dict[str, list[Callable[[], object]]] = {
        "deps": [
            lambda row=row: workspace.deps(row["name"], environment=row["environment"])
            for row in sample(SERVICES)
        ],
        "impact": [lambda id=id: workspace.impact(id, limit=15) for id in ids],
        "search": [lambda id=id: workspace.search(spaced(id.rpartition(":")[2])) for id in ids],
    }
    for kind, questions in kinds.items():
        print(f"{kind}: {percentiles(questions)}")


def source_lines(repositories: Repositories) -> int:
    summaries = filter(None, map(repositories.summary, repositories.listings()))
    files = (item for summary in summaries for item in summary.files.items())
    return sum(file.text.count("\n") for path, file in files if file.text and language_of(f"/{path}"))


def compare(workspace: kg.Workspace, urls: dict[str, str], folder: Path) -> None:
    roots = [clone(url, folder / repo) for repo, url in sorted(urls.items())]
    stored, ingested = dump(workspace.store), dump_of(kg.build_graph(*roots, untrusted=True).graph)
    for kind, ours, theirs in (
        ("ids", *({(node.label, node.id) for node in side.nodes} for side in (stored, ingested))),
        (
            "edges",
            *({(edge.type, edge.source, edge.target) for edge in side.edges} for side in (stored, ingested)),
        ),
    ):
        only_ours, only_theirs = (
            dict(Counter(one[0] for one in some)) for some in (ours - theirs, theirs - ours)
        )
        print(
            f"{kind}: {len(ours & theirs):,} alike; only published {only_ours}; only ingested {only_theirs}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("list", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--compare", action="store_true")
    parser.add_argument("--keep", metavar="NAME", help="Publish to this workspace, and leave it.")
    arguments = parser.parse_args()
    *others, last = arguments.list.read_text().split()
    alone, name = (f"benchmark-{uuid.uuid4().hex[:8]}" for _ in range(2))
    name = arguments.keep or name
    with ExitStack() as stack:
        folder, database = (
            Path(stack.enter_context(tempfile.TemporaryDirectory())),
            stack.enter_context(connect()),
        )
        started, urls, joined = time.perf_counter(), {}, []
        with cluster(arguments.workers, folder) as scheduler, peak_memory() as peaks:
            for outcome in kg.publish_all(others, workspace=name, scheduler=scheduler):
                if published := outcome.published:
                    urls[published.repository.repo] = outcome.url
                    joined.append(len(published.joined))
                print(
                    outcome.url,
                    outcome.error or (published and (published.seconds, published.tries, published.joined)),
                    flush=True,
                )
        workspace = kg.Workspace(name, database=database)
        if not arguments.keep:
            stack.callback(workspace.remove)
        print(f"{len(urls)} of {len(others)} published in {time.perf_counter() - started:.0f} s")
        print(f"joined with: median {statistics.median(joined):.0f}, most {max(joined)}")
        print(f"largest process: {max(peaks.values(), default=0) / 2**20:.0f} MB")
        # Both on a server that is warm.
        root = clone(last, folder / "last")
        print(f"the last, alone: {timed_publish(root, alone)}")
        kg.Workspace(alone, database=database).remove()
        print(f"the last, after the others: {timed_publish(root, name)}")
        print(f"{source_lines(Repositories(workspace.store)):,} lines of source", flush=True)
        time_questions(workspace)
        if arguments.compare:
            compare(workspace, urls | dict.fromkeys(workspace.published.keys() - urls.keys(), last), folder)


if __name__ == "__main__":
    main()
