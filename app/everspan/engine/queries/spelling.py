"""From nodes to the patterns that they stand for."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Bools, Ints, Longs
from everspan.engine.compiler import kernel
from everspan.engine.queries.notation import Events
from everspan.engine.table import PatternTable


class Spelling(NamedTuple):
    """Patterns as flat columns."""

    item: Ints
    event_starts: Longs
    """Event `e` is `item[event_starts[e] : event_starts[e + 1]]`."""
    pattern_starts: Longs
    """Pattern `p` is the events from `pattern_starts[p]` to `pattern_starts[p + 1]`."""


def spell(table: PatternTable, rows: Ints) -> Spelling:
    starts = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(table.length[rows], out=starts[1:])
    item = np.empty(starts[-1], np.int32)
    joined = np.zeros(starts[-1] + 1, np.bool_)
    _spell(table.parent, table.item, table.joined, rows, starts, item, joined)
    event_starts = np.flatnonzero(~joined)
    return Spelling(item, event_starts, np.searchsorted(event_starts, starts))


@kernel
def _spell(
    parent: Ints, item: Ints, joined: Bools, rows: Ints, starts: Longs, items: Ints, joins: Bools
) -> None:
    for index, node in enumerate(rows):
        for position in range(starts[index + 1] - 1, starts[index] - 1, -1):
            items[position] = item[node]
            joins[position] = joined[node]
            node = parent[node]


def patterns_of(table: PatternTable, rows: Ints) -> list[Events]:
    """The patterns as tuples of events, holding the objects that the user gave."""
    codes, event_starts, pattern_starts = spell(table, rows)
    items = tuple(map(table.items.__getitem__, codes.tolist()))
    if len(event_starts) > len(items):
        events: Events = tuple(zip(items))
    else:
        events = tuple([items[start:end] for start, end in pairwise(event_starts.tolist())])
    return [events[start:end] for start, end in pairwise(pattern_starts.tolist())]
