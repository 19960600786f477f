"""Read filters. Each is one pass down the tree, in which a node inherits from its parent."""

import math
from fractions import Fraction
from functools import reduce

import numpy as np

from everspan.engine.arrays import Bools, Bytes, Ints
from everspan.engine.compiler import kernel
from everspan.engine.queries.index import PatternIndex
from everspan.engine.queries.order import TOLERANCE
from everspan.engine.table import PatternTable
from everspan.query_options import PatternFilter

_FAILED = 255


def passing(index: PatternIndex, rows: Ints, wanted: PatternFilter) -> Ints:
    """The rows that pass all filters but `kind`, in the order given."""
    table = index.table
    tests = _item_tests(index, wanted)
    if wanted.min_length:
        tests.append(table.length >= wanted.min_length)
    if wanted.max_length:
        tests.append(table.length <= wanted.max_length)
    if wanted.min_count or wanted.min_support:
        share = Fraction(repr(wanted.min_support or 0))
        least = max(Fraction(wanted.min_count or 0), share * table.sequences)
        is_certain = table.probability is None
        tests.append(table.support >= (math.ceil(least) if is_certain else least - TOLERANCE))
    if wanted.min_probability and table.probability is not None:
        tests.append(table.probability >= wanted.min_probability - TOLERANCE)
    if not tests:
        return rows
    kept = np.empty(len(rows), np.int32)
    return kept[: _keep(rows, reduce(np.logical_and, tests), kept)]


def _item_tests(index: PatternIndex, wanted: PatternFilter) -> list[Bools]:
    table = index.table
    tests = []
    for first in range(0, len(wanted.contains), 8):
        codes = index.encode(wanted.contains[first : first + 8])
        tests.append(_marks(table, codes, 1 << np.arange(len(codes))) == 2 ** len(codes) - 1)
    if wanted.excludes:
        tests.append(_marks(table, index.encode(wanted.excludes), 1) == 0)
    for texts, test in (wanted.starts_with, _starts_with), (wanted.ends_with, _ends_with):
        if texts:
            progress = np.empty(len(table.parent) + 1, np.uint8)
            test(table.parent, table.item, table.joined, index.encode(texts), progress)
            tests.append(progress[1:] == 2 * len(texts))
    return tests


def _marks(table: PatternTable, codes: Ints, bits: Ints | int) -> Bytes:
    """For each node, the union of the bits of the items in its pattern."""
    # The spare place at the end takes the bits of unknown items.
    item_bits = np.zeros(len(table.items) + 1, np.uint8)
    np.bitwise_or.at(item_bits, codes, np.asarray(bits, np.uint8))
    marks = np.empty(len(table.parent) + 1, np.uint8)
    _inherit(table.parent, table.item, item_bits, marks)
    return marks[1:]


@kernel
def _inherit(parent: Ints, item: Ints, item_bits: Bytes, marks: Bytes) -> None:
    marks[0] = 0
    for node in range(len(parent)):
        marks[node + 1] = marks[parent[node] + 1] | item_bits[item[node]]


@kernel
def _starts_with(parent: Ints, item: Ints, joined: Bools, wanted: Ints, progress: Bytes) -> None:
    """Progress is twice the events that have their item, plus one while the next is open."""
    progress[0] = 0
    for node in range(len(parent)):
        state = int(progress[parent[node] + 1])
        if state < 2 * len(wanted):
            if not joined[node]:
                state = _FAILED if state & 1 else state + 1
            if state != _FAILED and state & 1 and item[node] == wanted[state >> 1]:
                state += 1
        progress[node + 1] = state


@kernel
def _ends_with(parent: Ints, item: Ints, joined: Bools, wanted: Ints, progress: Bytes) -> None:
    """Progress is twice the events that have their item, counted from the last."""
    last = wanted[len(wanted) - 1]
    progress[0] = 0
    for node in range(len(parent)):
        progress[node + 1] = 2 * (item[node] == last) | joined[node] * progress[parent[node] + 1]
    for node in range(len(parent) if len(wanted) > 1 else 0):
        if not progress[node + 1]:
            continue
        matched, has_item, earlier = 0, False, node
        while earlier >= 0 and matched < len(wanted):
            has_item |= item[earlier] == wanted[len(wanted) - 1 - matched]
            if not joined[earlier]:
                if not has_item:
                    break
                matched, has_item = matched + 1, False
            earlier = parent[earlier]
        progress[node + 1] = 2 * matched


@kernel
def _keep(rows: Ints, passed: Bools, kept: Ints) -> int:
    """`rows[passed[rows]]`, with no branch to mispredict."""
    count = 0
    for node in rows:
        kept[count] = node
        count += passed[node]
    return count
