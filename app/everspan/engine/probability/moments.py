"""A pattern's probabilities, summed up in a row of integers that cannot drift.

Each probability `p` is rounded to fixed point on its own before it is added. So a row does not
depend on the order or the grouping of the sequences, and removing one undoes adding it exactly.

Beside the mean, a row holds the *shape sums* Σ p(1 - p) T_k(2p - 1), where T_k is the k-th
Chebyshev polynomial. The first is the variance, and none is larger. They say what the power sums
Σ p^k say, but without cancellation, and a certain sequence adds nothing to them.
"""

import numpy as np

from everspan.engine.arrays import Floats, Longs
from everspan.engine.compiler import inlined, step
from everspan.options import Method

EXACT, NORMAL, POISSON = range(3)
METHODS: dict[Method, int] = {"exact": EXACT, "normal": NORMAL, "poisson": POISSON}

SHAPE_SUMS = 12
"""How many there are, the variance included."""
FINE_SUMS = 3
"""The first shape sums weigh most, so like the mean they take two columns: high and low."""

NONZERO, MEAN, VARIANCE = 0, 1, 3
COARSE = VARIANCE + 2 * FINE_SUMS
MOMENTS = COARSE + SHAPE_SUMS - FINE_SUMS

# Each unit leaves room for 2^31 sequences.
_HIGH_UNIT, _LOW_UNIT, _COARSE_UNIT = 2.0**-31, 2.0**-62, 2.0**-33
_ROUNDING = 1.5 * 2.0**52
"""Floats near this lie 1 apart, so adding it rounds, and leaves the integer in the low bits."""


@step
def add_moments(moments: Longs, probabilities: Floats, sign: int, method: int) -> None:
    """Add sequences to a row (`sign` 1), or take them out of it (-1)."""
    nonzero = mean_high = mean_low = variance_high = variance_low = 0
    for index in range(len(probabilities)):
        probability = min(probabilities[index], 1.0)
        nonzero += probability > 0.0
        mean_high, mean_low = _add_fine(mean_high, mean_low, probability)
        variance = probability * (1.0 - probability)
        variance_high, variance_low = _add_fine(variance_high, variance_low, variance)
    sums = (nonzero, mean_high, mean_low, variance_high, variance_low)
    for column in range(len(sums)):
        moments[column] += sign * sums[column]
    if method == EXACT:
        _add_shape(moments, probabilities, sign)


@inlined
def _add_shape(moments: Longs, probabilities: Floats, sign: int) -> None:
    # The recurrence is written out because only sums in local variables are vectorised.
    high1 = low1 = high2 = low2 = 0
    sum3 = sum4 = sum5 = sum6 = sum7 = sum8 = sum9 = sum10 = sum11 = 0
    for index in range(len(probabilities)):
        probability = min(probabilities[index], 1.0)
        factor = 4.0 * probability - 2.0
        even = probability * (1.0 - probability)
        odd = 0.5 * factor * even
        high1, low1 = _add_fine(high1, low1, odd)
        even = factor * odd - even
        high2, low2 = _add_fine(high2, low2, even)
        sum3 += _fixed(odd := factor * even - odd, _COARSE_UNIT)
        sum4 += _fixed(even := factor * odd - even, _COARSE_UNIT)
        sum5 += _fixed(odd := factor * even - odd, _COARSE_UNIT)
        sum6 += _fixed(even := factor * odd - even, _COARSE_UNIT)
        sum7 += _fixed(odd := factor * even - odd, _COARSE_UNIT)
        sum8 += _fixed(even := factor * odd - even, _COARSE_UNIT)
        sum9 += _fixed(odd := factor * even - odd, _COARSE_UNIT)
        sum10 += _fixed(even := factor * odd - even, _COARSE_UNIT)
        sum11 += _fixed(factor * even - odd, _COARSE_UNIT)
    sums = (high1, low1, high2, low2, sum3, sum4, sum5, sum6, sum7, sum8, sum9, sum10, sum11)
    for column in range(len(sums)):
        moments[VARIANCE + 2 + column] += sign * sums[column]


@inlined
def _fixed(value: float, unit: float) -> int:
    """`round(value / unit)`, in a form that is vectorised on any processor."""
    offset = _ROUNDING * unit
    return np.float64(value + offset).view(np.int64) - np.float64(offset).view(np.int64)  # type: ignore[return-value]


@inlined
def _add_fine(high: int, low: int, value: float) -> tuple[int, int]:
    offset = _ROUNDING * _HIGH_UNIT
    remainder = value - ((value + offset) - offset)
    return high + _fixed(value, _HIGH_UNIT), low + _fixed(remainder, _LOW_UNIT)


@inlined
def _fine(moments: Longs, column: int) -> float:
    return float(moments[column] * _HIGH_UNIT + moments[column + 1] * _LOW_UNIT)


@inlined
def mean_of(moments: Longs) -> float:
    """The expected support in one row."""
    return _fine(moments, MEAN)


@inlined
def shape_sum(moments: Longs, degree: int) -> float:
    """Degree 0 is the variance. Degrees that are not kept count as 0."""
    if degree < FINE_SUMS:
        return _fine(moments, VARIANCE + 2 * degree)
    if degree < SHAPE_SUMS:
        return float(moments[COARSE + degree - FINE_SUMS] * _COARSE_UNIT)
    return 0.0


def means(moments: Longs) -> Floats:
    """The expected support in each row."""
    return _fine_column(moments, MEAN)


def variances(moments: Longs) -> Floats:
    """The variance of the support in each row."""
    return _fine_column(moments, VARIANCE)


def _fine_column(moments: Longs, column: int) -> Floats:
    return moments[:, column] * _HIGH_UNIT + moments[:, column + 1] * _LOW_UNIT
