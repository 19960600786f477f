"""A long search on two Dask processes against two threads, and a projection to more workers.

The projection runs the real tasks one after another, and schedules them by their measured times
on imagined workers. It counts the coordinator's measured time and a delay for each task.
"""

import heapq
import time
from concurrent.futures import Future
from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

from distributed import LocalCluster

import everspan
from benchmarks.runs import benchmark_runs, best_seconds, data_arguments
from benchmarks.updates import fingerprint, load_sequences
from everspan.engine.miner import DatasetMiner
from everspan.engine.search.cluster import Cluster
from everspan.engine.search.crew import Crew
from everspan.engine.search.walker import Data, Outcome, Task, run_task
from everspan.engine.tree import TreeArrays
from everspan.formats.records import to_batch

DISPATCH_SECONDS = 0.002
"""What the coordinator is taken to spend in Dask on each task."""
DELAY_SECONDS = 0.005
"""How long a task, and then its outcome, is taken to travel."""


class ImaginedCluster(Crew):
    work_per_task = Cluster.work_per_task
    shares_memory = False

    def __init__(self, size: int) -> None:
        self.size = size
        self._offset = 0.0
        self._free_at = [0.0] * size
        self._arrivals: dict[Future[Outcome], float] = {}

    def now(self) -> float:
        return time.perf_counter() + self._offset

    def submit(self, data: Data, tree: TreeArrays, task: Task) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        seconds = best_seconds(lambda: future.set_result(run_task(data, task.branch.tree, task)), 1)
        self._offset += DISPATCH_SECONDS - seconds
        end = max(self._free_at[0], self.now() + DELAY_SECONDS) + seconds
        heapq.heapreplace(self._free_at, end)
        self._arrivals[future] = end + DELAY_SECONDS
        return future

    def finished(self, futures: list[Future[Outcome]]) -> list[Future[Outcome]]:
        first = min(futures, key=self._arrivals.__getitem__)
        self._offset += max(0.0, self._arrivals.pop(first) - self.now())
        return [first]


def projected_seconds(mine: partial[everspan.Result], workers: int) -> float:
    crew = ImaginedCluster(workers)
    with patch.object(DatasetMiner, "_crew", lambda self, is_large: nullcontext(crew)):
        start = crew.now()
        mine()
    return crew.now() - start


def report(mine: partial[everspan.Result]) -> None:
    results = []
    threads = best_seconds(lambda: results.append(mine(threads=2)), 1)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        mine(scheduler=cluster.scheduler_address, max_length=2)
        dask = best_seconds(lambda: results.append(mine(scheduler=cluster.scheduler_address)), 1)
    if fingerprint(results[0]) != fingerprint(results[1]):
        raise SystemExit("the cluster's result differs")
    print(f"{len(results[0]):,} patterns: two threads {threads:.1f} s, two processes {dask:.1f} s")
    print(f"Ratio {dask / threads:.2f}", flush=True)
    one = best_seconds(partial(mine, threads=1), 1)
    for workers in (16, 64):
        speed_up = one / projected_seconds(mine, workers)
        print(f"Projected on {workers} workers: {speed_up:.1f}x one thread")


if __name__ == "__main__":
    parser = data_arguments(__doc__)
    parser.add_argument("--copies", type=int, default=8, help="of the data set, fifa by default")
    parser.add_argument("--min-support", type=float, default=0.05)
    arguments = parser.parse_args()
    (run,) = benchmark_runs(arguments.data, arguments.only or ["fifa"])
    data = to_batch(load_sequences(run) * arguments.copies)
    report(partial(everspan.mine, data, min_support=arguments.min_support))
