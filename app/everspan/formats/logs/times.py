"""The time column of an event log, as numbers: microseconds since 1970 where it holds dates."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from everspan.engine.arrays import Ints
from everspan.engine.data.checks import opens_group
from everspan.engine.sequences import Sequences
from everspan.errors import InvalidData, InvalidOptions
from everspan.formats.logs.columns import MIDNIGHT
from everspan.formats.logs.log import Log, apply
from everspan.formats.logs.numbers import parse_numbers
from everspan.formats.logs.spellings import DateOrder, Spelling, orders_of, spelling_of
from everspan.formats.record_times import EXACT, TOO_LARGE, check_apart
from everspan.options import TimeKind

_MOST_SPELLINGS = 24
_SAMPLE_ROWS = 2000
_NUMBER = re.compile(r"[-+]?[0-9.,'\u2019\s]++(?:[eE][-+]?[0-9]+)?")
_OUT_OF_RANGE = "is outside the years 1685 to 2254"


class _Dates(NamedTuple):
    time: pl.Series
    """Null where a cell has not been read."""
    bad_row: int | None
    first_rows: dict[Spelling, int]
    """The spellings that were met, and where."""


def parse_times(log: Log) -> tuple[pl.Series, TimeKind]:
    cells = log.frame["time"]
    if "clock" in log.frame:
        day, clock = _as_text(cells), _as_text(log.frame["clock"])
        cells = (
            day.str.strip_chars().str.replace(MIDNIGHT + "$", "") + " " + clock.str.strip_chars()
        )
    elif isinstance(cells.dtype, pl.Categorical | pl.Enum) or log.options.time_format:
        cells = cells if cells.dtype.is_temporal() else cells.cast(pl.String)
    log.refuse_any(cells.is_null(), "the time is missing")
    if cells.dtype == pl.String:
        first = cells[0].strip()
        if _NUMBER.fullmatch(first) and not (log.options.time_format or spelling_of(first, "dmy")):
            return _numbers(log, cells, parse_numbers(log, cells, grouped=True)), "number"
        return _text_dates(log, apply(cells, pl.first().str.strip_chars())).cast(pl.Float64), "date"
    if cells.dtype == pl.Float32:
        # Through its text, 0.1 stays 0.1.
        cells = cells.cast(pl.String).cast(pl.Float64)
    if cells.dtype.is_numeric():
        return _numbers(log, cells, cells.cast(pl.Float64)), "number"
    if cells.dtype in (pl.Datetime, pl.Date):
        return _typed_dates(log, cells).cast(pl.Float64), "date"
    raise InvalidData(f"the time column holds {cells.dtype}; give dates or numbers")


def check_ties(log: Log, records: Sequences, rows: Ints, kind: TimeKind) -> None:
    """Check that rows of one event had one time in the log. `rows` are their places there."""
    cells = log.frame["clock" if "clock" in log.frame else "time"]
    if cells.dtype.is_integer() or cells.dtype.is_float():
        return
    tied = np.flatnonzero(~opens_group(records.starts, records.time))
    tied = tied[(cells.gather(rows[tied - 1]) != cells.gather(rows[tied])).to_numpy()]
    places = rows[np.column_stack([tied - 1, tied]).ravel()]
    pairs = zip(places.tolist(), tied.repeat(2), _as_text(cells.gather(places)), strict=True)
    check_apart(pairs, kind, log.where)


def _as_text(cells: pl.Series) -> pl.Series:
    # A cast would drop the fractions of a second from a time of day.
    return cells.dt.to_string() if cells.dtype == pl.Time else cells.cast(pl.String)


def _numbers(log: Log, cells: pl.Series, numbers: pl.Series) -> pl.Series:
    log.refuse_any(~numbers.is_finite().fill_null(False), "is not a number", cells)
    log.refuse_any(~numbers.is_between(-EXACT, EXACT, closed="none"), TOO_LARGE, cells)
    return numbers


def _typed_dates(log: Log, cells: pl.Series) -> pl.Series:
    years = cells.dt.year()
    log.refuse_any(~years.is_between(1685, 2254).fill_null(False), _OUT_OF_RANGE, cells)
    if getattr(cells.dtype, "time_zone", None):
        return cells.dt.epoch("us")
    return _from_local(log, cells, cells.cast(pl.Datetime("us")).to_physical())


def _from_local(log: Log, cells: pl.Series, time: pl.Series) -> pl.Series:
    if not (zone := log.options.time_zone):
        return time
    local = pl.first().cast(pl.Datetime("us"))
    try:
        zoned = local.dt.replace_time_zone(zone, ambiguous="null", non_existent="null")
        instant = apply(time, zoned.dt.epoch("us"))
    except pl.exceptions.PolarsError:
        raise InvalidOptions("time_zone: give a time zone such as Europe/Paris") from None
    fault = f"is skipped or repeated when the clocks change in {zone}; give it an offset"
    log.refuse_any(instant.is_null() & time.is_not_null(), fault, cells)
    return instant


def _text_dates(log: Log, cells: pl.Series) -> pl.Series:
    if format := log.options.time_format:
        zoned = re.search(r"%[:#]*z|%[s+]", format)
        spelling = Spelling(format, "offset" if zoned else "none")
        try:
            time = _read(*_on_some_day(cells, spelling))
        except pl.exceptions.PolarsError as error:
            raise InvalidOptions(f"time_format: {str(error).splitlines()[0]}") from None
        log.refuse_any(time.is_null(), f"does not fit time_format {format!r}", cells)
        return time if zoned else _from_local(log, cells, time)

    dates = _in_the_only_order(log, cells)
    if dates.bad_row is not None:
        fault = "is not a number or a date of the years 1685 to 2254"
        if dates.bad_row and orders_of(cells[dates.bad_row]):
            fault += " with day and month in the order of the rows above"
        if (
            dates.bad_row == 0
            and isinstance(log.options.time_column, int)
            and log.options.header is None
        ):
            fault += "; if this row holds the column names, set header"
        log.refuse(dates.bad_row, f"{fault}; for an unusual spelling, set time_format", cells)
    zones = {spelling.zone: row for spelling, row in dates.first_rows.items()}
    if "none" not in zones:
        return dates.time
    if len(zones) == 1:
        return _from_local(log, cells, dates.time)
    if "offset" in zones and not log.options.time_zone:
        log.refuse(zones["none"], "has no time zone, though others have; set time_zone", cells)
    local = [_read(cells, spelling) for spelling in dates.first_rows if spelling.zone == "none"]
    return _from_local(log, cells, pl.select(pl.coalesce(local)).to_series()).fill_null(dates.time)


def _on_some_day(cells: pl.Series, spelling: Spelling) -> tuple[pl.Series, Spelling]:
    """Times of day with no date are all of 1 January 1970."""
    if re.search("%[-_0]?[YyGgFDvxcs+]", spelling.format):
        return cells, spelling
    return "1970-01-01 " + cells, spelling._replace(format=f"%Y-%m-%d {spelling.format}")


def _in_the_only_order(log: Log, cells: pl.Series) -> _Dates:
    """Read the dates in the one order of day, month and year that fits them all."""
    if order := log.options.date_order:
        return _dates(cells, order)
    orders: list[DateOrder] = ["dmy", "mdy", "ymd"]
    if len(cells) > _SAMPLE_ROWS and orders_of(cells[0]):
        sample = cells.gather_every(len(cells) // _SAMPLE_ROWS)
        orders = [order for order in orders if _dates(sample, order).bad_row is None] or orders
    readings = {orders[0]: _dates(cells, orders[0])}
    first = readings[orders[0]]
    rows = [*first.first_rows.values(), *([] if first.bad_row is None else [first.bad_row])]
    still_open = {order for row in rows for order in orders_of(cells[row])}
    readings |= {order: _dates(cells, order) for order in orders[1:] if order in still_open}
    whole = {order: dates for order, dates in readings.items() if dates.bad_row is None}
    if not whole:
        return max(readings.values(), key=lambda dates: dates.bad_row or 0)
    one, *others = whole.values()
    for other in others:
        fault = f"could have day and month either way; set date_order to {' or '.join(whole)}"
        if "ymd" in whole:
            fault = fault.replace("day and month", "day, month and year")
        log.refuse_any(one.time != other.time, fault, cells)
    return one


def _dates(cells: pl.Series, order: DateOrder) -> _Dates:
    """Read all cells that are spelled like the first unread one, until none is left."""
    dates = _Dates(pl.Series([], dtype=pl.Int64), None, {})
    unread: pl.Series | None = None
    while unread is None or len(unread):
        row = 0 if unread is None else unread[0]
        spelling = spelling_of(cells[row], order)
        if not spelling or spelling in dates.first_rows or len(dates.first_rows) > _MOST_SPELLINGS:
            return dates._replace(bad_row=row)
        dates.first_rows[spelling] = row
        if unread is None:
            dates = dates._replace(time=_read(cells, spelling))
        else:
            dates.time.scatter(unread, _read(cells.gather(unread), spelling))
        unread = dates.time.is_null().arg_true()
    return dates


def _read(cells: pl.Series, spelling: Spelling) -> pl.Series:
    repeats = not re.search("%[MTs+]", spelling.format)
    parsed = pl.first().str.to_datetime(
        spelling.format, time_unit="us", strict=False, cache=repeats
    )
    # %Y takes 26 for a year too, which the range leaves to %y.
    return apply(
        apply(cells, parsed.to_physical()), pl.when(pl.first().abs() < EXACT).then(pl.first())
    )
