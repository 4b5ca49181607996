"""When `why` answers from one look, and what a look does not read."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from support.harness import FIXTURES, GRAPHTOP, ROOT, eventually, ids, run, settle, started, why

from graphtop.test_waits import running

TRACED = ["strace", "-f", "-qq", "-e", "trace=openat"]


def count_looks(pid, *options):
    done = run(*TRACED, GRAPHTOP, "why", "--json", *options, pid)
    return json.loads(done.stdout)["verdict"], done.stderr.count(f'"/proc/{pid}/task/{pid}/sched"')


@pytest.mark.plain
def test_a_hang_that_the_kernel_has_recorded_needs_one_look(tmp_path):
    with running(tmp_path, "loader_died") as job:
        settle(job.pid)
        # The time that the look takes is added to the rest that it asks for.
        eventually(lambda: count_looks(job.pid) == ("hung", 1))
        assert count_looks(job.pid, "--watch", 2) == ("hung", 2)


@pytest.mark.plain
@pytest.mark.parametrize(
    ("mode", "verdict"), [("loader_delivers", "healthy"), ("loader_died_amid_signals", "hung")]
)
def test_threads_that_wake_are_watched(mode, verdict, tmp_path):
    with running(tmp_path, mode) as job:
        time.sleep(3)
        seen, looks = count_looks(job.pid)
        assert seen == verdict
        assert looks > 1


def is_asleep(pid):
    return "nanosleep" in Path(f"/proc/{pid}/wchan").read_text()


def test_the_first_look_is_reported_if_the_job_ends_during_the_watch(tmp_path):
    with running(tmp_path, "loader_is_slow") as job:
        command = [GRAPHTOP, "why", "--json", "--watch", "8", str(job.pid)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
            eventually(
                lambda: is_asleep(watcher.pid) and not time.sleep(0.3) and is_asleep(watcher.pid)
            )
            job.kill()
            job.wait()
            report = json.loads(watcher.stdout.read())
    assert report["verdict"] == "unknown"
    assert "consume" in [frame["function"] for frame in report["stalls"][0]["python"]]
    assert "what happened after the first look" in [gap["what"] for gap in report["gaps"]]


def count_mib_read(*command):
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        return int(re.search(r"rchar: (\d+)", Path(f"/proc/{child.pid}/io").read_text())[1]) >> 20


@pytest.mark.parametrize(
    "version", [pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("wheel", "tf1")]
)
def test_pythons_objects_and_forked_loaders_are_not_scanned(version, python):
    variables = dict(os.environ, LARGE_OBJECTS="2000000", LARGE_LOADERS="4")
    command = ROOT / "scripts/private-network", python, FIXTURES / "large_trainer.py"
    with started(*command, env=variables) as job:
        pid = json.loads(job.greeting.removeprefix("READY "))["trainer"]
        heap_mib = (
            int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) >> 10
        )
        assert count_mib_read(GRAPHTOP, "why", "--watch", 0, pid) < heap_mib / 2
        assert ids(why(pid)) == ["resource-not-fed"]


def interrupt(pid):
    run("gdb", "-nx", "-batch", "-p", pid, "-iex", "set auto-solib-add off")


@pytest.mark.plain
def test_a_debugger_that_has_just_left_does_not_cost_a_watch(tmp_path):
    with running(tmp_path, "lock_cycle") as job:

        def is_told_at_once():
            interrupt(job.pid)
            report = why(job.pid)
            assert report["verdict"] == "hung"
            # A watch would have given it an age of two seconds.
            return report["stalls"][0]["age_ms"] < 2000 and report

        assert eventually(is_told_at_once)["stalls"][0]["age_is_lower_bound"]


@pytest.mark.plain
@pytest.mark.parametrize("mode", ["loader_delivers", "loader_is_slow", "loader_computes"])
def test_a_debugger_that_has_just_left_causes_no_false_alarm(mode, tmp_path):
    with running(tmp_path, mode) as job:
        interrupt(job.pid)
        assert why(job.pid)["verdict"] != "hung"
