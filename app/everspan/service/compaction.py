"""Folding a dataset's log into a snapshot, which is how deleted data leaves it."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
from sqlalchemy import ColumnElement, Connection, delete, func, or_, select

from everspan.engine.sequences import Batch
from everspan.service import datasets, jobs, miners
from everspan.service.attempt import Attempt
from everspan.service.context import Service
from everspan.service.datasets import StoredDataset
from everspan.service.jobs import Job, Owner
from everspan.service.replica import Replica
from everspan.settings import Settings
from everspan.store import batch_log, tables

KEPT_RECEIPTS = 1000
KEY_LIFETIME = timedelta(hours=24)
KEPT_KEYS = 100_000
"""Ends a key's life early, so that no rate of batches can fill the disk with their answers."""

_log = tables.batch_log.c


def request_erasure(service: Service, dataset: StoredDataset) -> Job:
    """Compact now, and also discard the results that were mined from data since removed."""
    with service.engine.begin() as connection:
        version = datasets.lock(connection, dataset.id).version
        return jobs.read(connection, jobs.request(connection, Owner(dataset.id), "erase", version))


def is_overdue(settings: Settings) -> ColumnElement[bool]:
    """Whether an entry of a log removed data, and has waited long enough for its compaction."""
    oldest = func.now() - timedelta(seconds=settings.compact_after_seconds)
    return _log.removes_data & ~_log.is_snapshot & (_log.created_at < oldest)


def compact(attempt: Attempt) -> None:
    job = attempt.job
    with attempt.engine.begin() as connection:
        dataset = datasets.lock(connection, job.dataset_id)
        version = dataset.version
        if job.kind == "compact":
            version = _version_to_keep(connection, attempt.settings, dataset)
    replica = Replica(dataset.id, dataset.model)
    replica.advance(attempt.engine, version, attempt.check)
    snapshot = _without_unused_items(replica.dataset.snapshot())
    blob = batch_log.encode_batch(snapshot)

    with attempt.publishing({"sequences": len(replica.dataset), "bytes": len(blob)}) as connection:
        has_traces = batch_log.drop(connection, dataset.id, through=version)
        if has_traces:
            _rid_miners_of_traces(connection, job)
        has_traces &= job.kind != "erase"
        entry = batch_log.Entry(version, is_snapshot=True, removes_data=has_traces, blob=blob)
        if version:
            batch_log.append(connection, dataset.id, entry)
        _drop_old_receipts(connection, dataset)


def _version_to_keep(connection: Connection, settings: Settings, dataset: StoredDataset) -> int:
    """A miner resumes from the data at its own version, so the slowest holds compaction back.

    It cannot do so for long: past that, it has to mine afresh.
    """
    slowest = connection.scalar(
        select(func.min(tables.miners.c.version)).filter_by(dataset_id=dataset.id)
    )
    settled = connection.scalar(
        select(func.max(_log.version))
        .filter_by(dataset_id=dataset.id)
        .where(_log.is_snapshot | is_overdue(settings))
    )
    if slowest is None:
        return dataset.version
    return int(max(slowest, settled or 0, dataset.version - settings.compact_every))


def _without_unused_items(batch: Batch) -> Batch:
    used = np.zeros(len(batch.items), np.bool_)
    used[batch.records.item] = True
    codes = np.cumsum(used, dtype=np.int32) - 1
    return replace(
        batch,
        records=batch.records._replace(item=codes[batch.records.item]),
        items=[batch.items[code] for code in np.flatnonzero(used).tolist()],
    )


def _rid_miners_of_traces(connection: Connection, job: Job) -> None:
    """A state keeps each item and pattern that it has met, until it is mined afresh."""
    for miner_id in miners.lock_all(connection, job.dataset_id):
        miner = miners.read(connection, miner_id)
        if job.kind == "erase":
            miners.start_over(connection, miner, "deleted data was erased")
        else:
            jobs.request(connection, miner.owner, "purge", miner.version or 0)


def _drop_old_receipts(connection: Connection, dataset: StoredDataset) -> None:
    receipt = tables.batches.c
    cannot_be_retried = or_(
        receipt.idempotency_key.is_(None),
        receipt.created_at < func.now() - KEY_LIFETIME,
        receipt.version <= dataset.version - KEPT_KEYS,
    )
    connection.execute(
        delete(tables.batches)
        .filter_by(dataset_id=dataset.id)
        .where(receipt.version <= dataset.version - KEPT_RECEIPTS, cannot_be_retried)
    )
