"""`opcheck imports` beside really importing PyTorch, in turns, so that both meet the same load."""

import resource
import statistics
import subprocess
import sys
import time

ROUNDS = 7


def measure(command):
    """Elapsed and processor milliseconds."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    elapsed, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return elapsed * 1000, used * 1000


def main(opcheck, python):
    commands = {
        "import torch": [python, "-c", "import torch"],
        "opcheck imports torch": [opcheck, "imports", "--against", python, "torch"],
        "opcheck imports": [opcheck, "imports", "--against", python],
    }
    # The first round only fills the page cache.
    _, *rounds = [[measure(command) for command in commands.values()] for _ in range(ROUNDS + 1)]
    medians = [list(map(statistics.median, zip(*times))) for times in zip(*rounds)]
    print(f"{'':24}{'elapsed':>18}{'processor':>18}")
    for name, times in zip(commands, medians):
        cells = (f"{ms:8.0f} ms {peer / ms:5.1f}x" for ms, peer in zip(times, medians[0]))
        print(f"{name:24}{''.join(cells)}")


main(*sys.argv[1:])
