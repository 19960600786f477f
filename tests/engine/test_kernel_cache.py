"""What a new process finds of the kernels that an earlier one compiled."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from everspan.engine.compiler import kernel
from factor import FACTOR

@kernel
def scale(number):
    return FACTOR * number
"""


@pytest.fixture
def scale(tmp_path):
    """Calls the kernel in a new process. Gives its results, and how often it was compiled."""
    (tmp_path / "scaling.py").write_text(KERNEL)
    (tmp_path / "factor.py").write_text("FACTOR = 2")

    def run(*numbers):
        program = (
            "from scaling import scale\n"
            f"print(*map(scale, {numbers}), scale.stats.cache_misses.total())"
        )
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", program]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    return run


def test_a_kernel_is_compiled_again_only_when_a_source_has_changed(scale, tmp_path):
    assert scale(5) == ["10", "1"]
    assert scale(5) == ["10", "0"]
    (tmp_path / "factor.py").write_text("FACTOR = 3")
    assert scale(5) == ["15", "1"]


def test_processes_that_compile_at_once_keep_their_signatures_apart(scale, tmp_path):
    scale(5)
    first = {path: path.read_bytes() for path in (tmp_path / "cache").rglob("*.nbc")}
    (tmp_path / "cache").rename(tmp_path / "unseen")
    scale(0.25)
    for path, content in first.items():
        path.write_bytes(content)
    assert scale(5, 0.25) == ["10", "0.5", "0"]
