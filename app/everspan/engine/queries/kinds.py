"""Closed, maximal and generator patterns.

Support never falls when an item is dropped, so whatever lies between two results is a result
too, and it is enough to compare each pattern with those that are one item shorter. Each of those
is a child of one that was found for the pattern's prefix, so it costs one look-up. A pattern
with k distinct ones has exponentially many sub-patterns in the tree: k is small however deep
the pattern is.
"""

from typing import NamedTuple, get_args

import numpy as np

from everspan.engine.arrays import Bools, Bytes, Floats, Ints, Longs
from everspan.engine.compiler import kernel
from everspan.engine.queries.children import MISSING, ROOT, Children, child
from everspan.engine.queries.order import NODE_MASK, TOLERANCE
from everspan.engine.table import PatternTable
from everspan.errors import InvalidOptions
from everspan.options import Kind, MiningOptions

_CLOSED, _MAXIMAL, _GENERATOR, _RESULT = 1, 2, 4, 8
KIND_FLAGS = {"closed": _CLOSED, "maximal": _MAXIMAL, "generators": _GENERATOR}


class _Path(NamedTuple):
    """The walk's stack, by the length of the pattern."""

    node: Ints
    next_entry: Ints
    shorter_end: Ints
    shorter: Ints
    """For each pattern on the path, those left by dropping one item other than its last. They
    are distinct nodes, so this never outgrows the tree."""


def check_kind(kind: Kind, options: MiningOptions) -> None:
    if kind not in get_args(Kind):
        raise InvalidOptions(f"kind: choose one of {', '.join(get_args(Kind))}")
    if kind != "all" and options.method != "exact":
        raise InvalidOptions(f"kind {kind} needs method exact, not {options.method}")


def classify(table: PatternTable, children: Children, options: MiningOptions) -> Bytes:
    """For each node, the `KIND_FLAGS` of the kinds that it belongs to."""
    flags = np.zeros(len(table.parent), np.uint8)
    flags[table.rows] = _CLOSED | _MAXIMAL | _GENERATOR | _RESULT
    depth = int(table.length.max(initial=0)) + 1
    node, next_entry, shorter_end = np.zeros((3, depth), np.int32)
    path = _Path(node, next_entry, shorter_end, np.empty(len(flags) + 1, np.int32))
    keep_middle = options.max_gap is not None or options.max_interval is not None
    _classify(children, table.item, table.joined, table.support, keep_middle, path, flags)
    return flags


@kernel
def _classify(
    children: Children,
    item: Ints,
    joined: Bools,
    support: Longs | Floats,
    keep_middle: bool,
    path: _Path,
    flags: Bytes,
) -> None:
    path.node[0] = ROOT
    depth = 0
    while depth >= 0:
        prefix = path.node[depth]
        if path.next_entry[depth] == children.starts[prefix + 2]:
            depth -= 1
            continue
        node = children.entries[path.next_entry[depth]] & NODE_MASK
        path.next_entry[depth] += 1

        start = end = path.shorter_end[depth]
        if depth:
            for index in range(path.shorter_end[depth - 1], start):
                found = child(children, path.shorter[index], item[node], joined[node])
                if found != MISSING and (end == start or found != path.shorter[end - 1]):
                    path.shorter[end] = found
                    end += 1
            # What is new at this length is to drop the item before the last.
            is_middle_event = depth > 1 and not joined[prefix] and not joined[node]
            if not (keep_middle and is_middle_event):
                joins = joined[node] and joined[prefix]
                found = child(children, path.node[depth - 1], item[node], joins)
                if found != MISSING and (end == start or found != path.shorter[end - 1]):
                    path.shorter[end] = found
                    end += 1
            if flags[node] & _RESULT:
                path.shorter[end] = prefix
                for index in range(start, end + 1):
                    shorter = path.shorter[index]
                    if flags[shorter] & _RESULT:
                        equal = support[shorter] - support[node] <= TOLERANCE
                        flags[shorter] &= ~(_MAXIMAL | _CLOSED * equal)
                        flags[node] &= ~(_GENERATOR * equal)

        depth += 1
        path.node[depth] = node
        path.next_entry[depth] = children.starts[node + 1]
        path.shorter_end[depth] = end
