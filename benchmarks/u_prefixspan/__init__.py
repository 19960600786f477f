"""U-PrefixSpan as Zhao, Yan and Ng print it: the baseline for uncertain data.

No public implementation was found, so this is their Algorithms 1 to 6, line by line, compiled by
the same compiler as the engine. Where the paper leaves a choice, the faster one is taken:
projections live in flat arrays, one pass serves all three pruning rules, sequences that cannot
contain a pattern leave its projection, and short distributions are convolved without the FFT.

It answers only whether a pattern is frequent, and knows only events of one item.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import typed, types

from benchmarks.u_prefixspan import element_level, sequence_level
from benchmarks.u_prefixspan.frequentness import new_test


class Baseline:
    """Records of either model, laid out for mining."""

    def __init__(self, records: Sequence[dict[str, Any]]) -> None:
        self._model = element_level if "elements" in records[0] else sequence_level
        self._codes: dict[str, int] = {}
        self._sequences = len(records)
        self._database, self._projection = self._model.lay_out(records, self._codes)

    def mine(self, count: int, min_probability: float) -> Sequence[tuple[int, int]]:
        """The frequent patterns, each as the index of its prefix (or -1) and its last item."""
        test = new_test(count, min_probability, self._sequences)
        found = typed.List.empty_list(types.UniTuple(types.int64, 2))
        all_items = np.arange(len(self._codes))
        table = self._model.prune(self._database, all_items, self._projection, test)
        for item in table:
            self._model.grow(self._database, -1, item, self._projection, table, test, found)
        return found

    def patterns(self, found: Sequence[tuple[int, int]]) -> set[tuple[str, ...]]:
        """Spell out what `mine` found."""
        items = list(self._codes)
        spelled: list[tuple[str, ...]] = []
        for prefix, item in found:
            spelled.append((*(spelled[prefix] if prefix >= 0 else ()), items[item]))
        return set(spelled)
