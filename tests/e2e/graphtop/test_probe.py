"""The probe in real, unmodified TensorFlow."""

import json
import subprocess

import pytest
from support.harness import BUILD, FIXTURES, GRAPHTOP, ROOT, graphtop, records, scenario, why
from support.truths import TRUTHS

from graphtop.test_hangs import check, patience_for

BOTH = pytest.mark.parametrize(
    "_", [pytest.param(mark, marks=getattr(pytest.mark, mark)) for mark in ("wheel", "tf1")]
)
NO_TRACING = BUILD / "tests/no_tracing"


def probed(python, name, logs):
    return scenario(python, name, logs, wrapper=(NO_TRACING, GRAPHTOP, "run", "--"))


def why_without_ptrace(*words):
    command = [NO_TRACING, GRAPHTOP, "why", "--json", "--socket-only", *map(str, words)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)


def run_case(python, case, *wrapper):
    command = [ROOT / "scripts/private-network", *wrapper, python, FIXTURES / "probed.py", case]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=200)


def report_of(python, case, directory):
    done = run_case(python, case, GRAPHTOP, "run", "--report", directory / "report.json")
    return done, json.loads((directory / "report.json").read_text())


# What the socket alone makes of each: some causes need a stack to be told in under a minute.
BY_SOCKET = {
    "sync_worker_out_of_data": "hung replica-missing",
    "mutex_lock_order": "hung lock-cycle",
    "peer_never_started": "hung peer-not-started",
    "fork_after_init": "hung fork-after-start",
    "slow_feeder": "unknown",
    "healthy_sync_training": "healthy",
    "function_queue_starved": "unknown",
    "healthy_keras": "healthy",
}


def scenarios():
    for name in BY_SOCKET:
        yield pytest.param(name, id=f"wheel-{name}", marks=pytest.mark.wheel)
    for name in "sync_worker_out_of_data", "mutex_lock_order":
        yield pytest.param(name, id=f"tf1-{name}", marks=pytest.mark.tf1)


@pytest.mark.parametrize("name", scenarios())
def test_scenario(name, python, tmp_path):
    truth = TRUTHS[name]
    with probed(python, name, tmp_path) as pids:
        first = pids[truth.stuck[0].role] if truth.stuck else next(iter(pids.values()))
        words = *patience_for(truth), first
        report, by_socket = why(*words), why_without_ptrace(*words)
    check(report, truth, pids)
    assert ["attach", "socket"] in [process["sources"] for process in report["processes"]]
    said = [by_socket["verdict"], *(finding["id"] for finding in by_socket["findings"])]
    assert said == BY_SOCKET[name].split(), by_socket
    if by_socket["verdict"] == "hung":
        assert by_socket["findings"][0]["suspects"] == report["findings"][0]["suspects"]


@BOTH
def test_history_exposes_a_loop_that_used_to_end(_, python, tmp_path):
    with probed(python, "loop_stops_ending", tmp_path) as pids:
        text = graphtop("why", pids["trainer"]).stdout
        report = why_without_ptrace(pids["trainer"])
        assert len(records(pids["trainer"], "history")) >= 50
    assert text.startswith("BUSY") and "times its usual" in text and "gone round" in text
    assert (report["verdict"], report["findings"][0]["id"]) == ("busy", "loop-not-ending")
    assert report["stalls"][0]["age_ms"] > 10 * report["stalls"][0]["usual_ms"]


@BOTH
@pytest.mark.parametrize(
    ("case", "finding", "node", "says"),
    [
        ("dead_fetch", "dead-branch-fetched", "gate", "run 20 of its graph, after 19 good"),
        ("dead_fetch_across_devices", "dead-branch-fetched", "gate", "warming_up (Less)"),
        ("dead_fetch_through_a_server", "dead-branch-fetched", "gate", "gate > squared"),
        ("kernel_fails", "kernel-failed", "lookup", "is not in [0, 5)"),
        ("kernel_is_missing", "kernel-missing", "odd_one", "OpKernel"),
    ],
)
def test_the_cause_of_a_fatal_error_is_in_the_report(
    _, case, finding, node, says, python, tmp_path
):
    done, report = report_of(python, case, tmp_path)
    (found,) = report["findings"]
    assert (done.returncode, report["verdict"], report["gaps"]) == (1, "error", [])
    assert (found["id"], found["nodes"][0]) == (finding, node)
    assert says in " ".join(found["evidence"])


@BOTH
def test_errors_that_were_caught_and_untaken_branches_are_not_blamed(_, python, tmp_path):
    done, report = report_of(python, "catches_errors_and_then_crashes", tmp_path)
    assert (done.returncode, report["verdict"], report["findings"]) == (3, "unknown", [])


@BOTH
def test_seeded_training_gives_the_same_losses(_, python, tmp_path):
    done, report = report_of(python, "train", tmp_path)
    assert (report["verdict"], report["gaps"]) == ("healthy", [])
    assert done.stdout.endswith("True\n")
    assert done.stdout == run_case(python, "train").stdout


@BOTH
def test_graphs_that_are_dropped_give_their_slots_back(_, python):
    assert int(run_case(python, "churn", GRAPHTOP, "run").stdout) <= 12  # the history fills up
