"""What comes next: the children of a pattern, and the likeliest items after a history."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from everspan.engine.arrays import Floats, Ints
from everspan.engine.queries.children import ROOT
from everspan.engine.queries.corpus import Corpus
from everspan.engine.queries.index import PatternIndex
from everspan.engine.queries.notation import Events, item_text, pattern_text
from everspan.engine.queries.order import Column, first_rows
from everspan.engine.queries.parts import extensions
from everspan.engine.queries.patterns import describe
from everspan.engine.queries.selection import Listing, Selection
from everspan.engine.queries.spelling import patterns_of
from everspan.engine.sequences import Batch
from everspan.engine.table import PatternTable
from everspan.errors import InvalidOptions
from everspan.options import TIME_CONSTRAINTS, MiningOptions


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

    def __init__(self, index: PatternIndex, history: Batch) -> None:
        """`history` is one record of certain data."""
        self._table = table = index.table
        now = float(history.records.time.max()) if len(history.records.time) else 0.0
        nodes, recency = extensions(index, _as_seen(history, index.options), now)
        confidence = np.empty(len(recency))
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


def _as_seen(history: Batch, options: MiningOptions) -> Corpus:
    """A history without times is taken as one session. One event has no intervals to limit."""
    ignored = ["window_duration", "window_sequences"]
    if not history.time_kind:
        ignored += ["session_gap", *TIME_CONSTRAINTS]
        limit = next((name for name in TIME_CONSTRAINTS if getattr(options, name) is not None), "")
        if limit and history.records.event.any():
            raise InvalidOptions(f"times: the miner has {limit}, so give the time of each event")
    options = options.model_copy(update=dict.fromkeys(ignored) | {"method": "exact"})
    try:
        return Corpus.of_batch(history, options)
    except InvalidOptions:
        kind = "numbers" if history.time_kind == "date" else "dates"
        raise InvalidOptions(f"times: give {kind}, as in the miner's data") from None
