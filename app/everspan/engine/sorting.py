"""Sorting inside kernels. numba's own sort allocates, and takes a second to compile."""

from everspan.engine.arrays import Longs
from everspan.engine.compiler import step


@step
def sort_range(values: Longs, start: int, end: int) -> None:
    """Shell sort, since most ranges hold a few values."""
    gap = 1
    while 9 * gap < end - start:
        gap = 3 * gap + 1
    while gap:
        for next_unsorted in range(start + gap, end):
            value, at = values[next_unsorted], next_unsorted
            while at - gap >= start and values[at - gap] > value:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value
        gap //= 3
