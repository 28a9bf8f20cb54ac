import uuid

import pytest

import kg
from tests.search.project import PROJECT
from tests.support.trees import write


@pytest.fixture(scope="session")
def portal(database, tmp_path_factory):
    """A workspace that the tests only read."""
    root = write(tmp_path_factory.mktemp("search") / "repo", PROJECT)
    name = f"test-{uuid.uuid4().hex[:12]}"
    workspace = kg.Workspace(kg.ingest(root, workspace=name, database=database).workspace, database=database)
    yield workspace
    workspace.remove()


@pytest.fixture
def new_name(fresh_name):
    """These tests are about the indexes themselves."""
    return fresh_name
