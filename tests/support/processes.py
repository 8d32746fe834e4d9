"""Start processes, wait on them, and end exactly those that a test started."""

import os
import signal
import subprocess
import time
from contextlib import suppress

PATIENCE_SECONDS = 600


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def descendants(ancestor):
    """The command line of each process below `ancestor`, by process id."""
    table = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], text=True)
    processes = [line.split(None, 2) for line in table.splitlines()]
    found, parents = {}, {ancestor}
    while parents:
        children = {int(pid): line for pid, parent, line in processes if int(parent) in parents}
        found |= children
        parents = set(children)
    return found


def kill_tree(ancestor):
    """As when the machine loses power: no process gets to say goodbye."""
    for pid in [ancestor, *descendants(ancestor)]:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
