"""Miners. The routes that read their results are elsewhere."""

from operator import attrgetter
from typing import Annotated

from fastapi import Query

from everspan.api.dependencies import DATASET_PATH, DatasetDep, MinerDep, ServiceDep
from everspan.api.problems import problems
from everspan.api.routing import new_router
from everspan.api.schemas.base import PagingByName
from everspan.api.schemas.jobs import Job
from everspan.api.schemas.miners import Miner, MinerChange, MinerPage, NewMiner
from everspan.service import miners

router = new_router("miners", f"{DATASET_PATH}/miners")


@router.post("", status_code=201, responses=problems(404, 409, 413, 415))
def create_miner(service: ServiceDep, dataset: DatasetDep, body: NewMiner) -> Miner:
    """Create a miner, and queue its first job."""
    return Miner.of(miners.create(service, dataset, body.name, body.options, body.refresh))


@router.get("", responses=problems(404))
def list_miners(
    service: ServiceDep, dataset: DatasetDep, paging: Annotated[PagingByName, Query()]
) -> MinerPage:
    """List a dataset's miners by name."""
    found = miners.list_after(service, dataset, paging.cursor, paging.limit + 1)
    return MinerPage.of(list(map(Miner.of, found)), paging, attrgetter("name"))


@router.get("/{miner}", responses=problems(404))
def get_miner(service: ServiceDep, miner: MinerDep) -> Miner:
    """Get a miner's options and status."""
    return Miner.of(miners.overview(service, miner))


@router.patch("/{miner}", responses=problems(404, 413, 415))
def change_miner(service: ServiceDep, miner: MinerDep, body: MinerChange) -> Miner:
    """Change a miner, or retry one that failed. New options discard its results."""
    changes = body.model_dump(exclude_unset=True, exclude={"refresh"})
    return Miner.of(miners.change(service, miner, changes, body.refresh))


@router.delete("/{miner}", status_code=204, responses=problems(404))
def delete_miner(service: ServiceDep, miner: MinerDep) -> None:
    """Delete a miner with its results, jobs and schedules. The data stays."""
    miners.delete(service, miner)


@router.post("/{miner}/refresh", status_code=202, responses=problems(404))
def refresh_miner(service: ServiceDep, miner: MinerDep) -> Job:
    """Bring a miner up to date, also after a failure."""
    return Job.model_validate(miners.request_job(service, miner, "update"))


@router.post("/{miner}/remine", status_code=202, responses=problems(404))
def remine(service: ServiceDep, miner: MinerDep) -> Job:
    """Mine afresh. The job reports whether that agreed with the incremental state."""
    return Job.model_validate(miners.request_job(service, miner, "remine"))
