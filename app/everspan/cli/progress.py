"""What a command tells on standard error while the user waits."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import cast

from numba.core import event

from everspan.engine.progress import Monitor, Progress

_PATIENCE_SECONDS = 0.3
"""A search that ends sooner shows no bar, and does not pay for importing one."""


class _CompileNotice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, _: object) -> None:
        if not self.given:
            self.given = True
            print("Compiling for this machine. Later runs skip this step.", file=sys.stderr)

    def on_end(self, _: object) -> None:
        pass


def compile_notice() -> AbstractContextManager[object]:
    """Say so when a kernel is not in the cache."""
    listening = event.install_listener("numba:compile", _CompileNotice())
    return cast(AbstractContextManager[object], listening)


class _Bar(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._due = time.monotonic() + _PATIENCE_SECONDS
        self._show: Monitor | None = None

    def __call__(self, progress: Progress) -> None:
        if self._show:
            self._show(progress)
        elif time.monotonic() > self._due:
            self._show = self._open()

    def _open(self) -> Monitor:
        from rich import console, progress

        bar = progress.Progress(
            "Mining",
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            "{task.fields[patterns]:,} patterns",
            progress.TimeElapsedColumn(),
            console=console.Console(stderr=True),
            transient=True,
        )
        task = self.enter_context(bar).add_task("", total=1, patterns=0)
        return lambda now: bar.update(task, completed=now.done, patterns=now.patterns)


@contextmanager
def progress_bar() -> Iterator[Monitor | None]:
    """A monitor that draws a bar, if standard error is a terminal."""
    with _Bar() as bar:
        yield bar if sys.stderr.isatty() else None
