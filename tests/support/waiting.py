import time


def eventually(holds, seconds=90):
    """The deadline only ends a test that would otherwise hang."""
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "It never came to hold."
        time.sleep(0.05)
