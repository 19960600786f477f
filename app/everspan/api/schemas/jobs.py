"""Jobs, and the answer of a read that is still waiting for one."""

from datetime import datetime

from everspan.api.schemas.base import Name, Output, Page, PagingByNumber, example
from everspan.statuses import JobKind, JobStatus


class Failure(Output):
    code: str
    """Such as too-many-patterns, job-limit-exceeded, worker-lost or cancelled."""
    detail: str
    version: int
    """The version of the dataset that the job was for."""


class JobProgress(Output):
    patterns: int
    """The frequent patterns found so far."""
    done: float
    """An estimate from 0 to 1."""


class JobReport(Output):
    """What a job did. A field is null where it does not apply."""

    seconds: float
    version: int | None = None
    """The version that it reached, which may be later than the one it was queued for."""
    patterns: int | None = None
    gained: int | None = None
    lost: int | None = None
    incremental: bool | None = None
    """False if everything was mined afresh."""
    changed_sequences: int | None = None
    recounted_nodes: int | None = None
    """The patterns whose extensions had to be counted on the full data."""
    recorded_nodes: int | None = None
    """The patterns that the miner tracks, frequent or not."""
    agreed: bool | None = None
    """Of a remine: whether it found just what the incremental state held."""
    bytes: int | None = None
    """The size of what it stored."""


class Job(Output):
    model_config = example(
        id=31,
        dataset="shop",
        miner="journeys",
        kind="update",
        status="running",
        version=12,
        attempts=1,
        progress={"patterns": 1520, "done": 0.4},
        report=None,
        error=None,
        created_at="2026-03-02T09:30:00Z",
        started_at="2026-03-02T09:30:00Z",
        finished_at=None,
    )

    id: int
    dataset: str
    miner: str | None
    kind: JobKind
    status: JobStatus
    version: int
    """The newest version of the dataset that it was queued for."""
    attempts: int
    progress: JobProgress | None
    report: JobReport | None
    error: Failure | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobPage(Page[Job]):
    pass


class JobQuery(PagingByNumber):
    dataset: Name | None = None
    miner: Name | None = None
    status: JobStatus | None = None


class Waiting(Output):
    """The result is not there yet. Ask again."""

    version: int | None
    """Of the miner's newest result."""
    dataset_version: int
    job: Job | None
    """Null if nothing is under way: the version is still to come, or the miner is manual."""
