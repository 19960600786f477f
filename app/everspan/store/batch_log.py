"""A dataset's log: one snapshot at most, then every later batch."""

from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, insert, select, update

from everspan.engine.sequences import Batch, Sequences
from everspan.errors import DamagedData, NotFound, VersionExpired
from everspan.store import blobs
from everspan.store.tables import batch_log, datasets

_PART_BYTES = 64 * 2**20
"""PostgreSQL bounds the size of one value, which must not bound that of a dataset."""


class Entry(NamedTuple):
    version: int
    is_snapshot: bool
    removes_data: bool
    """Of a snapshot: whether the miners' results may still hold traces of removed data."""
    blob: bytes


def as_text(batch: Batch) -> Batch:
    """The batch as the log holds it: an id or an item that came as a number is its text."""
    return replace(
        batch,
        items=list(map(str, batch.items)),
        ids=None if batch.ids is None else list(map(str, batch.ids)),
        delete=list(map(str, batch.delete)),
    )


def encode_batch(batch: Batch) -> bytes:
    arrays = batch.records._asdict()
    arrays["lengths"] = np.diff(arrays.pop("starts"))
    if batch.replace is not None:
        arrays["replace"] = batch.replace
    header = {
        "items": batch.items,
        "ids": batch.ids,
        "model": batch.model,
        "time_kind": batch.time_kind,
        "delete": batch.delete,
        "delete_before": batch.delete_before,
    }
    return blobs.pack(header, arrays)


def decode_batch(blob: bytes) -> Batch:
    header, arrays = blobs.unpack(blob)
    starts = np.concatenate([[0], np.cumsum(arrays.pop("lengths"))])
    flags = arrays.pop("replace", None)
    return Batch(records=Sequences(starts=starts, **arrays), replace=flags, **header)


def append(connection: Connection, dataset_id: int, entry: Entry) -> None:
    row = {"dataset_id": dataset_id, **entry._asdict()}
    for part, start in enumerate(range(0, len(entry.blob), _PART_BYTES)):
        piece = {"part": part, "blob": entry.blob[start : start + _PART_BYTES]}
        connection.execute(insert(batch_log), row | piece)


def note_removal(connection: Connection, dataset_id: int, version: int) -> None:
    entry = update(batch_log).filter_by(dataset_id=dataset_id, version=version)
    connection.execute(entry.values(removes_data=True))


def read(connection: Connection, dataset_id: int, *, after: int, through: int) -> list[Entry]:
    """The entries that lead from one version to another, perhaps by way of a snapshot."""
    if after == through:
        return []
    # One statement, so that a compaction cannot tear the entries.
    rows = connection.execute(
        select(*(batch_log.c[name] for name in Entry._fields))
        .where(batch_log.c.dataset_id == dataset_id)
        .where(batch_log.c.version > after, batch_log.c.version <= through)
        .order_by(batch_log.c.version, batch_log.c.part)
    )
    entries = [
        Entry._make([*fields, b"".join(part.blob for part in parts)])
        for fields, parts in groupby(rows, lambda row: row[:-1])
    ]
    first = entries[0].version if entries and entries[0].is_snapshot else after + 1
    if len(entries) == through - first + 1:
        return entries
    snapshot = select(batch_log.c.version).filter_by(dataset_id=dataset_id, is_snapshot=True)
    if (connection.scalar(snapshot) or 0) > through:
        raise VersionExpired(f"the sequences as they were at version {through} are no longer kept")
    if not connection.scalar(select(datasets.c.id).filter_by(id=dataset_id)):
        raise NotFound("the dataset has been deleted")
    raise DamagedData("stored data is damaged: a batch is missing from the log")


def drop(connection: Connection, dataset_id: int, *, through: int) -> bool:
    """Drop the entries up to a version, and tell whether any of them `removes_data`."""
    dropped = connection.scalars(
        delete(batch_log)
        .where(batch_log.c.dataset_id == dataset_id, batch_log.c.version <= through)
        .returning(batch_log.c.removes_data)
    )
    return any(dropped.all())
