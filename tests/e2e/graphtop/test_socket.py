"""The runtime's socket under rude clients, and the library in rude hosts."""

import contextlib
import json
import os
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from support.harness import (
    BUILD,
    ROOT,
    as_nobody,
    ask,
    eventually,
    example,
    graphtop,
    native,
    needs_glibc,
    records,
    socket_of,
    started,
    thread_states,
    why,
)


def host(mode, **variables):
    return started(BUILD / "tests/host", mode, env=dict(os.environ, **variables))


def node_names(pid):
    return [node["name"] for node in records(pid, "node")]


def connect(pid):
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(30)
    client.connect(str(socket_of(pid)))
    return client


def test_the_manuals_socat_and_jq_lines_work():
    manual = (ROOT / "docs/protocol.md").read_text()
    script = manual.split("```sh\n")[1].split("```")[0]
    with example("--fault", "uneven-shards") as pids:
        eventually(lambda: why("--socket-only", pids["ps"])["verdict"] == "hung")
        variables = dict(os.environ, PID=str(pids["ps"]))
        done = subprocess.run(
            ["bash", "-ec", script], env=variables, capture_output=True, text=True
        )
    assert "token/take" in done.stdout, done.stderr


def test_idle_graphs_and_their_timings_are_sent_on_request():
    with example("--steps", 10**9, "--pause-ms", 20) as pids:
        eventually(lambda: len(records(pids["worker1"], "history")) > 3)
        assert not records(pids["worker1"], "graph")
        answer = ask(pids["worker1"], b"graphs 1\r\n")
    assert [record["label"] for record in answer if record["type"] == "graph"] == ["train"]
    assert any(record.get("name") == "loss/mean" and record["usual_ns"] for record in answer)


@pytest.mark.parametrize("request_", [b"snapshot 2\n", b"\n", b"\0\xff" * 32, b"x" * 64])
def test_garbage_gets_an_error_that_lists_what_is_served(request_):
    with host("plain") as target:
        (answer,) = ask(target.pid, request_)
        assert (answer["type"], answer["majors"]) == ("error", [1])
        assert node_names(target.pid) == ["plain"]


def test_silent_clients_are_dropped_while_the_job_goes_on():
    with example("--steps", 10**9, "--pause-ms", 1) as pids, contextlib.ExitStack() as stack:
        before = records(pids["worker1"], "process")[0]["progress"]
        silent = [stack.enter_context(connect(pids["worker1"])) for _ in range(4)]
        assert records(pids["worker1"], "process")[0]["progress"] > before
        assert [client.recv(1) for client in silent] == [b""] * 4


def test_a_client_that_never_reads_or_that_leaves_harms_nobody():
    with host("fill", GRAPHTOP_SLOTS_MB="1") as target, connect(target.pid) as deaf:
        deaf.send(b"snapshot 1\n")
        for _ in range(20):
            with connect(target.pid) as hasty:
                hasty.send(b"snapshot 1\n")
        assert len(records(target.pid, "step")) > 1000
        assert target.poll() is None


def test_it_is_private_and_opens_no_other_socket():
    with host("plain") as target:
        path = socket_of(target.pid)
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
        links = [os.readlink(fd) for fd in Path(f"/proc/{target.pid}/fd").iterdir()]
        assert len([link for link in links if link.startswith("socket:")]) == 1
        target.stdin.close()
        target.wait()
        assert not path.exists()


def test_another_user_is_refused_even_if_the_file_lets_them_in(public_path):
    with host("plain", GRAPHTOP_DIR=str(public_path)) as target:
        (path,) = public_path.glob("*.sock")
        path.chmod(0o666)
        command = ["socat", "-t", "10", "-", f"UNIX-CONNECT:{path}"]
        options = {"input": "snapshot 1\n", "capture_output": True, "text": True}
        assert subprocess.run([*as_nobody(), *command], **options).stdout == ""
        assert str(target.pid) in subprocess.run(command, **options).stdout


@needs_glibc(34, "an exported name for the wait in malloc")
def test_it_answers_while_every_other_thread_is_stuck_in_malloc():
    with host("malloc") as target:
        eventually(lambda: thread_states(target.pid) == {"S"})
        assert node_names(target.pid) == ["malloc"]
        assert "malloc" in graphtop("stacks", target.pid).stdout.partition("lock_wait")[2]


def test_a_forked_child_starts_afresh_and_leaves_its_parent_alone():
    with host("fork") as parent:
        assert node_names(int(parent.greeting)) == ["child"]
        assert [node["state"] for node in records(parent.pid, "node")] == ["running"]


def test_after_exec_only_the_new_program_answers():
    with host("exec") as target:
        done = graphtop("snapshot", "--socket-only", "--watch", 0, target.pid)
    assert '"name":"after exec"' in done.stdout
    assert '"name":"exec"' not in done.stdout


def test_it_comes_back_after_the_host_has_taken_its_descriptors():
    with host("close") as target:
        eventually(lambda: graphtop("snapshot", "--socket-only", "--watch", 0, target.pid).stdout)
        ours = {os.readlink(f"/proc/{target.pid}/fd/{fd}") for fd in (0, *range(3, 16))}
        assert len(ours) == 1


def test_it_survives_dlclose():
    program = (
        "import ctypes, _ctypes, sys\n"
        "library = ctypes.CDLL(sys.argv[1])\n"
        "library.gt_rt_identify(b'unloaded', None)\n"
        "_ctypes.dlclose(library._handle)\n"
        "print(flush=True); input()"
    )
    library = BUILD / "lib/libgraphtop-runtime.so"
    needed = subprocess.run(["ldd", library], capture_output=True, text=True).stdout.split()
    sanitizers = ":".join(word for word in needed if "/libasan" in word)
    variables = dict(os.environ, LD_PRELOAD=sanitizers)
    with started(sys.executable, "-c", program, library, env=variables) as target:
        assert records(target.pid, "process")[0]["runtime"] == "unloaded"


def test_full_slots_are_a_gap():
    with host("fill", GRAPHTOP_SLOTS_MB="1") as target:
        assert records(target.pid, "end")[0]["dropped"] == 1
        done = graphtop("snapshot", "--socket-only", "--watch", 0, target.pid)
    assert done.returncode == 4
    assert "GRAPHTOP_SLOTS_MB" in done.stdout


@pytest.mark.parametrize("kind", ["missing", "link", "open to all", "too long", "relative"])
def test_with_no_usable_directory_the_slots_are_read_from_memory(kind, public_path):
    (public_path / "link").symlink_to(public_path)
    (public_path / "open to all").mkdir()
    (public_path / "open to all").chmod(0o777)
    special = {"missing": "/proc/none/x", "too long": "/" + "x" * 200, "relative": "x"}
    with host("plain", GRAPHTOP_DIR=special.get(kind, str(public_path / kind))) as target:
        refusal = graphtop("why", "--socket-only", target.pid)
        saved = graphtop("snapshot", "--watch", 0, target.pid).stdout
    assert (refusal.returncode, "serves no socket" in refusal.stderr) == (3, True)
    assert not list(public_path.rglob("*.sock"))
    assert '"name":"plain"' in saved
    assert json.loads(saved.splitlines()[1])["no_socket"]


def test_a_limit_on_file_size_only_turns_it_off():
    with started("prlimit", "--fsize=1000", BUILD / "tests/host", "plain") as target:
        assert graphtop("why", "--socket-only", target.pid).returncode == 3


def test_a_program_that_is_not_instrumented_is_told_how_to_be():
    with native("counter") as target:
        assert "`graphtop run`" in graphtop("why", "--socket-only", target.pid).stderr
