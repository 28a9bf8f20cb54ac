"""kg as a process: what it loads, and how it runs from a wheel in someone else's folder."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.trees import write

CHECKOUT = Path(__file__).parents[2]
HEAVY = {
    "numpy",
    "scipy",
    "onnxruntime",
    "tokenizers",
    "tree_sitter",
    "yaml",
    "huggingface_hub",
}
TRAP = "raise SystemExit('kg ran code from the folder')\n"
CROWDED = f"""
--- ingest/__init__.py
{TRAP}
--- query.py
{TRAP}
def lookup(): pass
--- app.py
from query import lookup
def serve(): lookup()
--- compose.yaml
services:
  api: {{build: .}}
"""


def call(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def loaded_by(*arguments):
    done = call(sys.executable, "-X", "importtime", "-m", "kg", *arguments)
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_loads_nothing_heavy():
    loaded = loaded_by("--help")
    assert "click" in loaded
    assert not loaded & {*HEAVY, "neo4j", "mcp", "rich"}


@pytest.mark.parametrize("command", [["ingest"], ["status"], ["show", "price"]])
def test_a_question_or_an_ingest_with_no_change_loads_no_parser_and_no_model(project, command):
    assert not loaded_by(*command, "-w", project.name) & HEAVY - {"numpy"}  # The driver imports numpy.


@pytest.mark.parametrize("command", [["ingest"], ["impact", "price"]])
def test_a_command_does_not_load_the_other_topics(project, command):
    assert not loaded_by(*command, "-w", project.name) & {
        "query.deps",
        "query.explain",
        "query.search",
        "importlib.metadata",
    }


def test_a_closed_pipe_is_quiet(project):
    command = [sys.executable, "-m", "kg", "cypher", "UNWIND range(1, 50000) AS n RETURN n", "--limit", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "-w", project.name], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The scripts folder of an environment that has kg from a wheel, and borrows only its dependencies."""
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
    scripts = Path(paths["scripts"])
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=CHECKOUT, check=True
    )
    pip = [sys.executable, "-m", "pip", "--python", scripts / "python"]
    subprocess.run(
        [*pip, "install", "--no-deps", "--no-index", "--no-compile", *folder.glob("*.whl")], check=True
    )
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH", raising=False)  # It may name the checkout.
        yield scripts


def test_the_wheel_works_in_a_folder_with_the_same_module_names(installed, tmp_path, new_name):
    root, name = write(tmp_path / "repo", f"{CROWDED}--- pickle.py\n{TRAP}"), new_name()
    before = set(root.rglob("*"))
    done = call(installed / "kg", "ingest", "-w", name, ".", "--json", cwd=root)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert (report["nodes"]["Symbol"], report["nodes"]["Service"], report["problems"]["total"]) == (2, 1, 0)
    assert "serve" in call(installed / "python", "-m", "kg", "show", "lookup", cwd=root).stdout
    assert set(root.rglob("*")) == before


def test_a_script_in_such_a_folder_is_told_what_to_do_and_is_run_only_once(installed, tmp_path):
    script = "import kg\nprint(kg.__file__, 'sym:repo:app.py:serve' in kg.build_graph('.').graph.nodes)\n"
    root = write(tmp_path / "repo", f"{CROWDED}--- script.py\n{script}")
    hidden = call(installed / "python", "script.py", cwd=root)
    assert "hides kg's own `ingest` package" in hidden.stderr
    (location, found) = call(installed / "python", "-P", "script.py", cwd=root).stdout.split()
    assert Path(location).is_relative_to(installed.parent)
    assert found == "True"
