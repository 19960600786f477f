import psycopg
import pytest
from sqlalchemy import event

from everspan.store.database import connected


def test_a_servers_defaults_weaken_neither_commits_nor_locking(database_url):
    with psycopg.connect(database_url) as connection:
        for default in ("synchronous_commit = off", "default_transaction_isolation = serializable"):
            connection.execute(f"ALTER DATABASE {connection.info.dbname} SET {default}")
    with connected(database_url) as engine, engine.begin() as connection:
        assert connection.exec_driver_sql("SHOW synchronous_commit").scalar() == "local"
        assert connection.exec_driver_sql("SHOW transaction_isolation").scalar() == "read committed"


def test_an_exit_in_mid_statement_is_no_outage(database_url):
    def stop(*_):
        raise SystemExit

    with connected(database_url) as engine, engine.connect() as connection:
        event.listen(engine, "do_execute", stop)
        with pytest.raises(SystemExit):
            connection.exec_driver_sql("SELECT 1")
