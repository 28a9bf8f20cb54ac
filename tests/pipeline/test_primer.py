import subprocess

from benchmarks.primer.__main__ import absent_files, export


def test_a_clone_that_lacks_a_files_contents_is_exported_without_it(tmp_path):
    clone = tmp_path / "clone"
    (clone / "data").mkdir(parents=True)
    (clone / "app.py").write_text("print(1)\n")
    (clone / "data" / "big [1].zip").write_text("large\n")

    def git(*arguments):
        command = ["git", "-C", clone, "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
        return subprocess.check_output(command, text=True).strip()

    git("init")
    git("add", ".")
    git("commit", "-m", "Start")
    assert absent_files(clone, "HEAD") == []
    blob = git("rev-parse", "HEAD:data/big [1].zip")
    (clone / ".git" / "objects" / blob[:2] / blob[2:]).unlink()

    absent = absent_files(clone, "HEAD")
    assert absent == ["data/big [1].zip"]
    exported = export(clone, "HEAD", tmp_path / "exported", absent)
    assert [file.name for file in exported.rglob("*") if file.is_file()] == ["app.py"]
