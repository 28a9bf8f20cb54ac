import pytest

import kg
from tests.search.project import names, paths


@pytest.mark.parametrize(
    ("filters", "passes"),
    [
        ({"paths": ["web/app/auth"]}, lambda hit: hit.path.startswith("web/app/auth/")),
        ({"paths": ["cache.py", "**/core/*.py"]}, lambda hit: "cache" in hit.path or "core" in hit.path),
        ({"kinds": ["class"]}, lambda hit: hit.kind == "class"),
        ({"kinds": ["Service"]}, lambda hit: hit.id.startswith("svc:")),
        ({"roles": ["test"]}, lambda hit: hit.role == "test"),
        ({"languages": ["Python"]}, lambda hit: hit.path.endswith(".py")),
        ({"service": "gateway"}, lambda hit: "gateway" in hit.id),
    ],
)
def test_every_hit_passes_the_filter(portal, filters, passes):
    hits = portal.search("charge the card", **filters).results
    assert hits
    assert all(map(passes, hits))


def test_an_environment_holds_what_it_runs(portal):
    (environment,) = portal.environments().environments
    found = paths(portal.search("authentication", environment=environment.name, limit=0))
    assert "web/app/auth/login.py" in found
    assert "docs/runbook.md" not in found


@pytest.mark.parametrize(
    "filters",
    [{"languages": ["cobol"]}, {"kinds": ["fn"]}, {"roles": ["tests"]}, {"repos": ["x"]}, {"service": "wbe"}],
)
def test_a_value_that_nothing_has_is_refused(portal, filters):
    with pytest.raises(kg.UnknownNameError):
        portal.search("card", **filters)


def test_a_path_is_no_regular_expression(portal):
    assert portal.search("card", paths=["(web|gateway)/.+"]).results == []


def test_neither_a_filter_nor_a_crowd_of_tests_starves_the_result(ingested, monkeypatch):
    monkeypatch.setattr("cypher.search_reader._SCANNED_PER_HIT", 3)  # Fewer than the crowd.
    crowd = "".join(f"def test_parcel_shipping_{n}():\n    ship_parcel(parcel, {n})\n" for n in range(3_200))
    few = "".join(f"def {name}(freight):\n    return freight\n" for name in ("load", "weigh", "deliver"))
    workspace = ingested(
        f"--- tests/test_shipping.py\n{crowd}--- yard.py\ndef stack(boxes, rows):\n    return boxes.parcel\n",
        other=f"--- cargo.py\n{few}",
    )
    filtered = workspace.search("parcel shipping", repos=["other"], kinds=["function"])
    assert sorted(names(filtered)) == ["deliver", "load", "weigh"]
    found = workspace.search("parcel shipping", roles=["production"], explain=True).results[0]
    assert found.name == "stack"
    assert {"keywords", "vector"} <= {signal.name for signal in found.signals}
    unfiltered = workspace.search("parcel shipping", limit=100, explain=True).results
    assert "keywords" in {signal.name for one in unfiltered if one.name == "stack" for signal in one.signals}
