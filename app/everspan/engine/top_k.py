"""The threshold that `top_k` stands for, found by settling at ever lower counts."""

from collections.abc import Callable

import numpy as np

from everspan.engine.frequency import node_lengths
from everspan.engine.tree import Tree
from everspan.options import MiningOptions

_DESCENT = 0.7
_NODES_PER_TRY = 100_000


def kth_support(tree: Tree, options: MiningOptions) -> int:
    """The k-th highest support that is recorded, or 1. The true one is no lower."""
    k, supports = options.top_k or 1, tree.nodes["support"]
    if options.min_length > 1:
        supports = supports[node_lengths(tree.nodes["parent"]) >= options.min_length]
    return max(1, int(np.partition(supports, -k)[-k])) if len(supports) >= k else 1


def descend(tree: Tree, options: MiningOptions, settle: Callable[[int, int | None], bool]) -> int:
    """Returns the count. `settle(count, most_nodes)` says whether it finished."""
    too_low = 0
    while True:
        count, highest_bound = kth_support(tree, options), int(tree.nodes["bound"].max(initial=0))
        if highest_bound < count:
            return count
        # One count lower can mean a thousand times the patterns, so a try has a limit on its
        # size, and the next one goes halfway.
        halfway = (too_low + highest_bound + 2) // 2 if too_low else 0
        attempt = min(max(count, int(_DESCENT * highest_bound), halfway), highest_bound)
        room = max(_NODES_PER_TRY, 4 * (options.top_k or 1), tree.size // 2)
        if not settle(attempt, None if attempt == highest_bound else tree.size + room):
            too_low = attempt
