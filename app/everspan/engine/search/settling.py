"""Share a search out as tasks, each a set of subtrees, until no bound is too high.

A task that runs out of work hands back the subtrees that it did not get to. So heavy subtrees
split by themselves, and between tasks the caller can report progress, or stop.
"""

import math
from collections.abc import Generator
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Floats, Ints
from everspan.engine.search.branch import cut_branch, graft
from everspan.engine.search.crew import Crew
from everspan.engine.search.goal import Goal
from everspan.engine.search.paths import mark_paths
from everspan.engine.search.walker import Data, Outcome, Task, release_large_walkers
from everspan.engine.tree import NONE, Tree

_LONGEST_TASK = 8
"""As a multiple of the shortest."""
_TINY = 1e-12


class Share(NamedTuple):
    roots: Ints
    weights: Floats
    """An estimate of each subtree's part of the whole search."""

    def deal(self, parts: int) -> list["Share"]:
        """Round robin, which needs no trust in the weights."""
        parts = min(parts, len(self.roots))
        return [Share(self.roots[part::parts], self.weights[part::parts]) for part in range(parts)]

    def cut(self, parts: int) -> list["Share"]:
        """Runs of about equal weight. Neighbours share most of the path to them."""
        if parts == 1 or not self.weights.any():
            return self.deal(parts)
        middles = self.weights.cumsum() - self.weights / 2
        edges = np.diff(middles * parts // self.weights.sum()).nonzero()[0] + 1
        return list(map(Share, np.split(self.roots, edges), np.split(self.weights, edges)))


class Settling:
    """The tree is valid after every step. Stopping early only leaves some bounds high."""

    def __init__(self, tree: Tree, data: Data, goal: Goal, crew: Crew, spare: int) -> None:
        self._tree, self._data, self._goal, self._crew = tree, data, goal, crew
        self.spare = spare
        """How many more nodes may be recorded that are not needed yet."""
        self.counted = self.work = 0
        self._done = 0.0

    def run(self, targets: Ints) -> Generator[float, None, None]:
        """Visit these nodes and all that follows. Between tasks, yields the part done."""
        if not len(targets):
            return
        tree, crew = self._tree, self._crew
        marked = mark_paths(tree, targets)
        singles = marked[tree.arrays.nodes["parent"][marked] == NONE]
        effort = tree.arrays.nodes["support"][singles].astype(np.float64) ** 2 + 1
        order = effort.argsort()
        waiting = Share(singles[order], effort[order] / effort.sum()).deal(crew.size)
        running: dict[Future[Outcome], Share] = {}
        try:
            while waiting or running:
                # A task stands by for each worker, so that none waits for this loop.
                waiting.sort(key=lambda share: share.weights.max())
                while waiting and len(running) < 2 * crew.size - 1:
                    share = waiting.pop()
                    running[self._submit(share)] = share
                for future in crew.finished(list(running)):
                    rest = self._take_in(future.result(), running.pop(future))
                    waiting += rest.cut(self._parts(rest, len(running) + len(waiting)))
                yield self._done
        finally:
            for future in running:
                # A task on a thread reads the tree, so it must end before that changes again.
                if not future.cancel() and crew.shares_memory:
                    future.exception()
            tree.arrays.marks[marked] = 0
            release_large_walkers()

    def _work_in(self, weight: float) -> float:
        return self.work * weight / max(self._done, _TINY)

    def _task_work(self) -> int:
        """Short tasks spread the work at the start and even it out at the end. In between, long
        ones save this thread's time, which is what limits a large crew."""
        least = self._crew.work_per_task
        per_worker = min(self.work, self._work_in(1 - self._done)) / self._crew.size
        return int(min(max(least, per_worker / 2), _LONGEST_TASK * least))

    def _parts(self, rest: Share, other_tasks: int) -> int:
        """Enough to keep all workers busy to the end, but none too small to be worth a task."""
        weight, size = float(rest.weights.sum()), self._crew.size
        fair = 2 * size * weight / max(1 - self._done, weight, _TINY)
        parts = math.ceil(min(fair, self._work_in(weight) / self._task_work()))
        return max(parts, 2 if size > 1 and other_tasks < size else 1)

    def _submit(self, share: Share) -> Future[Outcome]:
        crew = self._crew
        spare = max(self.spare, 0) // (crew.size + 1)
        self.spare -= spare
        branch, size = cut_branch(self._tree, share.roots, whole=not crew.shares_memory)
        task = Task(branch, size, self._goal, spare, self._task_work())
        return crew.submit(self._data, self._tree.arrays, task)

    def _take_in(self, outcome: Outcome, share: Share) -> Share:
        graft(self._tree, outcome.branch, outcome.size)
        self.spare += outcome.spare
        self.counted += outcome.counted
        self.work += outcome.work
        origins, left, order = outcome.branch.origins, outcome.leftovers, share.roots.argsort()
        places = order[share.roots.searchsorted(origins[left["root"]], sorter=order)]
        weights = share.weights[places] * left["part"]
        self._done = min(1.0, self._done + max(0.0, float(share.weights.sum() - weights.sum())))
        return Share(origins[left["node"]], weights)
