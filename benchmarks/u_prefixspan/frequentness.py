"""Section 3 of the paper: the three pruning rules and Algorithm 1."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everspan.engine.arrays import Floats
from everspan.engine.compiler import inlined, step
from everspan.engine.probability import TIE

Complexes = NDArray[np.complex128]

_SHORTEST_FFT = 256
"""Below this length of each half, the double loop is the faster convolution."""


class Test(NamedTuple):
    """The two thresholds, and the room that checking them takes."""

    count: int
    min_probability: float
    masses: Floats
    signal: Complexes
    roots: Complexes
    """`roots[half + k]` is exp(-iπk / half), for each power of two `half`."""


def new_test(count: int, min_probability: float, sequences: int) -> Test:
    size = 2 ** sequences.bit_length()
    halves = 2 ** np.arange(sequences.bit_length())
    roots = np.concatenate([[0], *(np.exp(-1j * np.pi * np.arange(h) / h) for h in halves)])
    masses = np.empty(3 * sequences + 200)
    return Test(count, min_probability - TIE, masses, np.empty(size, np.complex128), roots)


@inlined
def is_pruned(nonzero: int, expected: float, test: Test) -> bool:
    """CntPrune, MarkovPrune and ExpPrune."""
    if nonzero < test.count or expected < test.count * test.min_probability:
        return True
    excess = (test.count - expected - 1) / expected
    if excess >= 2 * math.e - 1:
        return 2.0 ** (-excess * expected) < test.min_probability
    return excess > 0 and math.exp(-excess * excess * expected / 4) < test.min_probability


@step
def pmf_check(probabilities: Floats, masses: Floats, test: Test) -> bool:
    """Algorithm 1. Unless it validates early, `masses` begins with the distribution."""
    size = len(probabilities)
    if size == 1:
        masses[0], masses[1] = 1.0 - probabilities[0], probabilities[0]
    else:
        half = size // 2
        first, second = masses[size + 1 :], masses[size + half + 2 :]
        if pmf_check(probabilities[:half], first, test):
            return True
        if pmf_check(probabilities[half:], second, test):
            return True
        if half < _SHORTEST_FFT:
            _convolve_directly(first[: half + 1], second[: size - half + 1], masses[: size + 1])
        else:
            _convolve_by_fft(first[: half + 1], second[: size - half + 1], masses[: size + 1], test)
    tail = 0.0
    for support in range(test.count, size + 1):
        tail += masses[support]
    return tail >= test.min_probability


@inlined
def _convolve_directly(first: Floats, second: Floats, result: Floats) -> None:
    result[:] = 0.0
    for shift in range(len(first)):
        shifted, mass = result[shift:], first[shift]
        for index in range(len(second)):
            shifted[index] += mass * second[index]


@step
def _convolve_by_fft(first: Floats, second: Floats, result: Floats, test: Test) -> None:
    """One transform serves both: the imaginary part of (first + i second)² is twice the result."""
    size = 2
    while size < len(result):
        size *= 2
    signal = test.signal[:size]
    signal[:] = 0.0
    for index in range(len(second)):
        signal[index] = complex(first[index] if index < len(first) else 0.0, second[index])

    # The spectrum stays in bit-reversed order, which squaring does not mind.
    half = size // 2
    while half:
        roots = test.roots[half:]
        for start in range(0, size, 2 * half):
            low, high = signal[start:], signal[start + half :]
            for k in range(half):
                low[k], high[k] = low[k] + high[k], (low[k] - high[k]) * roots[k]
        half //= 2
    for index in range(size):
        signal[index] *= signal[index]
    half = 1
    while half < size:
        roots = test.roots[half:]
        for start in range(0, size, 2 * half):
            low, high = signal[start:], signal[start + half :]
            for k in range(half):
                turned = high[k] * roots[k].conjugate()
                low[k], high[k] = low[k] + turned, low[k] - turned
        half *= 2
    for index in range(len(result)):
        result[index] = signal[index].imag / (2 * size)
