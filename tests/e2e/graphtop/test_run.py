"""`graphtop run` as a wrapper and as a watchdog."""

import json
import os
import re
import signal
import sys
from pathlib import Path

import pytest
from support.harness import EXAMPLE, GRAPHTOP, eventually, graphtop, must, started

# The probe is preloaded, which a sanitized program refuses.
pytestmark = pytest.mark.plain
MODES = pytest.mark.parametrize("mode", [[], ["--timeout", "60"]], ids=["exec", "supervised"])


@MODES
def test_input_output_arguments_and_status_pass_through(mode):
    script = 'cat; echo "$@" >&2; exit 7'
    done = graphtop("run", *mode, "sh", "-c", script, "sh", "--json", "--", "a b", input="hello")
    assert (done.returncode, done.stdout, done.stderr) == (7, "hello", "--json -- a b\n")


@MODES
def test_death_by_a_signal_passes_through(mode):
    assert graphtop("run", *mode, "--", "sh", "-c", "kill -SEGV $$").returncode == -signal.SIGSEGV


@MODES
@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1"])
def test_signals_reach_the_command(mode, name):
    program = (
        f"import signal, os; signal.signal(signal.SIG{name}, lambda *_: os._exit(9))\n"
        "import time; print(flush=True); time.sleep(60)"
    )
    with started(GRAPHTOP, "run", *mode, "--", sys.executable, "-c", program) as wrapper:
        wrapper.send_signal(getattr(signal, f"SIG{name}"))
        assert wrapper.wait(30) == 9


@MODES
def test_a_command_that_cannot_be_run_gives_the_shells_status(mode, tmp_path):
    missing = graphtop("run", *mode, "--", tmp_path / "absent")
    assert (missing.returncode, "absent" in missing.stderr) == (127, True)
    assert graphtop("run", *mode, "--", tmp_path).returncode == 126


def test_other_preloaded_libraries_stay_first():
    done = graphtop("run", "printenv", "LD_PRELOAD", env=dict(os.environ, LD_PRELOAD="libm.so.6"))
    assert done.stdout.startswith("libm.so.6:/")


@MODES
def test_a_program_built_with_asan_starts_and_keeps_its_options(mode, tmp_path):
    source = "int main(int count, char **words) { return (int[1]){ 0 }[count]; }"
    must("cc", "-fsanitize=address", "-xc", "-", "-o", tmp_path / "program", input=source)
    done = graphtop("run", *mode, tmp_path / "program")
    assert (done.returncode, "stack-buffer-overflow" in done.stderr) == (99, True)


def test_mistakes_are_caught_before_the_job_starts(tmp_path):
    assert graphtop("run").returncode == 2
    assert graphtop("run", "--timeout", "soon", "true").returncode == 2
    done = graphtop("run", "--report", tmp_path / "no/report", "echo", "started")
    assert (done.returncode, done.stdout, "no/report" in done.stderr) == (125, "", True)


def test_a_hang_is_diagnosed_and_then_ended(tmp_path):
    report = tmp_path / "report"
    done = graphtop("run", "--timeout", 1, "--report", report, EXAMPLE, "--fault", "uneven-shards")
    pids = json.loads(done.stdout.splitlines()[0].removeprefix("READY "))
    text = report.read_text()
    assert done.returncode == 124
    assert text.startswith("HUNG") and "[replica-missing]" in text and "train_loop" in text
    assert "will not send" in done.stderr
    assert not [pid for pid in pids.values() if Path(f"/proc/{pid}").exists()]


def test_a_job_that_keeps_stepping_outlasts_the_timeout(tmp_path):
    report = tmp_path / "report.json"
    words = ("--timeout", 2, "--report", report, EXAMPLE, "--steps", 80, "--pause-ms", 50)
    assert graphtop("run", *words).returncode == 0
    saved = json.loads(report.read_text())
    assert (saved["verdict"], saved["run"]) == ("healthy", {"timed_out": False, "status": 0})


@pytest.mark.parametrize(
    ("fault", "finding"), [("dead-fetch", "dead-branch-fetched"), ("lost-wakeup", "node-never-ran")]
)
def test_the_evidence_outlives_the_job(fault, finding, tmp_path):
    report = tmp_path / "report"
    assert graphtop("run", "--json", "--report", report, EXAMPLE, "--fault", fault).returncode == 1
    saved = json.loads(report.read_text())
    assert (saved["verdict"], saved["findings"][0]["id"]) == ("error", finding)
    assert re.search(r"after \d{3} good", " ".join(saved["findings"][0]["evidence"]))


def test_a_job_with_no_steps_is_not_called_healthy(tmp_path):
    assert graphtop("run", "--report", tmp_path / "report", "true").returncode == 0
    assert (tmp_path / "report").read_text().startswith("UNKNOWN: no step was seen")


def test_an_orphan_that_ignores_sigterm_is_ended_too():
    script = "(trap '' TERM; setsid sleep 300 & echo $!); exec sleep 300"
    done = graphtop("run", "--timeout", 0.5, "sh", "-c", script)
    assert (done.returncode, "no step had finished for 500 ms" in done.stderr) == (124, True)
    assert not Path(f"/proc/{int(done.stdout)}").exists()


def test_killing_the_watchdog_leaves_the_job_running(public_path):
    variables = dict(os.environ, GRAPHTOP_DIR=str(public_path))
    with started(GRAPHTOP, "run", "--timeout", 60, "sh", "-c", "echo; cat", env=variables) as job:
        job.kill()
        eventually(lambda: job.poll() is not None)
        print("still here", file=job.stdin, flush=True)
        assert job.stdout.readline() == "still here\n"


def test_a_job_whose_launcher_drops_the_environment_is_ended_only_if_it_hangs():
    watchdog = "run", "--timeout", 2, "env", "-i", EXAMPLE
    assert graphtop(*watchdog, "--steps", 160, "--pause-ms", 50).returncode == 0
    done = graphtop(*watchdog, "--fault", "uneven-shards")
    assert (done.returncode, "[replica-missing]" in done.stderr) == (124, True)
