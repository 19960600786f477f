"""The two sliding windows of a view."""

from fractions import Fraction

import numpy as np

from everspan.engine.arrays import Longs
from everspan.engine.data.dataset import Dataset
from everspan.engine.data.minima import Minima
from everspan.engine.data.normal_form import first_from
from everspan.engine.data.ragged import distinct
from everspan.engine.data.sessions import Recency
from everspan.engine.elapsed import earliest_within


class Horizon:
    """`window_duration`: which rows are close enough to the newest one."""

    def __init__(self, dataset: Dataset) -> None:
        self.newest = -np.inf
        self._duration = 0.0
        self._dataset = dataset
        self._oldest_seen = Minima()
        # These two hold negated times, to find maxima. Deleting can move the window back.
        self._newest = Minima()
        self._newest_hidden = Minima()

    @property
    def start(self) -> float:
        """As a person would work it out: 0.8 less 0.7 is 0.1."""
        return float(Fraction(repr(self.newest)) - Fraction(repr(self._duration)))

    def move(self, changed: Longs, duration: float) -> tuple[Longs, Longs]:
        """Add the slots that the window's start has crossed. Also gives their first rows in it."""
        rows, times_at = self._dataset.rows, self._dataset.times_at
        ends = rows.end[changed]
        self._newest[changed] = -times_at(ends - 1, rows.begin[changed] < ends, -np.inf)
        self.newest, self._duration = -self._newest.minimum(), duration
        start = earliest_within(self.newest, duration)

        expired = self._oldest_seen.below(start)
        returned = self._newest_hidden.below(np.nextafter(-start, np.inf))
        slots = distinct(np.concatenate([changed, expired, returned]))
        begins, ends = rows.begin[slots], rows.end[slots]
        firsts = first_from(rows.columns, begins, ends, start)
        self._oldest_seen[slots] = times_at(firsts, firsts < ends, np.inf)
        self._newest_hidden[slots] = -times_at(firsts - 1, begins < firsts, -np.inf)
        return slots, firsts


class MostRecent:
    """`window_sequences`: keeps the most recent keys inside, and the others in line outside."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._size = 0
        self._inside = Minima(np.complex128)
        self._outside = Minima(np.complex128)
        """Negated, to find the most recent."""

    def update(
        self, left: Longs, ended: Longs, keys: Longs, recency: Recency
    ) -> tuple[Longs, Longs]:
        """Drop the `ended` keys, of which `left` were inside, and take in new ones.

        Gives all keys that left the window, and those that entered it.
        """
        self._size -= len(left)
        self._inside[left] = np.inf
        self._outside[ended] = np.inf
        self._outside[keys] = -recency

        # Only a new key can be more recent than one inside, so no more than these can enter.
        candidates = self._outside.smallest(self._capacity - self._size + len(keys))
        self._inside[candidates] = -self._outside[candidates]
        self._outside[candidates] = np.inf
        self._size += len(candidates)
        surplus = self._inside.smallest(max(0, self._size - self._capacity))
        self._outside[surplus] = -self._inside[surplus]
        self._inside[surplus] = np.inf
        self._size -= len(surplus)
        pushed_out = np.setdiff1d(surplus, candidates, assume_unique=True)
        return np.append(left, pushed_out), np.setdiff1d(candidates, surplus, assume_unique=True)
