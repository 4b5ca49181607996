"""on_job.py [JOB COMMAND...]: run COMMAND with FUZZ_PID naming a process of a job that hangs.

Without arguments, list the jobs.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support.harness import FIXTURES, ROOT, eventually, scenario, started, switches  # noqa: E402


def python_of(environment):
    prefix = subprocess.check_output([ROOT / "scripts/environment", environment], text=True)
    return prefix.strip() + "/bin/python"


def main_thread_rests(pid):
    before = switches(pid)
    time.sleep(0.6)
    return switches(pid) == before


@contextlib.contextmanager
def script(folder, environment, *words):
    with started(python_of(environment), *words, cwd=folder) as job:
        eventually(lambda: main_thread_rests(job.pid))
        yield job.pid


@contextlib.contextmanager
def framework(folder, environment, file, case, role):
    with scenario(python_of(environment), file, folder, CASE=case, HANG_LIFETIME="86400") as pids:
        yield pids[role]


WAITS = FIXTURES / "python_waits.py"
CELL = "import queue; print('ready', flush=True); queue.Queue().get()"
JOBS = {
    "pool": (script, "python3.8", WAITS, "pool_worker_killed"),
    "executor": (script, "python3.11", WAITS, "executor_exhausted"),
    "locks": (script, "python3.12", WAITS, "lock_cycle"),
    "coroutine": (script, "python3.14", WAITS, "coroutine_never_woken"),
    "notebook": (script, "jax", "-m", "IPython", "--ipython-dir=.", "-c", CELL),
    "ddp": (framework, "torch", "torch_collectives", "unused_parameter", "rank2"),
    "transfer": (framework, "torch", "torch_transfers", "tags_differ", "rank0"),
    "loader": (framework, "torch", "torch_loaders", "worker_of_a_rank_is_stuck", "rank0"),
    "jax": (framework, "jax", "jax_jobs", "one_process_has_fewer_batches", "rank0"),
    "tensorflow": (framework, "wheel", "sync_worker_out_of_data", "", "ps"),
}

if __name__ == "__main__":
    if len(sys.argv) == 1:
        print("\n".join(JOBS))
        sys.exit()
    start, *words = JOBS[sys.argv[1]]
    with tempfile.TemporaryDirectory() as folder, start(Path(folder), *words) as pid:
        status = subprocess.call(sys.argv[2:], env=dict(os.environ, FUZZ_PID=str(pid)))
    sys.exit(status)
