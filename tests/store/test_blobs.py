from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from everspan.errors import DamagedData
from everspan.store import blobs, deltas

DTYPES = st.sampled_from(["?", "u1", "i4", "i8", "u8", "f8"])
SEEDED = settings(derandomize=True, deadline=None, max_examples=60)


def same(one, other):
    return (one.dtype, one.shape, one.tobytes()) == (other.dtype, other.shape, other.tobytes())


@SEEDED
@given(arrays(DTYPES, st.tuples(st.integers(0, 9)) | st.tuples(st.integers(0, 4), st.just(3))))
def test_a_blob_gives_back_every_bit(array):
    header, found = blobs.unpack(blobs.pack({"item": "é\0"}, {"array": array}))
    assert header == {"item": "é\0"}
    assert same(found["array"], array)


def test_any_damage_is_noticed():
    blob = blobs.pack({}, {"array": np.arange(20)})
    for position in range(len(blob)):
        flipped = bytearray(blob)
        flipped[position] ^= 1
        for damaged in (bytes(flipped), blob[:position]):
            with pytest.raises(DamagedData):
                blobs.unpack(damaged)


def test_a_later_format_is_named():
    blob = blobs.pack({}, {})
    with pytest.raises(DamagedData, match="of format 2"):
        blobs.unpack(blob[:4] + b"\2\0" + blob[6:])


@SEEDED
@given(st.data(), DTYPES, st.lists(st.integers(0, 12), min_size=2, max_size=4))
def test_deltas_lead_to_the_last_arrays(data, dtype, sizes):
    columns = {"one": (dtype, 1), "other": ("i8", 1), "wider": ("f8", 2)}
    steps = [
        {name: data.draw(arrays(kind, size * width)) for name, (kind, width) in columns.items()}
        for size in sorted(sizes)
    ]
    first = deepcopy(steps[0])
    stored = [blobs.pack({}, delta) for delta in map(deltas.difference, steps, steps[1:])]
    patched = deltas.patched(steps[0], [blobs.unpack(blob).arrays for blob in stored])
    for name in columns:
        assert same(patched[name], steps[-1][name])
        assert same(steps[0][name], first[name])


def test_a_small_change_costs_under_two_bytes():
    random = np.random.default_rng(1)
    old = random.integers(1000, 100_000, 100_000)
    new = old + random.integers(1, 20, len(old)) * (random.random(len(old)) < 0.3)
    blob = blobs.pack({}, deltas.difference({"support": old}, {"support": new}))
    assert len(blob) < 2 * np.count_nonzero(old != new)
