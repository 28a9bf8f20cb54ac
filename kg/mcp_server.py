"""The questions of a workspace as MCP tools. `kg.mcp_jobs` answers them."""

import inspect
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from graph_model.errors import KgError
from graph_model.schema.manual import manual
from kg.following import Described, edits_of
from kg.resident.jobs import Jobs
from kg.resident.slots import QUESTIONS, UPDATES

_MAX_BUDGET = 5_000
_LONGEST_REASON = 500
_READ_ONLY = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
_INSTRUCTIONS = (
    "A graph of this workspace's code joined to its deployment. Choose it over grep when you know what code "
    "does but not its name, when you need callers rather than mentions, or when the answer depends on an "
    "environment. Use grep for exact text. An answer that says it may be incomplete names the files that kg "
    "could not read: read those yourself before you rely on an absence."
)
_Arguments = ParamSpec("_Arguments")


def build_server(jobs: Jobs, workspace: str, failures: list[str]) -> MCPServer[Any]:
    """`failures` has the reason while the workspace cannot be kept fresh."""
    server: MCPServer[Any] = MCPServer("kg", instructions=_INSTRUCTIONS, log_level="WARNING")

    def ask(method: str, *arguments: object, **options: object) -> str:
        lane = UPDATES if method == "diff" else QUESTIONS
        text = jobs.run(lane, "kg.mcp_jobs:ask", workspace, method, arguments, options)
        return "\n".join((*failures, text))

    def tool(question: Callable[_Arguments, str]) -> None:
        @wraps(question)
        def run(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> str:
            try:
                return question(*arguments, **keywords)
            except KgError as error:
                raise ToolError(str(error)) from None

        server.tool(description=inspect.getdoc(question), annotations=_READ_ONLY, structured_output=False)(
            run
        )

    @tool
    def search(query: str, path: str | None = None, service: str | None = None, limit: int = 10) -> str:
        """Find code, settings and services by what they do, in plain words or from a bug report.
        Production code ranks above tests and generated code."""
        return ask("search", query, paths=[path] if path else [], service=service, limit=limit)

    @tool
    def context(query: str, budget: int = 4_000) -> str:
        """Read the source that a task needs in one call: the best hits with their callers, callees, types
        and settings, within a budget of tokens."""
        return ask("context", query, budget=min(budget, _MAX_BUDGET))

    @tool
    def show(name: str, limit: int = 20) -> str:
        """One thing and its neighbours: a symbol's resolved callers and callees, a variable's value in each
        environment, a flag's state and the code it gates. A name may be `Cart.add`, `path:line` or an id."""
        return ask("show", name, limit=limit)

    @tool
    def impact(names: list[str] | None = None, diff: str | None = None, limit: int = 15) -> str:
        """Before an edit, the lines that use these symbols, files, variables, routes or tables, the services
        reached, and the tests to run. After one, use the diff tool, or give diff="HEAD" here."""
        return ask("impact", *names or (), diff=diff, limit=limit)

    @tool
    def diff(revisions: str = "HEAD", repo: str | None = None) -> str:
        """After an edit, what it breaks: each removed or changed symbol, field, route, column, variable or
        service that is still used, with the lines that will fail. Then each environment's changes, and the
        tests to run. `revisions` is one to compare the working tree with, or `A..B`, or `main...`."""
        return ask("diff", revisions, repos=[repo] if repo else [])

    @tool
    def deps(
        service: str | None = None, environment: str | None = None, reverse: bool = False, depth: int = 1
    ) -> str:
        """What a deployed service depends on, or with reverse what depends on it, with the manifest line
        and the code line for each. With no service, all dependencies."""
        return ask("deps", service, environment=environment, reverse=reverse, depth=depth, limit=200)

    @tool
    def envs(first: str | None = None, second: str | None = None, limit: int = 30) -> str:
        """The environments. Given two, how their services, images, scale, values and flags differ."""
        if bool(first) != bool(second):
            raise KgError("Give two environments to compare, or none to list them all.")
        return ask("compare", first, second, limit=limit) if first and second else ask("environments")

    @tool
    def explain(
        target: str, environment: str | None = None, since: str | None = None, limit: int = 10
    ) -> str:
        """For an incident. Give a stack trace, a log line, a route or a symbol, and get the way requests
        take, the flags and settings that decide it, the stores it touches and what differs elsewhere.
        `since` (a revision, 2026-12-01 or 2h) ranks the later changes that reach it, with their commits."""
        return ask("explain", target, environment=environment, since=since, limit=limit)

    @tool
    def check(environment: str | None = None, limit: int = 30) -> str:
        """Where code and deployment disagree: unset variables, dead addresses, unserved requests."""
        return ask("check", environment=environment, limit=limit)

    @tool
    def cypher(query: str, embed: str | None = None, limit: int = 50) -> str:
        """Read-only Cypher, for what the other tools do not answer. Read the resource kg://schema first.
        Match on `{workspace: $workspace}`; `embed` binds $embedding to the vector of a text."""
        return ask("cypher", query, embed=embed, limit=limit)

    server.resource(
        "kg://schema",
        name="schema",
        description="The graph's labels, edges and properties.",
        mime_type="text/markdown",
    )(manual)
    return server


@contextmanager
def kept_ready(jobs: Jobs, workspace: Described, watch: bool, failures: list[str]) -> Iterator[None]:
    """Has the models loaded, and follows edits meanwhile."""
    stop, announced = threading.Event(), threading.Event()
    with ThreadPoolExecutor() as threads:
        try:
            threads.submit(jobs.run, QUESTIONS, "kg.mcp_jobs:load_models", workspace.name)
            if watch and workspace.is_here:
                threads.submit(_follow, jobs, workspace, stop, announced, failures)
                announced.wait()  # Or the first answer might say to run `kg ingest`.
            yield
        finally:
            stop.set()


def _follow(
    jobs: Jobs, workspace: Described, stop: threading.Event, announced: threading.Event, failures: list[str]
) -> None:
    try:
        with edits_of(jobs, workspace, stop) as edits:
            announced.set()
            for _ in edits:
                failures[:] = _refresh(jobs, workspace.name)
    except Exception as error:
        failures[:] = [f"The graph may be stale. {error}"]
    finally:
        announced.set()


def _refresh(jobs: Jobs, workspace: str) -> list[str]:
    try:
        jobs.run(UPDATES, "kg.mcp_jobs:refresh", workspace)
    except Exception as error:  # The next edit may mend even what made kg crash.
        return [f"The graph may be stale, since it cannot be updated: {str(error)[-_LONGEST_REASON:]}"]
    return []
