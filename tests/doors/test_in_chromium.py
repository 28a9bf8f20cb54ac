"""`kg browse`, and Neo4j Browser at its link."""

from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

import kg
from cypher.local.server import LocalServer
from query.environments import rank
from tests.support.chromium import chromium_page
from tests.support.commands import run, run_json
from tests.support.fixtures import SHOP


@pytest.fixture
def page():
    with chromium_page() as (page, faults):
        yield page
    assert faults == []


def environments_drawn(workspace, *options):
    url = run_json("browse", "-w", workspace.name, *options)["url"]
    (query,) = parse_qs(urlsplit(url).query)["arg"]
    rows = workspace.store.read(f"CALL () {{ {query} }} UNWIND nodes(path) AS n RETURN n.environment AS name")
    return {row["name"] for row in rows}


def test_the_first_query_draws_one_environment(shop):
    assert environments_drawn(shop) == {"prod"}
    assert environments_drawn(shop, "--env", "staging") == {"staging"}
    assert "No environment is named" in run("browse", "--no-open", "--env", "qa", "-w", shop.name).stderr


@pytest.mark.parametrize("production", ["prod", "eu-prd", "live", "aws-production-eu"])
def test_the_most_production_like_comes_first(production):
    assert min(["dev", "non-prod", "pre-prod", "staging", production], key=rank) == production


def test_neo4j_browser_signs_in_and_draws_the_graph(page, local_server, tmp_path):
    kg.ingest(SHOP, workspace="browsed")
    opened = run_json("browse", "-w", "browsed")
    page.goto(opened["url"])
    page.get_by_test_id("password").fill(LocalServer().password_file.read_text())
    page.get_by_test_id("connect").click()
    expect(page.get_by_text("You are connected")).to_be_visible(timeout=60_000)
    page.get_by_test_id("editor-Run").first.click()
    expect(page.locator("svg .node").filter(has_text="orders").first).to_be_visible(timeout=60_000)
    page.locator(".monaco-editor").first.click()
    page.keyboard.insert_text(":style " + " ".join(Path(opened["style_sheet"]).read_text().split()))
    page.get_by_test_id("editor-Run").first.click()
    expect(page.locator("svg .node circle[fill='#7FD0A0']").first).to_be_attached(timeout=60_000)
    expect(page.get_by_text("ERROR", exact=True)).to_have_count(0)
    page.screenshot(path=tmp_path / "browser.png")
