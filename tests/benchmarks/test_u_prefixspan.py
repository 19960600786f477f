"""The baseline's distribution. The benchmark itself compares its patterns with the engine's."""

import numpy as np
from numba import njit
from scipy.stats import poisson_binom

from benchmarks.u_prefixspan.frequentness import new_test, pmf_check


@njit
def check(probabilities, test):
    return pmf_check(probabilities, test.masses, test)


def test_both_convolutions_give_the_distribution():
    for size in (1, 2, 7, 511, 512, 1300):
        probabilities = np.random.default_rng(size).random(size)
        test = new_test(size + 1, 0.5, size)
        assert not check(probabilities, test)
        expected = poisson_binom(probabilities).pmf(np.arange(size + 1))
        np.testing.assert_allclose(test.masses[: size + 1], expected, atol=1e-12)
