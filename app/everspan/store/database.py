"""Connections to PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from procrastinate.exceptions import ConnectorException
from sqlalchemy import Engine, create_engine, event, exc
from sqlalchemy.engine import ExceptionContext

# Without keepalives, a server that vanishes leaves its clients waiting for hours.
CONNECTION_OPTIONS: dict[str, Any] = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "client_encoding": "utf8",
}

DATABASE_AWAY = (
    exc.OperationalError,
    exc.InterfaceError,
    exc.TimeoutError,
    psycopg.OperationalError,
    ConnectorException,
)
"""The errors after which it is right to try again."""

# These override a server's own defaults: our locking is written for this isolation level, and an
# acknowledged batch must be on the disk.
_SESSION = """
SELECT set_config('idle_in_transaction_session_timeout', %s, false),
    set_config('default_transaction_isolation', 'read committed', false),
    set_config('synchronous_commit',
        replace(current_setting('synchronous_commit'), 'off', 'local'), false),
    set_config('timezone', 'UTC', false),
    set_config('jit', 'off', false)
"""


def connect(url: str, *, idle_seconds: float = 300) -> Engine:
    """A pool of connections to a libpq URL.

    The server ends a transaction that idles for `idle_seconds`, so that a paused process cannot
    keep its locks.
    """

    def open_connection() -> psycopg.Connection[Any]:
        connection = psycopg.connect(url, autocommit=True, **CONNECTION_OPTIONS)
        connection.execute(_SESSION, [str(round(idle_seconds * 1000))])
        connection.autocommit = False
        return connection

    engine = create_engine(
        "postgresql+psycopg://",
        creator=open_connection,
        pool_pre_ping=True,
        pool_size=5,
        max_overflow=15,
        pool_use_lifo=True,
        hide_parameters=True,
    )
    event.listen(engine, "handle_error", _as_outage, retval=True)
    return engine


@contextmanager
def connected(url: str) -> Iterator[Engine]:
    """A pool for the length of a `with` block."""
    engine = connect(url)
    try:
        yield engine
    finally:
        engine.dispose()


def _as_outage(context: ExceptionContext) -> Exception | None:
    """A lost connection is an outage under any name. The idle timeout's is an internal error."""
    error = context.original_exception
    # After a signal's `SystemExit` the connection is dropped too, but the exit must go on.
    if context.is_pre_ping or not isinstance(error, Exception):
        return None
    # While SQLAlchemy sets up a connection, it does not notice that the connection is lost.
    timed_out = isinstance(error, psycopg.errors.IdleInTransactionSessionTimeout)
    return exc.OperationalError(None, None, error) if context.is_disconnect or timed_out else None
