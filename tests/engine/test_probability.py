import math

import numpy as np
import pytest
from scipy import stats

from everspan.engine import probability
from everspan.engine.compiler import kernel
from everspan.engine.probability import EXACT, METHODS, MOMENTS, NORMAL, POISSON, TIE
from everspan.engine.probability.tail import LEAST_VARIANCE

SHAPES = {
    "uniform": lambda random, size: random.random(size),
    "halves": lambda random, size: np.full(size, 0.5),
    "tenths": lambda random, size: np.full(size, 0.1),
    "rare": lambda random, size: random.random(size) * 0.04,
    "nearly certain": lambda random, size: 1 - random.random(size) * 0.04,
    "both ends": lambda random, size: random.beta(0.2, 0.2, size),
    "products": lambda random, size: random.random((4, size)).prod(axis=0),
    "zeros and ones": lambda random, size: random.choice([0.0, 1.0, 0.3, 0.85], size),
}


@kernel
def add(row, probabilities, sign, method):
    probability.add_moments(row, probabilities, sign, method)


@kernel
def tail(row, count, method):
    return probability.tail_from_moments(row, count, method)


@kernel
def convolve(probabilities, count, scratch):
    return probability.tail_by_convolution(probabilities, count, scratch)


def moments(probabilities, method=EXACT):
    row = np.zeros(MOMENTS, np.int64)
    add(row, np.asarray(probabilities, float), 1, method)
    return row


def convolved(probabilities, count):
    return convolve(probabilities, count, np.full(len(probabilities) + 2, np.nan))


def sample(shape, variance):
    """The fewest probabilities of a shape that have at least this variance."""
    drawn = SHAPES[shape](np.random.default_rng(7), 20_000)
    return drawn[: np.searchsorted(np.cumsum(drawn * (1 - drawn)), variance) + 1]


def counts_around(mean, variance):
    reach = 9 * math.sqrt(variance) + 12
    return np.unique(np.linspace(max(1, mean - reach), mean + reach, 90).astype(int))


@pytest.mark.parametrize("variance", [0.01, 1, 5, LEAST_VARIANCE + 1e-6, 16, 40])
@pytest.mark.parametrize("shape", SHAPES)
def test_exact_tails_agree_with_scipy(shape, variance):
    probabilities = sample(shape, variance)
    row = moments(probabilities)
    counts = counts_around(probabilities.sum(), variance)
    masses = stats.poisson_binom.pmf(counts_up_to(len(probabilities)), probabilities)
    for count in counts:
        expected = masses[count:].sum()
        assert convolved(probabilities, count) == pytest.approx(expected, abs=1e-11)
        found = tail(row, count, EXACT)
        if variance >= LEAST_VARIANCE or not math.isnan(found):
            assert found == pytest.approx(expected, abs=5e-10)


def counts_up_to(size):
    return np.arange(size + 1)


@pytest.mark.parametrize("mean", [12.5, 30, 1000, 10**6])
@pytest.mark.parametrize("size", [10**4, 10**7, 2**31 - 1])
def test_equal_probabilities_do_not_pile_up_their_rounding(size, mean):
    chance = min(mean / size, 0.9)
    row = moments([chance]) * size
    counts = counts_around(chance * size, chance * (1 - chance) * size)
    found = np.array([tail(row, count, EXACT) for count in counts])
    known = ~np.isnan(found)
    assert known.all() or (size > 10**4 and mean <= 30)
    assert found[known] == pytest.approx(stats.binom.sf(counts - 1, size, chance)[known], abs=1e-9)


def test_the_most_sequences_do_not_overflow():
    size = 2**31 - 1
    rows = np.array([moments([chance]) * size for chance in (1.0, 0.5)])
    assert probability.means(rows).tolist() == [size, size / 2]
    assert probability.variances(rows).tolist() == [0, size / 4]
    assert tail(rows[1], 2**30, EXACT) == pytest.approx(0.5, abs=1e-9)


@pytest.mark.parametrize("method", [EXACT, NORMAL])
def test_certain_sequences_give_certain_answers(method):
    probabilities = np.array([1.0, 0.0, 1 + 1e-12, 1.0, 0.0])
    row = moments(probabilities, method)
    assert [tail(row, count, method) for count in range(1, 6)] == [1, 1, 1, 0, 0]
    assert [convolved(probabilities, count) for count in range(1, 6)] == [1, 1, 1, 0, 0]


def test_small_variance_is_settled_far_from_the_count():
    row = moments([1.0] * 40 + [0.01] * 100)
    assert (tail(row, 20, EXACT), tail(row, 70, EXACT)) == (1, 0)
    assert math.isnan(tail(row, 41, EXACT))


def test_removing_undoes_adding_in_any_grouping():
    random = np.random.default_rng(1)
    kept, passing = random.random(101), random.random(1000)
    row = moments(random.permutation(np.concatenate([kept, passing])))
    for part in np.array_split(passing, 300):
        add(row, part, -1, EXACT)
    assert row.tolist() == moments(kept).tolist()
    assert probability.means(row[None])[0] == pytest.approx(math.fsum(kept), abs=1e-13)
    assert probability.variances(row[None])[0] == pytest.approx(kept @ (1 - kept), abs=1e-13)


@pytest.mark.parametrize("size", [1, 7, 300, 5000, 10**6])
def test_the_approximations_are_the_papers(size):
    probabilities = np.random.default_rng(size).random(size)
    mean, variance = math.fsum(probabilities), math.fsum(probabilities * (1 - probabilities))
    row = moments(probabilities, NORMAL)
    counts = counts_around(mean, mean)
    possible = counts <= size
    normal = stats.norm.sf(counts - 0.5, mean, math.sqrt(variance)) * possible
    poisson = stats.poisson.sf(counts - 1, mean) * possible
    assert [tail(row, count, NORMAL) for count in counts] == pytest.approx(normal, abs=1e-10)
    assert [tail(row, count, POISSON) for count in counts] == pytest.approx(poisson, abs=1e-10)


@pytest.mark.parametrize("min_probability", [1e-6, 0.05, 0.3, 0.48, 0.5, 0.7, 0.9, 1.0])
@pytest.mark.parametrize("count", [1, 2, 3, 16, 200])
@pytest.mark.parametrize("method", METHODS)
def test_nothing_below_the_least_expected_support_is_frequent(method, count, min_probability):
    mean = probability.least_expected_support(count, min_probability, method)
    # For a given mean, tails are heaviest with some certain sequences and the others all equal.
    for certain in {0, int(mean) // 2, max(int(mean) - 1, 0), int(mean)}:
        for others in (count - certain, count - certain + 1, 2 * count, 5000):
            if others >= mean - certain:
                probabilities = np.repeat([1.0, (mean - certain) / others], [certain, others])
                found = tail(moments(probabilities), count, METHODS[method])
                if math.isnan(found):
                    found = convolved(probabilities, count)
                assert found < min_probability - TIE


@pytest.mark.parametrize("min_probability", [0.01, 0.3, 0.7, 0.99])
@pytest.mark.parametrize("count", [5, 50, 10**5, 2**31 - 1])
def test_the_least_expected_support_is_within_one_of_a_frequent_pattern(count, min_probability):
    poisson = stats.gamma.ppf(min_probability, count)
    least = {
        method: probability.least_expected_support(count, min_probability, method)
        for method in METHODS
    }
    slack = 1 + 2e-9 * count
    assert poisson - slack < least["poisson"] <= poisson
    assert min(poisson, count) - slack < least["exact"] < count


@pytest.mark.parametrize("size", [0, 1, 2, 3, 8, 100, 777])
@pytest.mark.parametrize("shape", ["uniform", "rare", "zeros and ones"])
def test_distribution_agrees_with_scipy(shape, size):
    probabilities = SHAPES[shape](np.random.default_rng(size), size)
    expected = stats.poisson_binom.pmf(counts_up_to(size), probabilities) if size else [1.0]
    assert probability.distribution(probabilities) == pytest.approx(expected, abs=1e-13)
