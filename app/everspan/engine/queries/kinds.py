"""Closed, maximal and generator patterns.

Support never falls when an item is dropped, so whatever lies between two results is a result
too, and it is enough to compare each pattern with those that are one item shorter. A pattern
without its k-th item is a child of its prefix without that item. So one sweep for each k, from
short patterns to long ones, finds them with one look-up each.
"""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, get_args

import numpy as np

from everspan.engine.arrays import Bools, Bytes, Floats, Ints, Longs, unsigned
from everspan.engine.compiler import inlined, kernel
from everspan.engine.queries.children import MISSING, ROOT, Children, child, index_children
from everspan.engine.queries.order import TOLERANCE
from everspan.engine.search.crew import Threads
from everspan.engine.table import PatternTable
from everspan.errors import InvalidOptions
from everspan.options import Kind, MiningOptions

_NODES_PER_TASK = 30_000
_NOT_CLOSED, _NOT_MAXIMAL, _NOT_GENERATOR = 1, 2, 4
_FAULTS = {"closed": _NOT_CLOSED, "maximal": _NOT_MAXIMAL, "generators": _NOT_GENERATOR}


class _Levels(NamedTuple):
    """A tree whose nodes are numbered by length, so that a sweep reads it from end to end."""

    starts: Longs
    """The patterns of `k` items are from `starts[k]` to `starts[k + 1]`."""
    parent: Ints
    item: Ints
    joined: Bools
    support: Floats
    """Infinite where a node is no result, which makes it nobody's equal."""


@dataclass(frozen=True)
class Kinds:
    """What some nodes of a table were found to be, among themselves."""

    places: Ints
    faults: Bytes
    """By a node's place, the kinds that it is not of."""

    def test(self, kind: Kind, nodes: Ints) -> Bools:
        passed: Bools = self.faults.take(self.places.take(nodes)) & _FAULTS[kind] == 0
        return passed


def check_kind(kind: Kind, options: MiningOptions) -> None:
    if kind not in get_args(Kind):
        raise InvalidOptions(f"kind: choose one of {', '.join(get_args(Kind))}")
    if kind != "all" and options.method != "exact":
        raise InvalidOptions(f"kind {kind} needs method exact, not {options.method}")


def classify(table: PatternTable, nodes: Ints, options: MiningOptions, threads: Threads) -> Kinds:
    """Compare these nodes, which are ascending and include their prefixes, with each other."""
    places, tree = _by_length(table, nodes)
    children = index_children(tree.parent, tree.item, tree.joined)
    keep_middle = options.max_gap is not None or options.max_interval is not None
    longest = len(tree.starts) - 2
    tasks = max(1, min(threads.size, longest, len(nodes) // _NODES_PER_TASK))

    def sweep(first: int) -> Bytes:
        shorter, faults = np.empty(len(nodes), np.int32), np.zeros(len(nodes), np.uint8)
        for dropped in range(first, longest + 1, tasks):
            _sweep(tree, children, dropped, keep_middle, shorter, faults)
        return faults

    others = [threads.start(sweep, first) for first in range(2, tasks + 1)]
    return Kinds(places, reduce(np.bitwise_or, (other.result() for other in others), sweep(1)))


def _by_length(table: PatternTable, nodes: Ints) -> tuple[Ints, _Levels]:
    size = len(nodes)
    starts = np.zeros(table.length.max(initial=0) + 2, np.int64)
    parent, item = np.empty((2, size), np.int32)
    tree = _Levels(starts, parent, item, np.empty(size, np.bool_), np.empty(size))
    # The spare place at the end stands for the root.
    places = np.empty(len(table.parent) + 1, np.int32)
    places[ROOT] = ROOT
    _place(table.length, nodes, starts, places)
    _copy(table.parent, table.item, table.joined, table.support, nodes, places, tree)
    if len(table.rows) < len(table.parent):
        is_result = np.zeros(len(table.parent), np.bool_)
        is_result[table.rows] = True
        tree.support[places[nodes[~is_result[nodes]]]] = np.inf
    return places, tree


@kernel
def _place(length: Ints, nodes: Ints, starts: Longs, places: Ints) -> None:
    """A counting sort."""
    for node in nodes:
        starts[unsigned(length[unsigned(node)])] += 1
    for level in range(1, len(starts)):
        starts[level] += starts[level - 1]
    for node in nodes[::-1]:
        level = unsigned(length[unsigned(node)])
        starts[level] -= 1
        places[unsigned(node)] = starts[level]


@kernel
def _copy(
    parent: Ints,
    item: Ints,
    joined: Bools,
    support: Longs | Floats,
    nodes: Ints,
    places: Ints,
    tree: _Levels,
) -> None:
    for node in nodes:
        place = unsigned(places[node])
        tree.parent[place], tree.item[place] = places[parent[node]], item[node]
        tree.joined[place], tree.support[place] = joined[node], support[node]


@kernel
def _sweep(
    tree: _Levels, children: Children, dropped: int, keep_middle: bool, shorter: Ints, faults: Bytes
) -> None:
    """Compare each pattern with the `shorter` one that is left without its `dropped`-th item."""
    for length in range(dropped, len(tree.starts) - 1):
        first, last = unsigned(tree.starts[length]), unsigned(tree.starts[length + 1])
        if length == dropped:
            for node in range(first, last):
                shorter[node] = tree.parent[node]
        elif length == dropped + 1:
            for node in range(first, last):
                shorter[node] = _without_item_before(tree, children, node, keep_middle)
        else:
            for node in range(first, last):
                prefix = shorter[unsigned(tree.parent[node])]
                shorter[node] = child(children, prefix, tree.item[node], tree.joined[node])
        if not _compare(tree.support, shorter, first, last, faults) and length > 1:
            return


@inlined
def _without_item_before(tree: _Levels, children: Children, node: int, keep_middle: bool) -> int:
    """The pattern that is left without the item before its last, if that is to be compared."""
    before = tree.parent[node]
    prefix = tree.parent[before]
    if prefix != ROOT and not tree.joined[before] and not tree.joined[node]:
        # Dropping either of two equal events leaves the same pattern.
        is_repeat = tree.item[before] == tree.item[prefix] and not tree.joined[prefix]
        if keep_middle or is_repeat:
            return MISSING
    return child(children, prefix, tree.item[node], tree.joined[node] and tree.joined[before])


@inlined
def _compare(support: Floats, shorter: Ints, first: int, last: int, faults: Bytes) -> bool:
    """Whether any of these nodes has a shorter one."""
    found = False
    for node in range(first, last):
        if shorter[node] >= 0:
            found, other = True, unsigned(shorter[node])
            equal = support[other] - support[node] <= TOLERANCE
            faults[other] |= _NOT_MAXIMAL | _NOT_CLOSED * equal
            faults[node] |= _NOT_GENERATOR * equal
    return found
