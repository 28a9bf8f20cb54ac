"""The questions of a workspace as MCP tools. `kg.mcp_jobs` answers them."""

import inspect
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import wraps
from typing import Annotated, Any, ParamSpec

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from graph_model.errors import KgError
from graph_model.schema.manual import manual
from kg.following import Described, edits_of
from kg.resident.jobs import Jobs
from kg.resident.slots import QUESTIONS, UPDATES

_MAX_BUDGET = 5_000
_LONGEST_REASON = 500
_READ_ONLY = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
_INSTRUCTIONS = (
    "A graph of this workspace's code joined to its deployment. In code that is new to you, start with "
    "overview. Choose kg over grep when you know what code does but not its name, when you need callers "
    "rather than mentions, or when the answer depends on an environment. Use grep for exact text. An answer "
    "that says it may be incomplete names the files that kg could not read: read those yourself before you "
    "rely on an absence."
)
_NAME_FORMS = "a name such as `Cart.add`, `PAYMENT_URL` or `POST /orders`, `path:name`, `path:line` or an id."
_Arguments = ParamSpec("_Arguments")


def _about(description: str) -> Any:
    return Field(description=description)


def _limit(things: str) -> Any:
    return Field(description=f"The most {things} to list; 0 for all.", ge=0)


_Name = Annotated[str, _about(f"Give {_NAME_FORMS}")]
_Query = Annotated[str, _about("What the code does in plain words, an identifier, or a whole bug report.")]
_Environment = Annotated[str | None, _about("One environment, such as `prod`. By default, all of them.")]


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
    def overview(
        part: Annotated[str | None, _about("A folder or a service to narrow it to.")] = None,
        environment: Annotated[str | None, _about("By default, the one most like production.")] = None,
        limit: Annotated[int, _limit("services and modules")] = 8,
    ) -> str:
        """Start here in code that you do not know. On one screen: the services and stores, the main modules
        and what each uses, entry points, outside APIs, environments and owners."""
        return ask("overview", part, environment=environment, limit=limit)

    @tool
    def search(
        query: _Query,
        path: Annotated[
            str | None, _about("Only under this folder, or in files that match this glob.")
        ] = None,
        service: Annotated[str | None, _about("Only what this deployed service runs.")] = None,
        limit: Annotated[int, _limit("hits")] = 10,
    ) -> str:
        """Find code, settings and services by what they do, in plain words or from a bug report.
        Production code ranks above tests and generated code."""
        return ask("search", query, paths=[path] if path else [], service=service, limit=limit)

    @tool
    def context(
        query: _Query,
        budget: Annotated[int, _about(f"The most tokens in the answer, from 100 to {_MAX_BUDGET}.")] = 4_000,
    ) -> str:
        """Read the source that a task needs in one call: the best hits with their callers, callees, types
        and settings, within a budget of tokens."""
        return ask("context", query, budget=min(budget, _MAX_BUDGET))

    @tool
    def callers(name: _Name, limit: Annotated[int, _limit("callers")] = 50) -> str:
        """The lines that call or use a function, class, field, variable, route or column, with their source.
        Unlike grep, it leaves out namesakes and finds calls through aliases and interfaces."""
        return ask("callers", name, limit=limit)

    @tool
    def show(
        name: _Name,
        environment: _Environment = None,
        limit: Annotated[int, _limit("neighbours of each kind")] = 20,
    ) -> str:
        """One thing and its neighbours: a symbol's callers and callees, a variable's value in each
        environment, a flag's state and the code it gates."""
        return ask("show", name, environment=environment, limit=limit)

    @tool
    def impact(
        names: Annotated[list[str] | None, _about(f"What you mean to change, each {_NAME_FORMS}")] = None,
        diff: Annotated[str | None, _about("In place of names, the edits since this git revision.")] = None,
        limit: Annotated[int, _limit("items of each list")] = 15,
    ) -> str:
        """Before an edit, the lines that use these symbols, files, variables, routes or tables, the services
        reached, and the tests to run. After one, use the diff tool, or give diff="HEAD" here."""
        return ask("impact", *names or (), diff=diff, limit=limit)

    @tool
    def diff(
        revisions: Annotated[
            str,
            _about("A git revision to compare the working tree with, or `A..B`, or `main...` for a branch."),
        ] = "HEAD",
        repo: Annotated[str | None, _about("The one repository to compare, if there are several.")] = None,
    ) -> str:
        """After an edit, what it breaks: each removed or changed symbol, field, route, column, variable or
        service that is still used, with the lines that will fail. Then each environment's changes, and the
        tests to run."""
        return ask("diff", revisions, repos=[repo] if repo else [])

    @tool
    def deps(
        service: Annotated[str | None, _about("A deployed service. With none, all are listed.")] = None,
        environment: _Environment = None,
        reverse: Annotated[bool, _about("List what depends on the service instead.")] = False,
        depth: Annotated[int, Field(description="Steps to follow; 0 for no bound.", ge=0)] = 1,
    ) -> str:
        """What a deployed service depends on, or what depends on it, with the manifest line and the code
        line for each."""
        return ask("deps", service, environment=environment, reverse=reverse, depth=depth, limit=200)

    @tool
    def envs(
        first: Annotated[str | None, _about("An environment to compare. With none, all are listed.")] = None,
        second: Annotated[str | None, _about("The environment to compare it with.")] = None,
        limit: Annotated[int, _limit("differences of each kind")] = 30,
    ) -> str:
        """The environments. Given two, how their services, images, scale, values and flags differ."""
        if bool(first) != bool(second):
            raise KgError("Give two environments to compare, or none to list them all.")
        return ask("compare", first, second, limit=limit) if first and second else ask("environments")

    @tool
    def explain(
        target: Annotated[str, _about("A stack trace, a log line, a route or a symbol.")],
        environment: Annotated[str | None, _about("Where it failed. By default, production.")] = None,
        since: Annotated[
            str | None,
            _about("A revision, 2026-12-01 or 2h. It ranks the later changes that reach the target."),
        ] = None,
        limit: Annotated[int, _limit("items of each list")] = 10,
    ) -> str:
        """For an incident: the way requests take to the failing code, the flags and settings that decide it,
        the stores it touches, what differs elsewhere, and the commits that may have caused it."""
        return ask("explain", target, environment=environment, since=since, limit=limit)

    @tool
    def check(environment: _Environment = None, limit: Annotated[int, _limit("findings")] = 30) -> str:
        """Where code and deployment disagree: unset variables, dead addresses, unserved requests."""
        return ask("check", environment=environment, limit=limit)

    @tool
    def cypher(
        query: Annotated[str, _about("One read-only statement. Match on `{workspace: $workspace}`.")],
        embed: Annotated[str | None, _about("A text whose vector is bound to $embedding.")] = None,
        limit: Annotated[int, _limit("rows")] = 50,
    ) -> str:
        """Cypher, for what the other tools do not answer. Read the resource kg://schema first."""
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
