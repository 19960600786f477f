"""Child processes that are restarted when they die and never outlive their parent."""

import logging
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from everspan.errors import EverspanError

Process = subprocess.Popen[bytes]

_POLL_SECONDS = 0.2
_log = logging.getLogger(__name__)

# Stops the child once its parent is gone. Only the parent holds the pipe that `read` waits on,
# so the wait ends however the parent does, even by SIGKILL.
_TETHER = """
read _
kill -{signal} {pid}
for _ in $(seq {grace}); do kill -0 {pid} || exit; sleep 1; done
kill -KILL {pid}
"""


class Supervisor:
    """Keeps one child running for the length of a `with` block."""

    def __init__(
        self, name: str, start: Callable[[], Process], stop_signal: signal.Signals, grace: int
    ) -> None:
        self._name = name
        self._start = start
        self._stop_signal = stop_signal
        self._grace = grace
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._restart_when_dead, name=name, daemon=True)

    def __enter__(self) -> Self:
        self._launch()
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._watcher.join()
        self.process.send_signal(self._stop_signal)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(self._grace)
        for process in (self._tether, self.process):
            _kill(process)

    def _launch(self) -> None:
        self.process = self._start()
        script = _TETHER.format(signal=self._stop_signal, pid=self.process.pid, grace=self._grace)
        self._tether = subprocess.Popen(
            ["/bin/sh", "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def _restart_when_dead(self) -> None:
        while not self._stopping.wait(_POLL_SECONDS):
            if (status := self.process.poll()) is None:
                continue
            _kill(self._tether)
            _log.warning("%s ended with status %d; starting it again", self._name, status)
            try:
                self._launch()
            except (OSError, EverspanError) as error:
                _log.error("%s could not be started: %s", self._name, error)
            self._stopping.wait(1)


def _kill(process: Process) -> None:
    process.kill()
    process.wait()
    if process.stdin:
        process.stdin.close()
