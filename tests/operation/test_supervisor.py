import signal
import subprocess
import sys

import psutil

from everspan.supervisor import Supervisor
from tests.processes import eventually, is_alive

STUBBORN = "trap '' TERM; echo ready; exec sleep 300"


def test_a_child_that_dies_is_started_again():
    with Supervisor("sleep", lambda: subprocess.Popen(["sleep", "300"]), signal.SIGTERM, 5) as kept:
        first = kept.process
        first.kill()
        eventually(lambda: kept.process is not first)
        assert kept.process.poll() is None
    assert kept.process.returncode == -signal.SIGTERM


def test_a_child_that_ignores_the_signal_is_killed():
    child = subprocess.Popen(["sh", "-c", STUBBORN], stdout=subprocess.PIPE)
    with child, Supervisor("stubborn", lambda: child, signal.SIGTERM, 0):
        child.stdout.readline()
    assert child.returncode == -signal.SIGKILL


def test_a_child_does_not_outlive_a_killed_parent():
    program = f"""
import signal, subprocess, time
from everspan.supervisor import Supervisor
child = subprocess.Popen(["sh", "-c", {STUBBORN!r}])
with Supervisor("stubborn", lambda: child, signal.SIGTERM, 0):
    print("ready", flush=True)
    time.sleep(300)
"""
    with psutil.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline(), parent.stdout.readline()
        children = parent.children()
        parent.kill()
    assert children
    eventually(lambda: not any(map(is_alive, children)))
