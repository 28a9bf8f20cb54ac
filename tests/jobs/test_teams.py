from kg.render.diff_markdown import render_markdown
from kg.render.terminal import captured
from tests.support.commands import run
from tests.support.diffs import Repository


def names(answer):
    return [team.name for team in answer.teams]


def test_answers_name_the_teams_of_the_shop(shop):
    assert names(shop.show("charge_order")) == names(shop.show("payment-worker")) == ["@shop/payments"]
    assert names(shop.show("dir:shop:services")) == ["@shop/orders", "@shop/payments", "@shop/web"]
    assert names(shop.impact("charge_order")) == ["@shop/payments", "@shop/orders", "@shop/web"]
    needed = shop.deps("orders", environment="prod")
    assert {one.target.name: one.target.teams for one in needed.dependencies}["payments"] == [
        "@shop/payments"
    ]
    assert names(needed)[0] == "@shop/orders" and "@shop/web" not in names(needed)
    assert "services/storefront/src/routes.ts" in run("show", "@shop/web", "-w", shop.name).stdout
    assert "- `@shop/web`: `storefront`" in (
        run("impact", "charge_order", "--format", "markdown", "-w", shop.name).stdout
    )


def test_a_diff_names_the_team_that_it_breaks_first(tmp_path):
    repository = Repository(
        tmp_path / "repo",
        """
        --- CODEOWNERS
        lib.py @lib
        app.py @app
        old.txt @old
        other.py @other
        --- lib.py
        def pay(): ...
        --- app.py
        from lib import pay
        pay()
        --- other.py
        --- old.txt
        gone
        """,
    )
    diff = repository.diff(("lib.py", "pay", "settle"), ("old.txt",))
    repository.close()
    assert (names(diff), diff.breaks[0].teams) == (["@app", "@lib", "@old"], ["@app"])
    with captured() as lines:
        render_markdown(diff)
    assert "- `@app`: `app.py`" in lines
