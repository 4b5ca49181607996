"""`graphtop why` on whole hung jobs, beside pystack on one of their processes."""

import subprocess
import sys
import time
from pathlib import Path

from snapshot import hung
from timing import compare

LARGE = {"LARGE_OBJECTS": "12000000", "LARGE_LOADERS": "8"}
JOBS = [
    ("A TensorFlow cluster of three", 0, "scenarios/sync_worker_out_of_data.py", "worker0", {}),
    ("One TensorFlow trainer", 0, "large_trainer.py", "trainer", {}),
    (
        "The same with 3.7 GiB of Python objects and 8 forked loaders",
        0,
        "large_trainer.py",
        "trainer",
        LARGE,
    ),
    (
        "Three PyTorch ranks",
        1,
        "scenarios/torch_collectives.py",
        "rank1",
        {"CASE": "uneven_batches"},
    ),
]


def main(graphtop, pystack, pythons):
    print("| Job | `graphtop why` | pystack | Sooner | `graphtop list` |\n|---|---|---|---|---|")
    for label, framework, script, role, variables in JOBS:
        with hung(pythons[framework], script, **variables) as pids:
            time.sleep(5)
            ours = [graphtop, "why", str(pids[role])]
            assert subprocess.run(ours, stdout=subprocess.DEVNULL).returncode == 1
            theirs = [pystack, "remote", "--native-all", str(pids[role])]
            why, stacks, listing = (
                cost.elapsed for cost in compare([ours, theirs, [graphtop, "list"]])
            )
        print(f"| {label} | {why:.2f} s | {stacks:.2f} s | {stacks / why:.0f}× | {listing:.2f} s |")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]) / "pystack", sys.argv[3:])
