"""Event logs whose columns have types: Parquet files, and pandas and polars frames."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import polars as pl

from everspan.engine.sequences import Batch
from everspan.errors import InvalidData, InvalidOptions
from everspan.formats.logs.columns import Columns, choose_columns
from everspan.formats.logs.events import log_to_batch
from everspan.formats.logs.labels import labels_type
from everspan.formats.logs.log import Log
from everspan.formats.options import ReadOptions
from everspan.formats.record_types import is_event
from everspan.formats.source import check_size

_HEAD_ROWS = 20
_LEAST_CELL_BYTES = 4
_OBJECTS = ("mixed", "mixed-integer", "unknown-array", "interval", "period", "complex")
"""The kinds of pandas column that polars has no type for."""


def read_frame(frame: Any, options: ReadOptions) -> Batch:
    """Integer ids and items stay integers. Errors count rows from 0, as both libraries do."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        columns = _choose(*_head(frame.lazy()), options)
        chosen = frame.lazy().select(**{role: pl.nth(n) for role, n in columns.items()}).collect()
    else:
        chosen = _from_pandas(frame, options)
    return log_to_batch(Log(chosen, lambda row: f"row {row}", options))


def read_parquet(data: bytes, options: ReadOptions, max_bytes: int | None) -> Batch:
    with _parquet(data, max_bytes) as frame:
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
def _parquet(data: bytes, max_bytes: int | None = None) -> Iterator[pl.LazyFrame]:
    try:
        if max_bytes is not None:
            check_size(_decompressed_size(data), max_bytes)
        yield pl.scan_parquet(data)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InvalidData("the file is not Parquet, or is damaged or cut short") from None


def _decompressed_size(data: bytes) -> int:
    """As the footer states it. polars does not tell, and decompresses a page whole."""
    from pyarrow import ArrowException, BufferReader, parquet

    try:
        footer = parquet.read_metadata(BufferReader(data))
    except (ArrowException, UnicodeError) as error:
        raise OSError from error
    groups = map(footer.row_group, range(footer.num_row_groups))
    return sum(
        group.column(n).total_uncompressed_size
        for group in groups
        for n in range(group.num_columns)
    )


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


def _from_pandas(frame: Any, options: ReadOptions) -> pl.DataFrame:
    for role, number in options.columns.items():
        is_label = isinstance(number, int) and number in frame.columns.to_list()
        if is_label and frame.columns.to_list().index(number) != int(number) - 1:
            raise InvalidOptions(
                f"{role}_column: {number} could be a column's label, or its number from 1; "
                "give the columns names"
            )
    if frame.index.names == [None] and frame.index.dtype.kind == "M":
        frame = frame.rename_axis("index")
    if named := [name for name in frame.index.names if name and name not in frame.columns]:
        # After the columns, so that those keep their numbers.
        frame = frame.assign(**{str(name): frame.index.get_level_values(name) for name in named})
    rows = [list(map(str, row)) for row in frame.head(_HEAD_ROWS).itertuples(index=False)]
    columns = _choose(list(map(str, frame.columns)), rows, options)
    return pl.DataFrame({role: _series(frame.iloc[:, n], role) for role, n in columns.items()})


def _series(cells: Any, role: str) -> pl.Series:
    """Text, numbers and dates keep their type. Other objects, such as UUIDs, become their text."""
    from pandas.api.types import infer_dtype

    values = cells.cat.categories if cells.dtype == "category" else cells
    kind = infer_dtype(values)
    if kind == "period" and role == "time":
        return _series(cells.astype(values.dtype).dt.start_time, role)
    if kind not in _OBJECTS:
        # Python's integers have no bound.
        with suppress(TypeError, ValueError, OverflowError):
            return pl.from_pandas(cells.to_frame("cells")).to_series()
    if any(map(is_event, set(map(type, values)))):
        raise InvalidData(f"the {role} column holds collections; give a row for each (see explode)")
    texts = cells.astype(object).map(str).to_numpy(object, copy=True)
    texts[cells.isna().to_numpy()] = None
    return pl.Series(texts.tolist(), dtype=pl.String)
