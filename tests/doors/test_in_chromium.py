import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import kg
from cypher.local.server import LocalServer
from kg.render.pictures.picture import MOST_IN_LAYER
from tests.support.commands import run, run_json
from tests.support.fixtures import SHOP
from tests.support.waiting import eventually

HOSTILE = "</script><img src=x onerror=alert(1)>@@"


@pytest.fixture
def page():
    """It reaches only this machine, and fails the test on a script's error or a dialog."""
    program = os.environ.get("KG_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "Install Chromium, or name it in KG_TEST_CHROMIUM."
    faults = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        page = browser.new_page(viewport={"width": 1500, "height": 800})
        page.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), lambda route: route.abort())
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        yield page
    assert faults == []


def draw(page, tmp_path, workspace, *arguments):
    (tmp_path / "page.html").write_bytes(
        run(*arguments, "--format", "html", "-w", workspace.name).stdout_bytes
    )
    page.goto((tmp_path / "page.html").as_uri())


def names(page, selector=":visible"):
    return set(page.evaluate("selector => graph.nodes(selector).map(node => node.data('name'))", selector))


def click(page, name):
    position = page.evaluate(
        "name => graph.nodes().find(node => node.data('name') === name).renderedPosition()", name
    )
    page.locator("#graph").click(position=position)


def test_dependencies_have_layers_a_search_box_and_evidence(page, tmp_path, shop):
    draw(page, tmp_path, shop, "deps")
    assert page.evaluate(
        "graph.edges().every(edge => edge.source().position('x') < edge.target().position('x'))"
    )
    page.fill("#search", "audit")
    assert names(page) - names(page, ".faded") == {"shop-audit-db"}
    page.evaluate("void graph.edges().find(edge => edge.target().data('name') === 'orders').emit('tap')")
    expect(page.locator("#details")).to_contain_text(
        "ORDERS_URL=http://orders:8080 at deploy/production/storefront.yaml"
    )


def test_impact_is_drawn(page, tmp_path, shop):
    draw(page, tmp_path, shop, "impact", "charge_directly")
    assert {"charge_directly", "POST /charges", "checkout"} <= names(page)


def test_two_environments_with_hostile_values(page, tmp_path, ingested):
    workspace = ingested(f"""
        --- compose.prod.yaml
        services:
          web: {{image: web, depends_on: [db], environment: {{TITLE: "{HOSTILE}"}}}}
          db: {{image: postgres}}
        --- compose.staging.yaml
        services: {{web: {{image: web}}}}
    """)
    draw(page, tmp_path, workspace, "envs", "staging", "prod")
    click(page, "web")
    expect(page.locator("#details")).to_contain_text(HOSTILE)
    page.select_option("#environment", "staging")
    eventually(lambda: names(page) == {"web"}, 10)  # Styles apply with the next frame.


def test_a_crowded_layer_is_grouped(page, tmp_path, ingested):
    users = "".join(f"def user{number}(): hub()\n" for number in range(MOST_IN_LAYER + 1))
    draw(page, tmp_path, ingested(f"--- a.py\ndef hub(): ...\n{users}"), "impact", "hub", "--limit", "0")
    assert names(page) == {"hub", f"{MOST_IN_LAYER + 1} of a.py"}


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
