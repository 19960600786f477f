"""One PostgreSQL server for a test run, and throwaway databases on it."""

import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from everspan.store.embedded import embedded_postgres

TEMPLATE = "migrated"


@contextmanager
def shared_postgres():
    with (
        tempfile.TemporaryDirectory(prefix="everspan-tests-") as folder,
        embedded_postgres(Path(folder)) as url,
    ):
        with psycopg.connect(url, autocommit=True) as admin:
            admin.execute("ALTER SYSTEM SET fsync = off")
            admin.execute("SELECT pg_reload_conf()")
        yield url


def make_template(postgres):
    """Migrate one database for the others to copy, unless another test process has done so."""
    from everspan.store.migrate import migrate

    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute("SELECT pg_advisory_lock(1)")
        if admin.execute("SELECT 1 FROM pg_database WHERE datname = %s", [TEMPLATE]).fetchone():
            return
        admin.execute(f"CREATE DATABASE {TEMPLATE}")
        migrate(url_of(postgres, TEMPLATE))


@contextmanager
def new_database(postgres, template=TEMPLATE):
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield url_of(postgres, name)
    finally:
        with psycopg.connect(postgres, autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def url_of(postgres, database):
    return postgres.replace("/postgres?", f"/{database}?")
