"""Event logs whose columns have types: Parquet files, and pandas and polars frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from everspan.engine.sequences import Batch
from everspan.errors import InvalidData
from everspan.formats.logs.columns import Columns, choose_columns
from everspan.formats.logs.events import log_to_batch
from everspan.formats.logs.labels import labels_type
from everspan.formats.logs.log import Log
from everspan.formats.options import ReadOptions
from everspan.formats.source import check_size

_HEAD_ROWS = 20
_LEAST_CELL_BYTES = 4


def read_frame(frame: Any, options: ReadOptions) -> Batch:
    """Integer ids and items stay integers. Errors count rows from 0, as both libraries do."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        columns = _choose(*_head(frame.lazy()), options)
        chosen = frame.lazy().select(**{role: pl.nth(n) for role, n in columns.items()}).collect()
    else:
        if named := [name for name in frame.index.names if name and name not in frame.columns]:
            frame = frame.reset_index(named)
        rows = [list(map(str, row)) for row in frame.head(_HEAD_ROWS).itertuples(index=False)]
        columns = _choose(list(map(str, frame.columns)), rows, options)
        chosen = pl.DataFrame({role: _from_pandas(frame.iloc[:, n]) for role, n in columns.items()})
    return log_to_batch(Log(chosen, lambda row: f"row {row}", options))


def read_parquet(data: bytes, options: ReadOptions, max_bytes: int | None) -> Batch:
    with _parquet(data) as frame:
        columns = _choose(*_head(frame), options)
        count = frame.select(pl.len()).collect().item()
        # A few bytes of Parquet can stand for billions of equal rows.
        check_size(count * len(columns) * _LEAST_CELL_BYTES, max_bytes)
        if not count:
            raise InvalidData("the file has column names, but no rows")
        types = frame.collect_schema().dtypes()
        roles = {role: pl.nth(column) for role, column in columns.items()}
        for role in "id", "item":
            if types[columns[role]] == pl.String:
                roles[role] = roles[role].cast(labels_type())
        chosen = frame.select(**roles).collect(engine="streaming")
    check_size(int(chosen.estimated_size()), max_bytes)
    return log_to_batch(Log(chosen, lambda row: f"row {row + 1}", options))


def parquet_head(data: bytes) -> tuple[list[str], list[list[str]]]:
    with _parquet(data) as frame:
        return _head(frame)


@contextmanager
def _parquet(data: bytes) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(data)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InvalidData("the file is not Parquet, or is damaged or cut short") from None


def _head(frame: pl.LazyFrame) -> tuple[list[str], list[list[str]]]:
    """The column names, and the first rows as text."""
    head = frame.head(_HEAD_ROWS).collect()
    texts = [
        pl.repeat(str(cells.dtype), len(cells), eager=True)
        if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration)
        else cells.cast(pl.String).fill_null("")
        for cells in head
    ]
    return head.columns, [list(row) for row in zip(*texts, strict=True)]


def _choose(names: list[str], rows: list[list[str]], options: ReadOptions) -> Columns:
    return choose_columns(names, len(names), rows, options)


def _from_pandas(cells: Any) -> pl.Series:
    try:
        return pl.from_pandas(cells.to_frame("cells")).to_series()
    except (ImportError, TypeError, ValueError, OverflowError):
        # Python objects of mixed types, or pandas without pyarrow.
        texts = cells.astype(str).to_numpy(object, copy=True)
        texts[cells.isna().to_numpy()] = None
        return pl.Series(texts.tolist(), dtype=pl.String)
