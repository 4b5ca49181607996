"""tui.py BUILD [IDLE_SECONDS]: the TUI on a hung step of 100,000 nodes, beside top(1)."""

import contextlib
import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

# Each changes the screen: views, moves, every sort, a search and a filter that are typed.
GRAPHTOP_KEYS = "2jkhl3jGgoOooooo/layer_99999/\rgfstate:wait conv\rjzzt46?j1"
TOP_KEYS = "<>RcVV" * 5
SETTLED_AFTER = 0.03


@contextlib.contextmanager
def on_terminal(*command):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
    variables = dict(os.environ, TERM="xterm-256color", LC_ALL="C.UTF-8")
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, env=variables) as process:
        try:
            yield process, ours
        finally:
            process.kill()


def read_for(terminal, seconds):
    text, deadline = b"", time.monotonic() + seconds
    while select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
        text += os.read(terminal, 1 << 16)
    return text


def answer_times(terminal, keys):
    """From each key to the last byte that it causes."""
    for key in keys:
        os.write(terminal, key.encode())
        start, last = time.monotonic(), None
        while select.select([terminal], [], [], SETTLED_AFTER if last else 0.5)[0]:
            os.read(terminal, 1 << 16)
            last = time.monotonic()
        if last:
            yield (last - start) * 1000


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def main(build, idle_seconds="600"):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with contextlib.ExitStack() as stack:
        job = stack.enter_context(subprocess.Popen([f"{build}/tests/host", "large"], **pipes))
        command = (f"{build}/bin/graphtop", job.stdout.readline().strip())
        programs = {
            "graphtop": (*stack.enter_context(on_terminal(*command)), GRAPHTOP_KEYS),
            "top": (*stack.enter_context(on_terminal("top", "-d", "1")), TOP_KEYS),
        }
        assert b"HUNG" in read_for(programs["graphtop"][1], 20)
        for name, (_, terminal, keys) in programs.items():
            read_for(terminal, 0)
            times = list(answer_times(terminal, keys))
            median, slowest = statistics.median(times), max(times)
            print(f"{name}: {len(times)} keys, median {median:.1f} ms, slowest {slowest:.1f} ms")
        before = {name: cpu_seconds(process.pid) for name, (process, _, _) in programs.items()}
        start = time.monotonic()
        while time.monotonic() - start < float(idle_seconds):
            for _, terminal, _ in programs.values():
                read_for(terminal, 0.5)
        for name, (process, _, _) in programs.items():
            share = (cpu_seconds(process.pid) - before[name]) / (time.monotonic() - start)
            print(f"{name}: {share:.2%} of a core while idle for {idle_seconds} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
