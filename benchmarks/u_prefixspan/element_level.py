"""Section 5 of the paper: Algorithms 4 to 6, and Algorithm 2 on their projections."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from benchmarks.u_prefixspan.frequentness import Test, is_pruned, pmf_check
from everspan.engine.arrays import Floats, Ints, Longs
from everspan.engine.compiler import inlined, step


class Elements(NamedTuple):
    """Element `n` has the alternatives `starts[n]` to `starts[n + 1]`."""

    starts: Longs
    item: Ints
    probability: Floats


class Projection(NamedTuple):
    """Sequence `n` ends before element `end[n]`, and has events `starts[n]` to `starts[n + 1]`.

    An event says: with this probability, the suffix begins at this element (Definition 5).
    """

    starts: Longs
    end: Longs
    position: Longs
    probability: Floats


def lay_out(
    records: Sequence[dict[str, Any]], codes: dict[str, int]
) -> tuple[Elements, Projection]:
    elements = [element for record in records for element in record["elements"]]
    items = [codes.setdefault(item, len(codes)) for element in elements for item in element]
    database = Elements(
        np.cumsum([0, *map(len, elements)]),
        np.array(items, np.int32),
        np.array([value for element in elements for value in element.values()], np.float64),
    )
    bounds = np.cumsum([0, *(len(record["elements"]) for record in records)])
    return database, Projection(
        np.arange(len(bounds)), bounds[1:], bounds[:-1], np.ones(len(records))
    )


@njit
def grow(
    elements: Elements,
    prefix: int,
    item: int,
    projection: Projection,
    table: Longs,
    test: Test,
    found: list[tuple[int, int]],
) -> None:
    """Algorithm 6, ElemU-PrefixSpan."""
    presences = np.empty(len(projection.end))
    size = _presences(elements, item, projection, presences)
    if pmf_check(presences[:size], test.masses, test):
        pattern = len(found)
        found.append((prefix, item))
        projected = _project(elements, item, projection)
        candidates = prune(elements, table, projected, test)
        for candidate in candidates:
            grow(elements, pattern, candidate, projected, candidates, test, found)


@njit
def prune(elements: Elements, table: Longs, projection: Projection, test: Test) -> Longs:
    """Algorithm 2."""
    presences = np.empty(len(projection.end))
    kept = np.empty_like(table)
    size = 0
    for item in table:
        nonzero = _presences(elements, item, projection, presences)
        if not is_pruned(nonzero, presences[:nonzero].sum(), test):
            kept[size] = item
            size += 1
    return kept[:size]


@step
def _presences(elements: Elements, item: int, projection: Projection, presences: Floats) -> int:
    """Lines 1 to 7 of Algorithm 6, which are Equation 10. Returns how many are above 0."""
    size = 0
    for sequence in range(len(projection.end)):
        presence, end = 0.0, projection.end[sequence]
        for event in range(projection.starts[sequence], projection.starts[sequence + 1]):
            chance = _element_probability(elements, item, projection.position[event], end)
            presence += projection.probability[event] * chance
        presences[size] = presence
        size += presence > 0.0
    return size


@inlined
def _element_probability(elements: Elements, item: int, start: int, end: int) -> float:
    """Algorithm 5: the probability that `item` is among these elements."""
    first, last = elements.starts[start], elements.starts[end]
    items, probabilities = elements.item[first:last], elements.probability[first:last]
    absence = 1.0
    for index in range(len(items)):
        if items[index] == item:
            absence *= 1.0 - probabilities[index]
    return 1.0 - absence


@njit
def _project(elements: Elements, item: int, old: Projection) -> Projection:
    """Algorithm 4."""
    room = 0
    for sequence in range(len(old.end)):
        room += old.end[sequence] - old.position[old.starts[sequence]]
    starts, end = np.empty_like(old.starts), np.empty_like(old.end)
    new = Projection(starts, end, np.empty(room, np.int64), np.empty(room))
    events = old.starts[-1]
    size = _merge_events(elements, item, old, new, old.position[:events].copy(), np.ones(events))
    return Projection(starts[: size + 1], end[:size], new.position, new.probability)


@step
def _merge_events(
    elements: Elements, item: int, old: Projection, new: Projection, pivot: Longs, absence: Floats
) -> int:
    """The loops of Algorithm 4, which as printed stop one element short of the end."""
    size = kept = new.starts[0] = 0
    for sequence in range(len(old.end)):
        while True:
            event = old.starts[sequence]
            for other in range(event + 1, old.starts[sequence + 1]):
                if pivot[other] < pivot[event]:
                    event = other
            element = pivot[event]
            if element >= old.end[sequence]:
                break
            pivot[event] += 1
            chance = _element_probability(elements, item, element, element + 1)
            if chance > 0.0:
                gain = old.probability[event] * absence[event] * chance
                absence[event] *= 1.0 - chance
                if kept > new.starts[size] and new.position[kept - 1] == element + 1:
                    new.probability[kept - 1] += gain
                elif gain > 0.0:
                    new.position[kept], new.probability[kept] = element + 1, gain
                    kept += 1
        if kept > new.starts[size]:
            new.end[size] = old.end[sequence]
            size += 1
            new.starts[size] = kept
    return size
