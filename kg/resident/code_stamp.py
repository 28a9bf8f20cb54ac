"""Tells that kg or a library was upgraded or edited since this process started."""

import os
import site
from pathlib import Path

from kg.shadowing import PACKAGES

_BYTECODE = "__pycache__"


class CodeStamp:
    def __init__(self) -> None:
        home = Path(__file__).parents[2]
        # The name of each library's `dist-info` folder has its version.
        self._folders = [*site.getsitepackages(), site.getusersitepackages()]
        self._files: list[str] = []
        for package in ("kg", *PACKAGES):
            for folder, folders, files in os.walk(home / package):
                folders[:] = [name for name in folders if name != _BYTECODE]
                self._folders.append(folder)
                self._files += [f"{folder}/{name}" for name in files]
        self._folders = list(filter(os.path.isdir, self._folders))
        self._at_start = self._read()

    def has_changed(self) -> bool:
        try:
            return self._read() != self._at_start
        except OSError:
            return True

    def _read(self) -> object:
        return (
            [{*os.listdir(folder), _BYTECODE} for folder in self._folders],
            [(file.st_ino, file.st_ctime_ns, file.st_size) for file in map(os.stat, self._files)],
        )
