"""The chores that no request sets off. Every worker does them, and any number may at once."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import Engine, delete, exists, func, select

from everspan.errors import NotFound
from everspan.service import compaction, datasets, jobs
from everspan.settings import Settings
from everspan.store import queue, tables

MAX_LOST_WORKERS = 4
KEPT_JOBS = 200
"""How many finished jobs each dataset keeps."""

_job = tables.jobs.c


def recover_jobs(engine: Engine, settings: Settings) -> None:
    """Queue again the jobs whose workers have died or fallen silent."""
    with engine.begin() as connection:
        queue.drop_stalled(connection, timedelta(seconds=settings.worker_timeout_seconds))
        orphans = connection.execute(
            select(_job.id, _job.delivery_id)
            .where(jobs.ACTIVE, _job.delivery_id.is_not(None))
            .where(~exists().where(queue.deliveries.c.id == _job.delivery_id))
        ).all()
    for job_id, delivery_id in orphans:
        with suppress(NotFound), engine.begin() as connection:
            job = jobs.lock(connection, job_id)
            if job.delivery_id != delivery_id:
                continue
            was_running = job.status == "running"
            if job.lost_workers + was_running < MAX_LOST_WORKERS:
                jobs.requeue(connection, job, lost_worker=was_running)
            else:
                detail = (
                    f"{MAX_LOST_WORKERS} workers died while running the job, perhaps for lack of "
                    "memory; a higher threshold or a max_length shrinks the search"
                )
                jobs.fail(connection, job, "worker-lost", detail, halt=True)


def request_compactions(engine: Engine, settings: Settings) -> None:
    """A dataset whose compaction failed waits as long again before the next try."""
    log = tables.batch_log.c
    recently = func.now() - timedelta(seconds=settings.compact_after_seconds)
    tried = exists().where(
        _job.dataset_id == log.dataset_id,
        _job.miner_id.is_(None),
        jobs.ACTIVE | (_job.error.is_not(None) & (_job.finished_at > recently)),
    )
    overdue = select(log.dataset_id).where(compaction.is_overdue(settings), ~tried).distinct()
    with engine.connect() as connection:
        dataset_ids = connection.scalars(overdue).all()
    for dataset_id in dataset_ids:
        with suppress(NotFound), engine.begin() as connection:
            version = datasets.lock(connection, dataset_id).version
            jobs.request(connection, jobs.Owner(dataset_id), "compact", version)


def drop_old_jobs(engine: Engine) -> None:
    age = func.row_number().over(partition_by=_job.dataset_id, order_by=_job.finished_at.desc())
    finished = select(_job.id, age.label("age")).where(~jobs.ACTIVE).subquery()
    old = select(_job.id).where(
        _job.id.in_(select(finished.c.id).where(finished.c.age > KEPT_JOBS))
    )
    with engine.begin() as connection:
        connection.execute(
            delete(tables.jobs).where(_job.id.in_(old.with_for_update(skip_locked=True)))
        )
