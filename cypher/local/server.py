"""Starts, finds and stops the local server."""

import subprocess
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import msgspec
import psutil

from cypher.address import LOCAL_USERNAME, Address
from cypher.home import cache_home, data_home
from cypher.local.release import CURRENT, Release
from cypher.progress import Progress, silent
from graph_model.errors import DatabaseError

# Not Neo4j's usual ports, which a server of the user's own may want later.
_PREFERRED_PORTS = (17687, 17474)
_START_SECONDS = 300
_STOP_SECONDS = 60
_START_ATTEMPTS = 3


class Running(msgspec.Struct, frozen=True):
    """What a start records for later commands."""

    pid: int
    version: str
    bolt_port: int
    http_port: int
    ready: bool = False

    @property
    def uri(self) -> str:
        return f"bolt://127.0.0.1:{self.bolt_port}"

    @property
    def browser_url(self) -> str:
        return f"http://127.0.0.1:{self.http_port}/browser/"


class LocalServer:
    def __init__(
        self,
        home: Path | None = None,
        *,
        release: Release = CURRENT,
        ports: tuple[int, int] = _PREFERRED_PORTS,
    ) -> None:
        self.home = (home or data_home() / "neo4j").resolve()
        self.release = release
        self.password_file = self.home / "password"
        self.log_file = self.home / "server.log"
        self._jars = cache_home() / "neo4j" / release.version
        self._ports = ports
        self._state_file = self.home / "server.json"
        self._child: subprocess.Popen[bytes] | None = None

    def running(self) -> Running | None:
        """The server, if its process lives. A process that has since been given its pid does not count."""
        try:
            state = msgspec.json.decode(self._state_file.read_bytes(), type=Running)
            if self._child and self._child.pid == state.pid:
                return state if self._child.poll() is None else None
            return state if f"--home-dir={self.home}" in psutil.Process(state.pid).cmdline() else None
        except (OSError, msgspec.DecodeError, psutil.Error):
            return None

    def start(self, progress: Progress = silent) -> Address:
        """Install and start the server, unless it is up."""
        try:
            state = self.running()
            if not (state and state.ready):
                progress("Starting Neo4j", 0, 0)
                with self._lock():
                    state = self._start_alone(progress)
                progress("Starting Neo4j", 1, 1)
            return Address(state.uri, LOCAL_USERNAME, self._password(), "neo4j", local=True)
        except OSError as error:
            raise DatabaseError(
                f"Could not set up the local Neo4j: {error}. "
                "Set KG_HOME to a folder that you can write to, on a disk with 1 GB free."
            ) from error

    def stop(self) -> bool:
        """Stop the server, and say whether it was running."""
        if not self.home.is_dir():
            return False
        with self._lock():
            state = self.running()
            if state is None:
                return False
            self._record(msgspec.structs.replace(state, ready=False))
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(state.pid)
                process.terminate()
                if not self._exits_within(_STOP_SECONDS):
                    process.kill()
                    self._exits_within(_STOP_SECONDS)
            return True

    def log(self) -> str:
        """What the server has printed since its latest start."""
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    def _lock(self) -> AbstractContextManager[object]:
        """The system releases this lock with its process, so it is never stale."""
        from filelock import FileLock

        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self.home / "start.lock")

    def _start_alone(self, progress: Progress) -> Running:
        for _ in range(_START_ATTEMPTS):
            # A server that an interrupted command left starting is waited for, not doubled.
            state = self.running() or self._launch(progress)
            progress("Starting Neo4j", 0, 0)
            if self._becomes_ready():
                return self._record(msgspec.structs.replace(state, ready=True))
            if "Address already in use" not in self.log():
                break
        raise DatabaseError(
            f"The local Neo4j did not start: {self._cause_of_failure()}\n"
            "`kg db logs` shows more. Set NEO4J_URI to use another server."
        )

    def _launch(self, progress: Progress) -> Running:
        from cypher.local import jars, launch

        jars.install(jars.read_pins(self.release.pins), self._jars, progress)
        bolt_port, http_port = launch.free_ports(*self._ports)
        launch.write_settings(self.home, self.release, bolt_port, http_port)
        if not self.password_file.exists() and not (self.home / "data" / "databases").exists():
            launch.set_first_password(self.home, self._jars, self.password_file)
        self._child = launch.spawn(self.home, self._jars, self.release, self.log_file)
        return self._record(Running(self._child.pid, self.release.version, bolt_port, http_port))

    def _record(self, state: Running) -> Running:
        draft = self._state_file.with_suffix(".new")
        draft.write_bytes(msgspec.json.encode(state))
        draft.replace(self._state_file)
        return state

    def _password(self) -> str:
        if not self.password_file.exists():
            raise DatabaseError(
                f"The local Neo4j's password file, {self.password_file}, is gone. "
                f"Run `kg db stop`, delete {self.home}, and ingest again."
            )
        return self.password_file.read_text().strip()

    def _becomes_ready(self) -> bool:
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline and not self._exits_within(0.1):
            if " Started.\n" in self.log():
                return True
        return False

    def _exits_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            time.sleep(0.05)
            if self.running() is None:
                return True
        return False

    def _cause_of_failure(self) -> str:
        from cypher.local import launch

        if self.running():
            return f"it is still not ready after {_START_SECONDS} seconds."
        lines = launch.messages_in(self.log()) or ["it ended without a message."]
        causes = [line for line in lines if line.startswith("Caused by: ") or " ERROR " in line]
        return causes[-1].removeprefix("Caused by: ") if causes else lines[0]
