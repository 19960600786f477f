"""The whole service on one machine: the API in this process, and workers as its children."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from functools import partial

import structlog
import uvicorn

from everspan.errors import EverspanError, InvalidOptions
from everspan.service.keys import list_keys
from everspan.settings import Settings, is_loopback
from everspan.store.database import connected
from everspan.store.migrate import migrate
from everspan.supervisor import Process, Supervisor

# Together they stay within the ten seconds that Docker gives a container to stop.
_REQUEST_GRACE_SECONDS = 3
_WORKER_GRACE_SECONDS = 5
# Above the idle limit of the usual clients and proxies, so that they are the ones to hang up.
_KEEP_ALIVE_SECONDS = 75
_log = structlog.get_logger(__name__)


def run_server(settings: Settings, *, workers: int, demo: bool) -> None:
    """Serve until a signal comes."""
    if settings.host.count(":") == 1:
        raise InvalidOptions(
            f"The host is a name or an address alone, not {settings.host!r}. --port gives the port."
        )
    migrate(settings.database_url)
    needs_key = _check_keys(settings)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(settings.host, settings.port))
        for _ in range(workers):
            start = partial(_start_worker, settings.database_url)
            stack.enter_context(Supervisor("worker", start, signal.SIGTERM, _WORKER_GRACE_SECONDS))
        # Imported while the workers start, which takes them as long.
        from everspan.api.app import create_app
        from everspan.service.demo import load_demo

        app = create_app(settings)
        url = _url(listener)
        lines = [f"Everspan is at {url} (the API is described at {url}/docs)"]
        if demo:
            dataset, miner = load_demo(app.state.service)
            key = ' -H "Authorization: Bearer $EVERSPAN_API_KEY"' if needs_key else ""
            path = f"/v1/datasets/{dataset}/miners/{miner}/patterns"
            lines.append(f"Try: curl{key} '{url}{path}?min_version=1&min_length=3&limit=5'")
        # In one piece, or a worker's log could land in the middle of it.
        print("".join(f"{line}\n" for line in lines), end="", flush=True)
        _log.info("serving", url=url, workers=workers, needs_key=needs_key)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_REQUEST_GRACE_SECONDS,
        )
        uvicorn.Server(config).run([listener])


def _check_keys(settings: Settings) -> bool:
    """Whether requests will need a key. Refuses a network address while there is none to use."""
    with connected(settings.database_url) as engine:
        keys = list_keys(engine)
    if not is_loopback(settings.host) and all(key.revoked_at for key in keys):
        raise InvalidOptions(
            f"Serving on {settings.host} lets other machines in, so it needs an API key. "
            "Make one with `everspan keys create NAME`, on the same database."
        )
    return bool(keys) or settings.require_key


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise EverspanError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from None
    # Connections inherit this. Without it, each small answer waits 40 ms for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _start_worker(database_url: str) -> Process:
    return subprocess.Popen(
        # -P keeps the files of the working folder from being imported.
        [sys.executable, "-P", "-m", "everspan", "worker"],
        stdin=subprocess.DEVNULL,
        env={**os.environ, "EVERSPAN_DATABASE_URL": database_url},
        # Ctrl-C must reach this process alone, which then stops the others in order.
        start_new_session=True,
    )
