"""How one result differs from an earlier one."""

from dataclasses import dataclass, replace
from functools import partial
from typing import get_args

import numpy as np

from everspan.engine.arrays import Bools, Ints
from everspan.engine.compiler import kernel
from everspan.engine.queries.children import MISSING, ROOT, Children, child
from everspan.engine.queries.index import PatternIndex
from everspan.engine.queries.notation import Events, pattern_text
from everspan.engine.queries.order import TOLERANCE, in_pattern_order
from everspan.engine.queries.selection import Listing, Selection
from everspan.engine.queries.spelling import patterns_of
from everspan.engine.table import PatternTable
from everspan.query_options import ChangeKind, ChangeQuery


@dataclass(slots=True)
class PatternChange:
    """A pattern that is not as it was. A support is null where it is not among the patterns."""

    pattern: Events
    change: ChangeKind
    support: int | float | None
    previous_support: int | float | None
    relative_support: float | None
    previous_relative_support: float | None
    difference: int | float
    """In what is compared, with null taken as 0."""

    def __str__(self) -> str:
        return f"{pattern_text(self.pattern)}  ({self.change}, {self.difference:+g})"


class Changes(Listing[PatternChange]):
    """The patterns that appeared, vanished, rose or fell, the largest difference first."""

    def __init__(
        self,
        new: PatternIndex,
        new_rows: Ints,
        old: PatternTable,
        old_rows: Ints,
        query: ChangeQuery,
    ) -> None:
        self._table, places = _merge(new, old)
        size = len(self._table.parent)
        self._sequences = new.table.sequences, old.sequences
        # A frequent pattern's support is above 0, which can thus stand for "not there".
        self._now = now = np.zeros(size, new.table.support.dtype)
        self._before = before = np.zeros(size, old.support.dtype)
        now[new_rows] = new.table.support[new_rows]
        before[places[old_rows]] = old.support[old_rows]
        if query.by == "support":
            self._difference, tolerance = now - before, TOLERANCE
        else:
            counts = [max(count, 1) for count in self._sequences]
            self._difference = now / counts[0] - before / counts[1]
            # Two shares of whole numbers that differ at all, differ by this much.
            tolerance = 0.5 / (counts[0] * counts[1])
            if new.table.probability is not None:
                tolerance = TOLERANCE / max(counts)
        is_there, was_there = now > 0, before > 0
        stayed = is_there & was_there
        kinds: list[Bools] = [
            is_there & ~was_there,
            was_there & ~is_there,
            stayed & (self._difference > tolerance),
            stayed & (self._difference < -tolerance),
        ]
        by_kind = dict(zip(get_args(ChangeKind), kinds, strict=True))
        self.counts = {kind: int(np.count_nonzero(flags)) for kind, flags in by_kind.items()}
        """How many changes there are of each kind, whichever kind is listed."""
        wanted = by_kind[query.change] if query.change else np.any(kinds, axis=0)
        self._selection = Selection(
            np.flatnonzero(wanted).astype(np.int32),
            [np.abs(self._difference)],
            partial(in_pattern_order, self._table),
        )

    def _describe(self, rows: Ints) -> list[PatternChange]:
        sequences, previous_sequences = self._sequences
        return [
            PatternChange(
                pattern,
                _kind(now, before, difference),
                now or None,
                before or None,
                now / sequences if now else None,
                before / previous_sequences if before else None,
                difference,
            )
            for pattern, now, before, difference in zip(
                patterns_of(self._table, rows),
                self._now[rows].tolist(),
                self._before[rows].tolist(),
                self._difference[rows].tolist(),
                strict=True,
            )
        ]


def _kind(now: float, before: float, difference: float) -> ChangeKind:
    if now and before:
        return "rose" if difference > 0 else "fell"
    return "appeared" if now else "vanished"


def _merge(new: PatternIndex, old: PatternTable) -> tuple[PatternTable, Ints]:
    """The new tree with the nodes that only the old one has, and where each old node is in it.

    Only the shape of the merged tree is of use, not its measures.
    """
    table = new.table
    codes = new.encode(tuple(map(str, old.items)))
    unknown = np.flatnonzero(codes < 0)
    codes[unknown] = len(table.items) + np.arange(len(unknown))
    item = codes[old.item]
    # The spare place at the end stands for the root.
    places = np.full(len(item) + 1, ROOT, np.int32)
    _match(new.children, old.parent, item, old.joined, places)
    gone = np.flatnonzero(places == MISSING)
    places[gone] = len(table.parent) + np.arange(len(gone))
    merged = replace(
        table,
        items=[*table.items, *map(old.items.__getitem__, unknown.tolist())],
        parent=np.append(table.parent, places[old.parent[gone]]),
        item=np.append(table.item, item[gone]),
        joined=np.append(table.joined, old.joined[gone]),
        length=np.append(table.length, old.length[gone]),
    )
    return merged, places


@kernel
def _match(children: Children, parent: Ints, item: Ints, joined: Bools, places: Ints) -> None:
    for node in range(len(parent)):
        places[node] = child(children, places[parent[node]], item[node], joined[node])
