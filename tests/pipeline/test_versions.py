"""The structures that follow a change answer as plain ones that are made anew."""

import random

import numpy as np
import pytest

from graph_model.versions import came_or_went, changed_keys, revised
from ingest.link.readers import Readers, packed
from ingest.link.spreading import Pool, Spread


@pytest.mark.parametrize("seed", range(3))
def test_each_version_of_a_mapping_is_as_a_dict(seed):
    chance, versions = random.Random(seed), [({}, {})]
    for _ in range(200):
        mapping, plain = chance.choice(versions[-3:])
        added = {chance.randrange(60): chance.randrange(3) for _ in range(chance.randrange(4))}
        removed = chance.sample(range(60), 2)
        later = {key: value for key, value in plain.items() if key not in removed} | added
        versions.append((revised(mapping, added, removed), later))
    for (one, plain), (other, like) in zip(versions, versions[2:], strict=False):
        assert (dict(one), dict(one.items()), len(one)) == (plain, plain, len(plain))
        assert [(key in one, one.get(key)) for key in range(60)] == [
            (key in plain, plain.get(key)) for key in range(60)
        ]
        assert changed_keys(one, other) == {key for key, _ in plain.items() ^ like.items()}
        assert came_or_went(one, other) == plain.keys() ^ like.keys()


def test_readers_are_those_that_read_a_key_last_time():
    chance, readers, read = random.Random(0), Readers(), {}
    keys = [0, 2**32 - 1, *(chance.getrandbits(32) for _ in range(20))]
    for _ in range(400):
        file = str(chance.randrange(150))
        read[file] = set(chance.sample(keys, chance.randrange(4)))
        readers.put(file, packed(read[file]))
        changed = set(chance.sample(keys, 2))
        assert readers.of(changed) == {file for file in read if read[file] & changed}


@pytest.mark.parametrize("seed", range(3))
def test_a_spread_reaches_what_a_walk_does(seed):
    chance, pool, spread, links, seeds = random.Random(seed), Pool(2), Spread(), {}, set()
    for step in range(300):
        owner, numbers = str(chance.randrange(12)), range(1, 4 + step // 8)  # More keep coming.
        links[owner] = [chance.choices(numbers, k=2) for _ in range(chance.randrange(7))]
        seeds = seeds if chance.random() < 0.7 else set(chance.sample(numbers, 2))
        none = np.zeros((2, 0), np.int32)
        change = pool.replace(owner, np.array(links[owner], np.int32)) or (none, none)
        reached = spread.update(np.isin(np.arange(numbers.stop), list(seeds)), [pool], *change)
        walked = set(seeds)
        while (
            more := {target for own in links.values() for source, target in own if source in walked} - walked
        ):
            walked |= more
        assert set(np.flatnonzero(reached).tolist()) == walked
