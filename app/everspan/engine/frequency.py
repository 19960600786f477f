"""Which nodes of a tree are frequent, which are boundary, and those nodes as a table."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Bools, Floats, Ints, Longs
from everspan.engine.compiler import kernel
from everspan.engine.probability import TIE, means, tail_from_moments, variances
from everspan.engine.search.goal import Goal
from everspan.engine.table import PatternTable
from everspan.engine.tree import JOINED, NONE
from everspan.options import MiningOptions


class Columns(NamedTuple):
    """The part of a tree that results come from. Certain data leaves the last two empty."""

    parent: Ints
    key: Ints
    support: Longs
    moments: Longs
    probability: Floats


def frequent_nodes(tree: Columns, count: int, min_probability: float) -> Bools:
    if not len(tree.probability):
        return tree.support >= count
    frequent = tree.probability >= min_probability - TIE
    # The approximations can rate a pattern above its prefix.
    need_parents(tree.parent, frequent)
    return frequent


def node_lengths(parent: Ints) -> Ints:
    lengths = np.empty(len(parent), np.int32)
    _measure(parent, lengths)
    return lengths


def frequent_table(
    tree: Columns, items: Sequence[Hashable], options: MiningOptions, sequences: int, count: int
) -> PatternTable:
    frequent = frequent_nodes(tree, count, options.min_probability)
    return _table(tree, frequent, None, items, options, sequences, count)


def boundary_table(
    tree: Columns, items: Sequence[Hashable], options: MiningOptions, sequences: int, count: int
) -> PatternTable:
    frequent = frequent_nodes(tree, count, options.min_probability)
    if len(tree.probability):
        shown = means(tree.moments) >= float(options.buffer_count(count)) - TIE
    else:
        shown = tree.support >= -(-options.buffer_count(count) // 1)
    if options.algorithm != "incspan_plus":
        shown &= frequent[tree.parent] | (tree.parent == NONE)
    shown |= frequent
    need_parents(tree.parent, shown)
    return _table(tree, shown, ~frequent, items, options, sequences, count)


def _table(
    tree: Columns,
    shown: Bools,
    wanted: Bools | None,
    items: Sequence[Hashable],
    options: MiningOptions,
    sequences: int,
    count: int,
) -> PatternTable:
    """The `shown` nodes, of which those `wanted` (or all) and long enough are results."""
    nodes = shown.nonzero()[0]
    parent, item, length = (np.empty(len(nodes), np.int32) for _ in range(3))
    joined, support = np.empty(len(nodes), np.bool_), np.empty(len(nodes), np.int64)
    _gather(tree, nodes, np.empty(len(shown), np.int32), parent, item, joined, length, support)
    if wanted is None and options.min_length == 1:
        rows = np.arange(len(nodes), dtype=np.int32)
    else:
        is_result = (length >= options.min_length) & (True if wanted is None else wanted[nodes])
        rows = is_result.nonzero()[0].astype(np.int32)
    uncertain = tree.moments.shape[1] > 0
    moments = tree.moments[nodes] if uncertain else tree.moments
    return PatternTable(
        items=items,
        parent=parent,
        item=item,
        joined=joined,
        length=length,
        support=means(moments) if uncertain else support,
        probability=tree.probability[nodes] if uncertain else None,
        variance=variances(moments) if uncertain else None,
        rows=rows,
        sequences=sequences,
        min_count=count,
    )


@kernel
def fill_probabilities(tree: Columns, goal: Goal) -> None:
    """Work out the unknown probabilities that matter, as far as the moments can tell."""
    for node in range(len(tree.probability)):
        if np.isnan(tree.probability[node]) and tree.support[node] >= goal.needed_from:
            tree.probability[node] = tail_from_moments(tree.moments[node], goal.count, goal.method)


@kernel
def need_parents(parent: Ints, chosen: Bools) -> None:
    """Leave a node chosen only if all its prefixes are."""
    for node in range(len(parent)):
        chosen[node] &= parent[node] == NONE or chosen[parent[node]]


@kernel
def _measure(parent: Ints, lengths: Ints) -> None:
    for node in range(len(parent)):
        lengths[node] = 1 if parent[node] == NONE else lengths[parent[node]] + 1


@kernel
def _gather(
    tree: Columns,
    nodes: Longs,
    row_of_node: Ints,
    parent: Ints,
    item: Ints,
    joined: Bools,
    length: Ints,
    support: Longs,
) -> None:
    for row, node in enumerate(nodes):
        row_of_node[node] = row
        parent[row], length[row] = NONE, 1
        if tree.parent[node] != NONE:
            parent[row] = row_of_node[tree.parent[node]]
            length[row] += length[parent[row]]
        item[row], joined[row] = tree.key[node] >> 1, tree.key[node] & JOINED
        support[row] = tree.support[node]
