"""Projections under limits on gaps, spans and times.

A first match can be too far from the next step when a later one fits, so a projection holds every
match, with the latest row at which it can have started. No item is dropped: one that never
follows closely on a pattern may follow closely on a longer one.
"""

from typing import NamedTuple

from everspan.engine.arrays import Ints, widened
from everspan.engine.compiler import inlined
from everspan.engine.corpus import END, Rows
from everspan.engine.elapsed import exceeds, reaches
from everspan.engine.limits import Limits
from everspan.engine.search.projection import count, move, project, start
from everspan.engine.search.workspace import Workspace, count_once, deliver, look_ahead
from everspan.engine.tree import JOINED, NONE


class Constrained(NamedTuple):
    rows: Rows
    first_rows: Ints
    """By entry."""
    limits: Limits
    drops_items: bool = False


@start.register
def _start(model: Constrained, space: Workspace) -> None:
    for entry in range(space.frames[0].begin, space.frames[0].end):
        model.first_rows[entry] = space.entries[entry].position - 1


@move.register
def _move(model: Constrained, source: int, target: int) -> None:
    model.first_rows[target] = model.first_rows[source]


@count.register
def _count(model: Constrained, space: Workspace) -> int:
    return _extend(model, space, False)


@project.register
def _project(model: Constrained, space: Workspace, first_child: int, filtering: bool) -> None:
    _extend(model, space, True)


@inlined
def _extend(model: Constrained, space: Workspace, delivering: bool) -> int:
    """Count or deliver every way to extend a match. Returns the number of tokens read."""
    frame, tokens = space.frames[0], model.rows.tokens
    found, read, last_track, row = 0, 0, NONE, 0
    for index in range(frame.begin, frame.end):
        look_ahead(space, tokens, index)
        look_ahead(space, model.rows.event, index)
        look_ahead(space, model.rows.time, index)
        position, track = widened(space.entries[index].position), space.entries[index].track
        first_row, last_row = model.first_rows[index], position - 1
        while tokens[position] & JOINED:
            found = _note(model, space, delivering, found, tokens[position], position, index)
            position += 1

        # A row is best reached from the latest match that is far enough before it: that match is
        # the nearest, and it started last. So each entry serves the rows up to the next's.
        has_next = index + 1 < frame.end and space.entries[index + 1].track == track
        next_row = space.entries[index + 1].position - 1 if has_next else last_row
        row = begin = max(row, position) if track == last_track else position
        while tokens[row] != END:
            if _is_far_enough(model, last_row, row):
                if has_next and _is_far_enough(model, next_row, row):
                    break
                if _is_too_far(model, first_row, last_row, row):
                    break
                found = _note(model, space, delivering, found, tokens[row] & ~JOINED, row, index)
            row += 1
        read += position - last_row + row - begin
        last_track = track
    if not delivering:
        space.walk[0].keys = found
        space.walk[0].work += read + frame.end - frame.begin
    return read


@inlined
def _note(
    model: Constrained, space: Workspace, delivering: bool, found: int, key: int, row: int, via: int
) -> int:
    track = space.entries[via].track
    if not delivering:
        return count_once(space, found, key, track, model.rows.tracks[track].weight)
    tally = space.tally[key]
    if tally.cursor != NONE:
        model.first_rows[tally.cursor] = model.first_rows[via]
        deliver(space, tally, row + 1, track)
    return found


@inlined
def _is_far_enough(model: Constrained, earlier: int, row: int) -> bool:
    event, time = model.rows.event, model.rows.time
    if event[row] <= event[earlier]:
        return False
    return not len(time) or reaches(time[earlier], time[row], model.limits.min_interval)


@inlined
def _is_too_far(model: Constrained, first_row: int, last_row: int, row: int) -> bool:
    event, time, limits = model.rows.event, model.rows.time, model.limits
    if event[row] - event[last_row] > limits.max_gap:
        return True
    if event[row] - event[first_row] > limits.max_span:
        return True
    return len(time) > 0 and (
        exceeds(time[last_row], time[row], limits.max_interval)
        or exceeds(time[first_row], time[row], limits.max_duration)
    )
