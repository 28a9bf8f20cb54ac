import shutil

import pytest

import kg
from query.overview.question import is_broad
from tests.support.commands import run, run_json

LIBRARY = """
    --- README.md
    [![Build](https://ci.example.com/badge.svg)](https://ci.example.com)
    # Tidy
    **Tidy** is a small [library](https://example.com) that `sorts` things. It has no dependencies.
    ## Install
    Run the installer that comes with it.
    --- pyproject.toml
    [build-system]
    requires = ["flit_core"]
    [project]
    name = "tidy"
    --- src/tidy/__init__.py
    from tidy.sorting import arrange
    --- src/tidy/sorting.py
    from tidy.keys import key_of
    def arrange(items):
        return sorted(items, key=key_of)
    --- src/tidy/keys.py
    def key_of(item):
        return item
    --- src/tidy/fast.zig
    const fast = true;
    --- tests/test_sorting.py
    from tidy import arrange
    def test_arrange():
        assert arrange([]) == arrange([]) == arrange([]) == arrange([])
    --- examples/serve.py
    import flask, requests
    app = flask.Flask(__name__)
    @app.get("/demo")
    def demo():
        return requests.get("https://api.demo-vendor.com/things").text
    --- vendor/big/big.py
    def big(): return str(int(str(int(str(1)))))
"""


def names(things):
    return [thing.name for thing in things]


def test_the_shop_has_its_services_modules_and_ways_in(shop):
    overview = shop.overview()
    services = {service.name: service for service in overview.services}
    assert (overview.environment, overview.environments) == ("prod", ["prod", "staging"])
    assert names(overview.services)[-2:] == ["flagd", "shop"]  # They have no source.
    assert (services["payments"].source.path, services["payments"].needed_by) == (
        "services/payments",
        ["orders"],
    )
    assert {"shop-audit-db", "shop-order-events"} <= set(names(overview.stores))
    uses = {module.path: [(use.path, use.imports) for use in module.uses] for module in overview.modules}
    assert (uses["services/orders"], uses["services/payments"]) == ([("services/payments", 0)], [])
    assert [(group.name, group.routes) for group in overview.entry_points.routes] == [
        ("/api", 2), ("/charges", 2), ("/orders", 2),
    ]  # fmt: skip
    assert overview.entry_points.public == []
    assert names(overview.outside_apis) == ["api.stripe.com", "checkout-live.adyen.com"]
    assert {team.name: team.services for team in overview.teams}["@shop/web"] == ["storefront"]
    assert overview.complete


def test_a_service_or_a_path_narrows_it(shop):
    service, folder = shop.overview("payments", environment="staging"), shop.overview("services/payments/")
    assert (service.environment, names(service.services)) == ("staging", ["payments"])
    assert "shop-orders-db" not in names(service.stores)
    assert "services/payments/payments/worker.py" not in [module.path for module in service.modules]
    assert (service.entry_points.topics, names(service.teams)) == ([], ["@shop/payments"])
    assert (folder.service, names(folder.services)) == (None, ["payments", "payment-worker"])
    assert (folder.entry_points.topics, folder.tables) == (["shop-payment-retries"], ["payment_audit"])
    file = shop.overview("payments/models.py")
    assert [module.path for module in file.modules] == ["services/payments/payments/models.py"]
    assert names(file.entry_points.most_used)[0] == "Charge"
    assert [folder.path for folder in file.imported_by] == ["services/payments/payments"]
    with pytest.raises(kg.UnknownNameError, match="Did you mean payments"):
        shop.overview("paymants")


def test_a_library_is_told_by_its_own_code_and_from_the_graph_alone(ingested):
    library = ingested(LIBRARY)
    shutil.rmtree(library.roots["repo"])
    overview = library.overview()
    assert overview.about.text == "Tidy is a small library that sorts things."
    assert {module.path: [use.path for use in module.uses] for module in overview.modules} == {
        "src/tidy/__init__.py": ["src/tidy/sorting.py"],
        "src/tidy/sorting.py": ["src/tidy/keys.py"],
        "src/tidy/keys.py": [],
    }
    assert names(overview.entry_points.public) == ["arrange", "key_of"]
    assert (overview.entry_points.routes, overview.outside_apis, overview.packages) == ([], [], [])
    assert overview.other_files == {"example": 1, "test": 1, "vendored": 1}
    assert [(item.path, item.reason) for item in overview.unseen] == [
        ("src/tidy/fast.zig", "kg does not parse Zig.")
    ]
    examples = library.overview("examples")
    assert (names(examples.outside_apis), examples.complete) == (["api.demo-vendor.com"], True)


def test_a_large_system_fits_one_screen_and_names_stay_text(ingested):
    def deployment(name, image):
        container = (
            f"{{name: main, image: {image}, env: [{{name: RATES_URL, value: 'https://rates.acme.net'}}]}}"
        )
        return (
            f"---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\n"
            f"spec: {{template: {{spec: {{containers: [{container}]}}}}}}\n"
        )

    workers = [deployment(f"a-worker-{number}", "acme/worker") for number in range(30)]
    others = [deployment(f"service-{number}", f"acme/s{number}") for number in range(120)]
    modules = [f"--- m{number}|<b>/code.py\ndef work(): ...\n" for number in range(40)]
    workspace = ingested(
        "".join(
            (
                "--- kg.toml\n[environments]\ndev = {kubernetes = 'dev'}\nlive-eu = {kubernetes = 'live'}\n",
                "--- dev/all.yaml\n", deployment("only-dev", "acme/dev"),
                "--- live/all.yaml\n", *workers, *others, *modules,
            )
        )
    )  # fmt: skip
    screen = run("overview", "-w", workspace.name).stdout.splitlines()
    assert "Services in live-eu (150)" in screen
    assert "  Outside APIs  rates.acme.net" in screen
    assert any(row.startswith("  a-worker-* (30)") for row in screen)
    assert len(screen) <= 50 and max(map(len, screen)) <= 120
    assert "service-119" in run("overview", "-w", workspace.name, "--limit", 0).stdout
    assert len(run_json("overview", "-w", workspace.name)["services"]) == 150
    markdown = run("overview", "-w", workspace.name, "--format", "markdown").stdout
    assert "| `m0_<b>` | `1` | `python` |  |" in markdown


def test_a_broad_question_points_to_the_overview(shop):
    for command in "search", "context":
        assert "`kg overview`" in run(command, "What does this system do?", "-w", shop.name).stderr
    broad = [
        "give me an overview of the codebase",
        "architecture",
        "How is this repo organised?",
        "what is this",
    ]
    narrow = [
        "what does this function do",
        "overview page",
        "how does the payment service work",
        "order summary",
    ]
    assert list(filter(is_broad, broad + narrow)) == broad
