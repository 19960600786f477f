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


class Supervisor:
    """Keeps one child running for the length of a `with` block."""

    def __init__(
        self, name: str, start: Callable[[], Process], stop_signal: signal.Signals, grace: float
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
        # The pipe closes however this process ends, even by SIGKILL, and that ends the `read`.
        script = f"read _; kill -{self._stop_signal.name.removeprefix('SIG')} {self.process.pid}"
        self._tether = subprocess.Popen(
            ["/bin/sh", "-c", script], stdin=subprocess.PIPE, start_new_session=True
        )

    def _restart_when_dead(self) -> None:
        while not self._stopping.wait(_POLL_SECONDS):
            if (status := self.process.poll()) is None:
                continue
            _kill(self._tether)
            _log.warning("%s ended with status %d; starting it again", self._name, status)
            try:
                self._launch()
            except (OSError, EverspanError):
                _log.exception("%s could not be started", self._name)
            self._stopping.wait(1)


def _kill(process: Process) -> None:
    process.kill()
    process.wait()
    if process.stdin:
        process.stdin.close()
