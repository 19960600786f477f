"""What comes next: the children of a pattern, and the likeliest items after a history."""

import math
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

_WORD_EVENTS = 53
"""A history is read this many events at a time, as the bits of a number that a float can hold."""
_NOWHERE = -1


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
        max_gap = min(index.options.max_gap or len(events), len(events))
        last_end = _last_ends(index, events, max_gap)
        recency = last_end.take(table.parent)
        is_near = recency >= len(events) - max_gap
        nodes = np.flatnonzero((is_near & ~table.joined) | (table.parent == ROOT)).astype(np.int32)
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
    reach = len(events) if options.max_span is None else options.max_span
    return tuple(events[max(0, len(events) - reach) :])


def _last_ends(index: PatternIndex, events: TextEvents, max_gap: int) -> Ints:
    """By node, the last event at which its pattern can end, or `_NOWHERE`."""
    table = index.table
    # The spare places at the end stand for the root, and take the bits of unknown items.
    last_end = np.full(len(table.parent) + 1, _NOWHERE, np.int32)
    item_events = np.zeros(len(table.items) + 1, np.int64)
    ends = np.empty(len(table.parent), np.int64)
    for first in range(0, len(events), _WORD_EVENTS):
        codes = [index.encode(event) for event in events[first : first + _WORD_EVENTS]]
        for place, event in enumerate(codes):
            item_events[event] |= 1 << place
        _follow(table.parent, table.item, table.joined, item_events, first, max_gap, ends, last_end)
        item_events[np.concatenate(codes)] = 0
    return last_end


@kernel
def _follow(
    parent: Ints,
    item: Ints,
    joined: Bools,
    item_events: Longs,
    first: int,
    max_gap: int,
    ends: Longs,
    last_end: Ints,
) -> None:
    """`ends` gets a bit for each of the events from `first` on at which a pattern can end."""
    for node in range(len(parent)):
        prefix, found = parent[node], item_events[item[node]]
        if found and joined[node]:
            found &= ends[prefix]
        elif found and prefix != ROOT:
            reachable = _within_gap(ends[prefix], min(max_gap, _WORD_EVENTS))
            if last_end[prefix] != _NOWHERE:
                in_reach = last_end[prefix] + max_gap + 1 - first
                reachable |= (1 << min(max(in_reach, 0), _WORD_EVENTS)) - 1
            found &= reachable
        ends[node] = found
    for node in range(len(parent)):
        if ends[node]:
            last_end[node] = first + math.frexp(float(ends[node]))[1] - 1


@inlined
def _within_gap(events: int, max_gap: int) -> int:
    reachable, covered = events << 1, 1
    while events and covered < max_gap:
        shift = min(covered, max_gap - covered)
        reachable |= reachable << shift
        covered += shift
    return reachable
