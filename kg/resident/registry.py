"""What residents write about themselves, and finding and stopping them by it."""

import glob
import logging
import os
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

import msgspec
import psutil

from cypher.home import cache_home
from kg.resident import slots
from kg.resident.slots import Slot

_LOG_BYTES = 200_000
_STOP_SECONDS = 10


class Running(msgspec.Struct):
    pid: int
    lane: str
    workspaces: list[str]  # Those that it keeps, the last used first.
    megabytes: int = 0


class Journal:
    """It is given no argument, variable or error message, since any of them may hold a secret."""

    def __init__(self, slot: Slot) -> None:
        self._slot = slot
        self._log = logging.Logger(slot.lane)
        self._recorded: list[str] | None = None
        with suppress(OSError):
            log_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            handler = RotatingFileHandler(log_file(), maxBytes=_LOG_BYTES, backupCount=1)
            handler.setFormatter(logging.Formatter("%(asctime)s %(process)d %(name)s: %(message)s"))
            self._log.addHandler(handler)
        self.log("started")
        self.record([])

    def log(self, message: str) -> None:
        self._log.info(message)

    def log_crash(self, error: Exception) -> None:
        frames = (f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__))
        self.log("\n  ".join([type(error).__name__, *frames]))

    def record(self, workspaces: list[str]) -> None:
        if workspaces != self._recorded:
            with suppress(OSError):
                draft = Path(f"{self._slot.record}.new")
                draft.write_bytes(msgspec.json.encode(Running(os.getpid(), self._slot.lane, workspaces)))
                draft.replace(self._slot.record)
                self._recorded = workspaces


def log_file() -> Path:
    return cache_home() / "resident.log"


def running() -> list[Running]:
    """The residents of this KG_HOME, whichever installation of kg started them."""
    return [resident for resident, _, _ in _find()]


def stop() -> int:
    """Says how many were running. Work in progress is interrupted."""
    residents = _find()
    for _, process, _ in residents:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    for _, process, slot in residents:
        if not _ends(process):
            process.kill()
        slot.release(slot.claim())
    return len(residents)


def _ends(process: psutil.Process) -> bool:
    """A resident whose parent does not collect it stays a zombie, which `wait` takes for alive."""
    with suppress(psutil.NoSuchProcess):
        for _ in range(_STOP_SECONDS * 50):
            with suppress(psutil.TimeoutExpired):
                process.wait(0.02)
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        return False
    return True


def _find() -> list[tuple[Running, psutil.Process, Slot]]:
    try:
        records = glob.glob(f"{slots.home_prefix()}*.json") if slots.is_supported() else []
    except OSError:  # Without its folder no resident starts.
        return []
    residents = []
    for record in sorted(records):
        slot = Slot(record.removesuffix(".json"))
        with suppress(OSError, msgspec.DecodeError, psutil.Error):
            resident = msgspec.json.decode(Path(record).read_bytes(), type=Running)
            process = psutil.Process(resident.pid)
            if slot.stem in process.cmdline():  # Or it was killed, and another process has its pid.
                resident.megabytes = round(process.memory_info().rss / 1e6)
                residents.append((resident, process, slot))
    return residents
