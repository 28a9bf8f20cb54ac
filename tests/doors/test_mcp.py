import asyncio
import os
import socket
import subprocess
import sys

import psutil
from mcp import Client, StdioServerParameters

from cypher.local.launch import free_ports
from kg.mcp_jobs import MAX_CHARACTERS
from kg.mcp_server import build_server
from tests.docs.markdown import page
from tests.support.commands import run, run_json
from tests.support.waiting import eventually

# Each tool's arguments, with the command that must give the same text.
QUESTIONS = {
    "overview": ({"part": "payments"}, ["payments"]),
    "callers": ({"name": "charge_order"}, ["charge_order"]),
    "search": ({"query": "charge a card"}, ["charge a card"]),
    "context": ({"query": "charge a card"}, ["charge a card"]),
    "show": ({"name": "PAYMENT_PROVIDER"}, ["PAYMENT_PROVIDER"]),
    "impact": ({"names": ["charge_directly"]}, ["charge_directly"]),
    "diff": ({}, []),
    "deps": ({"service": "payments"}, ["payments"]),
    "envs": ({"first": "staging", "second": "prod"}, ["staging", "prod"]),
    "explain": ({"target": "charge_order"}, ["charge_order"]),
    "check": ({}, []),
    "cypher": ({"query": "RETURN 1 AS one"}, ["RETURN 1 AS one"]),
}


def talk(server, conversation):
    async def go():
        async with Client(server) as client:
            return await conversation(client)

    return asyncio.run(go())


def stdio(workspace, *options):
    return StdioServerParameters(
        command=sys.executable, args=["-m", "kg", "mcp", "-w", workspace.name, *options], env=dict(os.environ)
    )


async def ask(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return ("Error: " if result.is_error else "") + result.content[0].text


def test_the_tools_answer_as_the_commands_do(shop, with_residents):
    async def conversation(client):
        tools = (await client.list_tools()).tools
        assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
            QUESTIONS, True
        )
        assert "**DEPENDS_ON**" in (await client.read_resource("kg://schema")).contents[0].text
        return {tool: await ask(client, tool, **arguments) for tool, (arguments, _) in QUESTIONS.items()}

    for tool, text in talk(stdio(shop, "--no-watch"), conversation).items():
        printed = run(tool, *QUESTIONS[tool][1], "-w", shop.name).stdout
        assert text.startswith(printed.strip().replace("--limit 0 shows all", "a higher limit shows more"))


def test_every_tool_and_parameter_is_described():
    tools = asyncio.run(build_server(jobs=None, workspace="shop", failures=[]).list_tools())
    descriptions = {tool.name: tool.description for tool in tools} | {
        f"{tool.name}.{name}": schema.get("description")
        for tool in tools
        for name, schema in tool.input_schema["properties"].items()
    }
    assert "deps.reverse" in descriptions
    assert [name for name, description in descriptions.items() if not description] == []
    for tool in tools:
        (row,) = (row for row in page("agents.md").splitlines() if row.startswith(f"| `{tool.name}` |"))
        assert all(f"`{name}`" in row for name in tool.input_schema["properties"]), row


def test_the_api_answers_as_the_commands_do(shop):
    assert [hit.id for hit in shop.search("charge a card").results] == [
        hit["id"] for hit in run_json("search", "charge a card", "-w", shop.name)["results"]
    ]
    assert [item.id for item in shop.impact("connect").affected] == [
        item["id"] for item in run_json("impact", "connect", "--limit", "0", "-w", shop.name)["affected"]
    ]


def test_answers_are_bounded_and_say_when_they_are_stale_and_nothing_writes(ingested, tmp_path):
    workspace = ingested("--- a.py\ndef first(): ...\n")
    (tmp_path / "repo/a.py").write_text("def first(): return 2\n")

    async def conversation(client):
        assert (await ask(client, "show", name="first")).startswith("Warning: 1 file in this answer changed")
        assert (await ask(client, "cypher", query="CREATE (:X)")).startswith("Error: ")
        assert "Did you mean first" in await ask(client, "show", name="frist")
        return await ask(client, "cypher", query="RETURN range(1, 9999) AS numbers")

    long = talk(stdio(workspace, "--no-watch"), conversation)
    assert len(long) < MAX_CHARACTERS + 100
    assert long.endswith("Ask a narrower question.]")


def test_over_http_on_loopback_it_follows_edits(ingested, tmp_path, with_residents):
    workspace, (port,) = ingested("--- a.py\ndef first(): ...\n"), free_ports(0)
    command = [sys.executable, "-m", "kg", "mcp", "-w", workspace.name, "--http", str(port)]
    with subprocess.Popen(command) as server:
        try:
            eventually(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            listening = {
                one.laddr.ip for one in psutil.Process(server.pid).net_connections() if one.status == "LISTEN"
            }
            assert listening == {"127.0.0.1"}
            (tmp_path / "repo/b.py").write_text("def second(): ...\n")
            url = f"http://127.0.0.1:{port}/mcp"
            eventually(lambda: "b.py:1" in talk(url, lambda client: ask(client, "show", name="second")))
        finally:
            server.terminate()
