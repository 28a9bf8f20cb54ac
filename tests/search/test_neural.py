"""Real models from the hub. They need the `neural` extra, and run with `pytest -m neural`."""

import pytest

import kg
from embedding import neural
from tests.search.project import names
from tests.search.test_index import CODE, append, spaces

pytestmark = pytest.mark.neural

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


@pytest.fixture
def embedded(monkeypatch, tmp_path):
    """The texts that a model has been given, starting from an empty cache."""
    texts, embed = [], neural.Encoder._embed_whole
    monkeypatch.setattr("ingest.search.spaces.cache_home", lambda: tmp_path / "cache")
    monkeypatch.setattr(
        neural.Encoder, "_embed_whole", lambda self, some: texts.extend(some) or embed(self, some)
    )
    return texts


def ingest(workspace, **options):
    return kg.ingest(workspace=workspace.name, database=workspace.database, **options)


def test_a_model_replaces_every_vector_and_embeds_no_text_twice(ingested, embedded):
    workspace = ingested(CODE)
    words = spaces(workspace)
    ingest(workspace, model=MODEL)
    (space,) = spaces(workspace)
    assert space not in words
    assert names(workspace.search("cost of the basket", second_pass=False))[0] == "total_price"
    append(workspace, "cart.py", "def apply_voucher(cart):\n    return cart.discount\n")
    ingest(workspace)
    assert spaces(workspace) == {space}
    assert "apply_voucher" in embedded[-1]
    ingest(workspace, model="words")
    assert space not in spaces(workspace)
    ingest(workspace, model=MODEL)
    assert len(embedded) == len(set(embedded))


def test_an_interrupted_run_resumes(ingested, embedded, monkeypatch):
    def interrupt(task, done, _total):
        if task == "Embedding" and done >= 2:
            raise KeyboardInterrupt

    workspace = ingested(CODE)
    monkeypatch.setattr(neural, "_TEXTS_PER_SAVE", 2)
    with pytest.raises(KeyboardInterrupt):
        ingest(workspace, model=MODEL, progress=interrupt)
    assert len(embedded) == 2
    assert names(workspace.search("send a receipt"))[0] == "send_receipt"
    ingest(workspace)
    assert len(embedded) == len(set(embedded)) == 5
    assert len(spaces(workspace)) == 1
    assert workspace.search("send a receipt").notes == []


def test_a_folder_may_hold_a_model_of_other_dimensions(ingested, embedded, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.models import Dense

    model = SentenceTransformer(MODEL)
    model.append(Dense(384, 96))
    model.save(str(tmp_path / "model"))
    workspace = ingested(CODE)
    ingest(workspace, model=str(tmp_path / "model"))
    assert len(workspace.embed("receipt")) == 96
    (row,) = workspace.saved_query("meaning-to-runtime", {"hits": 1}, embed="send receipt by smtp").rows
    assert row["symbol"] == "send_receipt"


def test_a_model_that_cannot_be_loaded_leaves_the_vectors_as_they_are(ingested, tmp_path):
    workspace = ingested(CODE)
    before = spaces(workspace)
    (tmp_path / "empty").mkdir()
    assert "could not be loaded" in str(ingest(workspace, model=str(tmp_path / "empty")))
    assert spaces(workspace) == before


def test_a_cross_encoder_is_the_second_pass(portal):
    default, crossed = (portal.search("partial refund", reranker=r, explain=True) for r in (None, RERANKER))
    assert names(crossed)[0] == "refund_customer"
    opinions = [
        [s.why for s in found.results[0].signals if s.name == "second pass"] for found in (default, crossed)
    ]
    assert opinions[1]
    assert opinions[0] != opinions[1]
