"""The schedules of a miner."""

from operator import attrgetter
from typing import Annotated

from fastapi import Query

from everspan.api.dependencies import MINER_PATH, MinerDep, Number, ServiceDep
from everspan.api.problems import problems
from everspan.api.routing import new_router
from everspan.api.schemas.base import PagingByNumber
from everspan.api.schemas.miners import NewSchedule, Schedule, SchedulePage
from everspan.service import schedules

router = new_router("schedules", f"{MINER_PATH}/schedules")


@router.post("", status_code=201, responses=problems(404, 413, 415))
def create_schedule(service: ServiceDep, miner: MinerDep, body: NewSchedule) -> Schedule:
    """Update or re-mine at set times."""
    return Schedule.model_validate(schedules.create(service, miner, **dict(body)))


@router.get("", responses=problems(404))
def list_schedules(
    service: ServiceDep, miner: MinerDep, paging: Annotated[PagingByNumber, Query()]
) -> SchedulePage:
    """List a miner's schedules, the oldest first."""
    found = schedules.list_after(service, miner, paging.number, paging.limit + 1)
    return SchedulePage.of(found, paging, attrgetter("id"))


@router.get("/{schedule}", responses=problems(404))
def get_schedule(service: ServiceDep, miner: MinerDep, schedule: Number) -> Schedule:
    """Get a schedule, with its last and next run."""
    return Schedule.model_validate(schedules.get(service, miner, schedule))


@router.put("/{schedule}", responses=problems(404, 413, 415))
def replace_schedule(
    service: ServiceDep, miner: MinerDep, schedule: Number, body: NewSchedule
) -> Schedule:
    """Replace a schedule. Its next run is worked out from now."""
    return Schedule.model_validate(schedules.replace(service, miner, schedule, **dict(body)))


@router.delete("/{schedule}", status_code=204, responses=problems(404))
def delete_schedule(service: ServiceDep, miner: MinerDep, schedule: Number) -> None:
    """Delete a schedule. Jobs that it has queued still run."""
    schedules.delete(service, miner, schedule)
