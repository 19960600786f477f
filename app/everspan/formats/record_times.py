"""The times of records, as numbers."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from everspan.engine.arrays import Floats
from everspan.engine.data.shapes import EPOCH
from everspan.errors import InvalidData
from everspan.options import TimeKind

_EXACT = 2**53
"""A float64 holds every integer up to this one."""
_MICROSECOND = timedelta(microseconds=1)


def parse_times(values: Sequence[Any], where: Callable[[int], str]) -> tuple[Floats, TimeKind]:
    """Times that are all numbers, or all dates: objects or ISO 8601 text, in UTC unless zoned."""
    types = set(map(type, values))
    try:
        if types <= {int, float}:
            times = np.array(values, np.float64)
            if np.abs(times).max() < _EXACT:
                return times, "number"
        elif types == {str}:
            times = np.array([_since_epoch(_from_text(text)) for text in values], float)
            if np.abs(times).max() < _EXACT:
                return times, "date"
    except (ValueError, OverflowError):
        pass  # The loop below says which time is wrong.

    kind: TimeKind = "number" if _is_number(values[0]) else "date"
    times = np.empty(len(values))
    for place, value in enumerate(values):
        try:
            if _is_number(value) != (kind == "number") and _is_time(value):
                raise ValueError("mixes dates and numbers: times must be all one or the other")
            times[place] = _number(value) if _is_number(value) else _date(value)
        except ValueError as error:
            raise InvalidData(f"{where(place)}: {value!r:.60} {error}") from None
    return times, kind


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool | np.timedelta64)


def _is_time(value: object) -> bool:
    return _is_number(value) or isinstance(value, str | date | np.datetime64)


def _number(value: Any) -> float:
    if isinstance(value, Integral) and abs(int(value)) > _EXACT:
        raise ValueError("is past 2^53, where times are no longer exact: use a coarser unit")
    if not np.isfinite(float(value)):
        raise ValueError("is not a time")
    return float(value)


def _date(value: Any) -> int:
    try:
        if isinstance(value, np.datetime64):
            value = value.astype("datetime64[us]").item()
        moment = _from_text(value if isinstance(value, str) else value.isoformat())
    except (ValueError, AttributeError):
        raise ValueError(
            "is not a time: give a number, or a date such as 2026-03-01T10:00:00Z"
        ) from None
    microseconds = _since_epoch(moment)
    if abs(microseconds) > _EXACT:
        raise ValueError("is outside the years 1685 to 2254, in which dates are exact")
    return microseconds


def _from_text(text: str) -> datetime:
    if len(text) > len("20260301") and text.isdigit():
        raise ValueError  # fromisoformat would read 1701011200123 as a day in 1701.
    return datetime.fromisoformat(text)


def _since_epoch(moment: datetime) -> int:
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH) // _MICROSECOND
