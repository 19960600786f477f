"""The support of a pattern in uncertain data, as a random variable.

Each sequence contains a pattern with some probability, independently of the others, so support
is Poisson-binomial (Zhao, Yan and Ng, section 3).
"""

from everspan.engine.probability.convolution import distribution, tail_by_convolution
from everspan.engine.probability.moments import (
    EXACT,
    METHODS,
    MOMENTS,
    NORMAL,
    POISSON,
    add_moments,
    mean_of,
    means,
    variances,
)
from everspan.engine.probability.pruning import TIE, least_expected_support
from everspan.engine.probability.tail import tail_from_moments

__all__ = [
    "EXACT",
    "METHODS",
    "MOMENTS",
    "NORMAL",
    "POISSON",
    "TIE",
    "add_moments",
    "distribution",
    "least_expected_support",
    "mean_of",
    "means",
    "tail_by_convolution",
    "tail_from_moments",
    "variances",
]
