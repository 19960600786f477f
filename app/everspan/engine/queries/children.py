"""A table's tree read downwards, for the queries that look up many patterns."""

from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Bools, Ints, Longs, unsigned
from everspan.engine.compiler import inlined, kernel
from everspan.engine.queries.order import NODE_BITS, NODE_MASK

ROOT = -1
"""The empty pattern."""
MISSING = -2
"""A pattern that the table does not hold."""
EMPTY = 0
_GOLDEN_RATIO = 0x9E3779B1
"""Times a key, modulo 2**32, it spreads neighbouring keys evenly."""


class Children(NamedTuple):
    """A small hash table per node, half full. Siblings lie together, as they are looked up."""

    starts: Ints
    """The table of node `n` is `entries[starts[n + 1] : starts[n + 2]]`."""
    entries: Longs
    """A child's key and node, packed, or `EMPTY`."""


def index_children(parent: Ints, item: Ints, joined: Bools) -> Children:
    size = len(parent)
    children = Children(np.zeros(size + 2, np.int32), np.zeros(2 * size, np.int64))
    _index(parent, item, joined, children)
    return children


@kernel
def _index(parent: Ints, item: Ints, joined: Bools, children: Children) -> None:
    starts, entries = children
    for node in range(len(parent)):
        starts[unsigned(parent[node] + 2)] += 2
    for place in range(1, len(starts)):
        starts[place] += starts[place - 1]
    for node in range(len(parent)):
        key = _key(item[node], joined[node])
        entries[_slot(children, parent[node], key)] = key << NODE_BITS | node


@inlined
def _key(item: int, joined: bool) -> int:
    return 2 * item + joined + 1


@inlined
def table_of(children: Children, node: int) -> tuple[int, int]:
    """Where the entries of a node's children begin and end."""
    return children.starts[unsigned(node + 1)], children.starts[unsigned(node + 2)]


@inlined
def _slot(children: Children, node: int, key: int) -> int:
    """Where this key is, or would go, among the children of a node that has some."""
    start, end = table_of(children, node)
    slot = unsigned(start + ((key * _GOLDEN_RATIO & 0xFFFFFFFF) * (end - start) >> 32))
    while children.entries[slot] >> NODE_BITS != key and children.entries[slot] != EMPTY:
        slot = unsigned(slot + 1 if slot + 1 < end else start)
    return slot


@inlined
def child(children: Children, node: int, item: int, joined: bool) -> int:
    """The node of this pattern with one more item, or `MISSING`."""
    if node == MISSING:
        return MISSING
    start, end = table_of(children, node)
    if start == end:
        return MISSING
    entry = children.entries[_slot(children, node, _key(item, joined))]
    return MISSING if entry == EMPTY else entry & NODE_MASK


@kernel
def descend(children: Children, items: Ints, joins: Bools) -> int:
    """The node of the pattern that is spelled so, or `MISSING`. An unknown item is negative."""
    node = ROOT
    for place in range(len(items)):
        node = child(children, node, items[place], joins[place]) if items[place] >= 0 else MISSING
    return node


@kernel
def scan_for(parent: Ints, key: Ints, keys: Ints) -> int:
    """Parents come before their children, so one scan does, with no index to build."""
    found, depth = ROOT, 0
    for node in range(len(parent)):
        if depth == len(keys):
            break
        if parent[node] == found and key[node] == keys[depth]:
            found = node
            depth += 1
    return found if depth == len(keys) else MISSING
