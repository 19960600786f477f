"""Run the tasks of a search on dask.distributed."""

import asyncio
import copy
import uuid
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from everspan.engine.search.crew import Crew
from everspan.engine.search.walker import (
    SLICE,
    Data,
    Outcome,
    Task,
    release_large_walkers,
    run_task,
)
from everspan.engine.tree import TreeArrays
from everspan.errors import ClusterUnavailable

try:
    import distributed
except ImportError:
    raise ClusterUnavailable("scheduler needs Dask: install everspan[dask]") from None

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60
"""How long a search waits for a cluster that has no workers."""


@dataclass
class _Sealed:
    """Dask looks inside tuples for tasks, and takes named ones apart."""

    content: Any

    def open(self) -> Any:
        # Arrays arrive read-only, which kernels would have to be compiled for again.
        return copy.deepcopy(self.content)


class _Corpus(distributed.WorkerPlugin):  # type: ignore[misc]
    """Reaches each worker once, also one that joins later. Dask may drop scattered data."""

    def __init__(self, data: Data) -> None:
        self.data = data

    def setup(self, worker: Any) -> None:
        self.data = _Sealed(self.data).open()

    def teardown(self, worker: Any) -> None:
        release_large_walkers()


class _Release(distributed.SchedulerPlugin):  # type: ignore[misc]
    """Takes the corpus off the cluster when its client leaves, however that happens."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self._client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self.name)
            self._removal = asyncio.create_task(scheduler.unregister_worker_plugin(None, self.name))


def _run_sealed(corpus: str, sealed: _Sealed) -> Outcome:
    task: Task = sealed.open()
    return run_task(distributed.get_worker().plugins[corpus].data, task.branch.tree, task)


class Cluster(Crew):
    work_per_task = 16 * SLICE
    shares_memory = False

    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._corpus, self._waits = "", 0
        self.size = self._count_threads()

    def submit(self, data: Data, tree: TreeArrays, task: Task) -> Future[Outcome]:
        if not self._corpus:
            self._corpus = f"everspan-{uuid.uuid4()}"
            self._client.register_plugin(_Release(self._corpus, self._client.id))
            self._client.register_plugin(_Corpus(data), name=self._corpus)
        future: Future[Outcome] = self._executor.submit(_run_sealed, self._corpus, _Sealed(task))
        return future

    def finished(self, futures: list[Future[Outcome]]) -> list[Future[Outcome]]:
        done = super().finished(futures)
        if self._client.status != "running" or any(future.cancelled() for future in done):
            raise ConnectionError("the connection was lost")
        self._waits = 0 if done else self._waits + 1
        if self._waits and self._waits % 50 == 0:
            self.size = self._count_threads()
        return done

    def _count_threads(self) -> int:
        self._client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        return max(1, sum(self._client.nthreads().values()))


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """A crew for searches on one and the same `Data`."""
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterUnavailable(f"cannot reach the scheduler at {address}: {error}") from None
    try:
        with client:
            yield Cluster(client)
    except (OSError, distributed.KilledWorker) as error:
        raise ClusterUnavailable(f"the cluster at {address} failed: {error}") from error
