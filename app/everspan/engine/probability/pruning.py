"""The expected support below which a pattern cannot be frequent: MarkovPrune and ExpPrune."""

import math
from statistics import NormalDist

from everspan.options import Method

TIE = 1e-9
"""A probability this close below `min_probability` still counts as reaching it."""


def least_expected_support(count: int, min_probability: float, method: Method) -> float:
    """No pattern with a lower expected support is frequent. Always above 0."""
    # One tie for the comparison and one for the error of the tail that is compared.
    probability = min_probability - 2 * TIE
    if probability <= 0:
        return math.ulp(0.0)
    quantile = NormalDist().inv_cdf(probability)
    if method == "normal":
        # The variance lies between 0 and the mean. A high one only helps a mean below the count.
        help_ = max(-quantile, 0.0)
        least = ((math.sqrt(help_**2 + 4 * count - 2) - help_) / 2) ** 2
    else:
        least = _least_poisson_mean(count, quantile)
        if method == "exact":
            # Up to a mean of count - 1, no sum of trials has a heavier tail than the Poisson
            # distribution (Hoeffding 1956; Anderson and Samuels 1967).
            least = min(least, count - 1)
        least = max(least, count * probability)  # Markov's inequality
    # Leave room for the rounding of a sum that lies right on the limit.
    return least * (1 - 1e-9)


def _least_poisson_mean(count: int, quantile: float) -> float:
    """A mean below which the Poisson tail from `count` is less than Φ(quantile).

    That tail is at most Φ(±sqrt(2 rate)), with Chernoff's rate at count - 1 (Zubkov and Serov
    2013). So solve rate = quantile² / 2, where rate = (count - 1)(e^x - 1 - x) at the mean
    (count - 1) e^x.
    """
    if count == 1:
        return 0.0
    target = quantile**2 / (2 * (count - 1))
    exponent = math.copysign(math.sqrt(2 * target), quantile)
    while abs(exponent) > 1e-6:  # Newton's method, which cannot fail on a convex function.
        correction = (math.expm1(exponent) - exponent - target) / math.expm1(exponent)
        exponent -= correction
        if abs(correction) < 1e-10:
            break
    return (count - 1) * math.exp(exponent)
