"""What routes are given: the service, and the resources that their paths name."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from everspan.api.schemas.base import LARGEST_NUMBER, NAME_PATTERN, Input
from everspan.api.schemas.jobs import Waiting
from everspan.service import datasets, miners, results
from everspan.service.context import Service
from everspan.service.datasets import StoredDataset
from everspan.service.freshness import Pending, wait_for
from everspan.service.miners import Miner
from everspan.service.results import Published

DATASET_PATH = "/v1/datasets/{dataset}"
MINER_PATH = f"{DATASET_PATH}/miners/{{miner}}"

PENDING: dict[int | str, dict[str, Any]] = {
    202: {"model": Waiting, "description": "The wait ran out before the result was there."}
}

DatasetName = Annotated[str, Path(pattern=NAME_PATTERN, examples=["shop"])]
MinerName = Annotated[str, Path(pattern=NAME_PATTERN, examples=["journeys"])]
Number = Annotated[int, Path(ge=1, le=LARGEST_NUMBER, examples=[1])]


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]


def _dataset(service: ServiceDep, dataset: DatasetName) -> StoredDataset:
    return datasets.get(service, dataset)


def _miner(service: ServiceDep, dataset: DatasetName, miner: MinerName) -> Miner:
    return miners.get(service, dataset, miner)


DatasetDep = Annotated[StoredDataset, Depends(_dataset)]
MinerDep = Annotated[Miner, Depends(_miner)]


class Freshness(Input):
    min_version: Annotated[int, Field(ge=0, le=LARGEST_NUMBER)] | None = None
    """Answer only with a result for this version of the dataset, or a later one."""
    wait: Annotated[float, Field(ge=0, le=3600)] = 30
    """How many seconds to wait for the result, before answering 202."""


@dataclass
class Reader:
    """Finds the results of the miner in the path."""

    service: Service
    miner: Miner

    async def current(self, freshness: Freshness, *, boundary: bool = False) -> Published:
        return await wait_for(
            self.service, self.miner, freshness.min_version, freshness.wait, boundary=boundary
        )

    async def at_revision(self, miner_id: int, revision: int) -> Published:
        return await run_in_threadpool(
            results.at_revision, self.service, self.miner, miner_id, revision
        )

    async def at_version(self, version: int) -> Published:
        return await run_in_threadpool(results.at_version, self.service, self.miner, version)


async def _reader(service: ServiceDep, miner: MinerDep) -> Reader:
    return Reader(service, miner)


ReaderDep = Annotated[Reader, Depends(_reader)]


async def answer_pending(_: Request, pending: Pending) -> Response:
    miner = pending.miner
    waiting = Waiting.model_validate(
        {"version": miner.version, "dataset_version": miner.dataset_version, "job": pending.job}
    )
    return Response(waiting.model_dump_json(), 202, {"Retry-After": "1"}, "application/json")
