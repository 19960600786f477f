"""Some of a table's rows in some order, worked out no further than a reader goes."""

from collections.abc import Sequence

import numpy as np

from everspan.engine.arrays import Ints
from everspan.engine.queries.order import Column, first_rows
from everspan.engine.table import PatternTable

_LONGEST_HEAD = 10_000
"""A reader who goes further than this is likely to read everything."""


class Selection:
    def __init__(self, table: PatternTable, rows: Ints, columns: Sequence[Column] | None) -> None:
        """The rows are to be sorted by `columns` or, where that is None, are in order already."""
        self._table = table
        self.unsorted = rows
        self.columns = columns
        self._head = np.empty(0, np.int32)

    def __len__(self) -> int:
        return len(self.unsorted)

    def first(self, count: int) -> Ints:
        if self.columns is None:
            return self.unsorted[:count]
        head = self._head
        if len(head) < min(count, len(self)):
            wanted = len(self) if count > _LONGEST_HEAD else max(count, 4 * len(head))
            head = self._head = first_rows(self._table, self.unsorted, self.columns, wanted)
        return head[:count]
