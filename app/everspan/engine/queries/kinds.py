"""Closed, maximal and generator patterns.

Support never falls when an item is dropped, so whatever lies between two results is a result
too, and it is enough to compare each pattern with those that are one item shorter. Each of those
is a child of one that was found for the pattern's prefix, so it costs one look-up. A pattern
with k distinct ones has exponentially many sub-patterns in the tree: k is small however deep
the pattern is.
"""

from itertools import pairwise
from typing import NamedTuple, get_args

import numpy as np

from everspan.engine.arrays import Bools, Floats, Ints, Longs
from everspan.engine.compiler import inlined, kernel
from everspan.engine.queries.children import EMPTY, MISSING, ROOT, Children, child
from everspan.engine.queries.order import NODE_MASK, TOLERANCE
from everspan.engine.search.crew import Threads
from everspan.engine.table import PatternTable
from everspan.errors import InvalidOptions
from everspan.options import Kind, MiningOptions

_NODES_PER_TASK = 30_000


class _Tree(NamedTuple):
    children: Children
    item: Ints
    joined: Bools
    support: Longs | Floats
    is_result: Bools


class _Flags(NamedTuple):
    """By node. They only ever turn false, so threads can share them."""

    closed: Bools
    maximal: Bools
    generator: Bools


class _Path(NamedTuple):
    """The walk's stack, by the length of the pattern."""

    node: Ints
    next_entry: Ints
    last_entry: Ints
    shorter_end: Ints
    shorter: Ints
    """For each pattern on the path, those left by dropping one item other than its last. They
    are distinct nodes, so this never outgrows the tree."""


def check_kind(kind: Kind, options: MiningOptions) -> None:
    if kind not in get_args(Kind):
        raise InvalidOptions(f"kind: choose one of {', '.join(get_args(Kind))}")
    if kind != "all" and options.method != "exact":
        raise InvalidOptions(f"kind {kind} needs method exact, not {options.method}")


def classify(
    table: PatternTable, children: Children, options: MiningOptions, threads: Threads
) -> dict[Kind, Bools]:
    """For each kind, whether each node that is a result is of it."""
    size = len(table.parent)
    is_result = np.zeros(size, np.bool_)
    is_result[table.rows] = True
    tree = _Tree(children, table.item, table.joined, table.support, is_result)
    flags = _Flags._make(np.ones((3, size), np.bool_))
    keep_middle = options.max_gap is not None or options.max_interval is not None
    depth = int(table.length.max(initial=0)) + 1

    def walk(first: int, last: int) -> None:
        node, next_entry, last_entry, shorter_end = np.zeros((4, depth), np.int32)
        node[0], next_entry[0], last_entry[0] = ROOT, first, last
        path = _Path(node, next_entry, last_entry, shorter_end, np.empty(size + 1, np.int32))
        _classify(tree, keep_middle, path, flags)

    tasks = 1 + size // _NODES_PER_TASK
    cuts = [int(children.starts[1]) * task // tasks for task in range(tasks + 1)]
    for walking in [threads.start(walk, *cut) for cut in pairwise(cuts)]:
        walking.result()
    return {"closed": flags.closed, "maximal": flags.maximal, "generators": flags.generator}


@kernel
def _classify(tree: _Tree, keep_middle: bool, path: _Path, flags: _Flags) -> None:
    children = tree.children
    depth = 0
    while depth >= 0:
        if path.next_entry[depth] == path.last_entry[depth]:
            depth -= 1
            continue
        entry = children.entries[path.next_entry[depth]]
        path.next_entry[depth] += 1
        if entry == EMPTY:
            continue
        prefix, node = path.node[depth], entry & NODE_MASK
        item, joined = tree.item[node], tree.joined[node]

        start = end = path.shorter_end[depth]
        if depth:
            for index in range(path.shorter_end[depth - 1], start):
                end = _note(path, start, end, child(children, path.shorter[index], item, joined))
            # What is new at this length is to drop the item before the last.
            is_middle_event = depth > 1 and not tree.joined[prefix] and not joined
            if not (keep_middle and is_middle_event):
                joins = joined and tree.joined[prefix]
                end = _note(path, start, end, child(children, path.node[depth - 1], item, joins))
            if tree.is_result[node]:
                path.shorter[end] = prefix
                _compare(tree, node, path.shorter[start : end + 1], flags)

        if children.starts[node + 1] < children.starts[node + 2]:
            depth += 1
            path.node[depth], path.shorter_end[depth] = node, end
            path.next_entry[depth] = children.starts[node + 1]
            path.last_entry[depth] = children.starts[node + 2]


@inlined
def _note(path: _Path, start: int, end: int, shorter: int) -> int:
    """Dropping either of two equal neighbours leaves the same pattern, which is noted once."""
    if shorter == MISSING or (end > start and shorter == path.shorter[end - 1]):
        return end
    path.shorter[end] = shorter
    return end + 1


@inlined
def _compare(tree: _Tree, node: int, shorter_nodes: Ints, flags: _Flags) -> None:
    support = tree.support[node]
    for shorter in shorter_nodes:
        # Writing only when needed keeps threads from contending for the memory.
        if flags.maximal[shorter]:
            flags.maximal[shorter] = False
        if tree.support[shorter] - support <= TOLERANCE and tree.is_result[shorter]:
            flags.closed[shorter] = flags.generator[node] = False
