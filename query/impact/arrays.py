"""What a dict would do, for arrays of numbers."""

import numpy as np

from graph_model.adjacency import NONE, Numbers, numbers_of


def firsts(keys: Numbers) -> Numbers:
    """Where each key first comes, in the order of the keys."""
    if not len(keys):
        return numbers_of(())
    # One plain sort of key and place together is several times quicker than a stable one.
    bits = len(keys).bit_length()
    both = np.sort((keys.astype(np.int64) << bits) | np.arange(len(keys)))
    ordered = both >> bits
    places: Numbers = both[np.append(True, ordered[1:] != ordered[:-1])] & ((1 << bits) - 1)
    return places


def distinct(keys: Numbers) -> Numbers:
    """Each once, in the order in which they come."""
    return keys[np.sort(firsts(keys))]


def looked_up(wanted: Numbers, keys: Numbers, values: Numbers) -> Numbers:
    """The value at the first place of each wanted key, or NONE."""
    if not len(keys):
        return np.full(len(wanted), NONE)
    places = firsts(keys)
    found = places.take(np.searchsorted(keys[places], wanted), mode="clip")
    return np.where(keys[found] == wanted, values[found], NONE)
