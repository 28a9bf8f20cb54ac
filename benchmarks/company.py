"""Publishes a list of repositories through a Dask scheduler with worker processes, and measures the result.

    python -m benchmarks.company LIST [--workers N] [--last N] [--keep NAME] [--compare]

LIST has one git URL on each line. Each of the last is published alone to an empty workspace, and then after
all the others. Questions are timed in one warm process, as a resident answers them, and so is its first
impact after each of the last. With --keep, a second run skips the commits that are published, and so resumes
or only repeats the timings. --compare also ingests all repositories together, in one process, and counts the
ids and edges that differ.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import psutil

import kg
from benchmarks.speed import KG, PRODUCTION_FUNCTIONS
from cypher.connection import connect
from cypher.dump import dump, dump_of
from cypher.repositories import Repositories
from cypher.store import Store
from embedding.words import spaced
from ingest.languages import language_of
from ingest.publish.checkouts import identity_of

DASK = "dask"
# Watching themselves takes Dask's three processes a tenth of a core.
UNWATCHED = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__WORKER__MEMORY__MONITOR_INTERVAL": "10s",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "2s",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "10s",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__GIL__ENABLED": "False",
    "DASK_DISTRIBUTED__SCHEDULER__WORK_STEALING": "False",
}
QUESTIONS = 40  # Of each kind, after a few that warm it up.
SERVICES = "MATCH (s:Service {workspace: $workspace})-[:DEPENDS_ON]->() RETURN DISTINCT s.name AS name, s.environment AS environment"  # noqa: E501


@contextmanager
def cluster(workers: int, folder: Path) -> Iterator[str]:
    """Gives the scheduler's address."""
    contact, dask = folder / "scheduler.json", [sys.executable, "-m", DASK]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", str(contact)]
    commands = [
        [*dask, "scheduler", "--port", "0", *local],
        *[[*dask, "worker", "--nthreads", "1", "--no-nanny", *local]] * workers,
    ]
    processes = [
        subprocess.Popen(one, env=os.environ | UNWATCHED, stderr=subprocess.DEVNULL) for one in commands
    ]
    try:
        while not (contact.exists() and contact.stat().st_size):
            if processes[0].poll() is not None:
                sys.exit("The Dask scheduler did not start. It needs the dask extra.")
            time.sleep(0.5)
        yield json.loads(contact.read_text())["address"]
    finally:
        for process in processes:
            process.terminate()
            process.wait()


@contextmanager
def peak_memory() -> Iterator[dict[str, int]]:
    """In MB, of Dask's largest process, and of each `kg publish` by its repository's identity."""
    peaks: dict[str, int] = {}
    stop, identity = threading.Event(), cache(lambda folder: identity_of(Path(folder)).key)

    def sample() -> None:
        while not stop.wait(2):
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    words = process.cmdline()
                    if "publish" in words or DASK in words:
                        name = DASK if DASK in words else identity(words[words.index("publish") + 1])
                        peaks[name] = max(peaks.get(name, 0), process.memory_info().rss >> 20)

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield peaks
    finally:
        stop.set()
        thread.join()


def commit_of(url: str) -> str:
    address, _, branch = url.partition("#")
    listed = subprocess.run(
        ["git", "ls-remote", "--", address, branch or "HEAD"], capture_output=True, text=True
    )
    return listed.stdout.partition("\t")[0]


def fill(name: str, urls: list[str], workers: int, folder: Path) -> None:
    started, joined = time.perf_counter(), []
    with cluster(workers, folder) as scheduler, peak_memory() as peaks:
        for outcome in kg.publish_all(urls, workspace=name, scheduler=scheduler):
            if not (published := outcome.published):
                print(f"{outcome.url}: {outcome.error}", flush=True)
                continue
            joined.append(len(published.joined))
            print(
                f"{published.repository.repo}: {published.seconds:.0f} s, try {published.tries}, "
                f"{peaks.get(published.repository.identity, 0)} MB, joined with {joined[-1]}",
                flush=True,
            )
    print(f"{len(joined)} of {len(urls)} published in {time.perf_counter() - started:.0f} s")
    print(f"Dask's largest process: {peaks.pop(DASK, 0)} MB")
    for measure, values in ("joined with", joined), ("MB of a publisher", list(peaks.values())):
        if values:
            print(f"{measure}: median {statistics.median(values):.0f}, most {max(values)}")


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


@cache
def reader(name: str) -> kg.Workspace:
    return kg.Workspace(name)


@cache
def sample(name: str, query: str) -> list[dict[str, str]]:
    rows = reader(name).store.read(query)
    return random.Random(0).sample(rows, min(QUESTIONS, len(rows)))


def timed_impact(name: str) -> str:
    ids, started = [row["id"] for row in sample(name, PRODUCTION_FUNCTIONS)], time.perf_counter()
    reader(name).impact(ids[0], limit=15)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    return f"{time.perf_counter() - started:.1f} s, at most {peak} MB so far"


def time_questions(name: str) -> None:
    workspace, ids = reader(name), [row["id"] for row in sample(name, PRODUCTION_FUNCTIONS)]
    kinds: dict[str, list[Callable[[], object]]] = {
        "deps": [
            lambda row=row: workspace.deps(row["name"], environment=row["environment"])
            for row in sample(name, SERVICES)
        ],
        "impact": [lambda id=id: workspace.impact(id, limit=15) for id in ids],
        "search": [lambda id=id: workspace.search(spaced(id.rpartition(":")[2])) for id in ids],
    }
    for kind, questions in kinds.items():
        print(f"{kind}: {percentiles(questions)}", flush=True)


def size_of(repositories: Repositories) -> str:
    listings = repositories.listings()
    summaries = filter(None, map(repositories.summary, listings))
    files = (item for summary in summaries for item in summary.files.items())
    lines = sum(file.text.count("\n") for path, file in files if file.text and language_of(f"/{path}"))
    return f"{len(listings)} repositories, {lines:,} lines of source"


def published_commits(store: Store) -> dict[str, str]:
    """The name of the repository that is published at each."""
    listings = Repositories(store).listings() if store.record() else {}
    return {listing.provenance.commit: repo for repo, listing in listings.items()}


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
    parser.add_argument("--last", type=int, default=1, metavar="N", help="How many are timed.")
    arguments = parser.parse_args()
    commits = {url: commit_of(url) for url in arguments.list.read_text().split()}
    urls = list(commits)
    others, last = urls[: len(urls) - arguments.last], urls[len(urls) - arguments.last :]
    alone, name = (f"benchmark-{uuid.uuid4().hex[:8]}" for _ in range(2))
    name = arguments.keep or name
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = stack.enter_context(connect())
        workspace = kg.Workspace(name, database=database)
        stored = published_commits(database.store(name))
        if wanted := [url for url in others if commits[url] not in stored]:
            fill(name, wanted, arguments.workers, folder)
        if not arguments.keep:
            stack.callback(workspace.remove)
        # All that is large is done in other processes, since a child inherits this one's peak memory.
        for repo in (stored[commits[url]] for url in last if commits[url] in stored):
            subprocess.run([*KG, "remove", repo, "-w", name], check=True)
        asking = stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
        if others:
            print(f"a new reader's first impact: {asking.submit(timed_impact, name).result()}", flush=True)
        for at, url in enumerate(last):  # Both times are of a server that is warm.
            root = clone(url, folder / f"last-{at}")
            print(f"{url}\n  alone: {timed_publish(root, alone)}", flush=True)
            kg.Workspace(alone, database=database).remove()
            print(f"  after the others: {timed_publish(root, name)}", flush=True)
            print(f"  the reader's next impact: {asking.submit(timed_impact, name).result()}", flush=True)
        asking.submit(time_questions, name).result()
        print(size_of(Repositories(workspace.store)), flush=True)
        if arguments.compare:
            stored = published_commits(workspace.store)
            compare(workspace, {stored[commits[url]]: url for url in urls if commits[url] in stored}, folder)


if __name__ == "__main__":
    main()
