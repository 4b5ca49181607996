"""What is read from TensorFlow, beyond the verdicts of test_hangs.py."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from support.harness import (
    FIXTURES,
    GRAPHTOP,
    ROOT,
    eventually,
    graphtop,
    ids,
    scenario,
    settle,
    started,
    thread_states,
    why,
)

pytestmark = pytest.mark.wheel


def records(text, kind):
    return [record for record in map(json.loads, text.splitlines()) if record["type"] == kind]


def test_a_cluster_seen_whole_in_part_and_as_its_members_go(python, tmp_path):
    secret = "environment-values-stay-out"
    with scenario(python, "sync_worker_out_of_data", tmp_path, SECRET=secret) as pids:
        saved = {
            role: graphtop("snapshot", "--watch", "1.2", pid).stdout for role, pid in pids.items()
        }
        threads = len(os.listdir(f"/proc/{pids['worker0']}/task"))
        os.kill(pids["worker1"], signal.SIGKILL)
        eventually(lambda: thread_states(pids["worker1"]) <= {"Z"})
        without_worker1 = why("--patience", 2, pids["worker0"])

    assert len(records(saved["worker0"], "thread")) == pytest.approx(threads, abs=3)
    assert len(saved["worker0"]) < 200_000
    assert secret not in saved["worker0"]
    (receive,) = (node for node in records(saved["worker0"], "node") if node["state"] == "running")
    assert receive["key"].startswith("/job:ps/replica:0/task:0/device:CPU:0;")
    assert {"name": "client_terminated", "value": "false"} in receive["attributes"]

    for role, text in saved.items():
        (tmp_path / "parts").mkdir(exist_ok=True)
        (tmp_path / "parts" / role).write_text(text)
    assert why(tmp_path / "parts")["findings"][0]["id"] == "replica-missing"
    # The last step of worker 1 may have left a receive, so the server may await either worker.
    for role, unread in (("worker0", "ps 0"), ("ps", "worker ")):
        alone = why(tmp_path / "parts" / role)
        assert alone["verdict"] == "unknown"
        assert unread in alone["gaps"][0]["why"]
    assert without_worker1["findings"][0]["suspects"] == [{"task": "/job:worker/replica:0/task:1"}]


@pytest.mark.parametrize("allocator", ["", "libtcmalloc_minimal.so.4"])
def test_finished_kernels_are_not_in_flight(python, tmp_path, allocator):
    with scenario(python, "finished_kernels_nearby", tmp_path, LD_PRELOAD=allocator) as pids:
        nodes = records(graphtop("snapshot", "--watch", "0", pids["trainer"]).stdout, "node")
    assert [node["name"] for node in nodes if node["state"] == "running"] == ["starved"]
    assert "after" in [node["name"] for node in nodes if node["state"] == "waiting"]
    assert sum(node["op"] == "QueueDequeueV2" and node["state"] == "done" for node in nodes) == 40


@pytest.mark.sample
def test_garbage_in_the_heap_is_survived(python, tmp_path):
    with scenario(python, "garbage_in_memory", tmp_path) as pids:
        saved = graphtop("snapshot", pids["trainer"]).stdout
    (tmp_path / "saved").write_text(saved)
    # The garbage may leave the step's nodes in doubt, which only the patience settles.
    assert ids(why("--patience", 2, tmp_path / "saved")) == ["resource-not-fed"]
    assert {n["name"] for n in records(saved, "node") if n["state"] == "running"} == {"starved"}


def test_a_c_program_with_no_python(python, tmp_path):
    (package,) = Path(python).parents[1].glob("lib/python3*/site-packages/tensorflow")
    program = tmp_path / "capi_hang"
    libraries = [package / "libtensorflow_cc.so.2", package / "libtensorflow_framework.so.2"]
    flags = [f"-I{package}/include", f"-Wl,-rpath,{package},--allow-shlib-undefined"]
    subprocess.run(["cc", FIXTURES / "capi_hang.c", *libraries, *flags, "-o", program], check=True)
    with started(program) as target:
        settle(target.pid)
        report = why("--watch", 2, target.pid)
        text = graphtop("why", "--watch", "0", target.pid).stdout
    (stall,) = report["stalls"]
    assert stall["entry"] == "tensorflow::DirectSession::Run"
    assert stall["chain"][0]["node"] == "next_request"
    assert stall["chain"][0]["waits_for"]["name"] == "requests"
    assert text.startswith("HUNG for ")
    assert "main  >  DirectSession::Run" in text


def test_list_and_all_find_the_job(python, tmp_path):
    # In a PID namespace of their own, where there is nothing else to attach to.
    script = """
        coproc "$0" "$1"; read -r _ <&"${COPROC[0]}"
        "$2" list --json >"$3/list"; "$2" snapshot --all -o "$3/all"
        "$2" why --json --patience 2 >"$3/why" || true
    """
    isolated = [ROOT / "scripts/private-network", "unshare", "--pid", "--fork", "--mount-proc"]
    job = FIXTURES / "scenarios/peer_never_started.py"
    command = [*isolated, "bash", "-ec", script, python, job, GRAPHTOP, tmp_path]
    subprocess.run(command, check=True, timeout=200)
    listed = json.loads((tmp_path / "list").read_text())["processes"]
    doing = {process["task"]: process["doing"] for process in listed}
    assert doing.pop("/job:worker/replica:0/task:0").startswith("in LocalMaster::CreateSession for")
    assert doing == {"/job:ps/replica:0/task:0": "no step"}
    assert why("--patience", 2, tmp_path / "all")["findings"][0]["id"] == "peer-not-started"
    assert json.loads((tmp_path / "why").read_text())["findings"][0]["id"] == "peer-not-started"
