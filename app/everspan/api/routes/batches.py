"""Getting data in: batches of records, and files."""

import hashlib
import json
from collections.abc import AsyncIterator
from operator import attrgetter
from typing import Annotated, Any, NamedTuple

from fastapi import Depends, Header, Query, Request

from everspan.api.bodies import media_type, read_body, turn_for
from everspan.api.dependencies import DATASET_PATH, DatasetDep, DatasetName, ServiceDep
from everspan.api.problems import problems
from everspan.api.routing import DataRoute, new_router
from everspan.api.schemas.base import PagingByNumber
from everspan.api.schemas.datasets import Batch, BatchPage, NewBatch
from everspan.errors import NotFound, UnsupportedMediaType
from everspan.formats.preview import Preview, preview
from everspan.formats.reading import ReadOptions, read
from everspan.formats.records import to_batch
from everspan.service import batches, datasets
from everspan.service.batches import Idempotency
from everspan.service.datasets import StoredDataset

router = new_router("batches", route_class=DataRoute)

_FILE_BODY = {
    "requestBody": {
        "description": "The file, gzipped or not.",
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}

Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern=r"^[!-~]([ -~]{0,253}[!-~])?$",
        description="Makes a retry safe: the same request with this key gets the first answer.",
    ),
]


async def _file(request: Request) -> AsyncIterator[bytes]:
    if media_type(request).startswith("multipart/"):
        raise UnsupportedMediaType("send the file itself as the body, not a form that holds it")
    file = await read_body(request, "max_import_bytes")
    async with turn_for(request, file):
        yield file


File = Annotated[bytes, Depends(_file)]


class ImportOptions(ReadOptions):
    create: bool = False
    """Create the dataset if there is none of this name, with the model of the file."""


class _Import(NamedTuple):
    name: str
    dataset: StoredDataset | None
    reading: dict[str, Any]


def _import(
    service: ServiceDep, dataset: DatasetName, options: Annotated[ImportOptions, Query()]
) -> _Import:
    """As a dependency, this refuses a mistyped name before the file is read."""
    reading = options.model_dump(exclude_defaults=True, exclude={"create"})
    try:
        return _Import(dataset, datasets.get(service, dataset), reading)
    except NotFound as error:
        if not options.create:
            raise NotFound(f"{error}; with create=true, the import makes one") from None
        return _Import(dataset, None, reading)


@router.post(f"{DATASET_PATH}/batches", status_code=201, responses=problems(404, 413, 415))
def post_batch(service: ServiceDep, dataset: DatasetDep, body: NewBatch, key: Key = None) -> Batch:
    """Append, replace and delete sequences. The answer comes after the commit."""
    batch = to_batch(
        body.sequences, model=dataset.model, delete=body.delete, delete_before=body.delete_before
    )
    receipt = batches.append(service, dataset, batch, _idempotency(key, dict(body)))
    return Batch.model_validate(receipt)


@router.get(f"{DATASET_PATH}/batches", responses=problems(404))
def list_batches(
    service: ServiceDep, dataset: DatasetDep, paging: Annotated[PagingByNumber, Query()]
) -> BatchPage:
    """List what the recent batches did, the newest first."""
    found = batches.list_before(service, dataset, paging.number, paging.limit + 1)
    return BatchPage.of(found, paging, attrgetter("version"))


@router.post(
    f"{DATASET_PATH}/imports",
    status_code=201,
    responses=problems(404, 413, 415),
    openapi_extra=_FILE_BODY,
)
def import_file(
    service: ServiceDep, asked: Annotated[_Import, Depends(_import)], file: File, key: Key = None
) -> Batch:
    """Apply a file as one batch: an event log, SPMF, plain text or JSON records."""
    batch = read(file, max_bytes=service.settings.max_import_bytes, **asked.reading)
    idempotency = _idempotency(key, asked.reading, file)
    if asked.dataset:
        return Batch.model_validate(batches.append(service, asked.dataset, batch, idempotency))
    return Batch.model_validate(batches.start_dataset(service, asked.name, batch, idempotency))


@router.post("/v1/previews", responses=problems(413, 415), openapi_extra=_FILE_BODY)
def preview_file(
    service: ServiceDep, file: File, options: Annotated[ReadOptions, Query()]
) -> Preview:
    """Show how a file would be read, and store nothing."""
    given = options.model_dump(exclude_defaults=True)
    return preview(file, max_bytes=service.settings.max_import_bytes, **given)


def _idempotency(key: str | None, fields: object, file: bytes = b"") -> Idempotency | None:
    """A retry may space and order its JSON differently, and is still the same request."""
    if key is None:
        return None
    digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode())
    digest.update(file)
    return Idempotency(key, digest.digest())
