"""The frequent patterns that are a part of a history, and that its next event could extend."""

from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Bools, Floats, Ints, Longs, Records, record_type
from everspan.engine.compiler import inlined, kernel
from everspan.engine.elapsed import exceeds, reaches
from everspan.engine.limits import Limits
from everspan.engine.queries.children import EMPTY, ROOT, Children, table_of
from everspan.engine.queries.corpus import Corpus
from everspan.engine.queries.index import PatternIndex
from everspan.engine.queries.order import NODE_MASK

_NOWHERE = -1
_MATCH = record_type(first=np.int32, last=np.int32)
"""An event at which a pattern can end, and the latest at which it can then have started."""
_FRAME = record_type(slot=np.int32, end_slot=np.int32, end_match=np.int64, recency=np.int32)
"""A pattern on the walk's stack: its children to visit, and where its matches end."""


class _History(NamedTuple):
    starts: Longs
    events: Ints
    """The events with item `i` are `events[starts[i] : starts[i + 1]]`, ascending."""
    time: Floats
    """By event."""
    now: float
    """The next event comes after this time."""
    limits: Limits


class _Walk(NamedTuple):
    frames: Records
    matches: Records
    found: Ints
    recency: Ints


def extensions(index: PatternIndex, history: Corpus, now: float) -> tuple[Ints, Ints]:
    """The nodes that are a part of the history's last sequence and then one item, in a new event.

    Also, by node and for these alone, the latest event at which that part can end.
    """
    table, seen = index.table, _last_sequence(index, history, now)
    depth = len(seen.events) + 1
    most_matches = min(depth, int(table.length.max(initial=0))) * len(seen.time)
    found, recency = np.empty((2, len(table.parent)), np.int32)
    walk = _Walk(np.empty(depth, _FRAME), np.empty(most_matches, _MATCH), found, recency)
    return found[: _walk(index.children, table.item, table.joined, seen, walk)], recency


def _last_sequence(index: PatternIndex, history: Corpus, now: float) -> _History:
    data, last = history.data, history.order[-1]
    rows = slice(data.starts[last], data.starts[last + 1])
    event = data.event[rows]
    time = np.zeros(event.max(initial=-1) + 1)
    if history.time_kind:
        time[event] = data.time[rows]
    item = index.encode(tuple(map(str, history.view.dataset.vocabulary.items)))[data.item[rows]]
    # Items that the table does not know are counted first, and skipped.
    starts = np.bincount(item + 1, minlength=len(index.table.items) + 1).cumsum()
    return _History(starts, event[item.argsort(kind="stable")], time, now, history.limits)


@kernel
def _walk(children: Children, item: Ints, joined: Bools, history: _History, walk: _Walk) -> int:
    frames = walk.frames
    frames[0].slot, frames[0].end_slot = table_of(children, ROOT)
    frames[0].end_match, frames[0].recency = 0, _NOWHERE
    depth = count = 0
    while depth >= 0:
        frame = frames[depth]
        if frame.slot == frame.end_slot:
            depth -= 1
            continue
        entry = children.entries[frame.slot]
        frame.slot += 1
        if entry == EMPTY:
            continue
        node = entry & NODE_MASK
        if not joined[node] and (depth == 0 or frame.recency != _NOWHERE):
            walk.found[count], walk.recency[node] = node, frame.recency
            count += 1
        slot, end_slot = table_of(children, node)
        if slot == end_slot:
            continue
        begin = frames[depth - 1].end_match if depth else 0
        end = _extend(history, item[node], joined[node], walk.matches, begin, frame.end_match)
        if end > frame.end_match:
            depth += 1
            child = frames[depth]
            child.slot, child.end_slot, child.end_match = slot, end_slot, end
            child.recency = _latest_open(history, walk.matches[frame.end_match : end])
    return count


@inlined
def _extend(
    history: _History, item: int, joined: bool, matches: Records, begin: int, end: int
) -> int:
    """Put a child's matches after those of its parent, which has none if it is the root.

    An event is best reached from the latest match that is far enough before it: that match is
    the nearest, and it started last.
    """
    time, limits = history.time, history.limits
    next_match, written = begin, end
    for event in history.events[history.starts[item] : history.starts[item + 1]]:
        first = event
        if begin < end:
            while next_match < end and _precedes(history, matches[next_match].last, event, joined):
                next_match += 1
            if next_match == begin:
                continue
            first, last = matches[next_match - 1].first, matches[next_match - 1].last
            if event - last > (0 if joined else limits.max_gap):
                continue
            if exceeds(time[last], time[event], limits.max_interval):
                continue
        matches[written].first, matches[written].last = first, event
        written += 1
    return written


@inlined
def _precedes(history: _History, earlier: int, event: int, joined: bool) -> bool:
    if joined:
        return earlier <= event
    time = history.time
    return earlier < event and reaches(time[earlier], time[event], history.limits.min_interval)


@inlined
def _latest_open(history: _History, matches: Records) -> int:
    """The end of the last match that the next event can extend, at some time after `now`."""
    time, limits = history.time, history.limits
    for place in range(len(matches) - 1, -1, -1):
        first, last = matches[place].first, matches[place].last
        if not (
            len(time) - last > limits.max_gap
            or len(time) - first > limits.max_span
            or reaches(time[last], history.now, limits.max_interval)
            or reaches(time[first], history.now, limits.max_duration)
            or exceeds(time[first], time[last] + limits.min_interval, limits.max_duration)
        ):
            return int(last)
    return _NOWHERE
