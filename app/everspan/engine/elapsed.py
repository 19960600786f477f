"""Comparing the time between two events with a limit, as the decimals that were typed.

In binary 0.8 - 0.1 is a little more than 0.7. So a difference that rounding can explain is a tie.
"""

from everspan.engine.compiler import inlined, kernel

_RELATIVE_ERROR = 2.0**-53
_MOST_ERROR = 2.0**-5
"""Enough for numbers of 15 digits. Larger ones are whole, as dates are, and have no error."""


@inlined
def exceeds(earlier: float, later: float, limit: float) -> bool:
    excess = later - earlier - limit
    return excess > 0 and excess > _error(earlier, later, limit)


@inlined
def reaches(earlier: float, later: float, limit: float) -> bool:
    shortfall = limit - (later - earlier)
    return shortfall <= 0 or shortfall <= _error(earlier, later, limit)


@inlined
def _error(earlier: float, later: float, limit: float) -> float:
    return min(_RELATIVE_ERROR * (abs(earlier) + abs(later) + 2 * limit), _MOST_ERROR)


@kernel
def earliest_within(later: float, limit: float) -> float:
    """The least time from which `later` does not exceed the limit."""
    outside, within = later - limit - max(1.0, 8 * _RELATIVE_ERROR * (abs(later) + limit)), later
    while True:
        middle = outside / 2 + within / 2
        if middle <= outside or middle >= within:
            return within
        if exceeds(middle, later, limit):
            outside = middle
        else:
            within = middle
