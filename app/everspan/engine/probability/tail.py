"""Pr{support >= count} from a row of moments, in time that does not depend on the data's size."""

import math

from everspan.engine.arrays import Longs
from everspan.engine.compiler import inlined, step
from everspan.engine.probability.moments import (
    NONZERO,
    NORMAL,
    POISSON,
    mean_of,
    shape_sum,
)

LEAST_VARIANCE = 11.0
"""From here on, the shape sums that a row leaves out move a tail by less than 1e-9."""

_NEGLIGIBLE = 23.0
"""A probability below exp(-23), or 1e-10, is taken as 0."""
_LAST_FREQUENCY = 21.0
"""Frequencies at which the characteristic function is below exp(-21) are left out."""
_SEQUENCES_PER_FIFTH_POWER = 400.0
"""Up to this many sequences per deviation^5, rounding the sums moves a tail by under 1e-10."""


@step
def tail_from_moments(moments: Longs, count: int, method: int) -> float:
    """Pr{support >= count}, or the paper's approximation of it (section 6).

    The exact method is right to 1e-9, or gives NaN: then only the probabilities themselves can
    tell, through `tail_by_convolution`.
    """
    if moments[NONZERO] < count:  # CntPrune
        return 0.0
    mean, variance = mean_of(moments), shape_sum(moments, 0)
    if method == POISSON:
        return _poisson_tail(mean, count)
    if method == NORMAL:
        return _normal_tail(mean, variance, count)
    if mean < count and _is_negligible(count - mean, variance):
        return 0.0
    if mean > count - 1 and _is_negligible(mean - (count - 1), variance):
        return 1.0
    if mean > count - 1 and _poisson_rate(mean, count - 1) > _NEGLIGIBLE:
        return 1.0
    if variance < LEAST_VARIANCE:
        return math.nan
    if moments[NONZERO] > _SEQUENCES_PER_FIFTH_POWER * variance**2 * math.sqrt(variance):
        return math.nan
    return _inverted_tail(moments, mean, variance, count)


@inlined
def _is_negligible(distance: float, variance: float) -> bool:
    """Whether support hardly ever strays this far to one side of its mean.

    This is Bennett's inequality: a stronger ExpPrune and, on the other side, early validating.
    """
    if distance * distance < 2.0 * _NEGLIGIBLE * variance:
        return False
    if variance == 0.0:
        return distance >= 0.5
    return (variance + distance) * math.log1p(distance / variance) - distance > _NEGLIGIBLE


@inlined
def _poisson_rate(mean: float, value: int) -> float:
    """Chernoff's bound: `value` or beyond has a probability of at most exp(-rate)."""
    if value == 0:
        return mean
    excess = (mean - value) / value
    return value * (excess - math.log1p(excess)) if excess > -1.0 else math.inf


@inlined
def _inverted_tail(moments: Longs, mean: float, variance: float, count: int) -> float:
    """Invert the characteristic function, at some ten to twenty frequencies.

    Within `reach` of count - 1/2, the step from 0 to 1 is a square wave. The expectation of each
    term of that wave's Fourier series is a value of the characteristic function.
    """
    distance = mean - count + 0.5
    third = _NEGLIGIBLE / 3.0
    spread = third + math.sqrt(third * third + 2.0 * _NEGLIGIBLE * variance)  # Bernstein
    reach = 2 * math.ceil((abs(distance) + spread) / 2.0)

    # A quarter of each frequency, as a point that is turned along the unit circle.
    angle = math.pi / (4 * reach)
    cosine, sine = math.cos(angle), math.sin(angle)
    turn_cosine, turn_sine = cosine * cosine - sine * sine, 2.0 * sine * cosine
    total = 0.0
    for harmonic in range(1, reach, 2):
        half_sine = 2.0 * sine * cosine
        headroom = _LAST_FREQUENCY - 2.0 * variance * half_sine * half_sine
        if headroom < 0.0:
            break
        log_modulus, phase = _log_characteristic(moments, sine / cosine, headroom)
        phase += 4.0 * angle * harmonic * distance
        total += math.exp(log_modulus) * math.sin(phase) / half_sine
        cosine, sine = (
            cosine * turn_cosine - sine * turn_sine,
            sine * turn_cosine + cosine * turn_sine,
        )
    return min(max(0.5 + total / reach, 0.0), 1.0)


@inlined
def _log_characteristic(moments: Longs, tangent: float, headroom: float) -> tuple[float, float]:
    """log E[exp(it(support - mean))], as its real and imaginary parts. `tangent` is tan(t / 4).

    By the generating function of the Chebyshev polynomials it is 16 Σ (-i tangent)^k c_k / k over
    k >= 2, where the c_k of each parity are running sums of running sums of the shape sums.
    """
    even_slope, odd_slope = shape_sum(moments, 0), 2.0 * shape_sum(moments, 1)
    even, odd = even_slope, odd_slope
    # The lower the function is at this frequency, the fewer of its digits count.
    least_power = 1e-6 / (even_slope * (1.0 + headroom) ** 6)
    factor = -tangent * tangent
    power = factor
    real = imaginary = 0.0
    degree = 2
    while abs(power) > least_power:
        real += even * power / degree
        imaginary += odd * power / (degree + 1)
        even_slope += 2.0 * shape_sum(moments, degree)
        odd_slope += 2.0 * shape_sum(moments, degree + 1)
        even += even_slope
        odd += odd_slope
        power *= factor
        degree += 2
    return 16.0 * real, -16.0 * tangent * imaginary


@inlined
def _normal_tail(mean: float, variance: float, count: int) -> float:
    """Equation 16."""
    if variance == 0.0:
        return 1.0 if mean > count - 0.5 else 0.0
    return 0.5 * math.erfc((count - 0.5 - mean) / math.sqrt(2.0 * variance))


@inlined
def _poisson_tail(mean: float, count: int) -> float:
    """Equation 12, summed outwards from `count` on the side away from the mean."""
    rate = _poisson_rate(mean, count)
    if rate > _NEGLIGIBLE + 5.0:
        return 1.0 if mean > count else 0.0
    term = math.exp(-rate - _stirling_remainder(count))  # Pr{support = count}
    total = 0.0
    value = count
    while term > 1e-17:
        if mean < count:
            total += term
            value += 1
            term *= mean / value
        else:
            term *= value / mean
            value -= 1
            total += term
    return total if mean < count else 1.0 - total


@inlined
def _stirling_remainder(count: int) -> float:
    """log(count!) - count log(count) + count, which for large counts would cancel."""
    if count < 1000:
        return math.lgamma(count + 1.0) - count * math.log(count) + count
    return 0.5 * math.log(2.0 * math.pi * count) + 1.0 / (12.0 * count)
