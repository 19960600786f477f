"""Structured logs that hold no keys and none of the users' data."""

import logging
import sys
import threading
import traceback
from types import TracebackType

import structlog
from structlog.typing import Processor

from everspan.settings import Settings

# Below WARNING these repeat our own lines, or quote addresses, statements and arguments.
_QUIET_LIBRARIES = ("alembic", "distributed", "httpx", "numba", "procrastinate", "uvicorn")


def configure_logging(settings: Settings) -> None:
    """Send our log and those of the libraries to standard error, one line for each event."""
    annotate: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.ExceptionRenderer(_describe_exception),
    ]
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            *annotate,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=annotate, processor=_renderer(settings)
        )
    )
    logging.basicConfig(handlers=[handler], level=settings.log_level.upper(), force=True)
    for library in _QUIET_LIBRARIES:
        logging.getLogger(library).setLevel(max(logging.WARNING, logging.root.level))
    # It warns of each failed connection, where the worker reports the outage once.
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
    logging.captureWarnings(True)
    threading.excepthook = _log_thread_crash


def _renderer(settings: Settings) -> Processor:
    on_terminal = sys.stderr.isatty()
    if settings.log_format == "text" or (settings.log_format is None and on_terminal):
        return structlog.dev.ConsoleRenderer(colors=on_terminal, sort_keys=False, pad_event_to=0)
    return structlog.processors.JSONRenderer()


def _describe_exception(
    exc_info: tuple[type[BaseException], BaseException, TracebackType | None],
) -> str:
    """The classes and stack frames of an exception and its causes.

    Messages are left out: those of SQL errors, failed look-ups and validation quote the data.
    """
    chain: list[BaseException] = []
    error: BaseException | None = exc_info[1]
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return "".join(
        f"{''.join(traceback.format_tb(error.__traceback__))}"
        f"{type(error).__module__}.{type(error).__qualname__}\n"
        for error in reversed(chain)
    )


def _log_thread_crash(crash: threading.ExceptHookArgs) -> None:
    logging.error("a thread crashed", exc_info=crash.exc_value)
