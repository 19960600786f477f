"""Sorting, and selecting the first rows without sorting the rest.

*Pattern order* compares patterns as lists of events, and events as lists of texts. It breaks
every tie, so that no order depends on how the nodes happen to be numbered.
"""

from collections.abc import Callable, Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from everspan.engine.arrays import Bools, Ints, Longs
from everspan.engine.compiler import kernel
from everspan.engine.sorting import sort_range
from everspan.engine.table import PatternTable
from everspan.errors import InvalidOptions
from everspan.query_options import Sort

Column = NDArray[Any]
TieBreak = Callable[[Ints, int], Ints]
"""Gives the first so many of some rows that no column tells apart, whatever their order."""

TOLERANCE = 1e-9
"""Expected supports and probabilities this close are equal."""

_SAMPLE_STEP = 128

NODE_BITS = 31
NODE_MASK = (1 << NODE_BITS) - 1


def sort_columns(table: PatternTable, sort: Sort) -> list[Column]:
    if sort not in get_args(Sort):
        raise InvalidOptions(f"sort: choose one of {', '.join(get_args(Sort))}")
    if sort == "pattern":
        return []
    if sort == "length":
        return [table.length, table.support]
    if sort == "probability" and table.probability is not None:
        return [table.probability, table.support]
    return [table.support]


def first_rows(rows: Ints, columns: Sequence[Column], count: int, break_ties: TieBreak) -> Ints:
    """The first `count` rows, by each column falling. Rows are distinct places in the columns."""
    if not columns or not count:
        return break_ties(rows, count)
    if count >= len(rows):
        rows = break_ties(rows, count)
        return rows[np.lexsort([_falling(sort_key(column[rows])) for column in columns[::-1]])]
    rows = _contenders(rows, columns[0], count)
    key = sort_key(columns[0].take(rows))
    last = np.partition(key, -count)[-count]
    above = first_rows(rows[key > last], columns, count, break_ties)
    tied = first_rows(rows[key == last], columns[1:], count - len(above), break_ties)
    return np.concatenate([above, tied])


def sort_key(values: Column) -> Column:
    """Rounding keeps the last bits of a sum from deciding an order."""
    return np.rint(values / TOLERANCE) if values.dtype.kind == "f" else values


def _contenders(rows: Ints, column: Column, count: int) -> Ints:
    """The rows that reach the `count`-th largest value of a sample, among which are the first."""
    if len(rows) <= _SAMPLE_STEP * count:
        return rows
    is_whole = len(rows) == len(column)
    values = column if is_whole else column.take(rows)
    bound = np.partition(values[::_SAMPLE_STEP], -count)[-count]
    places = np.flatnonzero(values >= (bound - 2 * TOLERANCE if bound.dtype.kind == "f" else bound))
    return places.astype(np.int32) if is_whole else rows.take(places)


def _falling(key: Column) -> Column:
    """A key that sorts the other way: of 16 bits if it fits, which numpy sorts by radix."""
    distance: Column = key.max(initial=0) - key
    fits = key.dtype.kind != "f" and distance.max(initial=0) < 2**16
    return distance.astype(np.uint16) if fits else distance


def in_pattern_order(table: PatternTable, rows: Ints, count: int) -> Ints:
    """The first `count` of these distinct rows. It visits only them and their prefixes."""
    ordered = np.empty(min(count, len(rows)), np.int32)
    if not len(ordered):
        return ordered
    # Node n is at n + 1 in these, so that 0 is the root, and also means "none".
    size = len(table.parent) + 1
    first_child, next_sibling = np.empty(size, np.int32), np.empty(size, np.int32)
    linked, wanted = np.zeros(size, np.bool_), np.zeros(size, np.bool_)
    used = np.zeros(len(table.items), np.bool_)
    _link(table.parent, table.item, rows, wanted, linked, first_child, next_sibling, used)
    codes = sorted(np.flatnonzero(used).tolist(), key=lambda code: str(table.items[code]))
    rank = np.empty(len(used), np.int64)
    rank[codes] = np.arange(len(codes))
    stack = np.empty(size, np.int64)
    _visit(table.item, table.joined, rank, wanted, first_child, next_sibling, stack, ordered)
    return ordered


@kernel
def _link(
    parent: Ints,
    item: Ints,
    rows: Ints,
    wanted: Bools,
    linked: Bools,
    first_child: Ints,
    next_sibling: Ints,
    used: Bools,
) -> None:
    """Link the rows and their prefixes. The links of other nodes stay unwritten."""
    linked[0], first_child[0] = True, 0
    for node in rows:
        wanted[node + 1] = True
        below = 0
        while not linked[node + 1]:
            linked[node + 1] = used[item[node]] = True
            first_child[node + 1], next_sibling[node + 1] = below, 0
            below, node = node + 1, parent[node]
        if below:
            next_sibling[below], first_child[node + 1] = first_child[node + 1], below


@kernel
def _visit(
    item: Ints,
    joined: Bools,
    rank: Longs,
    wanted: Bools,
    first_child: Ints,
    next_sibling: Ints,
    stack: Longs,
    ordered: Ints,
) -> None:
    """Walk depth first until `ordered` is full. Entries are negated: the least is on top."""
    stack[0] = 0
    top, found = 1, 0
    while found < len(ordered):
        top -= 1
        place = -stack[top] & NODE_MASK
        if wanted[place]:
            ordered[found] = place - 1
            found += 1
        bottom = top
        child = first_child[place]
        while child:
            key = rank[item[child - 1]] + joined[child - 1] * len(rank)
            stack[top] = -(key << NODE_BITS | child)
            top += 1
            child = next_sibling[child]
        sort_range(stack, bottom, top)
