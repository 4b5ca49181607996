"""pastes.py BIN: large backtraces and logs, and ones of the usual size."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import HEADING, compare

TESTS = Path(__file__).parents[1]
TRAP = "Alignment trap: app ({}) PC=0x{:08x} Instr=0xe1c020d0 Address=0x{:08x} FSR 0x001\n"
IMPORT_ERROR = "ImportError: libcudnn.so.9: cannot open shared object file: No such file\n"
NOISE = [
    "kernel: [{}.104233] usb 1-1: New USB device found, idVendor=1d6b, version 2.00\n",
    "systemd[1]: Started Session {} of user pi, signal strength is unhandled by the agent.\n",
    "python3[812]: Epoch 3, step {}: loss 0.2311, accuracy 0.9120, operator time 12 ms\n",
]


def backtrace(count):
    """A real one, with its idle threads repeated."""
    real = (TESTS / "fixtures/backtraces/distributed-step.txt").read_text().strip().split("\n\n")
    for number in range(count, 0, -1):
        thread = real[-number] if number <= len(real) else real[number % 2]
        heading = rf"Thread {number} \1LWP {20000 + number}"
        yield re.sub(r"^Thread \d+ (.*)LWP \d+", heading, thread) + "\n\n"


def contention(count):
    """Each thread is in a call of its own, with a stack of its own."""
    for number in range(count, 0, -1):
        yield f'Thread {number} (Thread 0x7f00 (LWP {20000 + number}) "server"):\n'
        calls = "__lll_lock_wait", "pthread_mutex_lock", "TF_SessionRun", f"serve_{number}"
        for depth, call in enumerate(calls):
            yield f"#{depth}  0x00007f6225391f7b in {call} () from /lib/libserver.so\n"


def syslog(count, last):
    yield from (f"Jan  1 00:00:00 board {NOISE[i % 3].format(i)}" for i in range(count - 1))
    yield last


def traps(count):
    for i in range(count):
        yield f"[{i / 1000:12.6f}] " + TRAP.format(700, 0x10400 + i % 20 * 4, 0x2001 + i * 8)


def hits(report):
    return sum(site["hits"] for site in report["sites"])


def cases(lines, threads):
    """The command, the input and its name, and what the JSON must say."""
    why, explain = ("graphtop", "why"), ("aligntrap", "explain")
    one = TRAP.format(700, 0x10400, 0x2001)
    yield why, f"{threads:,} threads", backtrace(threads), "backtrace-distributed-step"
    yield why, f"{threads:,} threads in calls", contention(threads), "backtrace-"
    yield explain, f"{lines:,} lines, one trap", syslog(lines, one), lambda it: hits(it) == 1
    yield explain, f"{lines:,} traps", traps(lines), lambda it: hits(it) == lines
    yield ("opcheck", "explain"), f"{lines:,} lines", syslog(lines, IMPORT_ERROR), "libcudnn"


def main(programs, path):
    print(f"{'':48}{'input':>10}{HEADING}")
    for (program, verb), name, text, answer in [*cases(1_000_000, 20_000), *cases(100, 100)]:
        with open(path, "w") as file:
            file.writelines(text)
        command = [programs / program, verb, path]
        output = subprocess.run([*command, "--json"], capture_output=True, text=True).stdout
        assert answer(json.loads(output)) if callable(answer) else answer in output, name
        size = path.stat().st_size / (1 << 20)
        print(f"{f'{program} {verb}, {name}':48}{size:6.1f} MiB{compare([command])[0]}")


with tempfile.TemporaryDirectory() as scratch:
    main(Path(sys.argv[1]), Path(scratch, "paste"))
