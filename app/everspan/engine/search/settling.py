"""Share a search out as tasks, each a set of subtrees, until no bound is too high.

A task that runs out of work hands back the subtrees that it did not get to. So heavy subtrees
split by themselves, and between tasks the caller can report progress, or stop.
"""

from collections.abc import Iterator
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Ints
from everspan.engine.compiler import kernel
from everspan.engine.search.branch import LEADS_ON, ON_PATH, graft
from everspan.engine.search.crew import Crew, first_finished
from everspan.engine.search.goal import Goal
from everspan.engine.search.walker import Data, Outcome
from everspan.engine.tree import NONE, Tree, TreeArrays


class Share(NamedTuple):
    roots: Ints
    weight: float
    """An estimate of its part of the whole search."""


class Settling:
    """Iterate to run. The tree is valid after every step; stopping only leaves bounds high."""

    def __init__(self, tree: Tree, data: Data, goal: Goal, crew: Crew, spare: int) -> None:
        self._tree, self._data, self._goal, self._crew = tree, data, goal, crew
        self.spare = spare
        """How many more nodes may be recorded that are not needed yet."""
        self.counted = 0
        self.done = 0.0

    def run(self, targets: Ints) -> Iterator[None]:
        tree = self._tree
        marked = np.empty(tree.size, np.int32)
        singles = np.empty(len(targets), np.int32)
        marked_count, single_count = _mark_paths(tree.arrays, targets, marked, singles)
        singles = singles[:single_count]
        # The stack is worked from its end, so the heaviest subtrees start first.
        singles = singles[np.argsort(tree.arrays.nodes["support"][singles], kind="stable")]
        waiting = _split(Share(singles, 1.0), self._crew.size)
        running: dict[Future[Outcome], Share] = {}
        try:
            while waiting or running:
                while waiting and len(running) < 2 * self._crew.size - 1:
                    share = waiting.pop()
                    running[self._submit(share)] = share
                for future in first_finished(list(running)):
                    rest = self._take_in(future.result(), running.pop(future))
                    idle = 2 * self._crew.size - 1 - len(running) - len(waiting)
                    waiting += _split(rest, idle)
                yield
        finally:
            for future in running:
                future.cancel()
            tree.arrays.marks[marked[:marked_count]] = 0

    def _submit(self, share: Share) -> Future[Outcome]:
        spare = max(self.spare, 0) // (self._crew.size + 1)
        self.spare -= spare
        return self._crew.submit(self._data, self._tree, share.roots, self._goal, spare)

    def _take_in(self, outcome: Outcome, share: Share) -> Share:
        graft(self._tree, outcome.branch, outcome.size)
        self.spare += outcome.spare
        self.counted += outcome.counted
        # How much is left below a node cannot be known. Guess that a task did a fifth of its share.
        left = 0.8 * share.weight if len(outcome.unvisited) else 0.0
        self.done += share.weight - left
        return Share(outcome.branch.origins[outcome.unvisited], left)


def _split(share: Share, parts: int) -> list[Share]:
    parts = min(max(parts, 1), len(share.roots))
    return [Share(share.roots[part::parts], share.weight / parts) for part in range(parts)]


@kernel
def _mark_paths(tree: TreeArrays, targets: Ints, marked: Ints, singles: Ints) -> tuple[int, int]:
    """Mark the targets and the paths to them, and list the single items where those start."""
    marked_count = single_count = 0
    for node in targets:
        while node != NONE and not tree.marks[node]:
            tree.marks[node] = ON_PATH
            marked[marked_count] = node
            marked_count += 1
            if tree.nodes[node].parent == NONE:
                singles[single_count] = node
                single_count += 1
            node = tree.nodes[node].parent
    for node in marked[:marked_count]:
        if tree.nodes[node].parent != NONE:
            tree.marks[tree.nodes[node].parent] |= LEADS_ON
    return marked_count, single_count
