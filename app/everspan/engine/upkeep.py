"""Keeps one tree exact: apply changed tracks, then recount where a bound is too high."""

import copy
import secrets
from collections.abc import Callable
from concurrent.futures import wait

import numpy as np

from everspan.engine.arrays import Ints, Longs
from everspan.engine.frequency import fill_probabilities, frequent_nodes
from everspan.engine.progress import Monitor, Progress
from everspan.engine.search.crew import PATIENCE, Crew, Threads
from everspan.engine.search.goal import Goal
from everspan.engine.search.settling import Settling
from everspan.engine.search.walker import Data, borrow_walker
from everspan.engine.state import tree_columns
from everspan.engine.tree import Tree
from everspan.errors import TooManyPatterns
from everspan.options import MiningOptions

SPARE_NODES = 300_000
"""What a tree may record beyond need, to begin with. The boundary can dwarf the patterns."""
_RENT = 0
_WORK_WORTH_SHARING = 20_000


class Upkeep:
    def __init__(
        self, tree: Tree, options: MiningOptions, threads: Threads, weighed_at: int | None = None
    ) -> None:
        """`weighed_at` is the count for which the tree's probabilities hold."""
        self.tree = tree
        self.begin_generation()
        self.spare = SPARE_NODES
        self.counted = 0
        self._options, self._threads = options, threads
        self._worn: list[Ints] = []
        self._due: list[Ints] = []
        self._settled_at: int | None = None
        """No required node has a bound this high, except those in `_due`."""
        self._weighed_at = weighed_at
        self._last_work = self._rent = 0
        self._frequent = 0

    def begin_generation(self) -> None:
        self.generation = secrets.randbits(52)

    def copy(self) -> "Upkeep":
        twin = copy.copy(self)
        twin.tree, twin._worn, twin._due = self.tree.copy(), self._worn[:], self._due[:]
        return twin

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
        tree = self.tree
        singles = tree.single_nodes(items, changed.item_count, goal.max_length)

        if self._settled_at is not None:
            self._settled_at = max(self._settled_at, goal.needed_from)

        def tell() -> None:
            if monitor:
                monitor(Progress(self._frequent, 0.0))

        def walk(part: int, parts: int, between_slices: Callable[[], None]) -> tuple[Ints, int]:
            with borrow_walker(changed) as walker:
                chosen = singles[part::parts].copy(), gains[part::parts].copy()
                return walker.update(changed, tree.arrays, *chosen, sign, goal, between_slices)

        parts = self._threads.size if self._last_work > _WORK_WORTH_SHARING else 1
        others = [self._threads.start(walk, part, parts, lambda: None) for part in range(1, parts)]
        results = [walk(0, parts, tell)]
        while others and wait(others, PATIENCE).not_done:
            tell()
        results += [other.result() for other in others]
        self._last_work = sum(work for _, work in results)
        for worn, _ in results:
            self._worn.append(worn)
            self._due.append(worn)

    def settle(
        self,
        data: Data,
        goal: Goal,
        crew: Crew,
        monitor: Monitor | None,
        most_nodes: float = np.inf,
    ) -> bool:
        """Record all that the goal needs. False if stopped at a tree of `most_nodes`."""
        targets = self._targets(goal)
        self._settled_at = None
        if len(targets):
            settling = Settling(self.tree, data, goal, crew, self.spare)
            seen = 0
            for _ in settling.run(targets):
                if monitor or self.tree.size > self._options.max_patterns:
                    seen = self._count_frequent(goal, seen)
                if monitor:
                    monitor(Progress(self._frequent, settling.done))
                if self.tree.size > most_nodes:
                    return False
            self.spare = settling.spare
            self.counted += settling.counted
        self._settled_at = goal.needed_from
        if self.tree.size > self._options.max_patterns:
            self._count_frequent(goal, 0)
        return True

    def _targets(self, goal: Goal) -> Ints:
        """The nodes that must be visited and, if there are any, those that soon would."""
        bounds = self.tree.nodes["bound"]
        worn_from = (
            min(goal.needed_from, goal.expanded_from) if self.spare > 0 else goal.needed_from
        )
        due, self._due = self._due, []
        if self.tree.uncertain:
            targets = self._uncertain_targets(goal, worn_from)
        elif self._settled_at is None or goal.needed_from < self._settled_at:
            targets = (bounds >= worn_from).nonzero()[0].astype(np.int32)
            targets = targets if (bounds[targets] >= goal.needed_from).any() else targets[:0]
        elif any((bounds[nodes] >= goal.needed_from).any() for nodes in due):
            urgent = np.concatenate(due)
            urgent = urgent[bounds[urgent] >= goal.needed_from]
            targets = np.concatenate(self._worn)
            self._rent += len(urgent) + 5
            if self._rent < _RENT:
                return urgent
            self._rent = 0
            targets = targets[bounds[targets] >= worn_from]
        else:
            if len(self._worn) > 64:
                worn = np.unique(np.concatenate(self._worn))
                self._worn = [worn[bounds[worn] >= worn_from]]
            return np.empty(0, np.int32)
        self._worn = []
        return targets

    def _uncertain_targets(self, goal: Goal, worn_from: int) -> Ints:
        """Whether a node is frequent can change while its bound does not, so look at them all."""
        tree, columns = self.tree, tree_columns(self.tree)
        if goal.count != self._weighed_at:
            columns.probability[:], self._weighed_at = np.nan, goal.count
        fill_probabilities(columns, goal)
        frequent = frequent_nodes(columns, goal.count, self._options.min_probability)
        required = frequent | (columns.support >= goal.required_from)
        bounds = tree.nodes["bound"]
        due = required & (bounds >= goal.needed_from)
        due |= np.isnan(columns.probability) & (columns.support >= goal.needed_from)
        if due.any() and self.spare > 0:
            due |= bounds >= goal.expanded_from
        return due.nonzero()[0].astype(np.int32)

    def _count_frequent(self, goal: Goal, seen: int) -> int:
        """Count on from node `seen`, and enforce `max_patterns`. Returns the tree's size."""
        options, columns = self._options, tree_columns(self.tree)
        if self.tree.uncertain:
            found = np.count_nonzero(columns.probability[seen:] >= goal.min_probability)
        else:
            found = np.count_nonzero(columns.support[seen:] >= goal.count)
        self._frequent = (self._frequent if seen else 0) + int(found)
        if self._frequent > options.max_patterns:
            frequent = frequent_nodes(columns, goal.count, options.min_probability)
            if np.count_nonzero(frequent) > options.max_patterns:
                raise TooManyPatterns(
                    f"there are more than max_patterns = {options.max_patterns:,} frequent "
                    f"patterns at a count of {goal.count:,}. To shrink the search, raise the "
                    "threshold, give min_count as a floor, or set max_length"
                )
        return self.tree.size
