"""Runs of rows of differing lengths, and the small numbers by which they are found."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from everspan.engine.arrays import Bools, Longs, with_room

Columns = dict[str, NDArray[Any]]

NOTHING: Longs = np.empty(0, np.int64)

_FEW_DEAD_ROWS = 4096
_SPARE_DIVISOR = 4
"""A run that is moved gets room to grow by a quarter."""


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

    Only `cut_back` lets a written row change, so whoever holds the columns and a copy of some
    bounds has a snapshot. A run that grows is moved to the end with room to spare, and unused
    rows go when they outnumber the living.
    """

    def __init__(self) -> None:
        self.columns: Columns = {}
        self.begin: Longs = NOTHING
        self.end: Longs = NOTHING
        self.living = 0
        """The number of rows that belong to a slot."""
        self._limit: Longs = NOTHING
        """How far each run can grow where it is."""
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
        self._limit = with_room(self._limit, slots, fill=0)

    def extend(self, slots: Longs, starts: Longs, columns: Columns) -> None:
        """Add a run of rows to the end of each slot's own."""
        count = int(starts[-1])
        if not self.living:
            self.columns = {name: np.empty(0, column.dtype) for name, column in columns.items()}
            self.begin[:] = self.end[:] = self._limit[:] = self._used = 0
        if count:
            if self._used > 2 * self.living + len(self.begin) + _FEW_DEAD_ROWS:
                self._compact()
            rows = self._make_room(slots, starts)
            for name, column in columns.items():
                self.columns[name][rows] = column
        self.living += count

    def trim(self, slots: Longs, begins: Longs) -> None:
        """Drop the rows of these slots that lie before `begins`."""
        self.living -= int((begins - self.begin[slots]).sum())
        self.begin[slots] = begins

    def cut_back(self, slots: Longs, ends: Longs) -> None:
        """Drop the rows of these slots from `ends` on."""
        self.living -= int((self.end[slots] - ends).sum())
        self.end[slots] = ends

    def clear(self, slots: Longs) -> None:
        self.trim(slots, self.end[slots])

    def _make_room(self, slots: Longs, starts: Longs) -> Longs | slice:
        """Lengthen the runs, and give the rows that are now to be filled."""
        held = self.end[slots] - self.begin[slots]
        if not held.any():
            starts = self._allocate(starts)
            self._place(slots, starts, starts[1:])
            return slice(starts[0], starts[-1])
        added = starts[1:] - starts[:-1]
        cramped = (self.end[slots] + added > self._limit[slots]).nonzero()[0]
        if len(cramped):
            self._move(slots[cramped], (held + added + held // _SPARE_DIVISOR)[cramped])
        ends = self.end[slots]
        self.end[slots] += added
        return spans(ends, ends + added)

    def _move(self, slots: Longs, rooms: Longs) -> None:
        begins, ends = self.begin[slots], self.end[slots]
        starts = self._allocate(offsets(rooms))
        self._place(slots, starts, starts[:-1] + ends - begins)
        sources = spans(begins, ends)
        targets = sources + (starts[:-1] - begins).repeat(ends - begins)
        for column in self.columns.values():
            column[targets] = column[sources]

    def _allocate(self, starts: Longs) -> Longs:
        starts = starts + self._used
        self._used = int(starts[-1])
        self.columns = {name: with_room(rows, self._used) for name, rows in self.columns.items()}
        return starts

    def _place(self, slots: Longs | slice, starts: Longs, ends: Longs) -> None:
        self.begin[slots], self.end[slots], self._limit[slots] = starts[:-1], ends, starts[1:]

    def _compact(self) -> None:
        held = self.end - self.begin
        # Taking all spare room would make every growing run move again at once.
        rooms = held + np.minimum(self._limit - self.end, held // _SPARE_DIVISOR)
        self.columns = take(self.columns, spans(self.begin, self.begin + rooms))
        starts = offsets(rooms)
        self._place(slice(None), starts, starts[:-1] + held)
        self._used = int(starts[-1])
