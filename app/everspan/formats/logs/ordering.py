"""The rows of an event log by sequence and time, and otherwise as they came."""

import numpy as np

from everspan.engine.arrays import Floats, Ints, Longs, unsigned
from everspan.engine.compiler import kernel

_LONGEST_INSERTION = 200
"""A sequence with more rows than this is worth a call to numpy's sort."""


def by_sequence(sequence: Ints, count: int) -> tuple[Longs, Ints, Ints]:
    """Where each sequence starts, the rows in that order, and their places in their sequences."""
    starts = np.zeros(count + 2, np.int64)
    rows, places = np.empty_like(sequence), np.empty_like(sequence)
    _counting_sort(sequence, starts, rows, places)
    return starts[:-1], rows, places


def sort_by_time(starts: Longs, rows: Ints, time: Floats) -> Floats:
    """Sort the rows of each sequence in place, and give their times."""
    time = time[rows]
    _insertion_sort(starts, rows, time)
    for sequence in np.flatnonzero(np.diff(starts) > _LONGEST_INSERTION):
        run = slice(starts[sequence], starts[sequence + 1])
        order = time[run].argsort(kind="stable")
        rows[run], time[run] = rows[run][order], time[run][order]
    return time


@kernel
def _counting_sort(sequence: Ints, starts: Longs, rows: Ints, places: Ints) -> None:
    # The counts stand two ahead, so that filling a sequence moves its start to that of the next.
    for owner in sequence:
        starts[unsigned(owner + 2)] += 1
    for owner in range(len(starts) - 2):
        start = starts[owner + 1]
        for place in range(starts[owner + 2]):
            places[start + place] = place
        starts[owner + 2] += start
    for row, owner in enumerate(sequence):
        rows[unsigned(starts[unsigned(owner + 1)])] = row
        starts[unsigned(owner + 1)] += 1


@kernel
def _insertion_sort(starts: Longs, rows: Ints, time: Floats) -> None:
    for sequence in range(len(starts) - 1):
        first, end = starts[sequence], starts[sequence + 1]
        if end - first > _LONGEST_INSERTION:
            continue
        for unsorted in range(first + 1, end):
            row, moment, at = rows[unsorted], time[unsorted], unsorted
            while at > first and time[unsigned(at - 1)] > moment:
                rows[unsigned(at)] = rows[unsigned(at - 1)]
                time[unsigned(at)] = time[unsigned(at - 1)]
                at -= 1
            rows[at], time[at] = row, moment
