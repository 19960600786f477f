"""Finding the smallest of many values that change a few at a time."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from everspan.engine.arrays import Bools, Longs

_BLOCK = 256


class Minima:
    """A value for each index, infinite until set. A query reads only the blocks that matter."""

    def __init__(self, dtype: DTypeLike = np.float64) -> None:
        self._blocks: NDArray[Any] = np.full((1, _BLOCK), np.inf, dtype)
        self._minima: NDArray[Any] = np.full(1, np.inf, dtype)
        self._stale: Bools = np.zeros(1, np.bool_)

    def __getitem__(self, indices: Longs) -> NDArray[Any]:
        return self._blocks.reshape(-1)[indices]

    def __setitem__(self, indices: Longs, values: NDArray[Any] | float) -> None:
        if not len(indices):
            return
        blocks = indices // _BLOCK
        if (last := int(blocks.max())) >= len(self._blocks):
            more = (0, max(last + 1 - len(self._blocks), len(self._blocks)))
            self._blocks = np.pad(self._blocks, (more, (0, 0)), constant_values=np.inf)
            self._minima = np.pad(self._minima, more, constant_values=np.inf)
            self._stale = np.pad(self._stale, more)
        self._blocks.reshape(-1)[indices] = values
        self._stale[blocks] = True

    def minimum(self) -> float:
        return float(self._block_minima().min())

    def below(self, limit: float) -> Longs:
        """The indices whose values are less than `limit`, ascending."""
        blocks = (self._block_minima() < limit).nonzero()[0]
        block, place = (self._blocks[blocks] < limit).nonzero()
        return blocks[block] * _BLOCK + place

    def smallest(self, count: int) -> Longs:
        """The indices of the `count` smallest finite values, in no order."""
        blocks = _smallest(self._block_minima(), count)
        found = _smallest(self._blocks[blocks].reshape(-1), count)
        return blocks[found // _BLOCK] * _BLOCK + found % _BLOCK

    def _block_minima(self) -> NDArray[Any]:
        stale = self._stale.nonzero()[0]
        self._minima[stale] = self._blocks[stale].min(axis=1)
        self._stale[stale] = False
        return self._minima


def _smallest(values: NDArray[Any], count: int) -> Longs:
    finite: Longs = np.isfinite(values).nonzero()[0]
    return finite[values[finite].argpartition(count)[:count]] if count < len(finite) else finite
