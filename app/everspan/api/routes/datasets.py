"""Datasets and their sequences."""

from operator import attrgetter
from typing import Annotated, Any

from fastapi import Path, Query
from fastapi.responses import JSONResponse
from starlette.convertors import PathConvertor, register_url_convertor

from everspan.api.dependencies import DatasetDep, ServiceDep
from everspan.api.problems import problems
from everspan.api.routing import new_router
from everspan.api.schemas.base import PagingByName
from everspan.api.schemas.datasets import Dataset, DatasetPage, NewDataset, Record
from everspan.api.schemas.jobs import Job
from everspan.service import compaction, datasets


class _AnyText(PathConvertor):
    """An id may hold slashes and line breaks."""

    regex = "(?s:.*)"


register_url_convertor("text", _AnyText())
router = new_router("datasets", "/v1/datasets")


@router.post("", status_code=201, responses=problems(409, 413, 415))
def create_dataset(service: ServiceDep, body: NewDataset) -> Dataset:
    """Create an empty dataset, at version 0."""
    return Dataset.model_validate(datasets.create(service, body.name, body.model))


@router.get("")
def list_datasets(service: ServiceDep, paging: Annotated[PagingByName, Query()]) -> DatasetPage:
    """List the datasets by name."""
    found = datasets.list_after(service, paging.cursor, paging.limit + 1)
    return DatasetPage.of(found, paging, attrgetter("name"))


@router.get("/{dataset}", responses=problems(404))
def get_dataset(dataset: DatasetDep) -> Dataset:
    """Get a dataset's version and size."""
    return Dataset.model_validate(dataset)


@router.delete("/{dataset}", status_code=204, responses=problems(404))
def delete_dataset(service: ServiceDep, dataset: DatasetDep) -> None:
    """Delete a dataset with its batches, miners and jobs."""
    datasets.delete(service, dataset)


@router.get("/{dataset}/sequences/{id:text}", response_model=Record, responses=problems(404))
def get_sequence(
    service: ServiceDep, dataset: DatasetDep, id: Annotated[str, Path(examples=["c1"])]
) -> Any:
    """Get a sequence as it is stored."""
    return JSONResponse(datasets.find_sequence(service, dataset, id))


@router.post("/{dataset}/compactions", status_code=202, responses=problems(404))
def compact_dataset(service: ServiceDep, dataset: DatasetDep) -> Job:
    """Erase deleted data now. If there is any, the miners lose their history and mine afresh."""
    return Job.model_validate(compaction.request_erasure(service, dataset))
