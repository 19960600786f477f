"""The life of a job. The jobs of one owner run one at a time, oldest first.

Whoever changes a job's status holds the lock of its owner, so no request can slip between the
end of one job and the start of the next.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, update
from sqlalchemy.dialects.postgresql import insert
from typing_extensions import TypedDict

from everspan.errors import Conflict, NotFound
from everspan.service.context import Service
from everspan.statuses import JobKind, JobStatus
from everspan.store import notices, queue
from everspan.store.tables import JOB_IDENTITY, UNSTARTED, datasets, job_totals, jobs, miners


class Failure(TypedDict):
    """Why a job did not succeed, and at which version of the dataset."""

    code: str
    detail: str
    version: int


class Owner(NamedTuple):
    """A miner or, for the jobs that tend a log, a dataset."""

    dataset_id: int
    miner_id: int | None = None


@dataclass(frozen=True)
class Job:
    id: int
    dataset_id: int
    miner_id: int | None
    kind: JobKind
    status: JobStatus
    delivery_id: int | None
    version: int
    attempts: int
    lost_workers: int
    progress: dict[str, Any] | None
    report: dict[str, Any] | None
    error: Failure | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    dataset: str
    miner: str | None

    @property
    def owner(self) -> Owner:
        return Owner(self.dataset_id, self.miner_id)


ACTIVE = jobs.c.finished_at.is_(None)
_JOBS = select(jobs, datasets.c.name, miners.c.name).select_from(
    jobs.join(datasets).outerjoin(miners, miners.c.id == jobs.c.miner_id)
)


def get(service: Service, job_id: int) -> Job:
    with service.engine.connect() as connection:
        return read(connection, job_id)


def list_before(
    service: Service,
    job_id: int | None,
    limit: int,
    *,
    dataset: str | None = None,
    miner: str | None = None,
    status: JobStatus | None = None,
) -> list[Job]:
    """The newest first."""
    query = _JOBS if job_id is None else _JOBS.where(jobs.c.id < job_id)
    for column, value in (
        (datasets.c.name, dataset),
        (miners.c.name, miner),
        (jobs.c.status, status),
    ):
        if value is not None:
            query = query.where(column == value)
    with service.engine.connect() as connection:
        rows = connection.execute(query.order_by(jobs.c.id.desc()).limit(limit))
        return [Job(*row) for row in rows]


def cancel(service: Service, job_id: int) -> Job:
    """A running job stops when it next reports its progress, and can no longer publish."""
    with service.engine.begin() as connection:
        job = lock(connection, job_id)
        if job.status in ("succeeded", "failed"):
            raise Conflict(f"job {job_id} has already {job.status}")
        if job.status != "cancelled":
            fail(connection, job, "cancelled", f"job {job_id} was cancelled", status="cancelled")
        return read(connection, job_id)


def read(connection: Connection, job_id: int) -> Job:
    if row := connection.execute(_JOBS.where(jobs.c.id == job_id)).first():
        return Job(*row)
    raise NotFound(f"there is no job {job_id}")


def active(connection: Connection, owner: Owner) -> list[Job]:
    """The one whose turn it is comes first."""
    rows = connection.execute(_JOBS.where(_of(owner), ACTIVE).order_by(jobs.c.id))
    return [Job(*row) for row in rows]


def lock_owner(connection: Connection, owner: Owner) -> None:
    query = select(datasets.c.id).where(datasets.c.id == owner.dataset_id)
    if owner.miner_id is None:
        query = query.with_for_update(key_share=True)
    else:
        # Deleting a dataset locks it and then its miners. The same order here rules out deadlock.
        query = query.join(miners).where(miners.c.id == owner.miner_id)
        query = query.suffix_with("FOR KEY SHARE OF datasets FOR NO KEY UPDATE OF miners")
    if not connection.scalar(query):
        raise NotFound(f"the {'miner' if owner.miner_id else 'dataset'} has been deleted")


def lock(connection: Connection, job_id: int) -> Job:
    lock_owner(connection, read(connection, job_id).owner)
    return read(connection, job_id)


def request(connection: Connection, owner: Owner, kind: JobKind, version: int) -> int:
    """Queue a job, or join one of its kind that has not started. Returns its id."""
    job_id, delivery_id = connection.execute(
        insert(jobs)
        .values(**owner._asdict(), kind=kind, version=version)
        .on_conflict_do_update(
            index_elements=JOB_IDENTITY, index_where=UNSTARTED, set_={"version": version}
        )
        .returning(jobs.c.id, jobs.c.delivery_id)
    ).one()
    if delivery_id is None:
        _deliver_next(connection, owner)
    return int(job_id)


def change(connection: Connection, job: Job, **values: Any) -> bool:
    """Change a job, unless it has ended or passed to another worker since it was read."""
    statement = update(jobs).filter_by(id=job.id, delivery_id=job.delivery_id).where(ACTIVE)
    return connection.execute(statement.values(values)).rowcount > 0


def requeue(connection: Connection, job: Job, *, lost_worker: bool = False) -> None:
    lost = job.lost_workers + lost_worker
    if change(connection, job, status="queued", delivery_id=None, progress=None, lost_workers=lost):
        _deliver_next(connection, job.owner)


def finish(connection: Connection, job: Job, status: JobStatus, **values: Any) -> bool:
    """End a job and pass on its turn. False if that was no longer the caller's to do."""
    seconds = func.coalesce(func.extract("epoch", jobs.c.finished_at - jobs.c.started_at), 0)
    if not change(connection, job, status=status, finished_at=func.clock_timestamp(), **values):
        return False
    total = insert(job_totals).from_select(
        list(job_totals.c), select(jobs.c.kind, jobs.c.status, 1, seconds).filter_by(id=job.id)
    )
    sums = {name: job_totals.c[name] + total.excluded[name] for name in ("jobs", "seconds")}
    connection.execute(total.on_conflict_do_update(constraint=job_totals.primary_key, set_=sums))
    _deliver_next(connection, job.owner)
    if job.miner_id is not None:
        notices.announce(connection, job.miner_id)
    return True


def fail(
    connection: Connection,
    job: Job,
    code: str,
    detail: str,
    *,
    halt: bool = False,
    status: JobStatus = "failed",
) -> None:
    """End a job and tell its miner why. After `halt`, batches no longer queue jobs for it."""
    failure = Failure(code=code, detail=detail, version=job.version)
    if not finish(connection, job, status, error=failure):
        return
    if job.miner_id is None or job.kind == "purge":
        return
    miner = update(miners).filter_by(id=job.miner_id)
    if job.kind == "boundary":
        if status == "failed":
            connection.execute(miner.values(boundary_error=failure))
        return
    # A miner that has a result for the version is none the worse for a remine that failed.
    behind = miner.where(func.coalesce(miners.c.version, -1) < job.version)
    if connection.execute(behind.values(error=failure, halted=halt)).rowcount and halt:
        cancel_all(connection, job.owner, "an earlier job of the miner failed")


def cancel_all(connection: Connection, owner: Owner, reason: str) -> None:
    # The newest first, so that none is given its turn on the way.
    for job in reversed(active(connection, owner)):
        failure = Failure(code="cancelled", detail=reason, version=job.version)
        finish(connection, job, "cancelled", error=failure)


def _deliver_next(connection: Connection, owner: Owner) -> None:
    first = connection.execute(
        select(jobs.c.id, jobs.c.delivery_id, jobs.c.lost_workers)
        .where(_of(owner), ACTIVE)
        .order_by(jobs.c.id)
        .limit(1)
    ).first()
    if first and first.delivery_id is None:
        # If this job is what killed its worker, it must not take other jobs with it again.
        delivery_id = queue.deliver(connection, first.id, alone=first.lost_workers > 0)
        connection.execute(update(jobs).filter_by(id=first.id).values(delivery_id=delivery_id))


def _of(owner: Owner) -> ColumnElement[bool]:
    return (jobs.c.dataset_id == owner.dataset_id) & (jobs.c.miner_id == owner.miner_id)
