"""Waiting for a result that is new enough."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from anyio import to_thread

from everspan.errors import MinerFailed, VersionExpired
from everspan.service import jobs, miners, results
from everspan.service.context import Service
from everspan.service.jobs import Failure, Job
from everspan.service.miners import Miner
from everspan.service.results import Published
from everspan.store import states, tables

_POLL_SECONDS = 1


@dataclass
class Pending(Exception):
    """The result that was asked for is not there yet."""

    miner: Miner
    job: Job | None


class _Wait:
    """One reader's wait. `look` may block, and is called again whenever there is news."""

    def __init__(self, service: Service, miner: Miner, version: int, boundary: bool) -> None:
        self._service = service
        self._miner = miner
        self._version = version
        self._boundary = boundary
        self._boundary_job: int | None = None

    def look(self, last_time: bool) -> Published | Pending:
        columns = tables.states.c
        wanted = [columns.version >= self._version]
        if self._boundary:
            wanted.append(columns.has_boundary)
        with self._service.consistent.connect() as connection:
            miner = miners.read(connection, self._miner.id)
            revision = states.find(connection, miner.id, *wanted)
            active = [] if revision else jobs.active(connection, miner.owner)
        if revision:
            try:
                return results.load(self._service, miner, revision)
            except VersionExpired:
                return self.look(last_time)

        if miner.version is None or miner.version < self._version:
            # A miner may fail at one version and succeed at the next, so a job means hope.
            if miner.error and (not active or (last_time and self._concerns_us(miner.error))):
                raise _failed(miner, miner.error)
        elif not any(job.kind == "boundary" for job in active):
            if miner.boundary_error and self._concerns_us(miner.boundary_error):
                raise _failed(miner, miner.boundary_error)
            active.append(self._request_boundary())
        return Pending(miner, active[0] if active else None)

    def _concerns_us(self, failure: Failure) -> bool:
        return failure["version"] >= self._version

    def _request_boundary(self) -> Job:
        with self._service.engine.begin() as connection:
            miner = miners.lock(connection, self._miner.owner)
            if self._boundary_job is not None:
                job = jobs.read(connection, self._boundary_job)
                if job.error and miner.revision == self._miner.revision:
                    raise _failed(miner, job.error)
            self._miner = miner
            self._boundary_job = jobs.request(
                connection, miner.owner, "boundary", miner.version or 0
            )
            return jobs.read(connection, self._boundary_job)


async def wait_for(
    service: Service, miner: Miner, min_version: int | None, wait: float, *, boundary: bool = False
) -> Published:
    """The newest result, once there is one of at least `min_version`.

    Raises `Pending` after `wait` seconds, and `MinerFailed` if no such result will come.
    """
    deadline = time.monotonic() + wait
    waiting = _Wait(service, miner, max(min_version or 0, miner.version or 0), boundary)
    with service.listener.watch(miner.id) as news:
        while True:
            news.clear()
            last_time = time.monotonic() >= deadline
            answer = await to_thread.run_sync(waiting.look, last_time)
            if isinstance(answer, Published):
                return answer
            if last_time:
                raise answer
            with suppress(TimeoutError):
                async with asyncio.timeout(min(_POLL_SECONDS, deadline - time.monotonic())):
                    await news.wait()


def _failed(miner: Miner, failure: Failure) -> MinerFailed:
    return MinerFailed(f"miner {miner.name!r} failed: {failure['detail']}", failure["code"])
