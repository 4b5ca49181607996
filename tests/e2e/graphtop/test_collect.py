"""What collect makes of hosts that misbehave, through stand-ins for kubectl and Slurm."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from support.harness import FIXTURES, GRAPHTOP, eventually, graphtop, why

GOLDEN = FIXTURES / "snapshots/format-1.jsonl"


@pytest.fixture
def pods(tmp_path):
    (tmp_path / "kubectl").symlink_to(FIXTURES / "kubectl")
    return lambda *names: dict(
        os.environ,
        PATH=f"{tmp_path}:/usr/bin:/bin",
        KUBE_LOG=str(tmp_path / "log"),
        KUBE_PODS=" ".join(names),
        KUBE_SNAPSHOT=str(GOLDEN),
    )


def has_ended(pid_file):
    stat = Path(f"/proc/{pid_file.read_text().strip()}/stat")
    try:
        return stat.read_text().split()[2] == "Z"
    except OSError:
        return True


def test_words_reach_kubectl_as_they_are(pods, tmp_path):
    selector = "app in (a, b),x=$(id);'"
    words = "--kube", selector, "--namespace", "ml", "--container", "a b", "--watch", "0.5"
    done = graphtop("collect", *words, "-o", tmp_path / "out", env=pods("good"))
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("1 of 1 host answered, with 3 processes.")
    assert (tmp_path / "log").read_text().splitlines() == [
        "[get][pods][--output=name][--field-selector=status.phase!=Succeeded,status.phase!=Failed]"
        f"[--selector={selector}][--namespace=ml]",
        "[exec][--namespace=ml][--container=a b][good][--]"
        "[graphtop][snapshot][--all][--allow-empty][--watch=0.500]",
    ]
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == [GOLDEN.read_text()]
    assert (tmp_path / "out/good.jsonl").stat().st_mode & 0o777 == 0o600


def test_pods_that_have_ended_are_no_gap_but_a_pending_one_is(pods, tmp_path):
    def collect(*names):
        words = "--kube", "a=b", "--json", "-o", tmp_path / names[-1]
        done = graphtop("collect", *words, env=pods(*names))
        return done.returncode, [gap["what"] for gap in json.loads(done.stdout)["gaps"]]

    assert collect("good", "Failed", "Succeeded") == (0, [])
    assert collect("good", "Failed", "Pending") == (4, ["host Pending"])
    done = graphtop("collect", "--kube", "a=b", "-o", tmp_path / "none", env=pods("Failed"))
    assert (done.returncode, "no such pod is running" in done.stderr) == (3, True)


@pytest.mark.parametrize(
    ("version", "sharing"),
    [
        ("slurm 19.05.5", ["--mem=0", "--gres=none"]),
        ("slurm 20.02.7", ["--mem=0", "--gres=none"]),
        ("slurm 20.11.4", ["--overlap", "--mem=0", "--gres=none"]),
        ("slurm-wlm 21.08.5", ["--overlap", "--mem=0", "--gres=none"]),
        ("slurm-wlm 22.05.8", ["--overlap"]),
        ("slurm 24.11.0", ["--overlap"]),
        ("a site's wrapper", ["--overlap"]),
    ],
)
def test_the_step_shares_what_each_slurm_needs(version, sharing, pods, tmp_path):
    srun = f'[ "$1" != --version ] || exec echo "{version}"; echo "$@" >"$KUBE_LOG"; cat {GOLDEN}'
    for name, script in ("squeue", "echo 7 n1"), ("scontrol", "echo n1"), ("srun", srun):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    assert graphtop("collect", "--slurm", "7", "-o", tmp_path / "out", env=pods()).returncode == 0
    assert (tmp_path / "log").read_text().partition("--nodes")[0].split() == sharing


def test_pods_without_graphtop_share_a_gap_that_keeps_the_cause(pods, tmp_path):
    words = "--kube", "a=b", "--json", "-o", tmp_path / "out"
    (gap,) = json.loads(graphtop("collect", *words, env=pods("bare1", "bare2")).stdout)["gaps"]
    assert gap["why"].endswith("no such file or directory") and "--remote" in gap["remedy"]


def test_each_bad_host_is_a_gap_and_spoils_no_other(pods, tmp_path):
    environment = pods("good", "chatty", "cut", "holed", "down", "silent")
    words = "--kube", "a=b", "--json", "--watch", "0", "--timeout", "3", "-o", tmp_path / "out"
    done = graphtop("collect", *words, env=environment)
    hosts = {host["name"]: host for host in json.loads(done.stdout)["hosts"]}
    assert done.returncode == 4
    assert "of 6 hosts done" in done.stderr
    assert hosts["good"]["processes"] == hosts["chatty"]["processes"] == 3
    causes = {"cut": "cut short", "holed": "records", "down": "not running", "silent": "deadline"}
    assert [name for name, cause in causes.items() if cause not in hosts[name]["error"]] == []
    assert has_ended(tmp_path / "log.silent")

    report = why(tmp_path / "out")
    assert report["verdict"] == "hung"
    assert {gap["what"] for gap in report["gaps"]} == {f"host {name}" for name in causes}
    assert "\033" not in graphtop("why", tmp_path / "out").stdout


@pytest.mark.parametrize(
    ("number", "gaps"),
    [(signal.SIGINT, ["host silent1", "host silent2"]), (signal.SIGKILL, ["host (the rest)"])],
)
def test_a_collection_that_is_ended_does_not_pass_for_whole(number, gaps, pods, tmp_path):
    command = GRAPHTOP, "collect", "--kube", "a=b", "--fanout", "1", "-o", tmp_path / "out"
    with subprocess.Popen(command, env=pods("good", "silent1", "silent2")) as collector:
        pid_file = tmp_path / "log.silent1"
        eventually(lambda: pid_file.exists() and pid_file.read_text())
        collector.send_signal(number)
    eventually(lambda: has_ended(pid_file))
    assert not (tmp_path / "log.silent2").exists()
    report = why(tmp_path / "out")
    assert (len(report["processes"]), [gap["what"] for gap in report["gaps"]]) == (3, gaps)


@pytest.mark.parametrize(
    ("words", "names", "status", "message"),
    [
        ([], [], 2, "one of --ssh"),
        (["--kube", "a", "--slurm", "1"], [], 2, "one of --ssh"),
        (["--ssh", "@a;id"], [], 2, "is not a node set"),
        (["--ssh=-oProxyCommand"], [], 2, "is not a node set"),
        (["--slurm", "1 2"], [], 2, "is not a Slurm job id"),
        (["--kube", ""], [], 2, "is not a label selector"),
        (["--kube", "a", "--timeout", "2"], [], 2, "more seconds than --watch"),
        (["--kube", "a"], [], 3, "selects no host"),
        (["--kube", "a"], ["good", "../up"], 3, '"../up", which is not a host name'),
        (["--kube", "a"], ["--stdin"], 3, "not a host name"),
    ],
)
def test_refusals_leave_nothing(words, names, status, message, pods, tmp_path):
    done = graphtop("collect", *words, "-o", tmp_path / "out", env=pods(*names))
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_used_directory_and_a_missing_transport_are_named(pods, tmp_path):
    done = graphtop("collect", "--kube", "a", "-o", tmp_path, env=pods("good"))
    assert (done.returncode, "is not empty" in done.stderr) == (3, True)
    done = graphtop("collect", "--slurm", "1", "-o", tmp_path / "out", env={"PATH": str(tmp_path)})
    assert (done.returncode, "srun is not on PATH" in done.stderr) == (3, True)
