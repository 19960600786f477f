"""Miners and their schedules."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, StringConstraints, create_model

from everspan.api.schemas.base import Input, Name, Output, Page, example
from everspan.api.schemas.jobs import Failure, Job
from everspan.options import MiningOptions, Options
from everspan.statuses import Action, MinerStatus, Refresh

if TYPE_CHECKING:
    from everspan.service.miners import Overview


class NewMiner(MiningOptions):
    """A standing query. It needs min_support, min_count, both of them, or top_k."""

    model_config = example(name="journeys", min_support=0.05, min_count=2)

    name: Name
    refresh: Refresh = "batch"
    """Whether each batch queues a job, or only a request or a schedule does."""

    @property
    def options(self) -> MiningOptions:
        return MiningOptions(**self.model_dump(exclude={"name", "refresh"}))


class _Change(Options):
    model_config = example(min_support=0.1, max_length=5)

    refresh: Refresh | None = None


_OPTIONAL_OPTIONS: dict[str, Any] = {
    name: (field.rebuild_annotation() | None, Field(None, description=field.description))
    for name, field in MiningOptions.model_fields.items()
}
MinerChange = create_model(
    "MinerChange",
    __base__=_Change,
    __doc__="Options that are left out stay as they are. Null restores an option's default.",
    **_OPTIONAL_OPTIONS,
)


class Miner(MiningOptions):
    """A standing query, and how far it has got."""

    model_config = example(
        name="journeys",
        refresh="batch",
        min_support=0.05,
        status="current",
        version=12,
        dataset_version=12,
        sequences=4810,
        patterns=3790,
        error=None,
        job=None,
        created_at="2026-03-01T10:00:00Z",
    )

    name: str
    refresh: Refresh
    status: MinerStatus
    version: int | None
    """The version of the dataset that its newest result is for."""
    dataset_version: int
    sequences: int | None
    """How many it saw for that result."""
    patterns: int | None
    error: Failure | None
    """Why its last job failed."""
    job: Job | None
    """The one that is running, or next."""
    created_at: datetime

    @classmethod
    def of(cls, overview: "Overview") -> Self:
        miner, newest = overview.miner, overview.newest
        shared = {name: value for name, value in vars(miner).items() if name in cls.model_fields}
        return cls(
            **miner.options.model_dump(),
            **shared,
            status=overview.status,
            sequences=newest.sequences if newest else None,
            patterns=newest.patterns if newest else None,
            job=Job.model_validate(overview.job) if overview.job else None,
        )


class MinerPage(Page[Miner]):
    pass


class NewSchedule(Input):
    model_config = example(cron="30 2 * * *", timezone="Europe/Paris", action="remine")

    cron: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9 *,/#@?-]{1,200}$")]
    """Minute, hour, day, month and weekday; or @hourly, @daily, @weekly, @monthly or @yearly."""
    timezone: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_+/-]{1,64}$")] = "UTC"
    action: Action = "update"
    """A remine mines afresh, and reports whether it agreed with the incremental state."""


class Schedule(Output):
    model_config = example(
        id=1,
        cron="30 2 * * *",
        timezone="Europe/Paris",
        action="remine",
        next_run_at="2026-03-03T01:30:00Z",
        last_run_at=None,
    )

    id: int
    cron: str
    timezone: str
    action: Action
    next_run_at: datetime
    last_run_at: datetime | None


class SchedulePage(Page[Schedule]):
    pass
