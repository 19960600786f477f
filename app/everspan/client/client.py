"""The client, and its calls that manage datasets, miners, jobs and schedules."""

import re
import time
import uuid
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

import httpx

from everspan.api.schemas.base import Page
from everspan.api.schemas.datasets import Batch, BatchPage, Dataset, DatasetPage
from everspan.api.schemas.jobs import Job, JobPage
from everspan.api.schemas.miners import (
    Miner,
    MinerChange,
    MinerPage,
    NewMiner,
    Schedule,
    SchedulePage,
)
from everspan.client.connection import Connection, dataset_path, miner_path
from everspan.client.reads import NotReady, Reads
from everspan.client.uploads import Data, File, as_records, file_request
from everspan.errors import AlreadyExists, InvalidData, InvalidOptions, Unavailable
from everspan.options import Model
from everspan.statuses import Action

if TYPE_CHECKING:
    from everspan.formats.preview import Preview

_JOB_POLL = 0.2


class Client(Reads):
    """A running Everspan service. One client can be shared between threads.

    `url` and `api_key` default to EVERSPAN_URL and EVERSPAN_API_KEY. A request is given up after
    `timeout` seconds of silence, and tried up to `retries` more times where that is safe.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 300,
        retries: int = 4,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._connection = Connection(url, api_key, timeout, retries, transport)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self._connection.url!r})"

    def create_dataset(
        self, name: str, model: Model = "certain", *, exist_ok: bool = False
    ) -> Dataset:
        """With `exist_ok`, a dataset of this name and model is returned as it is."""
        body = {"name": name, "model": model}
        try:
            return self._connection.call(
                Dataset, "POST", "/v1/datasets", json=body, repeatable=exist_ok
            )
        except AlreadyExists:
            if exist_ok and (existing := self.dataset(name)).model == model:
                return existing
            raise

    def dataset(self, name: str) -> Dataset:
        return self._connection.call(Dataset, "GET", dataset_path(name))

    def datasets(self) -> Iterator[Dataset]:
        return self._list(DatasetPage, "/v1/datasets")

    def delete_dataset(self, name: str) -> None:
        """Delete a dataset with all its data and miners."""
        self._connection.send("DELETE", dataset_path(name), repeatable=False)

    def compact(self, dataset: str) -> Job:
        """Queue a job that erases deleted data. If there is any, the miners lose their history."""
        return self._connection.call(Job, "POST", f"{dataset_path(dataset)}/compactions")

    def append(
        self,
        dataset: str,
        data: Data = (),
        *,
        delete: Iterable[str | int] = (),
        delete_before: datetime | str | float | None = None,
        idempotency_key: str | None = None,
    ) -> Batch:
        """Apply a batch: records, lists of events, or a mapping from id to events.

        It is applied once, however often it has to be sent. To extend that across calls and
        restarts, give an `idempotency_key` that names the batch.
        """
        if isinstance(delete, str):
            raise InvalidData("give a list of the ids to delete")
        body = {"sequences": as_records(data), "delete": list(delete)}
        request = {"json": body | {"delete_before": delete_before}, "headers": {}}
        return self._apply_once(f"{dataset_path(dataset)}/batches", request, idempotency_key)

    def import_file(
        self,
        dataset: str,
        file: File,
        *,
        create: bool = False,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> Batch:
        """Apply a path, bytes or a binary file as a batch, with the options of `everspan.read`.

        With `create`, a dataset that does not exist is made, with the model of the file.
        """
        request = file_request(file, options)
        request["query"]["create"] = create
        return self._apply_once(f"{dataset_path(dataset)}/imports", request, idempotency_key)

    def preview(self, file: File, **options: Any) -> "Preview":
        """How the server would read a file. Nothing is stored."""
        from everspan.formats.preview import Preview

        return self._connection.call(Preview, "POST", "/v1/previews", **file_request(file, options))

    def batches(self, dataset: str) -> Iterator[Batch]:
        """What the recent batches did, the newest first."""
        return self._list(BatchPage, f"{dataset_path(dataset)}/batches")

    def sequence(self, dataset: str, id: str | int) -> dict[str, Any]:
        """A stored sequence, as a record."""
        # Left as they are, the ids . and .. would be steps along the path.
        segment = quote(str(id), safe="").replace(".", "%2E")
        response = self._connection.send("GET", f"{dataset_path(dataset)}/sequences/{segment}")
        return dict(response.json())

    def create_miner(
        self, dataset: str, name: str, *, exist_ok: bool = False, **options: Any
    ) -> Miner:
        """Start a standing query. It takes the options of `everspan.mine`, and `refresh`.

        With `exist_ok`, a miner of this name and these options is returned as it is.
        """
        body = NewMiner.parse(name=name, **options).model_dump()
        path = f"{dataset_path(dataset)}/miners"
        try:
            return self._connection.call(Miner, "POST", path, json=body, repeatable=exist_ok)
        except AlreadyExists:
            if exist_ok and body.items() <= dict(existing := self.miner(dataset, name)).items():
                return existing
            raise

    def miners(self, dataset: str) -> Iterator[Miner]:
        return self._list(MinerPage, f"{dataset_path(dataset)}/miners")

    def change_miner(self, dataset: str, miner: str, **options: Any) -> Miner:
        """Options that are left out stay as they are. None restores an option's default."""
        body = MinerChange.parse(**options).model_dump(exclude_unset=True)
        return self._connection.call(Miner, "PATCH", miner_path(dataset, miner), json=body)

    def delete_miner(self, dataset: str, miner: str) -> None:
        self._connection.send("DELETE", miner_path(dataset, miner), repeatable=False)

    def refresh(self, dataset: str, miner: str) -> Job:
        """Queue a job that brings a manual or failed miner up to date."""
        return self._connection.call(Job, "POST", f"{miner_path(dataset, miner)}/refresh")

    def remine(self, dataset: str, miner: str) -> Job:
        """Queue a job that mines afresh, and reports whether that agreed with the miner."""
        return self._connection.call(Job, "POST", f"{miner_path(dataset, miner)}/remine")

    def job(self, id: int, *, wait: float | None = None) -> Job:
        """With `wait`, the job once it has ended in any way, or `NotReady` after those seconds."""
        deadline = time.monotonic() + (wait or 0)
        while True:
            job = self._connection.call(Job, "GET", f"/v1/jobs/{id:d}")
            if wait is None or job.status not in ("queued", "running"):
                return job
            if time.monotonic() >= deadline:
                raise NotReady(f"job {id} is still {job.status} after {wait:g} s")
            time.sleep(_JOB_POLL)

    def jobs(self, **query: Any) -> Iterator[Job]:
        """The newest first. `dataset`, `miner` and `status` choose among them."""
        return self._list(JobPage, "/v1/jobs", **query)

    def cancel_job(self, id: int) -> Job:
        return self._connection.call(Job, "POST", f"/v1/jobs/{id:d}/cancel", repeatable=False)

    def create_schedule(
        self, dataset: str, miner: str, cron: str, timezone: str = "UTC", action: Action = "update"
    ) -> Schedule:
        body = {"cron": cron, "timezone": timezone, "action": action}
        path = f"{miner_path(dataset, miner)}/schedules"
        return self._connection.call(Schedule, "POST", path, json=body, repeatable=False)

    def schedules(self, dataset: str, miner: str) -> Iterator[Schedule]:
        return self._list(SchedulePage, f"{miner_path(dataset, miner)}/schedules")

    def delete_schedule(self, dataset: str, miner: str, id: int) -> None:
        path = f"{miner_path(dataset, miner)}/schedules/{id:d}"
        self._connection.send("DELETE", path, repeatable=False)

    def _apply_once(self, path: str, request: dict[str, Any], key: str | None) -> Batch:
        key = uuid.uuid4().hex if key is None else key
        if not re.fullmatch(r"[!-~]([ -~]*[!-~])?", key):
            raise InvalidOptions("an idempotency key is ASCII text, with no space at either end")
        request["headers"]["Idempotency-Key"] = key
        try:
            return self._connection.call(Batch, "POST", path, **request)
        except Unavailable as error:
            advice = f"To be sure that it is applied once, repeat it with the idempotency key {key}"
            error.add_note(advice)
            raise

    def _list(self, schema: type[Page[Any]], path: str, **query: Any) -> Iterator[Any]:
        while True:
            page = self._connection.call(schema, "GET", path, query=query)
            yield from page.items
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor
