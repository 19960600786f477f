"""Patterns as data frames, in which a pattern is a list of lists of text."""

from typing import IO, Any

import numpy as np
import polars as pl

from everspan.engine.arrays import Ints, Longs
from everspan.engine.queries.spelling import patterns_of, spell
from everspan.engine.table import PatternTable
from everspan.formats.exports.measures import measures


def to_polars(table: PatternTable, rows: Ints) -> pl.DataFrame:
    return _frame(table, _texts(table), rows)


def to_pandas(table: PatternTable, rows: Ints) -> Any:
    """Patterns are tuples here, as in iteration, so that pandas can compare, group and join."""
    try:
        import pandas
    except ImportError:
        raise ImportError("to_pandas() needs pandas: pip install 'everspan[pandas]'") from None
    patterns = np.fromiter(patterns_of(table, rows), object, len(rows))
    return pandas.DataFrame({"pattern": patterns, **measures(table, rows)})


def sink_parquet(table: PatternTable, rows: Ints, file: IO[bytes]) -> None:
    """Write Parquet a part at a time."""
    texts = _texts(table)
    pl.LazyFrame({"row": rows}).map_batches(
        lambda part: _frame(table, texts, part["row"].to_numpy(writable=True)),
        schema=_frame(table, texts, rows[:0]).schema,
        streamable=True,
    ).sink_parquet(file)


def _texts(table: PatternTable) -> pl.Series:
    return pl.Series("pattern", list(map(str, table.items)), pl.String)


def _frame(table: PatternTable, texts: pl.Series, rows: Ints) -> pl.DataFrame:
    codes, event_starts, pattern_starts = spell(table, rows)
    patterns = _lists(_lists(texts.gather(codes), event_starts), pattern_starts)
    return pl.DataFrame({"pattern": patterns, **measures(table, rows)})


def _lists(values: pl.Series, starts: Longs) -> pl.Series:
    """The values, cut into lists of which none is empty."""
    count = len(starts) - 1
    if not count:
        return pl.Series(values.name, [], pl.List(values.dtype))
    if count == len(values) and values.dtype == pl.String:
        return values.reshape((count, 1)).arr.to_list()
    number = pl.Series("list", np.arange(count, dtype=np.uint32).repeat(np.diff(starts)))
    frame = pl.DataFrame([number.set_sorted(), values])
    return frame.group_by("list", maintain_order=True).agg(values.name)[values.name]
