"""The stages of a view that remember something: the two windows and the sessions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everspan.engine.arrays import Bools, Floats, Longs
from everspan.engine.data.checks import opens_run
from everspan.engine.data.dataset import Dataset
from everspan.engine.data.minima import Minima
from everspan.engine.data.normal_form import first_from
from everspan.engine.data.ragged import NOTHING, Pool, RaggedTable, distinct, offsets, owners, spans

Recency = NDArray[np.complex128]
"""A stamp and a time to break ties. numpy orders complex numbers as it would such pairs."""


class Parts(NamedTuple):
    """Runs of the dataset's rows, each of which the miner sees as a sequence."""

    keys: Longs
    slots: Longs
    begins: Longs
    ends: Longs


class Horizon:
    """`window_duration`: which rows are close enough to the newest one."""

    def __init__(self, dataset: Dataset) -> None:
        self.newest = self.start = -np.inf
        self._dataset = dataset
        self._oldest_seen = Minima()
        # These two hold negated times, to find maxima. Deleting can move the window back.
        self._newest = Minima()
        self._newest_hidden = Minima()

    def move(self, changed: Longs, duration: float) -> tuple[Longs, Longs]:
        """Add the slots that the window's start has crossed. Also gives their first rows in it."""
        rows, times_at = self._dataset.rows, self._dataset.times_at
        ends = rows.end[changed]
        self._newest[changed] = -times_at(ends - 1, rows.begin[changed] < ends, -np.inf)
        self.newest = -self._newest.minimum()
        self.start = self.newest - duration

        expired = self._oldest_seen.below(self.start)
        returned = self._newest_hidden.below(np.nextafter(-self.start, np.inf))
        slots = distinct(np.concatenate([changed, expired, returned]))
        begins, ends = rows.begin[slots], rows.end[slots]
        firsts = first_from(rows.columns, begins, ends, self.start)
        self._oldest_seen[slots] = times_at(firsts, firsts < ends, np.inf)
        self._newest_hidden[slots] = -times_at(firsts - 1, begins < firsts, -np.inf)
        return slots, firsts


class Sessions:
    """`session_gap`: splits sequences. A session keeps its key for as long as it is unchanged."""

    def __init__(self, dataset: Dataset) -> None:
        self.keys = Pool()
        self._dataset = dataset
        self._known = RaggedTable()

    def split(
        self, changed: Longs, whole: Parts, gap: float
    ) -> tuple[Longs, Parts, Bools, Recency]:
        """The keys that ended, the sessions of `whole`, which of them are new, and their recency.

        `whole` is what is left of the `changed` slots.
        """
        starts, begins, ends, recency = self._cut(whole, gap)
        self._known.reserve(self._dataset.slot_count)
        old = spans(self._known.begin[changed], self._known.end[changed])
        keys, ended = np.full(len(begins), -1), NOTHING
        if len(old):
            # Rows with one latest stamp, one first time and one count are the same rows.
            known = self._known.columns
            old_keys = known["key"][old]
            old_places, places = _equal_pairs(known["recency"][old], recency)
            same = known["length"][old[old_places]] == (ends - begins)[places]
            keys[places[same]] = old_keys[old_places[same]]
            ended = np.delete(old_keys, old_places[same])
        is_new = keys < 0
        self.keys.give_back(ended)
        keys[is_new] = self.keys.take(int(is_new.sum()))
        self._known.clear(changed)
        columns = {"key": keys.copy(), "recency": recency.copy(), "length": ends - begins}
        self._known.write(whole.slots, starts, columns)
        return ended, Parts(keys, whole.slots[owners(starts)], begins, ends), is_new, recency

    def _cut(self, whole: Parts, gap: float) -> tuple[Longs, Longs, Longs, Recency]:
        """Where the sessions of each sequence start among all, their rows and their recency."""
        rows, row_starts = spans(whole.begins, whole.ends), offsets(whole.ends - whole.begins)
        columns = self._dataset.rows.columns
        time: Floats = columns["time"][rows] if len(rows) else np.empty(0)
        stamp: Longs = columns["stamp"][rows] if len(rows) else NOTHING
        opens = opens_run(row_starts)
        opens[1:] |= np.diff(time) > gap
        firsts = opens.nonzero()[0]
        begins = rows[firsts]
        ends = begins + np.diff(firsts, append=len(rows))
        recency = np.maximum.reduceat(stamp, firsts) + 1j * time[firsts]

        # An empty sequence still counts, as one empty session.
        starts = firsts.searchsorted(row_starts)
        empty = (whole.begins == whole.ends).nonzero()[0]
        if len(empty):
            begins = np.insert(begins, starts[empty], whole.begins[empty])
            ends = np.insert(ends, starts[empty], whole.begins[empty])
            recency = np.insert(recency, starts[empty], self._dataset.stamps[whole.slots[empty]])
            starts = offsets(np.maximum(np.diff(starts), 1))
        return starts, begins, ends, recency


def _equal_pairs(old: Recency, new: Recency) -> tuple[Longs, Longs]:
    _, old_places, new_places = np.intersect1d(old, new, assume_unique=True, return_indices=True)
    return old_places, new_places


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
