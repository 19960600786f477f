"""Connections to PostgreSQL."""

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


def connect(url: str, *, idle_seconds: float = 300) -> Engine:
    """A pool of connections to a libpq URL.

    The server ends a transaction that idles for `idle_seconds`, so that a paused process cannot
    keep its locks.
    """

    def open_connection() -> psycopg.Connection[Any]:
        connection = psycopg.connect(url, autocommit=True, **CONNECTION_OPTIONS)
        connection.execute(
            "SELECT set_config('idle_in_transaction_session_timeout', %s, false),"
            " set_config('timezone', 'UTC', false), set_config('jit', 'off', false)",
            [str(round(idle_seconds * 1000))],
        )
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


def _as_outage(context: ExceptionContext) -> Exception | None:
    """A lost connection is an outage under any name. The idle timeout's is an internal error."""
    if context.is_disconnect and not context.is_pre_ping:
        return exc.OperationalError(None, None, context.original_exception)
    return None
