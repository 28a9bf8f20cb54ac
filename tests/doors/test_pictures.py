"""The pages of `--format html`, in Chromium at 1440 by 900."""

import random
import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from kg.render.pictures.differences import differences_page
from kg.render.pictures.folding import SHARED, fold
from kg.render.pictures.model import Arrow, Legend, Node, Page, Row, Section, View, Words
from kg.render.pictures.page import html_of
from kg.render.pictures.services import dependencies_page
from query.deps import Dependencies, Dependency, Evidence, Service
from query.differences import Differences, ScaleDifference
from query.service_map import ServiceMap
from tests.support.chromium import Picture, chromium_page
from tests.support.commands import run
from tests.support.fixtures import SHOP
from tests.support.repositories import commit

HOSTILE = "</script><img src=x onerror=alert(1)>]]>&amp;$data#a=b&view=%"
NO_ANSWER = Dependencies(None, False, ["prod"], [], 0, 0, [])


@pytest.fixture(scope="module")
def browser():
    with chromium_page() as opened:
        yield opened


@pytest.fixture
def picture(browser, tmp_path):
    page, faults = browser
    faults.clear()
    yield Picture(page, tmp_path / "page.html")
    assert faults == []


def html(workspace, *arguments):
    return run(*arguments, "--format", "html", "-w", workspace.name).stdout


@pytest.fixture(scope="module")
def shop_dependencies(shop):
    return html(shop, "deps")


def service(name, kind="workload", image=None, environment="prod"):
    return Service(f"svc:{environment}:{name}", name, kind, environment, None, image, [])


def large_system():
    """40 applications, each with a worker and a database, 27 lone services, and 3 that most need."""
    chance = random.Random(1)
    areas = ["billing", "catalogue", "identity", "shipping", "publishing"]
    roles = ["frontend", "admin", "importer", "scheduler", "reports", "search", "notifier", "api"]
    apps = [service(f"{area}-{role}", image=f"{area}/{role}") for area in areas for role in roles]
    shared = [service("main-cache", "cache"), service("events", "broker"), service("sentry.io", "external")]
    services, pairs = [*apps, *shared, *(service(f"tool-{number}") for number in range(27))], []
    for number, app in enumerate(apps):
        worker, database = (
            service(f"{app.name}-worker", image=app.image),
            service(f"{app.name}-db", "database"),
        )
        services += [worker, database]
        needed = [database, apps[number | 7], chance.choice(apps), *chance.sample(shared, 2)]
        pairs += {(u.id, n.id): (u, n) for u in (app, worker) for n in needed if n is not app}.values()
    evidence = [Evidence("set", "URL", "http://x", "repo", "a.yaml", 1)]
    edges = [Dependency(*pair, "exact", "code", False, evidence, ["prod"]) for pair in pairs]
    return ServiceMap("prod", services, edges, {})


def test_each_environment_has_its_own_facts_and_the_url_holds_the_view(picture, shop_dependencies):
    page, panel = picture.page, picture.panel
    picture.load(shop_dependencies)
    assert picture.is_readable()
    expect(picture.legend).to_contain_text("inferred, ambiguous or telemetry")
    picture.box("notifications").click()
    assert "notifications:1.4.0" in panel.text_content() and "staging" not in panel.text_content()
    page.select_option("#view", "staging")
    expect(panel).to_contain_text("notifications:1.5.0-rc1")
    picture.click_arrow("payment-worker → shop-audit-db")
    assert "deploy/staging/" in panel.text_content() and "prod" not in panel.text_content()
    page.reload()
    expect(panel.locator("h2")).to_have_text("payment-worker → shop-audit-db")
    expect(page.locator("#view")).to_have_value("staging")
    page.go_back()
    page.go_back()
    expect(page.locator("#view")).to_have_value("prod")
    expect(panel).to_contain_text("notifications:1.4.0")
    assert "shop.example" in picture.names()
    # Leaving the page and coming back is where a browser restores a form by itself.
    page.select_option("#view", "staging")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#view")).to_have_value("staging")
    assert "staging.shop.example" in picture.names()


def test_a_selected_service_lists_all_that_it_needs_and_all_that_needs_it(picture, shop_dependencies):
    picture.load(shop_dependencies)
    picture.box("orders").click()
    needs = picture.section("Needs (")
    assert {"payments", "api.stripe.com"} <= set(needs.locator("a").all_text_contents())
    assert picture.section("Needed by (").locator("a").all_text_contents() == ["storefront", "shop"]
    for text in "PAYMENTS_URL=http://payments:8000", "deploy/production/orders.yaml:", "@shop/payments":
        expect(needs).to_contain_text(text)
    expect(picture.panel).to_contain_text("Owned by @shop/orders")
    expect(picture.section("Values (")).to_contain_text("http://payments:8000")
    assert "payments → api.stripe.com" in picture.arrows(".forward")
    assert picture.arrows(".backward") == {"shop → storefront", "storefront → orders"}
    assert "notifications" in picture.names(".faded")


def test_find_and_the_keyboard(picture, shop_dependencies):
    page, keys = picture.page, picture.page.keyboard
    picture.load(shop_dependencies)
    keys.press("/")
    keys.type("audit-db")
    assert picture.names(".match") == {"shop-audit-db"}
    assert picture.names(".box:not(.faded)") == {"shop-audit-db", "payments", "payment-worker"}
    page.fill("#find", "ad")
    assert "checkout-live.adyen.com" in picture.names(".match") and "orders" not in picture.names(".match")
    page.fill("#find", "orders_url")
    assert picture.names(".match") == {"storefront"}
    keys.press("Enter")
    expect(picture.panel.locator("h2")).to_have_text("storefront")
    keys.press("ArrowRight")
    keys.press("Enter")
    assert picture.names(".selected") == {"orders"}
    keys.press("Escape")
    assert picture.names(".selected") == picture.names(".faded") == set()
    for _ in range(3):
        keys.press("+")
    assert not picture.is_readable()
    keys.press("0")
    assert picture.is_readable()
    page.focus("#save-svg")
    keys.press("Tab")
    expect(picture.box("orders")).to_be_focused()


def test_the_options_of_deps_choose_where_it_opens(picture, shop):
    picture.load(html(shop, "deps", "payments", "--reverse", "--depth", "2", "--env", "staging"))
    assert picture.names() == {"payments", "orders", "storefront"}
    assert picture.page.locator("#view option").all_text_contents() == ["staging"]
    picture.page.click("#whole")
    assert {"notifications", "flagd"} <= picture.names()
    assert "lacks 17 dependencies" in html(shop, "deps", "--limit", "2")


def test_workers_with_one_image_and_like_names_fold_into_one_family():
    names = ["app-api", "app-celery-beat", "app-celery-mail", "app-celery-sms", "app-celery-exporter"]
    nodes = [Node(name, name, "workload") for name in names]
    view = View("prod", nodes, [Arrow(name, "app-api") for name in names[1:]], [])
    fold(view, dict.fromkeys(names[:4], "app:1") | {names[4]: "exporter:2"})
    assert [node.folds[-1] for node in nodes] == ["app-api", *["app-celery-*"] * 3, "app-celery-exporter"]


def test_a_secret_that_only_names_a_shared_store_is_set_aside_with_it():
    users = [Node(name, name, "workload") for name in "abcde"]
    nodes = [*users, Node("db", "db", "database"), *(Node(name, name, "secret") for name in ("URL", "USED"))]
    arrows = [*(Arrow(node.id, "db") for node in nodes if node.id != "db"), Arrow("a", "USED")]
    fold(View("prod", nodes, arrows, []))
    assert [node.id for node in nodes if node.folds == [SHARED]] == ["db", "URL"]


def test_a_system_of_150_services_opens_readable(picture):
    system = large_system()
    assert len(system.services) == 150
    picture.load(html_of(dependencies_page(NO_ANSWER, [system], depth=1, telemetry=False, limit=0)))
    groups = picture.names(".group")
    assert picture.is_readable() and SHARED in groups
    assert not any(SHARED in arrow for arrow in picture.arrows())
    picture.box(SHARED).click()
    picture.page.reload()
    assert {"main-cache", "events", "sentry.io"} <= picture.names(".node")
    picture.box(SHARED).click()
    assert picture.names(".group") == groups
    picture.page.fill("#find", "billing-admin-db")
    assert len(picture.names(".group.match")) == 1
    picture.page.keyboard.press("Enter")
    assert picture.names() == {"billing-admin", "billing-admin-worker", "billing-admin-db"}
    picture.page.select_option("#steps", "0")
    assert "billing-admin-db" in picture.names(".node.selected")


def test_any_graph_is_drawn_with_no_line_behind_a_box(picture):
    chance, views = random.Random(1), []
    for number in range(12):
        ids = [f"n{count}" + "-long" * chance.randrange(9) for count in range(chance.randint(1, 20))]
        nodes = [Node(id, id, "workload", home=chance.choice(["", "", "a", "b", "c"])) for id in ids]
        pairs = sorted({(chance.choice(ids), chance.choice(ids)) for _ in range(chance.randint(0, 28))})
        views.append(View(f"view {number}", nodes, [Arrow(*pair) for pair in pairs]))
    picture.load(html_of(Page("Any", views, Words("Needs", "Needed by"), Legend("needs"))))
    for view in views:
        picture.page.select_option("#view", view.name)
        assert picture.names() and picture.obscured() == [], view.name


def test_a_comparison_says_whose_each_value_is(picture, shop):
    picture.load(html(shop, "envs", "staging", "prod"))
    assert picture.is_readable()
    expect(picture.legend).to_contain_text("differs")
    assert {"payments", "new-payment-flow"} <= picture.names(".changed") and "shop" not in picture.names(
        ".changed"
    )
    picture.box("notifications").click()
    cells = picture.section("Differences (").locator("li").first.locator("dt, dd").all_text_contents()
    image = "registry.shop.example/notifications"
    assert cells == ["staging", f"{image}:1.5.0-rc1", "prod", f"{image}:1.4.0"]


def test_a_comparison_marks_scale_and_what_only_one_has():
    api, twin, cache = service("api", environment="staging"), service("api"), service("cache", "cache")
    scaling = [ScaleDifference("api", "replicas", None, "3")]
    answer = Differences("staging", "prod", [cache], [], [], [], 0, [], 0, scaling)
    maps = ServiceMap("staging", [api], [], {}), ServiceMap("prod", [twin, cache], [], {})
    both, staging, _ = differences_page(answer, *maps).views
    assert [(node.name, node.caption) for node in both.nodes] == [
        ("api", "1 difference"),
        ("cache", "only in prod"),
    ]
    assert both.nodes[0].sections[0].rows == [Row("replicas", ("(not stated)", "3"))]
    assert [node.name for node in staging.nodes] == ["api"]


def test_an_impact_is_grouped_by_service_and_shows_the_way_to_the_change(picture, shop):
    picture.load(html(shop, "impact", "charge_directly"))
    assert picture.is_readable()
    assert picture.names(".head") == {"payments", "orders", "storefront"}
    assert picture.names(".changed") == {"charge_directly"}
    picture.box("POST /orders").click()
    way = picture.section("The way to the change").locator("a").all_text_contents()
    assert (way[0], way[-2:]) == ("Server.PlaceOrder", ["charge_order", "charge_directly"])
    assert len(picture.arrows(".forward")) == len(way)
    assert "main → Server.PlaceOrder" in picture.arrows(".faded")


def test_a_wide_impact_folds_and_its_inferred_steps_are_dashed(picture, ingested):
    users = "".join(f"def user{number}(): Card().charge()\n" for number in range(60))
    workspace = ingested(
        "--- cards.py\nclass Base:\n    def charge(self): ...\nclass Card(Base):\n    def charge(self): ...\n"
        "def pay(method: Base): method.charge()\n"
        f"--- users.py\nfrom cards import Card\n{users}"
    )
    picture.load(html(workspace, "impact", "Card.charge"))
    assert picture.is_readable() and picture.names(".group")
    picture.page.fill("#find", "user59")
    picture.page.keyboard.press("Enter")
    assert picture.arrows(":not(.dashed)") == {"user59 → Card.charge"}
    picture.page.fill("#find", "pay")
    picture.page.keyboard.press("Enter")
    assert picture.arrows(".dashed") == {"pay → Base.charge", "Base.charge → Card.charge"}
    expect(picture.legend).to_contain_text("inferred")


def test_a_diff_shows_its_breaks_and_each_environments_changes(picture, tmp_path):
    root = shutil.copytree(SHOP, tmp_path / "shop")
    commit(root)
    for path, old, new in (
        ("services/payments/payments/audit.py", "def attempts_for", "def history_of"),
        ("deploy/production/payments.yaml", "payments:1.4.0", "payments:1.4.1"),
    ):
        (root / path).write_text((root / path).read_text().replace(old, new))
    result = run("diff", "--root", root, "--format", "html")
    assert result.exit_code == 7
    picture.load(result.stdout)
    expect(picture.page.locator("h1")).to_have_text("This change breaks 1 thing.")
    assert picture.is_readable() and "payments" in picture.names(".head")
    assert picture.names(".box.error") == {"attempts_for"}
    picture.box("attempts_for").click()
    expect(picture.section("Affects (")).to_contain_text("services/payments/payments/api.py:23")
    picture.page.select_option("#view", "prod")
    picture.page.locator("#drawing .changed").first.click()
    expect(picture.panel).to_contain_text("payments:1.4.0 -> registry.shop.example/payments:1.4.1")


def test_text_stays_text_in_the_page_the_url_and_the_saved_image(picture):
    name, page = f"{HOSTILE}\x1b\uffff", picture.page
    rows = [Row(HOSTILE, (HOSTILE,), (HOSTILE,), url="javascript:alert(1)")]
    nodes = [
        Node(name, name, HOSTILE, HOSTILE, home=HOSTILE, teams=[HOSTILE], sections=[Section(HOSTILE, rows)]),
        Node("__proto__", "constructor", "cache"),
    ]
    views = [
        View(view, nodes, [Arrow(name, "__proto__", rows)], caveats=[HOSTILE]) for view in ("a", HOSTILE)
    ]
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    picture.load(html_of(Page(HOSTILE, views, Words(HOSTILE, HOSTILE), Legend(HOSTILE))))
    page.select_option("#view", HOSTILE)
    page.locator("#drawing .node", has_text="onerror").click()
    page.reload()
    expect(page.locator("#view")).to_have_value(HOSTILE)
    expect(picture.panel.locator("h2")).to_contain_text(HOSTILE)
    assert page.locator("img, [href^=javascript]").count() == 0
    image = ElementTree.fromstring(picture.saved("Save SVG"))
    tags = {element.tag.partition("}")[2] for element in image.iter()}
    assert tags == {"svg", "style", "rect", "g", "title", "path", "text"}
    assert HOSTILE in "".join(image.itertext()) and "constructor" in "".join(image.itertext())
    assert picture.saved("Save PNG").startswith(b"\x89PNG")
    assert {url.partition(":")[0] for url in requests} <= {"file", "data", "blob"}


def test_a_page_with_nothing_to_draw_says_why(picture):
    picture.load(html_of(dependencies_page(NO_ANSWER, [], depth=1, telemetry=False, limit=0)))
    expect(picture.panel).to_contain_text("No environment was found")


def test_an_overview_draws_the_services_and_then_the_modules(picture, shop):
    picture.load(html(shop, "overview"))
    assert "orders → payments" in picture.arrows() and picture.is_readable()
    expect(picture.section("Entry points")).to_contain_text("/charges")
    picture.page.select_option("#view", "Modules")
    assert "services/storefront → services/orders" in picture.arrows()
    picture.load(html(shop, "overview", "payments"))
    assert "orders" in picture.names() and "storefront" not in picture.names()
