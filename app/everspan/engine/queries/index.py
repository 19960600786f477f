"""A table, with what queries work out from it once and then share."""

from functools import cached_property

import numpy as np

from everspan.engine.arrays import Bools, Ints
from everspan.engine.frequency import need_parents
from everspan.engine.queries.children import Children, descend, index_children, scan_for
from everspan.engine.queries.kinds import Kinds, classify
from everspan.engine.queries.notation import TextEvents
from everspan.engine.queries.order import in_pattern_order
from everspan.engine.search.crew import Threads
from everspan.engine.table import PatternTable
from everspan.options import Kind, MiningOptions

_FEW = 8
"""Under one in this many results may all lie near the top of the tree."""


class PatternIndex:
    """Each part is built when a query first needs it."""

    def __init__(self, table: PatternTable, options: MiningOptions, threads: int | None = None):
        self.table = table
        self.options = options
        self.threads = Threads(threads)
        self._classified: tuple[float, Kinds] | None = None
        """The least support from which kinds are known, and those kinds."""

    @cached_property
    def codes(self) -> dict[str, int]:
        items = self.table.items
        return dict(zip(map(str, items), range(len(items)), strict=False))

    @cached_property
    def children(self) -> Children:
        return index_children(self.table.parent, self.table.item, self.table.joined)

    def of_kind(self, kind: Kind, nodes: Ints) -> Ints:
        """Those of these results that are of a kind, in the order given.

        Only a pattern of equal support keeps another from being closed or a generator, so that
        can be told from the top of the tree. Any frequent pattern can keep one from being maximal.
        """
        is_few = kind != "maximal" and 0 < len(nodes) < len(self.table.rows) // _FEW
        kinds = self._kinds_from(self.table.support[nodes].min() if is_few else 0)
        return nodes.compress(kinds.test(kind, nodes))

    def _kinds_from(self, support: float) -> Kinds:
        classified = self._classified
        if classified is None or classified[0] > support:
            # An expected support can be a rounding error above that of its equal or its prefix.
            chosen = self.table.support >= round(support) - 1
            if 2 * np.count_nonzero(chosen) > len(chosen):
                support, nodes = 0, np.arange(len(chosen), dtype=np.int32)
            else:
                need_parents(self.table.parent, chosen)
                nodes = np.flatnonzero(chosen).astype(np.int32)
            kinds = classify(self.table, nodes, self.options, self.threads)
            classified = self._classified = support, kinds
        return classified[1]

    def in_pattern_order(self, nodes: Ints, count: int) -> Ints:
        return in_pattern_order(self.table, nodes, count)

    def encode(self, texts: tuple[str, ...]) -> Ints:
        """An item that the table does not know gets a code that no node has."""
        return np.array([self.codes.get(text, -1) for text in texts], np.int32)

    def find(self, pattern: TextEvents) -> int:
        """The node of a pattern: `ROOT` for the empty one, or `MISSING`."""
        return descend(self.children, *self._spell(pattern))

    def find_once(self, pattern: TextEvents) -> int:
        """As `find`, for a query that reads the whole table anyway and needs no `children`."""
        items, joins = self._spell(pattern)
        keys = np.add(2 * self.table.item, self.table.joined, dtype=np.int32)
        return scan_for(self.table.parent, keys, 2 * items + joins)

    def _spell(self, pattern: TextEvents) -> tuple[Ints, Bools]:
        items = self.encode(tuple(text for event in pattern for text in event))
        joins = np.array([place > 0 for event in pattern for place in range(len(event))], np.bool_)
        return items, joins
