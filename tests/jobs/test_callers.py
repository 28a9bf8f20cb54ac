import pytest

import kg
from benchmarks.agents.tasks import Task
from tests.support.commands import run

CODE = """
    --- store.py
    class Store:
        def __init__(self, token): ...
        def save(self): ...
    class Disk(Store):
        def save(self): ...
    class Note:
        def save(self): ...
    --- main.py
    from store import Disk, Note, Store
    def keep(store: Store):
        store.save()
        store.save()  # twice
    def jot():
        Note().save()
        return Store(token="planted41x-Zq8vK2mW9pL4")
    def guess(thing):
        thing.save()
    --- test_store.py
    from store import Disk
    def test_a_disk_saves():
        Disk(1).save()
"""


def test_callers_come_with_their_source_and_without_namesakes(ingested):
    workspace = ingested(CODE)

    def printed(name):
        return run("callers", name, "-w", workspace.name).stdout

    assert printed("Disk.save").splitlines() == [
        "Disk.save (store.py:5) has 2 users",
        "main.py [through Store.save]",
        " 3 in keep: store.save()",
        " 4: store.save()  # twice",
        "test_store.py",
        " 3: Disk(1).save()",
        "",
        "Unresolved calls of this name, which may be further callers (1)",
        "  main.py",
        "   9 in guess: thing.save()",
    ]
    each = workspace.callers("save")
    assert [called.node.qualified_name for called in each.called] == ["Disk.save", "Note.save", "Store.save"]
    assert not each.complete
    assert " 7 in jot: return Store(token=" in printed("Store") and "planted41x" not in printed("Store")
    assert "6 in jot: Note().save()" in run("show", "Note.save", "-w", workspace.name).stdout
    with pytest.raises(kg.KgError, match="has no callers"):
        workspace.callers("main.py")

    def is_answered(place):
        return Task("", "callers", "", [place]).is_answered_by([printed("Disk.save")])

    assert is_answered("main.py:4") and not is_answered("main.py:6") and not is_answered("test_store.py:4")

    (workspace.roots["repo"] / "main.py").write_text("moved = 1\n" * 9)
    assert " 3 in keep\n" in printed("Disk.save")


def test_show_keeps_to_one_environment(shop):
    def printed(name, environment):
        return run("show", name, "--env", environment, "-w", shop.name).stdout

    values = shop.show("PAYMENT_PROVIDER", environment="staging").sections[1]
    assert values.title == "Value in staging"
    assert {(row["environment"], row["value"]) for row in values.rows} == {("staging", "stripe")}
    for name in "payments", "new-payment-flow":
        assert "staging" in run("show", name, "-w", shop.name).stdout
        assert "staging" not in printed(name, "prod")
    with pytest.raises(kg.UnknownNameError, match="No environment is named"):
        shop.show("payments", environment="nowhere")
