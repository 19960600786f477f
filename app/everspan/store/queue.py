"""Procrastinate, which delivers the ids of jobs to workers.

What users see of a job is in our own `jobs` table. A delivery lives only until it is handled.
"""

from datetime import timedelta

from procrastinate import SyncPsycopgConnector
from procrastinate.jobs import Job
from procrastinate.manager import JobManager
from sqlalchemy import Connection, column, delete, func, literal_column, table

TASK = "everspan.run_job"

deliveries = table("procrastinate_jobs", column("id"), column("status"), column("worker_id"))
workers = table("procrastinate_workers", column("id"), column("last_heartbeat"))
_manager = JobManager(SyncPsycopgConnector())


def deliver(connection: Connection, job_id: int, *, alone: bool) -> int | None:
    """Queue a delivery in the caller's transaction, and return its id.

    It takes none of procrastinate's locks: a refused queueing lock would abort the transaction,
    batch and all, and a job that waits for a lock is not started until the next poll.
    """
    delivery = Job(
        queue="default",
        task_name=TASK,
        task_kwargs={"job_id": job_id, "alone": alone},
        lock=None,
        queueing_lock=None,
    )
    return _manager.defer_job(delivery, connection=connection.connection.driver_connection).id


def drop_stalled(connection: Connection, silence: timedelta) -> None:
    """Forget silent workers, and the deliveries that they were handling."""
    connection.execute(delete(workers).where(workers.c.last_heartbeat < func.now() - silence))
    running = deliveries.c.status == literal_column("'doing'")
    connection.execute(delete(deliveries).where(running, deliveries.c.worker_id.is_(None)))
