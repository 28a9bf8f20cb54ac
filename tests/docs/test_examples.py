"""Runs the manual's examples in a copy of examples/shop.

In a `console` block, `$ ` starts a command and the other lines must be among its output, in that order.
Spacing does not count, and `…` stands for any text. A `python` block is followed by a `text` block of all
that it prints.
"""

import os
import re
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

import kg
from tests.docs.markdown import blocks, page
from tests.support.fixtures import SHOP
from tests.support.repositories import commit, git

GUIDES = [
    "../README.md",
    "agents.md",
    "between-services.md",
    "tables.md",
    "browser.md",
    "check.md",
    "dependencies.md",
    "diff.md",
    "environments.md",
    "flags.md",
    "impact.md",
    "incidents.md",
    "observe.md",
    "overview.md",
    "owners.md",
    "search.md",
    "secrets.md",
    "terminal.md",
    "tests.md",
]

# A command, with its here-document if it has one, and then the lines shown under it.
_STEP = re.compile(r"^\$ (.*<<'EOF'\n(?:.*\n)*?EOF|.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@pytest.fixture(scope="module")
def copy(database, tmp_path_factory):
    root = shutil.copytree(SHOP, tmp_path_factory.mktemp("docs") / "shop")
    commit(root)
    name = kg.ingest(root, workspace=f"docs-{uuid.uuid4().hex[:12]}", database=database).workspace
    workspace = kg.Workspace(name, database=database)
    yield workspace
    workspace.remove()


@pytest.fixture
def folder(copy):
    """Each page starts from the shop as it is shipped."""
    root = copy.roots["shop"]
    yield root
    git(root, "checkout", ".")
    git(root, "clean", "--force", "-d")
    if loaded := copy.observations().observations:
        copy.forget(*(one.id for one in loaded))
    copy.refresh()


def output_of(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"
    return done.stdout


def first_missing(shown, printed):
    remaining = (" ".join(line.split()) for line in printed.splitlines())
    for line in filter(None, (" ".join(line.split()) for line in shown.splitlines())):
        pattern = re.compile(".*".join(map(re.escape, line.split("…"))))
        if line != "…" and not any(map(pattern.fullmatch, remaining)):
            return line
    return None


def test_a_shown_line_must_be_printed_whole_and_in_order():
    assert first_missing("a  1\n…\nc …", "a 1\nb 2\nc 3") is None
    assert first_missing("b 2\na 1", "a 1\nb 2") == "a 1"
    assert first_missing("a", "a 1") == "a"


@pytest.mark.parametrize("name", GUIDES)
def test_a_guide_prints_what_it_shows(name, folder, with_residents):
    steps = [step for block in blocks(page(name), "console") for step in _STEP.findall(block)]
    assert any(shown.strip() for _, shown in steps)
    for command, shown in steps:
        printed = output_of(["bash", "-c", f"exec 2>&1; {command}"], folder)
        assert first_missing(shown, printed) is None, f"$ {command}\n{printed}"


def test_the_api_examples_print_what_they_show(folder):
    programs, results = (blocks(page("api.md"), language) for language in ("python", "text"))
    assert len(programs) == len(results) > 0
    assert output_of([sys.executable, "-c", "\n".join(programs)], folder) == "".join(results)
