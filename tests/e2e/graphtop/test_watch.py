"""graphtop watch, on jobs that hang while it looks on. tests/bench/watch.py has the long runs."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time

import pytest
from support.harness import (
    BUILD,
    FIXTURES,
    GRAPHTOP,
    children,
    graphtop,
    ids,
    started,
    why,
)


def job_in(directory, *modes):
    environment = dict(os.environ, BUILT=str(BUILD / "tests"))
    return started(sys.executable, FIXTURES / "watched.py", *modes, cwd=directory, env=environment)


@contextlib.contextmanager
def watching(directory, *words):
    """The watch, once it has given its first verdict."""
    command = GRAPHTOP, "watch", "--json", "--interval=0.25", *words
    with started(*command, cwd=directory) as watch:
        watch.verdicts = [json.loads(watch.greeting)["verdict"]]
        # Otherwise a test would wait for ever for a line that does not come.
        limit = threading.Timer(120, watch.kill)
        limit.start()
        try:
            yield watch
        finally:
            limit.cancel()


def await_verdict(watch, verdict):
    while watch.verdicts[-1] != verdict:
        watch.verdicts.append(json.loads(watch.stdout.readline())["verdict"])


def metrics(path):
    lines = [line.rsplit(" ", 1) for line in path.read_text().splitlines() if line[0] != "#"]
    assert len(dict(lines)) == len(lines)
    return {name.removeprefix("graphtop_"): int(value) for name, value in lines}


def test_a_spin_is_hung_after_the_patience_and_has_its_true_age(tmp_path):
    report = tmp_path / "hang.json"
    with job_in(tmp_path, "spins") as job:
        with watching(tmp_path, "--patience=5", "--report", report, job.pid) as watch:
            assert watch.verdicts == ["healthy"]
            (tmp_path / "hang").touch()
            assert watch.wait(60) == 1
        assert why("--patience=5", job.pid)["verdict"] == "unknown"
    found = json.loads(report.read_text())
    (stall,) = found["stalls"]
    lasted = report.stat().st_mtime - (tmp_path / "hung").stat().st_mtime
    assert (found["verdict"], ids(found)) == ("hung", ["wait-overdue"])
    assert not stall["age_is_lower_bound"] and 5 <= stall["age_ms"] / 1000 <= lasted
    assert stall["python"][0]["function"] == "spins" and found["processes"][0]["stacks"]
    assert why("--patience=5", f"{report}.snapshot")["stalls"] == found["stalls"]


def test_a_deadlock_needs_no_patience_even_if_the_launcher_has_died(tmp_path):
    with job_in(tmp_path, "launches", "deadlocks") as job:
        (worker,) = children(job.pid)
        words = GRAPHTOP, "watch", "--interval=0.25", "--metrics=job.prom", job.pid
        with started(*words, cwd=tmp_path) as watch:
            assert re.fullmatch(r"\d{4}-\S+ HEALTHY: .*\n", watch.greeting)
            job.kill()
            (tmp_path / "hang").touch()
            assert watch.wait(60) == 1
            assert "[python-lock-deadlock]" in watch.stdout.read()
    assert ids(why(tmp_path / f"graphtop-{job.pid}.snapshot")) == ["python-lock-deadlock"]
    values = metrics(tmp_path / "job.prom")
    assert values['verdict{verdict="hung"}'] == values["hangs_total"] == 1
    assert values['verdict{verdict="healthy"}'] == 0 and values["oldest_stall_seconds"] >= 2
    assert values['finding{id="python-lock-deadlock",severity="error"}'] == 1
    assert all(f'pid="{worker}"' in name for name in values if name.startswith("suspect"))


def test_the_command_runs_once_for_each_hang_and_the_job_gets_no_signal(tmp_path):
    command = 'echo "$GRAPHTOP_FINDING $(jq -r .verdict "$GRAPHTOP_REPORT")" >>alarms; exit 3'
    words = "--patience=3", "--report=r.json", "--metrics=job.prom", "--exec", command
    with job_in(tmp_path, "notes_signals") as job, watching(tmp_path, *words, job.pid) as watch:
        for is_last in (False, True):
            (tmp_path / "hang").touch()
            await_verdict(watch, "hung")
            if not is_last:
                (tmp_path / "hang").unlink()
                await_verdict(watch, "healthy")
        assert job.poll() is None
        os.killpg(job.pid, signal.SIGKILL)
        await_verdict(watch, "ended")
        assert watch.wait(60) == 0
    assert (tmp_path / "alarms").read_text() == "wait-overdue hung\n" * 2
    values = metrics(tmp_path / "job.prom")
    assert (values['verdict{verdict="ended"}'], values["hangs_total"]) == (1, 2)


def test_loops_that_sleep_but_get_on_are_no_hang(tmp_path):
    with contextlib.ExitStack() as stack:
        jobs = [
            stack.enter_context(job_in(tmp_path, f"{where}goes_through_a_list"))
            for where in ("", "top_level_", "task_")
        ]
        with watching(tmp_path, "--patience=4.5", *(job.pid for job in jobs)) as watch:
            with pytest.raises(subprocess.TimeoutExpired):
                watch.wait(9)
            stack.close()
            assert watch.wait(60) == 0


def test_time_that_the_job_spent_suspended_with_the_watch_does_not_count(tmp_path):
    (tmp_path / "hang").touch()
    with job_in(tmp_path, "polls") as job:
        with watching(tmp_path, "--patience=5", "--report=r.json", job.pid) as watch:
            watch.send_signal(signal.SIGSTOP)
            job.send_signal(signal.SIGSTOP)
            time.sleep(6)
            resumed = time.time()
            job.send_signal(signal.SIGCONT)
            watch.send_signal(signal.SIGCONT)
            assert watch.wait(60) == 1
    report = tmp_path / "r.json"
    (stall,) = json.loads(report.read_text())["stalls"]
    assert stall["age_is_lower_bound"]
    assert stall["age_ms"] / 1000 <= report.stat().st_mtime - resumed + 0.1


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 2, "name a pid"),
        (["job.snapshot"], 2, "is not a pid"),
        (["--interval=soon", "2147483647"], 2, "takes seconds"),
        (["--metrics=-", "2147483647"], 2, "takes a file"),
        (["2147483647"], 3, "there is no process"),
        (["--report=/nowhere/r", "2147483647"], 3, "cannot save to /nowhere/r"),
    ],
)
def test_what_cannot_work_is_refused_at_once(words, status, message):
    done = graphtop("watch", *words)
    assert (done.returncode, message in done.stderr, done.stdout) == (status, True, "")
