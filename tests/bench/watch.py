"""watch.py GRAPHTOP MINUTES KIND=PYTHON...: what `graphtop watch` costs, and when it raises alarms.

Each kind of tests/fixtures/long_jobs.py runs twice at the same time, and one of the two is watched
with the default settings. After MINUTES it is made to hang. The status is 1 if the watch raised an
alarm before that, or none after.
"""

import contextlib
import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

JOBS = Path(__file__).resolve().parents[1] / "fixtures/long_jobs.py"
PATIENCE = 300


def stat_fields(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()


def cpu_seconds(pid):
    return sum(map(int, stat_fields(pid)[11:13])) / os.sysconf("SC_CLK_TCK")


def private_mib(session):
    """What the job's processes have written to and share with no other."""
    total = 0
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, TypeError):
            if int(stat_fields(path.name)[3]) == session:
                text = (path / "smaps_rollup").read_text()
                total += int(re.search(r"Private_Dirty:\s+(\d+)", text)[1])
    return total / 1024


def end(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def start(stack, command, log):
    output = stack.enter_context(open(log, "w"))
    process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    stack.callback(end, process)
    return process


def explain_early_end(graphtop, kind, job, folder):
    """The job may have failed, or have run into a real hang of its framework."""
    print(f"{kind}: the watch ended early", (folder / "lines").read_text(), sep="\n")
    print((folder / "log").read_text()[-500:], "A minute later:", sep="\n", flush=True)
    time.sleep(60)
    for command in ("why", "stacks"):
        subprocess.run([graphtop, command, str(job.pid)])


def measure(graphtop, seconds, kind, python):
    with contextlib.ExitStack() as stack:
        folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2)]
        jobs = [start(stack, [python, JOBS, kind, folder], folder / "log") for folder in folders]
        report, lines = folders[0] / "report.json", folders[0] / "lines"
        watch = start(stack, [graphtop, "watch", "--report", report, str(jobs[0].pid)], lines)
        began, memory = time.monotonic(), []
        while time.monotonic() - began < seconds and watch.poll() is None:
            time.sleep(5)
            memory.append([private_mib(job.pid) for job in jobs])
        if watch.poll() is not None:
            explain_early_end(graphtop, kind, jobs[0], folders[0])
            return False
        percent = 100 * cpu_seconds(watch.pid) / (time.monotonic() - began)
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{watch.pid}/status").read_text())[1]
        steps = [list(map(float, (folder / "steps").read_text().split())) for folder in folders]
        text = [f"{kind}: the watch took {percent:.2f}% of a core, and {int(peak) >> 10} MiB"]
        for name, times, sizes in zip(("watched", "not watched"), steps, zip(*memory)):
            text.append(
                f"  {name:12}{len(times)} steps, median {1000 * statistics.median(times):.2f} ms, "
                f"mean {1000 * statistics.mean(times):.2f} ms; {statistics.median(sizes):.0f} MiB"
            )
        print("\n".join(text), flush=True)

        end(jobs[1])
        (folders[0] / "hang").touch()
        planted = time.time()
        with contextlib.suppress(subprocess.TimeoutExpired):
            watch.wait(PATIENCE + 120)
        print(lines.read_text(), end="")
        if watch.returncode != 1:
            print(f"{kind}: the hang was missed")
            return False
        found, reported = json.loads(report.read_text()), report.stat().st_mtime
        last_step = (folders[0] / "steps").stat().st_mtime
        print(
            f"{kind}: {found['findings'][0]['id']}, {reported - planted:.0f} s after it was "
            f"planted and {reported - last_step:.0f} s after the last step; "
            f"its age was given as {found['stalls'][0]['age_ms'] / 1000:.0f} s",
            flush=True,
        )
        return True


def main(graphtop, minutes, *kinds):
    with ThreadPoolExecutor(len(kinds)) as pool:
        runs = [
            pool.submit(measure, graphtop, 60 * float(minutes), *kind.split("=")) for kind in kinds
        ]
    sys.exit(not all([run.result() for run in runs]))


if __name__ == "__main__":
    main(*sys.argv[1:])
