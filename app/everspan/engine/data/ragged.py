"""Runs of rows of differing lengths, and the small numbers by which they are found."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from everspan.engine.arrays import Bools, Longs, with_room

Columns = dict[str, NDArray[Any]]

NOTHING: Longs = np.empty(0, np.int64)

_FEW_DEAD_ROWS = 4096


def offsets(lengths: NDArray[np.integer]) -> Longs:
    """Where runs of these lengths start when laid end to end, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=starts[1:])
    return starts


def spans(begins: Longs, ends: Longs) -> Longs:
    """The numbers from each begin up to its end, one run after another."""
    lengths = ends - begins
    starts = offsets(lengths)
    rows = (begins - starts[:-1]).repeat(lengths)
    rows += np.arange(len(rows))
    return rows


def are_adjacent(begins: Longs, ends: Longs) -> bool:
    """Whether there are runs, and each begins where the one before it ends."""
    return len(begins) > 0 and bool((begins[1:] == ends[:-1]).all())


def owners(starts: Longs) -> Longs:
    """For each row, the number of its run."""
    return np.arange(len(starts) - 1).repeat(starts[1:] - starts[:-1])


def distinct(numbers: Longs) -> Longs:
    """`np.unique`, but quick on the nearly sorted numbers that come up here."""
    if (numbers[1:] > numbers[:-1]).all():
        return numbers
    ordered = np.sort(numbers)
    differs: Bools = np.append(True, ordered[1:] != ordered[:-1])
    return ordered[differs]


def take(columns: Columns, rows: Longs | slice) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


class Pool:
    """Hands out numbers from 0 up, reusing those given back."""

    def __init__(self) -> None:
        self.size = 0
        """Every number handed out so far is below this."""
        self._free: list[int] = []

    def take(self, count: int) -> Longs:
        reused = min(count, len(self._free))
        numbers = np.arange(self.size - reused, self.size - reused + count)
        if reused:
            numbers[:reused] = self._free[-reused:]
            del self._free[-reused:]
        self.size += count - reused
        return numbers

    def give_back(self, numbers: Longs) -> None:
        self._free += numbers.tolist()


class RaggedTable:
    """A run of rows for each slot: those from `begin[slot]` up to `end[slot]`.

    Rows never change once written, so whoever holds the columns and a copy of some bounds has a
    snapshot. A new run goes at the end, and dead rows go when they outnumber the living.
    """

    def __init__(self) -> None:
        self.columns: Columns = {}
        self.begin: Longs = NOTHING
        self.end: Longs = NOTHING
        self.living = 0
        """The number of rows that belong to a slot."""
        self._used = 0

    def frozen(self) -> Self:
        """A copy for reading, which shares the rows."""
        table = copy.copy(self)
        table.columns = dict(self.columns)
        table.begin, table.end = self.begin.copy(), self.end.copy()
        return table

    def reserve(self, slots: int) -> None:
        self.begin = with_room(self.begin, slots, fill=0)
        self.end = with_room(self.end, slots, fill=0)

    def write(self, slots: Longs, starts: Longs, columns: Columns) -> None:
        """Replace the runs of these slots. The table may keep the arrays."""
        self.clear(slots)
        if self._used > 2 * self.living + len(self.begin) + _FEW_DEAD_ROWS:
            self._compact()
        count = int(starts[-1])
        if not self.living:
            self.columns, self._used = columns, 0
            self.begin[:] = self.end[:] = 0
        elif count:
            for name, column in columns.items():
                self.columns[name] = with_room(self.columns[name], self._used + count)
                self.columns[name][self._used : self._used + count] = column
        self.begin[slots] = starts[:-1] + self._used
        self.end[slots] = starts[1:] + self._used
        self._used += count
        self.living += count

    def trim(self, slots: Longs, begins: Longs) -> None:
        """Drop the rows of these slots that lie before `begins`."""
        self.living -= int((begins - self.begin[slots]).sum())
        self.begin[slots] = begins

    def clear(self, slots: Longs) -> None:
        self.trim(slots, self.end[slots])

    def _compact(self) -> None:
        self.columns = take(self.columns, spans(self.begin, self.end))
        starts = offsets(self.end - self.begin)
        self.begin, self.end = starts[:-1].copy(), starts[1:].copy()
        self._used = self.living
