"""Waits in Python and in the kernel, each beside a healthy twin, and the launchers above them."""

import contextlib
import json
import time

import pytest
from support.harness import (
    FIXTURES,
    GRAPHTOP,
    PID_NAMESPACE,
    children,
    graphtop,
    ids,
    run,
    started,
    why,
)

from graphtop.test_python import PYTHONS

SCRIPT = FIXTURES / "python_waits.py"

# The verdict and its finding, a function on the stalled stack, and words of the report.
CASES = {
    "loader_died": ("hung queue-not-fed", "consume", "queue batches"),
    "loader_died_amid_signals": ("hung queue-not-fed", "consume", "queue batches"),
    "loader_computes": ("busy", "consume", "computes in compute"),
    "loader_is_slow": ("unknown", "consume", "produce"),
    "loader_sleeps_for_minutes": ("unknown", "consume", "produce"),
    "loader_delivers": ("healthy", None, "finishing"),
    "simple_queue_unfed": ("hung queue-not-fed", "consume", "queue batches"),
    "consumer_died": ("hung queue-not-drained", "consumer_died", "room in queue batches"),
    "task_never_done": ("hung queue-not-drained", "task_never_done", "queue tasks"),
    "loader_process_killed": ("hung queue-not-fed", "consume", "SIGKILL"),
    "loader_process_computes": ("busy", "consume", "computes in compute"),
    "join_before_drain": ("hung wait-cycle", "join_before_drain", "pipe"),
    "lock_cycle": ("hung python-lock-deadlock", "take_both", "closes the cycle"),
    "rlock_cycle": ("hung python-lock-deadlock", "take_both", "closes the cycle"),
    "process_lock_cycle": ("hung python-lock-deadlock", "take_both", "closes the cycle"),
    "lock_taken_twice": ("hung python-lock-deadlock", "lock_taken_twice", "lock"),
    "rlock_owner_ended": ("hung lock-owner-gone", "rlock_owner_ended", "lock"),
    "lock_holder_computes": ("busy", "lock_holder_computes", "computes in compute"),
    "event_never_set": ("hung wait-cannot-end", "event_never_set", "event loaded"),
    "event_set_by_a_signal": ("idle", "event_set_by_a_signal", "a signal"),
    "barrier_short_of_one": ("hung wait-cannot-end", "barrier_short_of_one", "barrier"),
    "executor_exhausted": ("hung thread-pool-exhausted", "executor_exhausted", "outer"),
    "executor_computes": ("busy", "executor_computes", "computes in compute"),
    "process_executor_computes": ("busy", "process_executor_computes", "computes in compute"),
    "pool_worker_killed": ("hung pool-task-lost", "pool_worker_killed", "no worker has"),
    "pool_computes": ("busy", "pool_computes", "computes in compute"),
    "spawned_pool_computes": ("busy", "spawned_pool_computes", "computes in compute"),
    "exit_joins_a_thread": ("hung exit-blocked", "_shutdown", "consumer_died"),
    "exit_joins_a_thread_that_computes": ("busy", "_shutdown", "computes in compute"),
    "file_lock_cycle": ("hung lock-cycle", "lock_files", "tokens.lock"),
    "file_lock_holder_computes": ("busy", "file_lock_holder_computes", "cache.lock"),
    "opens_a_fifo": ("unknown", "opens_a_fifo", "shard-1"),
    "server_is_slow": ("unknown", "ask", "127.0.0.1:"),
    "server_computes": ("busy", "ask", "computes in compute"),
    "server_waits_for_the_client": ("hung wait-cycle", "ask", "127.0.0.1:"),
    "server_trickles": ("busy", "ask", "moves data"),
    "coroutine_never_woken": ("hung event-loop-stuck", "coroutine_never_woken", "await_nothing"),
    "coroutine_serves": ("idle", "coroutine_serves", "listens"),
    "serves_http": ("idle", "serves_http", "listens"),
    "polls_for_a_file": ("unknown", "polls_for_a_file", "--patience"),
    "library_polls_for_a_lock": ("unknown", "library_polls_for_a_lock", "sleeps in a loop"),
    "manager_queue_unfed": ("unknown", "consume", "consume  python_waits.py"),
    "sleeps": ("idle", "sleeps", "sleeps"),
}
# These rest on the layout of the interpreter's objects, frames or instructions.
FOR_EVERY_VERSION = (
    "loader_is_slow",
    "simple_queue_unfed",
    "lock_cycle",
    "rlock_owner_ended",
    "event_set_by_a_signal",
    "executor_exhausted",
    "pool_worker_killed",
    "coroutine_never_woken",
    "sleeps",
)


@contextlib.contextmanager
def running(directory, *modes, interpreter=PYTHONS[0], wrapper=()):
    with started(*wrapper, interpreter, SCRIPT, *modes, cwd=directory) as job:
        time.sleep(0.7)
        yield job


def outcome(report):
    return " ".join([report["verdict"], *ids(report)])


def cases():
    for mode in CASES:
        for interpreter in PYTHONS if mode in FOR_EVERY_VERSION else PYTHONS[:1]:
            yield mode, interpreter


@pytest.mark.parametrize(("mode", "interpreter"), cases())
def test_wait(mode, interpreter, tmp_path):
    expected, function, words = CASES[mode]
    saved = tmp_path / "job.jsonl"
    with running(tmp_path, mode, interpreter=interpreter) as job:
        assert graphtop("snapshot", "--job", "--watch", 1.2, "-o", saved, job.pid).returncode == 0
    report, text = why(saved), graphtop("why", saved).stdout
    assert (outcome(report), words in text) == (expected, True), text
    if function:
        assert function in [frame["function"] for frame in report["stalls"][0]["python"]], text
    impatient = why("--patience", 1, saved)
    assert outcome(impatient) == ("hung wait-overdue" if expected == "unknown" else expected)


@pytest.mark.parametrize("mode", ["loader_died", "loader_computes", "serves_http"])
@pytest.mark.parametrize(
    "launcher", ["launches", "launches_and_polls", "launches_and_relays", "shell"]
)
def test_a_launcher_has_the_verdict_of_its_job(launcher, mode, tmp_path):
    wrapper = ("sh", "-c", '"$@" | cat', "sh") if launcher == "shell" else ()
    with running(tmp_path, *[launcher][: not wrapper], mode, wrapper=wrapper) as job:
        report, worker = why("--watch", 1.2, job.pid), children(job.pid)[0]
    assert outcome(report) == CASES[mode][0]
    assert report["stalls"][0]["pid"] == worker


def test_the_whole_family_is_found_from_a_loader(tmp_path):
    with running(tmp_path, "launches", "pool_worker_killed") as job:
        (trainer,) = children(job.pid)
        family = {job.pid, trainer, *children(trainer)}
        report = why("--watch", 1.2, children(trainer)[0])
    assert {process["pid"] for process in report["processes"]} == family
    assert (outcome(report), report["stalls"][0]["pid"]) == ("hung pool-task-lost", trainer)


def test_an_undecided_wait_says_who_could_end_it_and_when_it_counts_as_hung(tmp_path):
    with running(tmp_path, "loader_is_slow") as job:
        (stall,) = why("--watch", 1.2, "--patience", 100, job.pid)["stalls"]
    assert stall["chain"][0]["waits_for"]["object"] == "empty_queue"
    assert stall["chain"][0]["waits_for"]["variable"] == "batches"
    assert "produce" in stall["could_end"][0]
    assert stall["age_ms"] + stall["hung_in_ms"] in (99_999, 100_000)


@pytest.mark.parametrize(("jobs", "status"), [(0, 3), (1, 1), (2, 2)])
def test_with_no_target_the_only_job_is_taken_and_several_are_listed(jobs, status):
    start = 'read -r _ < <(setsid "$0" "$1" launches pool_worker_killed); '
    script = start * jobs + 'sleep 1; "$2" why --json --watch 1.2'
    done = run(*PID_NAMESPACE, "bash", "-c", script, PYTHONS[0], SCRIPT, GRAPHTOP)
    assert done.returncode == status, done.stderr
    if jobs == 1:
        assert outcome(json.loads(done.stdout)) == "hung pool-task-lost"
    else:
        assert "name" in done.stderr and "pid" in done.stderr
        assert len(json.loads(done.stdout)["processes"] if jobs else done.stdout) == jobs


def test_a_sleep_is_measured_by_the_clock_of_its_time_namespace(tmp_path):
    shifted = ["unshare", "--map-root-user", "--time", "--fork", "--monotonic=100000"]
    with running(tmp_path, "loader_is_slow", wrapper=shifted) as job:
        assert outcome(why(*children(job.pid))) == "unknown"
