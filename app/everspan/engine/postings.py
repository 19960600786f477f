"""An inverted index of tracks: the projections of the single items, without a scan."""

from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Ints, Longs, Records, record_type, unsigned, with_room
from everspan.engine.compiler import kernel
from everspan.engine.corpus import Corpus, Rows, weight_of
from everspan.engine.tree import JOINED

POSTING = record_type(row=np.int32, track=np.int32, previous=np.int32)
CHAIN = record_type(
    length=np.int32,
    latest=np.int32,
    last_track=np.int32,
    coming=np.int32,
    free=np.int32,
    gain=np.int64,
)
"""While tracks are added, `coming` counts an item's rows, and then `free` is its next posting."""


class Postings(NamedTuple):
    """Each item's postings form a chain, from the latest back.

    Those that were added together are adjacent. Otherwise each link would wait for memory.
    """

    chains: Records
    postings: Records
    has_removed: bool = True
    """Whether any of the tracks may have been removed."""
    first_track: int = 0
    """A walk leaves out the tracks before this one."""


class Index:
    def __init__(self, every_occurrence: bool) -> None:
        """Without `every_occurrence`, an item's repeats in a track count only before a join."""
        self._every_occurrence = every_occurrence
        self.arrays = Postings(np.zeros(0, CHAIN), np.empty(0, POSTING))
        self.size = 0

    def add(self, corpus: Corpus, ranges: Ints, item_count: int) -> tuple[Ints, Longs]:
        """Index those of these tracks that have weight. Returns their items, with their gains."""
        rows = corpus.rows_in(ranges)
        self.arrays = Postings(
            with_room(self.arrays.chains, item_count, fill=0),
            with_room(self.arrays.postings, self.size + rows),
        )
        room = min(rows, item_count)
        items, gains = np.empty(room, np.int32), np.empty(room, np.int64)
        self.size, found = _post(
            self.arrays, self.size, corpus.rows, ranges, self._every_occurrence, items, gains
        )
        return items[:found], gains[:found]

    def clear(self, items: Ints) -> None:
        """Empty the index, which holds just these items."""
        self.arrays.chains["length"][items] = 0
        self.size = 0


@kernel
def _post(
    index: Postings,
    size: int,
    rows: Rows,
    ranges: Ints,
    every_occurrence: bool,
    items: Ints,
    gains: Longs,
) -> tuple[int, int]:
    for sequence in range(len(ranges)):
        for track in range(ranges[sequence, 0], ranges[sequence, 1]):
            if not rows.tracks[track].weight:
                continue
            for token in rows.tokens[rows.tracks[track].begin : rows.tracks[track].end]:
                index.chains[unsigned(token >> 1)].coming += 1
    found = 0
    for sequence in range(len(ranges)):
        for track in range(ranges[sequence, 0], ranges[sequence, 1]):
            if not rows.tracks[track].weight:
                continue
            for row in range(rows.tracks[track].begin, rows.tracks[track].end):
                chain = index.chains[rows.tokens[row] >> 1]
                if chain.coming:
                    chain.free, chain.coming, size = size, 0, size + chain.coming
                is_first = chain.gain == 0 or chain.last_track != track
                gain = rows.tracks[track].weight * is_first
                if len(rows.probability):
                    gain = weight_of(rows.probability[row])
                if chain.gain == 0:
                    if gain == 0:
                        continue
                    items[found] = rows.tokens[row] >> 1
                    found += 1
                chain.gain += gain
                posting = index.postings[chain.free]
                posting.row, posting.track, posting.previous = row, track, chain.latest
                if is_first or every_occurrence or rows.tokens[row + 1] & JOINED:
                    chain.latest, chain.last_track = chain.free, track
                    chain.free, chain.length = chain.free + 1, chain.length + 1
    for place in range(found):
        gains[place] = index.chains[items[place]].gain
        index.chains[items[place]].gain = 0
    return size, found
