"""`everspan serve` and `everspan worker`."""

import signal
import sys
import threading
from collections.abc import Callable
from typing import Annotated

import typer

from everspan.cli.database import DataDir, explained, load_settings, open_database
from everspan.errors import Unavailable


def serve(
    host: Annotated[
        str | None,
        typer.Option(help="Any address but loopback needs an API key. Default: 127.0.0.1."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="0 picks a free one. Default: 8000.")
    ] = None,
    data_dir: DataDir = None,
    workers: Annotated[int, typer.Option(min=0, help="The worker processes to run.")] = 1,
    demo: Annotated[bool, typer.Option("--demo", help="Load generated data to try.")] = False,
) -> None:
    """Run the API, a worker and, without EVERSPAN_DATABASE_URL, an embedded PostgreSQL."""
    _on_stop_signal(sys.exit)
    from everspan.logs import configure_logging
    from everspan.server import run_server

    with open_database(data_dir, create=True, share=False, host=host, port=port) as settings:
        configure_logging(settings)
        run_server(settings, workers=workers, demo=demo)


def worker(
    data_dir: DataDir = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only check that the database has a live worker.")
    ] = False,
) -> None:
    """Run mining jobs for a service, beside its other workers."""
    stop = threading.Event()
    _on_stop_signal(stop.set)
    from everspan.logs import configure_logging
    from everspan.service.metrics import count_workers
    from everspan.store.database import connected
    from everspan.store.embedded import is_running, running_url
    from everspan.store.migrate import migrate

    settings = load_settings(data_dir)
    if not settings.database_url:
        # A worker never starts the embedded database, which would lock `serve` out of its folder.
        if not is_running(settings.data_dir):
            raise Unavailable(
                f"No database is running in {settings.data_dir}. Start `everspan serve` first, or "
                "name its database with --data-dir or EVERSPAN_DATABASE_URL."
            )
        settings.database_url = running_url(settings.data_dir)
    configure_logging(settings)
    with explained(settings.database_url):
        migrate(settings.database_url)
        if check:
            with connected(settings.database_url) as engine:
                if not count_workers(engine):
                    raise Unavailable("No worker has been heard from lately.")
            return
    from everspan.service.worker import run_worker

    run_worker(settings, stop)


def _on_stop_signal(action: Callable[[], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: action())
    # `nohup` asks for SIGHUP to be ignored. Passed on as SIGTERM, it reaches uvicorn too.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
