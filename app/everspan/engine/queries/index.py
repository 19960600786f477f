"""A table, with what queries work out from it once and then share."""

from functools import cached_property

import numpy as np

from everspan.engine.arrays import Bools, Ints
from everspan.engine.queries.children import Children, descend, index_children, scan_for
from everspan.engine.queries.kinds import classify
from everspan.engine.queries.notation import TextEvents
from everspan.engine.queries.order import in_pattern_order
from everspan.engine.search.crew import Threads
from everspan.engine.table import PatternTable
from everspan.options import Kind, MiningOptions


class PatternIndex:
    """Each part is built when a query first needs it."""

    def __init__(self, table: PatternTable, options: MiningOptions, threads: int | None = None):
        self.table = table
        self.options = options
        self.threads = Threads(threads)

    @cached_property
    def codes(self) -> dict[str, int]:
        items = self.table.items
        return dict(zip(map(str, items), range(len(items)), strict=False))

    @cached_property
    def children(self) -> Children:
        return index_children(self.table)

    @cached_property
    def kinds(self) -> dict[Kind, Bools]:
        return classify(self.table, self.children, self.options, self.threads)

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
