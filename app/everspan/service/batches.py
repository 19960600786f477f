"""Storing batches, each exactly once."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, func, insert, select, update

from everspan.engine.data import Applied
from everspan.engine.sequences import Batch
from everspan.errors import AlreadyExists, IdempotencyKeyReused
from everspan.service import datasets, jobs, miners
from everspan.service.context import Service
from everspan.service.datasets import StoredDataset
from everspan.service.replica import Replica
from everspan.store import batch_log, tables
from everspan.store.tables import batches


class Idempotency(NamedTuple):
    key: str
    request_digest: bytes


@dataclass(frozen=True)
class Receipt(Applied):
    """The answer to a batch."""

    version: int
    sequences: int
    created_at: datetime


def append(
    service: Service, dataset: StoredDataset, batch: Batch, idempotency: Idempotency | None = None
) -> Receipt:
    """Commit a batch together with the jobs that will mine it, or else store nothing."""
    # Writers wait for the replica first, so that those who wait hold no connection.
    with datasets.open_replica(service, dataset) as replica, service.engine.begin() as connection:
        dataset = datasets.lock(connection, dataset.id)
        if receipt := _first_answer(connection, dataset, idempotency):
            return receipt
        replica.catch_up(connection, dataset.version)
        return _apply(service, connection, replica, batch, idempotency)


def start_dataset(
    service: Service, name: str, batch: Batch, idempotency: Idempotency | None = None
) -> Receipt:
    """Commit a dataset of the batch's model together with the batch, or else neither.

    If another request has just taken the name, the batch is appended to that dataset.
    """
    try:
        with service.engine.begin() as connection:
            replica = Replica(datasets.add(connection, name, batch.model).id, batch.model)
            receipt = _apply(service, connection, replica, batch, idempotency)
    except AlreadyExists:
        return append(service, datasets.get(service, name), batch, idempotency)
    service.replicas.put(replica.dataset_id, replica)
    return receipt


def list_before(
    service: Service, dataset: StoredDataset, version: int | None, limit: int
) -> list[Receipt]:
    """The newest first."""
    query = select(batches).where(batches.c.dataset_id == dataset.id)
    if version is not None:
        query = query.where(batches.c.version < version)
    with service.engine.connect() as connection:
        rows = connection.execute(query.order_by(batches.c.version.desc()).limit(limit))
        return [_receipt(row) for row in rows]


def _apply(
    service: Service,
    connection: Connection,
    replica: Replica,
    batch: Batch,
    idempotency: Idempotency | None,
) -> Receipt:
    """Add a batch to a locked dataset, of which the replica is current."""
    batch, dataset_id, version = batch_log.as_text(batch), replica.dataset_id, replica.version + 1

    def write() -> None:
        blob = batch_log.encode_batch(batch)
        entry = batch_log.Entry(version, is_snapshot=False, removes_data=False, blob=blob)
        batch_log.append(connection, dataset_id, entry)

    # Writing a large batch takes as long as applying it. If it is refused, all is rolled back.
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        applied = replica.dataset.apply(batch)
        writing.result()
    replica.version = version
    if applied.deleted or applied.trimmed or applied.replaced:
        batch_log.note_removal(connection, dataset_id, version)
    miners.follow_batch(connection, dataset_id, version)
    if version % service.settings.compact_every == 0:
        jobs.request(connection, jobs.Owner(dataset_id), "compact", version)
    return _record(connection, replica, applied, idempotency)


def _first_answer(
    connection: Connection, dataset: StoredDataset, idempotency: Idempotency | None
) -> Receipt | None:
    if idempotency is None:
        return None
    query = select(batches).filter_by(dataset_id=dataset.id, idempotency_key=idempotency.key)
    if not (row := connection.execute(query).first()):
        return None
    if row.request_digest != idempotency.request_digest:
        raise IdempotencyKeyReused(
            f"this Idempotency-Key came first with another request, which made version "
            f"{row.version}; give each batch a key of its own"
        )
    return _receipt(row)


def _record(
    connection: Connection, replica: Replica, applied: Applied, idempotency: Idempotency | None
) -> Receipt:
    now = {"version": replica.version, "sequences": len(replica.dataset)}
    connection.execute(
        update(tables.datasets)
        .filter_by(id=replica.dataset_id)
        .values(**now, time_kind=replica.dataset.time_kind, updated_at=func.now())
    )
    key, digest = idempotency or (None, None)
    row = {"counts": asdict(applied), "idempotency_key": key, "request_digest": digest}
    stored = connection.execute(
        insert(batches).returning(batches), {"dataset_id": replica.dataset_id, **now, **row}
    )
    return _receipt(stored.one())


def _receipt(row: Row[*tuple[Any, ...]]) -> Receipt:
    return Receipt(
        **row.counts, version=row.version, sequences=row.sequences, created_at=row.created_at
    )
