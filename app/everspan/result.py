"""Mined patterns, and the questions that can be put to them."""

from collections.abc import Hashable, Iterable
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from everspan.engine.arrays import Ints
from everspan.engine.data import View
from everspan.engine.queries.changes import Changes
from everspan.engine.queries.continuations import ChildPatterns, NextItems
from everspan.engine.queries.corpus import Corpus
from everspan.engine.queries.evidence import Evidence
from everspan.engine.queries.filters import passing
from everspan.engine.queries.index import PatternIndex
from everspan.engine.queries.kinds import check_kind
from everspan.engine.queries.matrix import incidence
from everspan.engine.queries.notation import PatternLike, parse_pattern
from everspan.engine.queries.order import sort_columns
from everspan.engine.queries.patterns import Pattern, describe
from everspan.engine.queries.rules import Rules
from everspan.engine.queries.selection import SHOWN, Listing, Selection, Sieve
from everspan.engine.table import PatternTable
from everspan.errors import InvalidOptions
from everspan.formats.inputs import as_batch
from everspan.formats.options import ExportFormat
from everspan.options import MiningOptions
from everspan.query_options import ChangeQuery, PatternFilter, RuleQuery, Sort

if TYPE_CHECKING:
    import pandas
    import polars
    from scipy.sparse import csr_matrix


class Result(Listing[Pattern]):
    """Patterns, highest support first. They stay arrays until they are iterated.

    A result never changes: `filter`, `sort` and a slice give new ones that share its arrays.
    Where a method takes a pattern, that is a list of events, each an item or a list of items.
    """

    def __init__(
        self,
        table: PatternTable,
        options: MiningOptions,
        view: View | None = None,
        threads: int | None = None,
    ) -> None:
        """`view` is what was mined, and must not change."""
        self.table = table
        self.options = options
        self.window = view.window if view else None
        """The part of the data that was mined, if the options set a window."""
        self._view = view
        self._index = index = PatternIndex(table, options, threads)
        columns = sort_columns(table, "support")
        self._selection = Selection(table.rows, columns, index.in_pattern_order)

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

    def __contains__(self, pattern: Any) -> bool:
        return self.get(pattern) is not None

    def __repr__(self) -> str:
        from everspan.formats.display import as_text

        return as_text(self.table, self._selection.first(SHOWN), len(self))

    def _repr_html_(self) -> str:
        from everspan.formats.display import as_html

        return as_html(self.table, self._selection.first(SHOWN), len(self))

    def filter(self, **filters: Any) -> Self:
        """The patterns that pass all these filters, which are the fields of `PatternFilter`."""
        wanted = PatternFilter.parse(**filters)
        check_kind(wanted.kind, self.options)
        rows = passing(self._index, self._selection.unsorted, wanted)
        unchanged = rows is self._selection.unsorted
        found = self if unchanged else self._with(rows, self._selection.columns)
        if wanted.kind == "all":
            return found
        return self._selecting(Sieve(found._selection, partial(self._index.of_kind, wanted.kind)))

    def sort(self, by: Sort) -> Self:
        """Highest `support`, `length` or `probability` first, or in `pattern` order."""
        return self._with(self._selection.unsorted, sort_columns(self.table, by))

    def get(self, pattern: PatternLike) -> Pattern | None:
        """This pattern with its support, or None if it is not among these."""
        node = self._index.find(parse_pattern(pattern))
        if node < 0 or node not in self._selection:
            return None
        return self._describe(np.array([node], np.int32))[0]

    def rules(self, **query: Any) -> Rules:
        """These patterns split into prefix and rest. Takes the fields of `RuleQuery`."""
        return Rules(self._index, self._selection.unsorted, RuleQuery.parse(**query))

    def children(self, pattern: PatternLike = ()) -> ChildPatterns:
        """The frequent patterns that are this one and one more item, whatever the filters."""
        return ChildPatterns(self._index, self._index.find_once(parse_pattern(pattern)))

    def next_items(self, history: PatternLike, times: Iterable[Any] | None = None) -> NextItems:
        """The likeliest items after these events, by all frequent patterns.

        `times` has one for each event. A miner with limits in time needs them.
        """
        record = {"id": "history", "events": parse_pattern(history), "times": times}
        return NextItems(self._index, as_batch([record]))

    def changes(self, since: "Result", **query: Any) -> Changes:
        """How these patterns differ from earlier ones. Takes the fields of `ChangeQuery`."""
        if not isinstance(since, Result):
            raise InvalidOptions("since: give an earlier result, as patterns() returned it")
        rows, earlier_rows = self._selection.unsorted, since._selection.unsorted
        return Changes(self._index, rows, since.table, earlier_rows, ChangeQuery.parse(**query))

    def evidence(self, pattern: PatternLike) -> Evidence:
        """What the mined data says about any pattern, frequent or not."""
        return Evidence(self._corpus(), parse_pattern(pattern), self.min_count)

    def to_matrix(self, data: Any = None, **reading: Any) -> "csr_matrix":
        """A row per sequence and a column per pattern: the probability that it contains it.

        The sequences are those that were mined, or other `data` such as a test set. That is seen
        through the same view and constraints, but for the windows. The keywords name the columns
        of a data frame.
        """
        corpus = self._corpus(data, **reading)
        return incidence(corpus, self.table, self.rows, self._index.threads)

    def sequence_ids(self, data: Any = None, **reading: Any) -> list[Hashable]:
        """The id of each row of `to_matrix`: the order in which their last records came."""
        corpus = self._corpus(data, **reading)
        return corpus.ids(corpus.order)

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

    def _describe(self, rows: Ints) -> list[Pattern]:
        return describe(self.table, rows)

    def _corpus(self, data: Any = None, **reading: Any) -> Corpus:
        if data is None:
            if self._view is None:
                raise InvalidOptions("this result was made without its data")
            return Corpus(self._view)
        batch = as_batch(data, **reading)
        options = self.options.model_copy(
            update={"window_duration": None, "window_sequences": None}
        )
        return Corpus.of_batch(batch, options)
