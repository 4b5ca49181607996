"""PyTorch jobs through every interface but `why` on a live job."""

import json
import os

import pytest
from support import lab, large_jobs
from support.harness import (
    FIXTURES,
    GRAPHTOP,
    PID_NAMESPACE,
    ROOT,
    eventually,
    graphtop,
    ids,
    must,
    run,
    scenario,
    started,
    why,
)
from support.terminal import tui
from support.torch_truths import torch_scenario

pytestmark = pytest.mark.torch


def suspects(report):
    return [suspect["task"] for suspect in report["findings"][0]["suspects"]]


def test_a_stuck_loader_in_every_view(python, tmp_path):
    with torch_scenario(python, "worker_of_a_rank_is_stuck", tmp_path) as pids:
        with tui(pids["rank1"], size=(120, 30)) as ui:
            screen = ui.shows("HUNG for", "all_reduce", "rank 0 has not joined", "read_shard")
            assert any(
                "loader worker 1" in row and "TO BLAME" in row for row in screen.splitlines()
            ), screen
            for key, text in zip("235", ("batch 3", "all_reduce", "fit_batch")):
                ui.press(key)
                ui.shows(text)
        assert "all_reduce" in graphtop("why", "--dot", pids["rank1"]).stdout
        assert "Reducer::finalize_backward" in graphtop("stacks", pids["rank1"]).stdout

        (tmp_path / "bt").write_text(run("gdb", "-batch", "-ex", "bt", "-p", pids["rank1"]).stdout)
        assert ids(why(tmp_path / "bt")) == ["backtrace-collective"]


def test_cores_name_the_parameter(python, tmp_path):
    with torch_scenario(python, "unused_parameter", tmp_path) as pids:
        must("gcore", "-o", tmp_path / "core", *pids.values())
    cores = list(tmp_path.glob("core.*"))
    report, alone = why(*cores), why(tmp_path / f"core.{pids['rank0']}")
    for core in cores:
        core.unlink()
    assert (ids(report), suspects(report)) == (["gradient-missing"], ["rank 2"])
    assert "second.weight" in report["summary"]
    assert (alone["verdict"], "rank 1" in alone["summary"]) == ("unknown", True)


def test_many_ranks_are_folded_to_the_odd_one(python, tmp_path):
    with torch_scenario(python, "uneven_batches", tmp_path) as pids:
        must(GRAPHTOP, "snapshot", "-o", tmp_path / "small", *pids.values())
    job = large_jobs.multiply_ranks(tmp_path / "small", tmp_path / "job", 600, like_odd=0)
    report, text = why(job), graphtop("why", job).stdout
    assert (ids(report), suspects(report), report["gaps"]) == (
        ["collective-mismatch"],
        ["rank 17"],
        [],
    )
    assert [len(group["members"]) for group in report["groups"]] == [599, 1]
    assert "ranks 0-16, 18-599" in text
    assert len(text.splitlines()) < 25


def test_list_shows_ranks_and_workers(python, tmp_path):
    job = FIXTURES / "scenarios/torch_loaders.py"
    script = f"sleep 100 | {python} {job} | (read -r _; {GRAPHTOP} list --json; kill -KILL -1)"
    variables = dict(os.environ, CASE="worker_of_a_rank_is_stuck", HANG_LOG_DIR=str(tmp_path))
    done = run(ROOT / "scripts/private-network", *PID_NAMESPACE, "sh", "-c", script, env=variables)
    processes = json.loads(done.stdout)["processes"]
    assert {process["runtime"] for process in processes} == {"pytorch"}
    doing = {process.get("task"): process["doing"] for process in processes}
    assert (len(processes), doing["rank 0"]) == (4, "waits for batch 3")
    assert doing["rank 1"].startswith("in all_reduce ")


LOOPS = """
import sys, time, torch
model, end = torch.nn.Linear(500, 500), time.monotonic() + 25
while time.monotonic() < end:
    {}
"""


@pytest.mark.parametrize(
    ("step", "status"),
    [
        ("model(torch.rand(500)).sum().backward(); time.sleep(0.1)", 0),
        ("model(torch.rand(2000, 500))", 0),
        ("time.sleep(0.1)", 124),
    ],
)
def test_the_watchdog_sees_progress(step, status, python):
    # The timeout also has to cover importing torch on a loaded machine.
    done = graphtop("run", "--timeout", 12, "--", python, "-c", LOOPS.format(step))
    assert done.returncode == status, done.stderr


INFERS = """
import torch
class Model(torch.nn.Module):
    def forward(self, rounds):
        while rounds:
            rounds -= 1
model = Model()
print(flush=True)
while True:
    model({})
    torch.rand({})
"""


@pytest.mark.parametrize(
    ("rounds", "data", "verdict"),
    [(10**6, 10**6, "healthy"), (10**5, 10**7, "healthy"), (-1, 1, "busy")],
)
def test_short_forward_passes_are_told_from_an_endless_one(rounds, data, verdict, python):
    with started(python, "-c", INFERS.format(rounds, data)) as job:
        assert why("--watch", 8, job.pid)["verdict"] == verdict


def test_a_build_whose_layout_is_not_confirmed_gives_stacks_and_a_gap(python, tmp_path):
    with scenario(python, "torch_layouts", tmp_path, CASE="layout_is_unknown") as pids:
        report = why(pids["rank0"])
    assert report["verdict"] == "unknown"
    assert "could not be confirmed" in report["gaps"][0]["why"]
    assert "finish_epoch" in [frame["function"] for frame in report["stalls"][0]["python"]]


def test_ranks_on_three_hosts(python, tmp_path):
    def collect(name):
        cluster.run("graphtop", "collect", "--ssh", "n[1-3]", "-o", tmp_path / name)
        return tmp_path / name

    with lab.booted() as cluster:
        # The first rank knows the store by another name than the others do, as on Kubernetes.
        ranks = [
            cluster.start_role(
                host,
                python,
                "torch_collectives",
                f"rank{rank}",
                {"store": "n1:29500" if rank else "localhost:29500"},
                CASE="uneven_batches",
                GLOO_SOCKET_IFNAME="eth0",
            )
            for rank, host in enumerate(lab.NODES)
        ]
        for rank in ranks:
            assert rank.stdout.readline().startswith("armed")
        first = lab.only_child(ranks[0].pid)
        eventually(lambda: "waits in barrier" in why(first)["summary"])
        report = why(collect("all"))
        assert (ids(report), suspects(report), report["gaps"]) == (
            ["collective-mismatch"],
            ["rank 0"],
            [],
        )
        assert {group["who"] for group in report["groups"]} == {"ranks 1-2", "rank 0 on n1"}

        (tmp_path / "all/n1.jsonl").unlink()
        report = why(tmp_path / "all")
        assert report["verdict"] == "unknown"
        assert "graphtop collect" in report["gaps"][0]["remedy"]
