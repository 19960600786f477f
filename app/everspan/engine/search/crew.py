"""Who runs the tasks of a search: threads here, or a cluster."""

import os
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from typing import Any, Protocol, TypeVar

from everspan.engine.arrays import Ints
from everspan.engine.search.branch import cut_branch
from everspan.engine.search.goal import Goal
from everspan.engine.search.walker import SLICE, Data, Outcome, Task, run_task
from everspan.engine.tree import Tree

Value = TypeVar("Value")
PATIENCE = 0.1
"""The longest that a search waits, in seconds, before it tells its monitor."""


class Crew(Protocol):
    @property
    def size(self) -> int:
        """How many tasks can run at once."""

    def submit(
        self, data: Data, tree: Tree, roots: Ints, goal: Goal, spare: int
    ) -> "Future[Outcome]":
        """Start on the subtrees at these roots."""


class Threads:
    def __init__(self, size: int | None) -> None:
        self.size = size or usable_cores()

    def submit(
        self, data: Data, tree: Tree, roots: Ints, goal: Goal, spare: int
    ) -> Future[Outcome]:
        task = Task(*cut_branch(tree, roots, whole=False), goal, spare, SLICE)
        return self.start(run_task, data, tree.arrays, task)

    def start(self, function: Callable[..., Value], *arguments: Any) -> Future[Value]:
        if self.size > 1:
            return _pool(self.size).submit(function, *arguments)
        finished: Future[Value] = Future()
        finished.set_result(function(*arguments))
        return finished


def first_finished(futures: "list[Future[Value]]") -> "list[Future[Value]]":
    """The futures that are done, after a short wait for one."""
    done = wait(futures, PATIENCE, FIRST_COMPLETED).done
    return [future for future in futures if future in done]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, thread_name_prefix="everspan")


if hasattr(os, "register_at_fork"):
    # A forked child has the pools but not their threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
