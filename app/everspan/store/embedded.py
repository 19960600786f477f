"""A private PostgreSQL server that lives in a folder and runs as long as its owner.

The folder holds `postgres/` (the cluster), `postgres.log`, `socket` and `EVERSPAN`, an empty file
that marks the others as ours and is locked by the owner. The server has no TCP port and asks for
no password: its socket lies in a folder that only the owner can enter.
"""

import fcntl
import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psutil
from psycopg.pq import PGconn, Ping

from everspan.errors import EverspanError
from everspan.store.binaries import find_binaries, public_binaries
from everspan.supervisor import Process, Supervisor

_MARK = "EVERSPAN"
_ROLE = "everspan"
_PORT = 5432
_SOCKET_FILE = f".s.PGSQL.{_PORT}"
_LONGEST_SOCKET_PATH = 103
_PATIENCE_SECONDS = 60
_CONFIGURATION = {
    "listen_addresses": "",
    "port": _PORT,
    "max_connections": 200,
    # Statements and the details of errors can quote users' data.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


class FolderInUse(EverspanError):
    """Another process runs the embedded database of this folder."""


@contextmanager
def embedded_postgres(data_dir: Path, binaries: Path | None = None) -> Iterator[str]:
    """Run the folder's database, creating it if need be, and give its URL."""
    data_dir = data_dir.expanduser().resolve()
    _claim(data_dir)
    with _exclusive(data_dir), _socket_folder(data_dir) as sockets:
        cluster = _Cluster(data_dir, sockets, binaries)
        cluster.create_if_absent()
        with Supervisor("postgres", cluster.start, signal.SIGINT, _PATIENCE_SECONDS) as supervisor:
            url = running_url(data_dir)
            cluster.wait_until_ready(url, supervisor.process)
            yield url


def has_database(data_dir: Path) -> bool:
    return all((data_dir.expanduser() / name).exists() for name in (_MARK, "postgres"))


def is_running(data_dir: Path) -> bool:
    return PGconn.ping(running_url(data_dir).encode()) != Ping.NO_RESPONSE


def running_url(data_dir: Path) -> str:
    """The URL of the folder's database, while some process runs it."""
    sockets = (data_dir.expanduser() / "socket").resolve() / "run"
    return f"postgresql://{_ROLE}@/postgres?host={quote(str(sockets))}&port={_PORT}"


def _claim(data_dir: Path) -> None:
    """Mark a folder as ours, unless that would put another program's files at our mercy."""
    if data_dir.is_file():
        raise EverspanError(f"{data_dir} is a file. Name a folder with --data-dir.")
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in ("postgres", "postgres.log", "socket"):
        if os.path.lexists(data_dir / name) and not (data_dir / _MARK).exists():
            raise EverspanError(
                f"{data_dir / name} is in the way, and Everspan did not make it. Choose another "
                "folder with --data-dir."
            )
    (data_dir / _MARK).touch()


@contextmanager
def _exclusive(data_dir: Path) -> Iterator[None]:
    with (data_dir / _MARK).open("a") as lock:
        if not _try_lock(lock.fileno()):
            raise FolderInUse(
                f"Another Everspan process is using {data_dir}. Stop it, or choose another "
                "folder with --data-dir."
            )
        yield


@contextmanager
def _socket_folder(data_dir: Path) -> Iterator[Path]:
    """`socket/run`. Where that cannot be a socket's address, `socket` links to a shorter path."""
    private = data_dir / "socket"
    address = os.fsencode(private / "run" / _SOCKET_FILE)
    with ExitStack() as stack:
        if private.is_symlink():
            private.unlink()
        shutil.rmtree(private, ignore_errors=True)
        if len(address) > _LONGEST_SOCKET_PATH or re.search(rb'[,:"]', address):
            # Not in TMPDIR, which may be no better.
            short = tempfile.TemporaryDirectory(prefix="everspan-", dir="/tmp")
            private.symlink_to(stack.enter_context(short))
            stack.callback(private.unlink)
        else:
            private.mkdir(mode=0o700)
            stack.callback(shutil.rmtree, private, ignore_errors=True)
        sockets = private.resolve() / "run"
        sockets.mkdir(mode=0o700)
        yield sockets


class _Cluster:
    """The files of a PostgreSQL server, and the programs and the account that work on them."""

    def __init__(self, data_dir: Path, sockets: Path, binaries: Path | None) -> None:
        self._folder = data_dir / "postgres"
        self._log = data_dir / "postgres.log"
        self._sockets = sockets
        self._account = _unprivileged_account(self._folder) if os.geteuid() == 0 else None
        stamp = self._folder / "PG_VERSION"
        major = int(stamp.read_text()) if stamp.exists() else None
        self._binaries = find_binaries("postgres", binaries, major=major)
        if self._account:
            self._binaries = public_binaries(self._binaries)
        self._log.touch(mode=0o600)

    def create_if_absent(self) -> None:
        if self._folder.exists():
            return
        # Built under another name, so that an interrupted first start leaves nothing half made.
        draft = Path(tempfile.mkdtemp(prefix="postgres-new-", dir=self._folder.parent))
        options = [f"--username={_ROLE}", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        try:
            with _opened(draft) as handle:
                arguments = ["-D", self._hand_over(draft, handle), "--data-checksums", *options]
                # Leaving the block waits for it, also after a signal.
                with self._run("initdb", arguments, [handle]) as initdb:
                    if initdb.wait():
                        raise self._failure("could not be created")
            draft.rename(self._folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def start(self) -> Process:
        with _opened(self._folder) as cluster, _opened(self._sockets) as sockets:
            # Every process of a server that we start inherits this lock. Once none of them is
            # left, the pid files are stale, whichever process has their number by now.
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not _try_lock(cluster) or self._was_started_by_hand():
                if time.monotonic() > deadline:
                    raise EverspanError(f"A PostgreSQL server is still running in {self._folder}.")
                time.sleep(0.05)
            (self._folder / "postmaster.pid").unlink(missing_ok=True)
            (self._sockets / f"{_SOCKET_FILE}.lock").unlink(missing_ok=True)
            arguments = ["-D", self._hand_over(self._folder, cluster)]
            arguments += ["-k", self._hand_over(self._sockets, sockets)]
            arguments += [f"--{name}={value}" for name, value in _CONFIGURATION.items()]
            return self._run("postgres", arguments, [cluster, sockets])

    def wait_until_ready(self, url: str, server: Process) -> None:
        # No deadline: recovery after a crash takes as long as it takes.
        while PGconn.ping(url.encode()) != Ping.OK:
            if server.poll() is not None:
                raise self._failure("did not start")
            time.sleep(0.02)

    def _was_started_by_hand(self) -> bool:
        """Such a server holds no lock of ours, and a second one would ruin its files."""
        try:
            pid = (self._folder / "postmaster.pid").read_text().partition("\n")[0]
            return self._folder.samefile(psutil.Process(int(pid)).cwd())
        except (OSError, ValueError, psutil.Error):
            return False

    def _hand_over(self, folder: Path, handle: int) -> str:
        """Give a folder to the server's account, and return the path by which it gets there."""
        if self._account is None:
            return str(folder)
        if folder.stat().st_uid != self._account.pw_uid:
            for path in (*folder.rglob("*"), folder):
                os.chown(path, self._account.pw_uid, self._account.pw_gid, follow_symlinks=False)
        # An inherited handle reaches the folder while its parents stay closed to that account.
        return f"/proc/self/fd/{handle}" if sys.platform == "linux" else str(folder)

    def _run(self, program: str, arguments: list[str], handles: list[int]) -> Process:
        identity: dict[str, Any] = {}
        if account := self._account:
            identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        with self._log.open("ab") as log:
            return subprocess.Popen(
                [self._binaries / program, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={"LC_ALL": "C"},
                pass_fds=handles,
                # Ctrl-C must reach the owner alone, which stops the database last.
                start_new_session=True,
                **identity,
            )

    def _failure(self, what: str) -> EverspanError:
        last_lines = "\n".join(self._log.read_text(errors="replace").splitlines()[-5:])
        return EverspanError(f"The embedded database {what}. From {self._log}:\n{last_lines}")


def _unprivileged_account(cluster: Path) -> pwd.struct_passwd:
    """PostgreSQL refuses to run as root. A user's database stays theirs when root backs it up."""
    with suppress(FileNotFoundError, KeyError):
        if owner := cluster.stat().st_uid:
            return pwd.getpwuid(owner)
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        yield handle
    finally:
        os.close(handle)


def _try_lock(handle: int) -> bool:
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
