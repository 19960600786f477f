"""A worker: it takes jobs from the queue, recovers those of dead workers, and fires schedules."""

import asyncio
import threading
import time
from contextlib import suppress

import structlog
from procrastinate import App, JobContext, PsycopgConnector
from procrastinate.manager import JobManager
from sqlalchemy import Engine

from everspan.service import schedules, sweeps
from everspan.service.runner import Runner
from everspan.settings import Settings
from everspan.store import queue
from everspan.store.database import CONNECTION_OPTIONS, DATABASE_AWAY, connect

_RECONNECT_SECONDS = 0.5
_POLL_SECONDS = 0.25
_TIDY_SECONDS = 10
_log = structlog.get_logger(__name__)


class _ReturningManager(JobManager):
    """A worker that was forgotten during a pause is counted again with its next heartbeat."""

    async def update_heartbeat(self, worker_id: int) -> None:
        await self.connector.execute_query_async(
            "INSERT INTO procrastinate_workers (id) OVERRIDING SYSTEM VALUE VALUES (%(id)s)"
            " ON CONFLICT (id) DO UPDATE SET last_heartbeat = now()",
            id=worker_id,
        )


def run_worker(settings: Settings, stop: threading.Event) -> None:
    """Work until `stop` is set, then hand back the running jobs. Outages are waited out."""
    engine = connect(settings.database_url, idle_seconds=settings.worker_timeout_seconds)
    runner = Runner(engine, settings)
    sweeper = threading.Thread(target=_sweep, args=(engine, settings, stop), daemon=True)
    sweeper.start()
    while not stop.is_set():
        try:
            asyncio.run(_take_jobs(runner, settings, stop))
        except DATABASE_AWAY:
            _log.warning("the worker has lost the database")
        stop.wait(_RECONNECT_SECONDS)
    sweeper.join()
    engine.dispose()


async def _take_jobs(runner: Runner, settings: Settings, stop: threading.Event) -> None:
    connector = PsycopgConnector(
        conninfo=settings.database_url, kwargs=CONNECTION_OPTIONS, min_size=2, timeout=2
    )
    app = App(connector=connector)
    app.job_manager = _ReturningManager(connector)

    @app.task(name=queue.TASK, pass_context=True)
    def run_job(context: JobContext, job_id: int, alone: bool) -> None:
        runner.run(job_id, context.job.id, context.should_abort, alone=alone)

    async with app.open_async():
        worker = asyncio.create_task(
            app.run_worker_async(
                concurrency=settings.concurrent_jobs,
                delete_jobs="always",
                install_signal_handlers=False,
                fetch_job_polling_interval=_POLL_SECONDS,
                update_heartbeat_interval=_heartbeat_seconds(settings),
                stalled_worker_timeout=settings.worker_timeout_seconds,
                shutdown_graceful_timeout=0,
            )
        )
        while not stop.is_set() and not worker.done():
            await asyncio.wait([worker], timeout=0.05)
        worker.cancel()
        with suppress(asyncio.CancelledError):
            await worker


def _sweep(engine: Engine, settings: Settings, stop: threading.Event) -> None:
    next_tidying = 0.0
    while not stop.wait(_heartbeat_seconds(settings)):
        try:
            sweeps.recover_jobs(engine, settings)
            schedules.fire_due(engine)
            if time.monotonic() > next_tidying:
                next_tidying = time.monotonic() + min(_TIDY_SECONDS, settings.compact_after_seconds)
                sweeps.request_compactions(engine, settings)
                sweeps.drop_old_jobs(engine)
        except DATABASE_AWAY:
            continue
        except Exception:
            _log.exception("a sweep crashed")


def _heartbeat_seconds(settings: Settings) -> float:
    return min(1, settings.worker_timeout_seconds / 8)
