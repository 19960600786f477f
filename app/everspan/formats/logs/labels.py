"""The ids or the items of an event log, as codes."""

from typing import NamedTuple

import numpy as np
import polars as pl

from everspan.engine.arrays import Ints
from everspan.errors import InvalidData
from everspan.formats.logs.log import Log


class Labels(NamedTuple):
    codes: Ints
    """One for each row."""
    values: pl.Series
    """What the codes stand for: distinct, in an order that may depend on the timing of threads."""

    def sorted(self, *first_by: pl.Series) -> "Labels":
        """Renumbered in the order of these keys, and then of their text."""
        keys = pl.DataFrame([*first_by, self.values.cast(pl.String)])
        order = keys.select(pl.arg_sort_by(keys.columns)).to_series()
        code = np.empty(len(order), np.int32)
        code[order.to_numpy()] = np.arange(len(order))
        return Labels(code[self.codes], self.values.gather(order))


def labels_type() -> pl.Categorical:
    """A type that numbers the texts of a column apart from those of any other."""
    return pl.Categorical(pl.Categories.random())


def read_labels(log: Log, role: str) -> Labels:
    cells = log.frame[role]
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        advice = ", a row for each (see explode)" if cells.dtype == pl.List else ""
        raise InvalidData(f"the {role} column holds {cells.dtype}; give text or integers{advice}")
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
        inexact = "is a float too large to tell from its neighbours; give text or integers"
        log.refuse_any(
            cells.abs() >= 2 ** (53 if cells.dtype == pl.Float64 else 24), inexact, cells
        )
        # pandas keeps integers as floats once a column has had a gap.
        if (cells.round() == cells).all():
            cells = cells.cast(pl.Int64)
    log.refuse_any(cells.is_null(), f"the {role} is missing")
    if cells.dtype.is_integer():
        labels = _distinct(cells)
        return labels._replace(values=labels.values.cast(pl.String)) if log.delimiter else labels
    if not isinstance(cells.dtype, pl.Categorical | pl.Enum):
        cells = cells.cast(pl.String).cast(labels_type())
    labels = _distinct(cells)
    typed = labels.values.cast(pl.String)
    texts = typed.str.strip_chars().str.normalize("NFC")
    if (texts == "").any():
        log.refuse_any((texts == "").gather(labels.codes), f"the {role} is missing")
    if (texts == typed).all():
        return Labels(labels.codes, texts)
    merged = _distinct(texts.cast(labels_type()))
    return Labels(merged.codes[labels.codes], merged.values.cast(pl.String))


def _distinct(cells: pl.Series) -> Labels:
    """Number the values of a column of integers or categories."""
    numbers = cells.to_physical()
    if numbers.min() < 0 or numbers.max() > 8 * len(cells):  # type: ignore[operator]
        numbers = numbers.rank("dense")
    keys = numbers.cast(pl.UInt32).to_numpy()
    row_of = np.full(int(keys.max()) + 1, -1, np.int32)
    row_of[keys] = np.arange(len(keys), dtype=np.int32)
    present = row_of >= 0
    code = np.cumsum(present, dtype=np.int32) - np.int32(1)
    return Labels(code[keys], cells.gather(row_of[present]))
