"""A scan that builds on the last one finds what a first scan finds."""

import random
import shutil
import time
from contextlib import suppress

import pytest

from graph_model.settings import ScanSettings
from ingest.cache import Cache
from ingest.scan import Scan, scanner
from ingest.state import State
from tests.support.mutations import EFFORT
from tests.support.repositories import git
from tests.support.trees import write

PROJECT = """
    --- keep.py
    --- .gitignore
    *.log
    out/
    --- a.py
    --- src/a.py
    --- src/deep/a.py
    --- private/a.py
"""
FOLDERS = ["", "", "src", "src", "src/deep", "new", "private", "out", "node_modules"]
NAMES = ["a.py", "a.py", "b.py", "b.py", "c.log", "out", "deep", "pyvenv.cfg", ".gitignore", "key.pem"]
TEXTS = [b"x = 1\n", b"b.py\n", b"*\n", b"\0binary", "TITLE=Café Müller\n".encode("cp1252"), b"long" * 99]
SETTINGS = ScanSettings(exclude=["private/", "*.pem"], max_file_bytes=200)


def found_by(root, state, **options):
    scan = Scan({"repo": root}, SETTINGS, Cache(None), state=state, **options)
    tree = scan.tree
    lookups = tree.files, tree.named("*.py"), tree.matching("^repo/src/")
    return dict(scan.digests), scan.contents_digest, scan.skipped, scan.problems, lookups


def change(root, chance):
    path = root / chance.choice(FOLDERS) / chance.choice(NAMES)
    action = chance.choice(["write"] * 6 + ["delete"] * 4 + ["link", "folder", "delete folder", "add"])
    with suppress(OSError):  # A file may stand where a folder is wanted, or the reverse.
        if action == "write":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(chance.choice(TEXTS))
        elif action == "delete":
            path.unlink()
        elif action == "link":
            path.unlink(missing_ok=True)
            path.symlink_to(root.parent)
        elif action == "folder":
            path.mkdir(parents=True)
        elif action == "delete folder" and path.parent != root:
            shutil.rmtree(path.parent)
        elif action == "add" and (root / ".git").exists():
            git(root, "add", "--all")
    return action, path


@pytest.fixture(params=["git", "plain"])
def root(request, tmp_path):
    folder = write(tmp_path / "root", PROJECT)
    if request.param == "git":
        git(folder, "init")
        git(folder, "add", "--all")
    return folder


@pytest.fixture
def pause(monkeypatch):
    """Every status counts as settled, so a change must wait for the file system's next tick."""
    now = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: now() + 60 * 10**9)
    return lambda: time.sleep(0.011)


@pytest.mark.parametrize("seed", range(EFFORT))
def test_after_any_changes(root, pause, seed):
    chance, state, done = random.Random(seed), State(), []
    for _ in range(60):
        assert found_by(root, state) == found_by(root, None), done[-3:]
        pause()
        done += (change(root, chance) for _ in range(chance.randint(1, 2)))


def test_files_that_come_go_or_change_are_followed_without_listing_the_rest(root, pause, monkeypatch):
    before = found_by(root, state := State())
    pause()
    write(root, "--- src/new.py\n--- a.py\nx = 2\n--- src/ignored.log\n")
    (root / "src/deep/a.py").rename(root / "src/deep/b.py")
    clean = found_by(root, None)
    monkeypatch.setattr(scanner, "Listing", None)
    assert found_by(root, state) == clean != before


def test_a_folder_that_is_replaced_by_an_ignored_link_is_not_read_through(root, pause):
    write(root, "--- .gitignore\ndeep\n")
    found_by(root, state := State())
    pause()
    (root / "src/deep").rename(root.parent / "outside")
    (root / "src/deep").symlink_to(root.parent / "outside")
    assert "repo/src/deep/a.py" not in found_by(root, state)[0]


def test_another_revision_leaves_the_next_scan_as_it_was(root, tmp_path):
    before, other = found_by(root, state := State()), write(tmp_path / "other", "--- a.py\nx = 3\n") / "a.py"
    substitutes = {"repo/a.py": None, "repo/b.py": other, "repo/private/b.py": other}
    digests = found_by(root, state, substitutes=substitutes)[0]
    assert digests.keys() ^ before[0].keys() == {"repo/a.py", "repo/b.py"}
    assert found_by(root, state) == before
