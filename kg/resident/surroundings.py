"""Lends this process to a client: its folder, environment and standard streams, for one job."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

_STREAMS = ("stdin", "stdout", "stderr")


@contextmanager
def of_client(request: Mapping[str, Any], descriptors: list[int]) -> Iterator[None]:
    with ExitStack() as undo:
        undo.callback(os.chdir, "/")
        os.chdir(request["folder"])
        undo.callback(os.umask, os.umask(request["umask"]))
        undo.enter_context(of_variables(_width(descriptors) | request["variables"]))
        # Descriptors 0 to 2 stay as they are, or a child that outlived the job would hold these open.
        for name, descriptor, (encoding, errors) in zip(
            _STREAMS, descriptors, request["encodings"], strict=False
        ):
            undo.enter_context(_as_stream(name, descriptor, encoding, errors))
        yield


@contextmanager
def of_variables(variables: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    try:
        _set_variables(variables)
        yield
    finally:
        _set_variables(before)


def _set_variables(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update({name: value for name, value in variables.items() if os.environ.get(name) != value})
    time.tzset()
    tempfile.tempdir = None


def _width(descriptors: list[int]) -> dict[str, str]:
    """Libraries look for the terminal on descriptors 0 to 2, unless these variables give its size."""
    for descriptor in filter(os.isatty, descriptors):
        size = os.get_terminal_size(descriptor)
        if size.columns and size.lines:
            return {"COLUMNS": str(size.columns), "LINES": str(size.lines)}
    return {}


@contextmanager
def _as_stream(name: str, descriptor: int, encoding: str, errors: str) -> Iterator[None]:
    mode = "r" if name == "stdin" else "w"
    stream = open(descriptor, mode, 1, encoding, errors, newline="\n", closefd=False)  # noqa: SIM115
    before = getattr(sys, name)
    setattr(sys, name, stream)
    try:
        yield
    finally:
        setattr(sys, name, before)
        with suppress(OSError):  # The command has already met the closed pipe.
            stream.close()
