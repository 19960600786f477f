"""Mined patterns, and the questions that can be put to them."""

import copy
from collections.abc import Iterator, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np

from everspan.engine.arrays import Ints
from everspan.engine.queries.filters import PatternFilter, select
from everspan.engine.queries.index import PatternIndex
from everspan.engine.queries.order import Sort, sort_columns
from everspan.engine.queries.patterns import Pattern, describe
from everspan.engine.queries.selection import Selection
from everspan.engine.table import PatternTable
from everspan.formats.options import ExportFormat
from everspan.options import MiningOptions

if TYPE_CHECKING:
    import pandas
    import polars

    from everspan.engine.data import View

_SHOWN = 20
_CHUNK = 4096


class Result(Sequence[Pattern]):
    """Patterns, highest support first. They stay arrays until they are iterated.

    A result never changes: `filter`, `sort` and a slice give new ones that share its arrays.
    """

    def __init__(
        self, table: PatternTable, options: MiningOptions, view: "View | None" = None
    ) -> None:
        self.table = table
        self.options = options
        self.window = view.window if view else None
        """The part of the data that was mined, if the options set a window."""
        self._index = PatternIndex(table, options)
        self._selection = Selection(table, table.rows, sort_columns(table, "support"))

    @property
    def sequences(self) -> int:
        """The number of sequences that were mined."""
        return self.table.sequences

    @property
    def min_count(self) -> int:
        """The threshold, as a number of sequences."""
        return self.table.min_count

    @property
    def method(self) -> str:
        """How the probabilities were worked out."""
        return self.options.method

    @property
    def rows(self) -> Ints:
        """The nodes of `table` that these patterns are, in order."""
        return self._selection.first(len(self))

    def __len__(self) -> int:
        return len(self._selection)

    @overload
    def __getitem__(self, place: int) -> Pattern: ...
    @overload
    def __getitem__(self, place: slice) -> Self: ...
    def __getitem__(self, place: int | slice) -> Pattern | Self:
        if isinstance(place, slice):
            places = range(len(self))[place]
            head = self._selection.first(max(places[0], places[-1]) + 1 if places else 0)
            rows = head[np.arange(places.start, places.stop, places.step)]
            return self._with(Selection(self.table, rows, None))
        place = range(len(self))[place]
        return describe(self.table, self._selection.first(place + 1)[place:])[0]

    def __iter__(self) -> Iterator[Pattern]:
        yield from describe(self.table, self._selection.first(_CHUNK))
        for start in range(_CHUNK, len(self), _CHUNK):
            yield from describe(self.table, self.rows[start : start + _CHUNK])

    def __repr__(self) -> str:
        from everspan.formats.display import as_text

        return as_text(self.table, self._selection.first(_SHOWN), len(self))

    def _repr_html_(self) -> str:
        from everspan.formats.display import as_html

        return as_html(self.table, self._selection.first(_SHOWN), len(self))

    def filter(self, **filters: Any) -> Self:
        """The patterns that pass all these filters, which are the fields of `PatternFilter`."""
        wanted = PatternFilter.parse(**filters)
        rows = select(self._index, self._selection.unsorted, wanted)
        if rows is self._selection.unsorted:
            return self
        return self._with(Selection(self.table, rows, self._selection.columns))

    def sort(self, by: Sort) -> Self:
        """Highest `support`, `length` or `probability` first, or in `pattern` order."""
        columns = sort_columns(self.table, by)
        return self._with(Selection(self.table, self._selection.unsorted, columns))

    def to_polars(self) -> "polars.DataFrame":
        from everspan.formats.pattern_frames import to_polars

        return to_polars(self.table, self.rows)

    def to_pandas(self) -> "pandas.DataFrame":
        from everspan.formats.pattern_frames import to_pandas

        return to_pandas(self.table, self.rows)

    def write(self, path: str | PathLike[str], format: ExportFormat | None = None) -> None:
        """Save the patterns to a file, by default in the format that its name ends with."""
        from everspan.formats.exports import write

        write(self.table, self.rows, path, format)

    def _with(self, selection: Selection) -> Self:
        result = copy.copy(self)
        result._selection = selection
        return result
