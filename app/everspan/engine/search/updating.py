"""Share the walk with changed tracks among threads."""

from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import replace

import numpy as np

from everspan.engine.arrays import Ints, Longs
from everspan.engine.search.crew import PATIENCE, Threads
from everspan.engine.search.gains import REPLAY
from everspan.engine.search.goal import Goal
from everspan.engine.search.paths import mark_paths
from everspan.engine.search.update import Singles
from everspan.engine.search.walker import Data, borrow_walker, release_large_walkers
from everspan.engine.tree import NONE, Tree

_WORK_WORTH_SHARING = 20_000


class Updating:
    def __init__(self, threads: Threads) -> None:
        self._threads = threads
        self.last_work = dict.fromkeys((1, -1, REPLAY), 0)
        """By sign."""

    def walk(
        self,
        tree: Tree,
        changed: Data,
        singles: Ints,
        gains: Longs,
        sign: int,
        goal: Goal,
        tell: Callable[[], None],
    ) -> Ints:
        """Returns the nodes that have become due. Calls `tell` now and then."""
        # Batches tend to be alike, and waking a thread costs more than a small one.
        threads = self._threads.size if self.last_work[sign] > _WORK_WORTH_SHARING else 1
        heaviest_first = (-gains).argsort(kind="stable") if threads > 1 else slice(None)
        queue = Singles(singles[heaviest_first], gains[heaviest_first], np.zeros(1, np.int64))

        def walk_queue(between_slices: Callable[[], None]) -> tuple[Ints, int]:
            with borrow_walker(changed) as walker:
                return walker.update(changed, tree.arrays, queue, sign, goal, between_slices)

        others = [self._threads.start(walk_queue, lambda: None) for _ in range(1, threads)]
        try:
            results = [walk_queue(tell)]
        finally:
            # After an error the tree is discarded, so the others need only be kept from going on.
            queue.taken[0] = len(singles)
            others = [other for other in others if not other.cancel()]
        while others and wait(others, PATIENCE).not_done:
            tell()
        results += [other.result() for other in others]
        release_large_walkers()
        self.last_work[sign] = sum(work for _, work in results)
        return np.concatenate([due for due, _ in results])

    def replay(
        self, tree: Tree, data: Data, due: Ints, goal: Goal, tell: Callable[[], None]
    ) -> Ints:
        """Tighten bounds from the tracks since the anchors. Returns the nodes that are still due.

        Each batch adds its own largest gain to a bound, but these are mostly gains of different
        children. Taken as one batch, the same tracks add far less.
        """
        arrays, marked = tree.arrays, mark_paths(tree, due)
        bounds = arrays.nodes["bound"]
        before = bounds[marked]
        bounds[marked] = np.minimum(arrays.anchors[marked], arrays.nodes["support"][marked])
        singles = marked[arrays.nodes["parent"][marked] == NONE]
        recent = replace(data, index=data.index._replace(first_track=tree.anchored_tracks))
        self.walk(tree, recent, singles, arrays.nodes["support"][singles], REPLAY, goal, tell)
        bounds[marked], arrays.marks[marked] = np.minimum(bounds[marked], before), 0
        still_due = bounds[due] >= goal.needed_from
        if tree.uncertain:
            still_due |= np.isnan(arrays.probability[due])
        return due[still_due]
