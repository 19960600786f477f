"""One worker's go at a job: its limits, its progress, and its right to publish."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil
from sqlalchemy import Connection, Engine

from everspan.engine.progress import Progress
from everspan.errors import JobLimitExceeded
from everspan.service import jobs
from everspan.service.jobs import Job
from everspan.settings import Settings

_REPORT_SECONDS = 0.25
_MEMORY_SECONDS = 0.02


class Superseded(Exception):
    """The job was cancelled, or has passed to another worker."""


class Stopping(Exception):
    """The worker is shutting down."""


class PastMemoryLimit(MemoryError):
    """The worker is about to hold more than `memory_limit`."""


def memory_limit(settings: Settings) -> int:
    return settings.max_job_bytes or _installed_memory() * 3 // 4


@cache
def _installed_memory() -> int:
    """The machine's or, where that is less, the container's."""
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


class Attempt:
    def __init__(
        self,
        engine: Engine,
        settings: Settings,
        job: Job,
        dataset_version: int,
        is_stopping: Callable[[], bool],
    ) -> None:
        self.engine = engine
        self.settings = settings
        self.job = job
        self.dataset_version = dataset_version
        """As of the job's start. A later batch has queued a job of its own."""
        self._is_stopping = is_stopping
        self._started = self._reported = self._measured = time.monotonic()
        self._progress = Progress(patterns=0, done=0)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def monitor(self, progress: Progress) -> None:
        self._progress = progress
        self.check()

    def check(self) -> None:
        """Raise if the work should not go on. It is cheap enough to call all the time."""
        now = time.monotonic()
        if self._is_stopping():
            raise Stopping
        if now - self._started > (limit := self.settings.max_job_seconds):
            raise JobLimitExceeded(
                f"the job took over {limit:g} seconds, the limit that EVERSPAN_MAX_JOB_SECONDS "
                "sets; a higher threshold or a max_length shrinks the search"
            )
        if now - self._measured > _MEMORY_SECONDS:
            self._measured = now
            # Growing the tree and publishing it both copy it, in one step that cannot be stopped.
            needed = psutil.Process().memory_info().rss + self._progress.tree_bytes
            if needed > memory_limit(self.settings):
                raise PastMemoryLimit
        if now - self._reported > _REPORT_SECONDS:
            self._reported = now
            progress = {"patterns": self._progress.patterns, "done": self._progress.done}
            with self.engine.begin() as connection:
                if not jobs.change(connection, self.job, progress=progress):
                    raise Superseded

    @contextmanager
    def publishing(self, report: dict[str, Any]) -> Iterator[Connection]:
        """A transaction that also ends the job, and commits only if the job is still ours."""
        with self.engine.begin() as connection:
            jobs.lock_owner(connection, self.job.owner)
            if not jobs.change(connection, self.job, progress=None):
                raise Superseded
            yield connection
            jobs.finish(
                connection, self.job, "succeeded", report={**report, "seconds": self.seconds}
            )
