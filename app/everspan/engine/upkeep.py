"""Keeps one tree exact: apply changed tracks, then recount where a bound is too high."""

import copy
import secrets
from collections.abc import Generator
from contextlib import closing
from functools import partial

import numpy as np

from everspan.engine.arrays import Ints, Longs
from everspan.engine.frequency import frequent_nodes
from everspan.engine.progress import Monitor, Progress
from everspan.engine.search.crew import Crew, Threads
from everspan.engine.search.gains import REPLAY
from everspan.engine.search.goal import Goal
from everspan.engine.search.settling import Settling
from everspan.engine.search.updating import Updating
from everspan.engine.search.walker import Data
from everspan.engine.state import tree_columns
from everspan.engine.tree import NONE, Tree
from everspan.engine.watch import Watch
from everspan.errors import TooManyPatterns
from everspan.options import MiningOptions

SPARE_NODES = 300_000
"""What a tree may record beyond need, to begin with. The boundary can dwarf the patterns."""
_MOST_REPLAYED = 0.3
"""A replay of a larger share of the data saves too little over a recount."""


class Upkeep:
    def __init__(
        self, tree: Tree, options: MiningOptions, threads: Threads, weighed_at: int | None = None
    ) -> None:
        """`weighed_at` is the count for which the tree's probabilities hold."""
        self.tree = tree
        self.begin_generation()
        self.counted = 0
        self._options, self._updating = options, Updating(threads)
        self._watch = Watch(weighed_at)
        self._spare = SPARE_NODES
        self._frequent = 0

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
        useful = nodes["support"] >= np.where(nodes["parent"] == NONE, 1, goal.recorded_from)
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
        tell = partial(self._tell, monitor, 0.0)
        due = self._updating.walk(self.tree, changed, singles, gains, sign, goal, tell)
        self._watch.report(due, goal)

    def settle(self, data: Data, goal: Goal, crew: Crew, monitor: Monitor | None) -> None:
        """Record all that the goal needs, within `max_patterns`."""
        limit = self._options.max_patterns
        with closing(self._steps(data, goal, crew, monitor)) as steps:
            for _ in steps:
                if self.tree.size > limit and self._frequent > limit:
                    self._check_max_patterns(goal)
        if self.tree.size > limit:
            self._check_max_patterns(goal)

    def settle_within(
        self, most_nodes: int, data: Data, goal: Goal, crew: Crew, monitor: Monitor | None
    ) -> bool:
        """Record all that the goal needs, or give up at a tree of this size and return False."""
        with closing(self._steps(data, goal, crew, monitor)) as steps:
            return all(self.tree.size <= most_nodes for _ in steps)

    def _steps(
        self, data: Data, goal: Goal, crew: Crew, monitor: Monitor | None
    ) -> Generator[None, None, None]:
        """Settle, with a pause between tasks."""
        targets, is_sweep = self._watch.targets(self.tree, goal, self._spare > 0)
        track_count, replay_work = len(data.rows.tracks), 0
        is_recent = self.tree.anchored_tracks >= (1 - _MOST_REPLAYED) * track_count
        if len(targets) and not is_sweep and is_recent and goal.recorded_from < goal.needed_from:
            tell = partial(self._tell, monitor, 0.0)
            targets = self._updating.replay(self.tree, data, targets, goal, tell)
            replay_work = self._updating.last_work[REPLAY]

        settling, seen = Settling(self.tree, data, goal, crew, self._spare), 0
        with closing(settling.run(targets)) as parts_done:
            for done in parts_done:
                if monitor or self.tree.size > self._options.max_patterns:
                    seen = self._count_frequent(goal, seen)
                self._tell(monitor, done)
                yield
        self._spare = settling.spare
        self.counted += settling.counted
        self._watch.settled(goal, replay_work + settling.work, is_sweep)
        if is_sweep:
            self.tree.anchor(track_count)

    def _tell(self, monitor: Monitor | None, done: float) -> None:
        if monitor:
            monitor(Progress(self._frequent, done, self.tree.nbytes))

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
