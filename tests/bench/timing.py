"""Timing whole commands that take turns, so that all meet the same load."""

import os
import statistics
import subprocess
import time
from typing import NamedTuple


class Cost(NamedTuple):
    elapsed: float
    processor: float
    mib: float

    def __str__(self):
        return f"{self.elapsed:8.3f} s{self.processor:8.3f} s{self.mib:6.0f} MiB"


HEADING = f"{'elapsed':>10}{'processor':>10}{'peak':>10}"


def measure(command, statuses):
    start = time.monotonic()
    # `time` starts the command, whose peak would otherwise include this Python's.
    timed = ["time", "--quiet", "--format=%M", *command]
    with subprocess.Popen(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        errors = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode in statuses, (command, errors)
    processor = usage.ru_utime + usage.ru_stime
    return Cost(time.monotonic() - start, processor, int(errors.split()[-1]) / 1024)


def compare(commands, rounds=5, statuses=(0, 1, 4)):
    """The median cost of each command."""
    runs = [[measure(command, statuses) for command in commands] for _ in range(rounds)]
    return [Cost(*map(statistics.median, zip(*costs))) for costs in zip(*runs)]
