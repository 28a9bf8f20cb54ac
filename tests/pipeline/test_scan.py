import os
import time
from pathlib import Path

import pytest

from graph_model.content import text_of
from graph_model.errors import KgError
from graph_model.settings import ScanSettings
from ingest.cache import Cache
from ingest.scan import Scan, contents, ignores
from ingest.scan.roots import add_roots, resolve_root
from tests.support.repositories import commit, git
from tests.support.trees import write

IGNORES = """
    --- .gitignore
    /coverage
    *.log
    !keep.log
    build/
    --- coverage/report.js
    --- src/routes/coverage/index.js
    --- debug.log
    --- keep.log
    --- build/out.js
    --- src/build
    --- src/.gitignore
    gen_*.py
    !local.log
    --- src/gen_api.py
    --- src/local.log
    --- gen_top.py
"""


def scan(root, cache=None, **settings):
    return Scan({"repo": root}, ScanSettings(**settings), cache or Cache(None))


def files(found):
    return {file.removeprefix("repo/") for file in found.digests}


def skipped(found):
    return {problem.place.path: problem.kind for problem in found.skipped}


@pytest.fixture(params=["git", "plain"])
def root(request, tmp_path):
    folder = tmp_path / "root"
    folder.mkdir()
    if request.param == "git":
        git(folder, "init")
    return folder


def test_ignore_rules_are_those_of_git(root):
    assert files(scan(write(root, IGNORES))) == {
        ".gitignore", "src/routes/coverage/index.js", "keep.log", "src/build", "src/.gitignore",
        "src/local.log", "gen_top.py",
    }  # fmt: skip


def test_remembered_verdicts_follow_the_ignore_files(tmp_path, monkeypatch):
    root, cache = write(tmp_path / "root", IGNORES), Cache(tmp_path / "cache")
    first = files(scan(root, cache))
    with monkeypatch.context() as patch:
        patch.setattr(ignores, "compiled", lambda _: pytest.fail("It compiled patterns."))
        assert files(scan(root, cache)) == first
    write(root, "--- src/.gitignore\n!local.log\nroutes/\n--- new.log\n--- new.py\n")
    assert files(scan(root, cache)) ^ first == {"src/gen_api.py", "src/routes/coverage/index.js", "new.py"}


def test_include_reads_ignored_files_and_exclude_is_listed(root):
    found = scan(write(root, IGNORES), include=["src/gen_*.py", "build/"], exclude=["routes/", "gen_top.py"])
    assert {"src/gen_api.py", "build/out.js"} <= files(found)
    assert skipped(found) == {"src/routes": "excluded", "gen_top.py": "excluded"}
    assert not {"gen_top.py", "src/routes/coverage/index.js"} & files(found)


def test_untracked_dependency_folders_are_skipped_and_listed(root):
    write(root, "--- app.js\n--- web/node_modules/a/index.js\n--- tools/pyvenv.cfg\n--- tools/lib/x.py\n")
    found = scan(root)
    assert files(found) == {"app.js"}
    assert skipped(found) == {"web/node_modules": "dependency folder", "tools": "dependency folder"}
    assert files(scan(root, include=["*.js", "tools/lib/"])) == {"app.js", "tools/lib/x.py"}


def test_no_tracked_file_is_dropped_for_its_name(tmp_path):
    names = {
        "deploy/run.py",
        "password-reset.ts",
        ".config/app.yaml",
        "node_modules/own/a.js",
        "说明 文件.py",
    }
    commit(write(tmp_path, "".join(f"--- {name}\n" for name in names)))
    assert files(scan(tmp_path)) == names


def test_a_subfolder_follows_the_rules_and_commit_of_its_repository(tmp_path):
    head = commit(write(tmp_path, IGNORES + "    --- src/trace.log\n"))
    found = scan(tmp_path / "src")
    assert files(found) == {"routes/coverage/index.js", "build", ".gitignore", "local.log"}
    assert found.commits == {"repo": head}


def test_a_root_that_an_outer_repository_ignores_is_read(tmp_path):
    commit(write(tmp_path, IGNORES))
    assert files(scan(tmp_path / "build")) == {"out.js"}


def test_a_nested_repository_follows_its_own_rules(root):
    commit(write(root / "inner", "--- lib.py\n--- .git-notes\n"))
    (root / "inner/.git/info/exclude").write_text("scratch.py\n")
    write(root, "--- app.py\n--- inner/scratch.py\n")
    assert files(scan(root)) == {"app.py", "inner/lib.py", "inner/.git-notes"}


def test_a_submodule_is_read_and_an_empty_one_is_listed(tmp_path):
    head = commit(write(tmp_path / "full", "--- lib.py\n"))
    commit(write(tmp_path, "--- app.py\n"))
    git(tmp_path, "update-index", "--add", "--cacheinfo", f"160000,{head},empty")
    (tmp_path / "empty").mkdir()
    found = scan(tmp_path)
    assert files(found) == {"app.py", "full/lib.py"}
    assert skipped(found) == {"empty": "empty submodule"}


def test_a_worktree_inside_its_repository_is_not_a_second_copy(tmp_path):
    commit(write(tmp_path, "--- app.py\n"))
    git(tmp_path, "worktree", "add", "trees/fix")
    found = scan(tmp_path)
    assert (files(found), skipped(found)) == ({"app.py"}, {"trees/fix": "worktree"})
    assert files(scan(tmp_path / "trees/fix")) == {"app.py"}


def test_a_deleted_tracked_file_is_simply_absent(tmp_path):
    commit(write(tmp_path, "--- a.py\n--- old/b.py\n"))
    (tmp_path / "old/b.py").unlink()
    found = scan(tmp_path)
    assert (files(found), found.skipped) == ({"a.py"}, [])


def test_nothing_that_the_repository_configures_is_run(tmp_path):
    root, marker, monitor = tmp_path / "root", tmp_path / "ran", tmp_path / "monitor"
    commit(write(root, "--- a.py\n"))
    monitor.write_text(f"#!/bin/sh\ntouch {marker}\n")
    monitor.chmod(0o755)
    git(root, "config", "core.fsmonitor", str(monitor))
    scan(root)
    assert not marker.exists()
    git(root, "ls-files", "--others")
    assert marker.exists()


def test_the_variables_of_a_git_hook_do_not_redirect_the_scan(tmp_path, monkeypatch):
    commit(write(tmp_path / "other", "--- other.py\n"))
    head = commit(write(tmp_path / "root", "--- a.py\n"))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other/.git"))
    assert scan(tmp_path / "root").commits == {"repo": head}


def test_without_git_the_ignore_files_still_apply(tmp_path, monkeypatch):
    commit(write(tmp_path, IGNORES))
    expected = files(scan(tmp_path))
    monkeypatch.setenv("PATH", "")
    found = scan(tmp_path)
    assert (files(found), skipped(found)) == (expected, {"": "git failed"})


@pytest.fixture
def linked(root):
    write(root.parent / "shared", "--- util.py\n")
    write(root, "--- src/a.py\n")
    (root / "out.py").symlink_to("../shared/util.py")
    (root / "shared").symlink_to("../shared")
    (root / "src/loop").symlink_to("..")
    (root.parent / "shared/again").symlink_to(".")
    (root / "broken").symlink_to("nowhere")
    (root / "self").symlink_to("self")
    return root


def test_links_are_skipped_and_listed(linked):
    found = scan(linked)
    assert files(found) == {"src/a.py"}
    assert skipped(found) == dict.fromkeys(
        ["out.py", "shared", "src/loop", "broken", "self"], "symbolic link"
    )


def test_links_are_followed_on_request_and_never_in_a_circle(linked):
    found = scan(linked, follow_links=True)
    assert files(found) == {"src/a.py", "out.py", "shared/util.py"}
    assert set(skipped(found)) == {"src/loop", "shared/again", "broken", "self"}


def test_a_tracked_folder_that_became_a_link_is_not_followed(tmp_path):
    commit(write(tmp_path / "root", "--- a.py\n--- lib/b.py\n"))
    (tmp_path / "root/lib").rename(tmp_path / "outside")
    (tmp_path / "root/lib").symlink_to("../outside")
    found = scan(tmp_path / "root")
    assert (files(found), skipped(found)) == ({"a.py"}, {"lib": "symbolic link"})


def test_large_binary_and_minified_files_are_each_named(root):
    (root / "charts").mkdir()
    for name, data in {
        "big_class.py": b"x = 1\n" * 152_000,
        "video.mp4": b"v" * 2_000_001,
        "logo.png": b"\x89PNG\0\0",
        "wide.py": "x = 1\n".encode("utf-16"),
        "bundle.js": b"function a(b){return b+1};" * 400,
        "lib.min.js": b"a()",
        "icon.js": b'export const icon = "' + b"M10 20L30 40" * 900 + b'";\n',
        "charts/redis-1.0.0.tgz": b"\x1f\x8b\0\0",
    }.items():
        (root / name).write_bytes(data)
    found = scan(root)
    assert files(found) == {"big_class.py", "wide.py", "icon.js", "charts/redis-1.0.0.tgz"}
    assert skipped(found) == {
        "video.mp4": "too large", "logo.png": "binary", "bundle.js": "minified", "lib.min.js": "minified",
    }  # fmt: skip
    assert skipped(scan(root, max_file_bytes=500_000))["big_class.py"] == "too large"


def test_a_file_that_cannot_be_opened_is_listed(root, monkeypatch):
    def read_bytes(path):
        if path.name == "locked.py":
            raise PermissionError(13, "Permission denied")
        return b""

    monkeypatch.setattr(Path, "read_bytes", read_bytes)
    found = scan(write(root, "--- a.py\n--- locked.py\n"))
    assert (files(found), skipped(found)) == ({"a.py"}, {"locked.py": "unreadable"})


def test_a_pipe_and_an_undecodable_name_are_listed(tmp_path):
    write(tmp_path, "--- a.py\n")
    os.mkfifo(tmp_path / "pipe.py")
    (tmp_path / os.fsdecode(b"caf\xe9.py")).touch()
    assert skipped(scan(tmp_path)) == {"pipe.py": "special file", "caf?.py": "unreadable"}


@pytest.mark.parametrize(
    "text",
    ["x='é'\n", "# ±\nx=1\n", "a='—'", "s='✓'\n", "x='🎉'\n", "p='£5'\n", "a='©'\n",
     "\x1b[0m\x01\x02 abc", "", "open(f, encoding='latin-1')  # é\n", "{}[]<>|~`$é{}{}()()", "a = '+AGE-'\n",
     "b = '~{<:Ky2;S{#,~}'\n"],
)  # fmt: skip
def test_plain_utf8_is_never_misread(text):
    assert text_of(text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_end):
    text = "# Berechnet die Größe der Datei für alle\ndef size():\n    return 1\n"
    assert text_of(text.replace("\n", line_end).encode(encoding)) == text


def test_a_missing_or_empty_root_stops_the_run(tmp_path):
    with pytest.raises(KgError, match="No such file"):
        scan(tmp_path / "gone")
    with pytest.raises(KgError, match="holds no file"):
        scan(tmp_path)
    with pytest.raises(KgError, match="is a file"):
        resolve_root(write(tmp_path, "--- a.py\n") / "a.py")


def test_roots_with_one_folder_name_get_stable_distinct_names(tmp_path):
    first, second, third = tmp_path / "a/app", tmp_path / "b/app", tmp_path / "c/b/app"
    roots = add_roots({}, [first, second])
    assert add_roots(roots, [third, second, first]) == {"app": first, "b-app": second, "app-2": third}
    with pytest.raises(KgError, match="overlaps"):
        add_roots(roots, [first / "src"])


@pytest.fixture
def reads(monkeypatch):
    """The paths whose bytes the scan has looked at."""
    paths, nature_of = [], contents.nature_of
    monkeypatch.setattr(contents, "nature_of", lambda path, data: paths.append(path) or nature_of(path, data))
    return paths


def test_only_a_file_whose_status_changed_is_read_again(tmp_path, reads, monkeypatch):
    root, cache = write(tmp_path / "root", "--- a.py\nx = 1\n--- b.py\n"), Cache(tmp_path / "cache")
    later = time.time_ns() + 60 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    before = scan(root, cache).digests
    reads.clear()
    (root / "a.py").write_text("x = 22\n")
    assert scan(root, cache).digests["repo/a.py"] != before["repo/a.py"]
    assert reads == ["repo/a.py"]


def test_the_status_of_a_file_written_just_now_is_not_trusted(tmp_path, reads, monkeypatch):
    root, cache = write(tmp_path / "root", "--- a.py\n"), Cache(tmp_path / "cache")
    written = (root / "a.py").stat().st_mtime_ns
    monkeypatch.setattr(time, "time_ns", lambda: written)
    scan(root, cache)
    scan(root, cache)
    assert reads == ["repo/a.py", "repo/a.py"]


def test_a_file_that_changes_after_the_scan_is_noticed(tmp_path):
    found = scan(write(tmp_path, "--- a.py\nx = 1\n--- b.py\n"))
    (tmp_path / "a.py").unlink()
    assert [found.tree.text(file) for file in found.tree.files] == ["", ""]
    assert found.unsettled == {"repo/a.py"}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("TITLE=Café Müller\n", "cp1252"),
        ('name: "Señor José"\n', "cp1252"),
        ("# Vypočítá velikost souboru pro všechny uživatele\n", "cp1250"),
        ("# Вычисляет длину файла\n", "koi8-r"),
        ("# ファイルのサイズを計算する\n", "cp932"),
        ("# 计算文件的大小\n", "gbk"),
    ],
)
def test_a_file_that_is_not_unicode_is_read_and_named(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    found = scan(tmp_path)
    assert found.tree.text("repo/a.txt") == text
    assert [problem.kind for problem in found.problems] == ["guessed encoding"]


def test_a_file_that_no_encoding_fits_is_a_problem_and_keeps_what_is_legible(tmp_path):
    contents = {
        "bad.py": b"x = 1\n\x81\x01\x02\x03",
        "empty.py": b"",
        "mark.py": b"\xef\xbb\xbf",
        "wide.py": "é".encode("utf-16"),
    }
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    found = scan(tmp_path)
    assert [(problem.place.path, problem.kind) for problem in found.problems] == [("bad.py", "undecodable")]
    assert found.tree.text("repo/bad.py").startswith("x = 1\n\ufffd")
