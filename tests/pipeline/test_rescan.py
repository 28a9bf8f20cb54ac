"""A scan that builds on the last one finds what a first scan finds."""

import os
import random
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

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
    action = chance.choice(
        ["write"] * 6 + ["delete"] * 4 + ["link", "folder", "delete folder", "move folder", "add"]
    )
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
        elif action == "move folder" and path.parent != root:
            path.parent.rename(root / chance.choice(FOLDERS[2:]))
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


ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux's notifications are used.")


@pytest.fixture(params=["asked", pytest.param("watched", marks=ON_LINUX)], autouse=True)
def is_watched(request, monkeypatch):
    if request.param == "watched":
        monkeypatch.setattr(scanner, "FEWEST_WATCHED", 0)
    return request.param == "watched"


def settled_state(root):
    """The second scan starts the watches, and the third is the first to rely on them."""
    state = State()
    for _ in range(3):
        found_by(root, state)
    return state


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
    before = found_by(root, state := settled_state(root))
    pause()
    write(root, "--- src/new.py\n--- a.py\nx = 2\n--- src/ignored.log\n")
    (root / "src/deep/a.py").rename(root / "src/deep/b.py")
    clean = found_by(root, None)
    monkeypatch.setattr(scanner, "Listing", None)
    assert found_by(root, state) == clean != before


def test_a_folder_that_is_replaced_by_an_ignored_link_is_not_read_through(root, pause):
    write(root, "--- .gitignore\ndeep\n")
    state = settled_state(root)
    pause()
    (root / "src/deep").rename(root.parent / "outside")
    (root / "src/deep").symlink_to(root.parent / "outside")
    assert "repo/src/deep/a.py" not in found_by(root, state)[0]


def test_only_the_files_of_a_folder_where_something_happened_are_asked_about(
    root, pause, monkeypatch, is_watched
):
    state, asked, lstat = settled_state(root), set(), os.lstat
    pause()
    write(root, "--- src/deep/a.py\nx = 2\n")
    monkeypatch.setattr(os, "lstat", lambda path: asked.add(str(path)) or lstat(path))
    found_by(root, state)
    assert f"{root}/src/deep/a.py" in asked
    assert (f"{root}/src/a.py" in asked) != is_watched


def replace_what_is_above(root):
    moved = root.parent.rename(root.parent.with_name(f"{root.parent.name}-moved"))
    shutil.copytree(moved, root.parent)


def replace_a_folder_that_is_held_open(root):
    held = os.open(root / "src/deep", os.O_RDONLY)
    shutil.rmtree(root / "src/deep")
    write(root, "--- src/deep/a.py\n")
    return held


@pytest.mark.parametrize("replace", [replace_what_is_above, replace_a_folder_that_is_held_open])
def test_an_edit_in_a_folder_that_took_anothers_place(root, pause, replace):
    state = settled_state(root)
    pause()
    held = replace(root)
    for text in "x = 2", "x = 3", "x = 4":
        write(root, f"--- src/deep/a.py\n{text}\n")
        assert found_by(root, state) == found_by(root, None)
        pause()
    if held:
        os.close(held)


def test_an_edit_below_a_folder_that_was_a_link_for_a_while(root, pause, tmp_path):
    state, aside = settled_state(root), (root / "src").rename(tmp_path / "aside")
    (root / "src").symlink_to(shutil.copytree(aside, tmp_path / "elsewhere"))
    found_by(root, state)
    (root / "src").unlink()
    aside.rename(root / "src")
    for text in "x = 2", "x = 3", "x = 4":
        pause()
        write(root, f"--- src/deep/a.py\n{text}\n")
        assert found_by(root, state) == found_by(root, None)


def test_an_edit_by_way_of_a_files_other_name(root, pause, tmp_path):
    (tmp_path / "other.py").hardlink_to(root / "src/a.py")
    before = found_by(root, state := settled_state(root))
    pause()
    (tmp_path / "other.py").write_text("x = 2\n")
    assert found_by(root, state) == found_by(root, None) != before


@ON_LINUX
def test_an_edit_after_more_events_than_the_kernel_keeps(root, pause):
    state = settled_state(root)
    pause()
    for _ in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) // 2 + 1):
        for name in "a.py", "keep.py":  # Events that are alike would be merged.
            os.utime(root / name)
    write(root, "--- src/deep/a.py\nx = 2\n")
    assert found_by(root, state) == found_by(root, None)


def test_another_revision_leaves_the_next_scan_as_it_was(root, tmp_path):
    before, other = found_by(root, state := State()), write(tmp_path / "other", "--- a.py\nx = 3\n") / "a.py"
    substitutes = {"repo/a.py": None, "repo/b.py": other, "repo/private/b.py": other}
    digests = found_by(root, state, substitutes=substitutes)[0]
    assert digests.keys() ^ before[0].keys() == {"repo/a.py", "repo/b.py"}
    assert found_by(root, state) == before
