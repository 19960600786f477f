"""The times of records, as numbers."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from everspan.engine.arrays import Floats
from everspan.engine.data.shapes import EPOCH
from everspan.errors import InvalidData
from everspan.options import TimeKind

EXACT = 2**53
"""A float64 holds every integer below this one."""
TOO_LARGE = "is past 2^53, where times are no longer exact; use a coarser unit"
_PRECISION: dict[TimeKind, str] = {
    "date": "dates are kept to the microsecond",
    "number": "numbers are kept to 15 digits",
}
_BELOW_MICROSECONDS = re.compile(r"[.,][0-9]{6}([0-9]+)")
_MICROSECOND = timedelta(microseconds=1)


def parse_times(values: Sequence[Any], where: Callable[[int], str]) -> tuple[Floats, TimeKind]:
    """Times that are all numbers, or all dates: objects or ISO 8601 text, in UTC unless zoned."""
    types = set(map(type, values))
    try:
        if types <= {int, float}:
            times = np.array(values, np.float64)
            if np.abs(times).max() < EXACT:
                return times, "number"
        elif types == {str}:
            times = np.array([_since_epoch(_from_text(text)) for text in values], float)
            if np.abs(times).max() < EXACT:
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


def may_be_rounded(values: Sequence[Any], kind: TimeKind) -> bool:
    """Whether any of these times may have more digits than `parse_times` keeps."""
    if set(map(type, values)) <= {int, float, date, datetime}:
        return False
    return kind == "number" or bool(_BELOW_MICROSECONDS.search(" ".join(map(str, values))))


def check_apart(
    times: Iterable[tuple[int, Hashable, object]], kind: TimeKind, where: Callable[[int], str]
) -> None:
    """Refuse times that differ as they were given, and that rounding would make one event.

    Each comes as its place, its id together with its rounded time, and its value as given.
    """
    seen: dict[Hashable, tuple[int, str]] = {}
    for place, event, value in times:
        digits = _finest_digits(str(value), kind)
        other, theirs = seen.setdefault(event, (place, digits))
        if digits != theirs:
            raise InvalidData(
                f"{where(place)}: the time {str(value)!r:.60} is too close to that of "
                f"{where(other)} to tell them apart, as {_PRECISION[kind]}; round the times to "
                "make one event of these, or give smaller numbers that keep their order"
            )


def _finest_digits(text: str, kind: TimeKind) -> str:
    """What tells apart two times that round alike, however each is spelled."""
    if kind == "number":
        return re.sub(r"[eE].*|[^0-9]", "", text).strip("0")
    return "".join(_BELOW_MICROSECONDS.findall(text)).rstrip("0")


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool | np.timedelta64)


def _is_time(value: object) -> bool:
    return _is_number(value) or isinstance(value, str | date | np.datetime64)


def _number(value: Any) -> float:
    if value != value or abs(value) == np.inf:
        raise ValueError("is not a time")
    if abs(value) >= EXACT:
        raise ValueError(TOO_LARGE)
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
    if abs(microseconds) >= EXACT:
        raise ValueError("is outside the years 1685 to 2254, in which dates are exact")
    return microseconds


def _from_text(text: str) -> datetime:
    if len(text) > len("20260301") and text.isdigit():
        raise ValueError  # fromisoformat would read 1701011200123 as a day in 1701.
    return datetime.fromisoformat(text)


def _since_epoch(moment: datetime) -> int:
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH) // _MICROSECOND
