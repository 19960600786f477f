"""Section 4 of the paper: Algorithms 2 and 3."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from benchmarks.u_prefixspan.frequentness import Test, is_pruned, pmf_check
from everspan.engine.arrays import Floats, Ints, Longs
from everspan.engine.compiler import inlined, step


class Projection(NamedTuple):
    """Sequence `n` has instances `starts[n]` to `starts[n + 1]`, each a range of the items."""

    starts: Longs
    position: Longs
    end: Longs
    probability: Floats


def lay_out(records: Sequence[dict[str, Any]], codes: dict[str, int]) -> tuple[Ints, Projection]:
    instances = [instance for record in records for instance in record["instances"]]
    items = [codes.setdefault(item, len(codes)) for each in instances for item in each["events"]]
    bounds = np.cumsum([0, *(len(instance["events"]) for instance in instances)])
    starts = np.cumsum([0, *(len(record["instances"]) for record in records)])
    probability = np.array([instance["probability"] for instance in instances], np.float64)
    return np.array(items, np.int32), Projection(starts, bounds[:-1], bounds[1:], probability)


@njit
def grow(
    items: Ints,
    prefix: int,
    item: int,
    projection: Projection,
    table: Longs,
    test: Test,
    found: list[tuple[int, int]],
) -> None:
    """Algorithm 3, SeqU-PrefixSpan."""
    room = projection.starts[-1]
    starts = np.empty_like(projection.starts)
    position, end, probability = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    presences = np.empty(len(starts))
    size = _project(
        items, item, projection, Projection(starts, position, end, probability), presences
    )
    if pmf_check(presences[:size], test.masses, test):
        pattern = len(found)
        found.append((prefix, item))
        projected = Projection(starts[: size + 1], position, end, probability)
        candidates = prune(items, table, projected, test)
        for candidate in candidates:
            grow(items, pattern, candidate, projected, candidates, test, found)


@step
def _project(items: Ints, item: int, old: Projection, new: Projection, presences: Floats) -> int:
    """Lines 1 to 12. Returns the number of sequences in `new`."""
    size = kept = new.starts[0] = 0
    for sequence in range(len(old.starts) - 1):
        presence = 0.0
        for instance in range(old.starts[sequence], old.starts[sequence + 1]):
            position = _find(items, item, old.position[instance], old.end[instance])
            if position >= 0:
                presence += old.probability[instance]
                new.position[kept], new.end[kept] = position + 1, old.end[instance]
                new.probability[kept] = old.probability[instance]
                kept += 1
        if presence > 0.0:
            presences[size] = presence
            size += 1
            new.starts[size] = kept
        kept = new.starts[size]
    return size


@njit
def prune(items: Ints, table: Longs, projection: Projection, test: Test) -> Longs:
    """Algorithm 2."""
    kept = np.empty_like(table)
    size = 0
    for item in table:
        if not _is_pruned(items, item, projection, test):
            kept[size] = item
            size += 1
    return kept[:size]


@step
def _is_pruned(items: Ints, item: int, projection: Projection, test: Test) -> bool:
    nonzero, expected = 0, 0.0
    for sequence in range(len(projection.starts) - 1):
        presence = 0.0
        for instance in range(projection.starts[sequence], projection.starts[sequence + 1]):
            if _find(items, item, projection.position[instance], projection.end[instance]) >= 0:
                presence += projection.probability[instance]
        nonzero += presence > 0.0
        expected += presence
    return is_pruned(nonzero, expected, test)


@inlined
def _find(items: Ints, item: int, start: int, end: int) -> int:
    suffix = items[start:end]
    for index in range(len(suffix)):
        if suffix[index] == item:
            return start + index
    return -1
