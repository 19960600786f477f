"""Creating, finding and deleting datasets."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select
from sqlalchemy.dialects.postgresql import insert

from everspan.errors import (
    AlreadyExists,
    IdempotencyKeyReused,
    InvalidData,
    LimitExceeded,
    NotFound,
    VersionExpired,
)
from everspan.options import Model, TimeKind
from everspan.service.context import Service
from everspan.service.replica import Replica
from everspan.store.tables import datasets

_REFUSALS = (IdempotencyKeyReused, InvalidData, LimitExceeded, NotFound)


@dataclass(frozen=True)
class StoredDataset:
    id: int
    name: str
    model: Model
    time_kind: TimeKind | None
    version: int
    sequences: int
    created_at: datetime
    updated_at: datetime


def create(service: Service, name: str, model: Model = "certain") -> StoredDataset:
    with service.engine.begin() as connection:
        return add(connection, name, model)


def add(connection: Connection, name: str, model: Model) -> StoredDataset:
    statement = insert(datasets).values(name=name, model=model).on_conflict_do_nothing()
    if row := connection.execute(statement.returning(datasets)).first():
        return StoredDataset(**row._asdict())
    raise AlreadyExists(f"there is a dataset named {name!r} already")


def get(service: Service, name: str) -> StoredDataset:
    with service.engine.connect() as connection:
        if row := connection.execute(select(datasets).where(datasets.c.name == name)).first():
            return StoredDataset(*row)
    raise NotFound(f"there is no dataset named {name!r}")


def lock(connection: Connection, dataset_id: int) -> StoredDataset:
    """Keep batches out until the transaction ends, and return the dataset as it now is."""
    query = select(datasets).where(datasets.c.id == dataset_id).with_for_update(key_share=True)
    if row := connection.execute(query).first():
        return StoredDataset(*row)
    raise NotFound("the dataset has been deleted")


def list_after(service: Service, name: str | None, limit: int) -> list[StoredDataset]:
    query = select(datasets).where(datasets.c.name > (name or "")).order_by(datasets.c.name)
    with service.engine.connect() as connection:
        return [StoredDataset(*row) for row in connection.execute(query.limit(limit))]


def delete(service: Service, dataset: StoredDataset) -> None:
    """Its batches, miners and jobs go with it. A running job stops when it next reports."""
    with service.engine.begin() as connection:
        connection.execute(datasets.delete().where(datasets.c.id == dataset.id))
    service.replicas.take(dataset.id)


def find_sequence(service: Service, dataset: StoredDataset, id: str) -> dict[str, Any]:
    """A sequence as a JSON record."""
    with open_replica(service, dataset) as replica:
        return replica.dataset.record(id)


@contextmanager
def open_replica(service: Service, dataset: StoredDataset) -> Iterator[Replica]:
    """The dataset in memory, no older than `dataset`, for this thread alone."""
    with service.replicas.lock(dataset.id):
        replica = service.replicas.take(dataset.id)
        if replica is None or replica.is_bloated:
            replica = Replica(dataset.id, dataset.model)
        try:
            replica.advance(service.engine, dataset.version)
        except VersionExpired:
            # The log has just been compacted. Under the dataset's lock, that cannot happen again.
            with service.engine.begin() as connection:
                replica.catch_up(connection, lock(connection, dataset.id).version)
        try:
            yield replica
        except _REFUSALS:
            # A refusal changes nothing. Any other failure may leave a batch that was not stored.
            service.replicas.put(dataset.id, replica)
            raise
        service.replicas.put(dataset.id, replica)
