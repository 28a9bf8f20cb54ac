import shutil
from itertools import product

import numpy as np
import pytest

import kg
from cypher.search_index import Space
from embedding import hub, second_pass, vocabulary
from embedding.document import Document
from embedding.training import embed_documents
from embedding.word_table import WordTable
from graph_model.graph import Graph
from ingest.search.documents import searchable_part
from ingest.search.spaces import WordEmbedder
from tests.search.project import names
from tests.support.commands import run

CODE = """
    --- cart.py
    def add_item(cart, item):
        return cart.items.append(item)

    def total_price(cart):
        return sum(item.price for item in cart.items)
    --- mail.py
    def send_receipt(address, order):
        return smtp.deliver(address, order)
"""


def spaces(workspace):
    query = "MATCH (n:Kg {workspace: $workspace}) WHERE n.embedding IS NOT NULL RETURN n.embedding_key AS key"
    return {row["key"].partition(":")[0] for row in workspace.cypher(query, limit=0).rows}


def append(workspace, path, text):
    with (workspace.roots["repo"] / path).open("a") as file:
        file.write(text)


def test_an_update_embeds_only_what_changed(ingested, monkeypatch):
    workspace = ingested(CODE)
    before, embedded, embed = spaces(workspace), [], WordEmbedder.embed
    monkeypatch.setattr(
        WordEmbedder, "embed", lambda self, some: embedded.extend(d.id for d in some) or embed(self, some)
    )
    append(workspace, "cart.py", "def apply_voucher(cart):\n    return cart.discount\n")
    workspace.refresh()
    assert embedded == ["sym:repo:cart.py:apply_voucher"]
    assert spaces(workspace) == before
    assert names(workspace.search("coupon", kinds=["function"]))[0] == "apply_voucher"


def test_a_few_documents_get_the_vectors_that_they_get_among_many():
    table = WordTable(["cart", "item", "mail"], np.random.default_rng(0).random((3, 8), np.float32))
    texts = [("item", "cart cart", "item item mail other"), ("mail", "", ""), ("", "", "other")]
    documents = [Document("", "", name, "", path, body, "", "", []) for name, path, body in texts]
    few = WordEmbedder(Space("", 8), table).embed(documents)
    assert np.allclose(few, embed_documents(table, documents), atol=1e-6)


def test_what_is_deleted_is_no_longer_found(ingested):
    workspace = ingested(CODE)
    (workspace.roots["repo"] / "mail.py").unlink()
    workspace.refresh()
    found = workspace.search("send_receipt")
    assert found.missing == ["send_receipt"]
    assert "send_receipt" not in names(found)


@pytest.mark.parametrize("cause", ["request", "drift"])
def test_a_new_table_replaces_every_vector(ingested, database, cause):
    workspace = ingested(CODE)
    before = spaces(workspace)
    words = ["".join(letters) for letters in product("bdfgk", "aeiou", "lmnpr")]
    append(
        workspace,
        "mail.py",
        f"def rhyme():\n    return {' + '.join(words[: 3 if cause == 'request' else None])}\n",
    )
    kg.ingest(workspace=workspace.name, retrain=cause == "request", database=database)
    assert len(spaces(workspace)) == 1
    assert spaces(workspace) != before
    assert names(workspace.search("cost of the basket"))[0] == "total_price"


def test_search_needs_no_checkout_and_says_that_the_files_are_gone(ingested):
    workspace = ingested(CODE)
    shutil.rmtree(workspace.roots["repo"])
    result = run("search", "email the customer", "-w", workspace.name)
    assert "mail.py" in result.stdout.splitlines()[0]
    assert "is not on this machine" in result.stderr


def test_an_answer_that_rests_on_an_edited_file_says_so(ingested):
    workspace = ingested(CODE)
    append(workspace, "mail.py", "# edited\n")
    assert "mail.py" in run("search", "send_receipt", "--limit", 1, "-w", workspace.name).stderr
    assert run("search", "add_item", "--limit", 1, "-w", workspace.name).stderr == ""


def test_without_models_keywords_work_and_the_next_ingest_adds_vectors(ingested, monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise ConnectionError("no route")

    with monkeypatch.context() as offline:
        offline.setattr("huggingface_hub.hf_hub_download", refuse)
        offline.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
        second_pass.load.cache_clear()
        vocabulary.load.cache_clear()
        workspace = ingested(CODE)
        assert hub.WORD_PIECES.name in run("status", "-w", workspace.name).stdout
        found = workspace.search("total price of a cart")
        assert names(found)[0] == "total_price"
        assert "Vectors are missing" in found.notes[0]
        assert hub.SECOND_PASS.name in found.notes[1]
        with pytest.raises(kg.KgError, match="no vectors"):
            workspace.embed("price")
    workspace.refresh()
    assert len(spaces(workspace)) == 1
    assert workspace.search("total price of a cart").notes == []


def test_a_workspace_with_no_code_answers_with_nothing(ingested):
    assert ingested("--- notes.txt\nhello\n").search("hello").results == []


@pytest.mark.parametrize("label", ["Flag", "Route", "Topic", "Table"])
def test_a_node_is_searchable_by_its_label_alone(label):
    graph = Graph()
    node = graph.add_node(label, "x:1", "x:1", "orderItems", columns=["shipped_at"], path="elsewhere.sql")
    _, searchable, (document,) = searchable_part(graph, None, {}, {})
    assert set(document.body.split()) == {"order", "items", label.lower(), "shipped"}
    assert "orderitems" in searchable.nodes[node.id].properties["search_terms"]
    assert "search_terms" not in node.properties
