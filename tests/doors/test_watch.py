import threading

from tests.support.repositories import git
from tests.support.trees import write
from tests.support.waiting import eventually


def test_it_follows_saves_renames_branches_and_manifests(ingested, tmp_path):
    root = tmp_path / "repo"
    workspace = ingested("--- a.py\ndef first(): ...\n")
    for arguments in (
        ["init", "-b", "main"],
        ["add", "--all"],
        ["commit", "-m", "Start"],
        ["switch", "-c", "work"],
    ):
        git(root, *arguments)
    stop, updates = threading.Event(), []
    watcher = threading.Thread(target=lambda: updates.extend(workspace.watch(stop)))
    watcher.start()

    def becomes(*wanted):
        query = (
            "MATCH (n:Symbol|Service {workspace: $workspace}) RETURN n.path + ':' + n.name AS name ORDER BY "
            "name"
        )
        eventually(lambda: [row["name"] for row in workspace.cypher(query).rows] == list(wanted))

    try:
        write(root, "--- a.py\ndef second(): ...\n")
        becomes("a.py:second")
        (root / "a.py").rename(root / "b.py")
        write(root, "--- compose.yaml\nservices: {web: {image: web}}\n")
        becomes("b.py:second", "compose.yaml:web")
        write(root, "--- kg.toml\nnot toml\n")
        eventually(lambda: any(isinstance(update, Exception) for update in updates))
        for arguments in ["add", "--all"], ["commit", "-m", "Work"], ["switch", "main"]:
            git(root, *arguments)
        becomes("a.py:first")
    finally:
        stop.set()
        watcher.join()
    assert workspace.verify().equal


def test_a_save_during_an_update_is_stored_by_the_next(ingested, tmp_path):
    workspace = ingested("--- a.py\ndef first(): ...\n")
    write(tmp_path / "repo", "--- a.py\nimport os\ndef second(): ...\n")

    def save_once(task, *_):
        if task == "Linking" and not (tmp_path / "repo/b.py").exists():
            write(tmp_path / "repo", "--- b.py\ndef third(): ...\n")

    workspace.progress = save_once
    updates = workspace.watch()
    assert [next(updates).nodes["Symbol"] for _ in range(2)] == [1, 2]
    updates.close()
    assert [hit.name for hit in workspace.search("third").results][:1] == ["third"]
    assert workspace.verify().equal
