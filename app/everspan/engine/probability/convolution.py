"""The distribution of support, from the probabilities themselves."""

import numpy as np

from everspan.engine.arrays import Floats
from everspan.engine.compiler import step

_DROPPED = 1e-12
"""The most probability that trimming the ends of a distribution loses in all."""


@step
def tail_by_convolution(probabilities: Floats, count: int, scratch: Floats) -> float:
    """Pr{support >= count}. `scratch` has room for two more values than `probabilities`.

    Only the supports that are likely and can still end on either side of `count` are followed,
    so a sequence costs about a dozen steps per standard deviation.
    """
    uncertain = 0
    for probability in probabilities:
        count -= probability >= 1.0
        uncertain += 0.0 < probability < 1.0
    if count <= 0 or count > uncertain:
        return 1.0 if count <= 0 else 0.0

    negligible = _DROPPED / uncertain
    tail = 0.0
    low = high = 0  # scratch[low : high + 1] holds Pr{support so far = index}.
    scratch[0] = 1.0
    for probability in probabilities:
        if not 0.0 < probability < 1.0:
            continue
        absence = 1.0 - probability
        carried = 0.0
        window = scratch[low : high + 1]
        for index in range(len(window)):
            mass = window[index]
            window[index] = mass * absence + carried
            carried = mass * probability
        if high + 1 == count:
            tail += carried
        elif carried > negligible:
            high += 1
            scratch[high] = carried
        uncertain -= 1
        if scratch[low] < negligible or low + uncertain < count:
            low += 1
            if low > high:
                break
    return min(tail, 1.0)


def distribution(probabilities: Floats) -> Floats:
    """Pr{support = 0}, Pr{support = 1} and so on, up to the number of probabilities.

    This is the divide and conquer of the paper's Algorithm 1, from the leaves up: each round
    convolves all pairs of partial distributions by one batched FFT.
    """
    certain = np.count_nonzero(probabilities >= 1.0)
    uncertain = probabilities[(probabilities > 0.0) & (probabilities < 1.0)]
    parts = np.column_stack([1.0 - uncertain, uncertain]) if len(uncertain) else np.ones((1, 1))
    while len(parts) > 1:
        if len(parts) % 2:
            parts = np.vstack([parts, np.eye(1, parts.shape[1])])
        # A power of two is one short of the full length, so the last value wraps onto the first.
        size = 2 * (parts.shape[1] - 1)
        last = parts[::2, -1] * parts[1::2, -1]
        spectra = np.fft.rfft(parts, size)
        parts = np.column_stack([np.fft.irfft(spectra[::2] * spectra[1::2], size), last])
        parts[:, 0] -= last
    masses = np.zeros(len(probabilities) + 1)
    masses[certain : certain + len(uncertain) + 1] = parts[0, : len(uncertain) + 1]
    return masses.clip(0.0, 1.0)
