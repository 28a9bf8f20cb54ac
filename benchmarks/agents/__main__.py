"""Compares the calls and characters that an agent needs with kg's tools, and with grep and reading.

    python -m benchmarks.agents --clones '../clones/{owner}/{name}' [--keep FOLDER] [--show]

tasks.toml has the tasks, and recipes.py what is done for each. No model takes part. It ends with 1 if either
way misses an answer.
"""

import argparse
import asyncio
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from mcp import Client
from mcp.server import MCPServer
from mcp.types import TextContent

import kg
from benchmarks.agents.recipes import with_grep, with_kg
from benchmarks.agents.tasks import Edit, Project, Task, load
from benchmarks.primer.__main__ import absent_files, export, git
from kg.kept import Kept
from kg.mcp_server import build_server
from kg.resident.jobs import Jobs

_HEADER = "| Task | Project | kg calls | kg characters | grep calls | grep characters |\n" + "|---" * 6 + "|"


def prepare(workspace: str, project: Project, clones: str, folder: Path) -> Path:
    """Gives the first root. A project that the folder has from an earlier run is used as it is."""
    roots = {repository: folder / repository.partition("/")[2] for repository in project.repositories}
    if absent := [repository for repository, root in roots.items() if not root.exists()]:
        for repository in absent:
            (owner, name), commit = repository.split("/"), project.repositories[repository]
            clone = Path(clones.format(owner=owner, name=name)).expanduser()
            root = export(clone, commit, roots[repository], absent_files(clone, commit))
            git(root, "init")
            git(root, "add", "--force", ".")
            git(root, "-c", "user.name=kg", "-c", "user.email=kg@example.com", "commit", "-m", commit)
        kg.ingest(*roots.values(), workspace=workspace)
    return next(iter(roots.values()))


@contextmanager
def edited(root: Path, edit: Edit) -> Iterator[None]:
    file = root / edit.path
    before = file.read_bytes()
    file.write_bytes(before.replace(edit.old.encode(), edit.new.encode()))
    try:
        yield
    finally:
        file.write_bytes(before)


def call(server: MCPServer[Any], tool: str, arguments: dict[str, object]) -> str:
    async def converse() -> str:
        async with Client(server) as client:
            result = await client.call_tool(tool, arguments)
        return "".join(part.text for part in result.content if isinstance(part, TextContent))

    return asyncio.run(converse())


def cost(task: Task, shown: list[str]) -> tuple[int, int, bool]:
    """The calls, the characters, and whether the answer is there. A list of hits is no answer."""
    return len(shown), sum(map(len, shown)), task.is_answered_by(shown[1:] if task.kind == "where" else shown)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clones", required=True, help="where each clone is, with {owner} and {name}")
    parser.add_argument(
        "--keep", type=Path, help="keep the checkouts here, and their workspaces, for later runs"
    )
    parser.add_argument("--only", default="", help="only the tasks of this kind")
    parser.add_argument("--show", action="store_true", help="print what kg answers to standard error")
    given, suite = parser.parse_args(), load()
    is_sound = True
    with ExitStack() as stack:
        folder = given.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        jobs = Jobs(stack.enter_context(Kept()), with_streams=False)
        roots = {}
        for name, project in suite.projects.items():
            roots[name] = prepare(f"agents-{name}", project, given.clones, folder)
            if not given.keep:
                stack.callback(stack.enter_context(kg.Workspace(f"agents-{name}")).remove)
        print(_HEADER)
        for task in (task for task in suite.tasks if given.only in ("", task.kind)):
            root, server = roots[task.project], build_server(jobs, f"agents-{task.project}", [])
            with edited(root, task.edit) if task.edit else ExitStack():
                ways = (
                    with_kg(task, root, partial(call, server)),
                    with_grep(task, suite.projects[task.project], root),
                )
            row = [f"{task.kind}: {task.subject}", task.project]
            for calls, characters, is_answered in (cost(task, shown) for shown in ways):
                row += str(calls), f"{characters:,}" + ", no answer" * (not is_answered)
                is_sound &= is_answered
            print(f"| {' | '.join(row)} |", flush=True)
            if given.show:
                print(ways[0][0], file=sys.stderr, flush=True)
    sys.exit(not is_sound)


if __name__ == "__main__":
    main()
