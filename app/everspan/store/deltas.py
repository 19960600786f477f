"""The difference between two sets of arrays whose rows were only changed or appended.

A delta holds a bit per old position that says whether it changed, how much the values there did,
and the new rows. Arrays of one size share those bits, as they tend to change together. Floats are
subtracted as integers, which is exact.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from everspan.store.blobs import Arrays


def extends(old: Arrays, new: Arrays) -> bool:
    """Whether `difference` can describe the step from `old` to `new`."""
    return old.keys() == new.keys() and all(
        array.dtype == new[name].dtype
        and array.shape[1:] == new[name].shape[1:]
        and len(array) <= len(new[name])
        for name, array in old.items()
    )


def difference(old: Arrays, new: Arrays) -> Arrays:
    delta: Arrays = {}
    by_size: dict[int, Arrays] = defaultdict(dict)
    for name, array in new.items():
        rows = len(old[name])
        changed = _integers(old[name]) != _integers(array[:rows])
        if changed.any():
            by_size[len(changed)][name] = changed
        if rows < len(array):
            delta[f"{name}/appended"] = array[rows:]
    for masks in by_size.values():
        changed = reduce(np.logical_or, masks.values())
        delta["/".join([*masks, "changed"])] = np.packbits(changed)
        positions = np.flatnonzero(changed)
        for name in masks:
            before, after = (_integers(each[name]).take(positions) for each in (old, new))
            delta[f"{name}/by"] = after - before
    return delta


def patched(old: Arrays, deltas: Sequence[Mapping[str, NDArray[Any]]]) -> Arrays:
    """The arrays after each of `deltas` in turn. Those that did not change are shared."""
    new = {}
    for name, array in old.items():
        appended = [delta[key] for delta in deltas if (key := f"{name}/appended") in delta]
        is_changed = appended or any(f"{name}/by" in delta for delta in deltas)
        new[name] = np.concatenate([array, *appended]) if is_changed else array
    for delta in deltas:
        for key, bits in delta.items():
            *names, part = key.split("/")
            if part == "changed":
                positions = np.flatnonzero(np.unpackbits(bits).view(np.bool_))
                for name in names:
                    _integers(new[name])[positions] += delta[f"{name}/by"]
    return new


def _integers(array: NDArray[Any]) -> NDArray[Any]:
    return array.reshape(-1).view(f"i{array.itemsize}")
