"""snapshot.py GRAPHTOP PYTHON PEERS: one look at a hung worker beside its peers, then at scale."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
SIZES = [
    {},
    {"MIB": 8192},
    {"THREADS": 250},
    {"THREADS": 1000},
    {"NODES": 25_000},
    {"NODES": 100_000},
]


@contextlib.contextmanager
def hung(python, script, **variables):
    command = [ROOT / "scripts/private-network", python, FIXTURES / script]
    environment = dict(os.environ, HANG_LIFETIME="1800", **variables)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, **pipes) as job:
        yield json.loads(job.stdout.readline().removeprefix(b"READY "))


def measure(pid, command):
    """Wall and CPU seconds, peak MiB, and the seconds that the main thread was seen stopped."""
    with tempfile.NamedTemporaryFile("r") as usage, open(f"/proc/{pid}/task/{pid}/stat") as stat:
        timed = ["time", "-o", usage.name, "-f", "%U %S %M", *map(str, command)]
        start = last = time.monotonic()
        stopped = 0.0
        with subprocess.Popen(timed, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as tool:
            while tool.poll() is None:
                time.sleep(0.0005)
                state = os.pread(stat.fileno(), 256, 0).rpartition(b") ")[2][:1]
                now = time.monotonic()
                stopped, last = stopped + (now - last) * (state == b"t"), now
        if tool.returncode != 0:
            sys.exit(f"{command} exited with {tool.returncode}")
        user, system, kib = map(float, usage.read().split())
    return last - start, user + system, kib / 1024, stopped


def row(label, pid, command, runs):
    rounds = [measure(pid, command) for _ in range(runs)]
    wall, cpu, mib, stopped = map(statistics.median, zip(*rounds, strict=True))
    print(f"| {label} | {wall:.3f} | {cpu:.2f} | {mib:.0f} | {stopped:.3f} |", flush=True)


def heading(first):
    print(f"\n| {first} | Wall s | CPU s | Peak MiB | Stopped s |\n|---|---|---|---|---|")


def main(graphtop, python, peers):
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch) / "snapshot"
        ours = [graphtop, "snapshot", "--watch", 0, "-o", saved]
        heading("Tool")
        with hung(python, "scenarios/sync_worker_out_of_data.py") as pids:
            pid = pids["worker0"]
            row("graphtop snapshot", pid, [*ours, pid], 7)
            assert "sync_token_q_Dequeue" in saved.read_text()
            row("pystack --native-all", pid, [peers / "pystack", "remote", "--native-all", pid], 3)
            row("py-spy dump", pid, [peers / "py-spy", "dump", "-p", pid], 3)
            row("py-spy dump --native", pid, [peers / "py-spy", "dump", "--native", "-p", pid], 3)
            row("eu-stack", pid, ["eu-stack", "-p", pid], 1)
            row("gdb", pid, ["gdb", "-nx", "-batch", "-ex", "thread apply all bt", "-p", pid], 1)
        heading("Trainer")
        for size in SIZES:
            variables = {f"LARGE_{name}": str(count) for name, count in size.items()}
            label = ", ".join(f"{count:,} {name.lower()}" for name, count in size.items())
            with hung(python, "large_trainer.py", **variables) as pids:
                row(label or "as it is", pids["trainer"], [*ours, pids["trainer"]], 7)
            assert '"name":"batches"' in saved.read_text()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
