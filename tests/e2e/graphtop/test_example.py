"""Each fault of the reference executor, by every way of reading it."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from support.harness import BUILD, as_nobody, ask, eventually, example, graphtop, started, why

FAULTS = {
    "uneven-shards": ("hung", "replica-missing", "gradients/take"),
    "lock-cycle": ("hung", "lock-cycle", "second/lock"),
    "dead-fetch": ("error", "dead-branch-fetched", "warmup/switch"),
    "lost-wakeup": ("error", "node-never-ran", "loss/mean"),
    "missing-kernel": ("error", "kernel-missing", "residuals"),
}


def essence(report):
    (finding,) = report["findings"]
    return report["verdict"], finding["id"], finding["nodes"][0]


def sources(report):
    return {" ".join(process["sources"]) for process in report["processes"] if "task" in process}


def save_cores(pids, directory):
    command = ["gcore", "-o", directory / "core", *map(str, pids)]
    subprocess.run(command, check=True, capture_output=True)
    return list(directory.glob("core.*"))


@pytest.mark.parametrize("fault", FAULTS)
def test_all_sources_agree(fault, tmp_path):
    streams = tmp_path / "streams.jsonl"
    with example("--fault", fault, "--retry") as pids:
        eventually(lambda: why("--socket-only", "--watch", 0, pids["ps"])["findings"])
        live, by_socket = why(pids["worker0"]), why("--socket-only", pids["worker1"])
        answers = [record for pid in pids.values() for record in ask(pid)]
        streams.write_text("".join(json.dumps(record) + "\n" for record in answers))
        assert graphtop("snapshot", "-o", tmp_path / "saved", *pids.values()).returncode == 0
    assert (sources(live), sources(by_socket)) == ({"attach socket"}, {"socket"})
    for report in live, by_socket, why(streams), why(tmp_path / "saved"):
        assert essence(report) == FAULTS[fault]


@pytest.mark.plain
@pytest.mark.parametrize("fault", ["uneven-shards", "dead-fetch"])
def test_cores_give_the_same_answer(fault, tmp_path):
    with example("--fault", fault, "--retry", GRAPHTOP_SLOTS_MB="1") as pids:
        eventually(lambda: why("--socket-only", "--watch", 0, pids["ps"])["findings"])
        assert why(pids["ps"])["findings"]
        cores = save_cores(pids.values(), tmp_path)
    assert essence(why(*cores)) == FAULTS[fault]
    os.truncate(cores[0], 4000)
    done = graphtop("why", cores[0])
    assert (done.returncode, str(cores[0]) in done.stderr) == (3, True)


def test_a_healthy_job_is_healthy():
    with example("--steps", 10**9, "--pause-ms", 5) as pids:
        for report in why(pids["ps"]), why("--socket-only", pids["ps"]):
            assert (report["verdict"], report["findings"]) == ("healthy", [])
        assert why(pids["ps"])["processes"][0]["runtime"] == "graphtop executor"


def test_a_stopped_server_is_read_from_memory_and_blamed():
    with example("--steps", 10**9) as pids:
        eventually(lambda: why("--socket-only", pids["ps"])["verdict"] == "healthy")
        os.kill(pids["ps"], signal.SIGSTOP)
        reports = why(pids["worker0"]), why("--socket-only", pids["worker0"])
    for report in reports:
        assert report["findings"][0]["id"] == "peer-stopped"
        assert report["findings"][0]["suspects"][0]["pid"] == pids["ps"]
    assert "/job:ps/replica:0/task:0" in [
        process.get("task") for process in reports[0]["processes"]
    ]


@pytest.mark.plain
def test_an_ordinary_user_without_ptrace_gets_the_diagnosis(public_path):
    for part in "bin", "lib":
        shutil.copytree(BUILD / part, public_path / part)
    shutil.copy(BUILD / "tests/no_tracing", public_path)
    confined = [*as_nobody(), public_path / "no_tracing"]
    variables = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": str(public_path / "lib")}

    (public_path / "closed").touch(mode=0)

    def run(*words, may_read_memory=False):
        # Yama refuses to open these files, and the test machine may have no Yama.
        closed = [] if may_read_memory else [f"/proc/{pid}/mem" for pid in pids.values()]
        script = "".join(f"mount --bind {public_path}/closed {path}; " for path in closed)
        yama = ["unshare", "--mount", "sh", "-ec", script + 'exec "$@"', "sh"]
        command = [*yama, *confined, public_path / "bin/graphtop", *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, env=variables)

    command = (*confined, public_path / "bin/graphtop-example", "--fault", "uneven-shards")
    with started(*command, env=variables) as job:
        pids = json.loads(job.greeting.removeprefix("READY "))
        assert run("stacks", pids["worker0"]).returncode == 3
        eventually(lambda: run("why", "--socket-only", pids["worker0"]).returncode == 1)
        asked, fallen_back = (
            json.loads(run("why", "--json", *words, pids["worker0"]).stdout)
            for words in (["--socket-only"], [])
        )
        unstopped = json.loads(run("why", "--json", pids["worker0"], may_read_memory=True).stdout)
    assert (essence(unstopped), sources(unstopped)) == (FAULTS["uneven-shards"], {"attach socket"})
    assert essence(asked) == essence(fallen_back) == FAULTS["uneven-shards"]
    assert asked["findings"][0]["suspects"][0]["pid"] == pids["worker1"]
    assert (asked["gaps"], "stacks" in fallen_back["gaps"][0]["what"]) == ([], True)
