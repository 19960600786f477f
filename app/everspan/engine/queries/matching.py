"""Whether and where a sequence contains a pattern, under a miner's constraints.

A pattern is given as `items` and `steps`: its event `s` is `items[steps[s] : steps[s + 1]]`.
"""

from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Floats, Ints, Longs
from everspan.engine.compiler import inlined, kernel
from everspan.engine.elapsed import exceeds, reaches
from everspan.engine.limits import Limits
from everspan.engine.sequences import Sequences


class Trail(NamedTuple):
    """What matching leaves behind, by step of the pattern unless said otherwise."""

    row: Longs
    """The row of the step's first item, in the occurrence that was last looked for."""
    support: Floats
    """The support so far of the pattern up to this step."""
    waiting: Floats
    """Element-level data: the probability that this is the step to be matched next."""
    interval: Floats
    """By a sequence's first row plus the step: the time since the step before. May be empty."""


def new_trail(steps: int, intervals: int = 0) -> Trail:
    rows = np.empty(steps, np.int64)
    return Trail(rows, np.zeros(steps), np.empty(steps + 1), np.full(intervals, np.nan))


@kernel
def locate(
    data: Sequences, begin: int, end: int, items: Ints, steps: Longs, limits: Limits, trail: Trail
) -> int:
    """How many steps occur in these rows. If all do, `trail.row` is the earliest occurrence.

    Where a step lies too far from an earlier one, so do all its later candidates, and the earlier
    one must move. No step ever moves back, so the work is at most rows times steps.
    """
    timed = len(data.time) > 0
    reached = step = 0
    trail.row[0] = begin
    while True:
        row = trail.row[step]
        if step:
            previous = trail.row[step - 1]
            row = max(row, previous)
            while row < end and (
                data.event[row] == data.event[previous]
                or (timed and not reaches(data.time[previous], data.time[row], limits.min_interval))
            ):
                row += 1
        row = trail.row[step] = _find_event(data, row, end, items, steps[step], steps[step + 1])
        if row == end:
            return reached
        if step and _too_far(data, trail.row[step - 1], row, limits.max_gap, limits.max_interval):
            step -= 1
            trail.row[step] += 1
        elif _too_far(data, trail.row[0], row, limits.max_span, limits.max_duration):
            step = 0
            trail.row[step] += 1
        elif step < reached:
            step += 1
        else:
            if step and len(trail.interval):
                trail.interval[begin + step] = data.time[row] - data.time[trail.row[step - 1]]
            reached = step = step + 1
            if reached == len(steps) - 1:
                return reached
            trail.row[step] = row


@inlined
def _too_far(data: Sequences, earlier: int, later: int, events: float, time: float) -> bool:
    if data.event[later] - data.event[earlier] > events:
        return True
    return len(data.time) > 0 and exceeds(data.time[earlier], data.time[later], time)


@inlined
def _find_event(data: Sequences, start: int, end: int, items: Ints, first: int, last: int) -> int:
    """The first row from `start` with `items[first]`, whose event has the others up to `last`."""
    wanted = items[first]
    for row in range(start, end):
        if data.item[row] != wanted or (len(data.probability) and not data.probability[row]):
            continue
        # The items of both events are in text order.
        matched, other = first + 1, row + 1
        while matched < last and other < end and data.event[other] == data.event[row]:
            matched += data.item[other] == items[matched]
            other += 1
        if matched == last:
            return row
    return end


@inlined
def chance(
    data: Sequences, sequence: int, items: Ints, steps: Longs, limits: Limits, trail: Trail
) -> float:
    """The probability that a sequence contains the pattern. Adds to `trail.support`."""
    begin, end = data.starts[sequence], data.starts[sequence + 1]
    if len(data.probability) and not len(data.instance):
        return _chance_in_elements(data, begin, end, items, steps, trail)
    total = 0.0
    while begin < end:
        stop, weight = end, 1.0
        if len(data.instance):
            stop, weight = begin, data.probability[begin]
            while stop < end and data.instance[stop] == data.instance[begin]:
                stop += 1
        reached = locate(data, begin, stop, items, steps, limits, trail)
        for step in range(reached):
            trail.support[step] += weight
        if reached == len(steps) - 1:
            total += weight
        begin = stop
    return min(total, 1.0)


@inlined
def _chance_in_elements(
    data: Sequences, begin: int, end: int, items: Ints, steps: Longs, trail: Trail
) -> float:
    """In every possible world, match each step as early as it can be."""
    # An element is one item at most, so nothing gets past an event of several.
    possible = 0
    while possible < len(steps) - 1 and steps[possible + 1] - steps[possible] == 1:
        possible += 1
    trail.waiting[0] = 1.0
    furthest = 0
    while begin < end:
        stop = begin
        while stop < end and data.event[stop] == data.event[begin]:
            stop += 1
        for step in range(min(furthest, possible - 1), -1, -1):
            for row in range(begin, stop):
                if data.item[row] == items[steps[step]]:
                    if step == furthest:
                        furthest += 1
                        trail.waiting[furthest] = 0.0
                    moving = trail.waiting[step] * data.probability[row]
                    trail.waiting[step] -= moving
                    trail.waiting[step + 1] += moving
                    trail.support[step] += moving
        begin = stop
    return min(float(trail.waiting[furthest]), 1.0) if furthest == len(steps) - 1 else 0.0


@kernel
def find_chances(
    data: Sequences, items: Ints, steps: Longs, limits: Limits, trail: Trail, chances: Floats
) -> None:
    for sequence in range(len(chances)):
        chances[sequence] = chance(data, sequence, items, steps, limits, trail)
