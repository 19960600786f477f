"""The difference between two sets of arrays whose rows were only changed or appended.

For each array, a delta holds a bit per old value that says whether it changed, how much each
changed value did, and the new rows. Floats are subtracted as integers, which is exact.
"""

from collections.abc import Mapping, Sequence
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
    for name, array in new.items():
        rows = len(old[name])
        before, after = _integers(old[name]), _integers(array[:rows])
        changed = before != after
        if changed.any():
            positions = np.flatnonzero(changed)
            delta[f"{name}/changed"] = np.packbits(changed)
            delta[f"{name}/by"] = after.take(positions) - before.take(positions)
        if rows < len(array):
            delta[f"{name}/appended"] = array[rows:]
    return delta


def patched(old: Arrays, deltas: Sequence[Mapping[str, NDArray[Any]]]) -> Arrays:
    """The arrays after each of `deltas` in turn. Those that did not change are shared."""
    new = {}
    for name, array in old.items():
        appended = [delta[key] for delta in deltas if (key := f"{name}/appended") in delta]
        changes = [delta for delta in deltas if f"{name}/changed" in delta]
        new[name] = np.concatenate([array, *appended]) if appended or changes else array
        for delta in changes:
            positions = np.flatnonzero(np.unpackbits(delta[f"{name}/changed"]).view(np.bool_))
            _integers(new[name])[positions] += delta[f"{name}/by"]
    return new


def _integers(array: NDArray[Any]) -> NDArray[Any]:
    return array.reshape(-1).view(f"i{array.itemsize}")
