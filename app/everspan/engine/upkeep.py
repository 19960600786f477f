"""Keeps one tree exact: apply changed tracks, then recount where a bound is too high."""

import copy
import secrets
from collections.abc import Callable
from concurrent.futures import wait

import numpy as np

from everspan.engine.arrays import Ints, Longs
from everspan.engine.frequency import frequent_nodes
from everspan.engine.progress import Monitor, Progress
from everspan.engine.search.crew import PATIENCE, Crew, Threads
from everspan.engine.search.goal import Goal
from everspan.engine.search.settling import Settling
from everspan.engine.search.walker import Data, borrow_walker
from everspan.engine.state import tree_columns
from everspan.engine.tree import NONE, Tree
from everspan.engine.watch import Watch
from everspan.errors import TooManyPatterns
from everspan.options import MiningOptions

SPARE_NODES = 300_000
"""What a tree may record beyond need, to begin with. The boundary can dwarf the patterns."""
_WORK_WORTH_SHARING = 20_000


class Upkeep:
    def __init__(
        self, tree: Tree, options: MiningOptions, threads: Threads, weighed_at: int | None = None
    ) -> None:
        """`weighed_at` is the count for which the tree's probabilities hold."""
        self.tree = tree
        self.begin_generation()
        self.counted = 0
        self._options, self._threads = options, threads
        self._watch = Watch(options.min_probability, weighed_at)
        self._spare = SPARE_NODES
        self._last_work = self._frequent = 0

    def begin_generation(self) -> None:
        # Few enough bits to pass through JSON.
        self.generation = secrets.randbits(52)

    def copy(self) -> "Upkeep":
        twin = copy.copy(self)
        twin.tree, twin._watch = self.tree.copy(), copy.copy(self._watch)
        return twin

    def is_mostly_stale(self, goal: Goal) -> bool:
        """Nodes are never taken out, so a tree that has outlived its data must be replaced."""
        nodes = self.tree.nodes
        useful = (nodes["support"] >= goal.recorded_from) | (nodes["parent"] == NONE)
        return bool(self.tree.size > 2 * np.count_nonzero(useful) + SPARE_NODES)

    def apply(
        self,
        changed: Data,
        items: Ints,
        gains: Longs,
        sign: int,
        goal: Goal,
        monitor: Monitor | None,
    ) -> None:
        """Add tracks to the supports, or take them out. `gains` are those of the single items."""
        singles = self.tree.single_nodes(items, changed.item_count, goal.max_length)
        # Batches tend to be alike, and waking a thread costs more than a small one.
        parts = self._threads.size if self._last_work > _WORK_WORTH_SHARING else 1

        def tell() -> None:
            if monitor:
                monitor(Progress(self._frequent, 0.0))

        def walk(part: int, between_slices: Callable[[], None]) -> tuple[Ints, int]:
            with borrow_walker(changed) as walker:
                chosen = singles[part::parts].copy(), gains[part::parts].copy()
                return walker.update(changed, self.tree.arrays, *chosen, sign, goal, between_slices)

        others = [self._threads.start(walk, part, lambda: None) for part in range(1, parts)]
        results = [walk(0, tell)]
        while others and wait(others, PATIENCE).not_done:
            tell()
        results += [other.result() for other in others]
        self._last_work = sum(work for _, work in results)
        for due, _ in results:
            self._watch.report(due, goal)

    def settle(
        self,
        data: Data,
        goal: Goal,
        crew: Crew,
        monitor: Monitor | None,
        most_nodes: int | None = None,
    ) -> bool:
        """Record all that the goal needs, within `max_patterns`.

        Or, given `most_nodes`, give up at a tree of that size, and return False.
        """
        targets = self._watch.targets(self.tree, goal, self._spare > 0)
        settling = Settling(self.tree, data, goal, crew, self._spare)
        limit = self._options.max_patterns if most_nodes is None else most_nodes
        seen = 0
        for _ in settling.run(targets):
            if monitor or self.tree.size > limit:
                seen = self._count_frequent(goal, seen)
            if monitor:
                monitor(Progress(self._frequent, settling.done))
            if most_nodes is None and self.tree.size > limit and self._frequent > limit:
                self._check_max_patterns(goal)
            if most_nodes is not None and self.tree.size > limit:
                return False
        if most_nodes is None and self.tree.size > limit:
            self._check_max_patterns(goal)
        self._spare = settling.spare
        self.counted += settling.counted
        self._watch.settled(goal, settling.work)
        return True

    def _count_frequent(self, goal: Goal, seen: int) -> int:
        """Count on from node `seen`, roughly on uncertain data. Returns the tree's size."""
        if self.tree.uncertain:
            found = np.count_nonzero(self.tree.probability[seen:] >= goal.min_probability)
        else:
            found = np.count_nonzero(self.tree.nodes["support"][seen:] >= goal.count)
        self._frequent = (self._frequent if seen else 0) + int(found)
        return self.tree.size

    def _check_max_patterns(self, goal: Goal) -> None:
        options = self._options
        frequent = frequent_nodes(tree_columns(self.tree), goal.count, options.min_probability)
        if np.count_nonzero(frequent) > options.max_patterns:
            raise TooManyPatterns(
                f"there are more than max_patterns = {options.max_patterns:,} frequent patterns "
                f"at a count of {goal.count:,}. To shrink the search, raise the threshold, give "
                "min_count as a floor, or set max_length"
            )
