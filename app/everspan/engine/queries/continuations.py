"""What comes next: the children of a pattern, and the likeliest items after a history."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from everspan.engine.arrays import Bools, Floats, Ints, Longs
from everspan.engine.compiler import inlined, kernel
from everspan.engine.queries.children import ROOT
from everspan.engine.queries.index import PatternIndex
from everspan.engine.queries.notation import Events, TextEvents, item_text, pattern_text
from everspan.engine.queries.order import Column, first_rows
from everspan.engine.queries.patterns import describe
from everspan.engine.queries.selection import Listing, Selection
from everspan.engine.queries.spelling import patterns_of
from everspan.engine.table import PatternTable
from everspan.options import MiningOptions

HISTORY_EVENTS = 62
"""How far back a history is looked at: its events and the next one are the bits of a word."""


@dataclass(slots=True)
class Child:
    """A frequent pattern that is one item longer than its parent."""

    pattern: Events
    item: Hashable
    joined: bool
    """Whether the item joins the parent's last event, rather than starting a new one."""
    support: int | float
    relative_support: float
    probability: float
    confidence: float
    """Its support over its parent's."""
    children: int
    """How many children it has itself."""

    def __str__(self) -> str:
        return f"{pattern_text(self.pattern)}  (confidence {self.confidence:.2f})"


@dataclass(slots=True)
class NextItem:
    """An item that may follow a history."""

    item: Hashable
    after: Events
    """The part of the history that this rests on. Empty if the item is merely common."""
    support: int | float
    """Of `after` followed by the item."""
    confidence: float
    """The share of the sequences with `after` in which the item follows."""

    def __str__(self) -> str:
        basis = f" after {pattern_text(self.after)}" if self.after else ""
        return f"{item_text(self.item)}  (confidence {self.confidence:.2f}{basis})"


class ChildPatterns(Listing[Child]):
    """The children of a node, highest support first."""

    def __init__(self, index: PatternIndex, node: int) -> None:
        self._table = table = index.table
        self.parent_support: int | float | None = table.sequences if node == ROOT else None
        """None if the parent is not frequent."""
        if node >= 0:
            self.parent_support = table.support[node].item()
        nodes = np.flatnonzero(table.parent == node).astype(np.int32)
        self._selection = Selection(nodes, [table.support], index.in_pattern_order)

    def _describe(self, rows: Ints) -> list[Child]:
        table = self._table
        # The spare place at the end stands for the root.
        is_listed = np.zeros(len(table.parent) + 1, np.bool_)
        is_listed[rows] = True
        counts = np.bincount(table.parent[is_listed.take(table.parent)], minlength=len(is_listed))
        return [
            Child(
                found.pattern,
                found.pattern[-1][-1],
                len(found.pattern[-1]) > 1,
                found.support,
                found.relative_support,
                found.probability,
                confidence,
                count,
            )
            for found, confidence, count in zip(
                describe(table, rows),
                _confidence(table, rows).tolist(),
                counts[rows].tolist(),
                strict=True,
            )
        ]


class NextItems(Listing[NextItem]):
    """Each item by the best frequent pattern that is a part of the history followed by it.

    A part that ends later is better, then a longer one, then one with a higher confidence. So
    the list starts with what the whole history suggests, and backs off to what is merely common.
    """

    def __init__(self, index: PatternIndex, history: TextEvents) -> None:
        self._table = table = index.table
        events = _as_seen(history, index.options)
        # The spare place at the end takes the bits of unknown items.
        item_events = np.zeros(len(table.items) + 1, np.int64)
        for position, event in enumerate(events):
            item_events[index.encode(event)] |= 1 << position
        ends = np.empty(len(table.parent) + 1, np.int64)
        max_gap = min(index.options.max_gap or HISTORY_EVENTS, HISTORY_EVENTS)
        recency = np.zeros(len(table.parent), np.int32)
        _follow(
            table.parent, table.item, table.joined, item_events, len(events), max_gap, ends, recency
        )
        nodes = np.flatnonzero(recency).astype(np.int32)
        confidence = np.zeros(len(recency))
        confidence[nodes] = _confidence(table, nodes)
        columns: list[Column] = [recency, table.length, confidence, table.support]
        nodes = first_rows(nodes, columns, len(nodes), index.in_pattern_order)
        _, best = np.unique(table.item[nodes], return_index=True)
        self._selection = Selection(nodes[np.sort(best)], None, index.in_pattern_order)

    def _describe(self, rows: Ints) -> list[NextItem]:
        table = self._table
        return [
            NextItem(pattern[-1][0], pattern[:-1], support, confidence)
            for pattern, support, confidence in zip(
                patterns_of(table, rows),
                table.support[rows].tolist(),
                _confidence(table, rows).tolist(),
                strict=True,
            )
        ]


def _confidence(table: PatternTable, nodes: Ints) -> Floats:
    parents = table.parent[nodes]
    before = np.where(parents == ROOT, table.sequences, table.support[parents])
    return np.minimum(1.0, table.support[nodes] / before)


def _as_seen(history: TextEvents, options: MiningOptions) -> TextEvents:
    """The events of the history as the miner would see them, that can bear on the next one."""
    kept = (tuple(item for item in event if item not in options.exclude) for event in history)
    events = [event for event in kept if event]
    if options.collapse_repeats:
        events = [event for event, _ in groupby(events)]
    reach = HISTORY_EVENTS if options.max_span is None else min(options.max_span, HISTORY_EVENTS)
    return tuple(events[max(0, len(events) - reach) :])


@kernel
def _follow(
    parent: Ints,
    item: Ints,
    joined: Bools,
    item_events: Longs,
    next_event: int,
    max_gap: int,
    ends: Longs,
    recency: Ints,
) -> None:
    """`ends[node + 1]` gets a bit for each event of the history at which the pattern can end.

    A pattern whose last item could be the next event gets a `recency`: 1 if it has no prefix,
    and more the later its prefix ends.
    """
    for node in range(len(parent)):
        if parent[node] == ROOT:
            ends[node + 1], recency[node] = item_events[item[node]], 1
            continue
        before = ends[parent[node] + 1]
        if before and not joined[node]:
            reachable = _within_gap(before, max_gap)
            if reachable >> next_event & 1:
                recency[node] = 1
                while before:
                    recency[node] += 1
                    before >>= 1
            before = reachable
        ends[node + 1] = before & item_events[item[node]]


@inlined
def _within_gap(events: int, max_gap: int) -> int:
    reachable, covered = events << 1, 1
    while covered < max_gap:
        shift = min(covered, max_gap - covered)
        reachable |= reachable << shift
        covered += shift
    return reachable
