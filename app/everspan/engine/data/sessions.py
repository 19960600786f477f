"""`session_gap`: splitting sequences at pauses, with work that follows what changed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everspan.engine.arrays import Bools, Floats, Longs
from everspan.engine.compiler import kernel
from everspan.engine.data.checks import opens_run
from everspan.engine.data.dataset import Dataset
from everspan.engine.data.normal_form import first_from
from everspan.engine.data.ragged import NOTHING, Columns, Pool, RaggedTable, offsets, owners, spans
from everspan.engine.elapsed import exceeds

Recency = NDArray[np.complex128]
"""A stamp and a time to break ties. numpy orders complex numbers as it would such pairs."""

_FEW_SESSIONS = 4
"""A sequence with no more than these is quicker to split again than to mend."""


class Parts(NamedTuple):
    """Runs of the dataset's rows, each of which the miner sees as a sequence."""

    keys: Longs
    slots: Longs
    begins: Longs
    ends: Longs


class Split(NamedTuple):
    ended: Longs
    """The keys of the sessions that are gone or have changed."""
    started: Parts
    recency: Recency


class Sessions:
    """A session keeps its key for as long as it is unchanged."""

    def __init__(self, dataset: Dataset) -> None:
        self.keys = Pool()
        self._dataset = dataset
        self._known = RaggedTable()
        """By slot, its sessions in order: key, first time, length and latest stamp."""

    def split(self, changed: Longs, whole: Parts, changes_seen: int, gap: float) -> Split:
        """Catch up with the `changed` slots, of which `whole` is what can be seen."""
        known = self._known
        known.reserve(self._dataset.slot_count)
        steady = self._find_steady(whole, changes_seen)
        if not len(steady):
            return self._split_ends(changed, known.begin[changed], whole, gap)

        slots = whole.slots[steady]
        heads = self._shorten_heads(slots, whole.begins[steady], gap)
        first_open, begins = known.begin[changed], whole.begins.copy()
        first_open[changed.searchsorted(slots)] = last = known.end[slots] - 1
        begins[steady] = self._first_rows(slots, last)
        tails = self._split_ends(changed, first_open, whole._replace(begins=begins), gap)
        return Split(
            np.append(heads.ended, tails.ended),
            Parts(*map(np.append, heads.started, tails.started)),
            np.append(heads.recency, tails.recency),
        )

    def _find_steady(self, whole: Parts, changes_seen: int) -> Longs:
        """The places in `whole` that have only lost old rows and gained new ones."""
        begins, ends = self._known.begin[whole.slots], self._known.end[whole.slots]
        only_grew: Bools = self._dataset.rewritten[whole.slots] < changes_seen
        places = (only_grew & (ends - begins > _FEW_SESSIONS)).nonzero()[0]
        if not len(places):
            return places
        start = self._dataset.rows.columns["time"][whole.begins[places]]
        times = self._known.columns["time"]
        overlaps: Bools = (times[begins[places]] <= start) & (start <= times[ends[places] - 1])
        return places[overlaps]

    def _shorten_heads(self, slots: Longs, begins: Longs, gap: float) -> Split:
        """End the sessions that start before `begins`. What is left of the last is a new one."""
        known = self._known
        start = self._dataset.rows.columns["time"][begins]
        intact = first_from(known.columns, known.begin[slots], known.end[slots], start)
        ended = known.columns["key"][spans(known.begin[slots], intact)]
        self.keys.give_back(ended)
        ends = self._first_rows(slots, intact)
        left = begins < ends
        known.trim(slots, intact - left)
        _, firsts, sessions = self._cut(slots[left], begins[left], ends[left], gap)
        sessions["key"] = self.keys.take(len(firsts))
        for name, column in sessions.items():
            known.columns[name][intact[left] - 1] = column
        return Split(
            ended, Parts(sessions["key"], slots[left], firsts, ends[left]), _recency(sessions)
        )

    def _split_ends(self, changed: Longs, first_open: Longs, rest: Parts, gap: float) -> Split:
        """Put the sessions of `rest` in place of the known ones from `first_open` on."""
        known = self._known
        starts, firsts, sessions = self._cut(rest.slots, rest.begins, rest.ends, gap)
        recency, keys, ended = _recency(sessions), np.full(len(firsts), -1), NOTHING
        if len(rows := spans(first_open, known.end[changed])):
            # Rows with one latest stamp, one first time and one count are the same rows.
            old = {name: column[rows] for name, column in known.columns.items()}
            _, before, now = np.intersect1d(_recency(old), recency, True, return_indices=True)
            same = old["length"][before] == sessions["length"][now]
            keys[now[same]] = old["key"][before[same]]
            ended = np.delete(old["key"], before[same])
        new = (keys < 0).nonzero()[0]
        self.keys.give_back(ended)
        keys[new] = self.keys.take(len(new))
        known.cut_back(changed, first_open)
        known.extend(rest.slots, starts, sessions | {"key": keys})
        slots, ends = rest.slots[owners(starts)], firsts + sessions["length"]
        return Split(ended, Parts(keys[new], slots[new], firsts[new], ends[new]), recency[new])

    def _first_rows(self, slots: Longs, sessions: Longs) -> Longs:
        rows, times = self._dataset.rows, self._known.columns["time"][sessions]
        return first_from(rows.columns, rows.begin[slots], rows.end[slots], times)

    def _cut(
        self, slots: Longs, begins: Longs, ends: Longs, gap: float
    ) -> tuple[Longs, Longs, Columns]:
        """Where the sessions of each run start among all, their first rows, and their columns."""
        rows, row_starts = spans(begins, ends), offsets(ends - begins)
        columns = self._dataset.rows.columns
        time: Floats = columns["time"][rows] if len(rows) else np.empty(0)
        stamp: Longs = columns["stamp"][rows] if len(rows) else NOTHING
        opens = opens_run(row_starts)
        _mark_pauses(time, gap, opens)
        opening = opens.nonzero()[0]
        starts, firsts = opening.searchsorted(row_starts), rows[opening]
        sessions: Columns = {
            "time": time[opening],
            "length": np.diff(opening, append=len(rows)),
            "stamp": np.maximum.reduceat(stamp, opening),
        }
        # An empty sequence still counts, as one empty session.
        if len(empty := (begins == ends).nonzero()[0]):
            blank: Columns = {"stamp": self._dataset.stamps[slots[empty]]}
            for name, column in sessions.items():
                sessions[name] = np.insert(column, starts[empty], blank.get(name, 0))
            firsts = np.insert(firsts, starts[empty], begins[empty])
            starts = offsets(np.maximum(np.diff(starts), 1))
        return starts, firsts, sessions


@kernel
def _mark_pauses(time: Floats, gap: float, opens: Bools) -> None:
    for row in range(1, len(time)):
        opens[row] |= exceeds(time[row - 1], time[row], gap)


def _recency(sessions: Columns) -> Recency:
    return sessions["stamp"] + 1j * sessions["time"]
