"""Running a delivered job to its end, whatever goes wrong on the way."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import structlog
from sqlalchemy import Engine, func, select

from everspan.errors import (
    DamagedData,
    EverspanError,
    JobLimitExceeded,
    NotFound,
    VersionExpired,
)
from everspan.service import compaction, jobs, mining
from everspan.service.attempt import Attempt, PastMemoryLimit, Stopping, Superseded, memory_limit
from everspan.service.cache import Cache
from everspan.service.jobs import Job
from everspan.settings import Settings
from everspan.store.database import DATABASE_AWAY
from everspan.store.tables import datasets

_RETRY_SECONDS = 0.5
_log = structlog.get_logger(__name__)


class _Turns:
    """Lets jobs run side by side, or one of them alone."""

    def __init__(self, places: int) -> None:
        self.holders: set[int] = set()
        """The threads whose turn it is."""
        self._places = places
        self._free = threading.Semaphore(places)
        self._line = threading.Lock()

    @contextmanager
    def take(self, alone: bool) -> Iterator[None]:
        places = self._places if alone else 1
        with self._line:
            for _ in range(places):
                self._free.acquire()
        self.holders.add(threading.get_ident())
        try:
            yield
        finally:
            self.holders.remove(threading.get_ident())
            self._free.release(places)


class Runner:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine = engine
        self._settings = settings
        self._sessions: Cache[int, mining.Session] = Cache(settings.cache_bytes)
        self._turns = _Turns(settings.concurrent_jobs)

    def run(
        self, job_id: int, delivery_id: int | None, is_stopping: Callable[[], bool], *, alone: bool
    ) -> None:
        while True:
            try:
                with self._turns.take(alone), structlog.contextvars.bound_contextvars(job=job_id):
                    self._attempt(self._start(job_id, delivery_id, is_stopping), alone)
                return
            except (Superseded, NotFound):
                return
            except MemoryError:
                # The memory may be another job's or the cache's, so try once more without them.
                alone = True
                self._sessions.clear()
            except (VersionExpired, *DATABASE_AWAY) as error:
                if is_stopping():
                    return
                # Not only outages come here: so does a full disk, which must not go unseen.
                cause = type(getattr(error, "orig", error)).__name__
                _log.warning("job will be tried again", job=job_id, cause=cause)
                time.sleep(_RETRY_SECONDS)

    def _start(
        self, job_id: int, delivery_id: int | None, is_stopping: Callable[[], bool]
    ) -> Attempt:
        with self._engine.begin() as connection:
            job = jobs.lock(connection, job_id)
            started = job.delivery_id == delivery_id and jobs.change(
                connection,
                job,
                status="running",
                attempts=job.attempts + 1,
                started_at=func.clock_timestamp(),
            )
            if not started:
                raise Superseded
            version = connection.execute(
                select(datasets.c.version).filter_by(id=job.dataset_id)
            ).scalar_one()
        return Attempt(self._engine, self._settings, job, version, is_stopping)

    def _attempt(self, attempt: Attempt, alone: bool) -> None:
        job = attempt.job
        try:
            if job.miner_id is None:
                compaction.compact(attempt)
            else:
                mining.mine(attempt, self._sessions)
        except (Superseded, NotFound, VersionExpired, *DATABASE_AWAY):
            raise
        except Stopping:
            with self._engine.begin() as connection:
                jobs.lock_owner(connection, job.owner)
                jobs.requeue(connection, job)
        except MemoryError as error:
            if not alone and self._shares_memory():
                raise
            limit = f"the {memory_limit(self._settings):,} bytes of EVERSPAN_MAX_JOB_BYTES"
            detail = (
                "the job needed more memory than "
                f"{limit if isinstance(error, PastMemoryLimit) else 'the system would give'}; "
                "a higher threshold or a max_length shrinks the search"
            )
            self._fail(job, JobLimitExceeded.code, detail, halt=True)
        except EverspanError as error:
            halt = isinstance(error, JobLimitExceeded | DamagedData)
            self._fail(job, error.code, str(error), halt=halt)
        except Exception:
            _log.exception("job crashed")
            self._fail(job, "internal-error", "the job crashed; the worker's log has the cause")
        else:
            _log.info("job succeeded", kind=job.kind, seconds=round(attempt.seconds, 3))

    def _shares_memory(self) -> bool:
        has_full_cache = self._sessions.nbytes > memory_limit(self._settings) // 10
        return has_full_cache or len(self._turns.holders) > 1

    def _fail(self, job: Job, code: str, detail: str, *, halt: bool = False) -> None:
        _log.warning("job failed", kind=job.kind, code=code)
        with self._engine.begin() as connection:
            jobs.lock_owner(connection, job.owner)
            jobs.fail(connection, job, code, detail, halt=halt)
