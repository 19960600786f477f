"""Miners: standing queries on a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, select, update
from sqlalchemy.dialects.postgresql import insert

from everspan.errors import AlreadyExists, NotFound
from everspan.options import MiningOptions, Model
from everspan.service import datasets, jobs
from everspan.service.context import Service
from everspan.service.datasets import StoredDataset
from everspan.service.jobs import Failure, Job, Owner
from everspan.statuses import JobKind, MinerStatus, Refresh
from everspan.store import states, tables
from everspan.store.states import Revision
from everspan.store.tables import miners


@dataclass(frozen=True)
class Miner:
    """A row of `miners`, and a little of its dataset's."""

    id: int
    dataset_id: int
    name: str
    options: MiningOptions
    refresh: Refresh
    revision: int
    version: int | None
    error: Failure | None
    boundary_error: Failure | None
    halted: bool
    created_at: datetime
    dataset_version: int
    model: Model

    @property
    def owner(self) -> Owner:
        return Owner(self.dataset_id, self.id)


@dataclass(frozen=True)
class Overview:
    miner: Miner
    newest: Revision | None
    job: Job | None
    is_mining: bool
    """Whether any of its jobs is to bring it up to date."""

    @property
    def status(self) -> MinerStatus:
        if self.is_mining:
            return "mining"
        if self.miner.error:
            return "failed"
        return "current" if self.miner.version == self.miner.dataset_version else "behind"


_MINERS = select(
    miners, tables.datasets.c.version.label("dataset_version"), tables.datasets.c.model
).join(tables.datasets)


def create(
    service: Service,
    dataset: StoredDataset,
    name: str,
    options: MiningOptions,
    refresh: Refresh = "batch",
) -> Overview:
    row = {"name": name, "options": options.model_dump(mode="json"), "refresh": refresh}
    statement = insert(miners).values(dataset_id=dataset.id, **row).on_conflict_do_nothing()
    with service.engine.begin() as connection:
        dataset = datasets.lock(connection, dataset.id)
        _check(options, dataset)
        if not (miner_id := connection.scalar(statement.returning(miners.c.id))):
            raise AlreadyExists(f"dataset {dataset.name!r} has a miner named {name!r} already")
        jobs.request(connection, Owner(dataset.id, miner_id), "update", dataset.version)
        return _overview(connection, read(connection, miner_id))


def get(service: Service, dataset: str, name: str) -> Miner:
    query = _MINERS.where(tables.datasets.c.name == dataset, miners.c.name == name)
    with service.engine.connect() as connection:
        if row := connection.execute(query).first():
            return _miner(row)
    datasets.get(service, dataset)
    raise NotFound(f"dataset {dataset!r} has no miner named {name!r}")


def overview(service: Service, miner: Miner) -> Overview:
    with service.consistent.connect() as connection:
        return _overview(connection, read(connection, miner.id))


def list_after(
    service: Service, dataset: StoredDataset, name: str | None, limit: int
) -> list[Overview]:
    query = _MINERS.where(miners.c.dataset_id == dataset.id, miners.c.name > (name or ""))
    with service.consistent.connect() as connection:
        rows = connection.execute(query.order_by(miners.c.name).limit(limit)).all()
        return [_overview(connection, _miner(row)) for row in rows]


def change(
    service: Service, miner: Miner, changes: Mapping[str, Any], refresh: Refresh | None = None
) -> Overview:
    """Change some options, where None restores the default, and try again after a failure."""
    with service.engine.begin() as connection:
        dataset = datasets.lock(connection, miner.dataset_id)
        miner = lock(connection, miner.owner)
        merged = {**miner.options.model_dump(), **changes}
        options = MiningOptions.parse(
            **{name: value for name, value in merged.items() if value is not None}
        )
        _check(options, dataset)
        refresh = refresh or miner.refresh
        set_columns(connection, miner, options=options.model_dump(mode="json"), refresh=refresh)
        if options != miner.options:
            start_over(connection, miner, "the miner's options were changed")
        elif miner.error or (refresh == "batch" and miner.version != dataset.version):
            _retry(connection, miner, "update")
        return _overview(connection, read(connection, miner.id))


def request_job(service: Service, miner: Miner, kind: JobKind) -> Job:
    with service.engine.begin() as connection:
        return jobs.read(connection, _retry(connection, lock(connection, miner.owner), kind))


def delete(service: Service, miner: Miner) -> None:
    with service.engine.begin() as connection:
        jobs.lock_owner(connection, miner.owner)
        connection.execute(miners.delete().filter_by(id=miner.id))


def read(connection: Connection, miner_id: int | None) -> Miner:
    if row := connection.execute(_MINERS.where(miners.c.id == miner_id)).first():
        return _miner(row)
    raise NotFound("the miner has been deleted")


def lock(connection: Connection, owner: Owner) -> Miner:
    # Read in a statement of its own, which sees the batch that it may have waited for.
    jobs.lock_owner(connection, owner)
    return read(connection, owner.miner_id)


def set_columns(connection: Connection, miner: Miner, **values: Any) -> None:
    connection.execute(update(miners).filter_by(id=miner.id).values(values))


def lock_all(connection: Connection, dataset_id: int, **columns: Any) -> Sequence[int]:
    """The ids of those miners of a locked dataset that have these values."""
    ids = select(miners.c.id).filter_by(dataset_id=dataset_id, **columns).order_by(miners.c.id)
    return connection.scalars(ids.with_for_update(key_share=True)).all()


def follow_batch(connection: Connection, dataset_id: int, version: int) -> None:
    """Queue an update for each miner that keeps up with the batches of a locked dataset."""
    for miner_id in lock_all(connection, dataset_id, refresh="batch", halted=False):
        jobs.request(connection, Owner(dataset_id, miner_id), "update", version)


def start_over(connection: Connection, miner: Miner, reason: str) -> None:
    """Discard all results of a locked miner, and queue a job to mine afresh."""
    jobs.cancel_all(connection, miner.owner, reason)
    discard_results(connection, miner)
    _retry(connection, miner, "update")


def discard_results(connection: Connection, miner: Miner) -> None:
    states.discard(connection, miner.id, through=miner.revision)
    set_columns(connection, miner, revision=miner.revision + 1, version=None)


def _retry(connection: Connection, miner: Miner, kind: JobKind) -> int:
    set_columns(connection, miner, error=None, boundary_error=None, halted=False)
    return jobs.request(connection, miner.owner, kind, miner.dataset_version)


def _check(options: MiningOptions, dataset: StoredDataset) -> None:
    options.check_model(dataset.model)
    # Until a dataset has sequences, what its times will be is not known.
    if dataset.time_kind or dataset.sequences:
        options.check_times(dataset.time_kind)


def _overview(connection: Connection, miner: Miner) -> Overview:
    newest = states.get(connection, miner.id, miner.revision)
    active = jobs.active(connection, miner.owner)
    is_mining = any(job.kind in ("update", "remine") for job in active)
    return Overview(miner, newest, next(iter(active), None), is_mining)


def _miner(row: Row[*tuple[Any, ...]]) -> Miner:
    return Miner(**{**row._asdict(), "options": MiningOptions(**row.options)})
