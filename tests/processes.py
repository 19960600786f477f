"""Real `everspan` processes on loopback, for tests and for the soak."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

# Only a failure waits this long. It allows for a busy machine that has yet to compile the kernels.
PATIENCE = 180


def command_line(*arguments):
    return [sys.executable, "-m", "everspan", *map(str, arguments)]


def environment(**settings):
    """Ours, with these settings in place of any that the developer has exported."""
    inherited = {name: value for name, value in os.environ.items() if "EVERSPAN_" not in name}
    return inherited | {f"EVERSPAN_{name.upper()}": str(value) for name, value in settings.items()}


def run(*arguments, **settings):
    """Run a command to its end."""
    return subprocess.run(
        command_line(*arguments),
        env=environment(**settings),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


def eventually(condition):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def reserved_port():
    """A port that a server may take again and again, and that the system gives to no one else."""
    with socket.socket() as placeholder:
        placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        # It never listens. On the server's own address it would be in the way on macOS.
        placeholder.bind(("", 0))
        yield placeholder.getsockname()[1]


def postmaster(data_dir):
    """The main process of the embedded database in this folder."""
    return psutil.Process(int((data_dir / "postgres/postmaster.pid").read_text().split()[0]))


class Command:
    """A command that runs for the length of a `with` block."""

    def __init__(self, *arguments, **settings):
        self._output = tempfile.NamedTemporaryFile("ab", prefix="everspan-")  # noqa: SIM115
        self.process = psutil.Popen(
            command_line(*arguments),
            env=environment(**settings),
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
        )

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            self.stop()
        finally:
            with suppress(psutil.NoSuchProcess):
                self.process.kill()
            # pytest shows this if a test failed.
            if failure or "PYTEST_CURRENT_TEST" in os.environ:
                print(self.output[-10_000:])
            self._output.close()

    @property
    def output(self):
        return Path(self._output.name).read_text()

    def stop(self):
        """Send SIGTERM, and give the exit status."""
        with suppress(psutil.NoSuchProcess):
            self.process.resume()
            self.process.terminate()
        return self.process.wait(PATIENCE)


class Server(Command):
    """`everspan serve` on a free port, at `url`, with an HTTP `client` for it."""

    def __init__(self, *arguments, **settings):
        super().__init__("serve", "--port=0", *arguments, **settings)

    def __enter__(self):
        try:
            self.url = eventually(self._announced_url)[1]
            self.client = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)
            self.client.get("/health").raise_for_status()
        except BaseException as failure:
            super().__exit__(failure)
            raise
        return self

    def __exit__(self, *failure):
        self.client.close()
        super().__exit__(*failure)

    def _announced_url(self):
        assert self.process.poll() is None, self.output
        return re.search(r"Everspan is at (\S+) ", self.output)
