from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from everspan.errors import DamagedData
from everspan.store.database import connected
from everspan.store.migrate import migrate
from everspan.store.tables import metadata

CATALOGUE = """
SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable, column_default, is_identity)
FROM information_schema.columns WHERE table_name = ANY(%(tables)s)
UNION ALL SELECT indexdef FROM pg_indexes WHERE tablename = ANY(%(tables)s)
UNION ALL SELECT concat_ws(' ', conrelid::regclass, conname, pg_get_constraintdef(oid))
FROM pg_constraint WHERE conrelid::regclass::text = ANY(%(tables)s)
"""


def schema(url):
    with psycopg.connect(url) as connection:
        ours = connection.execute(
            "SELECT array_agg(tablename::text) FROM pg_tables"
            " WHERE schemaname = 'public' AND tablename !~ '^(procrastinate|alembic)_'"
        ).fetchone()[0]
        return sorted(connection.execute(CATALOGUE, {"tables": ours}))


def test_the_migrations_make_the_declared_schema(database_url, empty_database_url):
    with connected(empty_database_url) as engine:
        metadata.create_all(engine)
    assert schema(database_url) == schema(empty_database_url) != []


def test_migrating_again_or_at_once_does_no_harm(database_url, empty_database_url):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(migrate, [empty_database_url] * 3))
    assert schema(empty_database_url) == schema(database_url)


def test_a_database_of_a_later_release_is_refused(database_url):
    with psycopg.connect(database_url) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(DamagedData, match="later release"):
        migrate(database_url)
