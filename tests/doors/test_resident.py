"""Commands as real processes, with the residents that they start."""

import json
import os
import pty
import shutil
import signal
import socket
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from cypher.writer import Writer
from kg.cli import lane_of
from kg.commands import cli
from kg.kept import MOST_WORKSPACES, Kept
from kg.resident import registry, slots, wire
from kg.shadowing import PACKAGES
from tests.support.commands import run, run_json
from tests.support.servers import kill, new_home
from tests.support.trees import write
from tests.support.waiting import eventually

CHECKOUT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(not slots.is_supported(), reason="This system has no residents.")


@pytest.fixture(scope="module", autouse=True)
def _with_residents(tmp_path_factory):
    """A home whose path alone is too long for a socket."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv(slots.SWITCH)
        patch.setenv("KG_HOME", str(new_home(tmp_path_factory.mktemp("home") / ("long" * 30))))
        yield
        registry.stop()


def start(*arguments, env=None, **options):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-m", "kg", *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | (env or {}), text=True, **streams | options)


def kg(*arguments, input="", **options):
    """The exit code, standard output and standard error."""
    process = start(*arguments, **options)
    output, errors = process.communicate(input, timeout=120)
    return process.returncode, output, errors


def pids(lane):
    return {resident.pid for resident in registry.running() if resident.lane == lane}


def test_every_command_has_a_lane_or_a_reason_to_have_none():
    assert {name for name in cli.list_commands(None) if not lane_of([name])} == {
        "browse",
        "db",
        "mcp",
        "publish",
        "resident",
    }
    assert lane_of(["observe", "/dev/fd/63"]) is lane_of(["--no-resident", "status"]) is None


def test_one_resident_gives_what_the_commands_give_alone(shop):
    for arguments, text in [
        (["impact", "charge_directly"], ""),
        (["search", "-"], "charge a card"),
        (["show", "charge"], ""),
        (["check", "--fail-on", "note", "--json"], ""),
        (["deps", "--depth", "deep"], ""),
    ]:
        alone = run(*arguments, "-w", shop.name, input=text, prog_name="kg")
        assert kg(*arguments, "-w", shop.name, input=text) == (alone.exit_code, alone.stdout, alone.stderr)
    assert [(one["lane"], one["workspaces"]) for one in run_json("resident", "status")["residents"]] == [
        ("questions", [shop.name])
    ]


def test_the_client_loads_nothing_that_the_resident_has(shop):
    command = [sys.executable, "-X", "importtime", "-m", "kg", "flags", "-w", shop.name]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "kg.resident.client" in loaded
    assert not loaded & {"click", "msgspec", "neo4j", "kg.commands"}


def test_a_terminal_gets_colours_and_the_next_pipe_none(shop):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    with start("flags", "-w", shop.name, stdout=terminal, env={"NO_COLOR": ""}):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux raises at the end, which comes only if the resident lets go of it.
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert b"\x1b[" in shown
    assert "\x1b[" not in kg("flags", "-w", shop.name)[1]


def test_no_client_gets_anothers_folder_variables_or_connection(shop, tmp_path, new_name):
    names = [new_name(), new_name()]
    for name in names:
        write(tmp_path / name, f"--- a.py\ndef {name.replace('-', '_')}(): ...\n")
        assert kg("ingest", ".", "-w", name, cwd=tmp_path / name)[0] == 0
    for name in names:
        assert json.loads(kg("status", "--json", cwd=tmp_path / name)[1])["workspace"] == name
    (resident,) = pids("questions")
    assert not {"NEO4J_PASSWORD", "PATH"} & psutil.Process(resident).environ().keys()
    assert psutil.Process(resident).cwd() == "/"
    assert kg("flags", "-w", shop.name, env={"KG_RESIDENT_MEGABYTES": "1"})[0] == 0
    eventually(lambda: not pids("questions"))

    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        elsewhere = {"NEO4J_URI": f"bolt://127.0.0.1:{reserved.getsockname()[1]}"}
        for variables in {"NEO4J_PASSWORD": "not-the-password"}, elsewhere:
            assert kg("cypher", "RETURN 'a-secret'", "-w", shop.name)[0] == 0
            assert kg("flags", "-w", shop.name, env=variables)[0] == 6
    log = registry.log_file().read_text()
    assert "kg cypher" in log
    assert not [
        text for text in ("a-secret", "not-the-password", os.environ["NEO4J_PASSWORD"]) if text in log
    ]


@pytest.mark.parametrize("ending", ["Ctrl-C", "the client is killed", "the resident is killed"])
def test_an_ingest_blocks_no_question_and_ends_with_its_client(ingested, tmp_path, ending):
    workspace = ingested("--- a.py\ndef first(): ...\n")
    write(tmp_path / "repo", "--- a.py\ndef second(): ...\n")
    with Writer(workspace.store):
        # A job that a shell started in the background would pass on that it ignores Ctrl-C.
        client = start(
            "ingest", "-w", workspace.name, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
        assert any(line.startswith("Waiting for process") for line in client.stderr)
        assert kg("show", "first", "-w", workspace.name)[0] == 0
        (resident,) = pids("updates")
        if ending == "the resident is killed":
            kill(resident)
        else:
            client.send_signal(signal.SIGINT if ending == "Ctrl-C" else signal.SIGKILL)
        # The pipes close only when the resident has let go of them too.
        errors = client.stderr.read()
        client.communicate(timeout=30)
        eventually(lambda: not pids("updates"))
    assert (client.returncode, errors.partition(" before")[0]) == {
        "Ctrl-C": (130, "\nInterrupted.\n"),
        "the client is killed": (-signal.SIGKILL, ""),
        "the resident is killed": (1, "Error: kg's resident process was stopped"),
    }[ending]
    assert kg("ingest", "-w", workspace.name)[0] == 0
    assert workspace.show("second")


def test_a_first_link_is_followed_by_a_restored_state(new_name, database, tmp_path):
    registry.stop()
    name, small = new_name(), {"KG_RESIDENT_MEGABYTES": "1"}
    root = write(tmp_path / "repo", "--- a.py\ndef first(): ...\n--- b.py\n--- c.py\n")
    # The restoring thread's first call of git waits here, as it has no password in its environment.
    git, gate = write(tmp_path / "bin", "--- git\n") / "git", tmp_path / "gate"
    git.write_text(
        f'#!/bin/sh\n[ -n "$NEO4J_PASSWORD" ] || touch {gate}.met\n'
        f'until [ -n "$NEO4J_PASSWORD" -o -e {gate} ]; do sleep 0.1; done\n'
        f'exec {shutil.which("git")} "$@"\n'
    )
    git.chmod(0o755)
    small["PATH"] = f"{git.parent}:{os.environ['PATH']}"
    subprocess.run(["git", "init", "-q", root], check=True)
    registry.log_file().unlink(missing_ok=True)
    try:
        assert kg("ingest", root, "-w", name, env=small)[0] == 0
        eventually(gate.with_suffix(".met").exists)
        (resident,) = map(psutil.Process, pids("updates"))
        assert os.environ["NEO4J_PASSWORD"] not in [*resident.cmdline(), *resident.environ().values()]
        write(root, "--- a.py\ndef second(): ...\n")
        waiting = start("ingest", "-w", name, "--verify", env=small)
        eventually(lambda: is_taken(slots.slots_of("updates", 1)[0]))
    finally:
        gate.touch()
    waiting.communicate(timeout=120)
    assert waiting.returncode == 0
    assert kg("ingest", "-w", name, env=small | {"NEO4J_PASSWORD": "not-the-password"})[0] == 6
    entries = [line.split()[2:5] for line in registry.log_file().read_text().splitlines()]
    assert [(int(pid), word) for pid, _, word in entries[:5]] == [
        (resident.pid, word) for word in ("started", "kg", "started", "restored", "kg")
    ]


def test_a_slow_question_blocks_no_other(shop):
    kg("flags", "-w", shop.name)
    with start("cypher", "-", "-w", shop.name) as slow:
        eventually(lambda: is_taken(slots.slots_of("questions", 1)[0]))
        assert kg("flags", "-w", shop.name)[0] == 0
        assert len(pids("questions")) == 2
        assert "42" in slow.communicate("RETURN 42 AS answer")[0]


def is_taken(slot):
    slot.release(lock := slot.claim())
    return lock is None


def test_a_question_waits_for_the_watch_and_is_never_told_to_ingest(ingested, tmp_path):
    workspace = ingested("--- a.py\ndef first(): ...\n")
    with start("ingest", "--watch", "-w", workspace.name) as watch:
        try:
            assert any(line.startswith("Watching") for line in watch.stderr)
            write(tmp_path / "repo", "--- b.py\ndef second(): ...\n")
            assert any("Updated in" in line for line in watch.stdout)
            write(tmp_path / "repo", "--- c.py\ndef third(): ...\n")
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr("cypher.watches.PATIENCE_SECONDS", 60)  # The machine may be busy.
                assert run("show", "third", "-w", workspace.name).exit_code == 0
                workspace.refresh(write(tmp_path / "added", "--- d.py\n"))
                write(tmp_path / "added", "--- d.py\ndef fourth(): ...\n")
                assert run("show", "fourth", "-w", workspace.name).exit_code == 0
                patch.setattr("cypher.watches.PATIENCE_SECONDS", 0.1)
                with Writer(workspace.store):
                    write(tmp_path / "repo", "--- a.py\ndef first(): return 1\n")
                    warnings = run("show", "first", "-w", workspace.name).stderr
                    watch.kill()
            assert "A watch is still storing" in warnings
            assert "changed since the ingest" in warnings
            assert "kg ingest" not in warnings
        finally:
            watch.kill()
    assert not workspace.status().watched


def test_it_is_replaced_when_the_code_changes_and_leaves_when_idle(tmp_path, monkeypatch):
    for package in "kg", *PACKAGES:
        shutil.copytree(CHECKOUT / package, tmp_path / package)
    monkeypatch.setenv("KG_HOME", str(tmp_path / "home"))
    options = {"cwd": tmp_path, "env": {"KG_RESIDENT_IDLE_SECONDS": "120"}}
    before = kg("cypher", "--list", **options)
    first = pids("questions")
    assert (kg("cypher", "--list", **options), pids("questions")) == (before, first)

    command = tmp_path / "kg/commands/cypher.py"
    command.write_text(command.read_text().replace("--embed TEXT", "--embed WORD"))
    options["env"]["KG_RESIDENT_IDLE_SECONDS"] = "0.2"
    assert (
        kg("cypher", "--list", **options)[1] == before[1].replace("--embed TEXT", "--embed WORD") != before[1]
    )
    prefix = Path(slots.home_prefix())
    eventually(lambda: not list(prefix.parent.glob(f"{prefix.name}*")))


def test_the_switch_starts_none_and_db_stop_stops_them():
    registry.stop()
    answer = kg("--no-resident", "cypher", "--list")
    assert kg("cypher", "--list", env={slots.SWITCH: "1"}) == answer
    assert not registry.running()
    assert kg("cypher", "--list") == answer
    assert registry.running()
    run("db", "stop")
    assert not registry.running()


def test_only_its_user_is_served(tmp_path, monkeypatch):
    assert Path(slots.private_folder(str(tmp_path / "new"))).stat().st_mode & 0o777 == 0o700
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o755)
    (tmp_path / "link").symlink_to(tmp_path / "new")
    for name in "open", "link":
        with pytest.raises(PermissionError):
            slots.private_folder(str(tmp_path / name))

    ours, theirs = socket.socketpair()
    with ours, theirs:
        wire.require_same_user(ours)
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
        with pytest.raises(PermissionError):
            wire.require_same_user(ours)
        with pytest.raises(PermissionError):
            slots.private_folder(str(tmp_path / "new"))


def test_only_the_latest_workspaces_are_kept(database):
    with Kept() as kept:
        first = kept.named(kept.database(), "w0")
        for number in range(1, 10):
            kept.named(kept.database(), f"w{number}")
            assert kept.named(kept.database(), "w0") is first
        assert kept.names() == ["w0", "w9", "w8", "w7"][:MOST_WORKSPACES]
