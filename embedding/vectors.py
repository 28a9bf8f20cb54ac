"""Arithmetic that every vector space shares."""

import os
import threading

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_MULTIPLYING = threading.Lock()
if hasattr(os, "register_at_fork"):
    # OpenBLAS stops its threads at a fork, and hangs if another thread of ours is using them.
    os.register_at_fork(
        before=_MULTIPLYING.acquire, after_in_parent=_MULTIPLYING.release, after_in_child=_MULTIPLYING.release
    )


def product(left: Floats, right: Floats) -> Floats:
    """Of dense matrices, in a thread that runs while the linker may fork."""
    with _MULTIPLYING:
        return left @ right


def unit(rows: Floats) -> Floats:
    """Each row scaled to length one. A row of zeros stays so."""
    scaled: Floats = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), np.float32(1e-9))
    return scaled
