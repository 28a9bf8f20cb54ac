"""pytest fixtures that ingest small projects into the test database."""

import uuid
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pytest

import kg
from cypher.writer import Writer
from tests.support.trees import write

SHOP = Path(__file__).parents[2] / "examples" / "shop"


def _new_name():
    return f"test-{uuid.uuid4().hex[:12]}"


def _remove(name, database):
    with suppress(kg.NotIngestedError):
        kg.Workspace(name, database=database).remove()


@pytest.fixture
def fresh_name(database):
    """Gives workspace names that were never used, and removes those workspaces after the test."""
    names = []

    def give():
        names.append(_new_name())
        return names[-1]

    yield give
    for name in names:
        _remove(name, database)


@pytest.fixture(scope="session")
def _recycled_names(database):
    names = defaultdict(_new_name)
    yield names
    for name in names.values():
        with Writer(database.store(name)) as writer:
            writer.remove()


@pytest.fixture
def new_name(database, _recycled_names):
    """Like `fresh_name`, but a name may have the emptied search indexes of an earlier test's workspace.

    Neo4j plans every query anew after any index is made or dropped, which takes five times as long as the
    rest of a small test.
    """
    names, drop_index = [], Writer.drop_index

    def give():
        names.append(_recycled_names[len(names)])
        return names[-1]

    def drop_unless_first_ingest(writer, index):
        record = writer.store.record()
        if record is None or record.ingested_at:
            drop_index(writer, index)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Writer, "drop_index", drop_unless_first_ingest)
        yield give
        patch.setattr(Writer, "drop_index", lambda *_: None)
        for name in names:
            _remove(name, database)


@pytest.fixture
def ingested(database, tmp_path, new_name):
    """Writes a project under tmp_path/repo and other roots beside it, and gives its Workspace."""

    def ingest(fixture, **other_roots):
        roots = [write(tmp_path / name, text) for name, text in {"repo": fixture, **other_roots}.items()]
        return kg.Workspace(
            kg.ingest(*roots, workspace=new_name(), database=database).workspace, database=database
        )

    return ingest


@pytest.fixture(scope="session")
def shop(database):
    """examples/shop, ingested once. Tests only read it."""
    name = kg.ingest(SHOP, workspace=_new_name(), database=database).workspace
    yield kg.Workspace(name, database=database)
    _remove(name, database)
