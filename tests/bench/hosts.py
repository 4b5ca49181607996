"""How long `why DIR` takes on 1,024 workers, beside jq merely parsing the same files.

Each job is a real hung one of two workers, multiplied to one host and one file for each task.
"""

import contextlib
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from support import large_jobs  # noqa: E402
from support.harness import GRAPHTOP, graphtop, run, scenario, why  # noqa: E402

WORKERS = 1024
RUNS = 5
MOST_SECONDS, MOST_MIB = 2, 500
JOBS = {
    "sync_worker_out_of_data": "replica-missing",
    "collective_key_mismatch": "collective-mismatch",
    "sync_gan_two_optimizers": "replicas-out-of-step",
}


def measure(runs, *command):
    """The median of the seconds, and the most MiB."""
    timings = [run("/usr/bin/time", "--format=%e %M", *command) for _ in range(runs)]
    seconds, kib = zip(*(map(float, done.stderr.split()[-2:]) for done in timings))
    return statistics.median(seconds), max(kib) / 1024


def large_job(python, name, work):
    with contextlib.redirect_stdout(None), scenario(python, name, work) as pids:
        graphtop("snapshot", "-o", work / "small", *pids.values(), check=True)
    return large_jobs.multiply(work / "small", work / "large", WORKERS)


def main(python):
    rows, passes = [], True
    for name, cause in JOBS.items():
        with tempfile.TemporaryDirectory() as work:
            directory = large_job(python, name, Path(work))
            finding = why(directory)["findings"][0]
            assert finding["id"] == cause, finding
            assert [s["task"] for s in finding["suspects"]] == [
                large_jobs.TASK.format("worker", 17)
            ]
            files = list(directory.iterdir())
            size = sum(path.stat().st_size for path in files) / 2**20
            seconds, mib = measure(RUNS, GRAPHTOP, "why", directory)
            peer, _ = measure(1, "jq", "empty", *files)
        passes &= seconds < MOST_SECONDS and mib < MOST_MIB
        rows.append(
            f"| `{cause}` | {size:.0f} MiB | {seconds:.2f} s | {mib:.0f} MiB | {peer:.1f} s |"
        )
    print("| Hang | Snapshots | `graphtop why` | Its memory | `jq empty` |")
    print("|---|---|---|---|---|", *rows, sep="\n")
    return 0 if passes else f"over {MOST_SECONDS} s or {MOST_MIB} MiB"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
