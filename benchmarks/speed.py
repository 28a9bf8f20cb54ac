"""Times kg beside codegraph on copies of one tree, with a new local Neo4j that has just started.

    python -m benchmarks.speed FOLDER --edit PATH [--import-in PATH] --symbol NAME --question TEXT

A function is added to the file at --edit, a new file beside it, and an import to the file at --import-in.
Times are wall time of whole commands, and medians where a command is repeated. The first question comes right
after the first ingest, so it includes the wait for the search indexes.
"""

import argparse
import asyncio
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil
from mcp import Client, StdioServerParameters

import kg
from benchmarks.peer import codegraph, copy_of
from cypher.home import cache_home
from kg.resident import registry

KG = [sys.executable, "-P", "-m", "kg"]
CALLS = 60  # Of each MCP tool. The first ten warm it up.
PRODUCTION_FUNCTIONS = """MATCH (f:Symbol {workspace: $workspace, role: 'production'})
WHERE f.kind IN ['function', 'method'] RETURN f.id AS id ORDER BY id"""
INDEXED = "MATCH (n:Kg {workspace: $workspace, name: $name}) WHERE n.embedding_key IS NOT NULL RETURN n.id"
FUNCTIONS = {
    ".py": "\n\ndef {0}(value):\n    return value\n",
    ".ts": "\nexport function {0}(value: string) {{\n  return value\n}}\n",
    ".go": "\nfunc {0}(value string) string {{\n\treturn value\n}}\n",
}
IMPORTS = {".py": "\nimport {0}\n", ".ts": '\nimport "{0}"\n', ".go": '\nimport _ "{0}"\n'}


def timed(work: Callable[[], object], times: int = 1, before: Callable[[], object] = lambda: None) -> float:
    seconds = []
    for _ in range(times):
        before()
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds or [math.nan])


def append(file: Path, templates: dict[str, str]) -> str:
    name = f"added{uuid.uuid4().hex[:8]}"
    with file.open("a") as opened:
        opened.write(templates[file.suffix].format(name))
    return name


def add_file(beside: Path) -> None:
    file = beside.with_stem(f"added{uuid.uuid4().hex[:8]}")
    if file.suffix == ".go":
        file.write_text(next(line for line in beside.read_text().splitlines() if line.startswith("package ")))
    append(file, FUNCTIONS)


@contextmanager
def new_server() -> Iterator[None]:
    """In a home of its own, which shares only the downloads."""
    downloads = cache_home() / "neo4j"
    downloads.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("NEO4J_URI", None)
        os.environ["KG_HOME"] = home
        cache_home().mkdir()
        (cache_home() / "neo4j").symlink_to(downloads, target_is_directory=True)
        try:
            start = partial(subprocess.run, [*KG, "db", "start"], check=True, stdout=subprocess.DEVNULL)
            print(f"kg: Neo4j starts in {timed(start):.1f} s")
            yield
        finally:
            subprocess.run([*KG, "db", "stop"], check=True, stdout=subprocess.DEVNULL)


@contextmanager
def peak_memory(title: str) -> Iterator[None]:
    """Of kg's resident processes and all that this one has started, together. Neo4j is not among them."""
    done, peak = threading.Event(), [0]

    def follow() -> None:
        while not done.wait(0.5):
            with suppress(psutil.NoSuchProcess):
                residents = [psutil.Process(resident.pid) for resident in registry.running()]
                parents = (psutil.Process(), *residents)
                processes = {
                    *residents,
                    *(child for one in parents for child in one.children(recursive=True)),
                }
                peak.append(sum(process.memory_info().rss for process in processes))

    threading.Thread(target=follow, daemon=True).start()
    yield
    done.set()
    print(f"{title}: peak memory {max(peak) / 1e9:.2f} GB")


def print_residents() -> None:
    for resident in registry.running():
        print(f"kg: the resident process for {resident.lane} holds {resident.megabytes / 1000:.2f} GB")


def time_commands(
    title: str, run: Callable[..., object], commands: list[list[str]], copy: Path, given: argparse.Namespace
) -> dict[str, float]:
    first, again, impact, question = (partial(run, *words) for words in commands)
    edited, importer = copy / given.edit, copy / (given.import_in or given.edit)
    with peak_memory(title):
        return {
            "first ingest": timed(first),
            "first question": timed(question),
            "no change": timed(again, 5),
            "a function added": timed(again, given.edits, lambda: append(edited, FUNCTIONS)),
            "an import added": timed(again, given.edits, lambda: append(importer, IMPORTS)),
            "a new file": timed(again, given.edits, lambda: add_file(edited)),
            "impact": timed(impact, 5),
            "impact after an edit": timed(impact, given.edits, lambda: (append(edited, FUNCTIONS), again())),
            "a question": timed(question, 5),
        }


def time_diff(run_kg: Callable[..., object], copy: Path, given: argparse.Namespace) -> None:
    """Of a commit that makes all three edits, against the one before it."""

    def commit() -> None:
        git = ["git", "-C", str(copy), "-c", "user.name=kg", "-c", "user.email=kg@example.com"]
        for words in ["init"], ["add", "--all"], ["commit", "--message=Edit"]:
            subprocess.run([*git, *words], check=True, stdout=subprocess.DEVNULL)

    def edit() -> None:
        append(copy / given.edit, FUNCTIONS)
        append(copy / (given.import_in or given.edit), IMPORTS)
        add_file(copy / given.edit)
        commit()

    commit()
    run_kg("ingest")
    seconds = timed(partial(run_kg, "diff", "HEAD^", "--fail-on", "never"), given.edits, edit)
    print(f"kg: diff of a commit, {seconds:.2f} s")
    run_kg("ingest")


async def time_tools(workspace: kg.Workspace, question: str) -> None:
    """Impact is asked of a seeded sample of the production functions."""
    functions = [row["id"] for row in workspace.cypher(PRODUCTION_FUNCTIONS, limit=0).rows]
    sample = random.Random(0).sample(functions, CALLS)
    command = [*KG[1:], "mcp", "--workspace", workspace.name]
    server = StdioServerParameters(command=KG[0], args=command, env=dict(os.environ))
    words = question.split()
    tools = {
        # Each question differs, so that none is answered from a cache.
        "search": lambda n: {"query": " ".join(words[n % len(words) :] + words[: n % len(words)]) + f" {n}"},
        "impact": lambda n: {"names": [sample[n]]},
        "deps": lambda _: {},
    }
    async with Client(server) as client:
        for tool, arguments in tools.items():
            seconds = []
            for number in range(CALLS):
                started = time.perf_counter()
                failed = (await client.call_tool(tool, arguments(number))).is_error
                seconds.append(time.perf_counter() - started)
            p95 = statistics.quantiles(seconds[10:], n=20)[-1]
            times = f"median {statistics.median(seconds[10:]) * 1000:.0f} ms, p95 {p95 * 1000:.0f} ms"
            print(f"MCP {tool}: {'no answer here' if failed else times}")


def time_watching(workspace: kg.Workspace, edited: Path) -> None:
    command = [*KG, "ingest", "--watch", "--workspace", workspace.name]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as watcher:
        seconds = []
        for save in range(4):
            while save < 3 and not workspace.finished:
                time.sleep(1)
            time.sleep(6)
            name, started = append(edited, FUNCTIONS), time.perf_counter()
            while not workspace.cypher(INDEXED, {"name": name}).rows:
                time.sleep(0.1)
            seconds.append(time.perf_counter() - started)
            if workspace.search(name).results[0].name != name:
                raise SystemExit(f"{name} is indexed, and search does not find it.")
        watcher.terminate()
    print(f"watch: a save is found after {statistics.median(seconds[:3]):.1f} s")
    print(f"watch: one made 6 s after another is found after {seconds[3]:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    for option in "--edit", "--symbol", "--question":
        parser.add_argument(option, required=True)
    parser.add_argument("--import-in", metavar="PATH", help="by default, the file of --edit")
    parser.add_argument("--codegraph", metavar="PROGRAM")
    parser.add_argument("--edits", type=int, default=5, help="how many edits to time; 0 also skips --watch")
    given = parser.parse_args()
    # Without its bytecode, Python would compile kg and its libraries in every command.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    name = f"benchmark-{uuid.uuid4().hex[:8]}"

    def run_kg(*words: str) -> None:
        subprocess.run([*KG, *words, "--workspace", name], check=True, stdout=subprocess.DEVNULL)

    with copy_of(given.folder) as copy, new_server():
        commands = [["ingest", str(copy)], ["ingest"], ["impact", given.symbol], ["search", given.question]]
        ours = time_commands("kg", run_kg, commands, copy, given)
        print("kg:", *(f"{work} {seconds:.2f} s;" for work, seconds in ours.items()))
        print_residents()
        if given.edits:
            time_diff(run_kg, copy, given)
            alone = partial(run_kg, "--no-resident", "ingest")
            seconds = timed(alone, before=lambda: append(copy / given.edit, FUNCTIONS))
            print(f"kg: a function added, with no resident process, {seconds:.2f} s")
        with kg.Workspace(name) as workspace:
            asyncio.run(time_tools(workspace, given.question))
            if given.edits:
                time_watching(workspace, copy / given.edit)
    if given.codegraph:
        with copy_of(given.folder) as copy:
            commands = [["init", "."], ["sync"], ["impact", given.symbol], ["explore", given.question]]
            run = partial(codegraph, given.codegraph, copy)
            theirs = time_commands("codegraph", run, commands, copy, given)
        for work, peer in theirs.items():
            print(f"{work}: kg {ours[work]:.2f} s, codegraph {peer:.2f} s, ratio {ours[work] / peer:.2f}")


if __name__ == "__main__":
    main()
