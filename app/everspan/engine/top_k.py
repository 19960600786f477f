"""The threshold that `top_k` stands for, found by settling at ever lower counts."""

import math
from collections.abc import Callable

import numpy as np

from everspan.engine.arrays import Longs
from everspan.engine.frequency import node_lengths
from everspan.engine.tree import Tree
from everspan.options import MiningOptions

_NODES_PER_TRY = 100_000
_MOST_GROWTH = 30
"""A try aims at no more than this many times the patterns of the last."""


def descend(tree: Tree, options: MiningOptions, settle: Callable[[int, int | None], bool]) -> int:
    """Returns the count. `settle(count, most_nodes)` says whether it finished."""
    k, too_low = options.top_k or 1, 0
    while True:
        supports = tree.nodes["support"]
        if options.min_length > 1:
            supports = supports[node_lengths(tree.nodes["parent"]) >= options.min_length]
        # The true k-th support is no lower than the k-th that is recorded.
        count = max(1, int(np.partition(supports, -k)[-k])) if len(supports) >= k else 1
        highest_bound = int(tree.nodes["bound"].max(initial=0))
        if highest_bound < count:
            return count
        # One count lower can mean a thousand times the patterns, so a try has a limit on its
        # size, and after one that reached it the next goes halfway.
        halfway = (too_low + highest_bound + 2) // 2 if too_low else 0
        attempt = min(max(count, _guess(supports, highest_bound + 1, k), halfway), highest_bound)
        room = max(_NODES_PER_TRY, 4 * k, tree.size // 2)
        if not settle(attempt, None if attempt == highest_bound else tree.size + room):
            too_low = attempt


def _guess(supports: Longs, complete_from: int, k: int) -> int:
    """Where there would be k patterns, if their number went on as a power of the count."""
    step = 1.2
    found, found_higher = (np.count_nonzero(supports >= n * complete_from) for n in (1, step))
    if not found > found_higher > 0:
        return int(complete_from / step**2)
    exponent = math.log(found / found_higher, step)
    growth = min(1.1 * k / found, _MOST_GROWTH)
    return int(complete_from / min(growth ** (1 / exponent), 4))
