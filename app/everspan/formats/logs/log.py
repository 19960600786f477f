"""An event log whose columns are known, on its way to becoming a batch."""

from collections.abc import Callable
from typing import NamedTuple, NoReturn

import polars as pl

from everspan.errors import InvalidData
from everspan.formats.options import ReadOptions
from everspan.formats.source import quoted


class Log(NamedTuple):
    frame: pl.DataFrame
    """A column for each role."""
    where: Callable[[int], str]
    """Names a row as its author would: by its line in a file."""
    options: ReadOptions
    delimiter: str | None = None
    """That of a text file."""

    def refuse_any(self, bad: pl.Series, fault: str, cells: pl.Series | None = None) -> None:
        if bad.any():
            self.refuse(bad.arg_true()[0], fault, cells)

    def refuse(self, row: int, fault: str, cells: pl.Series | None = None) -> NoReturn:
        """Refuse the log. With `cells`, the fault is said of the row's cell."""
        if cells is not None:
            cell = cells.slice(row, 1).cast(pl.String).item()
            fault = f"the {cells.name} {quoted(cell) + ' ' + fault if cell else 'is missing'}"
        raise InvalidData(f"{self.where(row)}: {fault}")


def apply(cells: pl.Series, expression: pl.Expr) -> pl.Series:
    """An expression of `pl.first()`, worked out on all cores."""
    return cells.to_frame().lazy().select(expression).collect(engine="streaming").to_series()
