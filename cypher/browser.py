"""Where Neo4j Browser is, and the link that opens it on a workspace."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from cypher.address import Address
from cypher.home import cache_home
from graph_model.ids import environment_id

_HOSTED = "https://browser.neo4j.io/"
_SERVICES = """MATCH (:Environment {{workspace: '{0}', id: '{1}'}})-[:DEPLOYS]->(service:Service)
MATCH path = (service)-[:DEPENDS_ON*0..1]->() RETURN path LIMIT 300"""
_FOLDERS = "MATCH path = (:Repo {{workspace: '{0}'}})-[:CONTAINS*1..2]->() RETURN path LIMIT 100"


class Link(NamedTuple):
    url: str
    sign_in: str


def write_style_sheet(workspace: str) -> Path:
    """The workspace's search label gets the first rule, or Browser's own for it would hide the others."""
    file = cache_home() / "styles" / f"{workspace}.grass"
    file.parent.mkdir(parents=True, exist_ok=True)
    escaped = workspace.replace(".", "\\.")
    rules = (Path(__file__).parent / "style.grass").read_text(encoding="utf-8")
    file.write_text(
        f'node.KgSearch_{escaped} {{ color: #D9DEE3; caption: "{{name}}"; }}\n{rules}', encoding="utf-8"
    )
    return file


def link(address: Address, workspace: str, environment: str | None) -> Link:
    """Its query draws one environment, or else the top folders. It holds no password."""
    # A workspace's name and an id are safe in a statement.
    query = (
        _SERVICES.format(workspace, environment_id(environment))
        if environment
        else _FOLDERS.format(workspace)
    )
    server = urlsplit(address.uri)
    sign_in = f"as {address.username}, with the password in NEO4J_PASSWORD"
    page = (
        _HOSTED
        if "+s" in server.scheme
        else f"http://{server.netloc.removesuffix(f':{server.port}')}:7474/browser/"
    )
    if address.local:
        from cypher.local.server import LocalServer

        local = LocalServer()
        if running := local.running():
            page, sign_in = (
                running.browser_url,
                f"as {address.username}, with the password in {local.password_file}",
            )
    given = {
        "dbms": f"{server.scheme}://{address.username}@{server.netloc}",
        "db": None if address.local else address.database,
        "cmd": "edit",
        "arg": query,
    }
    return Link(
        f"{page}?{urlencode({name: value for name, value in given.items() if value}, quote_via=quote)}",
        sign_in,
    )
