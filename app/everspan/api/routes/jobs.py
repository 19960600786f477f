"""Jobs."""

from operator import attrgetter
from typing import Annotated

from fastapi import Query

from everspan.api.dependencies import Number, ServiceDep
from everspan.api.problems import problems
from everspan.api.routing import new_router
from everspan.api.schemas.jobs import Job, JobPage, JobQuery
from everspan.service import jobs

router = new_router("jobs", "/v1/jobs")


@router.get("")
def list_jobs(service: ServiceDep, query: Annotated[JobQuery, Query()]) -> JobPage:
    """List the recent jobs, the newest first."""
    filters = query.model_dump(exclude={"limit", "cursor"})
    found = jobs.list_before(service, query.number, query.limit + 1, **filters)
    return JobPage.of(found, query, attrgetter("id"))


@router.get("/{job}", responses=problems(404))
def get_job(service: ServiceDep, job: Number) -> Job:
    """Get a job's progress, or what it did."""
    return Job.model_validate(jobs.get(service, job))


@router.post("/{job}/cancel", responses=problems(404, 409))
def cancel_job(service: ServiceDep, job: Number) -> Job:
    """Cancel a job. Its miner keeps the result that it had."""
    return Job.model_validate(jobs.cancel(service, job))
