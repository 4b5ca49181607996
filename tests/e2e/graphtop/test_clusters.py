"""collect through real ClusterShell, sshd and Slurm, on the hosts of lab.py."""

import itertools
import json
import os
import signal

import pytest
from support import lab
from support.harness import EXAMPLE, EXIT_OF_VERDICT, eventually, graphtop, started, why

WORKER_1 = "/job:worker/replica:0/task:1"


@pytest.fixture
def cluster():
    with lab.booted() as booted:
        yield booted


@pytest.fixture
def slow(tmp_path):
    """A graphtop that never answers."""
    (tmp_path / "slow").write_text("#!/bin/sh\nexec sleep 600\n")
    (tmp_path / "slow").chmod(0o755)
    return tmp_path / "slow"


def collect(cluster, directory, *words):
    done = cluster.run("graphtop", "collect", "--json", "-o", directory, *words)
    assert done.stdout, done.stderr
    return done.returncode, {host["name"]: host for host in json.loads(done.stdout)["hosts"]}


def groups(report):
    return {group["who"]: group["doing"] for group in report["groups"]}


@pytest.mark.wheel
def test_tensorflow_on_three_hosts(cluster, python, tmp_path):
    hosts = {"ps": "n1", "worker0": "n2", "worker1": "n3"}
    addresses = {"ps": "n1:2222", "worker0": "10.9.0.2:2222", "worker1": "n3:2222"}
    roles = {
        role: cluster.start_role(host, python, "sync_worker_out_of_data", role, addresses)
        for role, host in hosts.items()
    }
    for process in roles.values():
        assert any(line.startswith("armed") for line in process.stdout)
    pids = {role: lab.only_child(process.pid) for role, process in roles.items()}
    # Not settle(): gRPC's timers may keep waking its threads.
    eventually(lambda: why(pids["worker0"])["verdict"] in ("hung", "unknown"))

    status, answers = collect(cluster, tmp_path / "all", "--ssh", "n[1-3]")
    assert (status, [host["processes"] for host in answers.values()]) == (0, [1, 1, 1])
    report = why(tmp_path / "all")
    assert (report["verdict"], report["gaps"]) == ("hung", [])
    assert [finding["id"] for finding in report["findings"]] == ["replica-missing"]
    assert [suspect["task"] for suspect in report["findings"][0]["suspects"]] == [WORKER_1]
    assert [link["host"] for link in report["stalls"][0]["chain"]] == ["n2", "n1", "n1"]
    assert groups(report)["worker 1 on n3"] == "is idle in server.join()"

    # Whether worker 1 will send its gradient can no longer be told.
    with cluster.cut_off("n3"):
        status, answers = collect(cluster, tmp_path / "cut", "--ssh", "n[1-3]", "--watch", "1")
    assert (status, [host.get("processes") for host in answers.values()]) == (4, [1, 1, None])
    assert "connect to host n3" in answers["n3"]["error"]
    report = why(tmp_path / "cut")
    assert report["verdict"] == "unknown"
    assert "waits for worker 1, whose host n3 could not be read" in report["summary"]
    assert report["gaps"][0]["what"] == "host n3"
    assert groups(report)["worker 1 on n3"] == "is out of reach"

    os.kill(pids["worker1"], signal.SIGKILL)
    roles["worker1"].wait()
    status, answers = collect(cluster, tmp_path / "dead", "--ssh", "n[1-3]", "--watch", "1")
    assert (status, answers["n3"]["processes"]) == (0, 0)
    cause = why("--patience", 1, tmp_path / "dead")["findings"][0]
    assert (cause["id"], cause["suspects"]) == ("replica-missing", [{"task": WORKER_1}])
    assert cause["evidence"][1:] == ["Nothing listens at n3:2222, the address of worker 1."]


@pytest.mark.plain
def test_ssh_says_why_a_host_gave_nothing_and_runs_no_text_as_a_command(cluster, slow, tmp_path):
    remote = f"graphtop; touch {tmp_path}/ran"
    words = "collect", "--ssh", "n[1-2],unlisted", "--remote", remote, "-o", tmp_path / "out"
    done = cluster.run("graphtop", *words)
    assert done.returncode == 3
    assert "0 of 3 hosts answered" in done.stdout
    assert "hosts n1 and n2: it gave no snapshot (clush exited with exit code 127)" in done.stdout
    assert "install graphtop there" in done.stdout
    assert "Could not resolve hostname unlisted" in done.stdout
    assert not (tmp_path / "ran").exists()
    assert graphtop("why", tmp_path / "out").returncode == EXIT_OF_VERDICT["unknown"]

    words = "--ssh", "n1", "--remote", slow, "--watch", "0", "--timeout", "3"
    assert "deadline" in collect(cluster, tmp_path / "late", *words)[1]["n1"]["error"]


@pytest.mark.plain
def test_a_job_that_fills_its_slurm_node(cluster, slow, tmp_path):
    def steps():
        return cluster.run("squeue", "--noheader", "--steps", "--format=%j").stdout.split()

    cluster.start_slurm()
    with started(*cluster.on("login"), "srun", EXAMPLE, "--fault", "uneven-shards") as job:
        assert job.greeting.startswith("READY")
        number = cluster.run("squeue", "--noheader", "--format=%A").stdout.strip()

        attempts = itertools.count()

        def is_hung():
            directory = tmp_path / str(next(attempts))
            status, answers = collect(cluster, directory, "--slurm", number)
            assert (status, list(answers)) == (0, ["n1"]), answers
            return (report := why(directory))["verdict"] == "hung" and report

        cause = eventually(is_hung)["findings"][0]
        assert (cause["id"], cause["suspects"][0]["task"]) == ("replica-missing", WORKER_1)

        # At the deadline our step goes, and the job's stays.
        words = "--slurm", number, "--remote", slow, "--watch", "0", "--timeout", "3"
        assert "deadline" in collect(cluster, tmp_path / "late", *words)[1]["n1"]["error"]
        eventually(lambda: steps() == ["graphtop-example"])

    done = cluster.run("graphtop", "collect", "--slurm", "999", "-o", tmp_path / "none")
    assert (done.returncode, "999" in done.stderr) == (3, True)
    assert not (tmp_path / "none").exists()
