"""The sequences of a miner's view, laid out for searching.

A *track* is a sequence or, on sequence-level uncertain data, one instance of a sequence. Tracks
are only ever added: a removed one stays in place with no weight.
"""

import math
from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Floats, Ints, Longs, Records, record_type, with_room
from everspan.engine.compiler import inlined, kernel
from everspan.engine.sequences import Sequences
from everspan.engine.tree import JOINED, UNCERTAIN_UNIT
from everspan.errors import LimitExceeded
from everspan.options import Model

END = -2
"""The token after the last of a track. It is even, so it joins no event."""
MAX_ROWS = 2**29
"""Positions are 32-bit numbers, also in the copies that a search makes."""

TRACK = record_type(
    begin=np.int32, end=np.int32, sequence=np.int32, weight=np.int32, probability=np.float64
)
"""`weight` is what the track adds to a support. `sequence` is the same for instances of one."""


class Rows(NamedTuple):
    """The columns of a corpus. Those that its search does not need are empty."""

    tokens: Ints
    """Twice the item, plus `JOINED` if it is in the same event as the token before."""
    event: Ints
    time: Floats
    probability: Floats
    """Of a row, on element-level data."""
    tracks: Records

    def first(self, rows: int, tracks: int) -> "Rows":
        return Rows._make([*(column[:rows] for column in self[:-1]), self.tracks[:tracks]])


class Corpus:
    def __init__(self, model: Model, with_events: bool, with_times: bool) -> None:
        self.model = model
        self.rows = Rows(
            np.empty(1, np.int32),
            np.empty(int(with_events), np.int32),
            np.empty(int(with_times)),
            np.empty(int(model == "element")),
            np.empty(0, TRACK),
        )
        self.row_count = self.track_count = self.dead_rows = 0
        self.has_itemsets = False
        self._tracks_of_key: Ints = np.empty((0, 2), np.int32)

    def add(self, keys: Longs, sequences: Sequences) -> Ints:
        """Add sequences in normal form, and return their tracks as ranges, a row each."""
        most_tracks = len(sequences.instance) if self.model == "sequence" else len(keys)
        most_rows = self.row_count + len(sequences.item) + most_tracks
        if most_rows > MAX_ROWS:
            raise LimitExceeded(f"a miner can hold {MAX_ROWS // 2:,} items in all its sequences")
        grown = [
            with_room(column, most_rows) if len(column) else column for column in self.rows[:-1]
        ]
        self.rows = Rows._make(
            [*grown, with_room(self.rows.tracks, self.track_count + most_tracks)]
        )
        ranges = np.empty((len(keys), 2), np.int32)
        self.row_count, self.track_count, has_itemsets = _append(
            self.rows, self.row_count, self.track_count, sequences, ranges
        )
        self.has_itemsets |= has_itemsets
        if len(keys):
            self._tracks_of_key = with_room(self._tracks_of_key, int(keys.max()) + 1)
            _as_pairs(self._tracks_of_key)[keys] = _as_pairs(ranges)
        return ranges

    def tracks_of(self, keys: Longs) -> Ints:
        return self._tracks_of_key[keys]

    def rows_in(self, ranges: Ints) -> int:
        return _rows_in(self.rows.tracks, ranges)

    def remove(self, ranges: Ints) -> None:
        self.dead_rows += self.rows_in(ranges)
        _clear_weights(self.rows.tracks, ranges)


def _as_pairs(ranges: Ints) -> Longs:
    """Whole rows as single numbers, which numpy moves ten times as fast."""
    return ranges.view(np.int64)[:, 0]


@inlined
def weight_of(probability: float) -> int:
    """Rounding up each share on its own gives an upper limit that removal undoes exactly."""
    return math.ceil(probability * UNCERTAIN_UNIT)


@kernel
def _append(
    rows: Rows, row: int, track: int, sequences: Sequences, ranges: Ints
) -> tuple[int, int, bool]:
    has_instances = len(sequences.instance) > 0
    joins = 0
    for sequence in range(len(ranges)):
        source, stop = sequences.starts[sequence], sequences.starts[sequence + 1]
        ranges[sequence, 0] = track
        while source < stop:
            end, added = stop, rows.tracks[track]
            added.sequence, added.weight, added.probability = ranges[sequence, 0], 1, 1.0
            if has_instances:
                end = source
                while end < stop and sequences.instance[end] == sequences.instance[source]:
                    end += 1
                added.probability = sequences.probability[source]
                added.weight = weight_of(added.probability)
            added.begin, added.end = row, row + end - source
            joins |= _copy_rows(rows, row, sequences, source, end)
            rows.tokens[added.end] = END
            row, source, track = added.end + 1, end, track + 1
        ranges[sequence, 1] = track
    return row, track, joins != 0


@inlined
def _copy_rows(rows: Rows, row: int, sequences: Sequences, begin: int, end: int) -> int:
    joins, last_event = 0, -1
    for source in range(begin, end):
        joined = JOINED * (sequences.event[source] == last_event)
        joins, last_event = joins | joined, sequences.event[source]
        rows.tokens[row] = 2 * sequences.item[source] + joined
        if len(rows.event):
            rows.event[row] = last_event
        if len(rows.time):
            rows.time[row] = sequences.time[source]
        if len(rows.probability):
            rows.probability[row] = sequences.probability[source]
        row += 1
    return joins


@kernel
def _rows_in(tracks: Records, ranges: Ints) -> int:
    total = 0
    for index in range(len(ranges)):
        for track in range(ranges[index, 0], ranges[index, 1]):
            total += tracks[track].end + 1 - tracks[track].begin
    return total


@kernel
def _clear_weights(tracks: Records, ranges: Ints) -> None:
    for index in range(len(ranges)):
        for track in range(ranges[index, 0], ranges[index, 1]):
            tracks[track].weight = 0
