import pytest

from cypher.progress import silent
from graph_model.place import Place, Problem
from infra_parsers import environments
from ingest.assemble import assemble
from ingest.cache import Cache
from ingest.scan.survey import Survey
from ingest.state import State
from tests.support.trees import write

PROJECT = """
    --- kg.toml
    [environments]
    local = {compose = ["compose.yaml"]}
    prod = {terraform = {root = "infra"}}
    --- compose.yaml
    services:
      api: {image: api, environment: {MODE: "${MODE:-slow}", DB_PASSWORD: hunter2secret}}
    --- infra/main.tf
    resource "aws_sqs_queue" "orders" { name = "orders" }
    --- app.py
"""


@pytest.fixture(params=["in memory", "in the cache"])
def run(tmp_path, monkeypatch, request):
    """Applies an edit, and gives the formats that were assembled again and the environments."""
    formats, assemble_unit, state = [], environments.assemble, State()

    def noting(unit, *rest):
        formats.append(unit[0].format)
        return assemble_unit(unit, *rest)

    def edit_and_assemble(edit=""):
        formats.clear()
        cache = Cache(tmp_path / "cache")
        if request.param == "in the cache":
            state.clear()
        survey = Survey({"repo": write(tmp_path / "repo", edit)}, None, cache)
        found = assemble(survey.scan, survey.settings, cache, state, silent).environments
        return sorted(formats), {environment.name: environment.deployment for environment in found}

    monkeypatch.setattr(environments, "assemble", noting)
    assert edit_and_assemble(PROJECT)[0] == ["compose", "terraform"]
    return edit_and_assemble


def test_editing_or_adding_code_assembles_nothing(run):
    assert run("--- app.py\nx = 1\n--- src/new.py\n")[0] == []


def test_a_new_file_in_a_folder_that_was_listed_counts(run):
    formats, found = run('--- infra/more.tf\nresource "aws_sqs_queue" "refunds" { name = "refunds" }\n')
    assert formats == ["terraform"]
    assert len(found["prod"].resources) == 2


def test_a_file_that_was_looked_for_and_absent_counts(run):
    formats, found = run("--- .env\nMODE=fast\n")
    assert formats == ["compose"]
    assert {setting.name: setting.value for setting in found["local"].services[0].settings}["MODE"] == "fast"


def test_a_failure_that_may_pass_is_tried_again(run, monkeypatch):
    noting = environments.assemble

    def failing(unit, *rest):
        deployment = noting(unit, *rest)
        deployment.problems.append(Problem(Place(unit[0].paths[0]), "unavailable", "The download failed."))
        return deployment

    monkeypatch.setattr(environments, "assemble", failing)
    run("--- .env\nMODE=fast\n")
    assert run()[0] == ["compose"]


def test_no_secret_reaches_the_cache(run, tmp_path):
    cached = (tmp_path / "cache").read_bytes()
    assert b"DB_PASSWORD" in cached
    assert b"hunter2secret" not in cached
