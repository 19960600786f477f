"""Who runs the tasks of a search: threads here, or a cluster."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from typing import Any, TypeVar

from everspan.engine.search.walker import SLICE, Data, Outcome, Task, run_task
from everspan.engine.tree import TreeArrays

Value = TypeVar("Value")
PATIENCE = 0.1
"""The longest that a search waits, in seconds, before it tells its monitor."""


class Crew(ABC):
    size: int
    """How many tasks can run at once."""
    work_per_task = SLICE
    shares_memory = True

    @abstractmethod
    def submit(self, data: Data, tree: TreeArrays, task: Task) -> Future[Outcome]: ...

    def finished(self, futures: list[Future[Outcome]]) -> list[Future[Outcome]]:
        """Those that are done, after a short wait for one."""
        done = wait(futures, PATIENCE, FIRST_COMPLETED).done
        return [future for future in futures if future in done]


class Threads(Crew):
    def __init__(self, size: int | None) -> None:
        self.size = size or usable_cores()
        self._unstarted: list[Callable[[], None]] = []

    def submit(self, data: Data, tree: TreeArrays, task: Task) -> Future[Outcome]:
        future: Future[Outcome] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(run_task(data, tree, task))
                except BaseException as error:
                    future.set_exception(error)

        self._unstarted.append(run)
        return future

    def finished(self, futures: list[Future[Outcome]]) -> list[Future[Outcome]]:
        # Waking a thread costs as much as a small task, so with few of them the caller works too.
        # Not once others are running: they would have to wait for it to hand out their next.
        runs, self._unstarted = self._unstarted, []
        own = runs.pop() if len(runs) == len(futures) <= min(self.size, 2) else None
        for run in runs:
            self.start(run)
        if own:
            own()
        return super().finished(futures)

    def start(self, function: Callable[..., Value], *arguments: Any) -> Future[Value]:
        return _pool(self.size).submit(function, *arguments)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, thread_name_prefix="everspan")


if hasattr(os, "register_at_fork"):
    # A forked child has the pools but not their threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
