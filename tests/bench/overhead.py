"""overhead.py GRAPHTOP PYTHON [PAIRS]: what the probe adds to a step, beside FULL_TRACE.

Two processes of a pair, one with the probe, take turns so that both see the same machine.
Processes differ by where their memory happens to lie, so several pairs are started.
"""

import statistics
import subprocess
import sys
from pathlib import Path

WORKLOAD = Path(__file__).with_name("workload.py")
TURNS = 30
TINY_OPS = 2000


def start(*command):
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )


def turn(process, mode):
    print(mode, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def measure_pair(graphtop, python, workload):
    """Seconds per step without the probe, and what the probe and FULL_TRACE add."""
    command = (python, WORKLOAD, workload)
    with start(*command) as plain, start(graphtop, "run", "--", *command) as probed:
        turn(plain, "trace"), turn(plain, "run"), turn(probed, "run")
        base, added = [], []
        for number in range(TURNS):
            order = (plain, probed) if number % 2 else (probed, plain)
            seconds = {process: turn(process, "run") for process in order}
            base.append(seconds[plain])
            added.append(seconds[probed] - seconds[plain])
        traced = [turn(plain, "trace") - turn(plain, "run") for _ in range(5)]
    return [statistics.median(values) for values in (base, added, traced)]


def spread(values, unit):
    return f"{statistics.median(values):.1f}{unit} ({min(values):.1f} to {max(values):.1f})"


def main(graphtop, python, pairs="9"):
    for workload in "tiny", "cnn":
        results = [measure_pair(graphtop, python, workload) for _ in range(int(pairs))]
        step = statistics.median(base for base, _, _ in results)
        scale, unit = (
            (1e9 / TINY_OPS, " ns per kernel") if workload == "tiny" else (100 / step, "%")
        )
        print(f"{workload}: {step * 1e3:.2f} ms per step")
        print("  probe      adds", spread([added * scale for _, added, _ in results], unit))
        print(
            "  FULL_TRACE adds",
            spread([traced * scale for _, _, traced in results], unit),
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
