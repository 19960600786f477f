"""ElemU-PrefixSpan (Zhao, Yan and Ng, section 5): projections of element-level uncertain data.

An entry carries the probability that the pattern's first match ends just there. At each element,
the probability that waits for an item is all that has arrived so far, less what that item has
already taken. So one pass over a suffix serves all items, and no possible world is spelled out.
"""

from typing import NamedTuple

from everspan.engine.arrays import Floats, unsigned, widened
from everspan.engine.compiler import inlined
from everspan.engine.corpus import END, Rows, weight_of
from everspan.engine.search.projection import count, move, project, share, start
from everspan.engine.search.workspace import Workspace, deliver, look_ahead
from everspan.engine.tree import JOINED, NONE


class Elements(NamedTuple):
    rows: Rows
    masses: Floats
    """By entry."""
    taken: Floats
    """By key, in the track being read."""
    drops_items: bool = False


@start.register
def _start(model: Elements, space: Workspace) -> None:
    last_track, waiting = NONE, 1.0
    for index in range(space.frames[0].begin, space.frames[0].end):
        entry = space.entries[index]
        if entry.track != last_track:
            last_track, waiting = entry.track, 1.0
        model.masses[index] = waiting * model.rows.probability[entry.position - 1]
        waiting -= model.masses[index]


@share.register
def _share(model: Elements, space: Workspace, entry: int, is_first: bool) -> float:
    return float(model.masses[entry])


@move.register
def _move(model: Elements, source: int, target: int) -> None:
    model.masses[target] = model.masses[source]


@count.register
def _count(model: Elements, space: Workspace) -> int:
    return _extend(model, space, False)


@project.register
def _project(model: Elements, space: Workspace, first_child: int, filtering: bool) -> None:
    _extend(model, space, True)


@inlined
def _extend(model: Elements, space: Workspace, delivering: bool) -> int:
    """Count or deliver every way to extend a match. Returns the number of tokens read."""
    frame, tokens = space.frames[0], model.rows.tokens
    found, read, index = 0, 0, widened(frame.begin)
    while index < frame.end:
        look_ahead(space, tokens, index)
        look_ahead(space, model.rows.probability, index)
        begin, track = widened(space.entries[index].position), space.entries[index].track
        stamp = END - track if delivering else track
        # Alternatives of one element exclude each other, so mass arrives when the element ends.
        row, next_match, arriving, arrived = begin, begin, 0.0, 0.0
        while tokens[unsigned(row)] != END:
            token = tokens[unsigned(row)]
            if row == next_match:
                arriving += model.masses[unsigned(index)]
                index += 1
                if index < frame.end and space.entries[unsigned(index)].track == track:
                    next_match = space.entries[unsigned(index)].position
            arrived = arrived if token & JOINED else arriving
            key = unsigned(token & ~JOINED)
            tally = space.tally[key]
            if not delivering or tally.cursor != NONE:
                taken = model.taken[key] if tally.last_track == stamp else 0.0
                mass = (arrived - taken) * model.rows.probability[unsigned(row)]
                if mass > 0.0:
                    model.taken[key], tally.last_track = taken + mass, stamp
                    if delivering:
                        model.masses[unsigned(tally.cursor)] = mass
                        deliver(space, tally, row + 1, track)
                    else:
                        space.keys[unsigned(found)] = key
                        found += tally.occurrences == 0
                        tally.occurrences += 1
                        tally.support += weight_of(mass)
            row += 1
        index += row == next_match
        read += row - begin
    if not delivering:
        space.walk[0].keys = found
        space.walk[0].work += read + frame.end - frame.begin
    return read
