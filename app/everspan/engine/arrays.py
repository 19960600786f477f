"""Names for the array types, and arrays that grow."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Masks = NDArray[np.uint64]
Floats = NDArray[np.float64]
Records = NDArray[Any]
"""An array with named fields. In a kernel, `records[n].field` reads and writes one."""
Record = Any

Array = TypeVar("Array", bound=NDArray[Any])


# For kernels. An index that is known not to be negative saves numba's test for wrapping around, and
# a counter that starts at 64 bits keeps one type.
unsigned = cast(Callable[[Any], int], np.uint32)
widened = cast(Callable[[Any], int], np.int64)


def with_room(array: Array, size: int, fill: int | None = None) -> Array:
    """`array`, or a longer copy if it has fewer than `size` rows. Growth is geometric."""
    if size <= len(array):
        return array
    # Room to spare from the start, or the first small batch would copy all of a large load.
    rows = max(size + size // 4, 2 * len(array))
    # Zeros come from the system, so those that are never used cost nothing.
    grown = (np.zeros if fill == 0 else np.empty)((rows, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    if fill:
        grown[len(array) :] = fill
    return cast(Array, grown)


def record_type(**fields: type[np.generic]) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)
