"""The packed adjacency is that of the stored graph, whatever led to it."""

import random

import pytest

import kg
from cypher.adjacency import has_adjacency_of
from cypher.segments import segment_with
from cypher.splice import spliced
from cypher.union import ClaimedTwiceError, Union, united
from cypher.writer import Writer
from graph_model.adjacency import CONFIDENCES, EMPTY, LAYOUT, packed, unpacked
from graph_model.graph import Edge, Node
from tests.support.trees import write

PAY = "--- pay.py\ndef charge(): ...\n"
SHOP = "--- shop.py\nfrom pay import charge\ndef checkout(): charge()\ndef guess(thing): thing.charge()\n"
CART = "--- shop.py\nfrom pay import charge\ndef cart(): charge()\n"


def random_owners(chance):
    """Each has some of the ids, and edges to any node."""
    ids = [*(f"sym:{number}" for number in range(chance.choice([0, 3, 200]))), "sym:" + "long" * 500]
    nodes = [
        Node(id, "Symbol", f"file:{chance.randrange(6)}", {"name": chance.choice(["a", "é\udcff", id[4:]])})
        for id in chance.sample(ids, chance.randint(0, len(ids)))
    ]
    calls = [f"{node.id} {chance.randrange(300)}:untyped" for node in nodes[:3]]
    nodes += [Node("unresolved:a", "Unresolved", "unresolved:a", {"name": "a(?)", "calls": calls})] * bool(
        calls
    )
    owners = {}
    for node in nodes:
        own_nodes, own_edges = owners.setdefault(node.owner, ([], []))
        own_nodes.append(node)
        for target in chance.choices(nodes, k=chance.randrange(3)):
            own = {"confidence": chance.choice(CONFIDENCES), "line": chance.randrange(300)}
            own_edges.append(Edge(node.id, chance.choice(["CALLS", "CONTAINS", "MAPS"]), target.id, own))
    return owners


def splice(old, owners, changed):
    nodes, edges = (
        [one for owner in changed for one in owners.get(owner, ([], []))[side]] for side in (0, 1)
    )
    return packed(spliced(old, changed, nodes, edges))


@pytest.mark.parametrize("seed", range(30))
def test_a_splice_gives_the_bytes_of_a_whole_packing(seed):
    chance = random.Random(seed)
    owners = random_owners(chance)
    data = splice(EMPTY, owners, owners)
    for some in chance.sample(list(owners), len(owners) // 2), []:
        assert splice(unpacked(data), owners, some) == data
    others = random_owners(chance)
    assert splice(unpacked(data), others, {*owners, *others}) == splice(EMPTY, others, others)


def callers(workspace):
    found = workspace.impact("charge")
    return [item.name for item in found.affected], [call.name for call in found.unresolved]


def test_a_reader_that_stays_open_sees_each_update(ingested, tmp_path, database):
    workspace = ingested(PAY + SHOP)
    assert callers(workspace) == (["checkout"], ["guess"])
    write(tmp_path / "repo", CART)
    kg.ingest(workspace=workspace.name, database=database)
    assert callers(workspace) == (["cart"], [])


@pytest.mark.parametrize(
    ("step", "is_large", "meanwhile"),
    [("replace_nodes", True, "checkout"), ("add_edges", True, "cart"), ("add_edges", False, "checkout")],
)
def test_an_unfinished_update_answers_from_one_whole_graph(ingested, tmp_path, step, is_large, meanwhile):
    workspace = ingested(PAY + SHOP)
    write(tmp_path / "repo", CART)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Writer, step, lambda *_: 1 / 0)
        if is_large:  # A small one is one transaction.
            patch.setattr("ingest.write._MOST_IN_ONE_COMMIT", 0)
        workspace.refresh()
    assert (callers(workspace)[0], workspace.finished) == ([meanwhile], False)
    write(tmp_path / "repo", SHOP)
    workspace.refresh()
    assert callers(workspace) == (["checkout"], ["guess"])


def test_a_symbol_that_is_not_linked_yet_makes_it_a_lower_bound(ingested, tmp_path, monkeypatch):
    workspace = ingested(PAY + SHOP)
    write(tmp_path / "repo", CART)
    monkeypatch.setattr("ingest.write._MOST_IN_ONE_COMMIT", 0)
    monkeypatch.setattr("ingest.write.update_adjacency", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        workspace.refresh()
    found = workspace.impact("cart")
    assert (found.complete, found.notes) == (False, ["An unfinished update has not linked cart yet."])


def test_patches_give_the_packing_of_the_whole_graph_and_are_folded_into_it(ingested, tmp_path, monkeypatch):
    monkeypatch.setattr("cypher.adjacency._MOST_PATCHES", 2)
    filler = "".join(f"def step_{number * 7919}(): ...\n" for number in range(100))
    workspace = ingested(f"{PAY}{SHOP}--- filler.py\n{filler}")
    patches = []
    for edit, caller in (CART, "cart"), (SHOP, "checkout"), (CART, "cart"), (SHOP, "checkout"):
        write(tmp_path / "repo", edit)
        workspace.refresh()
        assert callers(workspace)[0] == [caller]
        assert has_adjacency_of(workspace.store, kg.build_graph(tmp_path / "repo", workers=0).graph)
        patches.append(
            len(workspace.store.rows("impact/adjacency", layout=LAYOUT, known="", base="")[0]["patches"])
        )
    assert patches == [1, 2, 0, 1]


def test_a_reader_splices_only_the_patches_that_it_lacks(ingested, tmp_path, database, monkeypatch):
    filler = "".join(f"def step_{number * 7919}(): ...\n" for number in range(200))
    workspace = ingested(f"{PAY}{SHOP}--- filler.py\n{filler}")
    callers(workspace)
    with monkeypatch.context() as patch:
        patch.setattr("cypher.adjacency.unpacked", None)
        for edit, caller in (CART, "cart"), (SHOP, "checkout"), (CART, "cart"):
            write(tmp_path / "repo", edit)
            workspace.refresh()
            assert callers(workspace)[0] == [caller]
    write(tmp_path / "repo", SHOP)
    kg.ingest(workspace=workspace.name, rebuild=True, database=database)
    assert callers(workspace)[0] == ["checkout"]


def test_one_of_another_layout_is_made_anew_from_the_stored_graph(ingested, tmp_path):
    workspace = ingested(PAY + SHOP)
    with Writer(workspace.store) as writer:
        writer.write(
            "MATCH (note:KgNote {of: $workspace, name: 'adjacency'}) SET note.layout = 0, note.data = 1"
        )
        writer.write(
            "MATCH (n:Kg {workspace: $workspace, name: 'charge'}) CREATE (n)-[:CALLS]->(n) SET n:Mine"
        )
    assert callers(workspace) == (["checkout"], ["guess"])
    write(tmp_path / "repo", "--- more.py\nimport pay\ndef more(): pay.charge()\n")
    workspace.refresh()
    assert has_adjacency_of(workspace.store, kg.build_graph(tmp_path / "repo", workers=0).graph)


def test_verify_finds_a_stale_one_and_rebuild_mends_it(ingested, database):
    workspace = ingested(PAY + SHOP)
    stray = Node("sym:stray", "Symbol", "file:stray", {"name": "stray"})
    with Writer(workspace.store) as writer:
        writer.write(
            "MATCH (note:KgNote {of: $workspace, name: 'adjacency'}) SET note.data = $data",
            data=packed(spliced(EMPTY, (), [stray], [])),
        )
    assert workspace.verify().differences == ["stale adjacency"]
    kg.ingest(workspace=workspace.name, rebuild=True, database=database)
    assert workspace.verify().equal


def segments_of(owners):
    """An owner's home is the last letter of its name."""
    homes = {}
    for owner, (nodes, edges) in owners.items():
        own_nodes, own_edges = homes.setdefault(owner[-1], ([], []))
        own_nodes += nodes
        own_edges += edges
    return {home: segment_with(EMPTY, (), nodes, edges) for home, (nodes, edges) in homes.items()}


def without_unresolved(owners):
    return {
        owner: (nodes, [edge for edge in edges if edge.target != "unresolved:a"])
        for owner, (nodes, edges) in owners.items()
        if owner != "unresolved:a"
    }


@pytest.mark.parametrize("seed", range(30))
def test_segments_that_are_replaced_one_by_one_give_a_whole_packing(seed):
    """On the way, edges lose their ends and get them back, and two segments have one node."""
    chance = random.Random(seed)
    stored = segments_of(without_unresolved(random_owners(chance)))
    owners = without_unresolved(random_owners(chance))
    union, later = united(Union(), set(), stored), segments_of(owners)
    for home in chance.sample("012345", 6):
        stored[home] = later.get(home, EMPTY)
        kept = stored.keys() - {home} - union.unsound
        try:
            union = united(union, kept, {one: stored[one] for one in stored.keys() - kept})
        except ClaimedTwiceError:
            union = united(Union(), set(), stored)
    assert packed(union.adjacency) == splice(EMPTY, owners, owners)
    for again in *({home: stored[home]} for home in stored), {}:
        union = united(union, stored.keys() - again.keys(), again)
        assert (packed(union.adjacency), union.unsound) == (splice(EMPTY, owners, owners), set())
