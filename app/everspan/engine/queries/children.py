"""A table's tree read downwards, for the queries that look up many patterns."""

from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Bools, Ints, Longs
from everspan.engine.compiler import inlined, kernel
from everspan.engine.queries.order import NODE_BITS, NODE_MASK, sort_range
from everspan.engine.table import PatternTable

ROOT = -1
"""The empty pattern."""
MISSING = -2
"""A pattern that the table does not hold."""


class Children(NamedTuple):
    starts: Ints
    """The children of node `n` are `entries[starts[n + 1] : starts[n + 2]]`."""
    entries: Longs
    """Item, joined and node, packed in that order, and ascending for each parent."""


def index_children(table: PatternTable) -> Children:
    size = len(table.parent)
    children = Children(np.zeros(size + 3, np.int32), np.empty(size, np.int64))
    _index(table.parent, table.item, table.joined, children)
    return children


@kernel
def _index(parent: Ints, item: Ints, joined: Bools, children: Children) -> None:
    starts, entries = children
    for node in range(len(parent)):
        starts[parent[node] + 3] += 1
    for place in range(1, len(starts)):
        starts[place] += starts[place - 1]
    for node in range(len(parent)):
        entries[starts[parent[node] + 2]] = _key(item[node], joined[node]) << NODE_BITS | node
        starts[parent[node] + 2] += 1
    for place in range(len(parent) + 1):
        if starts[place + 1] - starts[place] > 1:
            sort_range(entries, starts[place], starts[place + 1])


@inlined
def _key(item: int, joined: bool) -> int:
    return 2 * item + joined


@inlined
def child(children: Children, node: int, item: int, joined: bool) -> int:
    """The node of this pattern with one more item, or `MISSING`."""
    if node == MISSING:
        return MISSING
    low = children.starts[node + 1]
    size = children.starts[node + 2] - low
    if not size:
        return MISSING
    key = _key(item, joined)
    while size > 1:
        half = size >> 1
        low += half * (children.entries[low + half] >> NODE_BITS <= key)
        size -= half
    entry = int(children.entries[low])
    return entry & NODE_MASK if entry >> NODE_BITS == key else MISSING
