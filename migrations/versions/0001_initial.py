"""Create the tables of Everspan and of its job queue."""

from alembic import op
from procrastinate.schema import SchemaManager

revision = "0001"
down_revision = None

TABLES = """
CREATE TABLE datasets (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    model text NOT NULL,
    time_kind text,
    version bigint NOT NULL DEFAULT '0',
    sequences bigint NOT NULL DEFAULT '0',
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE batches (
    dataset_id bigint REFERENCES datasets ON DELETE CASCADE,
    version bigint,
    sequences bigint NOT NULL,
    counts json NOT NULL,
    idempotency_key text,
    request_digest bytea,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (dataset_id, version),
    UNIQUE (dataset_id, idempotency_key)
);

CREATE TABLE batch_log (
    dataset_id bigint REFERENCES datasets ON DELETE CASCADE,
    version bigint,
    part integer NOT NULL,
    is_snapshot boolean NOT NULL,
    removes_data boolean NOT NULL,
    blob bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (dataset_id, version, part)
);

CREATE TABLE miners (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dataset_id bigint NOT NULL REFERENCES datasets ON DELETE CASCADE,
    name text NOT NULL,
    options json NOT NULL,
    refresh text NOT NULL,
    revision bigint NOT NULL DEFAULT '0',
    version bigint,
    error json,
    boundary_error json,
    halted boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (dataset_id, name)
);

CREATE TABLE states (
    miner_id bigint REFERENCES miners ON DELETE CASCADE,
    revision bigint,
    checkpoint bigint NOT NULL,
    version bigint NOT NULL,
    sequences bigint NOT NULL,
    min_count bigint NOT NULL,
    patterns bigint NOT NULL,
    has_boundary boolean NOT NULL,
    blob bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (miner_id, revision)
);

-- Blobs come compressed.
ALTER TABLE batch_log ALTER blob SET STORAGE EXTERNAL;
ALTER TABLE states ALTER blob SET STORAGE EXTERNAL;

CREATE TABLE jobs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dataset_id bigint NOT NULL REFERENCES datasets ON DELETE CASCADE,
    miner_id bigint REFERENCES miners ON DELETE CASCADE,
    kind text NOT NULL,
    status text NOT NULL DEFAULT 'queued',
    delivery_id bigint,
    version bigint NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    lost_workers integer NOT NULL DEFAULT 0,
    progress json,
    report json,
    error json,
    created_at timestamptz NOT NULL DEFAULT now(),
    started_at timestamptz,
    finished_at timestamptz
);
CREATE INDEX ix_jobs_dataset_id ON jobs (dataset_id);
CREATE INDEX ix_jobs_miner_id ON jobs (miner_id);
CREATE INDEX ix_jobs_active ON jobs (miner_id) WHERE finished_at IS NULL;
CREATE UNIQUE INDEX ix_jobs_unstarted ON jobs (dataset_id, coalesce(miner_id, 0), kind)
    WHERE started_at IS NULL AND finished_at IS NULL;

CREATE TABLE job_totals (
    kind text,
    status text,
    jobs bigint NOT NULL,
    seconds double precision NOT NULL,
    PRIMARY KEY (kind, status)
);

CREATE TABLE schedules (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    miner_id bigint NOT NULL REFERENCES miners ON DELETE CASCADE,
    cron text NOT NULL,
    timezone text NOT NULL,
    action text NOT NULL,
    next_run_at timestamptz NOT NULL,
    last_run_at timestamptz
);
CREATE INDEX ix_schedules_miner_id ON schedules (miner_id);
CREATE INDEX ix_schedules_next_run_at ON schedules (next_run_at);

CREATE TABLE api_keys (
    name text PRIMARY KEY,
    digest bytea NOT NULL UNIQUE,
    read_only boolean NOT NULL,
    revoked_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now()
);
"""


def upgrade() -> None:
    connection = op.get_bind().execution_options(no_parameters=True)
    # pyproject.toml holds procrastinate to one minor release, and so to one schema.
    connection.exec_driver_sql(SchemaManager.get_schema())
    connection.exec_driver_sql(TABLES)
