"""The declared schema. A test holds the migrations to it.

Transactions that take several row locks take them in the order dataset, miner, schedule or job.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    func,
    text,
)

metadata = MetaData()

# Not jsonb, which refuses the NUL that an item may contain.
_Json = JSON(none_as_null=True)


def _id() -> Column[int]:
    """Never reused, so it can name a cache entry."""
    return Column("id", BigInteger, Identity(always=True), primary_key=True)


def _owner(name: str, **options: Any) -> Column[int]:
    return Column(
        f"{name}_id", BigInteger, ForeignKey(f"{name}s.id", ondelete="CASCADE"), **options
    )


def _now(name: str) -> Column[datetime]:
    return Column(name, DateTime(timezone=True), nullable=False, server_default=func.now())


datasets = Table(
    "datasets",
    metadata,
    _id(),
    Column("name", Text, nullable=False, unique=True),
    Column("model", Text, nullable=False),
    Column("time_kind", Text),
    Column("version", BigInteger, nullable=False, server_default="0"),
    Column("sequences", BigInteger, nullable=False, server_default="0"),
    _now("created_at"),
    _now("updated_at"),
)

# What each batch was answered. Its contents are in `batch_log` until they are compacted.
batches = Table(
    "batches",
    metadata,
    _owner("dataset", primary_key=True),
    Column("version", BigInteger, primary_key=True),
    Column("sequences", BigInteger, nullable=False),
    Column("counts", _Json, nullable=False),
    Column("idempotency_key", Text),
    Column("request_digest", LargeBinary),
    _now("created_at"),
    UniqueConstraint("dataset_id", "idempotency_key"),
)

# The truth: at most one snapshot, then every later batch.
batch_log = Table(
    "batch_log",
    metadata,
    _owner("dataset", primary_key=True),
    Column("version", BigInteger, primary_key=True),
    # A large blob is cut into parts.
    Column("part", Integer, primary_key=True),
    Column("is_snapshot", Boolean, nullable=False),
    Column("removes_data", Boolean, nullable=False),
    Column("blob", LargeBinary, nullable=False),
    _now("created_at"),
)

miners = Table(
    "miners",
    metadata,
    _id(),
    _owner("dataset", nullable=False),
    Column("name", Text, nullable=False),
    Column("options", _Json, nullable=False),
    Column("refresh", Text, nullable=False),
    # Rises whenever the newest state is published or discarded.
    Column("revision", BigInteger, nullable=False, server_default="0"),
    # Of the newest state; null while there is none.
    Column("version", BigInteger),
    Column("error", _Json),
    # Why the boundary of the newest state could not be worked out.
    Column("boundary_error", _Json),
    # Whether the error is one that more data will not cure.
    Column("halted", Boolean, nullable=False, server_default="false"),
    _now("created_at"),
    UniqueConstraint("dataset_id", "name"),
)

# A chain is a checkpoint and the deltas that follow it, each against the revision before.
states = Table(
    "states",
    metadata,
    _owner("miner", primary_key=True),
    Column("revision", BigInteger, primary_key=True),
    Column("checkpoint", BigInteger, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("sequences", BigInteger, nullable=False),
    Column("min_count", BigInteger, nullable=False),
    Column("patterns", BigInteger, nullable=False),
    Column("has_boundary", Boolean, nullable=False),
    Column("blob", LargeBinary, nullable=False),
    _now("created_at"),
)

jobs = Table(
    "jobs",
    metadata,
    _id(),
    _owner("dataset", nullable=False, index=True),
    _owner("miner", index=True),
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False, server_default="queued"),
    # The procrastinate job that carries this one, once its turn has come. Only its holder may
    # write here or publish.
    Column("delivery_id", BigInteger),
    # The newest dataset version that the job was asked for.
    Column("version", BigInteger, nullable=False),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("lost_workers", Integer, nullable=False, server_default="0"),
    Column("progress", _Json),
    Column("report", _Json),
    Column("error", _Json),
    _now("created_at"),
    Column("started_at", DateTime(timezone=True)),
    Column("finished_at", DateTime(timezone=True)),
    Index("ix_jobs_active", "miner_id", postgresql_where=text("finished_at IS NULL")),
)

UNSTARTED = text("started_at IS NULL AND finished_at IS NULL")
JOB_IDENTITY = (jobs.c.dataset_id, func.coalesce(jobs.c.miner_id, text("0")), jobs.c.kind)
# Requests for the same work share one job until it starts.
Index("ix_jobs_unstarted", *JOB_IDENTITY, unique=True, postgresql_where=UNSTARTED)

# Jobs are dropped as they age; these sums are not.
job_totals = Table(
    "job_totals",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("status", Text, primary_key=True),
    Column("jobs", BigInteger, nullable=False),
    Column("seconds", Double, nullable=False),
)

schedules = Table(
    "schedules",
    metadata,
    _id(),
    _owner("miner", nullable=False, index=True),
    Column("cron", Text, nullable=False),
    Column("timezone", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("next_run_at", DateTime(timezone=True), nullable=False, index=True),
    Column("last_run_at", DateTime(timezone=True)),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("read_only", Boolean, nullable=False),
    Column("revoked_at", DateTime(timezone=True)),
    _now("created_at"),
)
